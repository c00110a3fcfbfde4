"""Shapes for the contact geometry. A cube, a cylinder and a wedge are each a polygon, drawn out along an axis.

A vector is a tuple, since compiled code would have to allocate an array.
"""

from typing import NamedTuple

import numpy as np

from physicsformer.core.compiled import compiled
from physicsformer.data import state

SIDES = 32  # of a cylinder, as the simulator has it

Vector = tuple[float, float, float]


class Prisms(NamedTuple):
    """Of B bodies, each in its own frame, whose z is its axis."""

    sides: np.ndarray  # [B]; 0 for a sphere
    corners: np.ndarray  # [B, SIDES, 2], counter-clockwise
    normals: np.ndarray  # [B, SIDES, 2], outward, of the side that starts at each corner
    half_height: np.ndarray  # [B]
    radius: np.ndarray  # [B], of a sphere that holds it


def prisms_of(states: np.ndarray) -> Prisms:
    """From `states` [B, 35]."""
    (x, y, z), shape = np.nan_to_num(states[:, state.EXTENTS].T, nan=1).astype(float), states[:, state.SHAPE].argmax(1)
    turns = 2 * np.pi * np.arange(SIDES) / SIDES
    polygons = {
        "sphere": [(1, 0), (0, 1)],
        "cube": [(1, 1), (-1, 1), (-1, -1), (1, -1)],
        "cylinder": np.c_[np.cos(turns), np.sin(turns)],
        "wedge": [(-1, -1), (1, -1), (-1, 1)],
    }
    unit = np.stack([np.resize(polygons[name], (SIDES + 1, 2)) for name in state.SHAPES])[shape]
    sphere, wedge = (shape == state.SHAPES.index(name) for name in ("sphere", "wedge"))
    corners = unit * np.c_[x, np.where(wedge, z, y)][:, None]
    along = np.diff(corners, axis=1)
    return Prisms(
        sides=np.array([len(polygons[name]) for name in state.SHAPES])[shape] * ~sphere,
        corners=np.ascontiguousarray(corners[:, :-1]),
        normals=np.ascontiguousarray(along[..., ::-1] * (1, -1) / np.linalg.norm(along, axis=-1, keepdims=True)),
        half_height=np.where(wedge, y, z),
        radius=np.where(sphere, x, np.sqrt(x * x + y * y + z * z)),
    )


@compiled
def add(a: Vector, b: Vector, times: float) -> Vector:
    return a[0] + times * b[0], a[1] + times * b[1], a[2] + times * b[2]


@compiled
def scaled(a: Vector, times: float) -> Vector:
    return times * a[0], times * a[1], times * a[2]


@compiled
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@compiled
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@compiled
def row(array: np.ndarray, k: int) -> Vector:
    return array[k, 0], array[k, 1], array[k, 2]


@compiled
def put(array: np.ndarray, k: int, a: Vector) -> None:
    array[k, 0], array[k, 1], array[k, 2] = a


@compiled
def outward(frame: np.ndarray, x: float, y: float, z: float) -> Vector:
    """A direction in a body's `frame` [4, 3], whose rows are its three axes and its centre, as the world has it."""
    return add(add(scaled(row(frame, 0), x), row(frame, 1), y), row(frame, 2), z)


@compiled
def inward(frame: np.ndarray, a: Vector) -> Vector:
    return dot(row(frame, 0), a), dot(row(frame, 1), a), dot(row(frame, 2), a)


@compiled
def reach(prisms: Prisms, body: int, frame: np.ndarray, direction: Vector) -> float:
    """How far the body extends along a direction, from the world's origin."""
    (x, y, z), most = inward(frame, direction), -np.inf
    for k in range(prisms.sides[body]):
        most = max(most, x * prisms.corners[body, k, 0] + y * prisms.corners[body, k, 1])
    return most + abs(z) * prisms.half_height[body] + dot(row(frame, 3), direction)


@compiled
def face_normal(prisms: Prisms, body: int, frame: np.ndarray, face: int) -> Vector:
    """The sides come first, then the top and the bottom."""
    if face >= prisms.sides[body]:
        return scaled(row(frame, 2), 1.0 if face == prisms.sides[body] else -1.0)
    return outward(frame, prisms.normals[body, face, 0], prisms.normals[body, face, 1], 0.0)


@compiled
def face_corners(prisms: Prisms, body: int, frame: np.ndarray, face: int, out: np.ndarray) -> int:
    """Writes them into `out`, counter-clockwise as seen from outside, and returns their number."""
    sides = prisms.sides[body]
    count = 4 if face < sides else sides
    for k in range(count):
        if face < sides:
            corner, up = (face + (k == 1 or k == 2)) % sides, k > 1
        else:
            corner, up = (k if face == sides else sides - 1 - k), face == sides
        x, y, z = prisms.corners[body, corner, 0], prisms.corners[body, corner, 1], prisms.half_height[body]
        put(out, k, add(row(frame, 3), outward(frame, x, y, z if up else -z), 1.0))
    return count


@compiled
def nearest_surface(prisms: Prisms, body: int, frame: np.ndarray, point: Vector) -> tuple[float, Vector]:
    """A point's distance from the body, negative inside it, and the way out towards the point."""
    offset = add(point, row(frame, 3), -1.0)
    if not prisms.sides[body]:
        distance = max(np.sqrt(dot(offset, offset)), 1e-9)
        return distance - prisms.radius[body], scaled(offset, 1 / distance)
    (x, y, z), sides, corners, normals = inward(frame, offset), prisms.sides[body], prisms.corners, prisms.normals
    beside, side = -np.inf, 0
    for k in range(sides):
        out = (x - corners[body, k, 0]) * normals[body, k, 0] + (y - corners[body, k, 1]) * normals[body, k, 1]
        if out > beside:
            beside, side = out, k
    nx, ny, above, nz = normals[body, side, 0], normals[body, side, 1], abs(z) - prisms.half_height[body], np.sign(z)
    if beside > 0:  # the side's nearest point may be one of its ends
        ax, ay = x - corners[body, side, 0], y - corners[body, side, 1]
        ex, ey = x - ax - corners[body, (side + 1) % sides, 0], y - ay - corners[body, (side + 1) % sides, 1]
        share = min(max(-(ax * ex + ay * ey) / (ex * ex + ey * ey), 0.0), 1.0)
        beside = np.hypot(ax + share * ex, ay + share * ey)
        nx, ny = (ax + share * ex) / beside, (ay + share * ey) / beside
    if beside > 0 and above > 0:
        distance = np.hypot(beside, above)
        return distance, scaled(outward(frame, beside * nx, beside * ny, above * nz), 1 / distance)
    return (beside, outward(frame, nx, ny, 0.0)) if beside > above else (above, outward(frame, 0.0, 0.0, nz))
