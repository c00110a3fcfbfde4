"""What `ask` returns, on either route."""

from dataclasses import dataclass
from typing import Any, Literal

from physicsformer.core.pictured import Pictured
from physicsformer.data.questions.question import Kind
from physicsformer.mechanics.worlds.trajectories import Event
from physicsformer.query.execute.witness import Witness
from physicsformer.query.language.syntax import Query

World = Literal["clip", "future", "counterfactual"]
Moment = Literal[
    "contact", "closest approach", "first seen", "exit", "nearest the edge", "entry", "start", "stop", "state"
]


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """What a verdict is about, and what PhysicsFormer found there."""

    objects: tuple[str, ...]  # of the event
    effect: tuple[str, ...]  # of the event to be explained, if there is one
    world: World
    removed: str | None
    moment: Moment
    frame: int | None  # of that moment, in the scene's own numbering; None if an object has no track


@dataclass(frozen=True, kw_only=True)
class Verdict:
    choice: str
    correct: bool
    probability: float  # that the choice is correct
    evidence: Evidence


@dataclass(frozen=True, kw_only=True, repr=False)
class Answer(Pictured):
    question: str
    kind: Kind
    form: Literal["choices", "open", "yes/no"]
    verdicts: tuple[Verdict, ...]  # one for each choice or candidate event, and one for a yes/no question
    warnings: tuple[str, ...]
    value: Any = None  # a bool, a number, a name or word, a list of them, or a place; None if the premise is false
    unit: str | None = None  # of a measure or a time: SI or degrees, or with no scale the tracks' own; "" for a ratio
    interval: tuple[Any, Any] | None = None  # that holds the true value four times in five; of a place, two corners
    probability: float = 0.0  # that `value` is right
    text: str = ""
    query: Query | None = None  # None on the prefix route
    reading: str = ""  # the query in plain words
    events: tuple[Event, ...] = ()  # those that decide it
    witness: Witness | None = None  # the sampled world that the text tells of
    also: tuple["Answer", ...] = ()  # to the later questions of the same line

    @property
    def correct(self) -> list[str]:
        """The choices or events that answer the question."""
        return [verdict.choice for verdict in self.verdicts if verdict.correct]

    @property
    def yes(self) -> bool | None:
        """The answer to a yes/no question; None for any other."""
        return self.verdicts[0].correct if self.form == "yes/no" else None

    def __repr__(self) -> str:
        return f"Answer({self.text!r})"
