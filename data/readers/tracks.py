"""Tracks: a row for each object in each frame where it was seen, with its position in the plane."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from physicsformer.core.errors import UserError
from physicsformer.data import words
from physicsformer.data.limits import MAX_CELLS, MAX_FRAMES, MAX_IDS, MAX_OBJECTS, require_within_limits
from physicsformer.data.readers.assembly import assemble
from physicsformer.data.readers.columns import WORDS
from physicsformer.data.readers.context import Context, Declared
from physicsformer.data.readers.description import Description
from physicsformer.data.readers.problems import Checks, Problems
from physicsformer.data.readers.recording import Recording
from physicsformer.data.readers.scene_file import SceneFile
from physicsformer.data.readers.sheet import Sheet
from physicsformer.data.readers.sources import Table
from physicsformer.data.readers.table_rows import read_rows
from physicsformer.data.scene import Scene

LOOKS = ("color", "material", "shape")
CLEVRER_COLUMNS = {"frame", "object", *LOOKS, "x", "y"}


class Tracks(Mapping[int, Scene]):
    """A table's scenes by number; without a `scene` column it holds scene 0. A scene is laid out when it is wanted."""

    def __init__(self, source: Table, recording: Recording) -> None:
        self.recording, self.scene_file = recording, None
        checks, listed = Checks(), list[str]()
        with checks.one():
            self.scene_file = None if recording.scene_file is None else SceneFile(recording.scene_file)
            if self.scene_file and (len(self.scene_file.entries) == 1 or isinstance(source, np.ndarray)):
                listed = [entry.object for entry in self._describe(None).objects]
        with checks.one():
            self.sheet, self.declared = read_rows(source, recording.columns, listed)
        checks.require_passed()
        rows = self.sheet.cells.assign(scene=self.sheet.cells.get("scene", 0))
        self.strange_word = _strange_word(rows) if (spelled := _has_clevrer_columns(self.sheet, rows)) else None
        self.clevrer_form = spelled and not self.strange_word
        if self.clevrer_form and not self.scene_file:
            rows = rows.assign(**{look: _canonical(rows[look].array, look) for look in LOOKS})
        self._require_within_limits(rows := rows.reset_index(drop=True))
        _check_rows(self.sheet, rows)
        self.columns: dict[str, Any] = {name: column.values for name, column in rows.items()}
        self.rows = {int(index): own for index, own in rows.groupby("scene").indices.items()}

    def __getitem__(self, index: int) -> Scene:
        own, checks = self.rows[index], Checks()
        description = self._describe(index if "scene" in self.sheet.cells else None)
        context = Context(
            place=self._place(index),
            recording=self.recording,
            description=description,
            declared=self.declared,
            clevrer_form=self.clevrer_form,
            strange_word=self.strange_word,
            described=self.scene_file is not None,
        )
        with checks.one():
            self._require_objects(description, index)
        with checks.one():
            scene = assemble({name: column[own] for name, column in self.columns.items()}, context)
        checks.require_passed()
        return scene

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
        ids = objects = scenes.object.nunique()
        if ids.max() > MAX_OBJECTS:  # an object may have had several ids
            seen = rows[rows.x.notna()].drop_duplicates(["scene", clock, "object"])
            at_once = seen.groupby(["scene", clock]).size().groupby("scene").max().reindex(ids.index, fill_value=0)
            objects = at_once.where((ids <= MAX_IDS) & (ids * frames.clip(upper=MAX_FRAMES) <= MAX_CELLS), ids)
        for index in {frames.idxmax(), objects.idxmax()}:
            require_within_limits(self._place(index), objects[index], frames[index])
        if (unseen := scenes.x.count() == 0).any():
            raise UserError(f"{self._place(unseen.idxmax())}: no row has a position")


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


def _has_clevrer_columns(sheet: Sheet, rows: pd.DataFrame) -> bool:
    spelled = {name.lower().replace("colour", "color") for name in sheet.header}
    return spelled & set(rows.columns) >= CLEVRER_COLUMNS


def _strange_word(rows: pd.DataFrame) -> str | None:
    """With CLEVRER's columns and no such word, tracks are taken to be of CLEVRER's table."""
    found = (
        (look, word) for look in LOOKS for word in rows[look].dropna().unique() if word not in words.MEANINGS[look]
    )
    return next((f"the {look} {word!r}" for look, word in found), None)


def _canonical(column: Any, look: str) -> pd.Categorical:
    meanings = pd.Categorical(column.categories.map(words.MEANINGS[look]))
    return meanings.take(column.codes, allow_fill=True)


def _clock(rows: pd.DataFrame) -> str:
    return "frame" if "frame" in rows else "time"


def _check_rows(sheet: Sheet, rows: pd.DataFrame) -> None:
    checks, key, seen = Checks(), ["scene", _clock(rows), "object"], rows[rows.x.notna()]
    repeated = seen[seen.duplicated(key, keep=False)]
    clash = repeated.duplicated(key) & ~repeated.duplicated([*key, "x", "y"])
    with checks.one():
        sheet.refuse(rows.index.isin(clash.index[clash]), "object", "which already has another row in this frame")
    objects = rows.groupby(["scene", "object"])
    for word in rows.columns.intersection(WORDS):
        unlike = rows[word].notna() & (rows[word] != objects[word].transform("first"))
        with checks.one():
            sheet.refuse(unlike.to_numpy(), word, "unlike this object's earlier rows")
    checks.require_passed()
