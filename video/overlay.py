"""The film with its tracks drawn on, by which to check them."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from physicsformer.core.progress import progress
from physicsformer.data.perspective import project
from physicsformer.video.film import Film, write_film
from physicsformer.video.shapes import CIRCLE, rotation
from physicsformer.video.tracks import FilmTracks

INKS = ("#ffd60a", "#ff5fd2", "#4deeea", "#ff8c42", "#9dff57", "#ffffff", "#b69cff", "#ff6b6b")
TRAIL = 2.0  # seconds


def write_overlay(film: Film, tracks: FilmTracks, path: Path) -> None:
    frames = progress(film.numbered(range(film.frames)), "Drawing", total=film.frames, unit="frame")
    write_film(path, (drawn(image, tracks, frame) for frame, image in frames), film.times)


def drawn(image: np.ndarray, tracks: FilmTracks, frame: int) -> np.ndarray:
    """Each object's outline, name and trail. Those that are not seen are listed in the corner."""
    pen = ImageDraw.Draw(picture := Image.fromarray(image))
    size, thick = max(11, max(picture.size) // 55), max(1, max(picture.size) // 600)
    words: dict[str, Any] = {"font": ImageFont.load_default(size), "stroke_width": thick, "stroke_fill": "black"}
    recent, unseen = slice(np.searchsorted(tracks.times, tracks.times[frame] - TRAIL), frame + 1), 0
    for i, (name, outline) in enumerate(zip(tracks.names, tracks.outlines, strict=True)):
        ink, center = INKS[i % len(INKS)], tracks.positions[frame, i]
        for x, y in project(tracks.drift[frame], tracks.positions[recent, i]).tolist():
            if not np.isnan(x):
                pen.circle((x, y), thick, ink)
        if np.isnan(center[0]):
            pen.text((size, size * (1 + 1.3 * unseen)), f"{name}: not seen", ink, **words)
            unseen += 1
            continue
        angle = np.nan_to_num(tracks.angles[frame, i])
        rim = CIRCLE * tracks.radii[frame, i] if outline is None else outline @ rotation(angle)
        rim = project(tracks.drift[frame], rim + center) + 0.5
        pen.polygon(rim.ravel().tolist(), outline=ink, width=thick)
        pen.text((rim[:, 0].mean(), rim[:, 1].min() - 3), name, ink, anchor="md", **words)
    return np.asarray(picture)
