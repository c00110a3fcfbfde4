"""The 13 levels: what each draws, and the objectives that it adds. Levels are cumulative.

1-11   a level's schemas join; the next state and contacts, the schema's name, and the simulated questions
12     object dropout with the intervention loss
13     contrastive what-if learning against true re-simulations
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from physicsformer.data.episode import Episode
from physicsformer.data.questions.facts import Sample, draw_samples
from physicsformer.data.scene import Scene
from physicsformer.data.schemas.catalog import Schema
from physicsformer.model.encoder import PhysicsFormer
from physicsformer.model.heads.dynamics import dynamics_losses
from physicsformer.model.heads.outcome import outcome, what_if_loss
from physicsformer.model.heads.qa import QABatch, collate_qa
from physicsformer.model.trunk import is_present
from physicsformer.pretrain import intervention
from physicsformer.pretrain.transition_dataset import TransitionBatch, cut, stack_conditions, turned

DROPOUT_LEVEL, WHAT_IF_LEVEL = 12, 13
OPENING = (0, 7)  # the frames of an episode from which its schema, its questions and its outcome are told
HELD_OUT_EVERY = 10
WEIGHTS = {"step": 0.3, "schema": 0.1, "qa": 0.2, "intervention": 0.3, "what_if": 0.1}  # the table-top's steps have 1


class CurriculumDataset:
    """The curriculum's episodes and questions. A tenth of each schema's episodes are held out, with their questions."""

    def __init__(self, made: Mapping[Schema, Sequence[Episode]], questions: int, rng: np.random.Generator) -> None:
        self.episodes = [episode for episodes in made.values() for episode in episodes]
        counts = [len(episodes) for episodes in made.values()]
        self.schemas = np.repeat(np.arange(len(made)), counts)
        self.levels = np.repeat([schema.level for schema in made], counts)
        self.held_out = np.concatenate([np.arange(1, n + 1) % min(n, HELD_OUT_EVERY) == 0 for n in counts])
        self.twins = np.flatnonzero([episode.what_if is not None for episode in self.episodes] & ~self.held_out)
        self.samples: dict[int, list[Sample]] = defaultdict(list)
        for sample in draw_samples(self.episodes, OPENING[-1], questions, rng):
            self.samples[sample.episode].append(sample)

    def odds(self, level: int) -> np.ndarray:
        """Of drawing each episode. A third go to the newest level, and the rest half by schema and half by level."""
        known = (self.levels <= level) & ~self.held_out
        parts = [known, known / np.bincount(self.levels)[self.levels], known & (self.levels == level)]
        odds = sum(part / part.sum() for part in parts if part.any())
        return odds / np.sum(odds)

    def openings(self, picks: np.ndarray) -> "Openings":
        states, conditions = _openings([self.episodes[e].scene for e in picks])
        return Openings(
            states, conditions, torch.tensor(self.schemas[picks]), collate_qa([self.samples[e] for e in picks])
        )

    def what_ifs(self, picks: np.ndarray) -> "WhatIfs":
        scenes = [self.episodes[e].scene for e in picks] + [twin for e in picks if (twin := self.episodes[e].what_if)]
        ends = cut(scenes, [(OPENING[-1], -1)] * len(scenes))
        states, conditions = _openings(scenes)
        return WhatIfs(turned(states), conditions, outcome(ends[:, 0], ends[:, 1]).unflatten(0, (2, -1)))


def _openings(scenes: Sequence[Scene]) -> tuple[Tensor, Tensor]:
    return cut(scenes, [OPENING] * len(scenes)), stack_conditions(scenes, [OPENING[1] - OPENING[0]] * len(scenes))


class Openings(NamedTuple):
    states: Tensor  # [B, 2, N, 35]
    conditions: Tensor
    schemas: Tensor  # [B]
    queries: QABatch


class WhatIfs(NamedTuple):
    states: Tensor  # [2 B, 2, N, 35], the real worlds and then their twins
    conditions: Tensor
    outcomes: Tensor  # [2, B, N, 3]


class LevelBatch(NamedTuple):
    tabletop: TransitionBatch | None
    steps: TransitionBatch | None = None
    openings: Openings | None = None
    dropped: Tensor | None = None  # [B', N], for the first B' runs of `steps`
    what_ifs: WhatIfs | None = None


class LevelObjective(nn.Module):
    def __init__(self, model: PhysicsFormer) -> None:
        super().__init__()
        self.model = model

    def forward(self, batch: LevelBatch) -> dict[str, Tensor]:
        losses = self._curriculum(batch, batch.steps, batch.openings) if batch.steps and batch.openings else {}
        if batch.tabletop is not None:
            losses |= {f"tabletop_{name}": loss for name, loss in self._step(batch.tabletop)[1].items()}
        return losses

    def _curriculum(self, batch: LevelBatch, steps: TransitionBatch, openings: Openings) -> dict[str, Tensor]:
        model = self.model
        predicted, parts = self._step(steps)
        tokens = model.trunk(openings.states, openings.conditions)
        losses = {
            "step": torch.stack(list(parts.values())).sum(),
            "schema": model.schema.loss(tokens, openings.schemas),
            "qa": model.qa.loss(tokens, openings.queries),
        }
        if batch.dropped is not None:
            states, conditions, _, touching = (part[: len(batch.dropped)] for part in steps)
            fewer, still_touching = intervention.drop(states, touching, batch.dropped)
            without = model.step(fewer, conditions, still_touching).states
            losses["intervention"] = intervention.intervention_loss(
                predicted[: len(states)], without, touching, batch.dropped
            )
        if batch.what_ifs is not None:
            states, conditions, outcomes = batch.what_ifs
            losses["what_if"] = what_if_loss(model.outcome(model.trunk(states, conditions)).view_as(outcomes), outcomes)
        return {name: WEIGHTS[name] * loss for name, loss in losses.items()}

    def _step(self, batch: TransitionBatch) -> tuple[Tensor, dict[str, Tensor]]:
        step = self.model.step(batch.states, batch.conditions, batch.touching)
        return step.states, dynamics_losses(
            step, batch.following, batch.touching, is_present(batch.states), batch.conditions
        )
