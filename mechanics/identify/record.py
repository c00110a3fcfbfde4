"""The best account of what happened in a clip: each object's state at every step, and what touched what.

Shapes: S steps, N objects, K = N + the fixed bodies.
"""

import math

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d, uniform_filter1d

from physicsformer.mechanics.engine.geometry import GAP, NORMAL_X, NORMAL_Y, SECOND
from physicsformer.mechanics.engine.probes import contacts_of, near_pairs
from physicsformer.mechanics.engine.state import (
    ANGLE,
    GHOST,
    HITTING,
    ROLL_X,
    SPIN,
    STEP,
    SURFACE,
    TOUCHING,
    VX,
    VY,
    X,
    Y,
)
from physicsformer.mechanics.identify.clip import Clip
from physicsformer.mechanics.identify.kalman import Replay
from physicsformer.mechanics.identify.survey.meetings import SLACK
from physicsformer.mechanics.identify.tracks import Contacts, Record

STRAYED = 1.0  # widths
PLAIN_KINK = 0.03  # a change of velocity that something must have caused, as a share of the top speed


def record_states(clip: Clip, replayed: Replay, gravity: float) -> Record:
    """The filter knows the physics but only the past, and the smooth pieces the reverse. The surer of them counts."""
    tracks, states, steps = clip.tracks, replayed.states, np.arange(len(clip.tracks.times))[:, None]
    smooth = (tracks.variance < replayed.variance[..., 0]) & ~np.isnan(states[..., X])
    smooth[-1] &= tracks.variance[-1] == 0  # at the end, the filter has seen all that the pieces have
    held = (steps >= tracks.spans[:, 0]) & (steps < np.minimum(clip.free, tracks.spans[:, 1]))
    states[held], smooth = 0, smooth | held
    for objects, during, _ in clip.soft_steps:
        smooth[during, objects] = True
    for d in range(SPIN + 1):
        np.copyto(states[..., d], tracks.states[..., d], where=smooth & clip.angled if d in (ANGLE, SPIN) else smooth)
    states[smooth & (tracks.variance == 0), ROLL_X:] = 0
    variance = replayed.variance.clip(min=0)
    variance[smooth, 0] = tracks.variance[smooth]

    # What is dropped, or hit at once, shows too few rows at rest for a piece of their own.
    first_rows = clip.scene.frame_times[:2] / clip.units.time
    falling = ~tracks.riding[0] & ~np.isin(np.arange(len(clip.free)), list(clip.findings.tethers))
    doubt = np.maximum(2.5 * np.sqrt(variance[0, :, 0]), 0.75 * abs(gravity) * np.ptp(first_rows) * falling)
    resting = np.hypot(states[0, :, VX], states[0, :, VY]) < doubt
    states[0, resting, VX:], variance[0, resting] = 0, 0
    pockets = np.array([clip.findings.swallowed.get(i, (0, -1))[1] for i in range(len(clip.free))])
    return Record(states, np.sqrt(variance), tracks.spans, clip.free, pockets)


def record_contacts(clip: Clip, replayed: Replay) -> Contacts:
    tracks, touching, objects = clip.tracks, replayed.touching, len(clip.scene.bodies)
    doubt = doubt_in_steps(clip)
    if clip.contacts is None:
        _drop_strays(clip, replayed, touching)
        _time_hard_hits(clip, touching, doubt)
        _add_soft_hits(clip, touching)
        _explain_kinks(clip, touching, doubt)
    else:
        touching[..., :objects] = HITTING * clip.contacts
    near = touching[..., :objects] > 0
    for pair, during, _ in (own for own in clip.soft_steps if len(own[0]) > 1):
        near[during, pair[0], pair[1]] = near[during, pair[1], pair[0]] = True
    if clip.findings.gravity:
        _drop_hops(clip, touching, doubt)
        near |= near_pairs(clip.shapes, _present_states(clip), 0.01 + 3 * tracks.noise) & (
            clip.pairs[:, :objects, SURFACE] != GHOST
        )
    return Contacts(touching, maximum_filter1d(near, 2 * doubt + 1, axis=0))


def doubt_in_steps(clip: Clip) -> int:
    """A hit lies somewhere between two rows."""
    frames = (~np.isnan(clip.tracks.rows[..., X]).all(axis=1)).sum()
    return math.ceil(min(max(len(clip.tracks.times) - 1, 1) / max(frames - 1, 1), 1 / STEP / clip.pace)) + 1


def _present_states(clip: Clip) -> np.ndarray:
    steps, (first, last) = np.arange(len(clip.tracks.times))[:, None], clip.tracks.spans.T
    return np.where(((steps >= first) & (steps < last))[..., None], clip.tracks.states, np.nan)


def _drop_strays(clip: Clip, replayed: Replay, touching: np.ndarray) -> None:
    """An object that the replay has carried far from its track touches nothing there."""
    strayed = np.linalg.norm(replayed.states[..., X : Y + 1] - clip.tracks.states[..., X : Y + 1], axis=-1) > STRAYED
    touching[strayed] = 0
    touching[..., : strayed.shape[1]] *= ~strayed[:, None]


def _time_hard_hits(clip: Clip, touching: np.ndarray, doubt: int) -> None:
    """With a wrong size, the replay hits early or late. The turn in the track says when."""
    meetings, reach = clip.findings.meetings, math.ceil(1 / STEP / clip.pace)
    for i, k, time, *_ in (own for own in meetings if not own.duration):
        turns = np.array([clip.step_at(own.time) for own in meetings if {i, k} == set(own[:2])])
        step = int(np.clip(clip.step_at(time), 1, len(touching) - 1))
        hits = np.flatnonzero(touching[: step + reach, i, k] == HITTING)
        hits = hits[(hits > step - reach) & (np.abs(hits[:, None] - turns).min(axis=1) > doubt)]
        if len(hits) and hits[0] < step:
            _put_hit(touching, i, k, int(hits[0]), step)


def _add_soft_hits(clip: Clip, touching: np.ndarray) -> None:
    soft = [own for own in clip.findings.meetings if own.duration]
    for (i, k, *_), (_, during, middle) in zip(soft, clip.soft_steps, strict=True):
        _put_hit(touching, i, k, during.start, middle)


def _put_hit(touching: np.ndarray, i: int, k: int, since: int, step: int) -> None:
    """They hit at `step`, and have not touched `since`. A fixed body has no row of its own."""
    for pair in [(i, k), (k, i)] if k < touching.shape[1] else [(i, k)]:
        touching[since:step, *pair], touching[step, *pair] = 0, HITTING


def _drop_hops(clip: Clip, touching: np.ndarray, doubt: int) -> None:
    """Noise makes the replay hop on its supports. Only what bends a track is a hit."""
    bent = np.linalg.norm(clip.replayed.kinks, axis=-1) > PLAIN_KINK * clip.pace / 2
    bent = maximum_filter1d(bent, 4 * doubt + 1, axis=0)
    bent[-doubt:] |= ~clip.tracks.riding[-doubt:] & (clip.tracks.variance[-doubt:] > 0)
    either = np.repeat(bent[..., None], touching.shape[2], axis=2)
    either[..., : bent.shape[1]] |= bent[:, None]
    either[..., bent.shape[1] :] &= ~(
        minimum_filter1d(clip.tracks.riding, 2 * doubt + 1, axis=0)[..., None]
        & _supports(touching, bent.shape[1], doubt)
    )
    touching[(touching == HITTING) & ~either] = TOUCHING


def _supports(touching: np.ndarray, objects: int, doubt: int) -> np.ndarray:
    """[S, N, fixed bodies]: those that an object touches for most of the time about each step."""
    return uniform_filter1d((touching[..., objects:] > 0).astype(np.float32), 6 * doubt + 1, axis=0) > 0.6


def _explain_kinks(clip: Clip, touching: np.ndarray, doubt: int) -> None:
    """Where a track bends and the replay saw no contact, mark the nearest shape that could have pushed it that way."""
    tracks, objects, kinks = clip.tracks, len(clip.free), clip.replayed.kinks[:-1, :, X : Y + 1]
    sizes, states = np.linalg.norm(kinks, axis=-1), _present_states(clip)
    for s, i in np.argwhere((sizes > PLAIN_KINK * clip.pace) & (np.arange(len(kinks))[:, None] >= clip.free)).tolist():
        window = slice(max(s - doubt, 0), s + doubt + 2)
        if (touching[window, i] == HITTING).any():
            continue
        margin = SLACK + 4 * tracks.noise + (math.hypot(*tracks.states[s, i, VX : VY + 1]) + sizes[s, i]) * STEP / 2
        found = np.vstack([contacts_of(clip.shapes, own, i, margin) for own in states[window]])
        found = found[found[:, NORMAL_X : NORMAL_Y + 1] @ kinks[s, i] > 0.6 * sizes[s, i]]
        if len(found):
            k = clip.shapes.owners[int(found[found[:, GAP].argmin(), SECOND])]
            if not touching[window, i, k].any() and clip.pairs[i, k, SURFACE] != GHOST:
                touching[s + 1, i, k] = touching[(s + 1, k, i) if k < objects else (s + 1, i, k)] = HITTING
