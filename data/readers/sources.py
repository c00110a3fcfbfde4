"""Whatever holds a table, as a sheet: text, Parquet, HDF5, an array or a DataFrame."""

import gzip
import io
import re
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from physicsformer.core.errors import UserError, first_line
from physicsformer.core.files import MAX_FILE_BYTES, read_bytes
from physicsformer.data import state
from physicsformer.data.readers.columns import HALVES, MOTION_COLUMNS
from physicsformer.data.readers.delimited import Lacks, read_delimited
from physicsformer.data.readers.hdf import read_hdf
from physicsformer.data.readers.sheet import Sheet
from physicsformer.data.schemas.layout import FRAME_TIME

Table: TypeAlias = Path | pd.DataFrame | np.ndarray

PICKLED = "holds pickled Python objects, which could run code when loaded; save an array of numbers, or a CSV"
MISTAKEN = {  # by their first bytes, files that people give in place of a table
    rb"....ftyp|\x1aE\xdf\xa3|RIFF....AVI ": "a video, not a table of tracks; `physicsformer track` makes one from it",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "a picture, not a table of tracks",
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "a workbook or an archive; save the table as UTF-8 CSV",
    rb"\x80[\x02-\x05]": PICKLED,
    rb"<\?xml|MATLAB \d\.\d MAT|[\[{\s]*\{\s*\"": "XML, JSON or MATLAB data, not a table; export the tracks as CSV",
}


def open_table(table: Table, lacks: Lacks, names: Sequence[str]) -> Sheet:
    """`names` are for an array's objects."""
    if not isinstance(table, Path):
        return _in_memory("the array" if isinstance(table, np.ndarray) else "the table", table, names)
    content, suffix = _unzipped(table), Path(table.name.lower().removesuffix(".gz")).suffix
    if not content:
        raise UserError(f"{table}: the file is empty")
    if cause := next((cause for start, cause in MISTAKEN.items() if re.match(start, content, re.DOTALL)), None):
        raise UserError(f"{table}: {cause}")
    if suffix in (".h5", ".hdf5", ".hdf", ".slp"):
        return _in_memory(str(table), read_hdf(table, content), names)
    if suffix not in (".parquet", ".npy"):
        return read_delimited(table, content, lacks)
    try:
        read = np.lib.format.read_array if suffix == ".npy" else pd.read_parquet
        return _in_memory(str(table), read(io.BytesIO(content)), names)
    except (ValueError, OSError, EOFError, MemoryError) as error:
        broken = f"not a whole {suffix} file ({first_line(error)})"
        raise UserError(f"{table}: {PICKLED if 'allow_pickle' in str(error) else broken}") from error


def _unzipped(path: Path) -> bytes:
    content = read_bytes(path)
    if path.suffix.lower() != ".gz":
        return content
    try:
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_FILE_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(f"{path}: not a whole gzip file ({first_line(error)})") from error
    if len(content) > MAX_FILE_BYTES:
        raise UserError(f"{path}: unzipped, the file is over the limit of {MAX_FILE_BYTES >> 20} MiB")
    return content


def _in_memory(source: str, table: pd.DataFrame | np.ndarray, names: Sequence[str]) -> Sheet:
    rows = table if isinstance(table, pd.DataFrame) else _from_array(source, np.asarray(table), names)
    if rows.empty:
        raise UserError(f"{source}: has no rows")
    levels = [[str(name), *map(str, rows.columns.get_level_values(k))] for k, name in enumerate(rows.columns.names)]
    if rows.columns.nlevels > 1:  # DeepLabCut's, as its files have it
        cells, header, titles = [rows.index], levels[-1], levels[:-1]
    else:
        indices = [name for name in rows.index.names if name is not None and name not in rows.columns]
        cells, header, titles = list(map(rows.index.get_level_values, indices)), [*indices, *levels[0][1:]], []
    columns = [pd.Series(column.array) for column in (*cells, *(rows.iloc[:, k] for k in range(rows.shape[1])))]
    plain = pd.DataFrame(dict(enumerate(map(_in_seconds, columns))))
    units = ["(s)" * (column.dtype.kind in "mM") for column in columns]
    return Sheet(source, plain, [str(name).strip() for name in header], titles, [units], unit="row")


def _in_seconds(column: pd.Series) -> pd.Series:
    return (column - column.min()).dt.total_seconds() if column.dtype.kind in "mM" else column


def _from_array(source: str, array: np.ndarray, names: Sequence[str]) -> pd.DataFrame:
    if array.dtype.names:
        return pd.DataFrame(array)
    if array.ndim == 2 and array.shape[1] == 4:
        whole = not (pd.to_numeric(array[:, 0], errors="coerce") % 1).any()
        return pd.DataFrame(array, columns=["frame" if whole else "time", "object", "x", "y"])
    if array.ndim not in (2, 3) or (array.shape[-1] != 2 and array.shape[2:] != (state.STATE_SIZE,)):
        wanted = "[frames, objects, 2], [frames, objects, 35], or rows of frame, object, x and y"
        raise UserError(f"{source}: its shape is {list(array.shape)}, not {wanted}")
    array = array if array.ndim == 3 else array[:, None]
    frames, objects = np.indices(array.shape[:2]).reshape(2, -1)
    named = len(names) == array.shape[1] and set(names) != set(map(str, range(len(names))))
    rows = pd.DataFrame({"frame": frames, "object": np.array(names)[objects] if named else objects})
    if array.shape[-1] == 2:
        return rows.assign(**dict(zip("xy", array.reshape(-1, 2).T, strict=True)))
    return _with_states(source, rows, array.reshape(len(rows), -1))


def _with_states(source: str, rows: pd.DataFrame, states: np.ndarray) -> pd.DataFrame:
    """The paper's arrays, at its 60 Hz. An object with no size is padding."""
    if states.dtype.kind not in "fiu":
        raise UserError(f"{source}: holds {states.dtype} values, and states are numbers")
    looks = {
        "color": (state.COLOR, state.COLORS),
        "material": (state.MATERIAL, state.MATERIALS),
        "shape": (state.SHAPE, state.SHAPES),
    }
    columns = dict(
        zip((*MOTION_COLUMNS, *HALVES), np.c_[states[:, state.MOTION], states[:, state.EXTENTS]].T, strict=True)
    )
    columns |= dict(zip(("mass", "friction", "restitution", "fixed", "hinged"), states[:, state.MASS :].T, strict=True))
    for look, (part, values) in looks.items():
        if not np.isin(hot := np.nan_to_num(states[:, part]), (0, 1)).all() or (hot.sum(axis=1) > 1).any():
            raise UserError(f"{source}: values {part.start} to {part.stop - 1} of a state must be its {look}, one-hot")
        columns[look] = np.where(hot.any(axis=1), np.array(values)[hot.argmax(axis=1)], None)
    return rows.assign(time=rows["frame"] * FRAME_TIME, **columns)[np.nan_to_num(states[:, state.EXTENTS]).any(axis=1)]
