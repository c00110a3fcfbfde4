"""One question while it is being written.

In a template, `<name:ing>` inflects a rule's verb, and `{slot}` is filled as by `str.format`. A slot that the caller
does not give is drawn once for the whole question, and stands for its words there and for its part in the query: `a`
to `c` are objects, a table's name gives one of its entries, and a rule's name gives words that the query copies.

Capitals stand for masked phrases: A to F for objects, G and H for groups ("cubes" is G+), X for a fixed body, Y for a
region and Z for a second place.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple, TypeVar

import numpy as np

from physicsformer.adapter.reader.wording.english import inflect
from physicsformer.adapter.reader.wording.sources import RULES, TABLES, Section
from physicsformer.data.grammars import alternatives, expand

T = TypeVar("T")

# Marks on a question's words: one that no query can hold, and the first of a second question.
STRAY_MARK, OPENS_MARK = "@", "\N{SECTION SIGN}"
_OPENING = re.compile(r"(would|will|does) [A-F](?= (?!and|or|-))")


@cache
def _count(template: str) -> int:
    """How many parts it has, with those of any rule that is a part by itself."""
    return sum(_count(RULES[part[1:-1]]) if part[1:-1] in RULES else 1 for part in alternatives(template))


class Example(NamedTuple):
    question: str
    query: str


class _Slots(dict[str, object]):
    def __init__(self, given: Mapping[str, object], draw: Callable[[str], str]) -> None:
        super().__init__(given)
        self.draw = draw

    def __missing__(self, name: str) -> str:
        return self.draw(name)


@dataclass
class Draft:
    rng: np.random.Generator
    tense: str = "past"
    world: str = ""  # the end of the query
    unit: str = ""  # and what follows that
    # What the question says of its world: in sentences of their own, and at its start and its end.
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    lead: str = ""
    tail: str = ""
    named: int = 0  # how many objects have a letter
    rules: Section = field(default_factory=dict)  # this question's own, which come before the lexicon's
    slots: dict[str, Example] = field(default_factory=dict)

    def say(self, template: str, **slots: object) -> str:
        return " ".join(self._expand(template).format_map(_Slots(slots, lambda name: self.slot(name).question)).split())

    def mean(self, query: str, **slots: object) -> str:
        return " ".join(query.format_map(_Slots(slots, lambda name: self.slot(name).query)).split())

    def either(self, forms: Mapping[str, str], **slots: object) -> Example:
        """`forms` has the wordings of each query, and a query is drawn as often as it has wordings."""
        query = self.weighted({query: _count(wordings) for query, wordings in forms.items()})
        return Example(self.say(forms[query], **slots), self.mean(query.strip("."), **slots))

    def slot(self, name: str) -> Example:
        if name not in self.slots and name in TABLES:
            self.slots[name] = self.either(TABLES[name])
        elif name not in self.slots:
            words = self.fresh() if name in ("a", "b", "c") else self.say(f"<{name}>")
            self.slots[name] = Example(words, words)
        return self.slots[name]

    def _expand(self, template: str) -> str:
        return expand(self.pick(alternatives(template)), self._rule, self.pick)

    def _rule(self, name: str, form: str) -> str:
        rule = self.rules[name] if name in self.rules else RULES[name]
        return inflect(" ".join(self._expand(rule).split()), form) if form else self.pick(alternatives(rule))

    def in_world(self, body: str) -> str:
        """`body` between the lead and the tail, which are then spent. The tail may be an aside after the subject."""
        if self.world and self.tail.strip() and (head := _OPENING.match(body)) and self.chance(0.25):
            left, right = list(self.pick([",,", ",,", "()", "--", "  "]))
            body, self.tail = f"{head[0]} {left} {self.tail.strip(' ,')} {right} {body[head.end() :]}", ""
        text, self.lead, self.tail = f"{self.lead} {body} {self.tail}", "", ""
        return text

    def add(self, phrase: str, front: float = 0.3) -> None:
        """Put an adverbial before the question, with the probability `front`, or else after it.

        Any sentence that `phrase` opens with goes before the whole.
        """
        sentences, stop, phrase = f"{phrase} ".rpartition(" . ")
        self.before += [f"{sentences} ."] * bool(sentences)
        if phrase.strip() and not stop and not phrase.startswith(",") and self.chance(front):
            self.lead += f" {phrase} {self.pick(',, ')}"
        elif phrase.strip():
            self.tail += f" {self.pick('    ,') * (phrase[0] != ',')} {phrase}"

    @property
    def plain_tense(self) -> str:
        """The tense of a clause that depends on the question's own."""
        return "past" if self.tense in ("past", "perfect", "had", "would have") else "present"

    def cleared(self) -> "Draft":
        """Itself, to be begun again."""
        vars(self).update(vars(Draft(self.rng)))
        return self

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
