"""Frames that repeat the one before. A converter adds them to raise the frame rate, and a camera when it stalls."""

import numpy as np
from scipy import ndimage

REACH = 4  # frames on each side in which there must be motion
REGULAR = 13  # frames from one of a converter's repeats to the next, at most


def repeated(changes: np.ndarray) -> np.ndarray:
    """[T]: whether each is a repeat, from how many of its pixels differ from the last frame's."""
    padded = np.pad(changes.astype(float), REACH, mode="reflect")
    most = ndimage.maximum_filter1d(padded, REACH - 1)
    around = np.minimum(most[REACH - 2 : -REACH - 2], most[REACH + 2 : len(padded) - REACH + 2])
    return may_repeat(changes, around) & (np.arange(len(changes)) > 0)


def may_repeat(changes: np.ndarray, usual: np.ndarray) -> np.ndarray:
    return (changes <= 0.04 * usual) & (usual >= 15)


def true_times(times: np.ndarray, repeats: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Converted frames were evenly spaced, but a stalled camera's times are right: the smoother motion tells which."""
    even, at = times.copy(), np.flatnonzero(repeats)
    for run in np.split(at, np.flatnonzero(np.diff(at) > REGULAR) + 1):
        if len(run) > 2:
            period = round(np.diff(run).mean())
            span = np.arange(max(run[0] - period + 1, 0), min(run[-1] + period, len(times)))
            new = span[~repeats[span]]
            even[span] = np.interp(span, new, np.linspace(times[new[0]], times[new[-1]], len(new)))

    def roughness(clock: np.ndarray) -> float:
        velocities = np.diff(positions[~repeats], axis=0) / np.diff(clock[~repeats])[:, None, None]
        return float(np.nansum(np.abs(np.diff(velocities, axis=0))))

    return even if (np.diff(even[~repeats]) > 0).all() and roughness(even) < 0.9 * roughness(times) else times
