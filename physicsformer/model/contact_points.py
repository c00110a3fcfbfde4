"""Where bodies touch, or nearly do: geometry alone, which knows no mass, speed or force.

A pair of prisms is parted along the axis that leaves most room. The face of one is then clipped by that of the other,
and at most four of its corners are kept.

Shapes: W worlds, N bodies in each, B = W N, P points.
"""

from typing import NamedTuple

import numpy as np

from physicsformer.core.compiled import compiled, compiled_with_arrays
from physicsformer.model.prisms import (
    SIDES,
    Prisms,
    Vector,
    add,
    cross,
    dot,
    face_corners,
    face_normal,
    nearest_surface,
    outward,
    put,
    reach,
    row,
    scaled,
)

NEAR = 0.02  # m; a wider gap makes no point
FAR = 0.5  # a wider gap is not measured
FACES_FIRST = 5e-4  # m; the room by which an axis must beat a face's, so that rounding does not tip a stack
HUGE = 30  # a body this many times another's size meets it with a face


class ContactPoints(NamedTuple):
    """In order of their bodies."""

    bodies: np.ndarray  # [P, 2]
    places: np.ndarray  # [P, 3]
    jacobian: np.ndarray  # [P, 3, 12]: from both bodies' velocities and spins to their parting and their slip
    gaps: np.ndarray  # [P]
    room: np.ndarray  # [W, N, N], between each pair, at most FAR; filled above the diagonal


def find_contacts(prisms: Prisms, frames: np.ndarray, fixed: np.ndarray) -> ContactPoints:
    """`frames` [B, 4, 3] are NaN for a body that is absent, and `fixed` is [W, N]."""
    return ContactPoints(*_find(prisms, frames, fixed))


@compiled_with_arrays
def _find(prisms: Prisms, frames: np.ndarray, fixed: np.ndarray) -> tuple[np.ndarray, ...]:
    (worlds, count), found = fixed.shape, 0
    most = 2 * worlds * count * (count - 1)
    bodies, points = np.empty((most, 2), np.int64), np.empty((most, 7))
    room, scratch = np.full((worlds, count, count), FAR, np.float32), np.empty((3, 3 * SIDES, 3))
    for world in range(worlds):
        for i in range(count):
            for j in range(i + 1, count):
                a, b = world * count + i, world * count + j
                offset = add(row(frames[b], 3), row(frames[a], 3), -1.0)
                apart = np.sqrt(dot(offset, offset)) - prisms.radius[a] - prisms.radius[b]
                if apart < FAR and not (fixed[world, i] and fixed[world, j]):
                    gap, more = _meet(prisms, frames, a, b, scratch, points[found:])
                    bodies[found : found + more, 0], bodies[found : found + more, 1] = a, b
                    room[world, i, j], found = min(max(gap, apart), FAR), found + more
    jacobian = np.empty((found, 3, 12), np.float32)
    for k in range(found):
        _fill_jacobian(points[k], row(frames[bodies[k, 0]], 3), row(frames[bodies[k, 1]], 3), jacobian[k])
    return bodies[:found].copy(), points[:found, :3].copy(), jacobian, points[:found, 6].astype(np.float32), room


@compiled
def _fill_jacobian(point: np.ndarray, first: Vector, second: Vector, out: np.ndarray) -> None:
    place, normal = (point[0], point[1], point[2]), (point[3], point[4], point[5])
    along = cross(normal, (1.0, 0.0, 0.0) if abs(normal[0]) < 0.7 else (0.0, 1.0, 0.0))
    along = scaled(along, 1 / np.sqrt(dot(along, along)))
    for k, axis in enumerate((normal, along, cross(normal, along))):
        turns = cross(add(place, first, -1.0), axis), cross(add(place, second, -1.0), axis)
        for n in range(3):
            out[k, n], out[k, 3 + n], out[k, 6 + n], out[k, 9 + n] = -axis[n], -turns[0][n], axis[n], turns[1][n]


@compiled
def _write(out: np.ndarray, k: int, place: Vector, normal: Vector, gap: float) -> None:
    put(out, k, place)
    out[k, 3], out[k, 4], out[k, 5] = normal
    out[k, 6] = gap


@compiled
def _meet(
    prisms: Prisms, frames: np.ndarray, a: int, b: int, scratch: np.ndarray, out: np.ndarray
) -> tuple[float, int]:
    """The gap, and how many points were written. Their normals run from `a` to `b`."""
    if prisms.sides[a] and prisms.sides[b]:
        gap, axis = _parting_axis(prisms, frames, a, b)
        return gap, _clip_faces(prisms, frames, a, b, axis, gap, scratch, out) if gap < NEAR else 0
    solid, ball, sign = (b, a, -1.0) if prisms.sides[b] else (a, b, 1.0)
    distance, normal = nearest_surface(prisms, solid, frames[solid], row(frames[ball], 3))
    gap = distance - prisms.radius[ball]
    _write(out, 0, add(row(frames[ball], 3), normal, -prisms.radius[ball]), scaled(normal, sign), gap)
    return gap, int(gap < NEAR)


@compiled
def _room(prisms: Prisms, frames: np.ndarray, a: int, b: int, axis: Vector) -> float:
    return -reach(prisms, b, frames[b], scaled(axis, -1.0)) - reach(prisms, a, frames[a], axis)


@compiled
def _edge(prisms: Prisms, body: int, frame: np.ndarray, k: int) -> Vector:
    """The first is along the axis."""
    return outward(frame, -prisms.normals[body, k - 1, 1], prisms.normals[body, k - 1, 0], 0.0) if k else row(frame, 2)


@compiled
def _parting_axis(prisms: Prisms, frames: np.ndarray, a: int, b: int) -> tuple[float, Vector]:
    best, axis = -np.inf, (0.0, 0.0, 1.0)
    for body, other, sign in ((a, b, 1.0), (b, a, -1.0)):
        for face in range((prisms.sides[body] + 2) * (prisms.radius[other] < HUGE * prisms.radius[body])):
            normal = scaled(face_normal(prisms, body, frames[body], face), sign)
            room = _room(prisms, frames, a, b, normal)
            if room > best:
                best, axis = room, normal
    if best > NEAR or max(prisms.radius[a], prisms.radius[b]) >= HUGE * min(prisms.radius[a], prisms.radius[b]):
        return best, axis
    between_edges = _axis_between_edges(prisms, frames, a, b)
    return between_edges if between_edges[0] > best + FACES_FIRST else (best, axis)


@compiled
def _axis_between_edges(prisms: Prisms, frames: np.ndarray, a: int, b: int) -> tuple[float, Vector]:
    best, axis, offset = -np.inf, (0.0, 0.0, 1.0), add(row(frames[b], 3), row(frames[a], 3), -1.0)
    for i in range(_edges(prisms.sides[a])):
        for j in range(_edges(prisms.sides[b])):
            across = cross(_edge(prisms, a, frames[a], i), _edge(prisms, b, frames[b], j))
            size = np.sqrt(dot(across, across))
            normal = scaled(across, np.copysign(1 / size, dot(across, offset)))
            room = _room(prisms, frames, a, b, normal)
            if size > 0.05 and room > best:
                best, axis = room, normal
    return best, axis


@compiled
def _edges(sides: int) -> int:
    """The directions that they have; opposite sides are parallel."""
    return 1 + (sides if sides % 2 else sides // 2)


@compiled
def _facing(prisms: Prisms, body: int, frame: np.ndarray, direction: Vector) -> tuple[float, int]:
    best, found = -np.inf, 0
    for face in range(prisms.sides[body] + 2):
        agreement = dot(face_normal(prisms, body, frame, face), direction)
        if agreement > best:
            best, found = agreement, face
    return best, found


@compiled
def _clip_faces(
    prisms: Prisms, frames: np.ndarray, a: int, b: int, axis: Vector, gap: float, scratch: np.ndarray, out: np.ndarray
) -> int:
    (of_a, face), (of_b, other_face) = (
        _facing(prisms, a, frames[a], axis),
        _facing(prisms, b, frames[b], scaled(axis, -1.0)),
    )
    if of_b > of_a + 1e-9 or (of_b > of_a - 1e-9 and prisms.radius[b] > prisms.radius[a]):
        a, b, face, other_face = b, a, other_face, face
    window, polygon, spare = scratch[0], scratch[1], scratch[2]
    normal, sides = face_normal(prisms, a, frames[a], face), face_corners(prisms, a, frames[a], face, window)
    count = face_corners(prisms, b, frames[b], other_face, polygon)
    for side in range(sides):
        start = row(window, side)
        beyond = cross(add(row(window, (side + 1) % sides), start, -1.0), normal)
        kept = _clip(polygon, count, start, beyond, spare)
        if kept:  # if nothing is left, two edges pass side by side
            count, polygon, spare = kept, spare, polygon
    lowest = np.inf
    for k in range(count):
        lowest = min(lowest, dot(row(polygon, k), normal))
    near = 0
    for k in range(count):
        if gap + dot(row(polygon, k), normal) - lowest < NEAR:
            put(polygon, near, row(polygon, k))
            near += 1
    kept = _keep_four(polygon, near, normal)
    for k in range(kept):
        _write(out, k, row(polygon, k), axis, gap + dot(row(polygon, k), normal) - lowest)
    return kept


@compiled
def _clip(polygon: np.ndarray, count: int, start: Vector, beyond: Vector, out: np.ndarray) -> int:
    """Sutherland and Hodgman's step: what lies on the near side of one plane."""
    kept = 0
    for k in range(count):
        here, following = row(polygon, k), row(polygon, (k + 1) % count)
        own, theirs = dot(add(here, start, -1.0), beyond) - 1e-7, dot(add(following, start, -1.0), beyond) - 1e-7
        if own <= 0:
            put(out, kept, here)
            kept += 1
        if own * theirs < 0:
            put(out, kept, add(here, add(following, here, -1.0), own / (own - theirs)))
            kept += 1
    return kept


@compiled
def _keep_four(points: np.ndarray, count: int, normal: Vector) -> int:
    """Moves to the front the deepest, the furthest from it, and the furthest to each side of those two."""
    for place in range(4 * (count > 4)):
        best, found = -np.inf, place
        for k in range(place, count):
            offset = add(row(points, k), row(points, 0), -1.0)
            aside = dot(cross(add(row(points, 1), row(points, 0), -1.0), offset), normal)
            worth = (-dot(row(points, k), normal), dot(offset, offset), aside, -aside)[place]
            if worth > best:
                best, found = worth, k
        chosen = row(points, found)
        put(points, found, row(points, place))
        put(points, place, chosen)
    return min(count, 4)


def successors(before: ContactPoints, after: ContactPoints) -> np.ndarray:
    """[P], for each earlier point, the nearest later one of its pair; or their number, if the pair has parted."""
    return _successors(before.bodies, before.places, after.bodies, after.places)


@compiled_with_arrays
def _successors(bodies: np.ndarray, places: np.ndarray, later: np.ndarray, later_places: np.ndarray) -> np.ndarray:
    found, start = np.full(len(bodies), len(later)), 0
    for k in range(len(bodies)):
        pair, nearest = (bodies[k, 0], bodies[k, 1]), np.inf
        while start < len(later) and (later[start, 0], later[start, 1]) < pair:
            start += 1
        for n in range(start, min(start + 4, len(later))):
            offset = add(row(places, k), row(later_places, n), -1.0)
            if (later[n, 0], later[n, 1]) == pair and dot(offset, offset) < nearest:
                found[k], nearest = n, dot(offset, offset)
    return found
