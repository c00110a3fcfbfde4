"""Pretraining: the trunk and its heads on the 13 levels and the table; then the detector and the `frame` head."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt

from physicsformer.core.config import Config
from physicsformer.data.episode import Episode
from physicsformer.model.encoder import EncoderConfig, PhysicsFormer
from physicsformer.pretrain.contact_dataset import ContactDataset, ContactObjective
from physicsformer.pretrain.curriculum import (
    DROPOUT_LEVEL,
    WHAT_IF_LEVEL,
    CurriculumDataset,
    LevelBatch,
    LevelObjective,
)
from physicsformer.pretrain.frame_dataset import FrameDataset, FrameObjective
from physicsformer.pretrain.intervention import choose_dropped
from physicsformer.pretrain.transition_dataset import TransitionBatch, TransitionDataset, as_tracked, turned
from physicsformer.training.precision import Precision
from physicsformer.training.schedule import Schedule
from physicsformer.training.seeding import seed_torch, stream
from physicsformer.training.trainer import Draw, Trainer

CROWDED_EVERY = 8  # steps; a batch is padded to its largest scene, so crowds get smaller batches of their own
CROWDED_SHARE = 0.25


class PretrainConfig(Config):
    curriculum: bool = True  # False trains on the table alone, for the same steps
    episodes: int = Field(ge=2)  # of each schema in the curriculum
    schema_file: str = ""  # a Python file with more schemas
    questions: PositiveInt
    level: Schedule  # of each of levels 1-12; a batch counts the curriculum's episodes
    last_level: Schedule
    tabletop_episodes: NonNegativeInt  # 0 leaves out the table, and with it the detector and the `frame` head
    crowded_episodes: NonNegativeInt = 0
    tabletop_ratio: PositiveInt = 8  # the table's runs in a batch, for each of the curriculum's
    detector: Schedule
    frame_head: Schedule
    impulses: Schedule = Schedule(steps=0, batch=1, rate=1e-3)  # where `encoder.impulse_width` is not 0
    random_episodes: NonNegativeInt = 0  # of layouts drawn at random, for that head
    precision: Precision = "float32"
    compile: bool = False  # the trunk's blocks, on a GPU


@dataclass(frozen=True)
class PretrainingData:
    dataset: CurriculumDataset
    tabletop: Sequence[Episode]
    crowded: Sequence[Episode] = ()


class LevelSampler:
    """Draws each level's batches."""

    def __init__(self, material: PretrainingData, encoder: EncoderConfig, config: PretrainConfig) -> None:
        self.dataset, self.config = material.dataset, config
        self.steps, self.tabletop, self.crowded = (
            TransitionDataset(episodes, encoder)
            for episodes in (material.dataset.episodes, material.tabletop, material.crowded)
        )

    def schedule(self, level: int) -> Schedule:
        return self.config.level if level < WHAT_IF_LEVEL else self.config.last_level

    def draw(self, level: int) -> Draw:
        odds = self.dataset.odds(level)

        def draw(rng: np.random.Generator, numbers: range) -> LevelBatch:
            size, few = len(numbers), math.ceil(len(numbers) / 4)
            on_table = self._on_table(rng, size, numbers.start // self.schedule(level).batch)
            if not self.config.curriculum:
                return LevelBatch(on_table)
            picks = rng.choice(len(odds), (2, size), p=odds)
            runs, openings = self.steps.draw(rng, picks[0]), self.dataset.openings(picks[1])
            return LevelBatch(
                tabletop=on_table,
                steps=runs,
                openings=openings._replace(states=turned(openings.states)),
                dropped=choose_dropped(runs.states[:few]) if level >= DROPOUT_LEVEL else None,
                what_ifs=self.dataset.what_ifs(rng.choice(self.dataset.twins, few)) if level >= WHAT_IF_LEVEL else None,
            )

        return draw

    def _on_table(self, rng: np.random.Generator, size: int, step: int) -> TransitionBatch | None:
        steps, size = self.tabletop, size * self.config.tabletop_ratio
        if self.crowded.episodes and step % CROWDED_EVERY == 1:
            steps, size = self.crowded, math.ceil(size * CROWDED_SHARE)
        return as_tracked(steps.draw(rng, rng.integers(len(steps.episodes), size=size))) if steps.episodes else None


def pretrain(
    encoder: EncoderConfig, config: PretrainConfig, material: PretrainingData, trainer: Trainer
) -> PhysicsFormer:
    seed_torch(stream(trainer.seed, "encoder"))
    model = PhysicsFormer(encoder)
    model.trunk.speed_up(config.precision, config.compile)
    levels = LevelSampler(material, encoder, config)
    for level in range(1, WHAT_IF_LEVEL + 1):
        trainer.train(f"level{level:02d}", LevelObjective(model), levels.draw(level), levels.schedule(level))
    model.trunk.speed_up("float32")
    if material.tabletop:
        contacts = ContactDataset([*material.tabletop, *material.crowded], trainer.seed)
        trainer.train("detector", ContactObjective(model.detector), contacts.draw, config.detector)
        model.knows_table.fill_(True)
    if material.tabletop and config.frame_head.steps:
        frames = FrameDataset(model, [episode for episode in material.tabletop if episode.exits_without], trainer.seed)
        trainer.train("frame_head", FrameObjective(model.frame_head), frames.draw, config.frame_head)
    return model
