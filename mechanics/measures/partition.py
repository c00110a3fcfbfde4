"""Where a track stops being one parabola and starts being another: optimal partitioning, with a price on each number.

Shapes: R rows.
"""

from itertools import pairwise

import numpy as np

PRICE = 5.0  # of a coefficient, in squared residuals over the noise's variance; about the BIC's
BREAK_PRICE = 2 * PRICE
WINDOW = 256  # rows that are partitioned at once, so that time grows in proportion to the track


def partition(times: np.ndarray, points: np.ndarray, noise: float) -> tuple[list[int], float]:
    """The rows at which the pieces of `points` [R, 2] begin, with R last; and the cost of them all."""
    edges = [0]
    while (start := edges[-1]) < len(times):
        stop = len(times) if len(times) - start < 1.25 * WINDOW else start + WINDOW
        found = [start + edge for edge in _best_edges(times[start:stop], points[start:stop] / noise)]
        # A window's last piece is cut short by its end, so the next window takes it up again.
        edges += found[:-1] if stop < len(times) and len(found) > 1 and found[-2] > start + WINDOW // 4 else found

    def cost(start: int, stop: int) -> float:
        return float(_costs(times[None, start:stop] - times[start], points[None, start:stop] / noise)[0, -1])

    kept = edges[:2]
    for middle, stop in pairwise(edges[1:]):
        start = kept[-2]
        joins = stop - start < 16 * WINDOW and cost(start, stop) < cost(start, middle) + cost(middle, stop)
        kept[len(kept) - joins :] = [stop]
    return kept, sum(cost(start, stop) for start, stop in pairwise(kept))


def _best_edges(times: np.ndarray, points: np.ndarray) -> list[int]:
    count = len(times)
    rows = np.minimum(np.arange(count)[:, None] + np.arange(count), count - 1)
    costs = _costs(times[rows] - times[:, None], points[rows])  # by first row, and by length less one
    best, previous = np.r_[0.0, np.full(count, np.inf)], np.zeros(count + 1, int)
    for start in range(count - 1):
        totals = best[start] + costs[start, 1 : count - start]
        better = start + 2 + np.flatnonzero(totals < best[start + 2 :])
        best[better], previous[better] = totals[better - start - 2], start
    edges = [count]
    while previous[edges[0]]:
        edges.insert(0, int(previous[edges[0]]))
    return edges


def _costs(times: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Of the first rows of each run: along each axis a constant, a line or a parabola, whichever is cheapest."""
    count, squares = np.arange(1, times.shape[1] + 1), times * times
    t1, t2, t3, t4 = (np.cumsum(power, axis=1) for power in (times, squares, squares * times, squares * squares))
    spread, skew = t2 - t1 * t1 / count + 1e-30, t3 - t1 * t2 / count
    bend = np.where(count > 2, np.maximum(t4 - t2 * t2 / count - skew * skew / spread, 1e-9 * t4 + 1e-30), np.inf)
    total = np.full(times.shape, BREAK_PRICE)
    for values in np.moveaxis(points - points[:, :1], -1, 0):
        y, ty, tty, yy = (np.cumsum(values * factor, axis=1) for factor in (1, times, squares, values))
        slope = ty - t1 * y / count
        curve = tty - t2 * y / count - skew / spread * slope
        flat = yy - y * y / count
        line = flat - slope * slope / spread
        total += PRICE + np.minimum(np.minimum(flat, line + PRICE), line - curve * curve / bend + 2 * PRICE)
    return total
