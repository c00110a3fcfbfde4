"""Where on the floor an object stands, and how a cube is turned, from the part of its outline that shows.

A mask's centroid moves when the object is partly hidden or partly out of the picture. Its edge does not: the ray
through each point of it grazes the solid. The pose is the one that makes those rays graze best.

Shapes: D detections, K points around each.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from physicsformer.data import table
from physicsformer.data.camera import FOCAL_LENGTH, LENS, PITCH
from physicsformer.data.masks.detections import HEIGHT, WIDTH, Detections

CENTRE = (WIDTH / 2 - 0.2, HEIGHT / 2 - 0.45)  # in the detector's masks
HALF = table.OBJECT_SIZE / 2

POINTS = 64
CONTACT = 3  # pixels: an edge this near another mask may be that of the other object
MARGINS = {"sphere": 0.5, "cube": -0.45, "cylinder": 0.2}  # pixels by which the detector's masks exceed the solid
SOFTNESS = (6.0, 3.0, 1.5, 1.0, 1.0)  # pixels; at each step of the fit, a larger miss counts for less and less
YAWS = np.linspace(0, np.pi / 2, 3, endpoint=False)  # from which a cube's fit starts
YAW_FRAMES = 1.2  # over which its yaw is smoothed


@dataclass(frozen=True)
class Rays:
    """Each as its shadow on the floor, while it passes between an object's top and its base. Places are x + iy."""

    middles: np.ndarray  # [D, K]
    headings: np.ndarray  # [D, K], of length 1
    slopes: np.ndarray  # [D, K], the sine of its angle with the floor
    pixels: np.ndarray  # [D, K], in a unit of length across it
    free: np.ndarray  # [D, K], whether the edge is the object's own there, and not another's or the picture's

    def of(self, rows: np.ndarray) -> "Rays":
        return Rays(*(part[rows] for part in vars(self).values()))

    @property
    def half_lengths(self) -> np.ndarray:
        return HALF * np.sqrt(1 / self.slopes**2 - 1)


@dataclass(frozen=True)
class Poses:
    places: np.ndarray  # [D], x + iy
    yaws: np.ndarray  # [D], which means nothing but for a cube
    doubts: np.ndarray  # [D], the standard error of the place, along the direction in which it is worst
    misses: np.ndarray  # [D], in pixels: how far the free edge lies from the solid's, on average


# How far each ray passes outside a solid, and the derivatives by its place (as x + iy) and its yaw.
Clearance = Callable[[Rays, np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray, np.ndarray]]


def cast_rays(found: Detections, objects: list[list[int]]) -> Rays:
    """Through the edge of every mask. Only the detections of `objects` can hide one another."""
    u, v = _edges(found)
    right, down = (u - CENTRE[0]) / FOCAL_LENGTH, (v - CENTRE[1]) / FOCAL_LENGTH
    across = down * np.sin(PITCH) - np.cos(PITCH) + 1j * right
    fall = np.sin(PITCH) + down * np.cos(PITCH)
    depths = (LENS[2] - HALF) / fall
    framed = (np.minimum(u, WIDTH - u) > 1.5) & (np.minimum(v, HEIGHT - v) > 1.5)
    return Rays(
        middles=(LENS[0] + across * depths).astype(np.complex64),
        headings=(across / np.abs(across)).astype(np.complex64),
        slopes=(fall / np.hypot(fall, np.abs(across))).astype(np.float32),
        pixels=(FOCAL_LENGTH / depths).astype(np.float32),
        free=framed & ~_beside_another(found, objects, u, v),
    )


def fit_poses(rays: Rays, shape: str, frames: np.ndarray) -> Poses:
    """Of one object, at `frames` [D]. A corner does not show how a cube is turned, so nearby frames decide that."""
    places, yaws = rays.middles.mean(axis=1), np.zeros(len(frames), np.float32)
    if shape != "cube":
        return _fit(rays, shape, places, yaws, SOFTNESS)
    rows = np.repeat(np.arange(len(places)), len(YAWS))
    tries = _fit(rays.of(rows), shape, places[rows], np.tile(YAWS, len(places)).astype(np.float32), SOFTNESS[:2])
    best = np.arange(len(places)) * len(YAWS) + tries.misses.reshape(-1, len(YAWS)).argmin(axis=1)
    alone = _fit(rays, shape, tries.places[best], tries.yaws[best], SOFTNESS[1:4])
    weights = np.exp(-np.abs(frames[:, None] - frames) / YAW_FRAMES) * rays.free.mean(axis=1) ** 8
    turns = weights @ np.exp(4j * alone.yaws)  # a cube looks the same after a quarter turn
    yaws = (np.unwrap(np.angle(turns)) / 4).astype(np.float32)
    return _fit(rays, shape, alone.places, yaws, SOFTNESS[1:4], stiffness=1e9)


def _fit(
    rays: Rays, shape: str, places: np.ndarray, yaws: np.ndarray, softness: tuple[float, ...], stiffness: float = 10
) -> Poses:
    """Reweighted Gauss-Newton steps. An edge that is not free need only lie inside. `stiffness` is the yaw's."""

    def misses_and_slopes() -> tuple[np.ndarray, np.ndarray]:
        clearance, by_place, by_yaw = CLEARANCES[shape](rays, places[:, None], yaws[:, None])
        turned = by_place * rays.headings.conj()  # along the ray, the floor is foreshortened
        pixels = rays.pixels / np.hypot(turned.real / rays.slopes, turned.imag).clip(min=1e-3)
        slopes = np.stack([by_place.real, by_place.imag, by_yaw], axis=1) * pixels[:, None]
        misses = clearance * pixels - MARGINS[shape]
        counts = rays.free | (misses > 0)
        return misses * counts, slopes * counts[:, None]

    for soft in softness:
        misses, slopes = misses_and_slopes()
        weighted = slopes / (1 + (misses[:, None] / soft) ** 2)
        curvature = weighted @ slopes.swapaxes(1, 2) + np.diag(np.array([100, 100, stiffness], np.float32))
        dx, dy, turn = np.linalg.solve(curvature, -weighted @ misses[..., None])[..., 0].T
        places, yaws = places + dx + 1j * dy, yaws + turn
    doubts = np.sqrt(np.linalg.eigvalsh(np.linalg.inv(curvature)[:, :2, :2])[:, -1])
    misses = np.abs(misses_and_slopes()[0]).clip(max=4).sum(axis=1) / rays.free.sum(axis=1).clip(min=1)
    return Poses(places, yaws, doubts, misses)


def _sphere(rays: Rays, places: np.ndarray, yaws: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    offsets = (places - rays.middles) * rays.headings.conj()
    distances = np.hypot(offsets.real * rays.slopes, offsets.imag).clip(min=1e-6)
    by_place = (offsets.real * rays.slopes**2 + 1j * offsets.imag) / distances * rays.headings
    return distances - HALF, by_place, np.zeros_like(distances)


def _cylinder(rays: Rays, places: np.ndarray, yaws: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    offsets, reach = (places - rays.middles) * rays.headings.conj(), rays.half_lengths
    nearest = offsets - offsets.real.clip(-reach, reach)
    distances = np.abs(nearest).clip(min=1e-6)
    return distances - HALF, nearest / distances * rays.headings, np.zeros_like(distances)


def _cube(rays: Rays, places: np.ndarray, yaws: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A shadow misses a square if one of three axes parts them: either of the square's, or that across the shadow."""
    facing = np.exp(1j * yaws)
    offsets, headings = (places - rays.middles) * facing.conj(), rays.headings * facing.conj()
    axes = np.stack([np.ones_like(headings), np.full_like(headings, 1j), 1j * headings])
    offsets, shadows = offsets * axes.conj(), headings * rays.half_lengths * axes.conj()
    gaps = np.abs(offsets.real) - np.abs(shadows.real) - HALF * (np.abs(axes.real) + np.abs(axes.imag))
    by_yaw = np.sign(offsets.real) * offsets.imag - np.sign(shadows.real) * shadows.imag
    by_yaw[2] = HALF * (np.sign(axes[2].imag) * axes[2].real - np.sign(axes[2].real) * axes[2].imag)
    widest = gaps.argmax(axis=0)[None]
    gap, by_place, by_yaw = (np.take_along_axis(a, widest, 0)[0] for a in (gaps, np.sign(offsets.real) * axes, by_yaw))
    return gap, by_place * facing, by_yaw


CLEARANCES: dict[str, Clearance] = {"sphere": _sphere, "cube": _cube, "cylinder": _cylinder}


def _edges(found: Detections) -> tuple[np.ndarray, np.ndarray]:
    """The columns and rows [D, K] of points spread evenly along the top of each mask, and along its bottom."""
    owners, columns = np.nonzero(found.heights)
    firsts, lasts = (np.searchsorted(owners, np.arange(len(found.frames)), side) for side in ("left", "right"))
    tops, bottoms = found.tops[owners, columns], found.bottoms[owners, columns]
    waists, halves = (tops + bottoms) / 2, []
    for rows in (tops, bottoms):
        # Each column gives its two corners, between two spare ones that lead to the waist at the mask's ends.
        corners = (columns[:, None] + np.array([0, 0, 1, 1])) + 1j * rows[:, None]
        corners[firsts, 0], corners[lasts - 1, 3] = (
            columns[firsts] + 1j * waists[firsts],
            columns[lasts - 1] + 1 + 1j * waists[lasts - 1],
        )
        along = np.r_[0, np.abs(np.diff(corners.ravel())).cumsum()]
        start, stop = along[4 * firsts, None], along[4 * lasts - 1, None]
        halves.append(
            np.interp(start + (stop - start) * (np.arange(POINTS // 2) + 0.5) / (POINTS // 2), along, corners.ravel())
        )
    points = np.concatenate(halves, axis=1)
    return points.real, points.imag


def _beside_another(found: Detections, objects: list[list[int]], u: np.ndarray, v: np.ndarray) -> np.ndarray:
    members = np.concatenate(objects)
    frames, centroids = found.frames[members], found.centroids[members]
    near = (frames[:, None] == frames) & (np.abs(centroids[:, 0, None] - centroids[:, 0]) < 120)
    own, other = (members[k] for k in np.nonzero(near & ~np.eye(len(members), dtype=bool)))
    inside, beside = np.zeros(u[own].shape, bool), np.zeros(u.shape, bool)
    for shift in (-CONTACT, 0, CONTACT):
        at = other[:, None], (u[own] + shift).astype(int).clip(0, WIDTH - 1)
        inside |= (v[own] > found.tops[at] - CONTACT) & (v[own] < found.bottoms[at] + CONTACT) & (found.heights[at] > 0)
    np.logical_or.at(beside, own, inside)
    return beside
