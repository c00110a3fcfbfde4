"""Alignment: a warm-up without the language model, then the paper's three phases.

stage    what learns                         from
warmup   the pointers and the weigher        the roles, the kind, and whether the claim holds
phase1   the projector                       verdicts on questions without "not"
phase2   the projector and a LoRA            verdicts on all questions
phase3   the projector and a second LoRA     the same, and the physics-usage loss; the first LoRA is merged
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from physicsformer.adapter.batch import TextBatch, WorldsBatch, stack_text, stack_worlds, tokenize
from physicsformer.adapter.grounded import Prefix
from physicsformer.adapter.lessons import Lesson, Targets, draw_questions, targets
from physicsformer.adapter.model import Batch, GroundedLM
from physicsformer.core.config import Config
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor, nn

from physicsformer.training import Schedule, seed_torch, stream, train


class AlignConfig(Config):
    """A batch counts scenes."""

    episodes: PositiveInt
    warmup: Schedule
    phase1: Schedule
    phase2: Schedule
    phase3: Schedule
    questions: PositiveInt = 8  # on each scene in the three phases, where they share the cost of its 56 tokens
    choices: PositiveInt = 2  # of each of those; "not" is learned from questions, so more would add little
    usage_weight: NonNegativeFloat = 0.1


def align(model: GroundedLM, config: AlignConfig, lessons: Sequence[Lesson], folder: Path, seed: int) -> None:
    def draw_warmup(rng: np.random.Generator, scenes: int) -> tuple[WorldsBatch, TextBatch, Targets]:
        worlds, asked = draw_questions(lessons, rng, scenes, questions=1, choices=2, negation=0.4)
        tokens = tokenize(model.language, [[question.words() for question in questions] for questions in asked])
        return stack_worlds(worlds), stack_text(tokens), targets(asked)

    def draw(rng: np.random.Generator, scenes: int, negation: float = 0.55) -> tuple[Batch, Targets]:
        worlds, asked = draw_questions(lessons, rng, scenes, config.questions, config.choices, negation)
        return model.collate(worlds, [[question.words() for question in questions] for questions in asked]), targets(
            asked
        )

    train(GroundingObjective(model), draw_warmup, config.warmup, folder / "warmup", seed)
    # The phases' batches are tiny, and their noise would undo what the warm-up learned from far more questions.
    model.grounding.requires_grad_(False)
    train(VerdictObjective(model), partial(draw, negation=0), config.phase1, folder / "phase1", seed)
    for name, schedule, weight in (("phase2", config.phase2, 0.0), ("phase3", config.phase3, config.usage_weight)):
        seed_torch(stream(seed, f"{name} lora"))
        model.language.add_lora()
        train(VerdictObjective(model, weight), draw, schedule, folder / name, seed)
        model.merged.append(model.language.merge_lora())


class GroundingObjective(nn.Module):
    """With only the final label, "not" would make the target a parity, and nothing would be learned."""

    embeddings: Tensor

    def __init__(self, model: GroundedLM) -> None:
        super().__init__()
        self.grounding = model.grounding
        self.register_buffer("embeddings", model.language.embeddings.detach(), persistent=False)

    def forward(self, batch: tuple[WorldsBatch, TextBatch, Targets]) -> dict[str, Tensor]:
        worlds, text, truth = batch
        pointers, evidence = self.grounding(worlds, text, self.embeddings)
        return {
            "roles": 2 * F.cross_entropy(pointers.objects.flatten(0, 1), truth.roles.flatten()),
            "kind": F.cross_entropy(pointers.kind, truth.kind),
            "holds": F.binary_cross_entropy_with_logits(evidence.holds, truth.holds),
        }


class VerdictObjective(nn.Module):
    def __init__(self, model: GroundedLM, usage_weight: float = 0.0) -> None:
        super().__init__()
        self.model, self.usage_weight = model, usage_weight

    def forward(self, labelled: tuple[Batch, Targets]) -> dict[str, Tensor]:
        batch, truth = labelled
        output = self.model(batch)
        losses = {"verdict": F.binary_cross_entropy_with_logits(output.logits, truth.correct)}
        if self.model.language.lora_weights():
            # A verdict is the parity of "holds" and "not". Teaching the second apart spares a long plateau at chance.
            losses["negation"] = F.binary_cross_entropy_with_logits(
                output.negated, (truth.correct != truth.holds).float()
            )
        if self.usage_weight:
            for name, control in (("zeroed", zeroed(batch.worlds)), ("swapped", swapped(batch.worlds))):
                _, evidence = self.model.grounding(control, batch.text, self.model.language.embeddings)
                cosine = prefix_cosine(output.prefix, self.model.projector(control, evidence), batch.text.scene)
                losses[name] = self.usage_weight * (1 + cosine.mean()) / 2
        return losses


def prefix_cosine(first: Prefix, second: Prefix, scene: Tensor) -> Tensor:
    """[C], over the 64 tokens that each choice sees."""
    a, b = (torch.cat([prefix.scene[scene], prefix.evidence], dim=1).flatten(1) for prefix in (first, second))
    return F.cosine_similarity(a, b)


def zeroed(worlds: WorldsBatch) -> WorldsBatch:
    """The paper's control: no physics at all. Two constant vectors would satisfy it, hence `swapped` too."""
    return WorldsBatch(worlds.present, *map(torch.zeros_like, worlds[1:]))


def swapped(worlds: WorldsBatch) -> WorldsBatch:
    """The same objects, each with the next one's motion."""
    slots = torch.arange(worlds.present.shape[1], device=worlds.present.device)
    order = torch.where(worlds.present, (slots - 1) % worlds.present.sum(dim=1, keepdim=True), slots)
    return worlds._replace(appearance=worlds.appearance.take_along_dim(order[..., None], dim=1))
