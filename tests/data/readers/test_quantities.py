"""A unit counts wherever it is declared, and a clock is read in any of its forms."""

import numpy as np
import pandas as pd
import pytest

from physicsformer import UserError, read_scene
from tests.data.readers.clip import ROWS, long, read_text, require_right

EPOCH = 1_767_225_000


def timed(header, time):
    return long(header, lambda k, name, x, y, **_: f"{time(k)},{name},{x},{y}")


@pytest.mark.parametrize(
    ("heading", "step"),
    [
        *((name, 40) for name in ("t (msec)", "time_ms", "timeMs", "t/ms", "t in ms", "millis", "Time [msec.]")),
        *((name, 40) for name in ("time..ms.", "time {ms}", "time (ms since start)", "Time (10^-3 s)")),
        ("time [us]", 4e4),
        ("time (µs)", 4e4),
        ("time (1/100 s)", 4),
        ("time (min)", 0.04 / 60),
        ("Time (h)", 0.04 / 3600),
        ("time (relative)", 0.04),
    ],
)
def test_a_unit_of_time_in_the_name(tmp_path, heading, step):
    require_right(read_text(tmp_path, timed(f"{heading},object,x,y", lambda k: k * step)))


@pytest.mark.parametrize(
    "header",
    [
        "t,object,x,y\nmin,,mm,mm",
        "t,object,x,y\n[min],-,[mm],[mm]",
        "t,object,x,y\n# min,,mm,mm",
        "min,,mm,mm\nt,object,x,y",
        "POSITION_T,TRACK_ID,POSITION_X,POSITION_Y\nT,Track ID,X,Y\nT,Track ID,X,Y\n(min),,(mm),(mm)",
        "# units: min, mm\nt,object,x,y",
        "Time unit,minutes\nLength unit,mm\nt,object,x,y",
        "Run 3. Time is in minutes\nPositions in mm\nExposure time in ms: 4\nt,object,x,y",
    ],
)
def test_units_in_a_row_or_a_title(tmp_path, header):
    scene = read_text(tmp_path, timed(header, lambda k: k * 0.04 / 60))
    require_right(scene)
    assert (scene.unit, scene.metres) == ("mm", 0.001)


@pytest.mark.parametrize(
    "text",
    [
        long("t,object,x,y", "{ms} ms,{name},{x} mm,{y} mm"),
        long("t,time_unit,object,x,y,unit", "{ms},ms,{name},{x},{y},mm"),
        long("t,object,x (mm),y (cm)", lambda t, name, x, y, **_: f"{t},{name},{x},{y / 10}"),
    ],
)
def test_units_in_the_cells_or_unlike_one_another(tmp_path, text):
    require_right(scene := read_text(tmp_path, text))
    assert scene.unit == "mm"


@pytest.mark.parametrize(
    ("heading", "cell"),
    [("angle (°)", "30"), ("theta_deg", "30"), ("angle\ns,,,,deg", "30"), ("angle", "30°"), ("angle", "0.5236")],
)
def test_angles_are_in_radians(tmp_path, heading, cell):
    scene = read_text(tmp_path, long(f"t,object,x,y,{heading}", "{t},{name},{x},{y}," + cell))
    assert scene.angles == pytest.approx(np.pi / 6, abs=1e-4)


@pytest.mark.parametrize(("heading", "cause"), [("angle", "may be degrees"), ("angle (grad)", "not a unit of angle")])
def test_angles_in_doubt_are_not_used(tmp_path, heading, cause):
    scene = read_text(tmp_path, long(f"t,object,x,y,{heading}", "{t},{name},{x},{y},30"))
    require_right(scene, warning=cause)
    assert scene.angles is None


def test_masses_are_in_kilograms(tmp_path):
    scene = read_text(tmp_path, long("t,object,x,y,mass (g)", "{t},{name},{x},{y},{i}50"))
    assert [body.mass for body in scene.bodies] == pytest.approx([0.15, 0.25])


@pytest.mark.parametrize("ticks", [1, 10**3, 10**6, 10**9])
def test_a_time_since_1970_tells_its_own_unit(tmp_path, ticks):
    require_right(read_text(tmp_path, timed("timestamp,object,x,y", lambda k: (EPOCH * 25 + k) * ticks / 25)))


@pytest.mark.parametrize(
    "form", ["%H:%M:%S.%f", "%I:%M:%S.%f %p", "%M:%S.%f", "%H:%M:%S.%f+01:00", "%d/%m/%Y %H:%M:%S.%f", "%FT%T.%fZ"]
)
def test_a_time_of_day_runs_on_past_midnight(tmp_path, form):
    moments = pd.date_range("2025-12-31 23:59:59.8", periods=12, freq="40ms").strftime(form)
    require_right(read_text(tmp_path, timed("time,object,x,y", moments.__getitem__)))


@pytest.mark.parametrize(
    "time", [lambda k: f"{(86399.8 + k * 0.04) % 86400:.2f}", lambda k: 46021.5 + k * 0.04 / 86400]
)
def test_seconds_of_the_day_and_a_spreadsheets_dates(tmp_path, time):
    require_right(read_text(tmp_path, timed("time,object,x,y", time)))


@pytest.mark.parametrize(
    ("heading", "step", "message"),
    [
        ("time", 40, r"steps of 40, which may be seconds or milliseconds; call the column 'time \(s\)'"),
        ("timestamp", 1000 / 240, "may be seconds or milliseconds"),
        ("time (ticks)", 1, "'ticks', which is not a unit of time"),
    ],
)
def test_a_clock_in_doubt_is_refused(tmp_path, heading, step, message):
    with pytest.raises(UserError, match=f"line 1: .*{message}"):
        read_text(tmp_path, timed(f"{heading},object,x,y", lambda k: k * step))


def test_with_no_clock_none_is_borrowed():
    looks = ROWS.assign(x=ROWS.x / 20, y=ROWS.y / 20, color=["red", "blue"] * 12, material="metal", shape="cube")
    assert not read_scene(ROWS, object_size=6).has_clock
    assert not read_scene(looks).has_clock
    assert read_scene(looks, view="clevrer").has_clock
    assert read_scene(looks, frame_time=0.04).duration == pytest.approx(0.44)


def test_a_clip_may_last_over_ten_minutes_at_240_frames_a_second():
    times = np.arange(11 * 60 * 240) / 240
    scene = read_scene(pd.DataFrame({"t": times, "x": np.sin(times), "y": 1.5}))
    assert (scene.duration, scene.warnings) == (pytest.approx(times[-1]), ())
    assert scene.in_source_units(scene.tracks[-1, 0]) == pytest.approx([np.sin(times[-1]), 1.5], abs=1e-6)


def test_uneven_times_are_kept():
    times = np.cumsum(np.arange(12) % 3 + 1) / 100
    scene = read_scene(ROWS.drop(columns="frame").assign(time=100 + times.repeat(2), radius=3))
    assert scene.frame_times == pytest.approx(times - times[0])
