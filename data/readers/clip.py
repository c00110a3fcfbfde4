"""One scene's rows, laid out by frame and object, still in the table's own units.

Shapes: T frames, N objects.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from physicsformer.data.readers.columns import WORDS


@dataclass(frozen=True, kw_only=True)
class Tracked:
    """What the rows say of an object."""

    name: str
    words: Mapping[str, str]
    radius: float | None = None
    mass: float | None = None


@dataclass(frozen=True, kw_only=True)
class Clip:
    objects: tuple[Tracked, ...]
    values: np.ndarray  # [T, N, 4]: x, y, z and angle; NaN where unknown
    first_frame: int | None  # None where the table does not number its frames
    times: np.ndarray | None  # [T], as the table has them
    warnings: tuple[str, ...] = ()

    @classmethod
    def of(cls, rows: Mapping[str, Any]) -> Self:
        first_frame, times = None, None
        if "frame" in rows:
            first_frame = int(rows["frame"].min())
            frames = rows["frame"] - first_frame
            if "time" in rows:
                given, firsts = np.unique(frames, return_index=True)
                times = np.interp(np.arange(given[-1] + 1), given, rows["time"][firsts])
        else:
            times, frames = np.unique(rows["time"], return_inverse=True)
        codes, objects = np.unique(rows["object"].codes, return_inverse=True)
        seen = ~np.isnan(rows["x"])
        values = np.full((frames.max() + 1, len(codes), 4), np.nan)
        for k, name in enumerate(("x", "y", "z", "angle")):
            if name in rows:
                values[frames[seen], objects[seen], k] = rows[name][seen]
        tracked = (_tracked(rows["object"].categories[code], rows, objects == i) for i, code in enumerate(codes))
        return cls(objects=tuple(tracked), values=values, first_frame=first_frame, times=times)

    @property
    def positions(self) -> np.ndarray:
        return self.values[..., :2]

    @property
    def heights(self) -> np.ndarray:
        return self.values[..., 2]

    @property
    def angles(self) -> np.ndarray:
        return self.values[..., 3]

    @property
    def seen(self) -> np.ndarray:
        return ~np.isnan(self.values[..., 0])

    def only(self, kept: Sequence[int]) -> Self:
        return replace(self, objects=tuple(self.objects[i] for i in kept), values=self.values[:, kept])

    def noting(self, *warnings: str) -> Self:
        return replace(self, warnings=(*self.warnings, *warnings))


def _tracked(name: str, rows: Mapping[str, Any], own: np.ndarray) -> Tracked:
    def usual(column: str) -> float | None:
        values = rows[column][own & (rows[column] > 0)] if column in rows else ()
        return float(np.median(values)) if len(values) else None

    codes = {word: rows[word].codes[own].max() for word in WORDS if word in rows}  # -1 is an empty cell
    words = {word: rows[word].categories[code] for word, code in codes.items() if code >= 0}
    return Tracked(name=name, words=words, radius=usual("radius"), mass=usual("mass"))
