"""The query: what a question means, as typed parts that print as a short line. See docs/queries.md."""

from collections.abc import Iterator
from dataclasses import dataclass, is_dataclass
from typing import Literal, TypeVar, get_args

T = TypeVar("T")

Happening = Literal["hit", "enter", "leave", "start", "stop", "push"]
State = Literal["exist", "moving", "still", "inside"]
Comparison = Literal["heavier", "lighter", "faster", "slower"]
Extreme = Literal["heaviest", "least heavy", "fastest", "least fast", "closest"]
Verb = Happening | State | Comparison | Extreme
Ordinal = Literal["first", "second", "third", "last"]
Relation = Literal["cause", "responsible", "needed", "enable", "prevent"]
Attribute = Literal["color", "material", "shape", "size"]
Measure = Literal["speed", "where", "mass", "distance"]
Ask = (
    Literal["whether", "which", "who", "count", "times", "when", "why", "effects", "events", "changes", "describe"]
    | Literal["plan", "refuse"]
    | Attribute
    | Measure
)
Means = Literal["push", "remove"] | Comparison

HAPPENINGS: tuple[Happening, ...] = get_args(Happening)
STATES: tuple[State, ...] = get_args(State)
COMPARISONS: tuple[Comparison, ...] = get_args(Comparison)
EXTREMES: tuple[Extreme, ...] = get_args(Extreme)
ORDINALS: tuple[Ordinal, ...] = get_args(Ordinal)
RELATIONS: tuple[Relation, ...] = get_args(Relation)
ATTRIBUTES: tuple[Attribute, ...] = get_args(Attribute)
MEASURES: tuple[Measure, ...] = get_args(Measure)

# What the reader sees and writes in place of the phrases that name a scene's objects, and its places.
OBJECT_LETTERS = tuple("ABCDEF")
PLACE_LETTERS = tuple("XYZ")
LETTERS = OBJECT_LETTERS + PLACE_LETTERS


@dataclass(frozen=True)
class Things:
    """Objects or places, by the phrases that name them. With no phrase, it is every object.

    The quantifier `?` marks what is asked for, and `each` takes the objects one at a time. `scene` is the view.
    """

    phrases: tuple[str, ...] = ()
    quantifier: Literal["", "?", "any", "all", "each", "scene"] = ""
    joint: Literal["and", "or"] = "and"

    def __str__(self) -> str:
        return _line(self.quantifier, f" {self.joint} ".join(p if p in LETTERS else f"[{p}]" for p in self.phrases))


@dataclass(frozen=True)
class Moment:
    """A time: `start`, `end`, a number in the user's words, or the time of an event."""

    relation: Literal["at", "before", "after"]
    time: "str | Fact"

    def __str__(self) -> str:
        return _line(self.relation, self.time)


@dataclass(frozen=True)
class Fact:
    """Something that happens to `subject`, or is so of it."""

    subject: Things
    verb: Verb
    other: Things | None = None
    ordinal: Ordinal | None = None
    never: bool = False
    again: bool = False
    moment: Moment | None = None

    def __str__(self) -> str:
        never, again = "never" * self.never, "again" * self.again
        return _line(self.ordinal, self.subject, never, self.verb, self.other, again, self.moment)


@dataclass(frozen=True)
class Causation:
    cause: Things | Fact
    relation: Relation
    effect: Fact

    def __str__(self) -> str:
        return _line(self.cause, self.relation, self.effect)


@dataclass(frozen=True)
class Topic:
    """What `events`, `effects` or a measure is of."""

    subject: Things | None = None
    other: Things | None = None
    ordinal: Ordinal | None = None
    moment: Moment | None = None

    def __str__(self) -> str:
        return _line(self.ordinal, self.subject, self.other and f"to {self.other}", self.moment)


@dataclass(frozen=True)
class Goal:
    """What a plan may do, to which object, and what should come of it."""

    means: Means
    subject: Things | None
    outcome: Fact

    def __str__(self) -> str:
        return _line(self.means, self.subject, "so", self.outcome)


@dataclass(frozen=True)
class Change:
    """An object with another mass or speed. `amount` is in the user's words, or empty."""

    subject: Things
    quantity: Literal["mass", "speed"] | Comparison
    amount: str = ""
    now: bool = False

    def __str__(self) -> str:
        return _line("with", self.subject, self.quantity, self.amount, "now" * self.now)


@dataclass(frozen=True)
class Setting:
    """The world that a query is about. The default is the clip."""

    without: Things | None = None  # absent from the start
    remove: Things | None = None  # taken away at the clip's end
    changes: tuple[Change, ...] = ()
    next: bool = False  # only what comes after the clip counts
    duration: str = ""  # how long after, in the user's words

    @property
    def edited(self) -> bool:
        return bool(self.without or self.remove or self.changes)

    @property
    def acts_now(self) -> bool:
        return bool(self.remove) or any(change.now for change in self.changes)

    def __str__(self) -> str:
        without, remove = self.without and f"without {self.without}", self.remove and f"remove {self.remove}"
        implied = self.acts_now and not self.duration
        return _line(without, remove, *self.changes, "next" * (self.next and not implied), self.duration)


@dataclass(frozen=True)
class Query:
    """A question's meaning. `Query.parse` reads one, and `str` prints it."""

    ask: Ask
    about: Fact | Causation | Topic | Goal | None = None
    setting: Setting = Setting()
    negated: bool = False  # asks for the choices that do not hold

    def __str__(self) -> str:
        return _line("not" * self.negated, self.ask, self.about, self.setting)

    @staticmethod
    def parse(text: str) -> "Query":
        from physicsformer.query.language.parser import parse  # which imports this module

        return parse(text)


def parts_of(whole: object, kind: type[T]) -> Iterator[T]:
    """The parts of one kind in a query, or in a part of one, in the order in which it prints them."""
    if isinstance(whole, kind):
        yield whole
    if isinstance(whole, tuple) or is_dataclass(whole):
        for part in whole if isinstance(whole, tuple) else vars(whole).values():
            yield from parts_of(part, kind)


def _line(*parts: object) -> str:
    return " ".join(text for part in parts if part and (text := str(part)))
