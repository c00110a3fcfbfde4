"""A plane seen at a slant: the map between a picture's pixels and metres in that plane."""

import numpy as np


def project(homography: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Of `points` [..., 2]. One that lies beyond the horizon is NaN."""
    mapped = np.asarray(points, float) @ homography[:, :2].T + homography[:, 2]
    return mapped[..., :2] / np.where(mapped[..., 2:] > 0, mapped[..., 2:], np.nan)


def rectifying(corners: np.ndarray, size: tuple[float, float]) -> np.ndarray:
    """[3, 3], from pixels to metres, given a rectangle's `corners` [4, 2] in order and its first two sides' `size`.

    The axes run along the rectangle's sides, as nearly as they can to the picture's own, so that left stays left.
    """
    rectangle = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * np.asarray(size, float)
    layouts = [rectangle[:, order] * (x, y) for order in ([0, 1], [1, 0]) for x in (1, -1) for y in (1, -1)]
    around = corners - corners.mean(axis=0)
    plane = max(layouts, key=lambda layout: (np.sign(layout - layout.mean(axis=0)) * around).sum())
    plane = plane - plane.min(axis=0)
    rows = [
        row
        for (u, v), (x, y) in zip(around, plane, strict=True)
        for row in ([u, v, 1, 0, 0, 0, -x * u, -x * v], [0, 0, 0, u, v, 1, -y * u, -y * v])
    ]
    centring = np.eye(3)
    centring[:2, 2] = -corners.mean(axis=0)  # the middle is never on the horizon, so its weight can be fixed at 1
    return np.append(np.linalg.solve(np.array(rows), plane.ravel()), 1).reshape(3, 3) @ centring


def jacobian(homography: np.ndarray, points: np.ndarray) -> np.ndarray:
    """[..., 2, 2]: what `project` does to a small step at each of `points`."""
    weights = np.asarray(points, float) @ homography[2, :2] + homography[2, 2]
    return (homography[:2, :2] - project(homography, points)[..., None] * homography[2, :2]) / weights[..., None, None]
