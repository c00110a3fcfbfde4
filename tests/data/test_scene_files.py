"""Tracks in any layout, with a scene file, give the same scene; what is missing is asked for by name."""

import json

import numpy as np
import pandas as pd
import pytest
import yaml

from physicsformer import UserError, read_scene

FRAMES, NAMES = np.arange(12), ["cue", "red"]
PLACES = np.stack([np.c_[10 + 2.5 * FRAMES, 20 + 0.5 * FRAMES], np.c_[70.5 - FRAMES, 41 + 0 * FRAMES]], axis=1)
ROWS = pd.DataFrame(
    {"frame": FRAMES.repeat(2), "object": NAMES * 12, "x": PLACES[..., 0].ravel(), "y": PLACES[..., 1].ravel()}
)
WIDE = PLACES.reshape(12, 4)
SQUARE = [[0, 0], [100, 0], [100, 50], [0, 50]]


def deeplabcut(*levels):
    columns = pd.MultiIndex.from_product(list(dict(levels).values()), names=list(dict(levels)))
    return pd.DataFrame(np.dstack([PLACES, np.full((12, 2), 0.99)]).reshape(12, 6), columns=columns)


SCORER, COORDS = ("scorer", ["DLC_resnet50"]), ("coords", ["x", "y", "likelihood"])
NUMBERED = ROWS.assign(object=[1, 2] * 12)
LAYOUTS = {
    "other names": ROWS.set_axis(["Frame Number", "TRACK_ID", "Position X (px)", "Position Y (px)"], axis=1),
    "milliseconds": ROWS.assign(frame=ROWS.frame * 40).rename(columns={"frame": "time (ms)"}),
    "clock": ROWS.assign(frame=[f"0:01:{k * 0.04:05.2f}" for k in ROWS.frame]).rename(columns={"frame": "timestamp"}),
    "trackpy": NUMBERED.rename(columns={"object": "particle"}).assign(mass=[900, 300] * 12, size=2.1, ecc=0.1),
    "wide": pd.DataFrame(WIDE, columns=["cue_x", "cue_y", "red_x", "red_y"]).assign(frame=FRAMES),
    "numbered pairs": pd.DataFrame(WIDE, columns=["x1", "y1", "x2", "y2"]).assign(t=FRAMES * 0.04),
    "corners": NUMBERED.assign(x1=ROWS.x - 3, y1=ROWS.y - 3, x2=ROWS.x + 3, y2=ROWS.y + 3).drop(columns=["x", "y"]),
    "DeepLabCut": deeplabcut(SCORER, ("bodyparts", NAMES), COORDS),
    "DeepLabCut, several animals": deeplabcut(SCORER, ("individuals", NAMES), ("bodyparts", ["middle"]), COORDS),
}
TEXTS = {
    **{name: rows.to_csv(index=name.startswith("Deep")) for name, rows in LAYOUTS.items()},
    "MOTChallenge": "".join(
        f"{k + 1},{i},{x - 3},{y - 3},6,6,1,-1,-1,-1\n" for k, i, x, y in NUMBERED.itertuples(False)
    ),
    "Tracker": "#multi:\n\tcue\t\tred\n"
    + pd.DataFrame(np.c_[FRAMES * 0.04, WIDE], columns=list("txyxy")).to_csv(sep="\t", index=False),
    "numpy": "# " + ROWS.to_csv(sep=" ", index=False),
    "R": ROWS.rename(index=str).to_csv(sep=" ", index_label=False, quoting=2),
    "two titles": '"Run 3,\nMonday",,,\n' + ROWS.to_csv(index=False),
    "trailing commas": ROWS.to_csv(index=False).replace("\n", ",\n").replace("y,\n", "y\n"),
    "joined": "\ufeff" + ROWS[:8].to_csv(index=False) + "\ufeff" + ROWS[8:].to_csv(index=False),
    "TrackMate": "ID,TRACK_ID,POSITION_X,POSITION_Y,FRAME\nSpot ID,Track ID,X,Y,Frame\n,,(pixel),(pixel),\n"
    + NUMBERED[["object", "x", "y", "frame"]].to_csv(header=False),
    "fenced, with escape codes": "```csv\n" + ROWS.to_csv(index=False).replace("red", "\x1b[31mred\x1b[0m", 3) + "```",
    "3 and 3.0": NUMBERED.assign(object=["1", "2"] * 6 + ["1.0", "2.0"] * 6).to_csv(index=False),
    "unseen rows": ROWS.assign(color="white").to_csv(index=False) + "3,cue,NaN,NaN,\n4,red,,,\n",
}


def require_right(scene):
    assert scene.in_source_units(scene.tracks) == pytest.approx(PLACES, abs=1e-4)
    assert scene.frame_times == pytest.approx(FRAMES * 0.04)
    assert [body.name for body in scene.bodies] in (NAMES, ["1", "2"])
    assert [body.extents[0] * scene.scale for body in scene.bodies] == pytest.approx([3, 3])
    assert (scene.warnings, np.isnan([body.mass for body in scene.bodies]).all()) == ((), True)


@pytest.mark.parametrize("layout", TEXTS)
def test_a_trackers_export_is_read(tmp_path, layout):
    (tmp_path / "t.csv").write_text(TEXTS[layout], encoding="utf-8")
    boxes = layout in ("MOTChallenge", "corners")
    require_right(read_scene(tmp_path / "t.csv", frame_time=0.04, object_size=None if boxes else 6))


@pytest.mark.parametrize("table", [*LAYOUTS.values(), ROWS.set_index(["frame", "object"]), PLACES, NUMBERED.to_numpy()])
def test_a_dataframe_or_an_array_is_read(table):
    objects = [{"object": name} for name in NAMES] if table is PLACES else []
    require_right(read_scene(table, object_size=6, scene_file={"frame_time": 0.04, "objects": objects}))


def test_parquet_is_read_and_a_workbook_is_told_what_to_be(tmp_path):
    ROWS.to_parquet(tmp_path / "t.parquet")
    require_right(read_scene(tmp_path / "t.parquet", frame_time=0.04, object_size=6))
    (tmp_path / "t.xlsx").write_bytes(b"PK\x03\x04" + np.random.default_rng(0).bytes(2000))
    with pytest.raises(UserError, match="UTF-8 CSV"):
        read_scene(tmp_path / "t.xlsx")


def test_columns_may_be_named():
    rows = ROWS.set_axis(["k", "who", "east", "north"], axis=1)
    require_right(read_scene(rows, columns="frame=k, object=who,x=East,y=north", frame_time=0.04, object_size=6))
    with pytest.raises(UserError, match=r"no column called frame or time, x, y; .* --columns frame=NAME"):
        read_scene(rows)


@pytest.mark.parametrize(("name", "dump"), [("scenes.json", json.dumps), ("scenes.yaml", yaml.safe_dump)])
def test_a_folders_scene_file_is_read_in_the_tracks_units(tmp_path, name, dump):
    far = np.array([5e5, 4e6])
    objects = [{"object": "Cue", "radius": 3, "mass": 2}, {"object": "red", "outline": [[2, 2], [0, -4], [-2, 2]]}]
    entry = {"frame_time": 0.04, "view": "side", "future": 2, "objects": objects, "bounds": (far + SQUARE).tolist()}
    entry |= {"regions": [{"name": "goal", "aliases": ["net"], "center": far.tolist(), "radius": 5}]}
    (tmp_path / name).write_text(dump([{"scene_index": 3}, {"scene_index": 7, **entry}]))
    ROWS.assign(scene=7, x=ROWS.x + far[0], y=ROWS.y + far[1]).to_csv(tmp_path / "tracks.csv")
    scene = read_scene(tmp_path)
    assert (scene.view, scene.conventions, scene.future, scene.bodies[0].mass) == ("side", "plain", 2, 2)
    assert scene.in_source_units(scene.tracks) - far == pytest.approx(PLACES, abs=1e-4)
    assert scene.in_source_units(scene.bounds) - far == pytest.approx(np.array(SQUARE), abs=1e-6)
    assert np.ptp(scene.bodies[1].outline, axis=0) * scene.scale == pytest.approx([4, 6])
    assert (scene.regions[0].aliases, scene.regions[0].radius * scene.scale) == (("net",), pytest.approx(5))
    assert read_scene(tmp_path, view="overhead", frame_time=0.1).duration == pytest.approx(1.1)


def test_uneven_times_are_kept():
    times = np.cumsum(np.arange(12) % 3 + 1) / 100
    scene = read_scene(ROWS.drop(columns="frame").assign(time=100 + times.repeat(2), radius=3))
    assert scene.frame_times == pytest.approx(times - times[0])


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"objects": [{"object": "eight"}]}, "the object 'eight' is not in the table, which has 'cue', 'red'"),
        ({"region": []}, "there is no key 'region'; the nearest is 'regions'"),
        ({"fixed": [{"name": "wall"}]}, r"at fixed\[0\]: wall needs one of these"),
        ({"bounds": [[0, 0], [4, 0], [1, 1], [0, 4]]}, "at bounds: the outline is not convex"),
        ({"objects": [{"object": "cue", "outline": [[1, 1], [2, 1], [2, 2]]}]}, "must lie about its centre"),
        ({"objects": [{"object": "cue", "radius": -1}]}, r"at objects\[0\].radius: .* greater than 0"),
        ({"objects": [{"object": "cue"}, {"object": "CUE"}]}, "the object cue is there twice"),
    ],
)
def test_what_is_missing_or_wrong_is_named(entry, message):
    whole = {"frame_time": 0.04, "objects": [{"object": name, "radius": 3} for name in NAMES]}
    with pytest.raises(UserError, match=message):
        read_scene(ROWS, scene_file=whole | entry)
