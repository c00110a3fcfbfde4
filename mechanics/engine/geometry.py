"""Where shapes touch. Every shape is a convex outline with a rounding radius: a disc has one corner, a line two.

Shapes: N objects, M shapes (the objects, then the pieces of the fixed bodies), V corners at most.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from physicsformer.data.scene import Place
from physicsformer.mechanics.engine.compiled import compiled, compiled_with_arrays

# A row of contacts. The normal points the way that the first shape is pushed.
FIRST, SECOND, NORMAL_X, NORMAL_Y, POINT_X, POINT_Y, GAP = range(7)
CONTACT_SIZE = 7
STEEPEST_EDGE = 0.2  # a corner cannot touch where one of its own edges dips further towards the other shape


class Shapes(NamedTuple):
    corners: np.ndarray  # [M, V, 2], counter-clockwise; an object's are about its centre
    counts: np.ndarray  # [M]
    radii: np.ndarray  # [M]
    owners: np.ndarray  # [M]: an object's own index, or N plus that of the fixed body
    boxes: np.ndarray  # [M, 4], the least and greatest x and y; for an object, at any angle


def pack_shapes(objects: Sequence[Place], fixed: Sequence[Place]) -> Shapes:
    """A line is cut into its segments."""
    pieces = [(body.points, body.radius, i) for i, body in enumerate(objects)]
    for k, place in enumerate(fixed, start=len(objects)):
        points, whole = place.points, len(place.points) == 1 or place.closed
        parts = [place.points] if whole else [pair for pair in pairwise(points) if len({*pair}) > 1]
        pieces += [(part, place.radius, k) for part in parts]
    corners = np.zeros((len(pieces), max(len(points) for points, _, _ in pieces), 2))
    boxes = np.zeros((len(pieces), 4))
    for m, (points, radius, _) in enumerate(pieces):
        corners[m, : len(points)] = points
        reach = np.linalg.norm(points, axis=1).max()
        low, high = ([-reach] * 2, [reach] * 2) if m < len(objects) else (np.min(points, 0), np.max(points, 0))
        boxes[m] = *np.subtract(low, radius), *np.add(high, radius)
    outlines, radii, owners = zip(*pieces, strict=True)
    return Shapes(corners, np.array(list(map(len, outlines))), np.array(radii, float), np.array(owners), boxes)


@compiled
def place_corners(
    placed: np.ndarray, corners: np.ndarray, count: int, i: int, x: float, y: float, angle: float
) -> None:
    cos, sin = (math.cos(angle), math.sin(angle)) if count > 1 else (1.0, 0.0)
    for k in range(count):
        placed[i, k, 0] = x + cos * corners[i, k, 0] - sin * corners[i, k, 1]
        placed[i, k, 1] = y + sin * corners[i, k, 0] + cos * corners[i, k, 1]


@compiled
def box_distance(boxes: np.ndarray, m: int, x: float, y: float) -> float:
    return max(boxes[m, 0] - x, boxes[m, 1] - y, x - boxes[m, 2], y - boxes[m, 3])


@compiled
def touch_points(
    placed: np.ndarray,
    counts: np.ndarray,
    radii: np.ndarray,
    i: int,
    j: int,
    centre: tuple[float, float],
    margin: float,
    contacts: np.ndarray,
    found: int,
) -> int:
    """Add each corner of one shape that is within `margin` of the other to `contacts`, and return their new count.

    `centre` is that of object i where j is fixed, and NaN otherwise. It tells from which side a thin wall is met.
    """
    for flipped in (False, True):
        own, other = (j, i) if flipped else (i, j)
        if counts[other] == 1 and (flipped or counts[own] > 1):
            continue
        side_x, side_y = (math.nan, math.nan) if flipped else centre
        if math.isnan(centre[0]) and counts[own] > 1:  # or a box on its like would meet that one's sides
            side_x, side_y = _middle(placed, own, counts[own])
        for k in range(counts[own]):
            x, y = placed[own, k, 0], placed[own, k, 1]
            distance, nx, ny = _distance(placed, other, counts[other], x, y, side_x, side_y)
            gap = distance - radii[i] - radii[j]
            if gap > margin or found == len(contacts) or not _leads(placed, own, counts[own], k, nx, ny):
                continue
            sign = -1.0 if flipped else 1.0
            contacts[found, FIRST], contacts[found, SECOND], contacts[found, GAP] = i, j, gap
            contacts[found, NORMAL_X], contacts[found, NORMAL_Y] = sign * nx, sign * ny
            contacts[found, POINT_X], contacts[found, POINT_Y] = x - radii[own] * nx, y - radii[own] * ny
            found += 1
    return found


@compiled
def _middle(placed: np.ndarray, m: int, count: int) -> tuple[float, float]:
    x = y = 0.0
    for k in range(count):
        x, y = x + placed[m, k, 0], y + placed[m, k, 1]
    return x / count, y / count


@compiled
def _distance(
    placed: np.ndarray, m: int, count: int, x: float, y: float, side_x: float, side_y: float
) -> tuple[float, float, float]:
    """From outline m to a point, negative inside it, with the outward normal. Only edges that face `side` count."""
    near_x, near_y = placed[m, 0, 0], placed[m, 0, 1]
    height, along, nx, ny = -math.inf, -1.0, 0.0, 0.0
    for k in range(count if count > 1 else 0):
        ax, ay, following = placed[m, k, 0], placed[m, k, 1], k + 1 if k + 1 < count else 0
        ex, ey = placed[m, following, 0] - ax, placed[m, following, 1] - ay
        inverse = 1 / math.sqrt(ex * ex + ey * ey)
        above = ((x - ax) * ey - (y - ay) * ex) * inverse
        side_above = ((side_x - ax) * ey - (side_y - ay) * ex) * inverse
        if above > height and not side_above < 0:
            # A corner behind an edge has gone through it only if the way back to the centre crosses that edge.
            back = above / (above - side_above) if above < 0 < side_above else 0.0
            px, py = (x + back * (side_x - x), y + back * (side_y - y)) if back else (x, y)
            height, nx, ny = above, ey * inverse, -ex * inverse
            along = ((px - ax) * ex + (py - ay) * ey) * inverse * inverse
            near_x, near_y = (ax, ay) if along < 0.5 else (ax + ex, ay + ey)
    if 0 <= along <= 1:
        return height, nx, ny
    distance = math.sqrt((x - near_x) ** 2 + (y - near_y) ** 2) + 1e-12
    return distance, (x - near_x) / distance, (y - near_y) / distance


@compiled
def _leads(placed: np.ndarray, m: int, count: int, k: int, nx: float, ny: float) -> bool:
    for neighbour in (k - 1 if k else count - 1, k + 1 if k + 1 < count else 0):
        ex, ey = placed[m, neighbour, 0] - placed[m, k, 0], placed[m, neighbour, 1] - placed[m, k, 1]
        if ex * nx + ey * ny < -STEEPEST_EDGE * math.sqrt(ex * ex + ey * ey):
            return False
    return True


def signed_distance(path: np.ndarray, place: Place) -> np.ndarray:
    """[S], from `path` [S, 2] to a fixed body or a region; negative inside it."""
    return _path_distances(np.array(path, float, order="C"), np.array(place.points, float), place.closed) - place.radius


@compiled_with_arrays
def _path_distances(path: np.ndarray, points: np.ndarray, closed: bool) -> np.ndarray:
    distances = np.empty(len(path))
    for s in range(len(path)):
        distances[s] = point_distance(points, closed, path[s, 0], path[s, 1])
    return distances


@compiled
def point_distance(points: np.ndarray, closed: bool, x: float, y: float) -> float:
    nearest, inside = (x - points[0, 0]) ** 2 + (y - points[0, 1]) ** 2, False
    for k in range(0 if closed else 1, len(points)):
        ax, ay = points[k - 1, 0], points[k - 1, 1]
        ex, ey = points[k, 0] - ax, points[k, 1] - ay
        along = min(max(((x - ax) * ex + (y - ay) * ey) / (ex * ex + ey * ey + 1e-18), 0.0), 1.0)
        nearest = min(nearest, (x - ax - along * ex) ** 2 + (y - ay - along * ey) ** 2)
        if closed and (ay > y) != (points[k, 1] > y) and x < ax + (y - ay) * ex / ey:
            inside = not inside
    return -math.sqrt(nearest) if inside else math.sqrt(nearest)
