"""Free flight under drag: how far and how fast a body goes in a straight line until something hits it."""

from functools import cache

import numpy as np

from physicsformer.data.scene import Body, Forces

_SPEEDS = np.geomspace(200, 1e-5, 4000)
_RISING = -_SPEEDS  # as np.interp needs


@cache
def _slowing(drag: float, floor_drag: float) -> tuple[np.ndarray, np.ndarray]:
    """The time and distance at which a body launched at the first of `_SPEEDS` passes each of them.

    The law depends on speed alone, so every flight is a stretch of this one.
    """
    middle = np.sqrt(_SPEEDS[1:] * _SPEEDS[:-1])
    durations = -np.diff(_SPEEDS) / np.maximum(drag * (middle + middle**2) + floor_drag, 1e-6 * middle)
    return np.cumsum(np.r_[0, durations]), np.cumsum(np.r_[0, durations * middle])


def glide(body: Body, forces: Forces, speed: np.ndarray | float, elapsed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distance covered and the speed reached `elapsed` time after `speed`. Negative times run backwards."""
    times, distances = _slowing(forces.drag, forces.floor_drag_on(body))
    start = np.interp(-speed, _RISING, times)
    covered = np.interp(start + elapsed, times, distances) - np.interp(start, times, distances)
    return covered, np.interp(start + elapsed, times, _SPEEDS)
