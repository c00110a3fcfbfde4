"""Tracking on rendered films, whose truth is known."""

import numpy as np
import pytest

from physicsformer.data.readers.description import Click
from physicsformer.video.film import Film, write_film
from physicsformer.video.movers import find_movers
from physicsformer.video.tracking import track
from tests.support.films import SHOTS

# The share of frames in which each is to be tracked. In the rest of them, it is hidden.
FLOORS = {"toss": 0.9, "pool": 0.97, "twins": 1, "hiding": 0.7, "cart": 1, "pendulum": 1, "tumble": 1, "potting": 0.8}


def filmed(name, folder, seed=0, **camera):
    shot = SHOTS[name](np.random.default_rng(seed))
    return shot, Film.open(shot.write(folder / f"{name}.mp4", **camera))


def errors(shot, tracks):
    """[T, N], in radii."""
    return np.linalg.norm(tracks.positions - shot.truth()[..., :2], axis=-1) / [each.radius for each in shot.named]


@pytest.mark.parametrize("name", FLOORS)
def test_an_object_is_followed_to_within_a_pixel_and_no_other_is(name, tmp_path):
    shot, film = filmed(name, tmp_path)
    tracks = track(film, shot.objects())
    missed, there = errors(shot, tracks), ~np.isnan(shot.truth()[..., 0])
    assert (missed < 1)[there].mean() >= FLOORS[name]
    assert (missed < 1.5)[~np.isnan(tracks.positions[..., 0])].all()
    assert np.nanmedian(missed * [each.radius for each in shot.named]) < 1


def test_a_gap_is_left_and_told_of(tmp_path):
    shot, film = filmed("hiding", tmp_path)
    [warning] = track(film, shot.objects()).warnings
    assert warning.startswith("'ball' is not seen in frames ")


def test_a_block_has_its_outline_and_its_angle(tmp_path):
    shot, film = filmed("tumble", tmp_path)
    tracks = track(film, shot.objects())
    turned, true = tracks.angles[:, 0] - tracks.angles[0, 0], shot.truth()[:, 0, 2] - shot.truth()[0, 0, 2]
    assert turned == pytest.approx(true, abs=0.1)
    assert len(tracks.outlines[0]) >= 4


def test_a_hand_held_cameras_drift_is_taken_out(tmp_path):
    shot, film = filmed("pendulum", tmp_path, shake=8)
    tracks = track(film, shot.objects())
    assert np.abs(tracks.drift[:, :2, 2]).max() > 4
    assert np.nanmax(errors(shot, tracks)) < 0.25


def test_repeated_frames_have_no_rows_and_the_rest_even_times(tmp_path):
    shot = SHOTS["tumble"](np.random.default_rng(0))
    images, shown = list(shot.images()), (np.arange(38) * 5 // 6).tolist()  # 25 frames a second, saved as 30
    write_film(tmp_path / "converted.mp4", (images[k] for k in shown), np.arange(38) / 30)
    table = track(Film.open(tmp_path / "converted.mp4"), shot.objects()).table()
    assert len(table) == len(set(shown))
    assert np.diff(table["time"])[2:-2] == pytest.approx(1 / 25, rel=0.05)


def test_a_correction_moves_the_track_to_another_object(tmp_path):
    shot, film = filmed("hiding", tmp_path)
    other = shot.things[1].pose(30)[:2]
    [entry] = shot.objects()
    tracks = track(film, [entry.model_copy(update={"corrections": [Click(frame=30, at=other)]})])
    assert tracks.positions[33, 0] == pytest.approx(shot.things[1].pose(33)[:2], abs=2)


def test_with_no_click_what_moves_is_found(tmp_path):
    shot, film = filmed("tumble", tmp_path)
    [found] = find_movers(film)
    assert found.at == pytest.approx(tuple(shot.truth()[found.frame, 0, :2]), abs=5)


@pytest.mark.verify
def test_the_marks_of_real_films(tmp_path):
    """Prints the documented figure."""
    import runpy

    from physicsformer.data.readers.recording import Recording
    from physicsformer.pipeline.films import track_film, write_tracks
    from tests.conftest import ROOT

    if not (folder := ROOT.parent / "shared" / "worlds" / "videos").is_dir():
        pytest.skip("these films are not part of the project, and ../shared/worlds is absent")
    for k in range(12):
        tracks = track_film(folder / f"{k}.mp4", Recording(scene_file=folder / "scenes.json"), index=k)
        write_tracks(tracks, tmp_path / f"{k}.csv")
    print(shares := runpy.run_path(str(folder.parent / "score_tracks.py"))["shares"](folder, tmp_path))
    assert shares["mean"] >= 88
