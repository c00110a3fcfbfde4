"""The benchmark's config. Its presets differ only in how much they do."""

import math
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeInt, PositiveFloat, PositiveInt

from physicsformer.core.config import Config
from physicsformer.data.engines.choice import EngineConfig
from physicsformer.physlang.splits import SPLITS, SplitStore, Variant
from physicsformer.physlang.words import ReaderConfig
from physicsformer.training.schedule import Schedule

WARMUP_SHARE = 0.3  # as in a one-cycle schedule


def _listed(value: Any) -> Any:
    """`--set` gives a list as `a,b`."""
    return value.strip("[]").replace(",", " ").split() if isinstance(value, str) else value


LISTED, ONCE = BeforeValidator(_listed), AfterValidator(lambda values: tuple(dict.fromkeys(values)))


class PhysLangConfig(Config):
    preset: str
    variants: Annotated[tuple[Variant, ...], Field(min_length=1), LISTED, ONCE] = ("published", "repaired")
    models: Annotated[tuple[str, ...], LISTED, ONCE] = ()  # none stands for all
    model_file: str = ""
    seeds: Annotated[tuple[NonNegativeInt, ...], Field(min_length=1), LISTED, ONCE] = (42, 123, 456)  # of training
    data_seed: NonNegativeInt = 0
    share: float = Field(default=1, gt=0, le=100)  # of each split's usual count of episodes
    epochs: PositiveInt
    batch: PositiveInt = 8
    rate: PositiveFloat = 1e-3
    reader: ReaderConfig = ReaderConfig()
    engine: EngineConfig = EngineConfig()
    tracker: str = ""

    def stores(self, variant: Variant) -> dict[str, SplitStore]:
        """Counts are even, so that no twin is left alone."""
        store = partial(SplitStore, seed=self.data_seed, engine=self.engine, variant=variant)
        return {
            name: store(split=name, count=2 * math.ceil(round(self.share * split.episodes / 2, 6)))
            for name, split in SPLITS[variant].items()
        }

    def schedule(self, episodes: int) -> Schedule:
        steps = math.ceil(self.epochs * episodes / self.batch)
        return Schedule(steps=steps, batch=self.batch, rate=self.rate, warmup=round(WARMUP_SHARE * steps))


PRESETS: dict[str, Callable[[], PhysLangConfig]] = {
    "smoke": partial(PhysLangConfig, preset="smoke", epochs=1, share=0.02, seeds=(42, 123)),
    "quick": partial(PhysLangConfig, preset="quick", epochs=10),
    "base": partial(PhysLangConfig, preset="base", epochs=30),
    "paper": partial(PhysLangConfig, preset="paper", epochs=100),
}
