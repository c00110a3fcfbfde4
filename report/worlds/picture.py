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
from physicsformer.report.worlds.panel import Panel, frames_of, tracked

FILM_FRAMES, FRAME_MS, FIRST_MS, LAST_MS = 72, 70, 700, 2500


@dataclass(frozen=True, eq=False)
class Picture:
    scene: Scene
    panels: Sequence[Panel]
    y_down: bool = False  # where gravity pulls towards +y, as in a video's pixels

    @classmethod
    def of_tracks(cls, scene: Scene) -> Self:
        """With no model. Down is then the way in which the tracks bend most often."""
        world = tracked(scene)
        bends = np.diff(world.positions[:: max(scene.frames // 30, 1), :, 1], n=2, axis=0)
        panel = Panel("Tracks", frames_of(scene), world)
        return cls(scene, [panel], y_down=scene.view == "side" and bool(np.nansum(np.sign(bends)) > 0))

    def save(self, path: Path) -> None:
        content = self.gif() if path.suffix.lower() == ".gif" else self.png()
        with atomic(path) as scratch:
            scratch.write_bytes(content)

    def png(self, zoom: float = 1.5) -> bytes:
        next(self.frames([np.inf], zoom)).save(stream := io.BytesIO(), "PNG")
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
