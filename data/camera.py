"""A simulated camera and tracker: what a user would measure of a scene, errors included.

CLEVRER's camera looks along -x, so an object hides those of smaller x. A track is the centroid of an object's
visible part, and a half-hidden object therefore seems to move away, most of all just when two objects touch.
"""

from dataclasses import dataclass, replace

import numpy as np

from physicsformer.data import table
from physicsformer.data.scene import Body, Scene, View, motion_from_tracks

IMAGE_SIZE = np.array([480, 320])
# The camera is 5 from the origin, looks down at it by 30 degrees, and has a 35 mm lens on a 32 mm sensor.
PITCH, FOCAL_LENGTH = np.radians(30), 480 * 35 / 32
LENS = 5 * np.array([np.cos(PITCH), 0, np.sin(PITCH)])
IMAGE_TO_FLOOR = np.array(
    [[-1.11599e-05, 0.0392594, -5.51662], [0.0184334, 6.74925e-06, -4.40849], [1.36284e-05, 0.0069484, 1]]
)
FLOOR_TO_IMAGE = np.linalg.inv(IMAGE_TO_FLOOR)
NEAREST_X = 4.0  # the lens is at x = 5.65, where the projection breaks down; nothing past 2.52 is in view
OUTLINE = {"sphere": 1.0, "cube": 1.35, "cylinder": 1.15, "wedge": 1.15}  # radius in the image, in extents

# Even points on the unit disc: a sunflower's seeds.
_DISC = np.sqrt((np.arange(160) + 0.5) / 160) * np.exp(2.399963j * np.arange(160))
_DISC -= _DISC.mean()


@dataclass(frozen=True)
class Projection:
    """How CLEVRER's camera sees N objects over T frames."""

    shift: np.ndarray  # [T, N, 2], from the true floor position to that of the visible part's centroid
    visible: np.ndarray  # [T, N], the share that no nearer object covers
    framed: np.ndarray  # [T, N], whether the object is wholly inside the image


def project(tracks: np.ndarray, bodies: tuple[Body, ...]) -> Projection:
    """Draw each object at `tracks` [T, N, 2] as a disc in the image, nearer ones on top."""
    tracks = np.minimum(tracks, [NEAREST_X, np.inf])
    centres = _apply_homography(FLOOR_TO_IMAGE, tracks)
    pixels_per_unit = np.linalg.norm(_apply_homography(FLOOR_TO_IMAGE, tracks + np.array([0, 1])) - centres, axis=-1)
    radii = pixels_per_unit * [OUTLINE.get(body.shape, 1.0) * body.extents[0] for body in bodies]
    framed = ((centres > radii[..., None]) & (centres < IMAGE_SIZE - radii[..., None])).all(axis=-1)

    # As complex numbers, with one row for each disc that covers part of another.
    spots = centres[..., 0] + 1j * centres[..., 1]
    towards = spots[:, None] - spots[:, :, None]
    covered_by = (np.abs(towards) < radii[:, :, None] + radii[:, None]) & (
        tracks[:, :, None, 0] < tracks[:, None, :, 0]
    )
    covered_by &= framed[..., None]
    t, i, j = np.nonzero(covered_by)
    inside = np.abs(_DISC - (towards[t, i, j] / radii[t, i])[:, None]) < (radii[t, j] / radii[t, i])[:, None]
    firsts = np.flatnonzero(np.diff(t * len(bodies) + i, prepend=-1))
    frame, body, shown = t[firsts], i[firsts], ~np.logical_or.reduceat(inside, firsts, axis=0)
    moved = radii[frame, body] * (shown * _DISC).sum(axis=1) / shown.sum(axis=1).clip(min=1)
    centroids = centres[frame, body] + np.stack([moved.real, moved.imag], axis=-1)

    shift, visible = np.zeros(tracks.shape), np.ones(tracks.shape[:2])
    shift[frame, body] = _apply_homography(IMAGE_TO_FLOOR, centroids) - tracks[frame, body]
    visible[frame, body] = shown.mean(axis=1)
    return Projection(shift, visible, framed)


def depths_in_view(places: np.ndarray, bodies: tuple[Body, ...]) -> np.ndarray:
    """[..., N]: how far objects at `places` [..., N, 2] would have to slide for no part to be in the picture."""
    ahead, down = -LENS / 5, np.array([np.sin(PITCH), 0, -np.cos(PITCH)])
    edges = zip((np.array([0, 1, 0]), down), IMAGE_SIZE / 2 / FOCAL_LENGTH, strict=True)
    inwards = np.array([ahead * opening + sign * axis for axis, opening in edges for sign in (1, -1)])
    level, upright = np.linalg.norm(inwards[:, :2], axis=1), np.abs(inwards[:, 2])
    by_shape = {"sphere": np.hypot(level, upright), "cube": level * 4 / np.pi + upright}  # a cube's is a mean over yaws
    half = table.OBJECT_SIZE / 2
    reach = half * np.array([by_shape.get(body.shape, level + upright) for body in bodies])
    margins = (half * inwards[:, 2] - inwards @ LENS + reach).T
    return np.minimum.reduce([(places @ inwards[k, :2] + margins[k]) / level[k] for k in range(len(inwards))])


def film(scene: Scene, view: View, rng: np.random.Generator) -> Scene:
    """What is known of the true `scene` from `view`. Mass, friction and restitution never are."""
    bodies = tuple(body.as_seen() for body in scene.bodies)
    if view == "exact":
        return replace(scene, bodies=bodies)
    tracks = scene.tracks
    if view == "clevrer":
        projection = project(tracks, bodies)
        tracks, seen = tracks + projection.shift, projection.framed & (projection.visible >= 0.2)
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


def _apply_homography(homography: np.ndarray, points: np.ndarray) -> np.ndarray:
    u, v, scale = homography[:, :2] @ points.reshape(-1, 2).T + homography[:, 2:]
    return np.stack([u / scale, v / scale], axis=-1).reshape(points.shape)
