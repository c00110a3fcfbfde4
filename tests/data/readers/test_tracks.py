"""Files as people save them give the clean file's scene, or one line that names the place and the cause."""

import gzip
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from physicsformer import UserError, read_scene
from physicsformer.data import state
from tests.conftest import annotation_json, tracks_table

HEADER = "frame,object,color,material,shape,x,y\n"
ROW = "0,a,red,metal,cube,0.5,1\n"


@pytest.fixture(scope="module")
def clean(tmp_path_factory, filmed):
    rows, path = tracks_table({0: filmed[0]}), tmp_path_factory.mktemp("tracks") / "clean.csv"
    rows = rows[rows.frame < 30].assign(color=lambda t: t.color.replace(t.color.iloc[0], "gray"))
    rows.to_csv(path, index=False)
    return rows, path, read_scene(path)


@given(
    separator=st.sampled_from(",;\t| "),
    decimal=st.sampled_from(".,"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    title=st.sampled_from(["", "Tracker export, run 3\n", "Café; 2026\n\n", "\n\n"]),
    case=st.sampled_from([str.lower, str.upper, str.title]),
    habits=st.sets(st.sampled_from(["no scene", "grey", "extra", "shuffled", "names", "empty rows", "gzip", "twice"])),
    seed=st.integers(0, 9),
)
def test_tracks_are_read_however_they_were_saved(
    clean, separator, decimal, encoding, newline, title, case, habits, seed
):
    rows, path, expected = clean
    if "no scene" in habits:
        rows = rows.drop(columns="scene")
    if "grey" in habits:
        rows = rows.replace("gray", "grey")
    if "names" in habits:
        rows = rows.assign(object=[f"id{9 - i}" for i in rows.object]).rename(columns={"color": "colour"})
    if "extra" in habits:
        rows = rows.assign(note="seen, well")
    if "shuffled" in habits:
        rows = rows.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
    lines = case(rows.to_csv(sep=separator, decimal=decimal, index=False)).splitlines()
    if "empty rows" in habits:
        lines[seed + 1 : seed + 1] = ["", separator * (len(rows.columns) - 1)]
    content = (title + "\n".join(lines * (1 + ("twice" in habits)))).replace("\n", newline).encode(encoding)
    saved = path.with_name("saved.csv.gz" if "gzip" in habits else "saved.csv")
    saved.write_bytes(gzip.compress(content) if "gzip" in habits else content)

    scene = read_scene(saved)
    assert scene.bodies == expected.bodies
    assert np.array_equal(scene.motion, expected.motion, equal_nan=True)


def test_gaps_stay_unknown_and_units_are_converted(tmp_path):
    (tmp_path / "t.csv").write_text(
        HEADER + "7,a,red,metal,cube,100,50\n8,a,red,metal,cube,,\n10,a,red,metal,cube,200,0\n"
    )
    scene = read_scene(tmp_path / "t.csv", object_size=20)
    assert np.array_equal(scene.tracks[:, 0], [[2, 1], [np.nan] * 2, [np.nan] * 2, [4, 0]], equal_nan=True)
    assert (scene.frame_at(0), scene.scale) == (10, 50)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "the file is empty"),
        (HEADER, "no rows under the header"),
        (HEADER.replace(",y", ",z") + ROW, "line 1: no column called y"),
        (HEADER.replace("\n", ",X\n") + ROW, "two columns called x"),
        (HEADER + ROW + "\n1,a,red,metal,cube,nan,1\n", "line 4: x is empty, though y is given"),
        ("title\n" + HEADER + ROW + "1,a,red,metal,cube,1,inf\n", "line 4: y is 'inf', not a finite number"),
        (HEADER + ROW + "1,a,red,metal,cube,1,\n", "line 3: y is empty, though x is given"),
        (HEADER + ROW + "1,a,red,metal,cube,0,5,1\n", "line 3"),
        (HEADER + ROW + "1,a,red,me", "line 3"),
        (HEADER + ROW + "1.5,a,red,metal,cube,1,1\n", "line 3: frame is '1.5', not a whole number"),
        (HEADER + ROW + "0,a,red,metal,cube,0.6,1\n", "line 3: object is 'a', which already has another row"),
        (HEADER + ROW + "1,a,blue,metal,cube,1,1\n", "line 3: color is 'blue', unlike"),
        (
            HEADER + ROW + "0,b,pink,metal,cube,1,1\n",
            "the size of the object 'a' is not known .* the color 'pink'.; give --object-size",
        ),
        (HEADER + "0,a,red,metal,cube,320,240\n", "frame 0: x is 320, which looks like pixels.*--object-size"),
        (
            HEADER + '0,a,red,metal,cube,"1,234",1\n',
            "line 2: x is '1,234', whose mark may be that of decimals or of thousands",
        ),
        (HEADER + ROW + "99999999999,a,red,metal,cube,1,1\n", "frames, over the limit of 200000"),
        (HEADER + "".join(f"0,{i},red,metal,cube,1,{i}\n" for i in range(21)), "21 objects, over the limit of 20"),
        (f"scene,{HEADER}1,{ROW}2,{ROW}", "holds scenes 1, 2; choose one with --scene-index"),
    ],
)
def test_bad_tracks_are_refused_by_line(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(UserError, match=f"t.csv.*{message}"):
        read_scene(tmp_path / "t.csv")


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "t.csv").open("wb") as file:
        file.truncate(2**30)
    with pytest.raises(UserError, match="over the limit of 512 MiB"):
        read_scene(tmp_path / "t.csv")


def test_an_annotation_round_trips_whatever_its_numbering(tmp_path, episodes):
    episode = next(e for e in episodes if np.abs(e.scene.motion[..., state.SPIN]).max() > 3)
    (tmp_path / "a.json").write_text(json.dumps(annotation_json(episode.clip(128))))
    scene, expected = read_scene(tmp_path / "a.json"), episode.clip(128).in_name_order()
    assert [body.name for body in scene.bodies] == sorted(body.name for body in episode.scene.bodies)
    assert scene.motion[..., : state.VELOCITY.stop] == pytest.approx(expected.motion[..., : state.VELOCITY.stop])
    cubes = [body.shape == "cube" for body in scene.bodies]
    alignment = (scene.motion * expected.motion)[:, cubes, state.ORIENTATION].sum(axis=-1)
    assert np.abs(alignment) == pytest.approx(1, abs=1e-4)


def test_official_annotations_have_our_frame_time(clevrer):
    scene = read_scene(clevrer / "official", scene_index=10000)
    moved, velocity = np.diff(scene.tracks[:20], axis=0) / scene.frame_time, scene.motion[1:20, :, state.FLOOR_VELOCITY]
    assert np.abs(velocity).max() > 2
    assert moved == pytest.approx(velocity, abs=0.03)
