"""Puts a question into words, by expanding the grammar's rules."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

import numpy as np

from physicsformer.data import words
from physicsformer.data.grammars import expand
from physicsformer.data.questions.grammar import FILLERS, OTHER, RULES
from physicsformer.data.questions.paraphrases import LOOSE_RULES
from physicsformer.data.questions.rewording import HELD_OUT_RULES
from physicsformer.data.scene import Body

T = TypeVar("T")

# CLEVRER's templates wherever it has one; the whole grammar; looser ones still; or those that training never uses.
Wording = Literal["clevrer", "varied", "loose", "held-out"]
REPLACED = {"loose": LOOSE_RULES, "held-out": HELD_OUT_RULES}

_OBJECT = re.compile(r"\b([ABCDFR])(_bare)?\b")


@dataclass(frozen=True)
class Writer:
    """Words questions on one scene."""

    bodies: tuple[Body, ...]
    rng: np.random.Generator
    wording: Wording

    @property
    def varied(self) -> bool:
        return self.wording != "clevrer"

    def write(self, rule: str, objects: dict[str, int]) -> str:
        """Expand `rule`, naming the object that `objects` gives for each capital."""
        suffix = {
            "effect": "collision" if "D" in objects else "exit",
            "cause": "collision" if "B" in objects else "object",
            "choice": "collision" if "B" in objects else "exit",
        }
        text = expand(f"<{rule}>", lambda name, _: self._rule(name, suffix), self._pick)
        article = "" if self._sometimes(0.04) else "the "
        if self._sometimes(0.15):
            place = self._pick([0, *(match.end() for match in re.finditer(" ", text))])
            text = f"{text[:place]}{self._pick(FILLERS)} {text[place:]}"
        text = _OBJECT.sub(lambda match: ("" if match[2] else article) + self.name(objects[match[1]]), text)
        if self._sometimes(0.08):
            text = text.rstrip("?.").replace(",", "")
        text = re.sub(r" +(?=[ ?.,])", "", text).strip()
        return text if rule.startswith("cause") else re.sub(r"(^|\. )\w", lambda match: match[0].upper(), text)

    def name(self, index: int) -> str:
        """`[colour] [material] (shape | object)`, fitting this object alone."""
        body, others = self.bodies[index], self.bodies[:index] + self.bodies[index + 1 :]
        options = [
            chosen
            for size in (1, 2, 3)
            for chosen in itertools.combinations(words.SYNONYMS, size)
            if size == 3
            or not any(all(getattr(other, key) == getattr(body, key) for key in chosen) for other in others)
        ]
        chosen = self._pick(options)
        said = [self._word(words.SYNONYMS[key][getattr(body, key)]) for key in chosen]
        if chosen[0] == "color" and self._sometimes(0.04):
            said[0] += self._pick(["-colored", " coloured"])
        if chosen[:2] == ("color", "material") and self._sometimes(0.3):
            said[:2] = said[1], said[0]
        return " ".join(said if "shape" in chosen else [*said, self._word(words.ANY_SHAPE)])

    def _rule(self, name: str, suffix: dict[str, str]) -> str:
        replaced = REPLACED.get(self.wording, {})
        name = name if name in RULES or name in replaced else f"{name}_{suffix[name.split('_')[0]]}"
        options = replaced.get(name) or RULES[name]
        if OTHER in options:
            split = options.index(OTHER)
            options = options[split + 1 :] if self._sometimes(0.85) else options[:split]
        return self._pick(options)

    def _sometimes(self, chance: float) -> bool:
        return self.varied and self.rng.random() < chance

    def _word(self, synonyms: tuple[str, ...]) -> str:
        return self._pick(synonyms) if self._sometimes(0.75) else synonyms[0]

    def _pick(self, options: Sequence[T]) -> T:
        return options[int(self.rng.random() * len(options))]
