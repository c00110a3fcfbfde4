"""Tracks: a row for each object in each frame where it was seen, with its position on the floor."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from physicsformer.core.errors import UserError
from physicsformer.data import table, words
from physicsformer.data.limits import MAX_COORDINATE, MAX_FRAMES, require_within_limits
from physicsformer.data.readers.sheet import Sheet, read_sheet
from physicsformer.data.scene import Scene, motion_from_tracks

LOOKS = ("color", "material", "shape")
PIXELS_PAST = 40.0  # a hundred objects' widths: no table that the model knows reaches so far


@dataclass(frozen=True, kw_only=True)
class Recording:
    """How tracks were recorded. The defaults are CLEVRER's."""

    frame_time: float = table.FRAME_TIME
    object_size: float | None = None  # an object's width in the file's units; None for CLEVRER's units
    view: Literal["clevrer", "overhead"] = "clevrer"

    def __post_init__(self) -> None:
        for name, value in (("frame time", self.frame_time), ("object size", self.object_size)):
            if value is not None and not 0 < value < math.inf:
                raise UserError(f"the {name} must be a positive number, not {value}")
        if self.view not in ("clevrer", "overhead"):
            raise UserError(f"the view must be clevrer or overhead, not {self.view!r}")

    def require_default(self, source: str) -> None:
        if self != Recording():
            raise UserError(f"{source}: holds exact states; --frame-time, --object-size and --view are for tracks")


class Tracks(Mapping[int, Scene]):
    """A file's scenes by number. Only positions are kept: as scenes, a large file would take six times the memory."""

    def __init__(self, recording: Recording) -> None:
        self.recording, self.scale = recording, (recording.object_size or table.OBJECT_SIZE) / table.OBJECT_SIZE
        self.held: dict[int, tuple[list[list[str]], np.ndarray, int]] = {}  # looks, tracks and the first frame

    def __getitem__(self, index: int) -> Scene:
        looks, tracks, first_frame = self.held[index]
        bodies = tuple(table.body(*each) for each in looks)
        return Scene(
            bodies=bodies,
            motion=motion_from_tracks(tracks, bodies),
            frame_time=self.recording.frame_time,
            forces=table.FORCES,
            view=self.recording.view,
            first_frame=first_frame,
            scale=self.scale,
        ).in_name_order()

    def __iter__(self) -> Iterator[int]:
        return iter(self.held)

    def __len__(self) -> int:
        return len(self.held)

    def add(self, place: str, index: int, rows: Mapping[str, Any]) -> None:
        _, first_rows, objects = np.unique(rows["object"], return_index=True, return_inverse=True)
        start, length = int(rows["frame"].min()), int(np.ptp(rows["frame"])) + 1
        require_within_limits(place, len(first_rows), length)
        if (lasts := length * self.recording.frame_time) > (longest := MAX_FRAMES * table.FRAME_TIME):
            raise UserError(f"{place}: lasts {lasts:.0f} s, over the limit of {longest:.0f} s")
        tracks = np.full((length, len(first_rows), 2), np.nan)
        tracks[rows["frame"] - start, objects] = np.stack([rows["x"], rows["y"]], axis=-1) / self.scale
        if np.isnan(tracks).all():
            raise UserError(f"{place}: no row has a position")
        if np.nanmax(np.abs(tracks)) > MAX_COORDINATE:
            raise UserError(f"{place}: the object size {self.recording.object_size} is too small for these positions")
        self.held[index] = [[rows[look][row] for look in LOOKS] for row in first_rows], tracks.astype(np.float32), start


def read_tracks(path: Path, recording: Recording) -> Tracks:
    """Without a `scene` column the file holds scene 0."""
    sheet = read_sheet(path, required=("frame", "object", *LOOKS, "x", "y"), optional=("scene",))
    sheet.refuse(sheet.is_empty("object"), "object", "but every row must say which object it is about")
    columns: dict[str, Any] = {
        "scene": sheet.integers("scene") if "scene" in sheet.cells else np.zeros(len(sheet.cells), int),
        "frame": sheet.integers("frame"),
        "object": sheet.cells["object"].cat.codes.to_numpy(),
        **{look: sheet.words(look, words.MEANINGS[look]) for look in LOOKS},
        **{axis: sheet.numbers(axis, MAX_COORDINATE) for axis in "xy"},
    }
    rows, tracks = pd.DataFrame(columns, copy=False), Tracks(recording)
    _check_rows(sheet, rows, recording)
    for index, own in rows.groupby("scene").indices.items():
        tracks.add(f"{path}, scene {index}", int(index), {name: column[own] for name, column in columns.items()})
    return tracks


def _check_rows(sheet: Sheet, rows: pd.DataFrame, recording: Recording) -> None:
    for axis, other in ("xy", "yx"):
        sheet.refuse((rows[axis].isna() & rows[other].notna()).to_numpy(), axis, f"though {other} is given")
        if recording.object_size is None:
            remedy = "which looks like pixels; give an object's width in those units with --object-size"
            sheet.refuse((rows[axis].abs() > PIXELS_PAST).to_numpy(), axis, remedy)
    repeated = rows[rows.duplicated(["scene", "frame", "object"], keep=False)]
    clash = repeated.duplicated(["scene", "frame", "object"]) & ~repeated.duplicated()
    sheet.refuse(rows.index.isin(clash.index[clash]), "object", "which already has another row in this frame")
    objects = rows.groupby(["scene", "object"])
    for look in LOOKS:
        sheet.refuse(
            (rows[look] != objects[look].transform("first")).to_numpy(), look, "unlike this object's earlier rows"
        )
