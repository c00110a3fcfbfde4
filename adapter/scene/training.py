"""Aligning the `scene` adapter: a warm-up of the event network, and then the three phases.

Shapes: C choices.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn

from physicsformer.adapter.phases import AlignConfig, Phase, run_phases
from physicsformer.adapter.scene.aids import AidLosses, known_loss, table_lookup
from physicsformer.adapter.scene.batch import Batch, collate
from physicsformer.adapter.scene.events import EventNetwork, Events, event_losses
from physicsformer.adapter.scene.features import SceneFeatures, stack_features
from physicsformer.adapter.scene.lessons import deal, in_another_scene, true_events
from physicsformer.adapter.scene.model import SceneLM
from physicsformer.adapter.training_scenes import TrainingScene
from physicsformer.data.questions.question import Question
from physicsformer.model.batching import stack_padded
from physicsformer.training.schedule import Schedule
from physicsformer.training.seeding import seed_torch, shuffled, stream
from physicsformer.training.trainer import Draw, Trainer

Scenes = Sequence[TrainingScene[SceneFeatures]]
Labelled = Sequence[tuple[SceneFeatures, Sequence[Question]]]

CONTRAST_EVERY = 4  # in phase 3, one lesson in so many is also put to another scene


def align_scene(model: SceneLM, config: AlignConfig, scenes: Scenes, real: Labelled, trainer: Trainer) -> None:
    """Real labels, if there are any, are the whole of phase 3."""
    trainer.train("warmup", EventObjective(model.projector.events), _draw_events(scenes), config.warmup)
    model.projector.events.requires_grad_(False)  # it has seen far more scenes than the phases' small batches hold
    seed_torch(stream(trainer.seed, "aids"))
    objective = VerdictObjective(model, config)

    def plan(phase: Phase) -> tuple[nn.Module, Draw, Schedule]:
        if phase == "phase3" and real:
            return LabelObjective(model), _draw_real(real, trainer.seed), config.phase3.for_examples(len(real))
        contrast = phase == "phase3" and config.usage_weight > 0
        return objective, draw_lessons(model, config, scenes, contrast), getattr(config, phase)

    run_phases(model, config, trainer, plan)


def _by_count(scenes: Scenes) -> dict[int, list[int]]:
    alike = defaultdict(list)
    for k, scene in enumerate(scenes):
        alike[len(scene.encoding.looks)].append(k)
    return alike


def _draw_events(scenes: Scenes) -> Draw:
    """A batch has one number of objects, so that nothing is padding, and fewer scenes where they are crowded."""
    alike, truth = _by_count(scenes), cache(lambda k: true_events(scenes[k].generator))

    def draw(rng: np.random.Generator, numbers: range) -> tuple[SceneFeatures, Events]:
        count = len(scenes[int(rng.integers(len(scenes)))].encoding.looks)
        drawn = rng.choice(alike[count], max(len(numbers) * 6**3 // max(count, 6) ** 3, 1)).tolist()
        events = Events(*map(stack_padded, zip(*map(truth, drawn), strict=True)))
        return stack_features([scenes[k].encoding for k in drawn]), events

    return draw


def draw_lessons(model: SceneLM, config: AlignConfig, scenes: Scenes, contrast: bool) -> Draw:
    alike = _by_count(scenes)

    def draw(rng: np.random.Generator, numbers: range) -> tuple[Batch, int]:
        """The batch ends with its first lessons again, in other scenes. The number counts their choices."""
        drawn = [scenes[k] for k in rng.integers(len(scenes), size=len(numbers))]
        lessons = [deal(scene, model.language, rng, config.choices, config.tokens) for scene in drawn]
        repeated = lessons[: sum(contrast and number % CONTRAST_EVERY == 0 for number in numbers)]
        others = [in_another_scene(lesson, scenes[rng.choice(alike[len(lesson.bodies)])]) for lesson in repeated]
        return collate(lessons + others, model.language), sum(len(q.choices) for o in others for q in o.questions)

    return draw


def _draw_real(real: Labelled, seed: int) -> Draw:
    def draw(rng: np.random.Generator, numbers: range) -> Labelled:
        return [real[k] for k in shuffled(numbers, len(real), seed, "phase3")]

    return draw


class LabelObjective(nn.Module):
    """A real question comes with no roles or kind, so the aids have nothing to teach."""

    def __init__(self, model: SceneLM) -> None:
        super().__init__()
        self.model = model

    def forward(self, batch: Labelled) -> dict[str, Tensor]:
        scenes, asked = zip(*batch, strict=True)
        logits = self.model.logits(scenes, [[question.words() for question in each] for each in asked])
        labels = [choice.correct for each in asked for question in each for choice in question.choices]
        return {"verdict": known_loss(logits, logits.new_tensor(labels))}


class EventObjective(nn.Module):
    def __init__(self, events: EventNetwork) -> None:
        super().__init__()
        self.events = events

    def forward(self, batch: tuple[SceneFeatures, Events]) -> dict[str, Tensor]:
        scenes, truth = batch
        return event_losses(self.events(scenes), truth, scenes.present)


class VerdictObjective(nn.Module):
    def __init__(self, model: SceneLM, config: AlignConfig) -> None:
        super().__init__()
        self.model, self.usage_weight = model, config.usage_weight
        self.aids = AidLosses(config.aids, model.language.embeddings.shape[1])

    def forward(self, drawn: tuple[Batch, int]) -> dict[str, Tensor]:
        batch, repeated = drawn
        prefix = self.model.projector(batch.scenes, batch.slots, exits=False)
        trace = self.model.read(prefix.tokens, batch.packing)
        sizes = [len(batch.correct) - repeated, repeated]
        (logits, elsewhere), (correct, there) = (
            each.split(sizes) for each in (self.model.language.verdicts(trace.output), batch.correct)
        )
        usage = usage_loss(logits[:repeated], correct[:repeated], elsewhere, there)
        losses = {"verdict": known_loss(logits, correct), "usage": self.usage_weight * usage}
        return losses | self.aids(batch, table_lookup(batch, prefix, trace), trace)


def usage_loss(logits: Tensor, correct: Tensor, other_logits: Tensor, other_correct: Tensor) -> Tensor:
    """The physics-usage loss, on the same choices [C] after two scenes' prefixes, where their answers differ.

    The other scene must get its own answer, and the logit must move that way. Neither the words alone nor a
    constant prefix can move it.
    """
    labels = other_correct.where(other_correct == 1 - correct, torch.nan)
    return known_loss(other_logits, labels) + known_loss(other_logits - logits, labels)
