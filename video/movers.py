"""With no click: compact things that are in some frames and not in others, and that then prove to travel."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from physicsformer.data.limits import MAX_OBJECTS
from physicsformer.data.perspective import project
from physicsformer.data.readers.description import ObjectEntry
from physicsformer.video.background import Background
from physicsformer.video.film import Film
from physicsformer.video.pixels import distance
from physicsformer.video.shapes import Shape
from physicsformer.video.tracking import enlarging, read_background, track

COLORS = {
    "white": (235, 235, 225),
    "grey": (135, 135, 135),
    "black": (25, 25, 25),
    "red": (190, 35, 40),
    "orange": (230, 125, 35),
    "yellow": (225, 205, 60),
    "green": (45, 135, 65),
    "blue": (40, 80, 185),
    "purple": (115, 55, 150),
    "pink": (235, 145, 170),
    "brown": (115, 70, 40),
}


@dataclass(frozen=True)
class _Blob:
    frame: int
    shape: Shape
    color: np.ndarray
    clarity: float

    def is_like(self, other: "_Blob") -> bool:
        return bool(distance(self.color, other.color) < 70 and 0.55 < self.shape.radius / other.shape.radius < 1.8)


def find_movers(film: Film) -> list[ObjectEntry]:
    """A click on each, with a name from its colour."""
    background = read_background(film, set(), lambda share: None)
    blobs = [
        blob
        for frame in list(background.samples)[:: 1 + (len(background.samples) > 12)]
        for blob in _blobs(background, frame)
    ]
    chosen = _one_of_each(blobs)[:MAX_OBJECTS]
    clicks = [project(enlarging(film) @ background.drift[blob.frame], blob.shape.center).round(1) for blob in chosen]
    entries = [
        ObjectEntry(object=_color_name(blob.color), at=tuple(at), frame=blob.frame)
        for blob, at in zip(chosen, clicks, strict=True)
    ]
    if not entries:
        return []
    tracks = track(film, entries)
    travels = np.hypot(*(np.nanmax(tracks.positions, axis=0) - np.nanmin(tracks.positions, axis=0)).T)
    seen = (~np.isnan(tracks.positions[..., 0])).sum(axis=0)
    real = (travels > 2 * tracks.radii[0]) & (seen >= min(max(4, film.frames / 5), 15)) & ~tracks.unclear
    entries = [entry for entry, is_real in zip(entries, real, strict=True) if is_real]
    totals, counts = Counter(entry.object for entry in entries), Counter[str]()
    for k, entry in enumerate(entries):
        counts[color := entry.object] += 1
        name = f"{color} object" + f" {counts[color]}" * (totals[color] > 1)
        entries[k] = entry.model_copy(update={"object": name})
    return entries


def _blobs(background: Background, frame: int) -> list[_Blob]:
    """An object that rests for long is in the plate, so the first and last frames are compared too."""
    image, (first, *_, last) = background.samples[frame], background.samples.values()
    found: list[_Blob] = []
    for other in (background.plate, first, last):
        change = distance(image, other)
        labels, _ = ndimage.label(change > 2.2 * background.tolerance)
        areas = np.bincount(labels.ravel())
        for label, box in enumerate(ndimage.find_objects(labels), 1):
            inside = all(side.start > 0 and side.stop < size for side, size in zip(box, labels.shape, strict=True))
            if inside and 20 < areas[label] < labels.size / 12:  # an arm comes in from the picture's edge
                own = labels[box] == label
                mask = ndimage.binary_fill_holes(own & (change[box] > 0.35 * np.quantile(change[box][own], 0.9)))
                blob = _blob(frame, image, other, mask, np.array([box[1].start, box[0].start]))
                if blob and all(known.shape.depths(blob.shape.center) < 0 for known in found):
                    found.append(blob)
    return found


def _blob(frame: int, image: np.ndarray, other: np.ndarray, mask: np.ndarray, corner: np.ndarray) -> _Blob | None:
    depths = ndimage.distance_transform_edt(np.pad(mask, 1))[1:-1, 1:-1]
    points = np.argwhere(depths > 0.4 * depths.max())[:, ::-1] + corner
    if depths.max() < 2.2:
        return None
    body = np.argwhere(ndimage.distance_transform_edt(depths <= 0.5 * depths.max()) * mask <= 0.7 * depths.max())
    body = body[mask[body[:, 0], body[:, 1]]][:, ::-1] + corner
    slack = 1 + 0.08 * depths.max()
    shape = max(Shape.around(body.astype(float))[:2], key=lambda each: each.support(image, slack))
    clarity = shape.support(image, slack)
    if clarity < max(0.5, shape.support(other, slack) + 0.15) or shape.outer_radius > 6 * shape.inner_radius:
        return None  # where the other frame has the edges, this is only the place that something has left
    return _Blob(frame, shape, np.median(image[points[:, 1], points[:, 0]], axis=0), clarity)


def _one_of_each(blobs: list[_Blob]) -> list[_Blob]:
    """Look-alikes can be counted only where they are seen together, so each kind is taken from a single frame."""
    chosen: list[_Blob] = []
    while blobs:
        clearest = max(blobs, key=lambda blob: blob.clarity)
        kind = [blob for blob in blobs if blob.is_like(clearest)]
        clarity: Counter[int] = Counter()
        for blob in kind:
            clarity[blob.frame] += round(100 * blob.clarity**3)
        chosen += [blob for blob in kind if blob.frame == clarity.most_common(1)[0][0] and len(clarity) > 1]
        blobs = [blob for blob in blobs if not blob.is_like(clearest)]
    return chosen


def _color_name(color: np.ndarray) -> str:
    return min(COLORS, key=lambda name: float(distance(np.array(COLORS[name]), color)))
