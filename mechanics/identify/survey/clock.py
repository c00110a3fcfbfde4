"""Time stamps that were rounded when they were written."""

from dataclasses import replace

import numpy as np

from physicsformer.data.scene import Scene

RATES = (24, 25, 30000 / 1001, 30, 48, 50, 60000 / 1001, 60, 90, 100, 120, 240)  # of cameras, for tracks with gaps
FEWEST_FRAMES = 8


def with_even_times(scene: Scene) -> Scene:
    """Where a steady camera's times would round to the scene's, those take their place."""
    times = scene.frame_times
    if scene.times is None or len(times) < FEWEST_FRAMES:
        return scene
    last_digit = next((q for q in (0.1, 0.01, 0.001) if np.allclose(times / q, np.rint(times / q), 0, 1e-3)), None)
    for interval in (times[-1] / (len(times) - 1), *(1 / rate for rate in RATES)) if last_digit else ():
        frames = np.rint((times - np.median((times + interval / 2) % interval - interval / 2)) / interval)
        if last_digit and interval > 1.2 * last_digit and (np.diff(frames) > 0).all():
            fitted = np.polyval(np.polyfit(frames, times, 1), frames)
            if np.ptp(times - fitted) < 1.05 * last_digit:
                even = fitted - fitted[0]
                return scene if np.allclose(even, times, 0, 1e-3 * interval) else replace(scene, times=even)
    return scene
