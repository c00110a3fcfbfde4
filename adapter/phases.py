"""The paper's three phases, for any adapter.

phase1   the projector learns; the language model is frozen
phase2   a LoRA learns too
phase3   the LoRA is merged; then a second one learns, or the whole language model, with the physics-usage loss
"""

from collections.abc import Callable
from typing import Any, Literal

import torch.nn.functional as F
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt
from torch import Tensor, nn

from physicsformer.adapter.prefix_lm import PrefixLM
from physicsformer.core.config import Config
from physicsformer.data.readers.recording import RecordingConfig
from physicsformer.training.precision import Precision
from physicsformer.training.schedule import Schedule
from physicsformer.training.seeding import seed_torch, stream
from physicsformer.training.trainer import Draw, Trainer

Phase = Literal["phase1", "phase2", "phase3"]


class ForkLoss(Config):
    """`pooled`'s loss on the tokens where choices part, in place of the paper's; see `pooled/forks.py`."""

    enabled: bool = False
    explanatory_weight: NonNegativeFloat = 3.0  # the other types weigh 1
    copy_weight: NonNegativeFloat = 0.3  # of the tokens that only copy the choice
    minimum_risk: bool = True  # phase 3 then lowers the chance that a sampled text is wrong


class Aids(Config):
    """The weights of `scene`'s side losses, which exist only in training; see `scene/aids.py`."""

    roles: NonNegativeFloat = 1.0
    attention: NonNegativeFloat = 1.0
    holds: NonNegativeFloat = 1.0


class SpatialConfig(Config):
    """`scene`'s two last stages, where `adapter.scene.fact_width` is not 0."""

    episodes: PositiveInt = 2  # of each of the curriculum's schemas, with their changed worlds
    random_episodes: NonNegativeInt = 0
    facts: Schedule = Schedule(steps=0, batch=1, rate=1e-3)  # of the network that weighs the encoder's worlds
    reading: Schedule = Schedule(steps=0, batch=1, rate=1e-3)  # of a third LoRA; a batch counts lessons on facts
    rank: PositiveInt = 40  # of that LoRA
    tokens: PositiveInt = 256  # in each lesson
    table_episodes: PositiveInt = 700  # on which the model is held to what it said before


class AlignConfig(Config):
    """A batch counts scenes; for `pooled` without `fork_loss`, questions."""

    data: str = ""  # a DATA folder whose labels to train on; without one, all questions are simulated
    tracks: RecordingConfig = RecordingConfig()  # how to read it
    episodes: PositiveInt
    crowded_episodes: NonNegativeInt = 0
    warmup: Schedule  # of the adapter alone, before the phases; `pooled` has none
    phase1: Schedule
    phase2: Schedule
    phase3: Schedule
    questions: PositiveInt = 8  # on each of `grounded`'s scenes, where they share the cost of its 56 tokens
    choices: PositiveInt = 1  # of each question, for `grounded` and `scene`
    clevrer_mix: bool = False  # `pooled`'s simulated questions then offer their choices as CLEVRER's do
    fork_loss: ForkLoss = ForkLoss()
    tokens: PositiveInt = 192  # in each of `scene`'s sequences, which takes as many questions as fit
    aids: Aids = Aids()
    spatial: SpatialConfig = SpatialConfig()
    usage_weight: NonNegativeFloat = 0.1
    tune_all: bool = False  # in phase 3; the saved model then holds the whole language model
    precision: Precision = "float32"


def run_phases(
    model: PrefixLM[Any],
    config: AlignConfig,
    trainer: Trainer,
    plan: Callable[[Phase], tuple[nn.Module, Draw, Schedule]],
) -> None:
    def with_lora(phase: Phase) -> None:
        seed_torch(stream(trainer.seed, f"{phase} lora"))
        lora = model.language.add_lora()
        trainer.train(phase, *plan(phase))
        model.merged.append(lora.merge())

    model.language.precision = config.precision
    trainer.train("phase1", *plan("phase1"))
    with_lora("phase2")
    if config.tune_all:
        model.merged, model.tuned = [], True
        model.language.requires_grad_(True)
        trainer.train("phase3", *plan("phase3"))
    else:
        with_lora("phase3")
    model.requires_grad_(False).eval()


def usage_loss(real: Tensor, control: Tensor, weight: float) -> Tensor:
    """The paper's contrastive term, between flattened prefixes."""
    return weight * (1 + F.cosine_similarity(real, control).mean()) / 2
