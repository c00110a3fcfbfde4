"""One scene's rows, laid out by frame and object, still in the table's own units.

Shapes: T frames, N objects.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from physicsformer.data.readers.columns import WORDS
from physicsformer.data.readers.steps import Steps

SAMPLED = 1000  # frames: enough to judge a clip's extent by


@dataclass(frozen=True, kw_only=True)
class Tracked:
    """What the rows say of an object."""

    name: str
    words: Mapping[str, str]
    radius: float | None = None
    mass: float | None = None

    def __str__(self) -> str:
        return f"the object {self.name!r}"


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
        if times is not None and times[0] > 1e8:  # counted from 1970, and so good only to a microsecond
            times = (times - times[0]).round(6)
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

    @property
    def moments(self) -> np.ndarray:
        """[T], in seconds or in frames."""
        return np.arange(len(self.values), dtype=float) if self.times is None else self.times

    @property
    def span(self) -> float:
        """The diagonal of the box that holds the tracks, but for a few stray rows."""
        low, high = np.nanpercentile(self.sample.reshape(-1, 2), [2, 98], axis=0)
        return float(np.linalg.norm(high - low))

    @property
    def sample(self) -> np.ndarray:
        """[S, N, 2], the positions at evenly spread frames in which something is seen."""
        frames = np.flatnonzero(self.seen.any(axis=1))
        return self.positions[frames[:: 1 + len(frames) // SAMPLED]]

    def steps(self, i: int, width: float) -> Steps:
        frames = np.flatnonzero(~np.isnan(self.values[:, i, 0]))
        return Steps(frames, self.moments[frames], self.positions[frames, i] / width)

    def when(self, frames: Sequence[int]) -> str:
        """Some of the clip's frames as the table has them, such as "frames 3, 55-59"."""
        runs = np.split(np.asarray(frames), np.flatnonzero(np.diff(frames) > 1) + 1)
        noun = ("time" if self.first_frame is None else "frame") + "s" * (len(frames) > 1)
        marks = self.moments if self.first_frame is None else self.first_frame + np.arange(len(self.values))
        spans = ["-".join(f"{marks[k]:.15g}" for k in sorted({run[0], run[-1]})) for run in runs[:4]]
        return f"{noun} {', '.join(spans)}" + f" and {sum(map(len, runs[4:]))} more" * (len(runs) > 4)

    def without_rows(self, i: int, frames: Sequence[int] | np.ndarray) -> Self:
        values = self.values.copy()
        values[frames, i] = np.nan
        return replace(self, values=values)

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
