"""A floor under gravity, and a short way to put bodies on it. Units are metres, kilograms and seconds."""

import math
from collections.abc import Sequence
from typing import TypedDict, Unpack

import numpy as np
from scipy.spatial.transform import Rotation

from physicsformer.core.errors import UserError
from physicsformer.data import state
from physicsformer.data.episode import Setup
from physicsformer.data.limits import MAX_OBJECTS
from physicsformer.data.scene import Body, Forces

GRAVITY = 9.81
FRAMES, FRAME_TIME = 128, 1 / 60
FLOOR = 0  # its index among the bodies
FLOOR_EXTENTS = (50.0, 50.0, 0.5)

Vector = Sequence[float] | np.ndarray


class Traits(TypedDict, total=False):
    """What may be said of a body besides its place and size. Mass, friction and restitution are drawn if left out."""

    velocity: Vector
    spin: Vector
    turn: Vector  # its axis times its angle, in radians
    mass: float
    friction: float  # engines average two bodies' frictions, and their restitutions
    restitution: float
    fixed: bool
    hinged: bool


class Layout:
    def __init__(self, rng: np.random.Generator, floor_friction: float = 0.5, floor_restitution: float = 0.3) -> None:
        self._rng = rng
        self._bodies: list[Body] = []
        self._start: list[np.ndarray] = []
        self.block((0, 0, -0.5), FLOOR_EXTENTS, friction=floor_friction, restitution=floor_restitution, fixed=True)

    def ball(self, at: Vector, radius: float, **traits: Unpack[Traits]) -> None:
        self._add("sphere", at, (radius,) * 3, traits)

    def rolling_ball(self, at: Vector, radius: float, heading: Vector = (0, 0), **traits: Unpack[Traits]) -> None:
        """A ball on the floor at `at` (x, y), which rolls without slipping at the velocity `heading` (x, y)."""
        traits["velocity"], traits["spin"] = (*heading, 0), (-heading[1] / radius, heading[0] / radius, 0)
        self.ball((*at, radius), radius, **traits)

    def block(self, at: Vector, half: float | Vector, **traits: Unpack[Traits]) -> None:
        """`half` is half of each side."""
        self._add("cube", at, np.broadcast_to(half, 3), traits)

    def cylinder(self, at: Vector, radius: float, half_height: float, **traits: Unpack[Traits]) -> None:
        self._add("cylinder", at, (radius, radius, half_height), traits)

    def wedge(self, at: Vector, half: Vector, **traits: Unpack[Traits]) -> None:
        """A fixed ramp that falls towards +x. `at` is the middle of its slope."""
        traits["fixed"] = True
        self._add("wedge", at, half, traits)

    def setup(self) -> Setup:
        if all(body.fixed for body in self._bodies) or len(self._bodies) > MAX_OBJECTS:
            raise UserError(f"a layout needs a body that can move, and takes {MAX_OBJECTS - 1} besides its floor")
        start, forces = np.array(self._start, np.float32), Forces(gravity=(0.0, 0.0, -GRAVITY))
        return Setup(bodies=tuple(self._bodies), start=start, frames=FRAMES, frame_time=FRAME_TIME, forces=forces)

    def _add(self, shape: str, at: Vector, extents: Vector, traits: Traits) -> None:
        x, y, z = map(float, extents)
        body = Body(
            color=str(self._rng.choice(state.COLORS)),
            material=str(self._rng.choice(state.MATERIALS)),
            shape=shape,
            extents=(x, y, z),
            mass=float(traits.get("mass", self._rng.uniform(0.7, 1.4))),
            friction=float(traits.get("friction", self._rng.uniform(0.3, 0.7))),
            restitution=float(traits.get("restitution", self._rng.uniform(0.1, 0.6))),
            fixed=traits.get("fixed", False),
            hinged=traits.get("hinged", False),
        )
        motion = np.zeros(state.MOTION_SIZE)
        motion[state.POSITION] = at
        motion[state.VELOCITY], motion[state.SPIN] = traits.get("velocity", 0), traits.get("spin", 0)
        motion[state.ORIENTATION] = Rotation.from_rotvec(traits.get("turn", (0, 0, 0))).as_quat(scalar_first=True)
        if not (np.isfinite(motion).all() and all(0 < size < math.inf for size in (x, y, z, body.mass))):
            raise UserError(f"body {len(self._bodies)}: its start must be finite, and its size and mass positive")
        self._bodies.append(body)
        self._start.append(motion)


def polar(size: float, angle: float) -> np.ndarray:
    return size * np.array([math.cos(angle), math.sin(angle)])
