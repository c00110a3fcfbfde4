"""A simulated camera and tracker: what a user would measure of a scene, errors included.

CLEVRER's camera looks along -x, so an object hides those of smaller x. A track is the centroid of an object's
visible part, and a half-hidden object therefore seems to move away, most of all just when two objects touch.
"""

from dataclasses import dataclass, replace

import numpy as np

from physicsformer.data.scene import Body, Scene, View, motion_from_tracks

IMAGE_SIZE = np.array([480, 320])
IMAGE_TO_FLOOR = np.array(
    [[-1.11599e-05, 0.0392594, -5.51662], [0.0184334, 6.74925e-06, -4.40849], [1.36284e-05, 0.0069484, 1]]
)
FLOOR_TO_IMAGE = np.linalg.inv(IMAGE_TO_FLOOR)
NEAREST_X = 4.0  # the lens is at x = 5.65, where the projection breaks down; nothing past 2.52 is in view
OUTLINE = {"sphere": 1.0, "cube": 1.35, "cylinder": 1.15, "wedge": 1.15}  # radius in the image, in extents

_k = np.arange(160) + 0.5
_DISC = np.sqrt(_k / len(_k))[:, None] * np.c_[np.cos(_k * 2.399963), np.sin(_k * 2.399963)]  # a sunflower's seeds
_DISC -= _DISC.mean(axis=0)


@dataclass(frozen=True)
class Sighting:
    """How CLEVRER's camera sees N objects over T frames."""

    shift: np.ndarray  # [T, N, 2], from the true floor position to that of the visible part's centroid
    visible: np.ndarray  # [T, N], the share that no nearer object covers
    framed: np.ndarray  # [T, N], whether the object is wholly inside the image


def sight(tracks: np.ndarray, bodies: tuple[Body, ...]) -> Sighting:
    """Draw each object at `tracks` [T, N, 2] as a disc in the image, nearer ones on top."""
    tracks = np.minimum(tracks, [NEAREST_X, np.inf])
    centres = _project(FLOOR_TO_IMAGE, tracks)
    pixels_per_unit = np.linalg.norm(_project(FLOOR_TO_IMAGE, tracks + np.array([0, 1])) - centres, axis=-1)
    radii = pixels_per_unit * [OUTLINE[body.shape] * body.extents[0] for body in bodies]
    framed = ((centres > radii[..., None]) & (centres < IMAGE_SIZE - radii[..., None])).all(axis=-1)

    apart = np.linalg.norm(centres[:, :, None] - centres[:, None], axis=-1)
    covered_by = (apart < radii[:, :, None] + radii[:, None]) & (tracks[:, :, None, 0] < tracks[:, None, :, 0])
    frame, body = np.nonzero(covered_by.any(axis=-1))
    points = centres[frame, body, None] + radii[frame, body, None, None] * _DISC
    offsets = points[:, :, None] - centres[frame, None]
    inside = offsets[..., 0] ** 2 + offsets[..., 1] ** 2 < radii[frame, None] ** 2
    shown = ~(inside & covered_by[frame, body, None]).any(axis=-1)
    weights = shown + 1e-9
    centroids = (points * weights[..., None]).sum(axis=1) / weights.sum(axis=1, keepdims=True)

    shift, visible = np.zeros(tracks.shape), np.ones(tracks.shape[:2])
    shift[frame, body] = _project(IMAGE_TO_FLOOR, centroids) - tracks[frame, body]
    visible[frame, body] = shown.mean(axis=1)
    return Sighting(shift, visible, framed)


def film(scene: Scene, view: View, rng: np.random.Generator) -> Scene:
    """What is known of the true `scene` from `view`. Mass, friction and restitution never are."""
    bodies = tuple(body.as_seen() for body in scene.bodies)
    if view == "exact":
        return replace(scene, bodies=bodies)
    tracks = scene.tracks
    if view == "clevrer":
        sighting = sight(tracks, bodies)
        tracks, seen = tracks + sighting.shift, sighting.framed & (sighting.visible >= 0.2)
        noise = rng.uniform(0.002, 0.008)
    else:
        seen = np.abs(tracks).max(axis=-1) < rng.uniform(3, 12)
        noise = 10 ** rng.uniform(-4, -2)
    tracks = tracks + rng.normal(0, 0.012, tracks.shape[1:]) + noise * rng.standard_t(3, tracks.shape)
    seen &= rng.random(seen.shape) > 0.01
    if rng.random() < 0.1:  # a slower camera
        seen[np.arange(len(seen)) % rng.integers(2, 4) > 0] = False
    motion = motion_from_tracks(np.where(seen[..., None], tracks, np.nan), bodies)
    return replace(scene, bodies=bodies, motion=motion, view=view)


def draw_view(rng: np.random.Generator) -> View:
    """The mix of views that models train on."""
    draw = rng.random()
    return "clevrer" if draw < 0.7 else "overhead" if draw < 0.88 else "exact"


def _project(homography: np.ndarray, points: np.ndarray) -> np.ndarray:
    mapped = points @ homography[:, :2].T + homography[:, 2]
    return mapped[..., :2] / mapped[..., 2:]
