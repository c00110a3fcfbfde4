"""Pretraining: the trunk and its heads on the 13 levels and the table-top; then the contact detector."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt

from physicsformer.core.config import Config
from physicsformer.curriculum import DROPOUT_LEVEL, WHAT_IF_LEVEL, LevelBatch, LevelObjective, Syllabus
from physicsformer.data.episode import Episode
from physicsformer.intervention import choose_dropped
from physicsformer.model import EncoderConfig, PhysicsFormer
from physicsformer.sightings import SeeingObjective, Sightings
from physicsformer.steps import Steps, as_tracked, turned
from physicsformer.training import Schedule, seed_torch, stream, train


class PretrainConfig(Config):
    episodes: int = Field(ge=2)  # of each schema in the curriculum
    schema_file: str = ""  # a Python file with more schemas
    questions: PositiveInt
    level: Schedule  # of each of levels 1-12; a batch counts the curriculum's episodes
    last_level: Schedule
    tabletop_episodes: NonNegativeInt  # 0 leaves out the table-top, and the detector with it
    tabletop_batch: PositiveInt = 96
    seeing: Schedule


def pretrain(
    encoder: EncoderConfig,
    config: PretrainConfig,
    syllabus: Syllabus,
    tabletop: Sequence[Episode],
    folder: Path,
    seed: int,
) -> PhysicsFormer:
    seed_torch(stream(seed, "encoder"))
    model = PhysicsFormer(encoder)
    steps, table_steps = Steps(syllabus.episodes, encoder), Steps(tabletop, encoder)

    def draw(level: int, odds: np.ndarray, rng: np.random.Generator, size: int) -> LevelBatch:
        few = -(-size // 4)
        runs, openings = (
            steps.draw(rng, rng.choice(len(odds), size, p=odds)),
            syllabus.openings(rng.choice(len(odds), size, p=odds)),
        )
        on_table = table_steps.draw(rng, rng.integers(len(tabletop), size=config.tabletop_batch)) if tabletop else None
        return LevelBatch(
            steps=runs,
            openings=openings._replace(states=turned(openings.states)),
            tabletop=as_tracked(on_table) if on_table else None,
            dropped=choose_dropped(runs.states[:few]) if level >= DROPOUT_LEVEL else None,
            what_ifs=syllabus.what_ifs(rng.choice(syllabus.twins, few)) if level >= WHAT_IF_LEVEL else None,
        )

    for level in range(1, WHAT_IF_LEVEL + 1):
        schedule = config.level if level < WHAT_IF_LEVEL else config.last_level
        train(
            LevelObjective(model),
            partial(draw, level, syllabus.odds(level)),
            schedule,
            folder / f"level{level:02d}",
            seed,
        )
    if tabletop:
        train(SeeingObjective(model.seeing), Sightings(tabletop, seed).draw, config.seeing, folder / "seeing", seed)
    return model
