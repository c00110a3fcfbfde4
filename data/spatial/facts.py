"""What each predicate means, as a margin by which a world's motion meets it. Labels and imagined worlds share this.

A margin is positive where the fact holds. One under 1 in size is too near its threshold to be asked about.

Shapes: W worlds, T frames, N objects, and the floor after them; P predicates.
"""

import numpy as np

from physicsformer.data import outlines, state
from physicsformer.data.scene import Scene
from physicsformer.data.schemas.layout import FRAME_TIME
from physicsformer.data.spatial import claims as c

FUTURE = 1.5  # s, for which a world runs on, where the scene does not say
STAGE = ((-3.0, -3.0), (3.0, -3.0), (3.0, 3.0), (-3.0, 3.0))  # m, what an object exits, where the scene has no bounds
CLEAREST = 4.0

MOVED = 0.03  # m
STILL, LATELY = 0.08, 6  # m/s, over so many frames
TOPPLED = np.radians(45)
APART = 5  # frames; a touch after so many without is a hit
SETTLED = 3  # a touch in these first frames was there from the start
OUTSIDE = 0.15  # m
SOONER = 3  # frames


def future_frames(scene: Scene) -> int:
    return max(round((FUTURE if scene.future is None else scene.future) / FRAME_TIME), 1)


def window(span: c.Span, clip_frames: int) -> slice:
    """The future starts from the clip's last frame."""
    return slice(clip_frames - 1 if span == "future" else 0, clip_frames if span == "clip" else None)


def margins(scene: Scene, motion: np.ndarray, touching: np.ndarray, frames: slice) -> np.ndarray:
    """[W, P, N, N], from `motion` [W, T, 1 + N, 13] and symmetric `touching` [W, T, 1 + N, 1 + N].

    A fact on one object is on the diagonal. All that makes no sense, or names an absent object, is NaN.
    """
    bodies, seen = scene.bodies[:-1], motion[:, frames, :-1]
    position, turn = seen[..., state.POSITION], seen[..., state.ORIENTATION]
    size, shape = np.array([np.mean(body.extents) for body in bodies]), np.array([body.shape for body in bodies])
    distance, lately = np.linalg.norm(position - position[:, :1], axis=-1), min(LATELY, position.shape[1] - 1)
    turned = 2 * np.arccos(np.abs((turn[:, -1] * turn[:, -1 - lately]).sum(axis=-1)).clip(max=1))
    creep = np.linalg.norm(position[:, -1] - position[:, -1 - lately], axis=-1) + size * turned * (shape != "sphere")
    heights = position[..., 2]
    moves = _ratio(distance.max(axis=1), MOVED, 2)
    topples = np.where(shape == "sphere", -CLEAREST, _ratio(_tilt(turn, shape == "cylinder"), TOPPLED, 1.3))
    hits, first = _hits(touching, frames)
    alone = {
        c.MOVES: moves,
        c.LANDS: hits[:, :-1, -1],
        c.FALLS: np.maximum(_ratio((np.maximum.accumulate(heights, axis=1) - heights).max(axis=1), size, 1.5), topples),
        c.TOPPLES: topples,
        c.STOPS: np.minimum(moves, -_ratio(creep / (max(lately, 1) * FRAME_TIME), STILL, 2.5)),
        **dict(zip(c.EXITS, _exits(position[..., :2], np.array(scene.bounds or STAGE)), strict=True)),
    }
    own, gone, landed = np.eye(len(bodies), dtype=bool), distance[:, -1, :, None], first[:, :-1, -1:]
    table = np.full((len(motion), len(c.PREDICATES), *own.shape), np.nan, np.float32)
    table[:, list(alone)] = np.where(own, np.stack(list(alone.values()), axis=1)[..., None], np.nan)
    further = (gone - gone.mT) / (0.05 + 0.1 * np.maximum(gone, gone.mT))
    paired = np.stack([hits[:, :-1, :-1], further, (landed.mT - landed) / SOONER], axis=1)
    table[:, [c.HITS, c.FURTHER, c.SOONER]] = np.where(own, np.nan, paired)
    absent = np.isnan(position[:, 0, :, 0])
    return np.where((absent[:, :, None] | absent[:, None])[:, None], np.nan, table.clip(-CLEAREST, CLEAREST))


def _ratio(amount: np.ndarray, threshold: float | np.ndarray, factor: float) -> np.ndarray:
    return np.log(amount / threshold + 1e-9) / np.log(factor)


def _tilt(turn: np.ndarray, rolls: np.ndarray) -> np.ndarray:
    """[W, N], the most that each turns from how it first stood. A cylinder that rolls about its axis does not tilt."""
    w, x, y, z = np.moveaxis(turn, -1, 0)
    up = np.stack([2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)], axis=-1).clip(-1, 1)
    leaning = np.arccos(up[..., 2])
    tilts = np.arccos((up * up[:, :1]).sum(axis=-1).clip(-1, 1))
    return np.where(rolls, np.abs(leaning - leaning[:, :1]), tilts).max(axis=1)


def _hits(touching: np.ndarray, frames: slice) -> tuple[np.ndarray, np.ndarray]:
    """For each pair: the margin of its clearest hit, and the frame of its first, or one long after the end."""
    count = touching.shape[1]
    start, stop, _ = frames.indices(count)
    t = np.arange(count, dtype=np.float32)[:, None, None]
    last = np.maximum.accumulate(np.where(touching, t, -np.inf), axis=1)
    apart = t[1:] - 1 - last[:, :-1]
    fresh = np.where(touching[:, 1:] & (t[1:] >= SETTLED), _ratio(apart, APART - 0.5, 1.8), -CLEAREST)
    inside = np.minimum(t[1:] - start - 0.5 if start else np.inf, stop - 0.5 - t[1:]) / 1.5
    clear = np.minimum(fresh, inside)
    return clear.max(axis=1), np.where(clear > 0, t[1:], 2 * count).min(axis=1)


def _exits(places: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """[4, W, N], of leaving by each side, from `places` [W, T, N, 2]."""
    corners = outlines.counter_clockwise(bounds)
    along = np.roll(corners, -1, axis=0) - corners
    outward = along[:, ::-1] * (1, -1) / np.linalg.norm(along, axis=1, keepdims=True)
    beyond, facing = (
        places @ outward.T - (outward * corners).sum(axis=1),
        (outward @ np.array(c.SIDES).T).argmax(axis=1),
    )
    past = np.stack([beyond.max(axis=-1, where=facing == side, initial=-1e3) for side in range(len(c.SIDES))])
    most = np.where(np.logical_or.accumulate(past.max(axis=0) < 0, axis=1), past.max(axis=0), -1e3)
    frame = np.where((most > 0).any(axis=1), (most > 0).argmax(axis=1), most.argmax(axis=1))
    then = np.take_along_axis(past, frame[None, :, None], axis=2)[:, :, 0]
    lead = np.stack([then[side] - np.delete(then, side, axis=0).max(axis=0) for side in range(len(then))])
    return np.minimum(most.max(axis=1), lead) / OUTSIDE
