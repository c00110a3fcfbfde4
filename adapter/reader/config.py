"""The reader's size, and how it is trained."""

from pydantic import Field, PositiveInt

from physicsformer.core.config import Config
from physicsformer.training.schedule import Schedule


class ReaderConfig(Config):
    training: Schedule = Schedule(steps=0, batch=32, rate=2e-3, warmup=50)  # with no steps, a model gets no reader
    language: str = ""  # a BERT encoder or a causal language model; by default, the one that reads the prefix
    layers: PositiveInt = 4  # how many of the language model's it uses
    rank: PositiveInt = 16
    alpha: PositiveInt = 32
    sure: float = Field(default=0.5, ge=0, le=1)  # a less likely reading is refused
