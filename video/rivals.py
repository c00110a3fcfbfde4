"""Everything that looks like an object is followed, so that the object's track is never handed to a look-alike.

Points are complex numbers here, in radii of the object, and times are in frames.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.optimize import linear_sum_assignment

STRONG = 0.5  # the score of a detection that is surely something
UNMATCHED = 5.0  # the cost of leaving a trail without a detection
MEMORY = 20  # frames for which a hidden trail is carried on
FEWEST = 4  # detections in a trail that is taken for a thing
LEAP = 2.0  # a first step that is longer may have been any neighbour's
NOBODY = -1


@dataclass
class _Trail:
    number: int
    point: complex
    time: float
    score: float
    velocity: complex = 0j
    length: int = 1


def trails(points: Sequence[np.ndarray], scores: Sequence[np.ndarray], times: np.ndarray) -> list[np.ndarray]:
    """For each frame, the number of the trail that each detection belongs to, or `NOBODY`."""
    every: list[_Trail] = []
    alive: list[_Trail] = []
    numbers, before = list[np.ndarray](), -np.inf
    for found, scored, time in zip(points, scores, times.tolist(), strict=True):
        alive = [trail for trail in alive if time - trail.time <= MEMORY * (trail.length > 2) or trail.time == before]
        own, strong = np.full(len(found), NOBODY), np.flatnonzero(scored >= STRONG)
        for trail, k in _assigned(alive, found[strong], scored[strong], time, before):
            step = (found[strong[k]] - trail.point) / (time - trail.time)
            if trail.length == 1 and abs(step) > LEAP:  # a guess, from which no rival may be made
                numbers[-1][numbers[-1] == trail.number] = NOBODY
            trail.velocity = (
                step if trail.length == 1 or abs(step - trail.velocity) > 0.3 else (step + trail.velocity) / 2
            )
            trail.point, trail.time, trail.score = found[strong[k]], time, (trail.score + scored[strong[k]]) / 2
            trail.length, own[strong[k]] = trail.length + 1, trail.number
        for k in strong[own[strong] == NOBODY]:
            own[k] = len(every)
            every.append(_Trail(len(every), found[k], time, scored[k]))
            alive.append(every[-1])
        numbers.append(own)
        before = time
    lasting = np.array([*(trail.length >= FEWEST for trail in every), False])
    return [np.where(lasting[own], own, NOBODY) for own in numbers]


def _assigned(
    alive: list[_Trail], found: np.ndarray, scores: np.ndarray, time: float, before: float
) -> list[tuple[_Trail, int]]:
    """Trails that meet may pass each other or bounce: whichever explains the detections better."""
    if not alive or not len(found):
        return []
    starts = np.array([trail.point for trail in alive])
    steps = np.array([trail.velocity * (time - trail.time) for trail in alive])
    fresh = np.array([trail.time == before for trail in alive])
    reach = np.where([trail.length == 1 for trail in alive], 10, 2.5 + np.where(fresh, 2.2, 0.7) * np.abs(steps))
    unlike = 3 * np.abs(np.array([trail.score for trail in alive])[:, None] - scores) + 0.7 * ~fresh[:, None]
    options = []
    for expected in [starts + steps, *_bounced(starts, steps, fresh)]:
        misses = np.abs(expected[:, None] - found)
        costs = np.where(misses < reach[:, None], np.minimum(np.log1p(misses**2) + unlike, UNMATCHED), UNMATCHED)
        rows, columns = linear_sum_assignment(costs)
        pairs = [(alive[i], k) for i, k in zip(rows, columns, strict=True) if costs[i, k] < UNMATCHED]
        options.append((costs[rows, columns].sum(), pairs))
    return min(options, key=lambda option: option[0])[1]


def _bounced(starts: np.ndarray, steps: np.ndarray, fresh: np.ndarray) -> list[np.ndarray]:
    """Where all would be if equal discs that meet in this step bounced; nothing if none meet."""
    ends, met = starts + steps, False
    for a, b in combinations(np.flatnonzero(fresh).tolist(), 2):
        apart, closing = complex(starts[b] - starts[a]), complex(steps[a] - steps[b])
        if abs(closing) < 0.2 or not 1.6 < abs(apart) < 2 + abs(closing):
            continue
        ahead = apart * closing.conjugate() / abs(closing)  # along and across the approach
        if ahead.real > 0 and abs(ahead.imag) < 2:
            share = max(0, ahead.real - (4 - ahead.imag**2) ** 0.5) / abs(closing)
            normal = (apart - share * closing) / abs(apart - share * closing)
            push = 0.9 * max(0, 1 - share) * (closing * normal.conjugate()).real * normal
            ends[a], ends[b], met = ends[a] - push, ends[b] + push, True
    return [ends] * met
