"""The clip replayed through the learned dynamics, with a Kalman filter that corrects each object at each of its rows.

How far the rows lie from where they were expected says how well a set of properties explains the clip. The replay also
carries what no row shows, such as a disc's spin.

Shapes: S steps, N objects, K = N + the fixed bodies, R rows.
"""

import math
from typing import NamedTuple

import numpy as np

from physicsformer.inference.flat.clip import Tracks
from physicsformer.inference.flat.compiled import compiled
from physicsformer.inference.flat.dynamics import (
    ABSENT,
    DRIVEN,
    RESTING,
    Dynamics,
    keep_resting_contacts,
    new_scratch,
    step,
)
from physicsformer.inference.flat.forces import ANGLE, ROLL_X, ROLL_Y, SPIN, STATE_SIZE, VX, VY
from physicsformer.inference.flat.properties import GRAVITY

TAILS = 4.0  # the degrees of freedom of Student's t, which a row's miss follows
SURPRISE = 16.0  # past this squared miss, in its own spreads, the filter stops trusting its state


class ModelError(NamedTuple):
    flight: float  # the spread that a velocity gains in a unit of time
    hit: float  # the spread of a hit's outcome, as a share of the change of velocity


class Replay(NamedTuple):
    states: np.ndarray  # [S, N, 8]
    variance: np.ndarray  # [S, N], of the velocities
    touching: np.ndarray  # [S, N, K], on the way to each step
    misses: np.ndarray  # [R, 3], in their spreads and with large ones shrunk: half their squares add up to the cost
    vagueness: float  # the rest of the negative log likelihood: what wide spreads cost


@compiled
def replay(tracks: Tracks, dynamics: Dynamics, hidden: np.ndarray, error: ModelError) -> Replay:
    """`hidden` [N, 2] is each object's first spin and roll, for each unit of its first speed."""
    times, rows, smooth, smooth_variance, kinks, spans, noise = tracks
    steps, objects = smooth_variance.shape
    states, variance = np.full((steps, objects, STATE_SIZE), np.nan), np.zeros((steps, objects))
    touching = np.zeros((steps, objects, dynamics.shapes.owners[-1] + 1), np.uint8)
    misses, count, vagueness = np.zeros((steps * objects, 3)), 0, 0.0
    state, scratch = np.zeros((objects, STATE_SIZE)), new_scratch(dynamics.shapes, objects)
    modes, calm, pressed, weight = scratch.modes, scratch.calm, scratch.pressed, abs(dynamics.law[GRAVITY])
    covariance, last_seen = np.zeros((objects, 3)), np.zeros(objects)  # of a place, of it with its rate, and of that

    for s in range(steps):
        time = times[s] - times[s - 1] if s else 0.0
        if s:
            step(state, dynamics, scratch, time, touching[s])
            keep_resting_contacts(scratch, touching[s - 1], touching[s])
        for i in range(objects):
            if not spans[i, 0] <= s < spans[i, 1]:
                modes[i] = ABSENT
                continue
            place, both, rate = covariance[i, 0], covariance[i, 1], covariance[i, 2]
            if s == spans[i, 0]:
                _begin(state, i, smooth[s, i], hidden, np.isnan(rows[:, i, ANGLE]).all())
                modes[i], last_seen[i] = DRIVEN, times[s] - 1
                place, both, rate = 4 * noise**2, 0.0, 4 * smooth_variance[s, i]
            else:
                if smooth_variance[s, i] > 0:
                    rate += time * (error.flight**2 + pressed[i] * (2 * error.hit * weight) ** 2)
                kink = kinks[s - 1, i, 0] ** 2 + kinks[s - 1, i, 1] ** 2 + kinks[s - 1, i, 2] ** 2
                if kink:
                    # An error of place turns the normal of the contact.
                    added = kink * (error.hit**2 + 3 * place + 2 * noise**2)
                    place, both, rate = place + 0.05 * added, 0.0, rate + added
                place, both = place + time * (2 * both + time * rate), both + time * rate

            if not math.isnan(rows[s, i, 0]):
                coordinates = 2 if math.isnan(rows[s, i, ANGLE]) else 3
                squared = 0.0
                for d in range(coordinates):
                    misses[count, d] = (rows[s, i, d] - state[i, d]) * (0.5 if d == ANGLE else 1.0)
                    squared += misses[count, d] ** 2
                spread = place + noise**2
                surprise = squared / spread + 1e-12
                shrink = math.sqrt((TAILS + coordinates) * math.log1p(surprise / TAILS) / surprise / spread)
                vagueness += coordinates / 2 * math.log(spread)
                if surprise > SURPRISE:
                    excess = squared * (1 - SURPRISE / surprise)
                    place, rate = place + excess, rate + excess / (times[s] - last_seen[i]) ** 2
                gain, rate_gain = place / (place + noise**2), both / (place + noise**2)
                for d in range(coordinates):
                    misses[count, d] *= shrink
                    miss = rows[s, i, d] - state[i, d]
                    state[i, d] += gain * miss
                    state[i, VX + d] += rate_gain * miss
                    if d < ANGLE:
                        state[i, ROLL_X + d] += rate_gain * miss
                if rate_gain**2 * squared > RESTING**2 or surprise > SURPRISE:
                    calm[i] = 0
                place, both, rate = (1 - gain) * place, (1 - gain) * both, rate - rate_gain * both
                count, last_seen[i] = count + 1, times[s]
            covariance[i, 0], covariance[i, 1], covariance[i, 2], variance[s, i] = place, both, rate, rate
            for d in range(STATE_SIZE):
                states[s, i, d] = state[i, d]
    return Replay(states, variance, touching, misses[:count], vagueness)


@compiled
def _begin(state: np.ndarray, i: int, smooth: np.ndarray, hidden: np.ndarray, spin_is_hidden: bool) -> None:
    for d in range(6):
        state[i, d] = smooth[d]
    state[i, ROLL_X], state[i, ROLL_Y] = hidden[i, 1] * smooth[VX], hidden[i, 1] * smooth[VY]
    if spin_is_hidden:
        state[i, SPIN] = 2 * hidden[i, 0] * math.hypot(smooth[VX], smooth[VY])
