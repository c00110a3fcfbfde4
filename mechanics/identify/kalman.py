"""The clip replayed through the engine, with a Kalman filter that corrects each object at each of its rows.

How far the rows lie from where they were expected says how well a set of properties explains the clip. The replay also
carries what no row shows, such as a disc's spin.

Shapes: S steps, N objects, K = N + the fixed bodies, R rows.
"""

import math
from typing import NamedTuple

import numpy as np

from physicsformer.core.compiled import compiled, compiled_with_arrays
from physicsformer.mechanics.engine.dynamics import REST_STEPS, RESTING, keep_resting_contacts, new_scratch, step
from physicsformer.mechanics.engine.state import (
    ABSENT,
    ANGLE,
    DRIVEN,
    FALL,
    ROLL_X,
    ROLL_Y,
    ROLLING_INERTIA,
    SKID,
    SPIN,
    STATE_SIZE,
    STEP,
    VX,
    VY,
    Dynamics,
)
from physicsformer.mechanics.identify.tracks import Tracks

TAILS = 4.0  # the degrees of freedom of Student's t, which a row's residual follows
SURPRISE = 16.0  # past this squared residual, in its own spreads, the filter stops trusting its state
LONG_STILL = 12  # steps, after which an object that rests on something has shown that it can
FIRST_ROLL, FIRST_ROLL_SPREAD = 0.5, 0.4  # of a ball that moves when it is first seen, as shares of its velocity
ROLL_DOUBT = 1.0  # what a hit adds to the variance of a ball's roll, for each unit that it adds to that of its rate

# The entries of an object's covariance, which is the same along each coordinate.
PLACE, RATE, ROLL, PLACE_RATE, PLACE_ROLL, RATE_ROLL = range(6)


class ModelError(NamedTuple):
    flight: float  # the spread that a velocity gains in a unit of time
    hit: float  # the spread of a hit's outcome, as a share of the change of velocity


class Replay(NamedTuple):
    states: np.ndarray  # [S, N, 8]
    variance: np.ndarray  # [S, N, 2], of the velocities and of the slips
    touching: np.ndarray  # [S, N, K], on the way to each step
    residuals: np.ndarray  # [R, 3], in their spreads and with large ones shrunk: half their squares add up to the cost
    log_spreads: float  # the rest of the negative log likelihood: what wide spreads cost


@compiled_with_arrays
def replay(tracks: Tracks, dynamics: Dynamics, spins: np.ndarray, error: ModelError, keep: bool) -> Replay:
    """`spins` [N] is added to each object's first. States and contacts are recorded only if it is to `keep` them."""
    times, rows, smooth, smooth_variance, kinks, spans, riding, noise, arm = tracks
    steps, objects = smooth_variance.shape
    kept = steps if keep else 1
    states, variance = np.full((kept, objects, STATE_SIZE), np.nan), np.zeros((kept, objects, 2))
    touching = np.zeros((kept, objects, dynamics.pairs.shape[1]), np.uint8)
    residuals, count, log_spreads = np.zeros((steps * objects, 3)), 0, 0.0
    state, scratch = np.zeros((objects, STATE_SIZE)), new_scratch(dynamics.shapes, objects)
    modes, calm, pressed, law = scratch.modes, scratch.calm, scratch.pressed, dynamics.law
    covariance, last_seen, still = np.zeros((objects, 6)), np.zeros(objects), np.zeros(objects, np.int64)

    for s in range(steps):
        time = times[s] - times[s - 1] if s else 0.0
        if s:
            step(state, dynamics, scratch, time, touching[s * keep])
            if keep:
                keep_resting_contacts(scratch, touching[s - 1], touching[s])
        for i in range(objects):
            if not spans[i, 0] <= s < spans[i, 1]:
                modes[i] = ABSENT
                continue
            if s == spans[i, 0]:
                _begin(state, covariance, i, smooth[s, i], smooth_variance[s, i], noise)
                state[i, SPIN] += spins[i]
                modes[i], last_seen[i] = DRIVEN, times[s] - 1
            else:
                if smooth_variance[s, i] > 0:
                    jostled = pressed[i] and not riding[s, i]
                    covariance[i, RATE] += time * (error.flight**2 + jostled * (2 * error.hit * law[FALL]) ** 2)
                kink = kinks[s - 1, i, 0] ** 2 + kinks[s - 1, i, 1] ** 2 + kinks[s - 1, i, 2] ** 2
                if kink:  # an error of place also turns the normal of the contact
                    _doubt(covariance, i, kink * (error.hit**2 + 3 * covariance[i, PLACE] + 2 * noise**2), 0.05)
                _predict(state, covariance, i, time, law[SKID])

            still[i] = still[i] + 1 if smooth_variance[s, i] == 0 else 0
            slow = math.hypot(state[i, VX], state[i, VY]) < 2 * STEP * abs(law[FALL])
            if not math.isnan(rows[s, i, 0]):
                coordinates, squared = 2 if math.isnan(rows[s, i, ANGLE]) else 3, 0.0
                for d in range(coordinates):
                    residuals[count, d] = (rows[s, i, d] - state[i, d]) * (arm if d == ANGLE else 1.0)
                    squared += residuals[count, d] ** 2
                spread = covariance[i, PLACE] + noise**2
                surprise = squared / spread + 1e-12
                shrink = math.sqrt((TAILS + coordinates) * math.log1p(surprise / TAILS) / surprise / spread)
                log_spreads += coordinates / 2 * math.log(spread)
                for d in range(coordinates):
                    residuals[count, d] *= shrink
                if surprise > SURPRISE:
                    elapsed = times[s] - last_seen[i]
                    _doubt(covariance, i, squared * (1 - SURPRISE / surprise) / elapsed**2, elapsed**2)
                if covariance[i, PLACE_RATE] ** 2 * squared > (RESTING * spread) ** 2 or surprise > SURPRISE:
                    calm[i] = 0
                _correct(state, covariance, i, rows, s, coordinates, noise)
                count, last_seen[i] = count + 1, times[s]
            if still[i] > LONG_STILL and slow:  # or its weight and its rows would tug at it for ever
                calm[i], state[i, VX:] = REST_STEPS, 0.0
            if keep:
                variance[s, i, 0] = covariance[i, RATE]
                variance[s, i, 1] = covariance[i, RATE] + covariance[i, ROLL] - 2 * covariance[i, RATE_ROLL]
                for d in range(STATE_SIZE):
                    states[s, i, d] = state[i, d]
    return Replay(states, variance, touching, residuals[:count], log_spreads)


@compiled
def _begin(state: np.ndarray, c: np.ndarray, i: int, smooth: np.ndarray, variance: float, noise: float) -> None:
    for d in range(6):
        state[i, d] = smooth[d]
    state[i, ROLL_X], state[i, ROLL_Y] = FIRST_ROLL * smooth[VX], FIRST_ROLL * smooth[VY]
    c[i, PLACE], c[i, RATE] = 4 * noise**2, 4 * variance
    c[i, ROLL] = FIRST_ROLL_SPREAD**2 * (smooth[VX] ** 2 + smooth[VY] ** 2)


@compiled
def _doubt(c: np.ndarray, i: int, variance: float, share_of_place: float) -> None:
    c[i, PLACE] += share_of_place * variance
    c[i, RATE] += variance
    c[i, ROLL] += ROLL_DOUBT * variance
    c[i, PLACE_RATE] = c[i, PLACE_ROLL] = 0.0


@compiled
def _predict(state: np.ndarray, c: np.ndarray, i: int, time: float, grip: float) -> None:
    """The covariance after `time`. While a ball skids, its rate and its roll draw together."""
    if grip > 0:
        slip = (state[i, VX] - state[i, ROLL_X]) ** 2 + (state[i, VY] - state[i, ROLL_Y]) ** 2
        gap = max(c[i, RATE] + c[i, ROLL] - 2 * c[i, RATE_ROLL], 0.0)  # the variance of the slip
        a = min(time * grip / math.sqrt(slip + gap + 1e-12), ROLLING_INERTIA / (1 + ROLLING_INERTIA))
        b = a / ROLLING_INERTIA
        with_place = c[i, PLACE_RATE] - c[i, PLACE_ROLL]
        with_rate, with_roll = c[i, RATE] - c[i, RATE_ROLL], c[i, RATE_ROLL] - c[i, ROLL]
        c[i, PLACE_RATE] -= a * with_place
        c[i, PLACE_ROLL] += b * with_place
        c[i, RATE] += a * (a * gap - 2 * with_rate)
        c[i, ROLL] += b * (b * gap + 2 * with_roll)
        c[i, RATE_ROLL] += b * with_rate - a * with_roll - a * b * gap
    c[i, PLACE] += time * (2 * c[i, PLACE_RATE] + time * c[i, RATE])
    c[i, PLACE_RATE] += time * c[i, RATE]
    c[i, PLACE_ROLL] += time * c[i, RATE_ROLL]


@compiled
def _correct(
    state: np.ndarray, c: np.ndarray, i: int, rows: np.ndarray, s: int, coordinates: int, noise: float
) -> None:
    spread = c[i, PLACE] + noise**2
    place_gain, rate_gain, roll_gain = c[i, PLACE] / spread, c[i, PLACE_RATE] / spread, c[i, PLACE_ROLL] / spread
    for d in range(coordinates):
        residual = rows[s, i, d] - state[i, d]
        state[i, d] += place_gain * residual
        state[i, VX + d] += rate_gain * residual
        if d < ANGLE:
            state[i, ROLL_X + d] += roll_gain * residual
    c[i, RATE] -= rate_gain * c[i, PLACE_RATE]
    c[i, RATE_ROLL] -= rate_gain * c[i, PLACE_ROLL]
    c[i, ROLL] -= roll_gain * c[i, PLACE_ROLL]
    for entry in (PLACE, PLACE_RATE, PLACE_ROLL):
        c[i, entry] *= 1 - place_gain
