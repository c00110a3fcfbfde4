"""HDF5 and arrays are read with no pickle, and a file that is no table is told what it is."""

import io
import json
import pickle
import shutil
from importlib import resources
from pathlib import Path

import h5py
import numpy as np
import pytest

from physicsformer import UserError, read_scene
from tests.data.readers.clip import NAMES, PLACES, require_right

HERE = Path(__file__).parent
NODES = PLACES[:, :, None] + np.array([[2, 0], [-2, 0]])  # frames, tracks, nodes, xy


def read(path):
    return read_scene(path, frame_time=0.04, object_size=6)


@pytest.mark.parametrize("form", ["table", "fixed"])
def test_deeplabcuts_h5_is_read(form):
    """The files hold NODES, as pandas' `to_hdf` wrote them in each of its formats."""
    require_right(read(HERE / f"deeplabcut_{form}.h5"))


def test_an_h5_whose_names_need_unpickling_is_refused(tmp_path):
    with h5py.File(shutil.copy(HERE / "deeplabcut_table.h5", tmp_path / "t.h5"), "a") as file:
        file["df_with_missing/table"].attrs["values_block_0_kind"] = np.bytes_(pickle.dumps([Path("cue")], 0))
    with pytest.raises(UserError, match="pickled Python objects, which are never loaded"):
        read(tmp_path / "t.h5")


@pytest.mark.parametrize("dims", [None, ["frame", "track", "node", "xy"]])
def test_sleaps_analysis_file_is_read(tmp_path, dims):
    nodes = NODES.copy()
    nodes[5, 1, 0] = np.nan
    with h5py.File(tmp_path / "t.h5", "w") as file:
        file["track_names"], file["node_names"] = np.bytes_(NAMES), np.bytes_(["head", "center"])
        file["tracks"] = nodes if dims else nodes.transpose(1, 3, 2, 0)
        file["tracks"].attrs.update({"dims": json.dumps(dims)} if dims else {})
    require_right(read(tmp_path / "t.h5"))


def saved(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        *((name, b"", "the file is empty") for name in ("t.csv", "t.npy", "t.h5", "t.parquet")),
        ("t.csv", (resources.files("physicsformer.data") / "examples/film/shot.mp4").read_bytes(), "a video, not a"),
        ("t.npy", saved({"trajectories": PLACES}), "holds pickled Python objects"),
        ("t.pkl", pickle.dumps(PLACES), "holds pickled Python objects"),
        ("t.npy", saved(PLACES)[:-9], r"not a whole \.npy file"),
        ("t.h5", (HERE / "deeplabcut_table.h5").read_bytes()[:3000], "not a whole HDF5 file"),
        ("t.xml", b'<?xml version="1.0"?>\n<Tracks/>', "XML, JSON or MATLAB data, not a table"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_table_is_told_why(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match=f"{name}: {cause}"):
        read(tmp_path / name)
