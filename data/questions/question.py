"""Questions as they are asked, and what their choices claim."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

from physicsformer.data.scene import Scene

# What a claim is about: a cause of an event in the clip, the time after the clip, a world without an object, the clip.
Kind = Literal["explanatory", "predictive", "counterfactual", "observed"]
KINDS: tuple[Kind, ...] = get_args(Kind)
# An open answer: yes or no, a count, a word or a name; a time or a measure; or a list of names. None is a refusal.
Label = str | float | list[Any] | None


@dataclass(frozen=True, kw_only=True)
class Claim:
    """What a choice means, before any "not". An event is one object (its presence or exit) or two (a collision)."""

    kind: Kind
    event: tuple[int, ...]
    effect: tuple[int, ...] = ()  # explanatory: the event to be explained
    removed: int | None = None  # counterfactual: the object that is absent


@dataclass(frozen=True, kw_only=True)
class Choice:
    id: int
    text: str
    correct: bool | None = None  # None in unlabelled data
    claim: Claim | None = None  # known for simulated questions, as a training target


@dataclass(frozen=True, kw_only=True)
class Question:
    id: int
    text: str
    choices: tuple[Choice, ...]
    type: str | None = None  # groups the figures of `eval`
    negated: bool = False  # known for simulated questions, as a training target
    label: Label = None  # of an open question, which has no choices
    within: float | None = None  # how far from a numeric label an answer may be. Both are in SI units, or degrees
    unanswerable: bool = False  # its label is a refusal

    @property
    def labelled(self) -> bool:
        if self.choices:
            return all(choice.correct is not None for choice in self.choices)
        return self.label is not None or self.unanswerable

    def words(self) -> "Words":
        return Words(self.text, tuple(choice.text for choice in self.choices))


@dataclass(frozen=True)
class Words:
    """All that the model is told of a question."""

    question: str
    choices: tuple[str, ...]


@dataclass(frozen=True)
class Quiz:
    """A scene and the questions on it."""

    scene_index: int
    scene: Scene
    questions: tuple[Question, ...]
