"""One episode from one seed."""

from typing import Literal

import numpy as np
from physicsformer.data.engines import physx
from physicsformer.data.episode import Episode, Setup
from physicsformer.data.scene import Scene
from physicsformer.data.schemas.tabletop import tabletop

SCHEMAS = {"tabletop": tabletop}

# Each split draws from its own stream of seeds, so no two share an episode.
Split = Literal["pretrain", "align", "heldout"]
STREAMS: dict[Split, int] = {"pretrain": 0, "align": 1, "heldout": 2}


def make_episode(seed: int, split: Split, index: int, schema: str = "tabletop") -> Episode:
    """Episode `index` of a split. Questions need worlds with an object removed; pretraining does not."""
    setup = SCHEMAS[schema](np.random.default_rng([seed, STREAMS[split], index]))
    return run_setup(setup, removals=split != "pretrain")


def run_setup(setup: Setup, removals: bool) -> Episode:
    motion, contacts = physx.simulate(setup)
    scene = Scene(bodies=setup.bodies, motion=motion, frame_time=setup.frame_time, forces=setup.forces)
    # Removing an object that touches nothing changes nothing.
    without = tuple(
        physx.simulate(setup, without=i)[1] if i in contacts[:, 1:] else contacts
        for i in range(len(setup.bodies) if removals else 0)
    )
    return Episode(scene=scene, contacts=contacts, contacts_without=without)
