"""Spells of contact, of motion and of being inside, over a world's steps.

Shapes: T steps, N objects, P points of an outline.
"""

import math

import numpy as np

from physicsformer.core.compiled import compiled_with_arrays
from physicsformer.mechanics.engine.geometry import Shapes, place_corners, point_distance
from physicsformer.mechanics.engine.state import ANGLE, X, Y

FAR = 4.0  # widths beyond an outline's box, from where a rough distance will do


@compiled_with_arrays
def onsets(touching: np.ndarray, times: np.ndarray, least: int, apart: float) -> list[tuple[int, int, int]]:
    """Each spell of contact, at the first moment when it is at `least` that hard. A time `apart` ends a spell."""
    steps, objects, others = touching.shape
    last, counted, found = np.full((objects, others), -np.inf), np.zeros((objects, others), np.bool_), []
    for s in range(steps):
        for i in range(objects):
            for k in range(i + 1, others):
                if touching[s, i, k]:
                    counted[i, k] &= times[s] - last[i, k] < apart
                    if touching[s, i, k] >= least and not counted[i, k]:
                        found.append((s, i, k))
                        counted[i, k] = True
                    last[i, k] = times[s]
    return found


@compiled_with_arrays
def latch(values: np.ndarray, slack: float, times: np.ndarray, briefest: float) -> np.ndarray:
    """[T, N]: on where `values` rise above 0, until they fall below `-slack`. Briefer spells inside are undone."""
    flags = np.zeros(values.shape, np.bool_)
    for i in range(values.shape[1]):
        on, since = False, 0
        for s in range(len(values)):
            if on != (values[s, i] > (-slack if on else 0.0)):
                on = not on
                if since and times[s] - times[since] < briefest:
                    flags[since:s, i], since = on, 0
                else:
                    since = s
            flags[s, i] = on
    return flags


@compiled_with_arrays
def gaps_to(
    states: np.ndarray, shapes: Shapes, points: np.ndarray, closed: bool, radius: float, from_edge: bool
) -> np.ndarray:
    """[T, N], from each object's edge or centre to a point, a line or an outline `points` [P, 2]; negative inside."""
    gaps, placed = np.full(states.shape[:2], np.nan), np.zeros((shapes.starts[states.shape[1]], 2))
    left, right, low, high = math.inf, -math.inf, math.inf, -math.inf
    for k in range(len(points)):
        left, right = min(left, points[k, 0]), max(right, points[k, 0])
        low, high = min(low, points[k, 1]), max(high, points[k, 1])
    for s in range(len(states)):
        for i in range(states.shape[1]):
            x, y, angle = states[s, i, X], states[s, i, Y], states[s, i, ANGLE]
            rough = max(left - x, x - right, low - y, y - high) - shapes.boxes[i, 2] - radius
            if s and x == states[s - 1, i, X] and y == states[s - 1, i, Y]:
                gaps[s, i] = gaps[s - 1, i]
            elif math.isnan(x) or rough > FAR:
                gaps[s, i] = math.nan if math.isnan(x) else rough
            else:
                gaps[s, i] = point_distance(points, closed, x, y) - radius - from_edge * shapes.radii[i]
                if from_edge and not shapes.radii[i] and gaps[s, i] < shapes.boxes[i, 2]:
                    place_corners(placed, shapes, i, x, y, angle)
                    for k in range(shapes.starts[i], shapes.starts[i + 1]):
                        gaps[s, i] = min(
                            gaps[s, i], point_distance(points, closed, placed[k, 0], placed[k, 1]) - radius
                        )
    return gaps
