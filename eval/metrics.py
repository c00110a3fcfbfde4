"""CLEVRER's two metrics and the paper's, those of open questions, and calibration; with Wilson intervals."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, Self

from physicsformer.data.questions.question import Label, Question

METRICS = ("per_option", "per_question", "pick_one")
OPEN_METRICS = ("right", "refused", "sure_and_wrong")
OVERALL = "overall"
ORDER = {"explanatory": 0, "predictive": 1, "predicted": 1, "counterfactual": 2, OVERALL: 4}  # of a table's rows
ORDER |= dict.fromkeys(("observed", "descriptive", "measured"), -1)
NEAR = 0.1  # how near its label a number must be, where the question has no `within`
SURE = 0.9
BINS = 10


@dataclass(frozen=True)
class MarkedChoice:
    choice_id: int
    choice: str
    label: bool
    verdict: bool
    score: float


@dataclass(frozen=True)
class MarkedQuestion:
    """A line of the per-question log. Every figure follows from these."""

    scene_index: int
    question_id: int
    question_type: str
    question: str
    choices: tuple[MarkedChoice, ...]
    generated: str | None = None  # the text that the generating scorer matched to a choice
    query: str | None = None  # as the reader wrote it, on the query route
    # An open question has these in place of choices.
    label: Label = None
    answer: Label = None
    score: float | None = None
    refused: str | None = None
    within: float | None = None  # how near its label a number must be
    unit: str | None = None
    interval: tuple[Any, Any] | None = None

    @classmethod
    def of(cls, scene_index: int, question: Question, choices: tuple[MarkedChoice, ...], **given: Any) -> Self:
        about = scene_index, question.id, question.type or "untyped", question.text
        return cls(*about, choices, label=question.label, within=question.within, **given)

    @property
    def right(self) -> bool:
        """Of an open question."""
        return is_right(self.label, self.answer, NEAR if self.within is None else self.within)

    def marks(self) -> dict[str, list[float]]:
        if not self.choices:
            right, sure = self.right, (self.score or 0) >= SURE
            marks = right, not right and self.answer is None, not right and self.answer is not None and sure
            return {metric: [float(mark)] for metric, mark in zip(OPEN_METRICS, marks, strict=True)}
        each = [float(choice.verdict == choice.label) for choice in self.choices]
        best = max(choice.score for choice in self.choices)
        unmatched = self.generated is not None and best == 0
        top = [choice.label and not unmatched for choice in self.choices if choice.score == best]
        # Choices tied for the top share the pick; a question with no correct choice has none to make.
        pick = [sum(top) / len(top)] if any(choice.label for choice in self.choices) else []
        return {"per_option": each, "per_question": [float(all(each))], "pick_one": pick}

    def confidences(self) -> list[tuple[float, bool]]:
        """The probability of each verdict or answer given, and whether it was right. A refusal is neither."""
        if not self.choices:
            return [] if self.answer is None else [(self.score or 0.0, self.right)]
        return [(max(each.score, 1 - each.score), each.verdict == each.label) for each in self.choices]


def is_right(label: Label, answer: Label, within: float = NEAR) -> bool:
    if label is None or answer is None:
        return label is answer
    if isinstance(label, list):
        return isinstance(answer, list) and sorted(map(_folded, answer)) == sorted(map(_folded, label))
    if isinstance(label, float) or (isinstance(answer, float) and label.isdecimal()):
        return isinstance(answer, float) and abs(answer - float(label)) <= within
    return _folded(answer) == _folded(label)


def _folded(word: object) -> str:
    return str(word).lower()


@dataclass(frozen=True)
class Figure:
    """Percentages, to one decimal, with the Wilson 95% interval."""

    percent: float
    low: float
    high: float
    n: int


Accuracies = dict[str, dict[str, Figure]]  # by question type, and then by metric


def figure(hits: float, n: int) -> Figure:
    """By the formula, because tied picks make `hits` fractional and scipy's takes whole numbers only."""
    z = NormalDist().inv_cdf(0.975)
    centre = (hits + z * z / 2) / (n + z * z)
    radius = z * math.sqrt(hits * (n - hits) / n + z * z / 4) / (n + z * z)
    low, high = max(centre - radius, 0.0), centre + radius
    return Figure(round(100 * hits / n, 1), round(100 * low, 1), round(100 * high, 1), n)


def accuracies(questions: Iterable[MarkedQuestion], of_open: bool = False) -> Accuracies:
    """Of the questions with choices, or else of the open ones."""
    marks: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for question in (question for question in questions if of_open != bool(question.choices)):
        for metric, values in question.marks().items():
            for group in {question.question_type, OVERALL}:
                marks[group][metric] += values
    return {
        group: {metric: figure(sum(values), len(values)) for metric, values in marks[group].items() if values}
        for group in sorted(marks, key=lambda group: (ORDER.get(group, 3), group))
    }


@dataclass(frozen=True)
class Calibration:
    """Over all verdicts and answers given."""

    error: float  # the mean gap between probability and accuracy, in ten equal bins of probability
    sure_and_wrong: Figure


def calibration(questions: Iterable[MarkedQuestion]) -> Calibration | None:
    if not (given := [each for question in questions for each in question.confidences()]):
        return None
    gaps = [0.0] * BINS
    for probability, right in given:
        gaps[min(int(probability * BINS), BINS - 1)] += probability - right
    sure_and_wrong = sum(probability >= SURE and not right for probability, right in given)
    return Calibration(round(sum(map(abs, gaps)) / len(given), 3), figure(sure_and_wrong, len(given)))
