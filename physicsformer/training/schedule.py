"""A stage's learning rate, its micro-batches, and when it ends."""

import math
from typing import Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from physicsformer.core.config import Config

LOG_STEPS = 20


class Plateau(Config):
    """The mean loss of the last `window` steps has fallen by less than the share `gain` since the window before."""

    window: int = Field(gt=0, multiple_of=LOG_STEPS)
    gain: NonNegativeFloat = 0.02

    def reached(self, losses: list[float]) -> bool:
        """`losses` has an entry for every LOG_STEPS."""
        n = self.window // LOG_STEPS
        return len(losses) >= 2 * n and sum(losses[-n:]) > (1 - self.gain) * sum(losses[-2 * n : -n])


class Schedule(Config):
    """AdamW with a linear warm-up and a cosine decay."""

    steps: NonNegativeInt
    batch: PositiveInt  # over all processes
    micro_batch: NonNegativeInt = 0  # the most that is computed at once; 0 gives each process one even part
    rate: PositiveFloat
    warmup: NonNegativeInt = 20
    hold: float = Field(default=0, ge=0, le=1)  # the share of the steps that pass before the rate begins to fall
    decay: NonNegativeFloat = 0.01
    clip: PositiveFloat = 1.0
    epochs: NonNegativeInt = 0  # a second cap, where a stage has a fixed set of examples; 0 for none
    plateau: Plateau | None = None  # with one, `steps` is a cap, and the rate does not decay
    muon: bool = False  # a LoRA's matrices, or the impulse head's, then learn by Muon, with steps of AdamW's size

    def for_examples(self, count: int) -> Self:
        steps = min(self.steps, math.ceil(self.epochs * count / self.batch)) if self.epochs else self.steps
        return self.model_copy(update={"steps": steps})

    def rate_at(self, step: int) -> float:
        held = self.hold * self.steps
        decay = 1 if self.plateau or step <= held else (1 + math.cos(math.pi * (step - held) / (self.steps - held))) / 2
        return self.rate * min((step + 1) / (self.warmup + 1), 1) * decay

    def micro_batches(self, step: int, processes: int) -> list[range]:
        """The running numbers of the step's examples, in parts."""
        size, end = self.micro_batch or math.ceil(self.batch / processes), (step + 1) * self.batch
        return [range(start, min(start + size, end)) for start in range(step * self.batch, end, size)]

    def is_over(self, steps_done: int, losses: list[float]) -> bool:
        return steps_done >= self.steps or (self.plateau is not None and self.plateau.reached(losses))
