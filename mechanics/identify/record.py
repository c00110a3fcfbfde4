"""The best account of what happened in a clip: each object's state at every step, and what touched what.

Shapes: S steps, N objects, K = N + the fixed bodies.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d

from physicsformer.mechanics.engine.compiled import compiled_with_arrays
from physicsformer.mechanics.engine.dynamics import HITTING, STEP
from physicsformer.mechanics.engine.forces import ANGLE, ROLL_X, SPIN, VX, VY, X, Y
from physicsformer.mechanics.engine.geometry import (
    CONTACT_SIZE,
    GAP,
    NORMAL_X,
    NORMAL_Y,
    Shapes,
    place_corners,
    touch_points,
)
from physicsformer.mechanics.identify.clip import Clip, Tracks
from physicsformer.mechanics.identify.kalman import Replay

PLAIN_KINK = 0.03  # a change of velocity that something must have caused
SLACK = 0.04  # by how many widths a hit may seem to miss, besides the tracks' noise


class Contacts(NamedTuple):
    touching: np.ndarray  # [S, N, K], on the way to each step
    soon: np.ndarray  # [S, N, N], whether a pair's contact may already show in its states at the next step


class Record(NamedTuple):
    states: np.ndarray  # [S, N, 8]; NaN while an object is not there
    spread: np.ndarray  # [S, N, 2], of the velocities and of the slips
    spans: np.ndarray  # [N, 2]


def record_states(tracks: Tracks, replayed: Replay, gravity: float) -> Record:
    """The filter knows the physics but only the past, and the smooth pieces the reverse. The surer of them counts."""
    states, smooth = (
        replayed.states.copy(),
        (tracks.variance < replayed.variance[..., 0]) & ~np.isnan(replayed.states[..., X]),
    )
    smooth[-1] &= tracks.variance[-1] == 0  # at the end, the filter has seen all that the pieces have
    turning = ~np.isnan(tracks.rows[..., ANGLE]).all(axis=0)
    for d in range(SPIN + 1):
        np.copyto(states[..., d], tracks.states[..., d], where=smooth & turning if d in (ANGLE, SPIN) else smooth)
    states[smooth & (tracks.variance == 0), ROLL_X:] = 0
    variance = replayed.variance.clip(min=0)
    variance[smooth, 0] = tracks.variance[smooth]

    # What is dropped, or hit at once, shows too few rows at rest for a piece of their own.
    first_rows = tracks.times[~np.isnan(tracks.rows[..., X]).all(axis=1)][:2]
    doubt = np.maximum(2.5 * np.sqrt(variance[0, :, 0]), 0.75 * abs(gravity) * np.ptp(first_rows))
    resting = np.hypot(states[0, :, VX], states[0, :, VY]) < doubt
    states[0, resting, VX:], variance[0, resting] = 0, 0
    return Record(states, np.sqrt(variance), tracks.spans)


def record_contacts(clip: Clip, replayed: Replay) -> Contacts:
    tracks, touching, objects = clip.tracks, replayed.touching.copy(), len(clip.scene.bodies)
    seen = tracks.times[~np.isnan(tracks.rows[..., X]).all(axis=1)]
    steps = max(len(tracks.times) - 1, 1) / max(len(seen) - 1, 1)
    doubt = math.ceil(min(steps, 1 / STEP)) + 1  # in steps: a hit lies somewhere between two rows
    if clip.contacts is None:
        _explain_kinks(tracks, clip.shapes, touching, doubt)
    else:
        touching[..., :objects] = HITTING * clip.contacts
    return Contacts(touching, maximum_filter1d(touching[..., :objects] > 0, 2 * doubt + 1, axis=0))


@compiled_with_arrays
def _explain_kinks(tracks: Tracks, shapes: Shapes, touching: np.ndarray, doubt: int) -> None:
    """Where a track bends and the replay saw no contact, mark the nearest shape that could have pushed it that way."""
    corners, counts, radii, owners, _ = shapes
    placed, found, (steps, objects, _) = corners.copy(), np.zeros((16, CONTACT_SIZE)), tracks.kinks.shape
    for s in range(steps - 1):
        for i in range(objects):
            kink_x, kink_y = tracks.kinks[s, i, X], tracks.kinks[s, i, Y]
            size, first, last = math.hypot(kink_x, kink_y), max(s - doubt, 0), min(s + doubt + 2, steps)
            if size < PLAIN_KINK or (touching[first:last, i] == HITTING).any():
                continue
            closing = math.hypot(tracks.states[s, i, VX], tracks.states[s, i, VY]) + size
            nearest, partner = SLACK + 4 * tracks.noise + closing * STEP / 2, -1
            for t in range(first, last):
                for j in range(objects):
                    state = tracks.states[t, j]
                    place_corners(placed, corners, counts[j], j, state[X], state[Y], state[ANGLE])
                for j in range(len(counts)):
                    if j == i or (j < objects and not tracks.spans[j, 0] <= t < tracks.spans[j, 1]):
                        continue
                    for c in range(touch_points(placed, counts, radii, i, j, (math.nan, math.nan), nearest, found, 0)):
                        if found[c, NORMAL_X] * kink_x + found[c, NORMAL_Y] * kink_y > 0.6 * size:
                            nearest, partner = min(found[c, GAP], nearest), owners[j]
            if partner >= 0 and not touching[first:last, i, partner].any():
                touching[s + 1, i, partner] = HITTING
                if partner < objects:
                    touching[s + 1, partner, i] = HITTING
