"""One question while it is being written.

A template is in the notation of data/grammars.py, with the rules of lexicon/. Its outermost brackets are left off,
`<name:ing>` inflects a rule's verb, and `{slot}` is filled as by `str.format`. Capitals stand for masked phrases:
A to F for objects, G and H for groups ("cubes" is G+), X for a fixed body, Y for a region and Z for a second place.
"""

import re
from collections.abc import Mapping, Sequence
from configparser import ConfigParser
from dataclasses import dataclass, field
from functools import cache
from importlib import resources
from typing import NamedTuple, TypeVar

import numpy as np

from physicsformer.adapter.reader.wording.english import inflect
from physicsformer.data.grammars import alternatives, expand

T = TypeVar("T")

_OPENING = re.compile(r"(would|will|does) [A-F](?= (?!and|or|-))")


def _read_lexicon() -> dict[str, str]:
    parser = ConfigParser(interpolation=None, delimiters="=")
    for file in resources.files(__package__).joinpath("lexicon").iterdir():
        parser.read_string(file.read_text("utf-8"))
    return dict(parser["rules"])


RULES = _read_lexicon()


@cache
def _count(template: str) -> int:
    """How many parts it has, with those of any rule that is a part by itself."""
    return sum(_count(RULES[part[1:-1]]) if part[1:-1] in RULES else 1 for part in alternatives(template))


class Example(NamedTuple):
    question: str
    query: str


@dataclass
class Draft:
    rng: np.random.Generator
    tense: str = "past"
    world: str = ""  # the end of the query
    # What the question says of its world: in sentences of their own, and at its start and its end.
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    lead: str = ""
    tail: str = ""
    named: int = 0  # how many objects have a letter

    def say(self, template: str, **slots: object) -> str:
        return " ".join(self._expand(template).format(**slots).split())

    def _expand(self, template: str) -> str:
        return expand(self.pick(alternatives(template)), self._rule, self.pick)

    def _rule(self, name: str, form: str) -> str:
        return (
            inflect(" ".join(self._expand(RULES[name]).split()), form) if form else self.pick(alternatives(RULES[name]))
        )

    def either(self, forms: Mapping[str, str], **slots: object) -> Example:
        """`forms` has the wordings of each query, and a query is drawn as often as it has wordings."""
        query = self.weighted({query: _count(wordings) for query, wordings in forms.items()})
        return Example(self.say(forms[query], **slots), query.format(**slots))

    def in_world(self, body: str) -> str:
        """`body` between the lead and the tail, which are then spent. The tail may be an aside after the subject."""
        if self.world and self.tail.strip() and (head := _OPENING.match(body)) and self.chance(0.25):
            left, right = list(self.pick([",,", ",,", "()", "--", "  "]))
            body, self.tail = f"{head[0]} {left} {self.tail.strip(' ,')} {right} {body[head.end() :]}", ""
        text, self.lead, self.tail = f"{self.lead} {body} {self.tail}", "", ""
        return text

    def add(self, phrase: str, front: float = 0.3) -> None:
        """Put an adverbial before the question, with the probability `front`, or else after it."""
        if self.chance(front):
            self.lead += f" {phrase} {self.pick(',, ')}"
        else:
            self.tail += f" {self.pick('    ,')} {phrase}"

    @property
    def plain_tense(self) -> str:
        """The tense of a clause that depends on the question's own."""
        return "past" if self.tense in ("past", "perfect", "had", "would have") else "present"

    def fresh(self) -> str:
        """A letter for an object that has not been named yet."""
        self.named += 1
        return "ABCDEF"[(self.named - 1) % 6]

    def pick(self, options: Sequence[T]) -> T:
        return options[int(self.rng.random() * len(options))]

    def weighted(self, weights: Mapping[T, float]) -> T:
        bounds = np.cumsum(list(weights.values()))
        return list(weights)[int(bounds.searchsorted(self.rng.random() * bounds[-1], side="right"))]

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability
