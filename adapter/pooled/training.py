"""Aligning the `pooled` adapter as the paper does: language-model loss on the text of a correct choice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from physicsformer.adapter.phases import AlignConfig, Phase, run_phases, usage_loss
from physicsformer.adapter.pooled.model import PooledLM
from physicsformer.adapter.pooled.prompts import Continuations, Prompt, stack_prompts, write_prompt
from physicsformer.core.errors import UserError
from physicsformer.core.progress import in_batches
from physicsformer.data.questions.question import Question, Quiz
from physicsformer.inference.observation import Protocol, observe
from physicsformer.inference.worlds import SCENES_PER_BATCH
from physicsformer.training.distributed import shared
from physicsformer.training.schedule import Schedule
from physicsformer.training.seeding import shuffled, stream
from physicsformer.training.trainer import Draw, Trainer

THRESHOLD_QUESTIONS = 200
COMMON_TOKENS = 2048  # a byte-pair vocabulary lists its commonest tokens first


@dataclass(frozen=True)
class Example:
    """Questions that share one scene's prefix, and so its cost."""

    pooled: Tensor
    zeroed: Tensor  # the same, of the scene's states set to zero
    questions: tuple[Question, ...]

    def apart(self) -> list["Example"]:
        return [replace(self, questions=(question,)) for question in self.questions]


@torch.no_grad()
def prepare_examples(model: PooledLM, quizzes: Sequence[Quiz], protocol: Protocol) -> list[Example]:
    """The encoder is frozen, so each scene is encoded once. A question with no correct choice has no text to learn."""

    def encode(indices: Sequence[int]) -> list[Example]:
        part = [quizzes[k] for k in indices]
        observed = [observe(model.encoder, quiz.scene, protocol) for quiz in part]
        zeroed = [replace(scene, states=torch.zeros_like(scene.states)) for scene in observed]
        return [
            Example(real.clone(), zero.clone(), tuple(q for q in quiz.questions if any(c.correct for c in q.choices)))
            for quiz, real, zero in zip(part, model.encode(observed), model.encode(zeroed), strict=True)
        ]

    scenes = shared(lambda share: list(in_batches(encode, share, SCENES_PER_BATCH, "encode")), range(len(quizzes)))
    if not (examples := [scene for scene in scenes if scene.questions]):
        raise UserError("no question to train on has a correct choice")
    return examples


def align_pooled(model: PooledLM, config: AlignConfig, scenes: Sequence[Example], trainer: Trainer) -> None:
    singly = [example for scene in scenes for example in scene.apart()]
    examples = scenes if config.share_prefix else singly

    def plan(phase: Phase) -> tuple[nn.Module, Draw, Schedule]:
        usage_weight = config.usage_weight if phase == "phase3" else 0
        objective = TextObjective(model, usage_weight, sampled_softmax=config.sampled_softmax and phase == "phase2")
        draw = partial(draw_examples, model, examples, trainer.seed, phase, every_answer=config.share_prefix)
        return objective, draw, getattr(config, phase).for_examples(len(examples))

    run_phases(model, config, trainer, plan)
    order = stream(trainer.seed, "threshold").permutation(len(singly))
    fit_threshold(model, [singly[k] for k in order[:THRESHOLD_QUESTIONS]])


def draw_examples(
    model: PooledLM,
    examples: Sequence[Example],
    seed: int,
    phase: Phase,
    rng: np.random.Generator,
    numbers: range,
    every_answer: bool = False,
) -> tuple[Tensor, Tensor, Continuations]:
    """Each epoch shuffles the examples and their choices, and picks one correct choice anew, or takes them all."""

    def prompt(question: Question) -> Prompt:
        correct = [choice.text for choice in question.choices if choice.correct]
        answers = correct if every_answer else [correct[rng.integers(len(correct))]]
        return write_prompt(model.language, question.words(), rng, answers)

    drawn = [examples[k] for k in shuffled(numbers, len(examples), seed, phase)]
    prompts = stack_prompts([list(map(prompt, example.questions)) for example in drawn], model.config.pooled_tokens)
    return torch.stack([e.pooled for e in drawn]), torch.stack([e.zeroed for e in drawn]), prompts


class TextObjective(nn.Module):
    def __init__(self, model: PooledLM, usage_weight: float, sampled_softmax: bool = False) -> None:
        super().__init__()
        self.model, self.usage_weight, self.sampled_softmax = model, usage_weight, sampled_softmax

    def forward(self, batch: tuple[Tensor, Tensor, Continuations]) -> dict[str, Tensor]:
        pooled, zeroed, prompts = batch
        prefix = self.model.prefix(pooled)
        losses = {"text": -self.model(prefix, prompts, self._likely(prompts) if self.sampled_softmax else None).mean()}
        if self.usage_weight:
            losses["zeroed"] = usage_loss(prefix.flatten(1), self.model.prefix(zeroed).flatten(1), self.usage_weight)
        return losses

    def _likely(self, prompts: Continuations) -> Tensor:
        """The tokens that could compete with a target: the batch's own, and the commonest."""
        common = torch.arange(min(COMMON_TOKENS, len(self.model.language.embeddings)), device=self.model.device)
        return torch.cat([common, prompts.words.flatten(), prompts.targets]).unique()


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
