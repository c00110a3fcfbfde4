"""CLEVRER's two metrics and the paper's, with Wilson intervals."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import NormalDist

METRICS = ("per_option", "per_question", "pick_one")
OVERALL = "overall"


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

    def marks(self) -> dict[str, list[float]]:
        right = [float(choice.verdict == choice.label) for choice in self.choices]
        best = max(choice.score for choice in self.choices)
        unmatched = self.generated is not None and best == 0
        top = [choice.label and not unmatched for choice in self.choices if choice.score == best]
        # Choices tied for the top share the pick; a question with no correct choice has none to make.
        pick = [sum(top) / len(top)] if any(choice.label for choice in self.choices) else []
        return {"per_option": right, "per_question": [float(all(right))], "pick_one": pick}


@dataclass(frozen=True)
class Figure:
    """Percentages, to one decimal, with the Wilson 95% interval."""

    percent: float
    low: float
    high: float
    n: int


def figure(hits: float, n: int) -> Figure:
    """By the formula, because tied picks make `hits` fractional and scipy's takes whole numbers only."""
    z = NormalDist().inv_cdf(0.975)
    centre = (hits + z * z / 2) / (n + z * z)
    radius = z * math.sqrt(hits * (n - hits) / n + z * z / 4) / (n + z * z)
    low, high = max(centre - radius, 0.0), centre + radius
    return Figure(round(100 * hits / n, 1), round(100 * low, 1), round(100 * high, 1), n)


def accuracies(questions: Iterable[MarkedQuestion]) -> dict[str, dict[str, Figure]]:
    """By question type, then by metric."""
    marks: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for question in questions:
        for metric, values in question.marks().items():
            for group in {question.question_type, OVERALL}:
                marks[group][metric] += values
    order = {"explanatory": 0, "predictive": 1, "counterfactual": 2, OVERALL: 4}
    return {
        group: {metric: figure(sum(values), len(values)) for metric, values in marks[group].items() if values}
        for group in sorted(marks, key=lambda group: (order.get(group, 3), group))
    }
