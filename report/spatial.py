"""A 3-D scene's worlds side by side: each faint at its start and solid at its end, with the paths between."""

import io
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.text import Annotation
from PIL import Image

from physicsformer.core.files import atomic
from physicsformer.data.scene import Scene
from physicsformer.data.spatial.modelled import as_modelled
from physicsformer.data.spatial.names import told_apart
from physicsformer.report.canvas import INKS, is_animated
from physicsformer.report.episodes import CAMERA, draw_frame, extent_of

PANEL_INCHES, DPI = (5.0, 4.3), 90
STRIDE, FRAME_MS = 4, 67  # so an animation runs at the scene's own pace


class SpatialPanel(NamedTuple):
    title: str
    motion: np.ndarray  # [T, N, 13]
    seen: int  # the last frame that was observed


@dataclass(frozen=True, eq=False)
class SpatialPicture:
    scene: Scene
    panels: tuple[SpatialPanel, ...]

    @classmethod
    def of_tracks(cls, scene: Scene) -> Self:
        clip = as_modelled(scene)
        return cls(clip, (SpatialPanel("Observed", clip.motion, clip.frames),))

    def png(self, zoom: float = 1.5) -> bytes:
        self._images([None], zoom)[0].save(stream := io.BytesIO(), "PNG")
        return stream.getvalue()

    def gif(self, zoom: float = 1.0) -> bytes:
        first, *rest = self._images([*range(0, max(len(panel.motion) for panel in self.panels), STRIDE)], zoom)
        first.save(stream := io.BytesIO(), "GIF", save_all=True, append_images=rest, duration=FRAME_MS, loop=0)
        return stream.getvalue()

    def save(self, path: Path) -> None:
        content = self.gif() if is_animated(path) else self.png()
        with atomic(path) as scratch:
            scratch.write_bytes(content)

    def _images(self, frames: list[int | None], zoom: float) -> list[Image.Image]:
        """None is each panel's last frame."""
        *objects, floor = self.scene.bodies
        inked = (
            replace(body, color=body.color if body.color in INKS else look.color)
            for body, look in zip(objects, told_apart(objects), strict=True)
        )
        bodies = (*inked, floor)
        worlds = [replace(self.scene, bodies=bodies, motion=panel.motion) for panel in self.panels]
        corners, count = np.concatenate(list(map(extent_of, worlds))), len(worlds)
        figure = Figure(figsize=(PANEL_INCHES[0] * count, PANEL_INCHES[1]), dpi=DPI * zoom)
        canvas, images = FigureCanvasAgg(figure), []
        axes = [figure.add_axes(((k + 0.02) / count, 0.15, 0.96 / count, 0.77)) for k in range(count)]
        for k, world in enumerate(worlds):
            there = [i for i in range(len(objects)) if not np.isnan(world.motion[0, i, 0])]
            keys = [
                Patch(
                    color=INKS[bodies[i].color],
                    alpha=0.3 if objects[i].fixed else 1,
                    label=objects[i].name[:24].replace("$", r"\$"),
                )
                for i in there
            ]
            figure.legend(
                handles=keys,
                loc="lower center",
                bbox_to_anchor=((k + 0.5) / count, 0),
                ncols=3 + (len(keys) > 12),
                fontsize=7,
                frameon=False,
            )
            for word, direction in (("forwards, +x", (1, 0, 0)), ("left, +y", (0, 1, 0))):
                start, way = ((k + 0.05) / count, 0.17), 22 * (CAMERA @ direction)[:2]
                arrow = {"arrowstyle": "<-", "color": "#888888", "shrinkB": 0, "relpos": (0, 0)}
                figure.add_artist(
                    Annotation(
                        word, start, tuple(way), "figure fraction", "offset points", arrow, fontsize=6, color="#666666"
                    )
                )
        for frame in frames:
            for ax, world, panel in zip(axes, worlds, self.panels, strict=True):
                now = min(world.frames - 1, world.frames if frame is None else frame)
                draw_frame(ax, world, now, panel.title, frame is None, corners, panel.seen)
            canvas.draw()
            images.append(Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB"))
        return images
