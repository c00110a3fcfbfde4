"""Flat worlds that no training saw, with their truth. They are played by pymunk, and the model learned from PhysX."""

from dataclasses import dataclass, replace

import numpy as np

from physicsformer.adapter.folders import find_model
from physicsformer.data import state
from physicsformer.data.flat_episodes import headings, tracked
from physicsformer.data.scene import Body, Forces, Scene, motion_from_tracks
from physicsformer.data.schemas import flat
from physicsformer.eval.baselines.plain_engine import RATE, Constants, play

SHIPPED = find_model(None)
BOX = ((-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5))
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
    return Truth(_as_tracked(scene, states, 0.005 * width, rng), constants, states, pairs)


def sketch(objects, constants, seconds, fixed=(), noise=0.0):
    """`objects` maps each name to its radius or outline, x, y, the velocity's two parts, and perhaps an angle."""
    bodies, start = [], []
    for name, (shape, x, y, vx, vy, *angle) in objects.items():
        outline, radius = (shape, 0.56) if isinstance(shape, tuple) else ((), shape)
        bodies.append(Body(color="", material="", shape="", extents=(radius,) * 3, label=name, outline=outline))
        start.append((x, y, sum(angle), vx, vy, 0))
    view = "side" if constants.gravity else "overhead"
    about = {"frame_time": 1, "forces": Forces(), "view": view, "fixed": fixed, "conventions": "plain"}
    scene = Scene(bodies=tuple(bodies), motion=np.zeros(0), **about)
    states = play(scene, np.array(start), constants, seconds, every=STRIDE).states
    return _as_tracked(scene, states[: round(seconds * RATE) // STRIDE + 1], noise, np.random.default_rng(0))


def _as_tracked(scene, states, noise, rng):
    seen = states[..., :3] + rng.normal(0, noise, (*states.shape[:2], 3)) / [1, 1, scene.bodies[0].extents[0]]
    return replace(
        scene,
        motion=motion_from_tracks(seen[..., :2], scene.bodies),
        angles=np.where([bool(body.outline) for body in scene.bodies], seen[..., 2], np.nan),
        frame_time=STRIDE / RATE,
    )


def events(world, numbers):
    """The time of each event, by its kind, its objects' `numbers` and how many like it came before."""
    found = {}
    for time, kind, i, other in world.events:
        key = kind, *(sorted((numbers[i], numbers[other])) if kind == "collision" else (numbers[i], other))
        found[*key, sum(seen[:3] == key for seen in found)] = time
    return found
