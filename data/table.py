"""The constants of CLEVRER's table, which the table-top schema copies and the readers assume."""

from typing import Any

import numpy as np

from physicsformer.data.scene import Body, Forces

FRAME_TIME = 0.028
CLIP_FRAMES = 128
MIDDLE_FRAME = 64  # all that the `frame` protocol sees
FUTURE_FRAMES = 50  # how long the world runs on after a clip
OBJECT_SIZE = 0.4  # a sphere's or cylinder's diameter, and a cube's side
LAUNCH_SPEEDS = (2.72, 3.0)
VIEW = ((-6.5, -5.08), (2.52, -1.472), (2.52, 1.472), (-6.5, 5.08))  # the corners of `view_margins`
SHAPES = ("sphere", "cube", "cylinder")

# The table carries the objects' weight, so no gravity is left to act.
FORCES = Forces(drag=0.04, floor_drag=0.29, spin_drag=(1.0, 3.0))


def body(color: str, material: str, shape: str) -> Body:
    return Body(color=color, material=material, shape=shape, extents=(OBJECT_SIZE / 2,) * 3)


def view_margins(places: Any) -> list[Any]:
    """How far floor positions [..., 2], an array or a tensor, lie inside each of the four edges of CLEVRER's view."""
    x, y = places[..., 0], places[..., 1]
    return [x + 6.5, 2.52 - x, 2.48 - 0.4 * x - y, 2.48 - 0.4 * x + y]


def exit_frames(tracks: np.ndarray) -> np.ndarray:
    """[N] from `tracks` [T, N, 2]: the frame at which each object first leaves the view, or -1."""
    inside = np.min(view_margins(tracks), axis=0) > 0
    leaving = inside[:-1] & ~inside[1:]
    return np.where(leaving.any(axis=0), leaving.argmax(axis=0) + 1, -1)
