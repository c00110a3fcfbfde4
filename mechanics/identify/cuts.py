"""Where a track is best cut into parabolas, in units in which the clip's fastest object moves one width in one."""

import math

import numpy as np

from physicsformer.core.compiled import compiled_with_arrays

SPREADS = 0.3, 0.5  # expected of a piece's place and of its velocity
LONGEST_PIECE = 64  # rows
KINK_COST = 3.0  # in nats


@compiled_with_arrays
def best_cuts(
    times: np.ndarray, rows: np.ndarray, noise: float, bend: float, coordinates: int
) -> list[tuple[int, int, int]]:
    """By dynamic programming: each piece's start, its stop, and whether it is still.

    `bend` is what is expected of half an acceleration.
    """
    count = len(times)
    best, starts, stills = np.full(count + 1, np.inf), np.zeros(count + 1, np.int64), np.zeros(count + 1, np.int64)
    best[0] = 0.0
    p0, p1, p2 = (noise / SPREADS[0]) ** 2, (noise / SPREADS[1]) ** 2, (noise / bend) ** 2
    moments, sums = np.zeros(5), np.zeros((3, 3))
    for start in range(count):
        moments[:] = sums[:] = squares = 0.0
        for stop in range(start + 1, min(start + LONGEST_PIECE, count) + 1):
            t, power = times[stop - 1] - times[start], 1.0
            for k in range(5):
                moments[k] += power
                power *= t
            for d in range(3):
                y = rows[stop - 1, d] - rows[start, d]
                squares += y * y
                sums[0, d], sums[1, d], sums[2, d] = sums[0, d] + y, sums[1, d] + y * t, sums[2, d] + y * t * t
            # The marginal likelihood of a linear model, by the LDL factors of its 3 x 3 normal equations.
            d0 = moments[0] + p0
            l1, l2 = moments[1] / d0, moments[2] / d0
            d1 = moments[2] + p1 - l1 * moments[1]
            l3 = (moments[3] - l1 * moments[2]) / d1
            d2 = moments[4] + p2 - l2 * moments[2] - l3 * l3 * d1
            level = bent = 0.0
            for d in range(3):
                second = sums[1, d] - l1 * sums[0, d]
                level += sums[0, d] ** 2 / d0
                bent += second**2 / d1 + (sums[2, d] - l2 * sums[0, d] - l3 * second) ** 2 / d2
            still = (squares - level) / (2 * noise**2) + coordinates / 2 * math.log(d0 / p0)
            moving = still - bent / (2 * noise**2) + coordinates / 2 * math.log(d1 * d2 / (p1 * p2))
            is_still = still < moving and (stop - start > 1 or count == 1)
            cost = best[start] + KINK_COST + (still if is_still else moving)
            if cost < best[stop]:
                best[stop], starts[stop], stills[stop] = cost, start, is_still
    spans, end = [], count
    while end > 0:
        spans.append((starts[end], end, stills[end]))
        end = starts[end]
    return spans[::-1]
