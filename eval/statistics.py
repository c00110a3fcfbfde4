"""Differences between conditions, chance levels and calibration."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from physicsformer.eval.metrics import OVERALL, MarkedQuestion
from physicsformer.eval.paper import GROUPS

RESAMPLES = 2000
BINS = 10
SMALLEST = 1e-6  # scores are stored to six decimals


@dataclass(frozen=True)
class Difference:
    """The first condition less the second, in points, on the questions that both answered."""

    points: float
    low: float  # of the 95% interval, from resampling scenes: questions on one scene are not independent
    high: float
    fisher: float  # the paper's p, which treats the two conditions as separate samples
    mcnemar: float  # the exact paired p
    n: int


def fisher(hits: int, other_hits: int, n: int) -> float:
    return float(stats.fisher_exact([[hits, n - hits], [other_hits, n - other_hits]]).pvalue)


def mcnemar(first: np.ndarray, second: np.ndarray) -> float:
    wins, losses = int((first & ~second).sum()), int((second & ~first).sum())
    return float(stats.binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0


def compare(first: Sequence[MarkedQuestion], second: Sequence[MarkedQuestion], metric: str) -> Difference | None:
    others = {(q.scene_index, q.question_id): q for q in second}
    rows = [
        (q.scene_index, *marks)
        for q in first
        if (other := others.get((q.scene_index, q.question_id)))
        for marks in zip(q.marks().get(metric, ()), other.marks().get(metric, ()), strict=True)
    ]
    if not rows:
        return None
    scenes, ours, theirs = np.array(rows).T
    scene_of = np.unique(scenes, return_inverse=True)[1]
    gains, sizes = np.bincount(scene_of, ours - theirs), np.bincount(scene_of)
    low, high = _interval(gains, sizes)
    unpaired = fisher(round(ours.sum()), round(theirs.sum()), len(rows))
    return Difference(
        float(100 * gains.sum() / len(rows)), low, high, unpaired, mcnemar(ours > 0.5, theirs > 0.5), len(rows)
    )


def _interval(gains: np.ndarray, sizes: np.ndarray) -> tuple[float, float]:
    """The percentile bootstrap of the gain in points, from each scene's gain and number of marks."""

    def points(gains: np.ndarray, sizes: np.ndarray, axis: int = -1) -> np.ndarray:
        return 100 * gains.sum(axis=axis) / sizes.sum(axis=axis)

    if len(sizes) == 1:  # scipy refuses a sample of one
        return (float(points(gains, sizes)),) * 2
    options = {
        "paired": True,
        "n_resamples": RESAMPLES,
        "method": "percentile",
        "random_state": np.random.default_rng(0),
    }
    low, high = stats.bootstrap((gains, sizes), points, **options).confidence_interval
    return float(low), float(high)


def changed_verdicts(first: Sequence[MarkedQuestion], second: Sequence[MarkedQuestion]) -> int:
    """Over the choices and the open questions that are in both."""

    def given(questions: Sequence[MarkedQuestion]) -> dict[tuple[int, ...], object]:
        verdicts = {(q.scene_index, q.question_id, c.choice_id): c.verdict for q in questions for c in q.choices}
        return verdicts | {(q.scene_index, q.question_id): q.answer for q in questions if not q.choices}

    before = given(first)
    return sum(before.get(key, now) != now for key, now in given(second).items())


def chance(questions: Sequence[MarkedQuestion]) -> dict[str, float]:
    """What a coin for each verdict, and a pick at random, would score on average, in percent."""
    if not (questions := [question for question in questions if question.choices]):
        return {}
    shares = [np.mean([c.label for c in q.choices]) for q in questions]
    levels: dict[str, list[Any]] = {
        "per_option": [0.5],
        "per_question": [0.5 ** len(q.choices) for q in questions],
        "pick_one": [s for s in shares if s],
    }
    return {metric: 100 * float(np.mean(values)) for metric, values in levels.items() if values}


@dataclass(frozen=True)
class Calibration:
    error: float  # expected calibration error, over ten equal bins of the score
    log_loss: float
    constant_log_loss: float  # of the same verdicts, all at the one confidence that suits them best
    n: int


def calibration(questions: Sequence[MarkedQuestion]) -> Calibration:
    scores, labels, verdicts = np.array([(c.score, c.label, c.verdict) for q in questions for c in q.choices], float).T
    bins = np.minimum((scores * BINS).astype(int), BINS - 1)
    given_to_truth = np.where(labels == 1, scores, 1 - scores).clip(min=SMALLEST)
    accuracy = np.mean(verdicts == labels)
    return Calibration(
        error=float(np.abs(np.bincount(bins, scores - labels)).sum() / len(scores)),
        log_loss=float(-np.log(given_to_truth).mean()),
        constant_log_loss=float(stats.entropy([accuracy, 1 - accuracy])),
        n=len(scores),
    )


def by_type(questions: Sequence[MarkedQuestion]) -> dict[str, list[MarkedQuestion]]:
    """All of them first, and then CLEVRER's types in its order."""
    groups: dict[str, list[MarkedQuestion]] = defaultdict(list, {name: [] for name in GROUPS})
    for question in questions:
        for name in {OVERALL, question.question_type}:
            groups[name].append(question)
    return {name: members for name, members in groups.items() if members}
