"""Tracks in any tracker's layout give the same scene, or a message that names the doubt."""

import numpy as np
import pandas as pd
import pytest

from physicsformer import UserError, read_scene
from tests.data.readers.clip import FRAMES, NAMES, PLACES, ROWS, long, read_text, require_right, wide

WIDE = PLACES.reshape(12, 4)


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


QUALISYS = "FREQUENCY\t25\nANALOG_FREQUENCY\t0\nTIME_STAMP\t2024-01-02, 10:11:12\t34.5\nMARKER_NAMES\tcue\tred"
MARKERS = "{a}\t{b}\t3\t{c}\t{d}\t3"
MOTIVE = [
    "Format Version,1.23,Length Units,Millimeters\n",
    ",Type" + ",Rigid Body" * 14 + ",Rigid Body Marker" * 3,
    ",Name" + ",cue" * 7 + ",red" * 7 + ",red:Marker1" * 3,
    "," + (",Rotation" * 4 + ",Position" * 3) * 2 + ",Position" * 3,
    "Frame,Time (Seconds)" + ",X,Y,Z,W,X,Y,Z" * 2 + ",X,Y,Z",
]
LOGGER_PRO = ["Time (s)", "X (m)", "Y (m)", "X Velocity (m/s)", "X 2 (m)", "Y 2 (m)", "X Velocity 2 (m/s)"]
SLEAP = "track,frame_idx,instance.score,head.x,head.y,head.score,center.x,center.y,center.score"
ANIMALS = (
    f"scorer{',DLC' * 12}\nindividuals{',cue' * 6}{',red' * 6}\n"
    f"bodyparts{(',head' * 3 + ',tail' * 3) * 2}\ncoords{',x,y,likelihood' * 4}"
)
WITH_TIMES = {
    "Qualisys, with no header": wide(QUALISYS, MARKERS),
    "Qualisys, with no frames": wide(QUALISYS + "\ncue X\tcue Y\tcue Z\tred X\tred Y\tred Z", MARKERS),
    "Vicon": wide(
        "Trajectories\n25\n,,cue,,,red,,\nFrame,Sub Frame,X,Y,Z,X,Y,Z\n,,mm,mm,mm,mm,mm,mm", "{k},0,{a},{b},3,{c},{d},3"
    ),
    "Motive": wide("\n".join(MOTIVE), "{k},{t},.1,.2,.3,.9,{a},{b},3,.2,.1,.4,.8,{c},{d},3,{c},9,3"),
    "trc": wide("Frame#\tTime\tcue\t\t\tred\t\t\n\t\tX1\tY1\tZ1\tX2\tY2\tZ2\n", "{k}\t{t}\t" + MARKERS),
    "Logger Pro": wide(",".join(f'"VideoAnalysis: {name}"' for name in LOGGER_PRO), "{t},{a},{b},{k},{c},{d},{k}"),
    "a data set each": wide("cue: Time,cue: X,cue: Y,red: Time,red: X,red: Y", "{t},{a},{b},{t},{c},{d}"),
    "a run's number": wide(
        ",".join(f'"{name} Run #1"' for name in ("Time (s)", "x, cue (m)", "y, cue (m)", "x, red (m)", "y, red (m)")),
        "{t},{a},{b},{c},{d}",
    ),
    "Tracker, with frames": wide("#multi:\n,cue,,,red,,\nt,x,y,frame,x,y,frame,", "{t:E},{a},{b},{k:E},{c},{d},{k:E},"),
    "MTrackJ": long("Nr\tTID\tPID\tx [pixel]\ty [pixel]\tt [sec]", "{k}{i}\t{i}\t{k}\t{x}\t{y}\t{t}"),
    "decimal commas": long("Zeit (s);object;x;y", "{t:.3f};{name};{x:.3f};{y:.3f}").replace(".", ","),
}
WITH_FRAMES = {
    "trackpy, with its index": long("frame,y,x,mass,frame,particle", "{k},{y},{x},900,{k},{i}"),
    "Imaris": long("Position X,Position Y,Unit,Collection,Time,TrackID,ID", "{x},{y},µm,Position,{k},{i},{k}{i}"),
    "frames that are called times": long("t,object,x,y", "{k},{name},{x},{y}"),
    "MOTChallenge, with a header": long(
        "frame,id,bb_left,bb_top,bb_width,bb_height,conf,x,y,z", "{k},{i},{u},{v},6,6,1,-1,-1,-1"
    ),
    "YOLO": long("frame,id,class,conf,x_center,y_center,width,height", "{k},{i},0,0.9,{x},{y},6,6"),
    "SLEAP": long(SLEAP, lambda k, name, x, y, **_: f"{name},{k},0.9,{x + 2},{y},0.9,{x - 2},{y},0.9"),
    "SLEAP, with a node that comes and goes": long(
        SLEAP, lambda k, name, x, y, **_: f"{name},{k},0.9,{x + 2},{y},0.9," + (f"{x - 2},{y},0.9" if k % 3 else ",,0")
    ),
    "DeepLabCut, with parts that are never seen": wide(ANIMALS, "{k},,,,{a},{b},1,{c},{d},1,5,5,0.01"),
}


@pytest.mark.parametrize("layout", WITH_TIMES)
def test_an_export_with_a_clock_needs_no_frame_time(tmp_path, layout):
    require_right(read_text(tmp_path, WITH_TIMES[layout]))


@pytest.mark.parametrize("layout", WITH_FRAMES)
def test_an_export_that_counts_frames_takes_one(tmp_path, layout):
    require_right(read_text(tmp_path, WITH_FRAMES[layout], frame_time=0.04))


@pytest.mark.parametrize(
    ("header", "names"),
    [("a_x,a_y,c_x,c_y", "ac"), ("Ax,Ay,Bx,By", "AB"), ("xa,ya,xb,yb", "ab"), ("p_x,p_y,v_x,v_y", "1")],
)
def test_a_letter_may_name_an_object_or_a_velocity(tmp_path, header, names):
    require_right(read_text(tmp_path, wide(f"t,{header}", "{t},{a},{b},{c},{d}")), list(names))


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (
            wide("mass A\nt,x,y,label", lambda k, t, a, b, **_: f"{t},{a},{b},{'before' if k < 5 else 'after'}"),
            "mass A",
        ),
        (wide(SLEAP, ",{k},0.9,{a},{b},0.9,{a},{b},0.9"), "1"),
        (wide("frame,x1,y1,x2,y2,conf", lambda k, a, b, **_: f"{k},{a - 3},{b - 3},{a + 3},{b + 3},0.9"), "1"),
    ],
)
def test_one_object_is_not_taken_for_two(tmp_path, text, name):
    require_right(read_text(tmp_path, text, frame_time=0.04), [name])


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (
            long("ID,TRACK_ID,X,Y,FRAME", "{k}{i},{i},{x},{y},{k}") + "7,,5,5,3\n8,None,9,9,3\n",
            "no track are left out: 2",
        ),
        (long("", "{k},{i},{u},{v},6,6,1,1,1") + wide("", "{k},3,20,18,6,6,0,1,1"), "confidence of 0 are left out: 12"),
        (
            wide("Frame\tX1\tY1\tFlag1\tX2\tY2\tFlag2\nTracks 1 to 2", "{k}\t{a}\t{b}\t*\t{c}\t{d}\t ")
            + "\nTrack \tLength\tDistance traveled\tNr of Frames\n1\t28.04\t28.04\t12\n2\t11.00\t11.00\t12\n",
            "from line 16 on, the file is taken for a footer",
        ),
        (
            wide("Frame,X1,Y1,X2,Y2", "{k},{a},{b},{c},{d}")
            + "Track,Length,Distance,Speed,Count\n1,2,3,4,5\n2,3,4,5,6\n",
            "from line 14 on, the file is taken for a footer",
        ),
    ],
)
def test_rows_that_are_no_tracks_are_left_out_with_a_note(tmp_path, text, warning):
    require_right(read_text(tmp_path, text, frame_time=0.04), warning=warning)


def test_a_note_in_mid_file_does_not_end_it(tmp_path):
    text = long("frame,object,x,y", "{k},{name},{x},{y}").replace("\n6,cue", "\ncamera,was,bumped\n6,cue")
    with pytest.raises(UserError, match="line 14"):
        read_text(tmp_path, text)


@pytest.mark.parametrize("mark", ["-", "?", "#DIV/0!", "NA"])
def test_a_mark_for_no_value_is_a_gap(tmp_path, mark):
    text = wide("t,x1,y1,x2,y2", "{t},{a},{b},{c},{d}").replace("66.5,41.0", f"{mark},{mark}")
    assert np.argwhere(np.isnan(read_text(tmp_path, text).tracks[..., 0])).tolist() == [[4, 1]]


def test_a_box_must_say_whether_x_is_its_corner(tmp_path):
    corners, centres = (long("frame,id,x,y,w,h", "{k},{i}," + place + ",6,6") for place in ("{u},{v}", "{x},{y}"))
    with pytest.raises(UserError, match="are x and y a corner of each box, or its centre"):
        read_text(tmp_path, corners)
    require_right(read_text(tmp_path, corners, frame_time=0.04, object_size=None, columns="left=x,top=y"))
    require_right(read_text(tmp_path, centres, frame_time=0.04, object_size=None, columns="x=x,y=y"))


@pytest.mark.parametrize(
    "text",
    [
        wide(f"scorer{',DLC' * 6}\nbodyparts,cue,cue,cue,red,red,red\ncoords,x,y,z,x,y,z", "{k},{a},{b},30,{c},{d},3"),
        wide("t,cue_x,cue_y,cue_z,red_x,red_y,red_z", "{t},{a},{b},30,{c},{d},3"),
        long("track,frame_idx,head.x,head.y,head.z,tail.x,tail.y,tail.z", "{name},{k},{x},{y},{i}0,{x},{y},{i}0"),
        long("t,object,x (mm),y (mm),z (m)", "{t},{name},{x},{y},0.0{i}"),
    ],
)
def test_one_object_that_passes_over_another_is_refused_in_any_layout(tmp_path, text):
    with pytest.raises(UserError, match="the scene is not flat"):
        read_text(tmp_path, text)


def test_motion_along_a_line_needs_one_coordinate_unless_another_column_could_be_the_second(tmp_path):
    scene = read_text(tmp_path, long("time,object,position (cm),velocity", "{t},{name},{x},{k}"))
    assert (scene.axes, scene.unit) == ("x", "cm")
    assert scene.in_source_units(scene.tracks) == pytest.approx(PLACES * [1, 0], abs=1e-4)
    with pytest.raises(UserError, match="no column called y; if 'north' is it, pass --columns y=north"):
        read_text(tmp_path, long("time,object,x,north", "{t},{name},{x},{y}"))
