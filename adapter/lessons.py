"""What alignment trains on: the encoder's own worlds of filmed episodes, with questions worded afresh at every step."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from physicsformer.adapter.pointing import role_targets
from physicsformer.core.progress import progress
from physicsformer.data import camera, table
from physicsformer.data.episode import Episode
from physicsformer.data.questions.generate import Examiner
from physicsformer.data.questions.question import KINDS, Question
from torch import Tensor

from physicsformer.model import PhysicsFormer
from physicsformer.training import stream
from physicsformer.worlds import SCENES_PER_BATCH, Worlds, imagine

SHORTEST_CLIP = 48


@dataclass(frozen=True)
class Lesson:
    worlds: Worlds
    examiner: Examiner


class Targets(NamedTuple):
    correct: Tensor  # [C]
    holds: Tensor  # [C], before any "not"
    kind: Tensor  # [C]
    roles: Tensor  # [C, ROLES]


def prepare_lessons(encoder: PhysicsFormer, episodes: Sequence[Episode], seed: int) -> list[Lesson]:
    """The adapter sees what the encoder makes of noisy tracks, never true events, and so learns how far to trust it."""
    lessons: list[Lesson] = []
    with progress(None, "imagine", total=len(episodes), unit="scene") as bar:
        for start in range(0, len(episodes), SCENES_PER_BATCH):
            examiners, scenes = [], []
            for index, episode in enumerate(episodes[start : start + SCENES_PER_BATCH], start):
                rng = stream(seed, "lesson", index)
                frames = (
                    table.CLIP_FRAMES if rng.random() < 0.7 else int(rng.integers(SHORTEST_CLIP, table.CLIP_FRAMES))
                )
                examiners.append(Examiner(episode, frames))
                scenes.append(camera.film(episode.clip(frames), camera.draw_view(rng), rng))
            lessons += map(Lesson, imagine(encoder, scenes), examiners)
            bar.update(len(scenes))
    return lessons


def draw_questions(
    lessons: Sequence[Lesson], rng: np.random.Generator, scenes: int, questions: int, choices: int, negation: float
) -> tuple[list[Worlds], list[list[Question]]]:
    drawn = [lessons[index] for index in rng.integers(len(lessons), size=scenes)]
    asked = [[lesson.examiner.practice(rng, choices, negation) for _ in range(questions)] for lesson in drawn]
    return [lesson.worlds for lesson in drawn], asked


def targets(asked: Sequence[Sequence[Question]]) -> Targets:
    rows = [(q, c.correct, c.claim) for questions in asked for q in questions for c in q.choices if c.claim]
    return Targets(
        correct=torch.tensor([correct for _, correct, _ in rows], dtype=torch.float),
        holds=torch.tensor([correct != question.negated for question, correct, _ in rows], dtype=torch.float),
        kind=torch.tensor([KINDS.index(claim.kind) for _, _, claim in rows]),
        roles=torch.tensor([role_targets(claim) for _, _, claim in rows]),
    )
