"""Tracks: a row for each object in each frame where it was seen, with its position in the plane."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from physicsformer.core.errors import UserError
from physicsformer.data import table, words
from physicsformer.data.limits import MAX_FRAMES, MAX_IDS, MAX_POSITION, require_within_limits
from physicsformer.data.readers.assembly import assemble
from physicsformer.data.readers.columns import WORDS
from physicsformer.data.readers.context import Context, Declared
from physicsformer.data.readers.description import Description
from physicsformer.data.readers.layouts import Table, read_rows
from physicsformer.data.readers.problems import Problems
from physicsformer.data.readers.recording import Recording
from physicsformer.data.readers.scene_file import SceneFile
from physicsformer.data.readers.sheet import Sheet
from physicsformer.data.scene import Scene

LOOKS = ("color", "material", "shape")
CLEVRER_COLUMNS = {"frame", "object", *LOOKS, "x", "y"}


class Tracks(Mapping[int, Scene]):
    """A table's scenes by number; without a `scene` column it holds scene 0. A scene is laid out when it is wanted."""

    def __init__(self, source: Table, recording: Recording) -> None:
        self.recording = recording
        self.scene_file = None if recording.scene_file is None else SceneFile(recording.scene_file)
        listed = self._describe(None).objects if isinstance(source, np.ndarray) else []
        self.sheet = sheet = read_rows(source, recording.columns, [entry.object for entry in listed])
        self.columns = _parsed(sheet)
        rows = pd.DataFrame(self.columns, copy=False)
        self.strange_word = _strange_word(rows) if (spelled := _has_clevrer_columns(sheet, rows)) else None
        self.clevrer_form = spelled and not self.strange_word
        if self.clevrer_form and not self.scene_file:
            self.columns |= {look: _canonical(self.columns[look], look) for look in LOOKS}
        _check_rows(sheet, rows := pd.DataFrame(self.columns, copy=False))
        self.rows = {int(index): own for index, own in rows.groupby("scene").indices.items()}
        self._require_within_limits(rows)

    def __getitem__(self, index: int) -> Scene:
        own = self.rows[index]
        description = self._describe(index if "scene" in self.sheet.cells else None)
        self._require_objects(description, index)
        context = Context(
            place=self._place(index),
            recording=self.recording,
            description=description,
            declared=Declared(),
            clevrer_form=self.clevrer_form,
            strange_word=self.strange_word,
            described=self.scene_file is not None,
        )
        return assemble({name: column[own] for name, column in self.columns.items()}, context)

    def __iter__(self) -> Iterator[int]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def _describe(self, index: int | None) -> Description:
        return self.scene_file.describe(index) if self.scene_file else Description()

    def _require_objects(self, description: Description, index: int) -> None:
        """A description for every scene may name objects that only some of them have."""
        if not self.scene_file:
            return
        objects = self.columns["object"]
        names = list((objects[self.rows[index]] if description.scene_index is not None else objects).unique())
        known, some = {name.lower() for name in names}, ", ".join(map(repr, names[:8])) + ", .." * (len(names) > 8)
        if absent := [name for name in description.names if name.lower() not in known]:
            lack = f"is not in {self._place(index)}, which has {some}"
            raise Problems([f"{self.scene_file.name}: the object {name!r} {lack}" for name in absent])

    def _place(self, index: int) -> str:
        return f"{self.sheet.source}, scene {index}" if "scene" in self.sheet.cells else self.sheet.source

    def _require_within_limits(self, rows: pd.DataFrame) -> None:
        clock, scenes = _clock(rows), rows.groupby("scene")
        frames = scenes.frame.max() - scenes.frame.min() + 1 if clock == "frame" else scenes.time.nunique()
        at_once = (
            rows.drop_duplicates(["scene", clock, "object"]).groupby(["scene", clock]).size().groupby("scene").max()
        )
        ids = scenes.object.nunique()
        objects = at_once.where(ids <= MAX_IDS, ids)  # an object may have had several ids
        for index in {frames.idxmax(), objects.idxmax()}:
            require_within_limits(self._place(index), objects[index], frames[index])
        if (unseen := scenes.x.count() == 0).any():
            raise UserError(f"{self._place(unseen.idxmax())}: no row has a position")
        lasts, longest = frames.max() * (self.recording.frame_time or 0), MAX_FRAMES * table.FRAME_TIME
        if self.clevrer_form and not self.scene_file and lasts > longest:
            raise UserError(f"{self._place(frames.idxmax())}: lasts {lasts:.0f} s, over the limit of {longest:.0f} s")


def film_scene(
    rows: pd.DataFrame, video: Path, description: Description, recording: Recording, warnings: Sequence[str] = ()
) -> Scene:
    """From a tracked film's rows, in pixels: frame, time, object, x, y, radius and any angle."""
    columns = {name: rows[name].to_numpy() for name in rows.columns} | {"object": pd.Categorical(rows["object"])}
    if rows["x"].isna().all():
        raise UserError(f"{video}: no object was found in any frame")
    context = Context(
        place=str(video),
        recording=recording,
        description=description.model_copy(update={"video": video}),
        declared=Declared(warnings=tuple(warnings)),
        clevrer_form=False,
        strange_word=None,
        described=True,
    )
    return assemble(columns, context)


def _parsed(sheet: Sheet) -> dict[str, Any]:
    has = sheet.cells.columns
    sheet.refuse(sheet.is_empty("object"), "object", "but every row must say which object it is about")
    columns: dict[str, Any] = {
        "scene": sheet.integers("scene") if "scene" in has else np.zeros(len(sheet.cells), np.int8),
        "object": sheet.names("object"),
        **{axis: sheet.numbers(axis, MAX_POSITION) for axis in "xy"},
        **{word: sheet.words(word) for word in WORDS if word in has and not sheet.is_numeric(word)},
    }
    if "frame" in has:
        columns["frame"] = sheet.integers("frame")
    if "time" in has and ("frame" not in has or (sheet.is_numeric("time") and not sheet.is_empty("time").any())):
        columns["time"] = sheet.seconds("time")
    for name in ("z", "angle", "diameter", "radius", "mass"):
        if name in has and (name == "radius" or sheet.is_numeric(name)):
            columns[name] = sheet.numbers(name, MAX_POSITION)
    if "diameter" in columns:
        columns.setdefault("radius", columns.pop("diameter") / 2)
    return columns


def _has_clevrer_columns(sheet: Sheet, rows: pd.DataFrame) -> bool:
    spelled = {name.lower().replace("colour", "color") for name in sheet.header}
    return spelled & set(rows.columns) >= CLEVRER_COLUMNS


def _strange_word(rows: pd.DataFrame) -> str | None:
    """With CLEVRER's columns and no such word, tracks are taken to be of CLEVRER's table."""
    found = ((look, word) for look in LOOKS for word in rows[look].cat.categories if word not in words.MEANINGS[look])
    return next((f"the {look} {word!r}" for look, word in found), None)


def _canonical(column: pd.Categorical, look: str) -> pd.Categorical:
    meanings = pd.Categorical(column.categories.map(words.MEANINGS[look]))
    return meanings.take(column.codes, allow_fill=True)


def _clock(rows: pd.DataFrame) -> str:
    return "frame" if "frame" in rows else "time"


def _check_rows(sheet: Sheet, rows: pd.DataFrame) -> None:
    for axis, other in ("xy", "yx"):
        sheet.refuse((rows[axis].isna() & rows[other].notna()).to_numpy(), axis, f"though {other} is given")
    key, seen = ["scene", _clock(rows), "object"], rows[rows.x.notna()]
    repeated = seen[seen.duplicated(key, keep=False)]
    clash = repeated.duplicated(key) & ~repeated.duplicated([*key, "x", "y"])
    sheet.refuse(rows.index.isin(clash.index[clash]), "object", "which already has another row in this frame")
    objects = rows.groupby(["scene", "object"])
    for word in rows.columns.intersection(WORDS):
        unlike = rows[word].notna() & (rows[word] != objects[word].transform("first"))
        sheet.refuse(unlike.to_numpy(), word, "unlike this object's earlier rows")
