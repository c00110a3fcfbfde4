"""The name of one sampled world, so that an answer's words and its picture can be of the same."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from physicsformer.mechanics.worlds.edits import USUAL, Edit, Laws
from physicsformer.mechanics.worlds.world import World


class Sampler(Protocol):
    def sample(self, edits: Mapping[int, Edit], seconds: float, samples: int, laws: Laws) -> list[World]: ...


class Witness(NamedTuple):
    """The default is the likeliest clip."""

    edits: Mapping[int, Edit] = {}
    laws: Laws = USUAL
    seconds: float = 0.0  # after the clip; infinite where it runs until it is settled
    sample: int = 0

    def __hash__(self) -> int:
        return hash((frozenset(self.edits.items()), *self[1:]))

    def world(self, model: Sampler) -> World:
        return model.sample(self.edits, self.seconds, self.sample + 1, self.laws)[self.sample]
