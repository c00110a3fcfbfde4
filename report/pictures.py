"""The prefix route's worlds on CLEVRER's table: the observed tracks, their future and a counterfactual."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Rectangle

from physicsformer.data.scene import Body, Scene
from physicsformer.mechanics.worlds.trajectories import Contact, Trajectories
from physicsformer.report.canvas import INKS, is_animated, save_animation, save_still

GIF_FRAMES = 45


@dataclass(frozen=True)
class _Panel:
    title: str
    frames: np.ndarray  # [S]
    positions: np.ndarray  # [S, N, 2]
    contacts: list[Contact]
    line: str


def draw_worlds(path: Path, scene: Scene, real: Trajectories, without: Trajectories | None) -> None:
    """A PNG shows each panel at its last frame; a GIF plays them on one clock."""
    animated, panels = is_animated(path), _panels(scene, real, without)
    figure = _figure(scene, panels)

    def play(k: int) -> None:
        frame = np.linspace(scene.first_frame, real.frames[-1], GIF_FRAMES)[k]
        figure.suptitle(f"frame {frame:.0f}")
        for ax, panel in zip(figure.axes, panels, strict=True):
            _draw_panel(ax, scene, panel, frame)

    if animated:
        save_animation(path, figure, play, GIF_FRAMES, fps=10)
    else:
        save_still(path, figure)


def worlds_figure(scene: Scene, real: Trajectories, without: Trajectories | None) -> Figure:
    return _figure(scene, _panels(scene, real, without))


def tracks_figure(scene: Scene) -> Figure:
    return _figure(scene, [_observed(scene, [])])


def _figure(scene: Scene, panels: list[_Panel]) -> Figure:
    figure = Figure(figsize=(4.4 * len(panels), 5.6), dpi=90, layout="constrained")
    for ax, panel in zip(
        figure.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[0], panels, strict=True
    ):
        _draw_panel(ax, scene, panel, np.inf)
    handles = [_legend_entry(body) for body in scene.bodies]
    if len(panels) > 1:
        handles.append(Line2D([], [], marker="*", color="black", linestyle="", markersize=10, label="contact (frame)"))
    figure.legend(handles=handles, loc="outside lower center", ncols=len(panels) + 1, frameon=False)
    return figure


def _observed(scene: Scene, contacts: list[Contact]) -> _Panel:
    frames = np.arange(scene.first_frame, scene.frame_at(0) + 1)
    return _Panel(
        f"Observed, frames {frames[0]}-{frames[-1]}", frames, scene.in_source_units(scene.tracks), contacts, "."
    )


def _panels(scene: Scene, real: Trajectories, without: Trajectories | None) -> list[_Panel]:
    last = scene.frame_at(0)
    ahead = real.frames >= last
    seen, coming = ([c for c in real.contacts if (c.frame > last) == after] for after in (False, True))
    panels = [
        _observed(scene, seen),
        _Panel(f"Predicted, to frame {real.frames[-1]:.0f}", real.frames[ahead], real.positions[ahead], coming, "--"),
    ]
    if without:
        panels.append(
            _Panel(f"Without the {without.removed}", without.frames, without.positions, list(without.contacts), "-")
        )
    return panels


def _draw_panel(ax: Axes, scene: Scene, panel: _Panel, frame: float) -> None:
    ax.clear()
    ax.set(title=panel.title, aspect="equal", xlabel="x", **_limits(scene))
    if ax.get_subplotspec().is_first_col():  # type: ignore[union-attr]
        ax.set_ylabel("y")
    so_far = panel.positions[: max(int((panel.frames <= frame).sum()), 1)]
    for body, path in zip(scene.bodies, so_far.swapaxes(0, 1), strict=True):
        if len(path := path[~np.isnan(path[:, 0])]):
            ax.plot(*path.T, panel.line, color=_ink(body), linewidth=1.3, markersize=2)
            _draw_body(ax, body, path[-1], body.extents[0] * scene.scale)
    for contact in panel.contacts:
        if contact.frame <= frame:
            ax.plot(*contact.position, "*", color="black", markeredgecolor="white", markersize=13, zorder=4)
            ax.annotate(str(contact.frame), contact.position, xytext=(6, 6), textcoords="offset points", fontsize=9)


def _limits(scene: Scene) -> dict[str, tuple[float, float]]:
    """A square around where the objects were seen, leaving out far-off approaches."""
    low, high = scene.in_source_units(np.nanpercentile(scene.tracks.reshape(-1, 2), [4, 96], axis=0))
    x, y = (low + high) / 2
    half = (high - low).max() / 2 + 7 * scene.bodies[0].extents[0] * scene.scale
    return {"xlim": (x - half, x + half), "ylim": (y - half, y + half)}


def _draw_body(ax: Axes, body: Body, centre: np.ndarray, radius: float) -> None:
    x, y = centre
    patch = (
        Rectangle((x - radius, y - radius), 2 * radius, 2 * radius) if body.shape == "cube" else Circle((x, y), radius)
    )
    patch.set(facecolor=_ink(body), edgecolor=_rim(body), linewidth=1.3, zorder=3)
    ax.add_patch(patch)
    if body.shape == "cylinder":
        ax.add_patch(Circle((x, y), radius / 2.5, facecolor="white", zorder=3))


def _ink(body: Body) -> str:
    return INKS.get(body.color, INKS["gray"])


def _rim(body: Body) -> str:
    return "black" if body.material == "metal" else _ink(body)


def _legend_entry(body: Body) -> Line2D:
    ring = body.shape == "cylinder"
    return Line2D(
        [], [], linestyle="", label=body.name, marker="s" if body.shape == "cube" else "o", markersize=7 if ring else 9,
        markerfacecolor="white" if ring else _ink(body), markeredgecolor=_ink(body) if ring else _rim(body),
        markeredgewidth=3 if ring else 1.3,
    )  # fmt: skip
