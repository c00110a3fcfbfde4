"""What is kept of one model on one variant with one seed. Every figure of the report follows from it."""

from dataclasses import asdict, dataclass
from pathlib import Path

from physicsformer.core.files import Format, validate
from physicsformer.core.provenance import provenance

SCORES = Format("physicsformer-physlang-scores", 1)


@dataclass(frozen=True)
class Marks:
    """On one split under one telling."""

    errors: list[float]  # of each episode
    obedience: list[float]  # of each pair of twins that end apart
    obedience_alone: list[float]


@dataclass(frozen=True)
class Scores:
    marks: dict[str, Marks]  # by split, and also for "heldout, shuffled" and "heldout, wrong"
    curves: dict[str, list[tuple[float, float]]]  # "train" and "heldout" error against epochs
    parameters: int
    seconds: float  # of processor time in training
    memory: int  # bytes that a training step holds: weights, gradients, AdamW's moments and saved activations
    reader_revision: str

    def write(self, path: Path) -> None:
        SCORES.write(path, asdict(self) | asdict(provenance()))

    @classmethod
    def read(cls, path: Path) -> "Scores":
        return validate(path, SCORES.read(path), cls)
