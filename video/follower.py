"""All that is known of one object while its film is tracked, in the pixels that are worked on."""

import numpy as np

from physicsformer.data.perspective import project
from physicsformer.data.readers.description import Click, ObjectEntry
from physicsformer.video.appearance import Appearance
from physicsformer.video.background import Background
from physicsformer.video.beam import UNSEEN, Beam, Candidate
from physicsformer.video.cleaning import Cleaner
from physicsformer.video.detection import NOTHING, SCORE, SMEAR, XY, Detector, Seen
from physicsformer.video.extent import Extent, extent_at_click, extent_in_motion
from physicsformer.video.matching import ANGLE
from physicsformer.video.pixels import colors_at, distance
from physicsformer.video.shapes import Shape, rotation

CLEAR = 0.45  # the score of an extent that is believed
SURE = 0.45  # and of a detection in a sample
VIEWS = 9  # from which a shape is taken again


def clicks_of(entry: ObjectEntry) -> dict[int, Click]:
    """By frame, the first click first. A correction replaces an earlier click in its frame."""
    return {click.frame: click for click in (Click(frame=entry.frame, at=entry.at), *entry.corrections)}


class Follower:
    detector: Detector

    def __init__(self, entry: ObjectEntry, background: Background, to_film: np.ndarray, frames: int) -> None:
        self.clicks: dict[int, np.ndarray | None] = dict.fromkeys(clicks_of(entry))
        for frame, given in clicks_of(entry).items():
            if given.at:
                self.clicks[frame] = project(np.linalg.inv(to_film @ background.drift[frame]), np.array(given.at))
        self.frame, self.click = next((frame, at) for frame, at in self.clicks.items() if at is not None)
        self.extent = extent_at_click(background, self.frame, self.click)
        self.sized = entry.disc_radius is not None
        if entry.disc_radius:
            radius = entry.disc_radius / to_film[0, 0]
            center = self.shape.center if 0.7 < self.shape.radius / radius < 1.4 else self.click
            outline = np.array(entry.outline or ()) / to_film[0, 0]
            given_shape = Shape(kind="polygon", center=center, outline=outline) if entry.outline else None
            self.extent = Extent(given_shape or Shape.disc(center, max(radius, 2)), 1.0)
        self.sightings: dict[int, np.ndarray] = {}  # its best detection in each sample that has a sure one
        self.detections = [NOTHING] * frames
        self.beam: Beam | None = None  # from the latest click on; it tells the detector where to look hardest
        self.angle = 0.0  # when it was last seen

    @property
    def shape(self) -> Shape:
        return self.extent.shape

    def learn(self, background: Background) -> None:
        views = [(self.shape, background.samples[self.frame])]
        for frame, at in self.clicks.items():
            if at is not None and frame != self.frame and self.shape.round:
                views.append((Shape.disc(at, self.shape.radius), background.samples[frame]))
        appearance = Appearance.of(views, background.plate, background.noise)
        self.detector = Detector(appearance, background, background.samples[self.frame])

    def survey(self, background: Background, cleaner: Cleaner) -> None:
        """Look for it, and for its look-alikes, in each sample and in the plate."""
        self.learn(background)
        frames, plate = list(background.samples), background.plate
        for frame, sample in background.samples.items():
            found = self.detector.detect((sample, plate, changed := background.changed(sample)), None, thorough=False)
            for row in found[found[:, SCORE] > SURE]:
                self.sightings.setdefault(frame, row)
                cleaner.cover(frame, self.shape.posed(row))
            if frame in (self.frame, *frames[::6], frames[-1]):
                found = self.detector.detect((plate, sample, changed), None, thorough=False)
                for ghost in map(self.shape.posed, found[found[:, SCORE] > SURE]):
                    if _has_left(ghost, sample, background):
                        cleaner.cover_resting(ghost, plate)

    def reshape(self, background: Background, cleaner: Cleaner) -> None:
        """If it has been seen in several places, take its shape from those, which have less in common than it."""
        views = {self.frame: np.r_[self.shape.center, self.shape.angle, 1, 1]}
        for frame, row in sorted(self.sightings.items(), key=lambda pair: -pair[1][SCORE]):
            apart = min(np.linalg.norm(row[XY] - other[XY]) for other in views.values())
            if apart > 0.5 * self.shape.radius and len(views) < VIEWS:
                views.setdefault(frame, row)
        if self.sized or len(views) < 4:
            return
        old, found = self.shape, extent_in_motion(background, self.shape, views, self.click)
        if found.score > CLEAR and found.motion > 0.3:
            self.extent = found
            offset = (found.shape.center - old.center) @ rotation(-old.angle)
            for frame, row in self.sightings.items():
                pose = np.r_[old.posed(row).placed(offset), row[2] + found.shape.angle - old.angle, row[3]]
                cleaner.cover(frame, found.shape.posed(pose))

    def look(self, frame: int, time: float, frame_rate: float, seen: Seen, is_new: bool) -> None:
        """Detect it in the next frame. `time` is in frames, and `is_new` is false for what may be a repeat."""
        radius, expected = self.shape.radius, None
        if (click := self.clicks.get(frame)) is not None:
            at = self.shape.center if frame == self.frame else click
            self.beam, self.angle, is_new = Beam(complex(*at) / radius, time, frame_rate), self.shape.angle, False
        if self.beam:
            poses = [(radius * point.real, radius * point.imag, self.angle, 1) for point in self.beam.expected(time)]
            expected = np.reshape(poses, (-1, 4))
        found = self.detections[frame] = self.detector.detect(seen, expected)
        if self.beam and is_new:
            self.beam.add(time, self.candidates(frame))
            if (best := self.beam.paths[0]).frame == self.beam.frame:
                self.angle = found[best.pick, ANGLE]

    def candidates(self, frame: int) -> list[Candidate]:
        rows, radius = self.detections[frame].tolist(), self.shape.radius
        return [Candidate(complex(*row[XY]) / radius, row[SCORE], row[SMEAR]) for row in rows]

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
                self.detections[frame] = np.vstack([found, [*at, self.shape.angle if first else np.nan, 1, 1, 0]])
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


def _has_left(shape: Shape, sample: np.ndarray, background: Background) -> bool:
    """Whether the plate has a thing here that this sample lacks. A passer-by would change its surroundings too."""
    (points, normals), plate, slack = shape.rim, background.plate, 1 + 0.1 * shape.radius
    around = points + (2 + 0.5 * shape.inner_radius) * normals
    same = distance(colors_at(plate, around), colors_at(sample, around)) < 2 * background.noise
    return bool(same.mean() > 0.65 and shape.support(plate, slack) > shape.support(sample, slack) + 0.15)
