"""How far a path is from a fixed body or a region."""

import numpy as np

from physicsformer.data.scene import Place


def distances(path: np.ndarray, place: Place) -> np.ndarray:
    """[S], from `path` [S, 2] to the place; negative inside it."""
    points, corners = (path @ [1, 1j])[:, None], np.array(place.points) @ [1, 1j]
    starts = np.roll(corners, 1) if place.closed else np.r_[corners[:1], corners[:-1]]
    edges = corners - starts
    along = (((points - starts) * edges.conj()).real / (np.abs(edges) ** 2 + 1e-18)).clip(0, 1)
    distances = np.abs(points - starts - along * edges).min(axis=1)
    turns = np.angle((corners - points) * (starts - points).conj()).sum(axis=1)
    return np.where(place.closed & (np.abs(turns) > np.pi), -distances, distances) - place.radius
