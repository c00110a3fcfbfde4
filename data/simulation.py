"""One episode from one seed, with its true re-simulations."""

import zlib
from dataclasses import replace
from typing import Literal

import numpy as np

from physicsformer.core.errors import UserError
from physicsformer.data import state, table
from physicsformer.data.engines import physx
from physicsformer.data.engines.choice import Engine
from physicsformer.data.episode import Episode, Setup
from physicsformer.data.scene import Scene
from physicsformer.data.schemas.catalog import TABLETOP, Schema
from physicsformer.data.schemas.layout import FLOOR

# Each split and schema draws from its own stream of seeds, so no two share an episode.
Split = Literal["pretrain", "align", "heldout"]
WHAT_IF_EVERY = 10


def make_episode(
    seed: int, split: Split, index: int, schema: Schema = TABLETOP, engine: Engine = physx.simulate
) -> Episode:
    """Questions on the table need each object's removal, as does the `frame` head, which trains on every other plain
    table-top episode. A tenth of the curriculum's episodes get a what-if.
    """
    rng = episode_stream(seed, split, index, schema)
    setup = schema.setup(rng)
    removals = schema.on_table and (split != "pretrain" or (schema is TABLETOP and index % 2 == 0))
    episode = run_setup(setup, removals, engine)
    if not np.isfinite(episode.scene.motion).all():
        raise UserError(f"{schema.file}: episode {index} of {schema.name} reached a state that is not finite")
    if not schema.on_table and index % WHAT_IF_EVERY == 0:
        return replace(episode, what_if=what_if(setup, rng, engine))
    return episode


def episode_stream(seed: int, split: Split, index: int, schema: Schema) -> np.random.Generator:
    return np.random.default_rng([seed, zlib.crc32(f"{split} {schema.name}".encode()), index])


def run_setup(setup: Setup, removals: bool = False, engine: Engine = physx.simulate) -> Episode:
    motion, contacts = engine(setup)
    # Removing an object that touches nothing changes nothing.
    worlds = [
        run_without(setup, i, engine) if i in contacts[:, 1:] else (motion, contacts)
        for i in range(len(setup.bodies) if removals else 0)
    ]
    exits = np.array([table.exit_frames(moved[..., state.FLOOR_POSITION]) for moved, _ in worlds])
    return Episode(
        scene=setup.scene(motion),
        contacts=contacts,
        contacts_without=tuple(touched for _, touched in worlds),
        exits_without=tuple(np.where(np.eye(len(exits), dtype=bool), -1, exits)),
    )


def what_if(setup: Setup, rng: np.random.Generator, engine: Engine) -> Scene:
    """The same start with one object removed, or with its mass, velocity or position changed."""
    movable = setup.scene().movable
    free = [i for i in movable if not setup.bodies[i].hinged]
    chosen = int(rng.choice(free or movable))
    change = rng.choice(["mass", *["velocity", "position"] * bool(free), *["removal"] * (len(movable) > 1)])
    if change == "removal":
        return setup.scene(run_without(setup, chosen, engine)[0])
    bodies, start = list(setup.bodies), setup.start.copy()
    if change == "mass":
        bodies[chosen] = replace(bodies[chosen], mass=bodies[chosen].mass * float(rng.choice([0.2, 5])))
    elif change == "velocity":
        start[chosen, state.FLOOR_VELOCITY] += rng.normal(0, 1.5, 2)
    else:
        start[chosen, state.POSITION] = _free_place(setup, chosen, rng)
    changed = replace(setup, bodies=tuple(bodies), start=start)
    return changed.scene(engine(changed)[0])


def _free_place(setup: Setup, moved: int, rng: np.random.Generator) -> np.ndarray:
    """A place near an object's start, at its height, where it overlaps nothing."""
    positions = setup.start[:, state.POSITION]
    radii = np.array([np.linalg.norm(body.extents) for body in setup.bodies])
    others = [i for i in range(len(radii)) if i not in (moved, FLOOR)]
    spread = 0.4
    while True:
        place = positions[moved] + [*rng.normal(0, spread, 2), 0]
        if (np.linalg.norm(positions[others] - place, axis=-1) > radii[others] + radii[moved]).all():
            return place
        spread *= 1.1


def run_without(setup: Setup, removed: int, engine: Engine) -> tuple[np.ndarray, np.ndarray]:
    """In the whole setup's numbering."""
    motion, contacts = engine(setup.without(removed))
    contacts[:, 1:] += contacts[:, 1:] >= removed
    return np.insert(motion, removed, np.nan, axis=1), contacts
