"""A loss for `pooled` that learns to choose within one epoch. It reads a scene's questions after one prefix.

Most tokens of an answer are copied from the prompt. The choice is made at its forks: the tokens where another choice,
the same until then, goes another way.

Shapes: B scenes, Q questions, C correct choices, K tokens of those.
"""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from physicsformer.adapter.phases import AlignConfig, Phase, usage_loss
from physicsformer.adapter.pooled.examples import Example
from physicsformer.adapter.pooled.model import PooledLM
from physicsformer.adapter.pooled.prompts import Continuations, Prompt, stack_prompts, write_prompt
from physicsformer.training.seeding import shuffled

COMMON_TOKENS = 2048  # a byte-pair vocabulary lists its commonest tokens first


class ForkBatch(NamedTuple):
    pooled: Tensor  # [B, width]
    zeroed: Tensor
    answers: Continuations  # every correct choice
    forks: Tensor  # [K]
    asked: Tensor  # [C], the question that each answers
    explanatory: Tensor  # [Q]


def draw_scenes(
    model: PooledLM,
    scenes: Sequence[Example],
    seed: int,
    phase: Phase,
    plain: int,
    rng: np.random.Generator,
    numbers: range,
) -> ForkBatch:
    """The first `plain` scenes leave out their questions with "not", which cancel what the others teach.

    A scene's questions share one shuffle, so a question and its negation differ in nothing else.
    """
    drawn = [scenes[k] for k in shuffled(numbers, len(scenes), seed, phase)]
    drawn = [_unnegated(scene) if n < plain else scene for n, scene in zip(numbers, drawn, strict=True)]
    sequences, forks, counts = [], list[bool](), []
    for scene in drawn:
        prompts, shuffle = [], rng.integers(2**63)
        for question in scene.questions:
            asked = question.words()
            words, texts = write_prompt(model.language, asked, np.random.default_rng(shuffle), asked.choices)
            correct = [text for text, choice in zip(texts, question.choices, strict=True) if choice.correct]
            prompts.append(Prompt(words, correct))
            forks += [fork for text in correct for fork in find_forks(text, texts)]
            counts.append(len(correct))
        sequences.append(prompts)
    return ForkBatch(
        torch.stack([scene.pooled for scene in drawn]),
        torch.stack([scene.zeroed for scene in drawn]),
        stack_prompts(sequences, model.config.pooled_tokens),
        torch.tensor(forks),
        torch.repeat_interleave(torch.tensor(counts)),
        torch.tensor([question.type == "explanatory" for scene in drawn for question in scene.questions]),
    )


def _unnegated(scene: Example) -> Example:
    return replace(scene, questions=tuple(q for q in scene.questions if not q.negated) or scene.questions)


def find_forks(text: list[int], choices: Sequence[list[int]]) -> list[bool]:
    following = [sum(other[:k] == text[:k] for other in choices) for k in range(len(text) + 1)]
    return [after < before for before, after in itertools.pairwise(following)]


class ForkObjective(nn.Module):
    """Each loss is a sum over a scene's questions."""

    def __init__(self, model: PooledLM, config: AlignConfig, phase: Phase) -> None:
        super().__init__()
        self.model, self.loss = model, config.fork_loss
        self.usage_weight = config.usage_weight if phase == "phase3" else 0
        self.minimum_risk = self.loss.minimum_risk and phase == "phase3"
        self.sampled_softmax = phase == "phase2"

    def forward(self, batch: ForkBatch) -> dict[str, Tensor]:
        prefix, answers = self.model.prefix(batch.pooled), batch.answers
        tokens = self.model.token_likelihoods(prefix, answers, self._likely(answers) if self.sampled_softmax else None)
        choosing, copying = (_sums(tokens * kept, answers.owners) for kept in (batch.forks, ~batch.forks))
        correct = batch.asked.bincount()
        if self.minimum_risk:
            errors = 1 - _sums((choosing + copying).exp(), batch.asked)
        else:
            errors = -_sums(choosing, batch.asked) / correct
        losses = {
            "explanatory": self.loss.explanatory_weight * (errors * batch.explanatory).sum() / len(prefix),
            "other types": (errors * ~batch.explanatory).sum() / len(prefix),
            "copying": -self.loss.copy_weight * (_sums(copying, batch.asked) / correct).sum() / len(prefix),
        }
        if self.usage_weight:
            zeroed = self.model.prefix(batch.zeroed)
            losses["zeroed"] = usage_loss(prefix.flatten(1), zeroed.flatten(1), self.usage_weight)
        return losses

    def _likely(self, answers: Continuations) -> Tensor:
        """The tokens that could compete with a target: the batch's own, and the commonest."""
        common = torch.arange(min(COMMON_TOKENS, len(self.model.language.embeddings)), device=self.model.device)
        return torch.cat([common, answers.words.flatten(), answers.targets]).unique()


def _sums(values: Tensor, groups: Tensor) -> Tensor:
    """`groups` is sorted."""
    return values.new_zeros(int(groups[-1]) + 1).index_add(0, groups, values)
