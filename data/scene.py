"""The scene: what a reader or a simulated camera hands to the model.

Shapes: T frames, N objects.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from physicsformer.data import state

# How the motion was observed: true states, CLEVRER's camera, or a camera from which nothing hides anything.
View = Literal["exact", "clevrer", "overhead"]


@dataclass(frozen=True, kw_only=True)
class Body:
    """What does not change about an object. NaN is unknown."""

    color: str
    material: str
    shape: str
    extents: tuple[float, float, float]
    mass: float = math.nan
    friction: float = math.nan
    restitution: float = math.nan
    fixed: bool = False
    hinged: bool = False

    @property
    def name(self) -> str:
        return f"{self.color} {self.material} {self.shape}"

    def as_seen(self) -> "Body":
        """Without what no camera can see."""
        return replace(self, mass=math.nan, friction=math.nan, restitution=math.nan)

    def state(self) -> np.ndarray:
        """The 35-D state with its motion unknown."""
        values = np.full(state.STATE_SIZE, np.nan, np.float32)
        values[state.COLOR] = [self.color == color for color in state.COLORS]
        values[state.MATERIAL] = [self.material == material for material in state.MATERIALS]
        values[state.SHAPE] = [self.shape == shape for shape in state.SHAPES]
        values[state.EXTENTS] = self.extents
        values[[state.MASS, state.FRICTION, state.RESTITUTION]] = self.mass, self.friction, self.restitution
        values[[state.FIXED, state.HINGED]] = self.fixed, self.hinged
        return values


@dataclass(frozen=True, kw_only=True)
class Forces:
    """What acts on a body that touches no other: gravity, and `d|v|/dt = -drag (|v| + |v|^2) - floor_drag`."""

    gravity: tuple[float, float, float] = (0.0, 0.0, 0.0)
    drag: float = 0.0
    floor_drag: float = 0.0  # spheres are exempt
    spin_drag: tuple[float, float] = (0.0, 0.0)  # `d|w|/dt = -first |w| - second`

    def floor_drag_on(self, body: Body) -> float:
        return 0.0 if body.shape == "sphere" else self.floor_drag


@dataclass(frozen=True, kw_only=True, eq=False)
class Scene:
    """Objects and their motion over a clip."""

    bodies: tuple[Body, ...]
    motion: np.ndarray  # [T, N, 13], the moving part of the state; NaN where unknown
    frame_time: float
    forces: Forces
    view: View = "exact"
    first_frame: int = 0  # the number that the source gives the first frame
    scale: float = 1.0  # the source's units of length in one of the scene's

    @property
    def frames(self) -> int:
        return len(self.motion)

    @property
    def tracks(self) -> np.ndarray:
        """[T, N, 2] floor positions; NaN where an object was not seen."""
        return self.motion[..., state.FLOOR_POSITION]

    @property
    def movable(self) -> list[int]:
        return [i for i, body in enumerate(self.bodies) if not body.fixed]

    def frame_at(self, time: float) -> int:
        """The source's number for the frame at `time` after the clip's last."""
        return self.first_frame + max(self.frames - 1 + round(time / self.frame_time), 0)

    def states(self, frames: Sequence[int] | np.ndarray | slice = slice(None)) -> np.ndarray:
        """[T, N, 35], at all frames or at those given."""
        motion = self.motion[frames if isinstance(frames, slice) else np.asarray(frames)]
        states = np.repeat(self._static[None], len(motion), axis=0)
        states[..., state.MOTION] = motion
        return states

    @cached_property
    def _static(self) -> np.ndarray:
        return np.stack([body.state() for body in self.bodies])

    def in_name_order(self) -> "Scene":
        """Readers end with this: CLEVRER's own numbering gives answers away (objects 0 and 1 nearly always collide)."""
        starts = np.nan_to_num(self.tracks).sum(axis=0).tolist()  # orders objects that look alike
        order = sorted(range(len(self.bodies)), key=lambda i: (self.bodies[i].name, starts[i]))
        return replace(self, bodies=tuple(self.bodies[i] for i in order), motion=self.motion[:, order])


def motion_from_tracks(tracks: np.ndarray, bodies: tuple[Body, ...]) -> np.ndarray:
    """[T, N, 13] for objects that stand on the floor at `tracks` [T, N, 2], with all else unknown."""
    heights = np.where(np.isnan(tracks[..., 0]), np.nan, [body.extents[2] for body in bodies])
    motion = np.full((*tracks.shape[:2], state.MOTION_SIZE), np.nan, np.float32)
    motion[..., state.POSITION] = np.dstack([tracks, heights])
    return motion
