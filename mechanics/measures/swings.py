"""Periods, amplitudes and lengths of what swings or oscillates."""

from typing import NamedTuple

import numpy as np

from physicsformer.mechanics.measures import hits
from physicsformer.mechanics.measures.motion import Motion, Unmeasurable
from physicsformer.mechanics.measures.path import Path, hits_of

FADED = 0.25  # of the widest swing: narrower ones are not timed
IRREGULAR = 0.2  # the share by which swings may differ in length


class Swing(NamedTuple):
    period: float
    amplitude: float  # the greatest distance from where it would rest, along `axis`
    rest: np.ndarray  # [2]
    axis: np.ndarray  # [2]


def main_axis(path: Path) -> np.ndarray:
    """[2], the direction along which it moves most."""
    velocities = path.state.velocity
    axis: np.ndarray = np.linalg.eigh(velocities.T @ velocities)[1][:, -1]
    return axis


def reversals(path: Path, axis: np.ndarray) -> np.ndarray:
    """The steps at which it turns back along `axis`."""
    speeds = path.state.velocity @ axis
    clear = np.flatnonzero(np.abs(speeds) > 0.1 * np.abs(speeds).max(initial=0))
    flips = np.flatnonzero(np.diff(np.sign(speeds[clear])))
    places = path.state.position @ axis
    spans = zip(clear[flips], clear[flips + 1], strict=True)
    return np.array([a + (np.sign(speeds[a]) * places[a : b + 1]).argmax() for a, b in spans], int)


def swing(motion: Motion, body: int) -> Swing:
    path, axis = motion.path(body), main_axis(motion.path(body))
    free = path.times >= motion.model.held.get(body, 0.0)
    places, turns = path.state.position @ axis, reversals(path, axis)
    turns = turns[free[turns]]
    if free.any() and path.speeds[free][0] < 0.1 * path.speeds.max():  # let go from rest
        turns = np.r_[free.argmax(), turns]
    steady = f"{motion.name(body)} does not swing to and fro for long enough to tell"
    if len(turns) < 2:
        raise Unmeasurable(steady)
    ends = places[turns]
    middle = float(np.convolve(ends, [0.25, 0.5, 0.25], "valid").mean() if len(ends) > 2 else ends.mean())
    wide = np.abs(ends - middle) > FADED * np.abs(ends - middle).max()
    offsets = places - middle
    timed = free & (path.times <= (np.inf if wide.all() else path.times[turns[wide.argmin()]]))
    steps = np.flatnonzero((offsets[:-1] * offsets[1:] < 0) & timed[1:])
    crossings = path.times[steps] + np.diff(path.times)[steps] * offsets[steps] / (offsets[steps] - offsets[steps + 1])
    marks = crossings if len(crossings) > 1 else path.times[turns]
    lengths = marks[2:] - marks[:-2] if len(marks) > 2 else 2 * np.diff(marks)
    if np.ptp(lengths) > IRREGULAR * lengths.mean() or (len(marks) < 4 and hits_of(motion.world, body)):
        raise Unmeasurable(steady)
    period, rest = float(lengths.mean()), path.state.position[np.abs(offsets).argmin()]
    return Swing(period, float(np.abs(offsets[free]).max()), rest, axis)


def hanging_angles(motion: Motion, body: int, positions: np.ndarray) -> np.ndarray:
    """Radians from straight down, positive towards +x."""
    x, y = np.moveaxis(positions - anchor(motion, body), -1, 0)
    return np.arctan2(x, -motion.up * y)


def anchor(motion: Motion, body: int) -> np.ndarray:
    if not (tie := motion.tie(body)):
        raise Unmeasurable(f"{motion.name(body)} hangs on no string or spring; a scene file's `links` can give one")
    return np.array(tie.anchor)


def is_pendulum(motion: Motion, body: int) -> bool:
    tie = motion.tie(body)
    return tie is not None and tie.kind != "spring"


def length(motion: Motion, body: int) -> float:
    return float(np.median(np.linalg.norm(motion.path(body).state.position - anchor(motion, body), axis=1)))


def stiffness(motion: Motion, body: int) -> float:
    if is_pendulum(motion, body):
        raise Unmeasurable(f"{motion.name(body)} hangs on no spring")
    return float(hits.masses(motion)[body]) * (2 * np.pi / swing(motion, body).period) ** 2
