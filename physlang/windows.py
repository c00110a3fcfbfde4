"""Windows of episodes, as models are trained and tested on them.

Shapes: B batch, N slots, F numbers of a block.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from physicsformer.physlang import states
from physicsformer.physlang.rules import ALL_RULES, PAPER_RULES
from physicsformer.physlang.splits import SplitStore, Telling
from physicsformer.physlang.words import Lexicon, Words, tell
from physicsformer.physlang.world import CONTEXT, HORIZON
from physicsformer.training.seeding import stream

TEST_WINDOWS = 2  # of an episode that has more than one
TEST_BATCH = 50


class Windows(NamedTuple):
    context: Tensor  # [B, CONTEXT, N, F]
    words: Words
    future: Tensor  # [B, HORIZON, N, F]


class Episodes:
    """One split, in memory."""

    def __init__(self, store: SplitStore, lexicon: Lexicon) -> None:
        episodes = store.load()
        self.store, self.lexicon, self.rules = store, lexicon, [episode.rule for episode in episodes]
        self.states = torch.stack([states.normalised(episode, store.variant) for episode in episodes])
        self.starts = self.states.shape[1] - CONTEXT - HORIZON + 1

    def __len__(self) -> int:
        return len(self.rules)

    def windows(self, indices: Sequence[int], rng: np.random.Generator, telling: Telling = "true") -> Windows:
        """A random window of each. Which one does not depend on what is told."""
        frames = rng.integers(self.starts, size=(len(indices), 1)) + np.arange(CONTEXT + HORIZON)
        context, future = self.states[np.array(indices)[:, None], frames].split([CONTEXT, HORIZON], dim=1)
        others = PAPER_RULES if self.store.variant == "published" else ALL_RULES
        texts = [tell(self.rules[i], telling, others, rng) for i in indices]
        return Windows(context, self.lexicon.words(texts), future)

    def tests(self, telling: Telling, rounds: int = TEST_WINDOWS) -> Iterator[Windows]:
        """Rounds through all episodes in order, with the same windows for every model and seed."""
        for turn in range(min(rounds, self.starts)):
            for first in range(0, len(self), TEST_BATCH):
                rng = stream(self.store.seed, f"{self.store.split} windows", turn, first)
                yield self.windows(range(len(self))[first : first + TEST_BATCH], rng, telling)
