"""Taking objects out of the plate. One that rests for over half of the film is in the median, and would not be seen."""

from dataclasses import replace

import numpy as np

from physicsformer.video.background import Background
from physicsformer.video.detection import ANGLE, SCORE, XY, Detector
from physicsformer.video.pixels import colors_at, distance
from physicsformer.video.shapes import Shape


def erase_clicked(background: Background, frame: int, shape: Shape) -> None:
    """Where the plate has the object's colour, use the sample that is most like its surroundings, or else those."""
    plate, image, noise = background.plate, background.samples[frame], background.noise
    margin = 1.5 + 0.15 * shape.inner_radius
    points, normals = shape.rim()
    around = colors_at(plate, points + (margin + 1) * normals)
    usual = np.median(around, axis=0)
    at, depths = _pixels(shape, margin, plate)
    stays = distance(plate[at], image[at]) < np.maximum(noise, 0.4 * distance(image[at], usual))
    if (stays & (distance(image[at], usual) > 2 * noise))[depths > 0].mean() < 0.1:
        return
    samples = np.stack([sample[at] for sample in background.samples.values()])
    misses = distance(samples, usual)
    barest = samples[misses.argmin(axis=0), np.arange(len(depths))]
    uncovered = distance(barest, image[at]) > 2 * noise
    if uncovered[depths > 0].mean() < 0.5 or np.median(misses.min(axis=0)[depths > 0]) > 4 * noise:
        barest = np.where((misses.min(axis=0) < 2 * noise)[:, None], barest, usual)
    plate[at] = np.where((stays & ((depths > -1) | uncovered))[:, None], barest, plate[at])
    background.tolerance[at] = np.where(stays, round(1.2 * noise), background.tolerance[at])


def erase_resting(background: Background, detector: Detector, frames: list[int]) -> None:
    """Find what looks like the object in the plate but not in one of these frames, and paint it over from that."""
    plate, tolerance = background.plate, np.full_like(background.tolerance, round(1.3 * background.noise))
    for sample in (background.samples[frame] for frame in frames):
        for row in detector.detect(plate, sample, tolerance, background.changed(sample), np.zeros((0, 4))):
            shape = replace(detector.appearance.shape, center=row[XY], angle=row[ANGLE])
            slack = 1 + 0.1 * shape.radius
            if row[SCORE] > 0.4 and shape.support(plate, slack) > shape.support(sample, slack) + 0.12:
                at, _ = _pixels(shape, 2 + 0.4 * shape.inner_radius, plate)
                plate[at], background.tolerance[at] = sample[at], tolerance[at]


def _pixels(shape: Shape, margin: float, image: np.ndarray) -> tuple[tuple[np.ndarray, np.ndarray], np.ndarray]:
    """The rows and columns within `margin` of a shape, and how deep in it each lies."""
    low = np.maximum(shape.center - shape.outer_radius - margin, 0).astype(int)
    high = np.minimum(shape.center + shape.outer_radius + margin + 1, image.shape[1::-1]).astype(int)
    points = np.mgrid[low[0] : high[0], low[1] : high[1]].reshape(2, -1).T
    near = (depths := shape.depths(points)) > -margin
    return (points[near, 1], points[near, 0]), depths[near]
