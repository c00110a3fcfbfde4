"""Flat worlds with a known truth that no training saw: the flat schemas' layouts, played by another engine.

Shapes: T frames, N objects.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from physicsformer.data import state
from physicsformer.data.flat_episodes import headings, tracked
from physicsformer.data.scene import Body, Forces, Link, Place, Scene, motion_from_tracks
from physicsformer.data.schemas import flat
from physicsformer.eval.baselines.plain_engine import RATE, Constants, play

STRIDE = 5  # of the engine's steps to a frame
NOISE = 0.005  # in object widths
LIVELIEST = 0.95  # at a higher bounce, that engine gains energy


class Layout(NamedTuple):
    scene: Scene  # its bodies, of one density, and its fixed bodies
    start: np.ndarray  # [N, 6]
    constants: Constants


@dataclass(frozen=True)
class Truth:
    scene: Scene  # as tracked
    constants: Constants
    states: np.ndarray  # [T, N, 6]


def layout(schema: str, seed: int) -> Layout:
    rng = np.random.default_rng([seed, 2718])
    setup = flat.SCHEMAS[schema](rng)
    first, last = setup.start[[not body.fixed for body in setup.bodies]].astype(float), setup.bodies[-1]
    start = np.c_[first[:, state.FLOOR_POSITION], headings(first), first[:, state.FLOOR_VELOCITY], 0 * first[:, 0]]
    constants = Constants(
        bounce=min(last.restitution, LIVELIEST),
        friction=last.friction,
        gravity=setup.forces.gravity[1],
        braking=setup.forces.floor_drag,
    )
    return Layout(tracked(setup.scene(setup.start[None]), rng, noise=0), start, constants)


def stack() -> Layout:
    """A ball is thrown at a tower of four boxes."""
    box = (-0.04, -0.03), (0.04, -0.03), (0.04, 0.03), (-0.04, 0.03)
    bodies = [_body("ball", 0.04), *(_body(f"box {k + 1}", 0.04, box) for k in range(4))]
    start = [(-0.6, 0.3, 0, 3, 0.3, 0), *((0.004 * k, 0.03 + 0.06 * k, 0, 0, 0, 0) for k in range(4))]
    floor = Place(name="floor", points=((-3, -1), (3, -1), (3, 0), (-3, 0)), closed=True)
    return Layout(
        _side_view(bodies, fixed=(floor,)), np.array(start), Constants(bounce=0.2, friction=0.5, gravity=-9.81)
    )


def pendulums() -> Layout:
    """One bob swings into another."""
    links = tuple(Link(body=k, kind="rod", anchor=(0.065 * k, 0.0)) for k in range(2))
    start = np.array([(-0.3, -0.4, 0, 0, 0, 0), (0.065, -0.5, 0, 0, 0, 0)])
    scene = _side_view([_body("left bob", 0.03), _body("right bob", 0.03)], links=links)
    return Layout(scene, start, Constants(bounce=0.8, gravity=-9.81))


def _body(name: str, radius: float, outline: tuple[tuple[float, float], ...] = ()) -> Body:
    return Body(color="", material="", shape="", extents=(radius,) * 3, label=name, outline=outline)


def _side_view(bodies: list[Body], **parts: Any) -> Scene:
    about: dict[str, Any] = {"frame_time": 1, "forces": Forces(), "view": "side", "conventions": "plain", "metres": 1.0}
    return Scene(bodies=tuple(bodies), motion=np.zeros(0), **about, **parts)


def recorded(world: Layout, seconds: float, noise: float = NOISE) -> Truth:
    """As a tracker would see it. Only an object with an outline shows its angle."""
    scene, frames = world.scene, round(seconds * RATE / STRIDE)
    states = play(*world, frames * STRIDE / RATE, every=STRIDE).states
    width = 2 * np.mean([body.extents[0] for body in scene.bodies])
    seen = states[..., :3] + np.random.default_rng(0).normal(0, noise, (*states.shape[:2], 3)) * [width, width, 2]
    scene = replace(
        scene,
        motion=motion_from_tracks(seen[..., :2], scene.bodies),
        angles=np.where([bool(body.outline) for body in scene.bodies], seen[..., 2], np.nan),
        frame_time=STRIDE / RATE,
    )
    return Truth(scene, world.constants, states)
