"""Aligning the `grounded` adapter: a warm-up without the language model, then the three phases.

The warm-up teaches the pointer and event networks the roles, the kind, and whether a claim holds. Phase 1 has no
question with "not". Real labels, if there are any, are the whole of phase 3.

Shapes: C choices.
"""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from physicsformer.adapter.grounded.collate import TextBatch, WorldsBatch, stack_text, stack_worlds
from physicsformer.adapter.grounded.dataset import Targets, draw_questions, targets
from physicsformer.adapter.grounded.model import Batch, GroundedLM
from physicsformer.adapter.phases import AlignConfig, Phase, run_phases, usage_loss
from physicsformer.adapter.sequences import tokenize
from physicsformer.adapter.training_scenes import TrainingScene
from physicsformer.data import words
from physicsformer.data.questions.question import Question
from physicsformer.data.schemas.tabletop import CROWD_COUNTS
from physicsformer.inference.worlds import Worlds
from physicsformer.pretrain.stages import CROWDED_EVERY
from physicsformer.training.schedule import Schedule
from physicsformer.training.seeding import shuffled
from physicsformer.training.trainer import Draw, Trainer

CROWDED_SHARE = 0.2
STRANGE_TEXTS, STRANGE_TOKENS = 0.4, 0.2  # the share of the warm-up's texts, and of their tokens, that get random words
COMMON_TOKENS = 20_000


def align_grounded(
    model: GroundedLM,
    config: AlignConfig,
    training_scenes: Sequence[TrainingScene[Worlds]],
    real: Sequence[tuple[Worlds, Sequence[Question]]],
    trainer: Trainer,
) -> None:
    def draw_real(rng: np.random.Generator, numbers: range) -> tuple[Batch, Tensor]:
        worlds, asked = zip(*(real[k] for k in shuffled(numbers, len(real), trainer.seed, "phase3")), strict=True)
        labels = torch.tensor([c.correct for scene in asked for q in scene for c in q.choices], dtype=torch.float)
        return model.collate(worlds, [[question.words() for question in scene] for scene in asked]), labels

    def plan(phase: Phase) -> tuple[nn.Module, Draw, Schedule]:
        objective = VerdictObjective(model, phase, config.usage_weight)
        if phase == "phase3" and real:
            return objective, draw_real, config.phase3.for_examples(len(real))
        return objective, partial(draw_verdicts, model, config, training_scenes, phase), getattr(config, phase)

    trainer.train(
        "warmup", GroundingObjective(model), _warmup_draw(model, training_scenes, config.warmup), config.warmup
    )
    # The phases' batches are tiny, and their noise would undo what the warm-up learned from far more questions.
    model.grounding.requires_grad_(False)
    run_phases(model, config, trainer, plan)


def draw_verdicts(
    model: GroundedLM,
    config: AlignConfig,
    training_scenes: Sequence[TrainingScene[Worlds]],
    phase: Phase,
    rng: np.random.Generator,
    numbers: range,
) -> tuple[Batch, Targets]:
    negation = 0 if phase == "phase1" else 0.55
    worlds, asked = draw_questions(training_scenes, rng, len(numbers), config.questions, config.choices, negation)
    return model.collate(worlds, [[question.words() for question in scene] for scene in asked]), targets(asked)


def _warmup_draw(model: GroundedLM, training_scenes: Sequence[TrainingScene[Worlds]], schedule: Schedule) -> Draw:
    crowded, usual = (
        [scene for scene in training_scenes if (len(scene.encoding.appearance) in CROWD_COUNTS) == wanted]
        for wanted in (True, False)
    )
    looks = [*(word for meanings in words.MEANINGS.values() for word in meanings), *words.ANY_SHAPE]
    kept = torch.tensor([token for ids in model.language.tokenize(looks) for token in ids])

    def draw(rng: np.random.Generator, numbers: range) -> tuple[WorldsBatch, TextBatch, Targets]:
        among, scenes = usual, len(numbers)
        if crowded and numbers.start // schedule.batch % CROWDED_EVERY == 1:
            among, scenes = crowded, math.ceil(scenes * CROWDED_SHARE)
        worlds, asked = draw_questions(among, rng, scenes, questions=1, choices=2, negation=0.4)
        text = stack_text(tokenize(model.language, [[question.words() for question in scene] for scene in asked]))
        # Users write words that no grammar has. These teach the reader to go by the rest of the sentence.
        strange = torch.randint_like(text.words, min(len(model.language.embeddings), COMMON_TOKENS))
        share = STRANGE_TOKENS * (torch.rand(len(text.words), 1) < STRANGE_TEXTS)
        swapped = (torch.rand(text.words.shape) < share) & ~torch.isin(text.words, kept) & ~torch.isin(strange, kept)
        return stack_worlds(worlds), text._replace(words=strange.where(swapped, text.words)), targets(asked)

    return draw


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
    def __init__(self, model: GroundedLM, phase: Phase, usage_weight: float) -> None:
        super().__init__()
        self.model, self.phase, self.usage_weight = model, phase, usage_weight

    def forward(self, labelled: tuple[Batch, Targets | Tensor]) -> dict[str, Tensor]:
        """Simulated questions come with `Targets`, and real ones with their labels [C] alone."""
        batch, truth = labelled
        output, losses = self.model(batch), {}
        if isinstance(truth, Targets):
            # A few thousand hard labels could not teach how sure to be. The event network has seen far more.
            correct = (output.holds.detach() * (1 - 2 * truth.negated)).sigmoid()
            if self.phase != "phase1":
                # A verdict is the parity of "holds" and "not". Teaching the second apart spares a long plateau.
                losses["negation"] = F.binary_cross_entropy_with_logits(output.negated, truth.negated)
        else:
            correct = truth
        losses["verdict"] = F.binary_cross_entropy_with_logits(output.logits, correct)
        if self.phase == "phase3":
            for name, control in (("zeroed", zeroed(batch.worlds)), ("swapped", swapped(batch.worlds))):
                _, evidence = self.model.grounding(control, batch.text, self.model.language.embeddings)
                other, scene = self.model.projector(control, evidence), batch.text.scene
                losses[name] = usage_loss(output.prefix.seen_by(scene), other.seen_by(scene), self.usage_weight)
        return losses


def zeroed(worlds: WorldsBatch) -> WorldsBatch:
    """The paper's control: no physics at all. Two constant vectors would satisfy it, hence `swapped` too."""
    return WorldsBatch(worlds.present, *map(torch.zeros_like, worlds[1:]))


def swapped(worlds: WorldsBatch) -> WorldsBatch:
    """The same objects, each with the next one's motion."""
    slots = torch.arange(worlds.present.shape[1], device=worlds.present.device)
    order = torch.where(worlds.present, (slots - 1) % worlds.present.sum(dim=1, keepdim=True), slots)
    return worlds._replace(appearance=worlds.appearance.take_along_dim(order[..., None], dim=1))
