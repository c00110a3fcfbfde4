"""Reading what phones and cameras write, and the `track` command."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pandas as pd
import pytest

from physicsformer import UserError, read_scene
from physicsformer.video import cache, film
from physicsformer.video.film import Film, write_film
from tests.conftest import ROOT
from tests.support import example_film

EXAMPLE = ROOT / "data" / "examples" / "film"
FRAMES = 12


def images():
    """Each is brighter than the last, and has a white corner at its top left."""
    for k in range(FRAMES):
        image = np.full((64, 96, 3), 20 + 12 * k, np.uint8)
        image[:16, :16] = 255
        yield image


def encode(path, codec, rotation=0):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(
            codec, rate=25, options={"x265-params": "log-level=none"} if "265" in codec else {}
        )
        stream.width, stream.height, stream.pix_fmt = 96, 64, "yuvj420p" if codec == "mjpeg" else "yuv420p"
        if rotation:
            stream.set_display_rotation(rotation)
        for k, image in enumerate(images()):
            frame = av.VideoFrame.from_ndarray(image, "rgb24")
            frame.pts, frame.time_base = k, Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mp4", "libx264"), ("a.MOV", "libx265"), ("a.webm", "libvpx-vp9"), ("a.avi", "mjpeg"), ("b.avi", "mpeg4")],
)
def test_each_kind_of_file_gives_the_same_frames_and_times(name, codec, tmp_path):
    opened = Film.open(encode(tmp_path / name, codec))
    assert opened.times == pytest.approx(np.arange(FRAMES) / 25, abs=1e-3)
    assert [int(image[40, 60, 0]) for image in opened.images()] == pytest.approx(20 + 12 * np.arange(FRAMES), abs=5)
    assert int(opened.image(9)[40, 60, 0]) == pytest.approx(128, abs=5)


def test_a_film_that_was_shot_upright_is_read_upright(tmp_path):
    opened = Film.open(encode(tmp_path / "phone.mp4", "libx264", rotation=-90))
    assert (opened.width, opened.height) == (64, 96)
    assert opened.image(0)[8, -8, 0] > 240


def test_uneven_times_come_from_the_stream(tmp_path):
    times = np.cumsum(np.random.default_rng(0).uniform(0.02, 0.06, FRAMES))
    write_film(tmp_path / "uneven.mp4", images(), times - times[0])
    assert Film.open(tmp_path / "uneven.mp4").times == pytest.approx(times - times[0], abs=1e-4)


def test_a_broken_or_too_long_film_is_refused_by_name(tmp_path, monkeypatch):
    whole = encode(tmp_path / "whole.mp4", "libx264")
    for name, content in [("cut.mp4", whole.read_bytes()[:900]), ("empty.mp4", b""), ("text.mov", b"frame,x,y\n" * 99)]:
        (tmp_path / name).write_bytes(content)
        with pytest.raises(UserError, match=f"{name}: cannot be read as a film"):
            Film.open(tmp_path / name)
    monkeypatch.setattr(film, "MAX_FRAMES", FRAMES - 1)
    with pytest.raises(UserError, match="over the limit"):
        Film.open(whole)


def test_four_corners_undo_the_perspective_and_give_cushions():
    scene = read_scene("example-film")
    true = np.array([[pose(t)[:2] for pose in example_film.poses()] for t in range(10)])
    apart = np.linalg.norm(np.diff(scene.in_source_units(scene.tracks[:10]), axis=1), axis=-1) * scene.metres
    assert apart == pytest.approx(np.linalg.norm(np.diff(true, axis=1), axis=-1), abs=0.004)
    assert [place.name for place in scene.fixed] == ["cushion"]


def test_track_writes_a_table_and_a_film_and_does_not_track_twice(cli, monkeypatch):
    arguments = "track", EXAMPLE / "shot.mp4", "--scene-file", EXAMPLE / "scenes.yaml"
    cli(*arguments, "--overlay", "drawn.mp4")
    table = pd.read_csv("tracks.csv")
    assert list(table.columns) == ["frame", "time", "object", "x", "y", "radius"]
    assert table[["x", "y"]].to_numpy()[0] == pytest.approx([227, 179], abs=1)
    assert Film.open("drawn.mp4").frames == example_film.FRAMES

    monkeypatch.setattr(cache, "track", None)
    cli(*arguments, "--frame-time", "1/240", "--out", "slow.csv")
    assert pd.read_csv("slow.csv")["time"].to_numpy() == pytest.approx(table["time"] / 8, abs=1e-5)


def test_a_click_outside_the_film_is_refused(refusal):
    Path("scene.yaml").write_text("objects: [{object: ball, at: [900, 10]}, {object: puck, at: [9, 9], frame: 60}]")
    said = refusal("track", EXAMPLE / "shot.mp4", "--scene-file", "scene.yaml")
    assert "outside the picture" in said and "the last frame is 59" in said
