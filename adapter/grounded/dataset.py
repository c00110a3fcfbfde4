"""What the `grounded` adapter trains on: the encoder's own worlds of filmed episodes, with questions worded afresh."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from physicsformer.adapter.grounded.pointer_network import role_targets
from physicsformer.core.progress import in_batches
from physicsformer.data import camera, table
from physicsformer.data.episode import Episode
from physicsformer.data.questions.generate import QuestionGenerator
from physicsformer.data.questions.question import KINDS, Question
from physicsformer.inference.observation import Protocol, observe
from physicsformer.inference.worlds import SCENES_PER_BATCH, Worlds, worlds_of
from physicsformer.model.encoder import PhysicsFormer
from physicsformer.training.distributed import shared
from physicsformer.training.seeding import stream

SHORTEST_CLIP = 48
FRAME_EVERY = 2  # every episode is seen as a clip, and one in so many also at frame 64


@dataclass(frozen=True)
class TrainingScene:
    worlds: Worlds
    generator: QuestionGenerator


class Targets(NamedTuple):
    negated: Tensor  # [C]
    holds: Tensor  # [C], before any "not"
    kind: Tensor  # [C]
    roles: Tensor  # [C, ROLES]


@torch.no_grad()
def prepare_scenes(encoder: PhysicsFormer, episodes: Sequence[Episode], seed: int) -> list[TrainingScene]:
    """The adapter sees what the encoder makes of noisy tracks, never true events, and so learns how far to trust it."""
    plan: list[tuple[int, Protocol, int]] = []
    for index in range(len(episodes)):
        rng = stream(seed, "length", index)
        frames = table.CLIP_FRAMES if rng.random() < 0.7 else int(rng.integers(SHORTEST_CLIP, table.CLIP_FRAMES))
        plan.append((index, "clip", frames))
    plan += [(index, "frame", table.CLIP_FRAMES) for index in range(0, len(episodes), FRAME_EVERY)]

    def imagine(part: Sequence[tuple[int, Protocol, int]]) -> list[Worlds]:
        observed = []
        for index, protocol, frames in part:
            rng = stream(seed, f"{protocol} lesson", index)
            observed.append(
                observe(encoder, camera.film(episodes[index].clip(frames), camera.draw_view(rng), rng), protocol)
            )
        return [worlds.apart() for worlds in worlds_of(encoder, observed)]

    worlds = shared(lambda share: list(in_batches(imagine, share, SCENES_PER_BATCH, "imagine")), plan)
    return [
        TrainingScene(w, QuestionGenerator(episodes[index], frames))
        for w, (index, _, frames) in zip(worlds, plan, strict=True)
    ]


def draw_questions(
    training_scenes: Sequence[TrainingScene],
    rng: np.random.Generator,
    scenes: int,
    questions: int,
    choices: int,
    negation: float,
) -> tuple[list[Worlds], list[list[Question]]]:
    drawn = [training_scenes[index] for index in rng.integers(len(training_scenes), size=scenes)]
    asked = [[scene.generator.practice(rng, choices, negation) for _ in range(questions)] for scene in drawn]
    return [scene.worlds for scene in drawn], asked


def targets(asked: Sequence[Sequence[Question]]) -> Targets:
    rows = [(q.negated, c.correct, c.claim) for questions in asked for q in questions for c in q.choices if c.claim]
    return Targets(
        negated=torch.tensor([negated for negated, _, _ in rows], dtype=torch.float),
        holds=torch.tensor([correct != negated for negated, correct, _ in rows], dtype=torch.float),
        kind=torch.tensor([KINDS.index(claim.kind) for _, _, claim in rows]),
        roles=torch.tensor([role_targets(claim) for _, _, claim in rows]),
    )
