"""A film's tracks, in the pixels of its first frame, with y downward.

Shapes: T frames, N objects.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from physicsformer.data.perspective import jacobian, project
from physicsformer.data.readers.description import RegionEntry

SHOWN_GAPS = 4


@dataclass(frozen=True, kw_only=True, eq=False)
class FilmTracks:
    names: tuple[str, ...]
    times: np.ndarray  # [T] seconds
    positions: np.ndarray  # [T, N, 2]; NaN where an object was not seen
    radii: np.ndarray  # [T, N]
    angles: np.ndarray  # [T, N], from +x towards +y; NaN for a disc
    outlines: tuple[np.ndarray | None, ...]  # each about its centre, at angle 0; None for a disc
    drift: np.ndarray  # [T, 3, 3], from the first frame's pixels to each frame's own
    repeats: np.ndarray  # [T]: whether a frame only repeats the one before
    unsteady: np.ndarray  # [T]: whether its background could not be recognised
    unclear: np.ndarray  # [N]: whether an object's edge could not be made out

    def in_frame(self, frame: int) -> np.ndarray:
        """[N, 2]: where the objects are in that frame's own pixels."""
        return project(self.drift[frame], self.positions[frame])

    def steadied(self, frame: int, points: np.ndarray) -> np.ndarray:
        """From that frame's own pixels to the first's."""
        return project(np.linalg.inv(self.drift[frame]), points)

    def in_perspective(self, homography: np.ndarray, clicked: list[int]) -> Self:
        """Sizes were measured in the `clicked` frames. On a plane seen at a slant, they grow as an object nears."""
        pixel = np.linalg.svd(np.nan_to_num(jacobian(homography, self.positions)), compute_uv=False)[..., 1]
        pixel[pixel == 0] = np.nan
        growth = pixel[clicked, np.arange(len(clicked))] / pixel
        return replace(self, radii=self.radii * np.where(np.isnan(growth), 1, growth))

    def table(self) -> pd.DataFrame:
        """A row for each object in each frame where it was seen, but for repeated frames."""
        frames, objects = np.nonzero(~np.isnan(self.positions[..., 0]) & ~self.repeats[:, None])
        x, y = self.positions[frames, objects].T
        columns = {"frame": frames, "time": self.times[frames], "object": np.array(self.names)[objects], "x": x, "y": y}
        columns |= {"radius": self.radii[frames, objects], "angle": self.angles[frames, objects]}
        return pd.DataFrame(columns).drop(columns=["angle"] if np.isnan(self.angles).all() else [])

    @property
    def warnings(self) -> tuple[str, ...]:
        return self.warnings_beside([])

    def warnings_beside(self, pockets: Sequence[RegionEntry]) -> tuple[str, ...]:
        """A track that ends within a step of one of these needs none for that."""
        unseen = np.isnan(self.positions[..., 0]) & ~self.repeats[:, None]
        for i, gaps in enumerate(unseen.T):
            before, last = np.flatnonzero(~gaps)[[-min(2, (~gaps).sum()), -1]]
            end = self.positions[last, i]
            reach = np.linalg.norm(end - self.positions[before, i]) + self.radii[last, i]
            if any(pocket.gaps(end[None])[0] < max(reach, pocket.radius) for pocket in pockets):
                gaps[last:] = False
        lines = [
            f"{name!r} is not seen in {_spans(gaps)}"
            for name, gaps in zip(self.names, unseen.T, strict=True)
            if any(gaps)
        ]
        lines += [
            f"the edge of {name!r} is unclear, so its size is a guess; give its radius, or click it in a clearer frame"
            for name, unclear in zip(self.names, self.unclear, strict=True)
            if unclear
        ]
        if self.unsteady.any():
            lines.append(f"the camera's motion could not be followed in {_spans(self.unsteady)}, which are left out")
        return tuple(lines)


def _spans(chosen: np.ndarray) -> str:
    frames = np.flatnonzero(chosen)
    runs = np.split(frames, np.flatnonzero(np.diff(frames) > 1) + 1)
    spans = ["-".join(map(str, sorted({run[0], run[-1]}))) for run in runs[:SHOWN_GAPS]]
    more = sum(map(len, runs[SHOWN_GAPS:]))
    return f"frame{'s' * (len(frames) > 1)} {', '.join(spans)}" + f" and {more} more" * bool(more)
