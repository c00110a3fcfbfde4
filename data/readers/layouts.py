"""Tables of tracks, however they are laid out, as one row for each object in each frame."""

import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from physicsformer.core.errors import UserError, first_line
from physicsformer.core.files import read_bytes
from physicsformer.data.limits import MAX_POSITION
from physicsformer.data.readers.columns import chosen_names, find_columns, find_pairs, unit_factor
from physicsformer.data.readers.delimited import no_column, read_delimited
from physicsformer.data.readers.recording import Columns
from physicsformer.data.readers.sheet import Sheet

Table: TypeAlias = Path | pd.DataFrame | np.ndarray

MOT = ("frame", "id", "bb_left", "bb_top", "bb_width", "bb_height", "conf", "class", "visibility", "unused")
BOXES = ({"left", "top", "width", "height"}, {"left", "top", "right", "bottom"})
LIKELY = 0.6  # DeepLabCut's own cut-off for a point's likelihood


def read_rows(table: Table, columns: Columns | None, names: Sequence[str] = ()) -> Sheet:
    """The columns have our names, and the `header` is still the table's. `names` are for an array's objects."""
    chosen = chosen_names(columns)
    lacks = partial(_lacks, chosen=chosen)
    if isinstance(table, Path) and table.suffix.lower() not in (".parquet", ".npy"):
        sheet = read_delimited(table, lacks, _mot_header)
    else:
        sheet = _in_memory(table, names)
        if missing := lacks(sheet.header):
            raise no_column(sheet.source, missing)
    found = find_columns(sheet.header, chosen)
    if "object" not in found and (objects := _side_by_side(sheet, found)):
        clock = {ours: places for ours, places in found.items() if ours in ("scene", "frame", "time")}
        return replace(sheet, cells=_stacked(sheet, _renamed(sheet, clock), objects))
    if "particle" in sheet.header:  # trackpy's mass is a brightness
        found = {ours: places for ours, places in found.items() if ours != "mass" or ours in chosen}
    sheet = replace(sheet, cells=_renamed(sheet, found))
    return sheet if "x" in found and "y" in found else _from_boxes(sheet)


def _lacks(header: Sequence[str], chosen: Mapping[str, str]) -> list[str]:
    found = find_columns(header, chosen).keys()
    missing = [theirs for ours, theirs in chosen.items() if ours not in found]
    if not found & {"frame", "time"} and not chosen.keys() & {"frame", "time"}:
        missing.append("frame or time")
    if not (any(found >= box for box in BOXES) if "object" in found else find_pairs(header)):
        missing += [axis for axis in "xy" if axis not in found and axis not in chosen]
    return missing


def _mot_header(row: Sequence[str]) -> Sequence[str]:
    """MOTChallenge's files have none."""
    numeric = 6 <= len(row) <= len(MOT) and all(re.fullmatch(r"-?[\d.]+([eE][-+]?\d+)?", cell) for cell in row)
    return MOT[: len(row)] if numeric and all(re.fullmatch(r"-?\d+(\.0*)?", cell) for cell in row[:2]) else ()


def _in_memory(table: Table, names: Sequence[str]) -> Sheet:
    source = str(table) if isinstance(table, Path) else "the array" if isinstance(table, np.ndarray) else "the table"
    if isinstance(table, Path):
        content = io.BytesIO(read_bytes(table))
        try:
            table = np.load(content) if table.suffix.lower() == ".npy" else pd.read_parquet(content)
        except (ValueError, OSError, EOFError, MemoryError) as error:
            raise UserError(f"{source}: cannot be read ({first_line(error)})") from error
    rows = table if isinstance(table, pd.DataFrame) else _from_array(source, np.asarray(table), names)
    if rows.empty:
        raise UserError(f"{source}: has no rows")
    levels = [[str(name), *map(str, rows.columns.get_level_values(k))] for k, name in enumerate(rows.columns.names)]
    if rows.columns.nlevels > 1:  # DeepLabCut's, as its files have it
        cells, header, titles = [rows.index], levels[-1], levels[:-1]
    else:
        indices = [name for name in rows.index.names if name is not None and name not in rows.columns]
        cells, header, titles = list(map(rows.index.get_level_values, indices)), [*indices, *levels[0][1:]], []
    cells += [rows.iloc[:, k] for k in range(rows.shape[1])]
    plain = pd.DataFrame({k: _in_seconds(pd.Series(column.array)) for k, column in enumerate(cells)})
    return Sheet(source, plain, [str(name).strip() for name in header], titles, unit="row")


def _in_seconds(column: pd.Series) -> pd.Series:
    return (column - column.min()).dt.total_seconds() if column.dtype.kind in "mM" else column


def _from_array(source: str, array: np.ndarray, names: Sequence[str]) -> pd.DataFrame:
    if array.dtype.names:
        return pd.DataFrame(array)
    if array.ndim == 2 and array.shape[1] == 4:
        whole = not (pd.to_numeric(array[:, 0], errors="coerce") % 1).any()
        return pd.DataFrame(array, columns=["frame" if whole else "time", "object", "x", "y"])
    if array.ndim not in (2, 3) or array.shape[-1] != 2:
        wanted = "[frames, objects, 2], or rows of frame, object, x and y"
        raise UserError(f"{source}: its shape is {list(array.shape)}, not {wanted}")
    array = array if array.ndim == 3 else array[:, None]
    frames, objects = np.indices(array.shape[:2]).reshape(2, -1)
    named = len(names) == array.shape[1] and set(names) != set(map(str, range(len(names))))
    x, y = array.reshape(-1, 2).T
    return pd.DataFrame({"frame": frames, "object": np.array(names)[objects] if named else objects, "x": x, "y": y})


def _renamed(sheet: Sheet, found: Mapping[str, list[int]]) -> pd.DataFrame:
    cells = {}
    for ours, (place, *others) in found.items():
        if others and ours in ("scene", "frame", "object", "x", "y"):
            raise UserError(f"{sheet.source}: there are two columns called {ours}")
        factor = unit_factor(ours, sheet.header[place])
        cells[ours] = sheet.cells[place].array if factor == 1 else sheet.numbers(place, np.inf) * factor
    return pd.DataFrame(cells, index=sheet.cells.index)


def _from_boxes(sheet: Sheet) -> Sheet:
    """An object is the disc in the middle of its box."""

    def read(*columns: str) -> np.ndarray:
        return np.stack([sheet.numbers(column, MAX_POSITION) for column in columns])

    corner = read("left", "top")
    sides = (
        read("width", "height") if sheet.cells.columns.isin(BOXES[0]).sum() == 4 else read("right", "bottom") - corner
    )
    sheet.refuse(np.asarray(sheet.names("object") == "-1"), "object", "so these are detections; link them into tracks")
    x, y = corner + sides / 2
    return replace(sheet, cells=sheet.cells.assign(x=x, y=y, diameter=sides.mean(axis=0)))


def _side_by_side(sheet: Sheet, found: Mapping[str, list[int]]) -> dict[str, list[tuple[int, int]]]:
    """For each object, the places of the x and y of its points."""
    if "x" not in found or "y" not in found or (len(found["x"]) == 1 and len(find_pairs(sheet.header)) > 1):
        return {name: [pair] for name, pair in find_pairs(sheet.header).items()}
    pairs, titles = list(zip(found["x"], found["y"], strict=False)), [row for row in sheet.titles if any(row)]
    if parts := next((row for row in titles if row[0] == "bodyparts"), None):  # DeepLabCut's
        owners = next((row for row in titles if row[0] == "individuals"), parts)
        names = [parts[x] if owners[x] == "single" else owners[x] for x, _ in pairs]
    else:  # Tracker's: each name stands somewhere above its columns
        names = [name for name in (titles[-1] if titles else ()) if name]
        if len(set(names)) != len(pairs) or len(names) != len(pairs):
            names = [str(k + 1) for k in range(len(pairs))]
    return {name: [pair for own, pair in zip(names, pairs, strict=True) if own == name] for name in names}


def _stacked(sheet: Sheet, clock: pd.DataFrame, objects: Mapping[str, list[tuple[int, int]]]) -> pd.DataFrame:
    """An object with several points is at their mean, and unseen when any is."""

    def point(x: int, y: int) -> Any:
        likely = sheet.numbers(y + 1, np.inf) >= LIKELY if "likelihood" in sheet.header[y + 1 : y + 2] else True
        return np.where(likely, [sheet.numbers(x, MAX_POSITION), sheet.numbers(y, MAX_POSITION)], np.nan)

    if len(objects) == 1 and clock.duplicated().any():
        raise no_column(sheet.source, ["object"])
    places = {name: np.mean([point(*pair) for pair in pairs], axis=0) for name, pairs in objects.items()}
    return pd.concat(clock.assign(object=name, x=x, y=y) for name, (x, y) in places.items())
