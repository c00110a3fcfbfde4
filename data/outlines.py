"""Convex outlines, as arrays [K, 2] of corners."""

import numpy as np

DENT = 1e-3  # of an outline's size: rounding may push a corner in by this much


def area(corners: np.ndarray) -> float:
    """Positive where the corners run counter-clockwise."""
    around = corners - corners[0]
    return float(_cross(around, np.roll(around, -1, axis=0)).sum() / 2)


def disc_radius(corners: np.ndarray) -> float:
    """Of the disc with the same area."""
    return float(np.sqrt(abs(area(corners)) / np.pi))


def counter_clockwise(corners: np.ndarray) -> np.ndarray:
    """Without a corner that repeats the one before it, as the last often does the first."""
    corners = corners[(corners != np.roll(corners, -1, axis=0)).any(axis=1)]
    return corners[::-1] if len(corners) and area(corners) < 0 else corners


def depths(corners: np.ndarray, points: np.ndarray) -> np.ndarray:
    """How far `points` [..., 2] lie inside a counter-clockwise convex outline; negative outside it."""
    edges = np.roll(corners, -1, axis=0) - corners
    return (_cross(edges, points[..., None, :] - corners) / np.linalg.norm(edges, axis=-1)).min(axis=-1)


def is_convex(corners: np.ndarray) -> bool:
    """Of counter-clockwise corners."""
    return bool(depths(corners, corners).min() >= -DENT * np.ptp(corners, axis=0).max())


def turned(points: np.ndarray, angle: float) -> np.ndarray:
    return points @ np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


def distances(line: np.ndarray, points: np.ndarray) -> np.ndarray:
    """[P], from `points` [P, 2] to the nearest point of the `line` through corners [K, 2], which may be just one."""
    edges, offsets = np.diff(line, axis=0, append=line[-1:]), points[:, None] - line
    along = (offsets * edges).sum(axis=-1) / np.maximum((edges**2).sum(axis=-1), np.finfo(float).tiny)
    return np.linalg.norm(offsets - along.clip(0, 1)[..., None] * edges, axis=-1).min(axis=1)


def _cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]
