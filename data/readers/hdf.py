"""DeepLabCut's and SLEAP's HDF5 files, as the tables that their CSV exports hold."""

import io
import json
import pickletools
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from physicsformer.core.errors import UserError, first_line
from physicsformer.core.files import require_small

SLEAP_AXES = ("frame", "track", "node", "xy")
LEVELS = {3: ["scorer", "bodyparts", "coords"], 4: ["scorer", "individuals", "bodyparts", "coords"]}


def read_hdf(path: Path, content: bytes) -> pd.DataFrame:
    """With h5py, since pandas' own reader unpickles the file's attributes."""
    import h5py

    try:
        with h5py.File(io.BytesIO(content)) as file:
            if "node_names" in file:
                return _sleap(path, file)
            if tables := [group for group in file.values() if group is not None and "pandas_type" in group.attrs]:
                return _deeplabcut(path, tables[0])
            hint = "for a SLEAP project, export its analysis file" if "instances" in file else "save the tracks as CSV"
    except (OSError, KeyError, ValueError, TypeError, IndexError, AttributeError) as error:
        raise UserError(f"{path}: not a whole HDF5 file of tracks ({first_line(error)}); export it as CSV") from error
    raise UserError(f"{path}: neither DeepLabCut's tracks nor SLEAP's analysis file; {hint}")


def _array(path: Path, dataset: Any) -> np.ndarray:
    require_small(path, dataset.nbytes)  # it may be compressed
    if dataset.external or dataset.is_virtual:
        raise ValueError("its data lie in other files")
    return dataset[()]


def _texts(path: Path, dataset: Any) -> list[str]:
    return [each.decode() if isinstance(each, bytes) else str(each) for each in _array(path, dataset)]


def _sleap(path: Path, file: Any) -> pd.DataFrame:
    older = ("track", "xy", "node", "frame") if file.attrs.get("transpose", True) else ("frame", "node", "xy", "track")
    axes = json.loads(file["tracks"].attrs["dims"]) if "dims" in file["tracks"].attrs else older
    points = _array(path, file["tracks"]).transpose([axes.index(axis) for axis in SLEAP_AXES])
    frames, tracks = np.nonzero(~np.isnan(points).all(axis=(2, 3)))
    names = _texts(path, file["track_names"]) or [str(k + 1) for k in range(points.shape[1])]
    columns = [f"{node}.{axis}" for node in _texts(path, file["node_names"]) for axis in "xyz"[: points.shape[3]]]
    rows = pd.DataFrame(points[frames, tracks].reshape(-1, len(columns)), columns=columns)
    return rows.assign(frame_idx=frames, track=pd.Categorical(names)[tracks])


def _deeplabcut(path: Path, group: Any) -> pd.DataFrame:
    """pandas stores a table's columns in blocks of one type, in one of two formats."""
    if "table" in group:
        table = _array(path, group["table"])
        blocks = [name for name in table.dtype.names or () if name.startswith("values_block_")]
        labels = [label for name in blocks for label in _labels(group["table"].attrs[f"{name}_kind"])]
        index, values = table["index"], [table[name] for name in blocks]
    else:
        blocks = [f"block{k}" for k in range(group.attrs["nblocks"])]
        labels = [label for name in blocks for label in _stored_labels(path, group, f"{name}_items")]
        index, values = _array(path, group["axis1"]), [_array(path, group[f"{name}_values"]) for name in blocks]
    if not labels or len(labels[0]) not in LEVELS:
        raise ValueError("its columns are not DeepLabCut's")
    columns = pd.MultiIndex.from_tuples(labels, names=LEVELS[len(labels[0])])
    points = list(dict.fromkeys(label[:-1] for label in labels))
    order = sorted(range(len(labels)), key=lambda k: points.index(labels[k][:-1]))
    return pd.DataFrame(np.hstack(values).astype(float), index, columns).iloc[:, order]


def _stored_labels(path: Path, group: Any, name: str) -> list[tuple[str, ...]]:
    levels = range(group.attrs.get(f"{name}_nlevels", 0))
    parts = [np.array(_texts(path, group[f"{name}_level{k}"]))[_array(path, group[f"{name}_label{k}"])] for k in levels]
    return list(zip(*(part.tolist() for part in parts), strict=True))


def _labels(pickled: bytes) -> list[tuple[str, ...]]:
    """The tuples of text in a pickled list. Its opcodes are only looked at, and none is run."""
    labels, words, known, last = list[tuple[str, ...]](), list[str](), dict[int, str](), ""
    for opcode, argument, _ in pickletools.genops(bytes(pickled)):
        if opcode.name in ("UNICODE", "STRING", "GET"):
            words.append(last := known[argument] if opcode.name == "GET" else str(argument))  # type: ignore[index]
        elif opcode.name == "PUT":
            known[argument] = last  # type: ignore[index]
        elif opcode.name == "TUPLE":
            labels.append(tuple(words))
            words.clear()
        elif opcode.name not in ("MARK", "LIST", "APPEND", "STOP"):
            raise ValueError("its column names are pickled Python objects, which are never loaded")
    return labels
