"""Flat worlds that no training saw, with their truth. They are played by pymunk, and the model learned from PhysX."""

from dataclasses import dataclass, replace

import numpy as np

from physicsformer.data import state
from physicsformer.data.flat_episodes import headings, tracked
from physicsformer.data.scene import Scene, motion_from_tracks
from physicsformer.data.schemas import flat
from physicsformer.eval.baselines.plain_engine import RATE, Constants, play

STRIDE = 5  # of the engine's steps to a frame


@dataclass(frozen=True)
class Truth:
    scene: Scene  # as tracked
    constants: Constants
    states: np.ndarray  # [frames, objects, 6]
    pairs: set


def magnets(strength, width):
    """Neighbours two widths apart pull each other with `strength`."""

    def pull(places):
        offsets = places[None] - places[:, None]
        distances = np.linalg.norm(offsets, axis=-1, keepdims=True).clip(min=width)
        return strength * (2 * width) ** 2 * (offsets / distances**3).sum(axis=1)

    return pull


def played(schema, seed, law="", seconds=1.5):
    """A layout of one of the flat schemas. `law` may be "magnets" or "tilt"."""
    rng = np.random.default_rng([seed, 2718])
    setup = flat.SCHEMAS[schema](rng)
    layout, moves = setup.scene(setup.start[None]), [not body.fixed for body in setup.bodies]
    scene, first = tracked(layout, rng, noise=0), setup.start[moves].astype(float)
    start = np.c_[first[:, state.FLOOR_POSITION], headings(first), first[:, state.FLOOR_VELOCITY], 0 * first[:, 0]]
    width, last = 2 * np.mean([body.extents[0] for body in scene.bodies]), setup.bodies[-1]
    strength = rng.uniform(0.005, 0.03) * np.linalg.norm(start[:, 3:5], axis=1).max() ** 2 / width
    slope = strength * np.array([np.cos(seed), np.sin(seed)])
    constants = Constants(
        bounce=min(last.restitution, 0.95),
        friction=last.friction,
        gravity=setup.forces.gravity[1],
        braking=setup.forces.floor_drag * (0.1 if law else 1),
        pull={"": None, "magnets": magnets(strength, width), "tilt": lambda places: 0 * places + slope}[law],
    )
    states, pairs = play(scene, start, constants, seconds, every=STRIDE)
    seen = states[..., :3] + rng.normal(0, 0.005, (*states.shape[:2], 3)) * [width, width, 2]
    scene = replace(
        scene,
        motion=motion_from_tracks(seen[..., :2], scene.bodies),
        angles=np.where([bool(body.outline) for body in scene.bodies], seen[..., 2], np.nan),
        frame_time=STRIDE / RATE,
    )
    return Truth(scene, constants, states, pairs)
