"""`show` and the pictures of flat worlds."""

import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image

from physicsformer import Edit, read_scene
from physicsformer.adapter.folders import find_model
from physicsformer.cli.edit_flags import EditFlags
from physicsformer.mechanics.identify.physics import load_physics
from physicsformer.mechanics.worlds.world_model import WorldModel
from physicsformer.pipeline import panels
from physicsformer.query.execute.witness import Witness
from physicsformer.query.plan.search import Plan
from physicsformer.report.worlds import palette, picture
from physicsformer.report.worlds.panel import LETTERS, sentence
from physicsformer.report.worlds.picture import Picture
from tests.conftest import ROOT
from tests.report.pixels import still, where

RED, BLUE = palette.NAMED["red"], palette.NAMED["blue"]


def world_model(scene):
    return WorldModel(load_physics(find_model(None)), scene)


@pytest.fixture(scope="module")
def pool():
    return world_model(read_scene("example-pool"))


def index(model, name):
    return [body.name for body in model.scene.bodies].index(name)


def test_show_draws_the_edited_world_and_prints_the_physics(cli, tmp_path):
    printed = cli("show", "example-ramp", "--without", "red", "--mass", "box=2", "--seconds", 0.5, "--out", "a.png")
    value, low, high = map(float, re.search(r"gravity +(\S+) m/s² +(\S+) to (\S+)", printed).groups())
    assert low <= value <= high
    assert value == pytest.approx(-9.81, rel=0.05)
    image = Image.open(tmp_path / "a.png")
    counts = [np.bincount(where(image, colour)[1] * 3 // image.width, minlength=3) for colour in (RED, palette.FIXED)]
    assert list(counts[0] > 200) == [True, True, False]
    assert (counts[1] > 2000).all()


def test_a_film_plays_both_worlds_on_white(pool, tmp_path, monkeypatch):
    monkeypatch.setattr(picture, "FILM_FRAMES", 5)
    panels.of_worlds(pool, {index(pool, "red ball"): Edit("red ball", remove=True)}, 0.2).save(tmp_path / "a.gif")
    film, places = Image.open(tmp_path / "a.gif"), []
    for frame in (0, 4):
        film.seek(frame)
        assert film.convert("RGB").getpixel((0, 0)) == (255, 255, 255)
        places.append(np.median(where(film, RED)[1]))
    assert places[0] + 50 < places[1] < film.width / 2


def test_a_side_view_is_the_right_way_up_whichever_way_y_points():
    folder = ROOT / "data" / "examples" / "ramp"
    tracks, described = pd.read_csv(folder / "tracks.csv"), yaml.safe_load((folder / "scenes.yaml").read_text())
    described["fixed"] = [body | {"line": [[x, -y] for x, y in body["line"]]} for body in described["fixed"]]
    upside_down = read_scene(tracks.assign(y=-tracks.y, angle=-tracks.angle), scene_file=described | {"regions": []})
    for scene in (read_scene("example-ramp"), upside_down):
        for drawn in (Picture.of_tracks(scene), panels.of_clip(world_model(scene))):
            before, after = (np.median(where(still(drawn, time), BLUE)[0]) for time in (0, 0.4))
            assert after > before + 100  # the blue ball falls


@pytest.mark.parametrize("speed", [20.0, 2000.0])
def test_an_object_that_goes_far_stays_on_the_picture(speed):
    """Out to a point the picture follows it, and past that it waits at the edge."""
    times = np.linspace(0, 1, 21)
    scene = read_scene(pd.DataFrame({"time": times, "object": "red", "x": 5 * times, "y": 0.0}), object_size=1.0)
    [panel] = Picture.of_tracks(scene).panels
    world = replace(panel.world, positions=panel.world.positions * speed / 5)
    image = next(Picture(scene, [replace(panel, world=world)]).frames([np.inf], 3.0))
    rim_and_name = where(image, palette.mixed(RED, palette.TEXT, 0.35))[1]
    assert 0.85 * image.width < rim_and_name.max() < image.width - 3 * 14


def test_the_spread_of_the_samples_shows(pool):
    drawn = panels.of_worlds(pool, {}, 2.0)
    alone = replace(drawn, panels=[replace(drawn.panels[0], samples=())])
    assert (np.asarray(still(drawn)) != np.asarray(still(alone))).any(axis=-1).sum() > 1000
    assert still(drawn, 1.0) == still(alone, 1.0)  # the clip has none


def test_each_contact_names_its_pair_and_collisions_are_listed_before_walls(pool):
    [panel] = panels.of_worlds(pool, {}, 6.0).panels
    assert list(map(sentence, panel.listed[:2])) == ["cue ball hits red ball", "red ball hits blue ball"]
    assert len(panel.listed) < len(LETTERS) < len(panel.events)
    assert "blue ball enters bottom pocket" in map(sentence, panel.listed)


@pytest.mark.parametrize("velocity", [(1.0, 0.0), (0.0, -1.0)])
def test_a_plans_arrow_points_along_its_push(pool, velocity):
    push = Edit("yellow ball", velocity=velocity, when="now")
    drawn = panels.of_plan(pool, Plan(push, 0.9, "", witness=Witness({index(pool, "yellow ball"): push}, seconds=1.0)))
    image = still(drawn, 0).crop((560, 0, 1120, 300))
    (rows, columns), ball = where(image, palette.ACCENT), where(image, palette.NAMED["yellow"])
    offset = np.median(columns) - np.median(ball[1]), np.median(ball[0]) - np.median(rows)
    assert np.dot(offset, velocity) > 0.9 * np.linalg.norm(offset) > 20


def test_names_are_drawn_as_they_are_typed():
    names = [r"$\frac$", "球", "x" * 100, "7"]
    tracks = pd.DataFrame([(t, name, t + 3 * k, k) for t in range(9) for k, name in enumerate(names)])
    scene = read_scene(tracks.set_axis(["time", "object", "x", "y"], axis=1), object_size=0.5)
    image = still(Picture.of_tracks(scene))
    assert all(len(where(image, colour)[0]) > 30 for colour in palette.colours(scene.bodies))


def test_flags_on_one_object_make_one_edit():
    flags = EditFlags(without=["guard"], move=["a=b = (1, -2)"], speed=["a=b=0.5"], now=True)
    assert flags.edits() == [Edit("guard", True, when="now"), Edit("a=b", False, (1, -2), None, 0.5, when="now")]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--push", "cue ball=1"], "as in 'cue ball=1,-0.5'"),
        (["--mass", "cue ball"], "as in 'cue ball=2'"),
        (["--speed", "cue ball=nan"], "scales a speed"),
        (["--move", "ghost=1,1"], "'ghost' names no object"),
        (["--now"], "needs an edit"),
        (["--seconds", "-1"], "runs on for 0 to"),
        (["--question", "Why?", "--without", "red"], "takes no edits"),
    ],
)
def test_show_refuses_a_bad_edit(refusal, tmp_path, flags, message):
    assert message in refusal("show", "example-pool", "--out", "a.png", *flags)
    assert not (tmp_path / "a.png").exists()


def test_a_model_without_flat_physics_draws_its_own_worlds(cli, refusal, tmp_path):
    shutil.copytree(find_model(None), tmp_path / "old", ignore=shutil.ignore_patterns("flat.*", "reader.*"))
    assert cli("show", "example", "--model", "old", "--without", "brown cylinder", "--out", "a.png") == ""
    image = Image.open(tmp_path / "a.png")
    brown = np.bincount(where(image, palette.NAMED["brown"])[1] * 3 // image.width, minlength=3)
    assert list(brown > 100) == [True, True, False]
    assert "prefix route" in refusal("show", "example", "--model", "old", "--speed", "cube=2", "--out", "a.png")
    assert "has no reader" in refusal("serve", "--model", "old")
