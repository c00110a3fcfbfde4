"""Simulated episodes in three dimensions, seen from the front and a little above."""

import itertools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Polygon
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from physicsformer.data import state
from physicsformer.data.engines.jobs import wedge_corners
from physicsformer.data.scene import Body, Scene
from physicsformer.data.schemas.layout import FLOOR_EXTENTS
from physicsformer.report.canvas import INKS, is_animated, save_animation, save_still

# Its rows point right, up, and towards the viewer.
CAMERA = Rotation.from_euler("zx", [-20, -65], degrees=True).as_matrix()
LIGHT = np.array([-0.35, 0.65, 0.67])
FIXED_INK = "#c9c9c9"


def draw_episode(path: Path, name: str, scene: Scene) -> None:
    """A PNG of four moments, or a GIF."""
    if not is_animated(path):
        figure = Figure(figsize=(14, 3.4), dpi=90, layout="constrained")
        for ax, frame in zip(figure.subplots(1, 4), np.linspace(0, scene.frames - 1, 4, dtype=int), strict=True):
            draw_frame(ax, scene, frame, f"{name}, frame {frame}")
        save_still(path, figure)
        return
    figure = Figure(figsize=(7, 5), layout="constrained")
    ax = figure.subplots()
    frames = range(0, scene.frames, 3)
    save_animation(
        path, figure, lambda k: draw_frame(ax, scene, frames[k], f"{name}, frame {frames[k]}"), len(frames), fps=20
    )


def draw_gallery(path: Path, scenes: Mapping[str, Scene], columns: int = 5) -> None:
    """Each scene's start, faintly, and its state later on, with the paths between."""
    rows = -(-len(scenes) // columns)
    figure = Figure(figsize=(3.1 * columns, 2.3 * rows), dpi=90, layout="constrained")
    for place, (name, scene) in enumerate(scenes.items(), 1):
        draw_frame(figure.add_subplot(rows, columns, place), scene, scene.frames * 5 // 8, name, ghost=True)
    save_still(path, figure)


def extent_of(scene: Scene, frames: int | None = None) -> np.ndarray:
    """Points that a picture of its first `frames` has to hold."""
    motion = scene.motion[:frames]
    return np.concatenate(
        [_points(scene.bodies[i], pose) for i in _shown(scene) for pose in (*motion[::8, i], motion[-1, i])]
    )


def _shown(scene: Scene) -> list[int]:
    """All that are there but the floor, which is a grid."""
    return [
        i for i, body in enumerate(scene.bodies) if body.extents != FLOOR_EXTENTS and scene.motion[0, i, 2] > -np.inf
    ]


def draw_frame(
    ax: Axes,
    scene: Scene,
    frame: int,
    title: str,
    ghost: bool = False,
    corners: np.ndarray | None = None,
    seen: int | None = None,
) -> None:
    """Paths are dashed after the frame `seen`. The picture holds `corners`, by default the scene's own extent."""
    ax.clear()
    positions, shown = scene.motion[: frame + 1, :, state.POSITION], _shown(scene)
    corners = extent_of(scene, frame + 1 if ghost else None) if corners is None else corners
    low, high = corners.min(axis=0), corners.max(axis=0)
    xs, ys = (np.arange(np.floor(2 * low[k]) - 1, np.ceil(2 * high[k]) + 2) / 2 for k in (0, 1))
    for ends in [[(x, ys[0], 0), (x, ys[-1], 0)] for x in xs] + [[(xs[0], y, 0), (xs[-1], y, 0)] for y in ys]:
        ax.plot(*(np.array(ends) @ CAMERA.T).T[:2], color="#e4e4e4", linewidth=0.6, zorder=0)
    for i in set(scene.movable) & set(shown):
        path, last = (positions[:, i] @ CAMERA.T)[:, :2], frame if seen is None else seen
        for part, style in ((path[: last + 1], "-"), (path[last:], "--")):
            ax.plot(*part.T, style, color=INKS[scene.bodies[i].color], linewidth=0.8)
        if ghost:
            _draw_body(ax, scene.bodies[i], scene.motion[0, i], alpha=0.22, layer=3)
    for i in sorted(shown, key=lambda i: positions[frame, i] @ CAMERA[2]):
        _draw_body(ax, scene.bodies[i], scene.motion[frame, i], alpha=1, layer=1 if scene.bodies[i].fixed else 3)
    flat = corners @ CAMERA.T
    (x, y), half = (flat.min(axis=0) + flat.max(axis=0))[:2] / 2, 0.54 * (np.ptp(flat, axis=0)[:2] / [1.45, 1]).max()
    ax.set(xlim=(x - 1.45 * half, x + 1.45 * half), ylim=(y - half, y + half), aspect="equal")
    ax.set_title(title, parse_math=False)
    ax.set_axis_off()


def _points(body: Body, motion: np.ndarray) -> np.ndarray:
    """The corners of a body's hull, in the world. A sphere's are those of its box."""
    if body.shape == "wedge":
        local = wedge_corners(body.extents)
    elif body.shape == "cylinder":
        local = np.array([(np.cos(a), np.sin(a), z) for a in np.arange(16) * np.pi / 8 for z in (-1, 1)]) * body.extents
    else:
        local = np.array(list(itertools.product((-1, 1), repeat=3))) * body.extents
    turn = Rotation.from_quat(motion[state.ORIENTATION], scalar_first=True)
    return motion[state.POSITION] + (local if body.shape == "sphere" else turn.apply(local))


def _draw_body(ax: Axes, body: Body, motion: np.ndarray, alpha: float, layer: int) -> None:
    ink = np.array(to_rgb(INKS[body.color]))
    ink = 0.75 * np.array(to_rgb(FIXED_INK)) + 0.25 * ink if body.fixed else ink
    style: dict[str, Any] = {"alpha": alpha, "zorder": layer, "linewidth": 0.5}
    if body.shape == "sphere":
        x, y, _ = CAMERA @ motion[state.POSITION]
        ax.add_patch(Circle((x, y), body.extents[0], facecolor=tuple(ink), edgecolor=tuple(0.5 * ink), **style))
        return
    points = _points(body, motion) @ CAMERA.T
    hull = ConvexHull(points)
    for triangle, (*normal, _) in zip(hull.simplices, hull.equations, strict=True):
        if normal[2] > 0:
            shade = tuple(ink * (0.6 + 0.4 * max(LIGHT @ normal, 0)))
            ax.add_patch(
                Polygon(points[triangle, :2], facecolor=shade, edgecolor=shade if alpha == 1 else "none", **style)
            )
