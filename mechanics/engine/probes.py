"""What lies near an object, at poses that are given.

Shapes: S steps, N objects, C contacts.
"""

import math

import numpy as np

from physicsformer.core.compiled import compiled, compiled_with_arrays
from physicsformer.mechanics.engine.geometry import CONTACT_SIZE, Shapes, next_near, place_corners, touch_points
from physicsformer.mechanics.engine.state import ANGLE, X, Y

MOST_CONTACTS = 256


@compiled_with_arrays
def contacts_of(shapes: Shapes, states: np.ndarray, i: int, margin: float) -> np.ndarray:
    """[C, CONTACT_SIZE]: all that is within `margin` of object i. `states` [N, 3 or more] are NaN for the absent."""
    placed, found = np.zeros((shapes.starts[len(states)], 2)), np.zeros((MOST_CONTACTS, CONTACT_SIZE))
    _place(placed, shapes, states)
    count, x, y, reach = 0, states[i, X], states[i, Y], shapes.boxes[i, 2] + margin
    for j in range(len(states)):
        if j != i and math.hypot(states[j, X] - x, states[j, Y] - y) < reach + shapes.boxes[j, 2]:
            count = touch_points(shapes, placed, i, j, (math.nan, math.nan), margin, 0.0, found, count)
    j = next_near(shapes, len(states), len(states), x, y, reach)
    while j < len(shapes.boxes):
        count = touch_points(shapes, placed, i, j, (x, y), margin, 0.0, found, count)
        j = next_near(shapes, len(states), j + 1, x, y, reach)
    return found[:count]


@compiled_with_arrays
def near_pairs(shapes: Shapes, states: np.ndarray, margin: float) -> np.ndarray:
    """[S, N, N]: which objects are within `margin` of each other, in `states` [S, N, 3 or more]."""
    steps, objects, _ = states.shape
    placed, found = np.zeros((shapes.starts[objects], 2)), np.zeros((1, CONTACT_SIZE))
    near, anywhere = np.zeros((steps, objects, objects), np.bool_), (math.nan, math.nan)
    for s in range(steps):
        _place(placed, shapes, states[s])
        for i in range(objects):
            for j in range(i):
                apart = math.hypot(states[s, i, X] - states[s, j, X], states[s, i, Y] - states[s, j, Y])
                if apart < shapes.boxes[i, 2] + shapes.boxes[j, 2] + margin:
                    near[s, i, j] = near[s, j, i] = touch_points(shapes, placed, i, j, anywhere, margin, 0.0, found, 0)
    return near


@compiled
def _place(placed: np.ndarray, shapes: Shapes, states: np.ndarray) -> None:
    for j in range(len(states)):
        place_corners(placed, shapes, j, states[j, X], states[j, Y], states[j, ANGLE])
