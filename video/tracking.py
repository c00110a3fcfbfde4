"""From clicks to tracks, in two passes over the film: one for its background, and one for what differs from that.

Only a few frames are ever held. Of the others, a few detections each are kept, and linked at the end.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from physicsformer.data.perspective import project
from physicsformer.data.readers.description import Click, ObjectEntry
from physicsformer.video import cleaning, repeats
from physicsformer.video.appearance import Appearance
from physicsformer.video.background import Background, sampled_frames
from physicsformer.video.detection import ANGLE, SCORE, XY, Detector
from physicsformer.video.extent import Extent, find_extent
from physicsformer.video.film import Film
from physicsformer.video.linking import UNSEEN, Linker
from physicsformer.video.pixels import changed_pixels
from physicsformer.video.shapes import Shape, rotation
from physicsformer.video.tracks import FilmTracks

LARGEST_SIDE = 1280  # pixels; a larger film is shrunk by a whole factor
CLEAR = 0.45  # the score of an extent that is believed
FIRST_PASS = 0.3  # of the work

Progress = Callable[[float], object]


def shrink_of(film: Film) -> int:
    return math.ceil(max(film.width, film.height) / LARGEST_SIDE)


def enlarging(film: Film) -> np.ndarray:
    """[3, 3], from the pixels that are worked on to the film's."""
    x, y = (side / (side // shrink_of(film)) for side in (film.width, film.height))
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])


def clicks_of(entry: ObjectEntry) -> dict[int, Click]:
    """By frame, the first click first. A correction replaces an earlier click in its frame."""
    return {click.frame: click for click in (Click(frame=entry.frame, at=entry.at), *entry.corrections)}


def track(film: Film, objects: Sequence[ObjectEntry], on_progress: Progress = lambda share: None) -> FilmTracks:
    clicked = {frame for entry in objects for frame, click in clicks_of(entry).items() if click.at}
    background = read_background(film, clicked, lambda share: on_progress(FIRST_PASS * share))
    followers = [_Follower(entry, film, background) for entry in objects]
    for follower in followers:
        cleaning.erase_clicked(background, follower.frame, follower.shape)
    for follower in followers:
        follower.learn(background)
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


class _Follower:
    """One object: its clicks and its shape, and then its detections in each frame."""

    detector: Detector

    def __init__(self, entry: ObjectEntry, film: Film, background: Background) -> None:
        self.clicks: dict[int, np.ndarray | None] = dict.fromkeys(clicks_of(entry))
        for frame, given in clicks_of(entry).items():
            if given.at:
                self.clicks[frame] = project(
                    np.linalg.inv(enlarging(film) @ background.drift[frame]), np.array(given.at)
                )
        self.frame, click = next((frame, at) for frame, at in self.clicks.items() if at is not None)
        self.extent = _as_given(find_extent(background, self.frame, click), entry, click, shrink_of(film))
        self.shape = self.extent.shape
        self.detections = [np.zeros((0, 4))] * film.frames

    def learn(self, background: Background) -> None:
        views = [(self.shape, background.samples[self.frame])]
        for frame, at in self.clicks.items():
            if at is not None and frame != self.frame and self.shape.round:
                views.append((Shape.disc(at, self.shape.radius), background.samples[frame]))
        self.detector = Detector(Appearance.of(views, background.plate, background.noise), background.plate.shape)
        image, frames = background.samples[self.frame], list(background.samples)
        self.detector.calibrate(image, background.plate, background.tolerance, background.changed(image))
        cleaning.erase_resting(background, self.detector, sorted({self.frame, *frames[::6], frames[-1]}))

    def anchors(self) -> dict[int, int]:
        """The detection that each click means. Where there is none, the click itself becomes one."""
        anchors = dict.fromkeys(self.clicks, UNSEEN)
        for frame, at in self.clicks.items():
            if at is None:
                continue
            first, found = frame == self.frame, self.detections[frame]
            at, reach = (self.shape.center, 0.6 * self.shape.radius) if first else (at, 1.2 * self.shape.outer_radius)
            misses = np.linalg.norm(found[:, XY] - at, axis=1)
            if not (misses < reach).any():
                self.detections[frame] = np.vstack([found, [*at, self.shape.angle if first else np.nan, 1]])
            anchors[frame] = int(misses.argmin()) if (misses < reach).any() else len(found)
        return anchors

    def body(self, poses: np.ndarray) -> Shape:
        """An ellipse is a disc that is seen at a slant, unless it is long just as blur would make it."""
        if self.shape.kind != "ellipse":
            return self.shape
        steps = np.diff(poses[max(self.frame - 1, 0) : self.frame + 2, XY], axis=0) @ rotation(-self.shape.angle)
        half = np.abs(self.shape.outline).max(axis=0)
        blurred = np.abs(np.nan_to_num(steps[:, half.argmax()])).max(initial=0) > 2 * np.ptp(half)
        return Shape.disc(self.shape.center, half.min() if blurred else half.max())


def _as_given(found: Extent, entry: ObjectEntry, click: np.ndarray, shrink: int) -> Extent:
    """A size that the user gave holds, about the middle of what was found if that is of much the same size."""
    if not (radius := entry.disc_radius):
        return found
    center = found.shape.center if 0.7 < found.shape.radius * shrink / radius < 1.4 else click
    if not entry.outline:
        return Extent(Shape.disc(center, max(radius / shrink, 2)), 1.0)
    return Extent(Shape(kind="polygon", center=center, outline=np.array(entry.outline) / shrink), 1.0)


@dataclass(frozen=True)
class _Scan:
    drift: np.ndarray
    unsteady: np.ndarray
    changes: np.ndarray  # how many pixels of each frame differ from the last frame's


def _scan(film: Film, background: Background, followers: list[_Follower], on_progress: Progress) -> _Scan:
    scan = _Scan(np.tile(np.eye(3), (film.frames, 1, 1)), np.zeros(film.frames, bool), np.zeros(film.frames, int))
    steadier, plate, tolerance = background.steadier, background.plate, background.tolerance
    last, plain = plate, np.full_like(tolerance, 24)
    for t, raw in film.numbered(range(film.frames), shrink_of(film)):
        on_progress(t / film.frames)
        scan.changes[t], last = len(changed_pixels(raw, last, plain)), raw
        changed = background.changed(image := steadier.steadied(raw))
        scan.drift[t], scan.unsteady[t] = steadier.homography, not steadier.found and len(changed) > tolerance.size / 8
        for follower in () if scan.unsteady[t] else followers:
            follower.detections[t] = follower.detector.detect(
                image, plate, tolerance, changed, follower.detections[t - 1]
            )
    return scan


def _linked(followers: list[_Follower], times: np.ndarray, repeated: np.ndarray) -> np.ndarray:
    """[T, N, 4] detections. Where two objects take one place, the one that matches worse is linked again without it."""
    kept, step = np.flatnonzero(~repeated), float(np.median(np.diff(times)))

    def path(follower: _Follower) -> np.ndarray:
        anchors = {int(np.searchsorted(kept, frame)): pick for frame, pick in follower.anchors().items()}
        found = [follower.detections[t] for t in kept]
        points = [own[:, XY] @ np.array([1, 1j]) / follower.shape.radius for own in found]
        linker = Linker(points, [own[:, SCORE] for own in found], times[kept] / step, 1 / step)
        picks = linker.picks({frame: pick for frame, pick in anchors.items() if frame < len(kept)})
        poses = np.array([np.full(4, np.nan) if k == UNSEEN else own[k] for own, k in zip(found, picks, strict=True)])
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
