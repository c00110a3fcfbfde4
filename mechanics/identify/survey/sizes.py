"""Sizes and fixed bodies, fitted to the contacts that the clip shows. What the user gave counts as a measurement.

The unknowns are a share by which all sizes are off, each object's own share, and each fixed body's shift and turn.
Every gap is linear in them.

Shapes: N objects, C contacts, U unknowns.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from physicsformer.data.scene import Body, Place
from physicsformer.mechanics.identify.findings import Meeting, Mended
from physicsformer.mechanics.identify.survey.paths import Paths, Touch
from physicsformer.mechanics.identify.survey.surfaces import Stretch

ALL_SIZES, OWN_SIZE, GUESSED_SIZE = 0.12, 0.02, 1.0  # the spreads of their errors, as shares
FLOOR, WALL = 0.3, 0.02  # and of a fixed body's place in a side view and from above, in widths
HIT_ERROR, REST_ERROR = 0.015, 0.003  # of a gap, besides the tracks' noise
LEAST_CHANGE = {True: 0.012, False: 0.035}  # of a gap that is worth mending, by whether anything rests on it
EVIDENCE = 4.0  # in nats, against what was given
TAILS = 3.0
WORTH_TELLING = 0.04


class Gap(NamedTuple):
    object: int
    states: np.ndarray
    touch: Touch
    error: float
    group: int  # one gap of each group is closed, and the others are merely no overlaps; -1 has none closed
    bears: bool


class Sizes(NamedTuple):
    paths: Paths
    sized: frozenset[int]
    mended: list[Mended]
    notes: list[str]


def fitted_sizes(
    paths: Paths, meetings: list[Meeting], stretches: list[Stretch], down: int, ghosts: frozenset[tuple[int, int]]
) -> Sizes:
    gaps = _gaps(paths, meetings, stretches, down)
    gaps = [gap for gap in gaps if (min(gap.object, gap.touch.other), max(gap.object, gap.touch.other)) not in ghosts]
    sized = frozenset(k for gap in gaps if gap.group >= 0 for k in (gap.object, gap.touch.other) if k < paths.objects)
    given, least = np.array([gap.touch.gap for gap in gaps]), np.array([LEAST_CHANGE[gap.bears] for gap in gaps])
    groups, errors = np.array([gap.group for gap in gaps], int), np.array([gap.error for gap in gaps])
    if not (abs(_misses(given, groups)) > least).any():
        return Sizes(paths, sized, [], [])

    fixed = sorted({gap.touch.other for gap in gaps if gap.touch.other >= paths.objects})
    pivots = {k: np.mean([gap.touch.point for gap in gaps if gap.touch.other == k], axis=0) for k in fixed}
    jacobian, spreads = np.array([_closing(paths, gap, pivots) for gap in gaps]), _spreads(paths, fixed)
    found, weights = np.zeros(len(spreads)), np.ones(len(gaps))
    for passes in range(12):
        misses = _misses(given - jacobian @ found, groups)
        weights = (misses != 0) / errors**2 / (1 + (passes > 2) * (misses / errors) ** 2 / TAILS)
        covariance = np.linalg.inv(jacobian.T * weights @ jacobian + np.diag(spreads**-2.0))
        found += (1 if passes < 6 else 0.5) * (covariance @ (jacobian.T * weights @ given) - found)

    def cost(values: np.ndarray) -> float:
        misses = _misses(given - jacobian @ values, groups) / errors
        return float((TAILS + 1) * np.log1p(misses**2 / TAILS).sum() + ((values / spreads) ** 2).sum()) / 2

    if cost(0 * found) - cost(found) < EVIDENCE or not (abs(jacobian @ found) > least).any():
        return Sizes(paths, sized, [], [])
    return _mended(paths, found, covariance, pivots, sized)


def _gaps(paths: Paths, meetings: list[Meeting], stretches: list[Stretch], down: int) -> list[Gap]:
    found, bodies = list[Gap](), paths.scene.bodies
    for hit in meetings:
        i, j = hit.object, hit.other
        unlike_discs = paths.from_side and j < paths.objects and bodies[i].size_guessed  # a cart is longer than high
        if not hit.duration and np.isfinite(hit.error) and not unlike_discs:
            touch = Touch(j, hit.gap, hit.normal, hit.states[i, :2])
            found.append(Gap(i, hit.states, touch, float(np.hypot(hit.error, HIT_ERROR)), len(found), False))
    for i, k, time, touch in stretches[:200]:
        error = np.hypot(paths.noise / np.sqrt(paths.pieces[i].counts[k] / 2), REST_ERROR)
        found.append(Gap(i, paths.at(time), touch, float(error), len(found), True))
    for i, own in paths.pieces.items():
        for k in {0, len(own) - 1}:
            if own.still[k] and own.counts[k] > 2:
                states = paths.at(float(own.last[k] if k else own.first[k]))
                error, group = float(np.hypot(paths.noise * np.sqrt(3 / own.counts[k]), REST_ERROR)), len(found)
                for touch in paths.near(states, i, paths.slack(i) if down else 0.1):
                    bears = touch.normal[1] * down < -0.5
                    if touch.other >= paths.objects or not states[touch.other, 3:].any():
                        found.append(Gap(i, states, touch, error, group if bears else -1, bool(down)))
    return found


def _misses(gaps: np.ndarray, groups: np.ndarray) -> np.ndarray:
    least = np.full(len(gaps) + groups.max(initial=0) + 2, np.inf)
    np.minimum.at(least, groups, gaps)
    return np.where((groups >= 0) & (gaps == least[groups]), gaps, gaps.clip(max=0))


def _closing(paths: Paths, gap: Gap, pivots: dict[int, np.ndarray]) -> np.ndarray:
    """[U]: by how much a unit of each unknown closes a gap."""
    objects, (other, _, normal, point) = paths.objects, gap.touch
    sizes, places = np.zeros(objects), np.zeros((len(pivots), 3))
    sizes[gap.object] = paths.extent(gap.object, gap.states[gap.object, 2], -normal)
    if other < objects:
        sizes[other] = paths.extent(other, gap.states[other, 2], normal)
    else:
        x, y = point - pivots[other]
        places[list(pivots).index(other)] = *normal, x * normal[1] - y * normal[0]
    return np.r_[sizes.sum(), sizes, places.ravel()]


def _spreads(paths: Paths, fixed: list[int]) -> np.ndarray:
    bodies, shift = paths.scene.bodies, FLOOR if paths.from_side or paths.scene.video else WALL
    spreads = [GUESSED_SIZE if all(body.size_guessed for body in bodies) else ALL_SIZES]
    spreads += [GUESSED_SIZE / 3 if body.size_guessed else OWN_SIZE for body in bodies]
    for k in fixed:
        length = np.linalg.norm(np.ptp(paths.units.points(paths.scene.fixed[k - len(bodies)].points), axis=0))
        spreads += [shift, shift, shift / 10 / (length + 1)]
    return np.array(spreads)


def _mended(
    paths: Paths, found: np.ndarray, covariance: np.ndarray, pivots: dict[int, np.ndarray], sized: frozenset[int]
) -> Sizes:
    scene, objects, mended, notes = paths.scene, paths.objects, [], []
    factors = (1 + found[0] + found[1 : 1 + objects]).clip(0.1, 10)
    bodies = tuple(_scaled(body, float(factor)) for body, factor in zip(scene.bodies, factors, strict=True))
    for i, (given, body) in enumerate(zip(scene.bodies, bodies, strict=True)):
        if abs(factors[i] - 1) > WORTH_TELLING and not body.outline:
            radius, error = body.extents[0] * scene.scale, np.sqrt(covariance[np.ix_([0, 1 + i], [0, 1 + i])].sum())
            mended.append(Mended(f"radius of {body.name}", radius, float(error * radius / factors[i])))
            notes += [f"{body.name} acts as if its radius were {radius:.3g}, not {radius / factors[i]:.3g}"] * (
                not given.size_guessed
            )
        elif abs(factors[i] - 1) > WORTH_TELLING:
            notes.append(f"{body.name} acts as if it were {factors[i]:.2f} times the size that was given")
    fixed = list(scene.fixed)
    for n, (k, pivot) in enumerate(pivots.items()):
        at, place = 1 + objects + 3 * n, fixed[k - objects]
        fixed[k - objects] = _moved(paths, place, pivot, found[at : at + 3])
        if abs(shift := found[at + 1]) > WORTH_TELLING and not np.ptp(place.points, axis=0)[1]:
            was = float(scene.in_source_units(np.array(place.points[0]))[1])
            height, error = (
                was + paths.in_source_units(shift),
                paths.in_source_units(np.sqrt(covariance[at + 1, at + 1])),
            )
            mended.append(Mended(f"y of {place.name}", height, float(error)))
            digits = max(1 - int(np.floor(np.log10(paths.in_source_units(0.5)))), 0)
            fitted, told = round(height, digits) + 0, round(was, digits + 1) + 0
            notes.append(f"{place.name} acts as if it were at y = {fitted:g}, not {told:g}")
    return Sizes(replace(paths, scene=replace(scene, bodies=bodies, fixed=tuple(fixed))), sized, mended, notes)


def _scaled(body: Body, factor: float) -> Body:
    x, y, z = (factor * extent for extent in body.extents)
    return replace(body, extents=(x, y, z), outline=tuple((factor * x, factor * y) for x, y in body.outline))


def _moved(paths: Paths, place: Place, pivot: np.ndarray, motion: np.ndarray) -> Place:
    turn = motion[2] * bool(abs(motion[2]) * np.ptp(paths.units.points(place.points), axis=0).max() > 0.01)
    points = (paths.units.points(place.points) - pivot) @ [1, 1j] * np.exp(1j * turn)
    return replace(place, points=paths.units.scene_points(np.c_[points.real, points.imag] + pivot + motion[:2]))
