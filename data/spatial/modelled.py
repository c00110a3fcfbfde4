"""A 3-D scene as the impulse head takes it: whole states at 60 Hz, under Earth's gravity, at a size that it knows.

Shapes: T frames, N bodies with the floor.
"""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.interpolate import make_interp_spline
from scipy.spatial.transform import Rotation, Slerp

from physicsformer.data import state
from physicsformer.data.scene import Forces, Scene
from physicsformer.data.schemas.layout import FRAME_TIME, GRAVITY
from physicsformer.data.spatial.facts import FUTURE, STAGE

KNOWN_SIZES, USUAL_SIZE = (0.05, 0.8), 0.2  # m, the mean half size of what moves
FITTED = 5  # frames, through which a parabola gives a velocity
UPRIGHT = (1.0, 0.0, 0.0, 0.0)


def similarity(scene: Scene) -> tuple[float, float]:
    """The factors on lengths and on times. A larger copy of a scene does just the same, only more slowly."""
    size = float(np.mean([scene.bodies[k].extents for k in scene.movable]))
    longer = 1.0 if KNOWN_SIZES[0] <= size <= KNOWN_SIZES[1] else USUAL_SIZE / size
    return longer, (longer * -scene.forces.gravity[2] / GRAVITY) ** 0.5


def as_modelled(scene: Scene) -> Scene:
    """Masses, frictions and restitutions that are unknown stay so."""
    (longer, slower), motion = similarity(scene), scene.motion.astype(float)
    motion[:, :-1, state.POSITION] *= longer
    motion[..., state.VELOCITY] *= longer / slower
    motion[..., state.SPIN] /= slower
    *objects, floor = scene.bodies
    bodies = [
        replace(body, extents=(longer * x, longer * y, longer * z)) for body in objects for x, y, z in [body.extents]
    ]
    times = scene.frame_times * slower
    wanted = times[-1] - FRAME_TIME * np.arange(max(int(times[-1] / FRAME_TIME + 1e-3), 1), -1, -1)
    tracks = [
        _whole(motion[:, k], times, wanted, body.extents[0] * (body.shape == "sphere"))
        for k, body in enumerate((*bodies, floor))
    ]
    return replace(
        scene,
        bodies=(*bodies, floor),
        motion=np.stack(tracks, axis=1).astype(np.float32),
        frame_time=FRAME_TIME,
        times=None,
        forces=Forces(gravity=(0.0, 0.0, -GRAVITY)),
        future=slower * (FUTURE if scene.future is None else scene.future),
        bounds=tuple((longer * x, longer * y) for x, y in scene.bounds or STAGE),
    )


def _whole(track: np.ndarray, times: np.ndarray, wanted: np.ndarray, radius: float) -> np.ndarray:
    """One body's `track` [T, 13] at the `wanted` times. A ball whose turning is unseen rolls on the floor."""
    seen = ~np.isnan(track[:, 0])
    track, times = track[seen], times[seen]
    if len(track) == 1:
        track, times = track.repeat(2, axis=0), np.r_[times - FRAME_TIME, times]
    wanted, turned = wanted.clip(times[0], times[-1]), ~np.isnan(track[:, state.ORIENTATION.start])
    turns = Rotation.from_quat(np.where(turned.all(), track[:, state.ORIENTATION], UPRIGHT), scalar_first=True)
    if np.isnan(track[:, state.VELOCITY]).any():
        track[:, state.VELOCITY] = _rates(track[:, state.POSITION], times)
    if np.isnan(track[:, state.SPIN]).any():
        steps = np.r_[np.zeros((1, 3)), (turns[1:] * turns[:-1].inv()).as_rotvec()]
        track[:, state.SPIN] = _rates(steps.cumsum(axis=0), times)
        if radius and not steps.any():
            rolls = track[:, state.POSITION][:, 2:] < 1.1 * radius
            track[:, state.SPIN] = np.cross((0, 0, 1 / radius), track[:, state.VELOCITY]) * rolls
    track[:, state.ORIENTATION] = 0
    found = make_interp_spline(times, track, k=1)(wanted)
    found[:, state.ORIENTATION] = Slerp(times, turns)(wanted).as_quat(scalar_first=True)
    return found


def _rates(values: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Of `values` [T, 3]. Each frame takes the parabola around it that fits best, and so none that spans a hit."""
    count = min(FITTED, len(times))
    moments, windows = sliding_window_view(times, count), sliding_window_view(values, count, axis=0).mT
    offsets = moments - moments.mean(axis=1, keepdims=True)
    powers = offsets[..., None] ** np.arange(3) * (np.arange(3) < count)
    fits = np.linalg.pinv(powers) @ windows
    misses = np.square(powers @ fits - windows).sum(axis=(1, 2))
    starts = (np.arange(len(times))[:, None] - np.arange(count)).clip(0, len(misses) - 1)
    best = starts[np.arange(len(times)), misses[starts].argmin(axis=1)]
    return fits[best, 1] + 2 * fits[best, 2] * (times - moments[best].mean(axis=1))[:, None]
