"""Obedience, and statistics over seeds.

Shapes: E episodes, with twins side by side; H frames ahead; N slots.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy import stats

from physicsformer.report.sheets import Estimate

APART = 0.05  # metres between twins' final positions
SAME = 1e-4  # metres; rounding can make one input give two outputs, by its place in a batch


def obedience(predicted: np.ndarray, future: np.ndarray) -> tuple[list[float], list[float]]:
    """Marks for the twins that end apart, from positions [E, H, N, 3] in metres. A tie scores half.

    The first list says whether the two predictions lie closer to their own futures than to each other's, in summed
    squares. The second asks it of each prediction alone, which an error that both share can spoil.
    """
    predicted, future = predicted.astype(float), future.astype(float)
    first, second, own, other = predicted[0::2], predicted[1::2], future[0::2], future[1::2]
    ends_apart = np.linalg.norm(own[:, -1] - other[:, -1], axis=-1).max(axis=-1) > APART
    second = np.where(np.abs(first - second).max(axis=(1, 2, 3), keepdims=True) < SAME, first, second)

    def lean(prediction: np.ndarray) -> np.ndarray:
        """Positive where it lies closer to the first twin's future."""
        return ((prediction - other) ** 2 - (prediction - own) ** 2).sum(axis=(1, 2, 3))[ends_apart]

    together = (1 + np.sign(lean(first) - lean(second))) / 2
    alone = (2 + np.sign(lean(first)) - np.sign(lean(second))) / 4
    return together.tolist(), alone.tolist()


def over_seeds(values: Sequence[float] | np.ndarray, digits: int | None = None) -> Estimate | float:
    """The mean, with Student's interval where the seeds differ. Without `digits`, it shows three significant ones."""
    mean = float(np.mean(values))
    if not np.ptp(values):
        return mean
    half = float(stats.t.ppf(0.975, len(values) - 1) * stats.sem(values))
    if digits is None:
        digits = max(0, 2 - math.floor(math.log10(abs(mean) or 1)))
    return Estimate(mean, mean - half, mean + half, digits)


def paired_test(baseline: np.ndarray, model: np.ndarray) -> tuple[float, float]:
    """Cohen's d of the differences, negative where the model errs more, and the paired t-test's p."""
    gains = baseline - model
    if len(gains) < 2 or not gains.std():
        return math.nan, math.nan
    return float(gains.mean() / gains.std(ddof=1)), float(stats.ttest_rel(baseline, model).pvalue)
