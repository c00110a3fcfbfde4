"""Which way is down in a side view, and what the clip can show of gravity's size.

A free fall or a pendulum shows it, and toppling does so roughly. A stack at rest says nothing, and a slide confounds it
with friction. With a scale, and no sign against it, it is the Earth's.
"""

from typing import NamedTuple

import numpy as np

from physicsformer.mechanics.identify.findings import Gravity, Ride, Tether
from physicsformer.mechanics.identify.survey.paths import Paths
from physicsformer.mechanics.identify.survey.surfaces import Stretch
from physicsformer.mechanics.worlds.edits import EARTH

EVERYDAY = 200.0  # widths a second squared: the Earth's, for an object 5 cm wide. Its log has a spread of 1
USUAL_FRICTION = 0.4, 0.25  # and its spread
SOLID_BALL = 1.4  # by how much rolling lessens a ball's acceleration
STARTS = (0.5, 0.8, 1.25, 2, 3.2, 5, 8)  # times the least that could give the top speed
MOST_PIECES = 150  # of an object, that are looked into


class Flight(NamedTuple):
    object: int
    piece: int
    fall: float  # the acceleration along y
    error: float
    seconds: float


def known_gravity(paths: Paths) -> float:
    """The size that the scene's scale implies, or 0."""
    scene = paths.scene
    return (
        (scene.gravity or EARTH) / scene.metres / paths.in_source_units(1) if scene.metres and scene.has_clock else 0.0
    )


def is_aloft(paths: Paths, i: int, piece: int) -> bool:
    own, clear = paths.pieces[i], 0.1 + 3 * paths.noise
    moments = (own.first[piece] + np.array([0.5, 0.3, 0.7]) * (own.last[piece] - own.first[piece])).tolist()
    return not any(paths.near(paths.at(time), i, clear) for time in moments)


def flights_of(paths: Paths, tethers: dict[int, Tether]) -> list[Flight]:
    """The pieces in which objects fall freely, which are those aloft that agree on an acceleration along y."""
    found = []
    for i, own in paths.pieces.items():
        accelerations, errors = own.accelerations
        x, y = accelerations[:MOST_PIECES].T
        falls = (
            (abs(y) > 5 * errors[:MOST_PIECES])
            & (abs(x) < 0.1 * abs(y) + 3 * errors[:MOST_PIECES])
            & (i not in tethers)
        )
        found += [
            Flight(i, k, y[k], errors[k], own.last[k] - own.first[k])
            for k in np.flatnonzero(falls).tolist()
            if is_aloft(paths, i, k)
        ]

    def agreeing(one: Flight) -> list[Flight]:
        return [
            own for own in found if abs(own.fall - one.fall) < 0.1 * abs(one.fall) + 3 * np.hypot(own.error, one.error)
        ]

    def support(one: Flight) -> tuple[float, float]:
        expected = paths.scene.y_down is not None and paths.scene.y_down == (one.fall > 0)
        return sum(own.seconds for own in agreeing(one)) * (3 if expected else 1), -one.error

    return agreeing(max(found[:MOST_PIECES], key=support)) if found else []


def down_of(paths: Paths, flights: list[Flight], tethers: dict[int, Tether]) -> int:
    """The sign of gravity along y."""
    scene = paths.scene
    signs = [flight.fall for flight in flights] or [own.gravity for own in tethers.values() if own.gravity]
    if not signs and scene.y_down is None:
        signs = [own.axis[1] for own in tethers.values() if abs(own.axis[1]) > 0.5] or _pressed(paths)
    if not signs and not scene.fixed:  # what speeds up along a slope goes down it
        for own in (paths.pieces[i] for i in paths.lines if i not in tethers):
            accelerations, errors = own.accelerations
            signs += accelerations[abs(accelerations[:, 1]) > 6 * errors, 1].tolist()
    return int(np.sign(np.median(signs))) or -1 if signs and not scene.video else 1 if scene.y_down else -1


def _pressed(paths: Paths) -> list[float]:
    """Towards the fixed bodies that objects lie on, when the clip begins and when it ends."""
    moments = [(i, paths.at(float(time))) for i, own in paths.pieces.items() for time in own.times[[0, -1]]]
    touches = [touch for i, states in moments for touch in paths.near(states, i, paths.slack(i))]
    return [-touch.normal[1] for touch in touches if touch.other >= paths.objects and abs(touch.normal[1]) > 0.5]


def rides_of(paths: Paths, stretches: list[Stretch], down: int) -> list[Ride]:
    """Of every object that moves, or of none."""
    rides, gravity = [], known_gravity(paths)
    for i, pieces in paths.pieces.items():
        if paths.is_still(i):
            continue
        own = [stretch for stretch in stretches if stretch.object == i]
        numbers, (accelerations, errors) = np.array([stretch.piece for stretch in own], int), pieces.accelerations
        if i not in paths.lines or pieces.counts[numbers].sum() <= 0.7 * pieces.counts[~pieces.still].sum():
            return []
        headings = (
            paths.lines[i].direction
            * np.sign(
                pieces.within(numbers, np.array([each.time for each in own]))[0][:, 3:5] @ paths.lines[i].direction
            )[:, None]
        )
        longest = headings[errors[numbers].argmin()]
        weights = errors[numbers] ** -2.0 * ((headings @ longest > 0) | (abs(longest[1]) < 0.01)) + 1e-30
        along = (accelerations[numbers] * headings).sum(axis=1)
        acceleration, slope = (
            float(np.quantile(along, 0.5, weights=weights, method="inverted_cdf")),
            float(down * longest[1]),
        )
        too_quick = gravity and slope > 0.02 and acceleration > 0.85 * gravity * slope + 3 * errors[numbers].min()
        rides.append(
            Ride(
                i,
                own[0].touch.other,
                slope,
                acceleration,
                float(min(errors[numbers].min(), paths.top**2)),
                _rolls(paths, i) and not too_quick,
            )
        )
    return rides


def _rolls(paths: Paths, i: int) -> bool:
    body = paths.scene.bodies[i]
    if paths.angled[i]:
        return bool(paths.round[i] and np.ptp(paths.pieces[i].rows[:, 2]) / paths.arm > paths.lines[i].length / 4)
    return not body.outline and (body.shape == "sphere" or not body.size_guessed)


def gravity_of(
    paths: Paths, down: int, flights: list[Flight], tethers: dict[int, Tether], rides: list[Ride]
) -> Gravity:
    known, told = known_gravity(paths), paths.scene.gravity is not None
    sizes = [(abs(own.fall), own.error) for own in flights]
    sizes += [
        (abs(own.gravity), abs(own.gravity) * (0.01 + own.length_error / abs(own.length)))
        for own in tethers.values()
        if own.gravity
    ]
    if sizes:
        values, errors = np.array(sizes).T
        size, error = float(np.average(values, weights=errors**-2)), float((errors**-2).sum() ** -0.5)
        if abs(size - known) < 3 * error + 0.02 * known and (told or error > 0.005 * known):
            return Gravity(down, known, 0.01, True)
        return Gravity(down, size, min(0.05 + 3 * error / size, 0.2), True)
    if known:
        return Gravity(down, known, 0.005, told)
    if rolling := [own for own in rides if own.rolls and abs(own.slope) > 0.02 and own.acceleration / own.slope > 0]:
        return Gravity(down, SOLID_BALL * rolling[0].acceleration / rolling[0].slope, 0.15, False)
    height = max((np.ptp(own.rows[:, 1]) for i, own in paths.pieces.items() if i not in tethers), default=0)
    if not rides and paths.moves and height > 15 * paths.noise:
        least = paths.top**2 / (2 * height)
        return Gravity(down, 2.5 * least, 0.25, True, starts=tuple(least * factor for factor in STARTS))
    sizes_left = _left_open([own for own in rides if not own.rolls and own.object not in tethers])
    return Gravity(down, float(np.median(sizes_left)), 0.0, False, open=tuple(sizes_left))


def friction_of(ride: Ride, gravity: float | np.ndarray) -> float | np.ndarray:
    return (ride.slope - ride.acceleration / gravity) / np.sqrt(1 - ride.slope**2)


def _left_open(slides: list[Ride]) -> np.ndarray:
    """Quantiles of gravity, where it must be of an everyday size, and leave the slides a usual friction."""
    logs = np.linspace(-8, 4, 600)
    sizes, weights = EVERYDAY * np.exp(logs), (1 + logs**2 / 8) ** -4.5
    for ride in [
        own
        for own in slides
        if abs(own.acceleration) > 5 * own.error and (abs(own.slope) > 0.02 or -own.acceleration > EVERYDAY / 50)
    ][:1]:
        friction = friction_of(ride, sizes)
        weights *= ((friction >= 0) + 1e-12) * np.exp(
            -(((friction - USUAL_FRICTION[0]) / USUAL_FRICTION[1]) ** 2) / 2
        ) / sizes + 1e-300
    return np.quantile(sizes, np.linspace(0.03, 0.97, 48), weights=weights, method="inverted_cdf")
