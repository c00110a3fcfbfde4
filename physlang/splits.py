"""The two variants' splits, and their episodes in the cache."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from physicsformer.data.engines.choice import Engine
from physicsformer.data.store import Store
from physicsformer.physlang import staging
from physicsformer.physlang.rules import ALL_RULES, PAPER_RULES, Rule, rules
from physicsformer.physlang.world import RuledEpisode

Variant = Literal["published", "repaired"]
Telling = Literal["true", "shuffled", "wrong"]  # the rule's own sentence, its words in another order, or another rule's


@dataclass(frozen=True)
class Split:
    episodes: int
    rules: tuple[Rule, ...]
    telling: Telling = "true"


_SEVEN = rules(heavy="red blue", light="green red blue", slippery="red green")
_UNSEEN = rules(heavy="blue", light="red", slippery="green", sticky="blue")
_SEEN = tuple(rule for rule in ALL_RULES if rule not in _UNSEEN)

SPLITS: dict[Variant, dict[str, Split]] = {
    "published": {
        "train": Split(1000, _SEVEN),
        "heldout": Split(200, _SEVEN),  # ours, beyond the paper's 2,000
        "compositional": Split(300, rules(sticky="red green")),
        "contradiction": Split(200, rules(light="red blue")),
        "shuffled": Split(200, PAPER_RULES, "shuffled"),
        "wrong": Split(300, PAPER_RULES, "wrong"),
    },
    "repaired": {"train": Split(1200, _SEEN), "heldout": Split(400, _SEEN), "compositional": Split(400, _UNSEEN)},
}


def make_episode(seed: int, variant: Variant, split: str, index: int, engine: Engine) -> RuledEpisode:
    """Each split draws from its own stream of seeds. Repaired episodes 2k and 2k + 1 are twins."""
    stream, rules = [seed, *f"{variant} {split}".encode()], SPLITS[variant][split].rules
    if variant == "published":
        return staging.dropped(np.random.default_rng([*stream, index]), rules, engine)
    return staging.twin(np.random.default_rng([*stream, index // 2]), rules, index % 2, engine)


@dataclass(frozen=True, kw_only=True)
class SplitStore(Store[RuledEpisode]):
    variant: Variant
    split: str

    def generator(self) -> tuple[str, list[Path]]:
        sources = [Path(__file__).with_stem(name) for name in ("rules", "world", "staging", "splits")]
        return f"physlang-{self.variant}-{self.split}", sources

    def make_row(self, index: int, engine: Engine) -> dict[str, Any]:
        episode = make_episode(self.seed, self.variant, self.split, index, engine)
        flat = {"rule": [episode.rule.color, episode.rule.trait], "motion": episode.motion.ravel()}
        return vars(episode) | flat | {"colors": list(episode.colors)}

    def read_row(self, row: dict[str, Any]) -> RuledEpisode:
        return RuledEpisode(
            rule=Rule(*row["rule"].tolist()),
            onset=int(row["onset"]),
            gravity=str(row["gravity"]),
            colors=tuple(row["colors"].tolist()),
            edges=row["edges"],
            motion=row["motion"].reshape(-1, len(row["edges"]), 6),
        )
