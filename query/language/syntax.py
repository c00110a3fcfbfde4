"""The query: what a question means, as typed parts that print as a short line. See docs/queries.md."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, is_dataclass, replace
from typing import Any, Literal, TypeVar

from physicsformer.query.language import words
from physicsformer.query.language.words import ATTRIBUTES, HAPPENINGS, LETTERS, OBJECT_LETTERS, Means  # noqa: F401

T = TypeVar("T")
Whole = TypeVar("Whole")


@dataclass(frozen=True)
class Things:
    """Objects or places, by the phrases that name them, or by a `deed` of theirs. With neither, it is every object.

    The quantifier `?` marks what is asked for, and `each` takes the objects one at a time. `scene` is the view.
    """

    phrases: tuple[str, ...] = ()
    quantifier: words.Quantifier = ""
    joint: Literal["and", "or"] = "and"
    deed: "Fact | None" = None

    def __str__(self) -> str:
        named = f" {self.joint} ".join(p if p in LETTERS else f"[{p}]" for p in self.phrases)
        return _line(self.quantifier, named, self.deed and f"( {self.deed} )")


@dataclass(frozen=True)
class Offset:
    """So long before or after another time."""

    amount: str
    relation: Literal["before", "after"]
    time: "Time"

    def __str__(self) -> str:
        return _line(_copied(self.amount), self.relation, _time(self.time))


@dataclass(frozen=True)
class Moment:
    """A time, or with `until` the stretch between two."""

    relation: Literal["at", "before", "after"]
    time: "Time"
    until: "Time | None" = None

    def __str__(self) -> str:
        return _line(self.relation, _time(self.time), self.until and f"until {_time(self.until)}")


@dataclass(frozen=True)
class Gauge:
    """What is measured, along which axis, and how its values over a stretch of time are made one."""

    measure: words.Measure
    axis: words.Axis = ""
    summary: words.Summary = ""

    def __str__(self) -> str:
        return _line(self.summary, self.measure, self.axis)


@dataclass(frozen=True)
class Quantity:
    """A gauge, read on `subject`. With no subject it is read on `it`."""

    gauge: Gauge
    subject: Things | None = None
    other: Things | None = None
    moment: Moment | None = None

    def __str__(self) -> str:
        return _line(self.gauge, self.subject, self.other and f"to {self.other}", self.moment)


@dataclass(frozen=True)
class Fact:
    """Something that happens to `subject`, or is so of it. `most`, `least` and `reach` have a gauge."""

    subject: Things
    verb: words.Verb
    other: Things | None = None
    ordinal: words.Ordinal | None = None
    never: bool = False
    again: bool = False
    moment: Moment | None = None
    gauge: Gauge | None = None
    amount: str = ""  # that is reached

    def __str__(self) -> str:
        verb = _line("never" * self.never, self.verb, self.gauge, _copied(self.amount))
        return _line(self.ordinal, self.subject, verb, self.other, "again" * self.again, self.moment)


# `start`, `end` or a number in the user's words; an event; or when a quantity is greatest or least.
Time = str | Fact | Quantity | Offset


@dataclass(frozen=True)
class Causation:
    cause: Things | Fact
    relation: words.Relation
    effect: Fact

    def __str__(self) -> str:
        return _line(self.cause, self.relation, self.effect)


@dataclass(frozen=True)
class Contrast:
    """A number beside another: the same of another subject or moment, an amount, or else itself in another world."""

    number: "Query"  # a measure, a time or a count
    test: words.Test | None = None  # None for a difference or a ratio
    never: bool = False
    subject: Things | None = None
    moment: Moment | None = None
    amount: str = ""

    def __str__(self) -> str:
        rival = _line(self.subject, self.moment, self.amount and f"value {_copied(self.amount)}")
        return _line("never" * self.never, self.test, self.number, rival and f"than {rival}")


@dataclass(frozen=True)
class Topic:
    """What an account is of."""

    subject: Things | None = None
    ordinal: words.Ordinal | None = None
    moment: Moment | None = None

    def __str__(self) -> str:
        return _line(self.ordinal, self.subject, self.moment)


@dataclass(frozen=True)
class Goal:
    """What a plan may do, to which object, and what should come of it."""

    means: words.Means
    subject: Things | None
    outcome: Fact

    def __str__(self) -> str:
        return _line(self.means, self.subject, "so", self.outcome)


@dataclass(frozen=True)
class FollowUp:
    """The parts that replace those of the last query."""

    head: words.Ask | Gauge | None = None
    ordinal: words.Ordinal | None = None
    subject: Things | None = None
    other: Things | None = None
    moment: Moment | None = None
    amount: str = ""

    def __str__(self) -> str:
        other, amount = self.other and f"to {self.other}", self.amount and f"value {_copied(self.amount)}"
        return _line(self.head, self.ordinal, self.subject, other, self.moment, amount)


@dataclass(frozen=True)
class Change:
    """What is otherwise in a world. `amount` is in the user's words. With no subject it is so of all that it can be."""

    subject: Things | None
    quantity: words.Property | words.Comparison | words.Treatment
    amount: str = ""
    now: bool = False
    degree: Literal["", "more", "less", "same"] = ""
    way: words.Way | None = None
    other: Things | None = None  # that it is the same as, or moves toward or away from

    def __str__(self) -> str:
        how = _line(self.degree, _copied(self.amount), self.way, self.other)
        return _line("with", self.subject, self.quantity, how, "now" * self.now)


@dataclass(frozen=True)
class Setting:
    """The world that a query is about. The default is the clip."""

    without: Things | None = None  # absent from the start
    remove: Things | None = None  # taken away at the clip's end
    changes: tuple[Change, ...] = ()
    next: bool = False  # only what comes after the clip counts
    duration: str = ""  # how long after, in the user's words
    missed: Fact | None = None  # a hit that does not take place

    @property
    def edited(self) -> bool:
        return bool(self.without or self.missed or self.remove or self.changes)

    @property
    def acts_now(self) -> bool:
        return bool(self.remove) or any(change.now for change in self.changes)

    def __str__(self) -> str:
        absent = self.without or self.missed
        without, remove = absent and f"without {absent}", self.remove and f"remove {self.remove}"
        implied = self.acts_now and not self.duration
        duration = self.duration if self.duration == "second" else _copied(self.duration)
        return _line(without, remove, *self.changes, "next" * (self.next and not implied), duration)


@dataclass(frozen=True)
class Query:
    """A question's meaning. `Query.parse` reads one, and `str` prints it."""

    ask: words.Ask
    about: Fact | Causation | Quantity | Contrast | Topic | Goal | FollowUp | None = None
    setting: Setting = Setting()
    negated: bool = False  # asks for the choices that do not hold
    versus: Setting | None = None  # the other world of a contrast, if it is not the real one
    unit: str = ""  # that the answer is to be told in
    unread: str = ""  # the words for which a question is refused

    def __str__(self) -> str:
        head = _line("not" * self.negated, self.ask != "measure" and self.ask, _copied(self.unread))
        tail = _line(self.versus and f"versus {self.versus}", self.unit and f"unit {_copied(self.unit)}")
        return _line(head, self.about, self.setting, tail)

    @staticmethod
    def parse(text: str) -> "Query":
        from physicsformer.query.language.parser import parse  # which imports this module

        return parse(text)


def parts_of(whole: object, kind: type[T]) -> Iterator[T]:
    """The parts of one kind in a query, or in a part of one, from the outside in and from left to right."""
    if isinstance(whole, kind):
        yield whole
    if isinstance(whole, tuple) or is_dataclass(whole):
        for part in whole if isinstance(whole, tuple) else vars(whole).values():
            if part and not isinstance(part, str):
                yield from parts_of(part, kind)


def rewritten(whole: Whole, kind: type[T], rewrite: Callable[[T], T]) -> Whole:
    """With each outermost part of one kind rewritten."""
    part: Any = whole
    if isinstance(part, kind):
        part = rewrite(part)
    elif isinstance(part, tuple):
        part = tuple(rewritten(each, kind, rewrite) for each in part)
    elif is_dataclass(part) and not isinstance(part, type):
        part = replace(part, **{name: rewritten(each, kind, rewrite) for name, each in vars(part).items()})
    return part


def _time(time: Time) -> str:
    return _copied(time) if isinstance(time, str) and time not in ("start", "end") else str(time)


def _copied(text: str) -> str:
    """In brackets, if a word of it would otherwise be taken for one of the language's own."""
    first, *rest = text.split() or [""]
    clash = {*words.RESERVED, *LETTERS}.intersection(rest).difference(words.IN_NUMBERS)
    return f"[{text}]" if clash or (first != "zero" and first in (*words.KEYWORDS, *LETTERS)) else text


def _line(*parts: object) -> str:
    return " ".join(text for part in parts if part and (text := str(part)))
