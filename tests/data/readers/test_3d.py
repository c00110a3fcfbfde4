"""3-D scenes from tracks and from the paper's arrays."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation

from physicsformer import UserError, read_scene
from physicsformer.data import state
from physicsformer.data.questions.question import Quiz
from physicsformer.data.readers.columns import MOTION_COLUMNS
from physicsformer.data.spatial.export import write_3d_folder
from tests.support.spatial import simulated, skittle

NAMES = {"sphere": "ball", "cylinder": "pin", "cube": "crate"}


@pytest.fixture(scope="module")
def clip():
    return simulated(skittle, frames=60)[1]


@pytest.fixture
def rows(clip):
    return pd.concat(
        pd.DataFrame(clip.motion[:, k].astype(float), columns=MOTION_COLUMNS).assign(
            time=clip.frame_times,
            object=NAMES[body.shape],
            shape=body.shape,
            **{f"size_{axis}": 2 * half for axis, half in zip("xyz", body.extents, strict=True)},
        )
        for k, body in enumerate(clip.bodies[:-1])
    ).reset_index(drop=True)


def assert_same_motion(scene, clip, parts=state.MOTION):
    order = [[body.shape for body in scene.bodies].index(body.shape) for body in clip.bodies[:-1]]
    assert (scene.view, scene.bodies[-1].name, scene.frame_time) == ("3d", "floor", pytest.approx(clip.frame_time))
    assert scene.motion[:, order][..., parts] == pytest.approx(clip.motion[:, :-1, parts], abs=1e-4)
    assert [scene.bodies[k].extents for k in order] == [pytest.approx(body.extents) for body in clip.bodies[:-1]]


def test_a_written_folder_and_the_papers_array_give_the_scene_back(clip, tmp_path):
    write_3d_folder(tmp_path, [Quiz(7, clip, ())])
    padded = np.pad(clip.states(), ((0, 0), (0, 16), (0, 0)))
    np.save(tmp_path / "states.npy", padded)
    for source in (tmp_path, tmp_path / "tracks.csv.gz", padded, tmp_path / "states.npy"):
        scene = read_scene(source)
        assert [body.name for body in scene.bodies] == [body.name for body in clip.bodies]
        assert scene.states()[:, :-1] == pytest.approx(clip.states()[:, :-1], abs=1e-4)
        assert (scene.bodies[-1].friction, scene.frame_time) == pytest.approx((0.5, 1 / 60))


def test_an_arrays_objects_take_the_scene_files_names_and_its_floor_may_be_left_out(clip):
    names = [{"object": NAMES[body.shape]} for body in clip.bodies[:-1]]
    scene = read_scene(clip.states()[:, :-1], scene_file={"objects": names, "floor": {"friction": 0.1}})
    assert [body.name for body in scene.bodies] == ["ball", "crate", "pin", "floor"]
    assert scene.bodies[-1].friction == 0.1


def test_units_other_spellings_and_the_order_of_rows_make_no_difference(clip, rows):
    lengths = [name for name in rows if name in "xyz" or name.startswith("size")]
    rows[lengths] *= 100
    rows[["wx", "wy", "wz"]] *= 180 / np.pi
    names = {name: f"{name.upper()} (cm)" for name in lengths} | {f"q{n}": f"Quat_{n}" for n in "wxyz"}
    names |= {f"v{n}": f"vel_{n} (m/s)" for n in "xyz"} | {f"w{n}": f"spin_{n} (deg/s)" for n in "xyz"}
    rows["shape"] = rows["shape"].map({"sphere": "Ball", "cube": "box", "cylinder": "PIN"})
    assert_same_motion(read_scene(rows.sample(frac=1, random_state=0).rename(columns=names)), clip)


def test_roll_pitch_and_yaw_may_stand_for_a_quaternion(clip, rows):
    turns = Rotation.from_quat(rows[["qw", "qx", "qy", "qz"]], scalar_first=True)
    rows[["roll (deg)", "pitch (deg)", "yaw (deg)"]] = turns.as_euler("xyz", degrees=True)
    scene = read_scene(rows.drop(columns=["qw", "qx", "qy", "qz"]))
    assert np.abs(scene.motion[..., state.ORIENTATION]) == pytest.approx(
        np.abs(read_scene(rows).motion[..., 6:10]), abs=1e-3
    )


def test_sizes_and_shapes_may_come_from_a_scene_file(clip, rows):
    objects = [
        {"object": NAMES[b.shape], "shape": b.shape, "sides": [2 * e for e in b.extents]} for b in clip.bodies[:-1]
    ]
    bare = rows[["time", "object", "x", "y", "z", "qw", "qx", "qy", "qz"]]
    assert_same_motion(read_scene(bare, scene_file={"objects": objects}), clip, state.POSITION)


def test_tracks_that_keep_to_one_height_and_have_no_orientations_stay_flat(rows):
    level = rows[rows.object != "pin"][["time", "object", "x", "y", "z", "shape"]].assign(radius=0.2)
    assert (read_scene(level).view, read_scene(level, view="3d").view) == ("overhead", "3d")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda rows: rows.drop(columns="qw"), "no column called qw"),
        (lambda rows: rows.assign(qw=2.0), "a quaternion has the length"),
        (lambda rows: rows.drop(columns=["size_x", "size_y", "size_z"]), "needs a size"),
        (lambda rows: rows.assign(shape="cone"), "not 'cone'"),
        (lambda rows: rows.assign(shape="sphere"), "not as wide as"),
        (lambda rows: rows.assign(z=-rows.z), "z must point up"),
        (lambda rows: rows.assign(fixed="TRUE"), "an object that can move"),
        (lambda rows: rows.assign(fixed=rows.object == "ball"), "is fixed"),
        (lambda rows: rows.assign(restitution=3), "a restitution from 0 to 1"),
        (lambda rows: rows.assign(time=rows.time * 100), "over the limit of 20 s"),
        (lambda rows: rows.assign(frame=(rows.time * 60).round()).drop(columns="time"), "needs times"),
        (lambda rows: rows[(rows.object != "ball") | (rows.time < 0.5)], "the first frame and the last"),
        (lambda rows: rows[(rows.object != "ball") | ~rows.time.between(0.2, 0.6)], "unseen for over"),
        (lambda rows: rows.drop(columns=["qw", "qx", "qy", "qz"]), "needs orientations"),
        (lambda rows: rows.rename(columns={name: f"{name} (px)" for name in "xyz"}), "in a unit of length"),
    ],
)
def test_what_cannot_be_a_3d_scene_is_refused_with_its_cause(rows, spoil, cause):
    with pytest.raises(UserError, match=re.escape(cause)):
        read_scene(spoil(rows))


def test_keys_of_the_other_kind_of_scene_are_refused(rows, clip):
    with pytest.raises(UserError, match="is for flat scenes"):
        read_scene(rows, scene_file={"view": "3d", "fixed": [{"name": "wall", "line": [[0, 0], [1, 1]]}]})
    with pytest.raises(UserError, match="is for 3-D scenes"):
        read_scene(rows[["time", "object", "x", "y"]], scene_file={"objects": [{"object": "ball", "friction": 1}]})
    with pytest.raises(UserError, match="one-hot"):
        read_scene(clip.states() * 0.5)
