"""Strings, rods and springs: those that the scene declares, and those that a track plainly swings or oscillates on.

Shapes: R rows.
"""

from typing import NamedTuple

import numpy as np

from physicsformer.data.scene import Link, LinkKind
from physicsformer.mechanics.identify.findings import Tether
from physicsformer.mechanics.identify.segments import Pieces
from physicsformer.mechanics.identify.survey.paths import FILM_NOISE, Paths

ANCHOR_ERROR = 0.1  # widths, of one that was given
HALF_SWINGS = 6  # that are fitted; over more, the noise adds up
SHARPEST_KINK = 0.6  # of the top speed, in a track that swings by itself
ROUGHEST_SWING = 0.05  # the share of a found swing that its law may leave unexplained
PLUMB = 0.998  # the cosine within which a spring hangs straight down
USUAL_LENGTH = 10.0  # widths, of a link that nothing shows


class Swing(NamedTuple):
    stiffness: float
    drag: float
    rest: float  # where the pull is nothing
    plain: bool  # whether it goes there and back, by this law


def tethers_of(paths: Paths, down: int, gravity: float) -> dict[int, Tether]:
    """`down` and the size of `gravity` are guesses, which serve only where a track cannot show its link."""
    declared, found = {link.body: link for link in paths.scene.links}, {}
    for i in paths.pieces:
        if tether := _declared(paths, declared[i], down, gravity) if i in declared else _found(paths, i, down):
            found[i] = tether
    return found


def let_go(pieces: Pieces, tether: Tether) -> float:
    """When a hand that held it aside at first let go, or 0."""
    waits = pieces.still[0] and not pieces.still.all()
    until = pieces.last[np.argmin(pieces.still) - 1]
    return float(until) if waits and (until - pieces.first[0]) ** 2 * tether.stiffness > 1.5 else 0.0


def _declared(paths: Paths, link: Link, down: int, gravity: float) -> Tether:
    i, anchor = link.body, None if link.anchor is None else paths.units.points(link.anchor)
    if not paths.is_still(i):
        return (
            _spring(paths, i, anchor, down)[0]
            if link.kind == "spring"
            else _string(paths, i, link.kind, anchor, down, gravity)[0]
        )
    place = paths.pieces[i].rows[:, :2].mean(axis=0)
    anchor = place - [0, down * USUAL_LENGTH] if anchor is None else anchor
    length = float(np.linalg.norm(place - anchor)) + 1e-9
    error, rest = ANCHOR_ERROR if link.anchor else length / 2, place if link.kind == "spring" else None
    return Tether(link.kind, anchor, length, error, (place - anchor) / length, np.nan, 0.0, rest=rest)


def _found(paths: Paths, i: int, down: int) -> Tether | None:
    pieces = paths.pieces[i]
    if len(pieces) < 3 or np.linalg.norm(pieces.kinks[:, :2], axis=1).max() > SHARPEST_KINK * paths.top:
        return None
    velocities = pieces.at(pieces.times)[0][:, 3:5]
    if paths.is_still(i) or not any(len(_reversals(own, 0.2 * abs(velocities).max())) for own in velocities.T):
        return None
    if i in paths.lines:
        tether, plain = _spring(paths, i, None, down)
        return tether if plain else None
    tether, plain = _string(paths, i, "string", None, down, 0.0)
    moments = np.quantile(pieces.times, [0.2, 0.5, 0.8]).tolist()
    in_bowl = all(paths.near(paths.at(time), i, paths.slack(i)) for time in moments)
    return tether if plain and not in_bowl else None


def _string(
    paths: Paths, i: int, kind: LinkKind, given: np.ndarray | None, down: int, gravity: float
) -> tuple[Tether, bool]:
    pieces, noise = paths.pieces[i], paths.noise
    points = pieces.rows[:, :2]
    rows = points[:: len(points) // 2000 + 1]
    bias = FILM_NOISE * np.sqrt(len(rows)) if paths.scene.video and given is not None else 0  # it does not average out
    anchor, length, error = _circle(rows, max(noise, bias), given)
    if gravity and given is None and not error < 0.15 * length:  # too flat an arc: its period must tell its length
        swing = _swing(pieces, points[:, 0] - points[:, 0].mean(), False)
        length = gravity / swing.stiffness if swing.stiffness > 0 else USUAL_LENGTH
        anchor = points.mean(axis=0) - [0, down * length]
        return Tether(kind, anchor, length, 0.03 * length, np.array([0.0, down]), swing.stiffness, swing.drag), False
    distances = np.linalg.norm(points - anchor, axis=1)
    if not (taut := bool(np.std(distances) < 2 * noise + 0.004 * length)) and given is not None:
        anchor, error = given, ANCHOR_ERROR
        length = float(np.quantile(np.linalg.norm(points - given, axis=1), 0.9))
    offsets = points - anchor
    axis = offsets.mean(axis=0) / (np.linalg.norm(offsets.mean(axis=0)) + 1e-12)
    if not paths.from_side:
        whirls = np.ptp(np.unwrap(np.arctan2(*offsets.T))) > np.pi
        return Tether(kind, anchor, length, error, axis, np.nan, 0.0, taut), taut and whirls
    below = np.sign(axis[1]) or down
    swing = _swing(pieces, np.unwrap(np.arctan2(offsets[:, 0], below * offsets[:, 1])), True)
    shown = below * swing.stiffness * length if taut and swing.stiffness > 0 else 0.0
    tether = Tether(kind, anchor, length, error, axis, swing.stiffness, swing.drag, taut, gravity=shown)
    return tether, taut and swing.plain and error < 0.1 * length


def _circle(points: np.ndarray, noise: float, given: np.ndarray | None) -> tuple[np.ndarray, float, float]:
    """Its centre, its radius and the error of that. A `given` centre counts as one more measurement."""
    middle = points.mean(axis=0)
    squares = ((points - middle) ** 2).sum(axis=1)
    centre = middle + np.linalg.lstsq(2 * (points - middle), squares - squares.mean())[0] if given is None else given
    start, prior = centre, np.diag([1.0, 1.0, 0.0]) * (1e-9 if given is None else ANCHOR_ERROR**-2)
    radius = np.linalg.norm(points - centre, axis=1).mean()
    for _ in range(8):
        distances = np.linalg.norm(points - centre, axis=1) + 1e-12
        jacobian = np.c_[(points - centre) / distances[:, None], np.ones(len(points))]
        variance = max(noise**2, float(np.mean((distances - radius) ** 2)) / 2)
        covariance = np.linalg.pinv(jacobian.T @ jacobian / variance + prior, 1e-15)
        change = covariance @ (jacobian.T @ (distances - radius) / variance + prior @ np.r_[start - centre, 0])
        centre, radius = centre + change[:2], radius + change[2]
    return centre, abs(float(radius)), float(np.sqrt(abs(covariance[2, 2])))


def _spring(paths: Paths, i: int, anchor: np.ndarray | None, down: int) -> tuple[Tether, bool]:
    pieces = paths.pieces[i]
    points, middle = pieces.rows[:, :2], pieces.rows[:, :2].mean(axis=0)
    if anchor is not None and i not in paths.lines:
        return _swinging_spring(pieces, anchor, paths.from_side), False
    axis = np.linalg.eigh(np.cov(points.T))[1][:, 1]
    if paths.from_side and abs(axis[1]) > PLUMB:  # or its weight would swing it sideways
        axis = np.array([0.0, 1.0])
    axis *= 1 if (axis[1] * down if anchor is None else axis @ (middle - anchor)) >= 0 else -1
    swing = _swing(pieces, (points - middle) @ axis, False)
    rest = middle + axis * swing.rest * (swing.stiffness > 0)
    anchor = rest - axis * (np.ptp(points @ axis) + 1) if anchor is None else anchor
    length, stiffness = float(np.linalg.norm(rest - anchor)), swing.stiffness if swing.stiffness > 0 else np.nan
    return Tether(
        "spring", anchor, length, 0.02 * np.ptp(points @ axis), axis, stiffness, swing.drag, rest=rest
    ), swing.plain


def _swinging_spring(pieces: Pieces, anchor: np.ndarray, from_side: bool) -> Tether:
    """One that both stretches and swings."""
    offsets = pieces.rows[:, :2] - anchor
    distances = np.linalg.norm(offsets, axis=1)
    rows = _first_swings(pieces, distances)
    times, own = pieces.times[rows] - pieces.times[rows][0], offsets[rows]
    starts = [np.outer(times**power, axis) for power in (0, 1) for axis in np.eye(2)]
    pulls = [
        -_integral(times, own, 2),
        _integral(times, own / distances[rows, None], 2),
        np.outer(times**2 / 2, [0, from_side]),
    ]
    stiffness, pull, gravity = np.linalg.lstsq(
        np.stack([each.ravel() for each in pulls + starts], axis=1), own.ravel()
    )[0][:3]
    axis = offsets.mean(axis=0) / (np.linalg.norm(offsets.mean(axis=0)) + 1e-12)
    length = pull / stiffness if stiffness > 0 else distances.mean()
    return Tether(
        "spring", anchor, length, 0.03 * abs(length), axis, stiffness if stiffness > 0 else np.nan, 0.0, gravity=gravity
    )


def _swing(pieces: Pieces, values: np.ndarray, is_angle: bool) -> Swing:
    """The law of a damped oscillator, integrated twice, is linear in its constants."""
    rows = _first_swings(pieces, values)
    times, own = pieces.times[rows] - pieces.times[rows][0], values[rows]
    pulls = [-_integral(times, np.sin(own) if is_angle else own, 2), -_integral(times, own, 1)]
    design = np.stack([*pulls, times**2 / 2, times, times**0], axis=1)
    stiffness, drag, push, *_ = found = np.linalg.lstsq(design, own)[0]
    noise = np.std(np.diff(own, 3)) / np.sqrt(20) if len(own) > 6 else 0.0
    fits = np.std(own - design @ found) < ROUGHEST_SWING * np.std(own) + 2 * noise
    swings = len(_reversals(own - (own.max() + own.min()) / 2, np.ptp(own) / 4))
    return Swing(
        float(stiffness),
        max(float(drag), 0.0),
        float(push / (stiffness or 1)),
        bool(fits and stiffness > 0 and swings > 2 - is_angle),
    )


def _first_swings(pieces: Pieces, values: np.ndarray) -> slice:
    crossings = _reversals(values - values.mean(), np.std(values) / 2)
    start = min(int(pieces.starts[np.argmin(pieces.still)]), max(len(values) - 6, 0))
    return slice(start, crossings[HALF_SWINGS] if len(crossings) > HALF_SWINGS else None)


def _reversals(values: np.ndarray, least: float) -> np.ndarray:
    """The rows at which `values` have gone from beyond `least` on one side of zero to beyond it on the other."""
    plain = np.flatnonzero(abs(values) > least)
    return plain[1:][np.diff(np.sign(values[plain])) != 0]


def _integral(times: np.ndarray, values: np.ndarray, order: int) -> np.ndarray:
    from scipy.interpolate import CubicSpline

    return CubicSpline(times, values).antiderivative(order)(times)
