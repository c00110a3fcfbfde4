"""Where a track changes its velocity: at one kink, or over a stretch of rows, as in a soft or a magnetic hit.

Shapes: R rows, G trials.
"""

from typing import NamedTuple

import numpy as np

from physicsformer.mechanics.identify.segments import FEWEST_ROWS, Pieces
from physicsformer.mechanics.identify.survey.paths import Paths

PLAIN_TURN = 0.06  # of the top speed
STRONG = 0.03  # an acceleration, over the squared top speed, that no braking explains
SOFT_EVIDENCE = 7.0  # in nats, that a turn took time
MOST_ROWS = 150  # in a fit


class Turn(NamedTuple):
    object: int
    time: float
    start: float  # these two are `time`, unless it is spread over rows
    stop: float
    before: np.ndarray  # the velocity
    after: np.ndarray
    error: float  # of their difference
    since: float  # its track is smooth from this time to its start,
    until: float  # and from its stop to this

    @property
    def change(self) -> np.ndarray:
        return self.after - self.before


class Bend(NamedTuple):
    time: float
    duration: float
    crossings: list[np.ndarray]  # for each object, where its paths before and after cross
    befores: list[np.ndarray]
    afters: list[np.ndarray]


def turns_of(paths: Paths) -> list[Turn]:
    """In order of time. Under gravity, only an object on a straight line shows a turn that takes time."""
    gliding = [
        i for i in paths.pieces if not paths.from_side or (i in paths.lines and abs(paths.lines[i].direction[1]) < 0.9)
    ]
    found = [turn for i, own in paths.pieces.items() if len(own) > 1 for turn in _turns(paths, i, i in gliding)]
    return sorted(found, key=lambda turn: turn.time)


def steady_acceleration(pieces: Pieces) -> float:
    """The size that it has for half of the time in which it moves."""
    accelerations, errors = pieces.accelerations
    weights = (pieces.last - pieces.first) * (np.isfinite(errors) & ~pieces.still)
    sizes = np.linalg.norm(accelerations, axis=1)
    return float(np.quantile(sizes, 0.4, weights=weights, method="inverted_cdf")) if weights.any() else 0.0


def _turns(paths: Paths, i: int, gliding: bool) -> list[Turn]:
    own, top = paths.pieces[i], paths.top
    # Each is a start, a stop, the pieces before and after it, and a change of velocity.
    parts = [(t, t, k, k + 1, own.kinks[k, :2]) for k, t in enumerate(own.cuts.tolist())]
    if gliding:
        accelerations, errors = own.accelerations
        strong = np.linalg.norm(accelerations, axis=1) > np.maximum(
            STRONG * top**2 + 3 * steady_acceleration(own), 3 * errors
        )
        for k in np.flatnonzero(strong[:-1]).tolist():
            start, stop = float(own.cuts[k - 1] if k else own.first[0]), float(own.cuts[k])
            parts.append((start, stop, max(k - 1, 0), k + 1, accelerations[k] * (stop - start)))
    spells: list[list] = []
    for part in sorted(
        (part for part in parts if np.hypot(*part[4]) > PLAIN_TURN / 3 * top), key=lambda part: part[:2]
    ):
        last = spells[-1] if spells and gliding else None
        apart = part[0] - last[1] if last else np.inf
        alike = 0.7 if own.counts[part[2]] >= FEWEST_ROWS else 0.0  # so few rows between them show no heading
        if last and (apart <= 0 or (apart < 1.5 / top + 2 * paths.interval and _cosine(last[4], part[4]) > alike)):
            last[1], last[3], last[4] = max(last[1], part[1]), max(last[3], part[3]), last[4] + part[4]
        else:
            spells.append(list(part))

    found = []
    for start, stop, first, second, _ in spells:
        pieces = np.array([first, second])
        velocities = own.within(pieces, np.array([start, stop]))[0][:, 3:5]
        error = float(np.sqrt(own.within(pieces, np.array([own.last[first], own.first[second]]))[1].sum()))
        if np.linalg.norm(velocities[1] - velocities[0]) > max(PLAIN_TURN * top, 3 * error):
            found.append(Turn(i, (start + stop) / 2, start, stop, velocities[0], velocities[1], error, -np.inf, np.inf))
    edges = [(-np.inf, -np.inf), *((turn.start, turn.stop) for turn in found), (np.inf, np.inf)]
    return [turn._replace(since=edges[k][1], until=edges[k + 2][0]) for k, turn in enumerate(found)]


def _cosine(one: np.ndarray, other: np.ndarray) -> float:
    return float(one @ other / (np.hypot(*one) * np.hypot(*other) + 1e-30))


def bend_of(paths: Paths, turns: list[Turn]) -> Bend | None:
    """The one push, of a half sine's shape, that best explains these turns. None where an instant one does as well."""
    start, stop = min(turn.start for turn in turns) - paths.interval, max(turn.stop for turn in turns) + paths.interval
    room = max(stop - start, 3 / paths.top, 6 * paths.interval)
    since, until = max(start - room, *(turn.since for turn in turns)), min(stop + room, *(turn.until for turn in turns))
    tracks = []
    for own in (paths.pieces[turn.object] for turn in turns):
        rows = np.flatnonzero((own.times > since) & (own.times < until))
        if min((own.times[rows] < start + paths.interval).sum(), (own.times[rows] > stop - paths.interval).sum()) < 3:
            return None
        rows = rows[:: len(rows) // MOST_ROWS + 1]
        tracks.append((own.times[rows], own.rows[rows, :2], 1.5 * steady_acceleration(own) + 1e-3 * paths.top**2))

    durations = np.r_[1e-9, np.geomspace(paths.interval, min(3 * (stop - start) + 2 / paths.top, until - since), 9)]
    times, step = np.full(len(durations), (start + stop) / 2), (stop - start) / 6
    for _ in range(3):  # each duration's best time, ever more finely
        trials = times[:, None] + step * np.arange(-3, 4)
        fits = [_fit(*track, paths.noise, trials.ravel(), np.repeat(durations, 7)) for track in tracks]
        costs = np.sum([cost for cost, _ in fits], axis=0).reshape(trials.shape)
        times, step = trials[np.arange(len(times)), costs.argmin(axis=1)], step / 4
    best, count = int(costs.argmin()), sum(len(track[0]) for track in tracks)
    if costs[0].min() - costs.min() < SOFT_EVIDENCE * max(costs.min() / count, 1) or costs.min() > 6 * count:
        return None
    terms = [own[best] for _, own in fits]
    return Bend(
        float(trials.flat[best]),
        float(durations[best // 7]),
        [own[0] for own in terms],
        [own[1] for own in terms],
        [own[1] + own[2] for own in terms],
    )


def _fit(
    times: np.ndarray, rows: np.ndarray, braking: float, noise: float, middles: np.ndarray, durations: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The cost [G], and terms [G, 5, 2]: the crossing, the velocity before, its change, and each side's braking."""
    elapsed, half = times - middles[:, None], durations[:, None] / 2
    within = (elapsed + half) / 2 - half / np.pi * np.cos(np.pi / 2 * elapsed / half)
    pushed = np.where(abs(elapsed) < half, within, elapsed.clip(min=0))
    design = (
        np.stack([elapsed**0, elapsed, pushed, elapsed.clip(max=0) ** 2 / 2, elapsed.clip(min=0) ** 2 / 2], axis=1)
        / noise
    )
    middle = rows.mean(axis=0)
    pulls = design @ (rows - middle) / noise
    terms = np.linalg.solve(
        design @ design.swapaxes(1, 2) + np.diag([1e-9, 1e-9, 1e-9, braking**-2, braking**-2]), pulls
    )
    costs = (((rows - middle) ** 2).sum() / noise**2 - (terms * pulls).sum(axis=(1, 2))) / 2
    terms[:, 0] += middle
    return costs, terms
