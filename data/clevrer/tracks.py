"""Tracks: a row for each object in each frame where it was seen, with its position on the floor."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from physicsformer.core.errors import UserError
from physicsformer.data import table, words
from physicsformer.data.clevrer.sheet import Sheet, read_sheet
from physicsformer.data.limits import MAX_COORDINATE, MAX_FRAMES, require_within_limits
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


def read_tracks(path: Path, recording: Recording) -> dict[int, Scene]:
    """The file's scenes by number. Without a `scene` column it holds scene 0."""
    sheet = read_sheet(path, required=("frame", "object", *LOOKS, "x", "y"), optional=("scene",))
    sheet.refuse(sheet.is_empty("object"), "object", "but every row must say which object it is about")
    rows = pd.DataFrame(
        {
            "scene": sheet.integers("scene") if "scene" in sheet.cells else 0,
            "frame": sheet.integers("frame"),
            "object": sheet.cells["object"].cat.codes,
            **{look: sheet.words(look, words.MEANINGS[look]) for look in LOOKS},
            **{axis: sheet.numbers(axis, MAX_COORDINATE) for axis in "xy"},
        }
    )
    _check_rows(sheet, rows, recording)
    rows = rows.drop_duplicates()
    return {int(index): _scene(f"{path}, scene {index}", group, recording) for index, group in rows.groupby("scene")}


def _check_rows(sheet: Sheet, rows: pd.DataFrame, recording: Recording) -> None:
    for axis, other in ("xy", "yx"):
        sheet.refuse((rows[axis].isna() & rows[other].notna()).to_numpy(), axis, f"though {other} is given")
        if recording.object_size is None:
            remedy = "which looks like pixels; give an object's width in those units with --object-size"
            sheet.refuse((rows[axis].abs() > PIXELS_PAST).to_numpy(), axis, remedy)
    clash = rows.duplicated(["scene", "frame", "object"]) & ~rows.duplicated()
    sheet.refuse(clash.to_numpy(), "object", "which already has another row in this frame")
    first = rows.groupby(["scene", "object"])[list(LOOKS)].transform("first")
    for look in LOOKS:
        sheet.refuse((rows[look] != first[look]).to_numpy(), look, "unlike this object's earlier rows")


def _scene(place: str, rows: pd.DataFrame, recording: Recording) -> Scene:
    _, first_rows, objects = np.unique(rows["object"].to_numpy(), return_index=True, return_inverse=True)
    frames = rows["frame"].to_numpy()
    start, length = int(frames.min()), int(np.ptp(frames)) + 1
    require_within_limits(place, len(first_rows), length)
    if length * recording.frame_time > (longest := MAX_FRAMES * table.FRAME_TIME):
        raise UserError(f"{place}: lasts {length * recording.frame_time:.0f} s, over the limit of {longest:.0f} s")

    bodies = tuple(table.body(*looks) for looks in rows[list(LOOKS)].to_numpy()[first_rows])
    scale = (recording.object_size or table.OBJECT_SIZE) / table.OBJECT_SIZE
    tracks = np.full((length, len(bodies), 2), np.nan)
    tracks[frames - start, objects] = rows[["x", "y"]].to_numpy() / scale
    if np.isnan(tracks).all():
        raise UserError(f"{place}: no row has a position")
    if np.nanmax(np.abs(tracks)) > MAX_COORDINATE:
        raise UserError(f"{place}: the object size {recording.object_size} is too small for these positions")
    return Scene(
        bodies=bodies,
        motion=motion_from_tracks(tracks, bodies),
        frame_time=recording.frame_time,
        forces=table.FORCES,
        view=recording.view,
        first_frame=start,
        scale=scale,
    ).in_name_order()
