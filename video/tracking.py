"""From clicks to tracks, in two passes over the film: one for its background, and one for what differs from that.

Only a few frames are ever held. Of the others, a few detections each are kept, and linked at the end.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from physicsformer.data.perspective import project
from physicsformer.data.readers.description import ObjectEntry
from physicsformer.video import repeats
from physicsformer.video.background import Background, sampled_frames
from physicsformer.video.beam import UNSEEN
from physicsformer.video.cleaning import Cleaner
from physicsformer.video.detection import SCORE, XY
from physicsformer.video.film import Film
from physicsformer.video.follower import CLEAR, Follower, clicks_of
from physicsformer.video.linking import Linker
from physicsformer.video.matching import ANGLE
from physicsformer.video.pixels import changed_pixels
from physicsformer.video.shapes import Shape
from physicsformer.video.tracks import FilmTracks

LARGEST_SIDE = 1280  # pixels; a larger film is shrunk by a whole factor
FIRST_PASS = 0.3  # of the work

Progress = Callable[[float], object]


def shrink_of(film: Film) -> int:
    return math.ceil(max(film.width, film.height) / LARGEST_SIDE)


def enlarging(film: Film) -> np.ndarray:
    """[3, 3], from the pixels that are worked on to the film's."""
    x, y = (side / (side // shrink_of(film)) for side in (film.width, film.height))
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])


def track(film: Film, objects: Sequence[ObjectEntry], on_progress: Progress = lambda share: None) -> FilmTracks:
    clicked = {frame for entry in objects for frame, click in clicks_of(entry).items() if click.at}
    background = read_background(film, clicked, lambda share: on_progress(FIRST_PASS * share))
    followers = [Follower(entry, background, enlarging(film), film.frames) for entry in objects]
    _prepare(followers, background)
    scan = _scan(film, background, followers, lambda share: on_progress(FIRST_PASS + (1 - FIRST_PASS) * share))
    repeated = repeats.repeated(scan.changes)
    repeated[list(clicked)] = False
    poses = _linked(followers, film.times, repeated)
    to_film, shrink = enlarging(film), shrink_of(film)
    bodies = [follower.body(poses[:, i]) for i, follower in enumerate(followers)]
    return FilmTracks(
        names=tuple(entry.object for entry in objects),
        times=repeats.true_times(film.times, repeated, poses[..., XY]),
        positions=project(to_film, poses[..., XY]),
        radii=np.tile([shrink * body.radius for body in bodies], (film.frames, 1)),
        angles=np.stack([_unwound(poses[:, i, ANGLE], followers[i].frame, body) for i, body in enumerate(bodies)], 1),
        outlines=tuple(None if body.round else shrink * body.outline for body in bodies),
        drift=to_film @ scan.drift @ np.linalg.inv(to_film),
        repeats=repeated,
        unsteady=scan.unsteady,
        unclear=np.array([follower.extent.score < CLEAR for follower in followers]),
    )


def read_background(film: Film, also: set[int], on_progress: Progress) -> Background:
    def images() -> Iterator[tuple[int, np.ndarray]]:
        for number, image in film.numbered(voters | also, shrink_of(film)):
            on_progress(number / film.frames)
            yield number, image

    voters = sampled_frames(film.frames)
    return Background.of(images(), voters)


def _prepare(followers: list[Follower], background: Background) -> None:
    """The plate, the shapes and the detectors each need the others, so they are improved in turn."""
    cleaner = Cleaner(background)
    for follower in followers:
        cleaner.cover_resting(follower.shape, background.samples[follower.frame])
    cleaner.repaint()
    for follower in followers:
        follower.survey(background, cleaner)
    cleaner.repaint()
    for follower in followers:
        follower.reshape(background, cleaner)
    cleaner.repaint()
    for follower in followers:
        follower.learn(background)


@dataclass(frozen=True)
class _Scan:
    drift: np.ndarray
    unsteady: np.ndarray
    changes: np.ndarray  # how many pixels of each frame differ from the last frame's


def _scan(film: Film, background: Background, followers: list[Follower], on_progress: Progress) -> _Scan:
    scan = _Scan(np.tile(np.eye(3), (film.frames, 1, 1)), np.zeros(film.frames, bool), np.zeros(film.frames, int))
    steadier, plate, tolerance = background.steadier, background.plate, background.tolerance
    last, plain, step = plate, np.full_like(tolerance, 24), float(np.median(np.diff(film.times)))
    for t, raw in film.numbered(range(film.frames), shrink_of(film)):
        on_progress(t / film.frames)
        scan.changes[t], last = len(changed_pixels(raw, last, plain)), raw
        changed = background.changed(image := steadier.steadied(raw))
        scan.drift[t], scan.unsteady[t] = steadier.homography, not steadier.found and len(changed) > tolerance.size / 8
        is_new = t < 2 or not repeats.may_repeat(scan.changes[t], scan.changes[max(t - 3, 1) : t].max())
        for follower in () if scan.unsteady[t] else followers:
            follower.look(t, float(film.times[t]) / step, 1 / step, (image, plate, changed), is_new)
    return scan


def _linked(followers: list[Follower], times: np.ndarray, repeated: np.ndarray) -> np.ndarray:
    """[T, N, 6] detections. Where two objects take one place, the one that matches worse is linked again without it."""
    kept, step = np.flatnonzero(~repeated), float(np.median(np.diff(times)))

    def path(follower: Follower) -> np.ndarray:
        anchors = {int(np.searchsorted(kept, frame)): pick for frame, pick in follower.anchors().items()}
        found = [follower.detections[t] for t in kept]
        linker = Linker([follower.candidates(t) for t in kept.tolist()], times[kept] / step, 1 / step)
        picks = linker.picks({frame: pick for frame, pick in anchors.items() if frame < len(kept)})
        poses = np.array([np.full(6, np.nan) if k == UNSEEN else own[k] for own, k in zip(found, picks, strict=True)])
        return poses[np.cumsum(~repeated) - 1]

    poses = np.stack([path(follower) for follower in followers], axis=1)
    for i, follower in enumerate(followers):
        for j, other in enumerate(followers):
            near = 0.7 * min(follower.shape.inner_radius, other.shape.inner_radius)
            clash = np.linalg.norm(poses[:, i, XY] - poses[:, j, XY], axis=1) < near
            if i != j and clash.any() and poses[clash, i, SCORE].mean() <= poses[clash, j, SCORE].mean():
                for t in np.flatnonzero(~np.isnan(poses[:, j, 0])):
                    own = follower.detections[t]
                    follower.detections[t] = own[np.linalg.norm(own[:, XY] - poses[t, j, XY], axis=1) >= near]
                poses[:, i] = path(follower)
    return poses


def _unwound(angles: np.ndarray, clicked: int, body: Shape) -> np.ndarray:
    """A box looks the same after half a turn, and a square after a quarter: take the least turn from frame to frame."""
    if body.round:
        return np.full_like(angles, np.nan)
    half, seen, angles = np.abs(body.outline).max(axis=0), ~np.isnan(angles), angles.copy()
    period = 2 * np.pi if body.kind == "polygon" else np.pi / 2 if half.max() < 1.15 * half.min() else np.pi
    angles[seen] = np.unwrap(angles[seen], period=period)
    return angles - period * np.round(np.nan_to_num(angles[clicked] - body.angle) / period)
