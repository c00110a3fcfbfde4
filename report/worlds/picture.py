"""A scene's panels as a PNG, or as a GIF that plays them on one clock."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from PIL import Image

from physicsformer.core.files import atomic
from physicsformer.data.scene import Scene
from physicsformer.mechanics.worlds.trajectories import Trajectories
from physicsformer.report.worlds.panel import Panel, frames_of, tracked

FILM_FRAMES, FRAME_MS, FIRST_MS, LAST_MS = 72, 70, 700, 2500
GRAPHS_WIDTH = 440  # dots


@dataclass(frozen=True, eq=False)
class Picture:
    scene: Scene
    panels: Sequence[Panel]
    fitted: Trajectories | None = None  # of the clip. With it, a still has graphs of the tracks and their fit below

    @classmethod
    def of_tracks(cls, scene: Scene) -> Self:
        """With no model."""
        return cls(scene, [Panel("Tracks", frames_of(scene), tracked(scene))])

    @property
    def y_down(self) -> bool:
        """Where the scene does not say, down is the way in which a side view's tracks bend most often."""
        scene = self.scene
        if scene.y_down is not None or scene.view != "side":
            return bool(scene.y_down)
        bends = np.diff(tracked(scene).positions[:: max(scene.frames // 30, 1), :, 1], n=2, axis=0)
        return bool(np.nansum(np.sign(bends)) > 0)

    def save(self, path: Path) -> None:
        content = self.gif() if path.suffix.lower() == ".gif" else self.png()
        with atomic(path) as scratch:
            scratch.write_bytes(content)

    def png(self, zoom: float = 1.5) -> bytes:
        """With no panels, it is the graphs alone."""
        parts = [next(self.frames([np.inf], zoom))] if self.panels else []
        if self.fitted:
            from physicsformer.report.worlds.graphs import graphs

            width = round(parts[0].width / zoom) if parts else GRAPHS_WIDTH
            parts.append(graphs(self.scene, self.fitted, self.y_down, width, zoom))
        stacked = np.concatenate([np.asarray(part.crop((0, 0, parts[0].width, part.height))) for part in parts])
        Image.fromarray(stacked).save(stream := io.BytesIO(), "PNG")
        return stream.getvalue()

    def gif(self, zoom: float = 1.0) -> bytes:
        start, end = min(panel.since for panel in self.panels), max(panel.end for panel in self.panels)
        frames = self.frames([np.inf, *np.linspace(start, end, FILM_FRAMES)], zoom)
        colours = _palette(next(frames))  # one for all, so that nothing flickers
        first, *rest = (frame.quantize(palette=colours, dither=Image.Dither.NONE) for frame in frames)
        durations = [FIRST_MS, *[FRAME_MS] * (FILM_FRAMES - 2), LAST_MS]
        first.save(stream := io.BytesIO(), "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
        return stream.getvalue()

    def frames(self, times: Sequence[float], zoom: float) -> Iterator[Image.Image]:
        from physicsformer.report.worlds import sheet  # so that `ask` does not wait for Matplotlib

        return sheet.frames(self.scene, self.panels, self.y_down, times, zoom)


def _palette(image: Image.Image) -> Image.Image:
    """Pillow looks colours up coarsely, so the two commonest, which are the backgrounds, must have no near rivals."""
    backgrounds = np.array([colour for _, colour in sorted(image.getcolors(2**24) or ())[-2:]])
    others = np.reshape(image.quantize(250, Image.Quantize.MAXCOVERAGE).getpalette() or (), (-1, 3))
    others = others[np.abs(others[:, None] - backgrounds).max(axis=-1).min(axis=1) > 8]
    palette = Image.new("P", (1, 1))
    palette.putpalette(np.vstack([backgrounds, others]).ravel().tolist())
    return palette
