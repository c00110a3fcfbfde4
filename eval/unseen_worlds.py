"""Flat worlds with a known truth that no training saw: the flat schemas' layouts, played by another engine.

Shapes: T frames, N objects.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from physicsformer.data import state
from physicsformer.data.flat_episodes import headings, tracked
from physicsformer.data.scene import Scene, motion_from_tracks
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
