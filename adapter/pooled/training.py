"""Aligning the `pooled` adapter as the paper does: language-model loss on the text of a correct choice."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from physicsformer.adapter.phases import AlignConfig, Phase, run_phases, usage_loss
from physicsformer.adapter.pooled.examples import Example
from physicsformer.adapter.pooled.forks import ForkObjective, draw_scenes
from physicsformer.adapter.pooled.model import PooledLM
from physicsformer.adapter.pooled.prompts import Continuations, Prompt, stack_prompts, write_prompt
from physicsformer.core.progress import in_batches
from physicsformer.data.questions.question import Question
from physicsformer.training.distributed import shared
from physicsformer.training.schedule import Schedule
from physicsformer.training.seeding import shuffled, stream
from physicsformer.training.trainer import Draw, Trainer

THRESHOLD_QUESTIONS = 200


def align_pooled(model: PooledLM, config: AlignConfig, scenes: Sequence[Example], trainer: Trainer) -> None:
    singly = [example for scene in scenes for example in scene.apart()]

    def plan(phase: Phase) -> tuple[nn.Module, Draw, Schedule]:
        schedule: Schedule = getattr(config, phase)
        if config.fork_loss.enabled:
            plain = schedule.warmup * schedule.batch if phase == "phase2" else 0
            draw = partial(draw_scenes, model, scenes, trainer.seed, phase, plain)
            return ForkObjective(model, config, phase), draw, schedule.for_examples(len(scenes))
        objective = TextObjective(model, config.usage_weight if phase == "phase3" else 0)
        return objective, partial(draw_examples, model, singly, trainer.seed, phase), schedule.for_examples(len(singly))

    run_phases(model, config, trainer, plan)
    order = stream(trainer.seed, "threshold").permutation(len(singly))
    fit_threshold(model, [singly[k] for k in order[:THRESHOLD_QUESTIONS]])


def draw_examples(
    model: PooledLM, examples: Sequence[Example], seed: int, phase: Phase, rng: np.random.Generator, numbers: range
) -> tuple[Tensor, Tensor, Continuations]:
    """Each epoch shuffles the examples and their choices, and picks one of the correct choices anew."""

    def prompt(question: Question) -> Prompt:
        correct = [choice.text for choice in question.choices if choice.correct]
        return write_prompt(model.language, question.words(), rng, [correct[rng.integers(len(correct))]])

    drawn = [examples[k] for k in shuffled(numbers, len(examples), seed, phase)]
    prompts = stack_prompts([list(map(prompt, example.questions)) for example in drawn], model.config.pooled_tokens)
    return torch.stack([e.pooled for e in drawn]), torch.stack([e.zeroed for e in drawn]), prompts


class TextObjective(nn.Module):
    def __init__(self, model: PooledLM, usage_weight: float) -> None:
        super().__init__()
        self.model, self.usage_weight = model, usage_weight

    def forward(self, batch: tuple[Tensor, Tensor, Continuations]) -> dict[str, Tensor]:
        pooled, zeroed, prompts = batch
        prefix = self.model.prefix(pooled)
        losses = {"text": -self.model(prefix, prompts).mean()}
        if self.usage_weight:
            losses["zeroed"] = usage_loss(prefix.flatten(1), self.model.prefix(zeroed).flatten(1), self.usage_weight)
        return losses


@torch.no_grad()
def fit_threshold(model: PooledLM, examples: Sequence[Example]) -> None:
    """The cut that gets the most of these choices right."""

    def score(part: Sequence[Example]) -> list[Tensor]:
        logits = model.logits([e.pooled for e in part], [[q.words() for q in e.questions] for e in part]).cpu()
        return [own.clone() for own in logits.split([sum(len(q.choices) for q in e.questions) for e in part])]

    model.threshold.zero_(), model.spread.fill_(1)
    scores, order = torch.cat(shared(lambda share: list(in_batches(score, share, 4, "threshold")), examples)).sort()
    correct = torch.tensor([bool(c.correct) for e in examples for q in e.questions for c in q.choices])[order]
    best = int((1 - 2 * correct.long()).cumsum(dim=0).argmax())
    model.threshold.copy_(scores[best : best + 2].mean())
    model.spread.copy_(scores.std(correction=0).clamp(min=1e-3))
