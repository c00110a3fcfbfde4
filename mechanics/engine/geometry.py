"""Where shapes touch. Every shape is a convex outline with a rounding radius: a disc has one corner, a line two.

Shapes: N objects, M shapes (the objects, then the pieces of the fixed bodies), V corners in all.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from physicsformer.core.compiled import compiled, compiled_with_arrays
from physicsformer.data.scene import Place

# A row of contacts. The normal points the way that the first shape is pushed.
FIRST, SECOND, NORMAL_X, NORMAL_Y, POINT_X, POINT_Y, GAP, CORNER = range(8)
CONTACT_SIZE = 8
STEEPEST_EDGE = 0.2  # a corner cannot touch where one of its own edges dips further towards the other shape
RUN = 16  # fixed pieces to a box, and such boxes to a larger one


class Shapes(NamedTuple):
    corners: np.ndarray  # [V, 2], each shape's counter-clockwise; an object's are about its centre
    starts: np.ndarray  # [M + 1], of each shape's corners
    radii: np.ndarray  # [M]
    owners: np.ndarray  # [M]: an object's own index, or N plus that of the fixed body
    boxes: np.ndarray  # [M, 4], the least and greatest x and y; for an object, at any angle
    runs: np.ndarray  # the boxes of each RUN fixed pieces
    longer_runs: np.ndarray


def pack_shapes(objects: Sequence[Place], fixed: Sequence[Place]) -> Shapes:
    """A line is cut into its segments."""
    places, pieces = [*objects, *fixed], []
    for place in places:
        points = np.array(place.points, float)
        if len(points) == 1 or place.closed:
            pieces.append(points[None])
        else:
            pieces.append(np.stack([points[:-1], points[1:]], axis=1)[np.diff(points, axis=0).any(axis=1)])
    owners = np.repeat(np.arange(len(places)), [len(own) for own in pieces])
    radii, corners = (
        np.array([float(place.radius) for place in places])[owners],
        np.vstack([own.reshape(-1, 2) for own in pieces]),
    )
    starts = np.r_[0, np.cumsum(np.array([own.shape[1] for own in pieces])[owners])]
    boxes = _enclosing(np.c_[corners, corners], starts[:-1])
    reaches = np.maximum.reduceat(np.hypot(*corners.T), starts[:-1])[: len(objects)]
    boxes[: len(objects)] = np.outer(reaches, [-1, -1, 1, 1])
    boxes += np.outer(radii, [-1, -1, 1, 1])
    runs = [_enclosing(boxes, np.arange(len(objects), len(boxes), size)) for size in (RUN, RUN * RUN)]
    return Shapes(corners, starts, radii, owners, boxes, *runs)


def _enclosing(boxes: np.ndarray, starts: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(
        np.c_[np.minimum.reduceat(boxes[:, :2], starts), np.maximum.reduceat(boxes[:, 2:], starts)]
    )


@compiled
def place_corners(placed: np.ndarray, shapes: Shapes, i: int, x: float, y: float, angle: float) -> None:
    corners, start, stop = shapes.corners, shapes.starts[i], shapes.starts[i + 1]
    cos, sin = (math.cos(angle), math.sin(angle)) if stop - start > 1 else (1.0, 0.0)
    for k in range(start, stop):
        placed[k, 0] = x + cos * corners[k, 0] - sin * corners[k, 1]
        placed[k, 1] = y + sin * corners[k, 0] + cos * corners[k, 1]


@compiled
def next_near(shapes: Shapes, objects: int, m: int, x: float, y: float, reach: float) -> int:
    """The first fixed piece, from shape m on, whose box is within `reach` of a point; M if there is none."""
    while m < len(shapes.boxes):
        k = m - objects
        if k % (RUN * RUN) == 0 and _box_distance(shapes.longer_runs, k // (RUN * RUN), x, y) >= reach:
            m += RUN * RUN
        elif k % RUN == 0 and _box_distance(shapes.runs, k // RUN, x, y) >= reach:
            m += RUN
        elif _box_distance(shapes.boxes, m, x, y) >= reach:
            m += 1
        else:
            return m
    return len(shapes.boxes)


@compiled
def _box_distance(boxes: np.ndarray, m: int, x: float, y: float) -> float:
    return max(boxes[m, 0] - x, boxes[m, 1] - y, x - boxes[m, 2], y - boxes[m, 3])


@compiled
def touch_points(
    shapes: Shapes,
    placed: np.ndarray,
    i: int,
    j: int,
    centre: tuple[float, float],
    margin: float,
    reach: float,
    contacts: np.ndarray,
    found: int,
) -> int:
    """Add each corner of one shape that is within `margin` of the other to `contacts`, and return their new count.

    `centre` is that of object i where j is fixed, and NaN otherwise. It tells from which side a thin wall is met.
    Gaps count from `reach`.
    """
    starts, radii = shapes.starts, shapes.radii
    first = placed[starts[i] : starts[i + 1]]
    second = (placed if starts[j] < len(placed) else shapes.corners)[starts[j] : starts[j + 1]]
    for flipped in (False, True):
        own, other, radius = (second, first, radii[j]) if flipped else (first, second, radii[i])
        if len(other) == 1 and (flipped or len(own) > 1):
            continue
        side_x, side_y = (math.nan, math.nan) if flipped else centre
        if math.isnan(centre[0]) and len(own) > 1:  # or a box on its like would meet that one's sides
            side_x, side_y = _middle(own)
        furthest = (shapes.boxes[i, 2] + radii[j] + margin + reach) ** 2
        for k in range(len(own)):
            x, y = own[k, 0], own[k, 1]
            if flipped and (x - centre[0]) ** 2 + (y - centre[1]) ** 2 > furthest:
                continue
            distance, nx, ny = _distance(other, x, y, side_x, side_y)
            gap = distance - radii[i] - radii[j] - reach
            if gap > margin or found == len(contacts) or not _leads(own, k, nx, ny):
                continue
            sign = -1.0 if flipped else 1.0
            contacts[found, FIRST], contacts[found, SECOND], contacts[found, GAP] = i, j, gap
            contacts[found, NORMAL_X], contacts[found, NORMAL_Y] = sign * nx, sign * ny
            contacts[found, POINT_X], contacts[found, POINT_Y] = x - radius * nx, y - radius * ny
            contacts[found, CORNER] = 2 * k + flipped
            found += 1
    return found


@compiled
def _middle(outline: np.ndarray) -> tuple[float, float]:
    x = y = 0.0
    for k in range(len(outline)):
        x, y = x + outline[k, 0], y + outline[k, 1]
    return x / len(outline), y / len(outline)


@compiled
def _distance(outline: np.ndarray, x: float, y: float, side_x: float, side_y: float) -> tuple[float, float, float]:
    """From an outline to a point, negative inside it, with the outward normal. Only edges that face `side` count."""
    near_x, near_y, count = outline[0, 0], outline[0, 1], len(outline)
    height, along, nx, ny = -math.inf, -1.0, 0.0, 0.0
    for k in range(count if count > 1 else 0):
        ax, ay, following = outline[k, 0], outline[k, 1], k + 1 if k + 1 < count else 0
        ex, ey = outline[following, 0] - ax, outline[following, 1] - ay
        side_above = (side_x - ax) * ey - (side_y - ay) * ex
        if side_above < 0:
            continue
        inverse = 1 / math.sqrt(ex * ex + ey * ey)
        above, side_above = ((x - ax) * ey - (y - ay) * ex) * inverse, side_above * inverse
        if above > height:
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
def _leads(outline: np.ndarray, k: int, nx: float, ny: float) -> bool:
    for neighbour in (k - 1 if k else len(outline) - 1, k + 1 if k + 1 < len(outline) else 0):
        ex, ey = outline[neighbour, 0] - outline[k, 0], outline[neighbour, 1] - outline[k, 1]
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
