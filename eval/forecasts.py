"""How far a forecast misses, on clips that are cut short. It needs no labels.

Shapes: N objects.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from physicsformer.data.scene import Scene

CUTS = (0.2, 0.35, 0.5, 0.7)  # as shares of the clip
LONGEST = 1.0  # seconds ahead; less in a short clip
MOVED = 0.8  # widths, for an object's forecast to count

Forecaster = Callable[[Scene, float], np.ndarray]  # from a clip and seconds, to positions [N, 2] in the user's units


def part_of(scene: Scene, start: int, stop: int) -> Scene:
    """The frames from `start` up to `stop`."""
    return replace(
        scene,
        motion=scene.motion[start:stop],
        first_frame=scene.first_frame + start,
        times=None if scene.times is None else scene.times[start:stop] - scene.times[start],
        angles=None if scene.angles is None else scene.angles[start:stop],
    )


def seconds_ahead(scene: Scene) -> float:
    return min(LONGEST, (1 - CUTS[-1]) * scene.duration)


def misses(scene: Scene, forecast: Forecaster) -> Iterator[float]:
    """In the user's units, for each cut and each object that then moves."""
    seconds, widths = seconds_ahead(scene), 2 * scene.scale * np.array([body.extents[0] for body in scene.bodies])
    for stop in np.searchsorted(scene.frame_times, np.multiply(CUTS, scene.duration), side="right").tolist():
        clip = part_of(scene, 0, stop)
        now, later = (_places(scene, clip.duration + ahead) for ahead in (0, seconds))
        if stop > 2 and (moved := np.linalg.norm(later - now, axis=1) > MOVED * widths).any():
            found = np.linalg.norm(forecast(clip, seconds) - later, axis=1)
            yield from found[moved & ~np.isnan(found)].tolist()


def straight_on(clip: Scene, seconds: float) -> np.ndarray:
    """The baseline: each object keeps the velocity of its last few rows."""
    span = min(4 * clip.frame_time, clip.duration)
    earlier, now = (_places(clip, time, hold=True) for time in (clip.duration - span, clip.duration))
    return now + (now - earlier) * seconds / span


def _places(scene: Scene, time: float, hold: bool = False) -> np.ndarray:
    """Between rows. Beyond an object's rows it is NaN, unless they `hold`."""
    places, beyond = np.full((len(scene.bodies), 2), np.nan), None if hold else np.nan
    for place, track in zip(places, scene.tracks.swapaxes(0, 1), strict=True):
        if (seen := ~np.isnan(track[:, 0])).any():
            place[:] = [np.interp(time, scene.frame_times[seen], axis, beyond, beyond) for axis in track[seen].T]
    return scene.in_source_units(places)
