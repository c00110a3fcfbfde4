"""What the `grounded` adapter trains on: questions worded afresh, with their roles and kinds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from physicsformer.adapter.grounded.pointer_network import role_targets
from physicsformer.adapter.training_scenes import TrainingScene
from physicsformer.data.questions.question import KINDS, Question
from physicsformer.inference.worlds import Worlds


class Targets(NamedTuple):
    negated: Tensor  # [C]
    holds: Tensor  # [C], before any "not"
    kind: Tensor  # [C]
    roles: Tensor  # [C, ROLES]


def draw_questions(
    training_scenes: Sequence[TrainingScene[Worlds]],
    rng: np.random.Generator,
    scenes: int,
    questions: int,
    choices: int,
    negation: float,
) -> tuple[list[Worlds], list[list[Question]]]:
    drawn = [training_scenes[index] for index in rng.integers(len(training_scenes), size=scenes)]
    asked = [[scene.generator.practice(rng, choices, negation) for _ in range(questions)] for scene in drawn]
    return [scene.encoding for scene in drawn], asked


def targets(asked: Sequence[Sequence[Question]]) -> Targets:
    rows = [(q.negated, c.correct, c.claim) for questions in asked for q in questions for c in q.choices if c.claim]
    return Targets(
        negated=torch.tensor([negated for negated, _, _ in rows], dtype=torch.float),
        holds=torch.tensor([correct != negated for negated, correct, _ in rows], dtype=torch.float),
        kind=torch.tensor([KINDS.index(claim.kind) for _, _, claim in rows]),
        roles=torch.tensor([role_targets(claim) for _, _, claim in rows]),
    )
