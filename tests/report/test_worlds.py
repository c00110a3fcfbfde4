"""Pictures of links, pockets, other laws and films, and of the worlds that answers tell of."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from physicsformer import Edit, Laws, Model, Query, read_scene
from physicsformer.pipeline import panels
from physicsformer.report.worlds import backdrop, palette, picture
from physicsformer.report.worlds.picture import Picture
from physicsformer.report.worlds.sheet import LEFT
from physicsformer.report.worlds.stage import Stage
from physicsformer.video.film import Film
from tests.report.pixels import still, where

TIMES = np.arange(180) / 60
LENGTH = 0.6


@pytest.fixture(scope="module")
def model():
    return Model(route="query")


@pytest.fixture(scope="module")
def pool():
    return read_scene("example-pool")


def swinging():
    angle = 0.2 * np.cos(np.sqrt(9.81 / LENGTH) * (1 - 0.2**2 / 16) * TIMES)
    return pd.DataFrame({"time": TIMES, "object": "red bob", "x": LENGTH * np.sin(angle), "y": -LENGTH * np.cos(angle)})


def hung(tracks, kind):
    links = [{"object": "red bob", "kind": kind, "to": [0, 0]}]
    described = {"view": "side", "scale": "m", "objects": [{"object": "red bob", "radius": 0.02}], "links": links}
    return read_scene(tracks, scene_file=described)


def halves(image):
    """Without the ticks to the left of each."""
    return [image.crop((k * image.width // 2 + LEFT, 0, (k + 1) * image.width // 2, image.height)) for k in (0, 1)]


def test_show_gives_a_pendulum_its_period_and_plots_its_fit(cli, tmp_path):
    swinging().to_csv(tmp_path / "swing.csv", index=False)
    (tmp_path / "swing.yaml").write_text("{view: side, scale: m, objects: [{object: red bob, radius: 0.02}]}")
    printed = cli("show", "swing.csv", "--scene-file", "swing.yaml", "--gravity", "moon", "--out", "a.png")
    period = float(re.search(r"period of red bob +(\S+) s ", printed)[1])
    assert period == pytest.approx(2 * np.pi * np.sqrt(LENGTH / 9.81), rel=0.02)
    assert "in metres" in printed
    assert "mass of" not in printed

    image = Image.open(tmp_path / "a.png")
    graph = image.crop((0, image.height - 250, image.width // 2, image.height - 60))
    rows, columns = np.nonzero(np.ptp(np.asarray(graph), axis=-1) > 60)  # all but the bob's track is gray
    heights = np.array([rows[columns == column].mean() for column in np.unique(columns)])
    assert np.count_nonzero(np.diff(heights > (heights.min() + heights.max()) / 2)) == round(2 * TIMES[-1] / period)


def test_a_longer_string_is_drawn_longer(model):
    worlds = model.world_model(hung(swinging(), "string"))
    drawn = panels.of_worlds(worlds, {0: Edit("red bob", length_factor=2)}, 0.0)
    real, longer = (where(half, palette.FIXED, within=150)[0] for half in halves(still(drawn, 0.0, stage_only=True)))
    assert np.ptp(longer) / np.ptp(real) == pytest.approx(2, rel=0.15)


def test_a_stiffer_spring_plays_faster(model, monkeypatch):
    monkeypatch.setattr(picture, "FILM_FRAMES", 4)
    bobbing = swinging().assign(x=0.0, y=-0.4 - 0.1 * np.cos(2 * np.pi * TIMES))
    drawn = panels.of_worlds(model.world_model(hung(bobbing, "spring")), {0: Edit("red bob", stiffness_factor=4)}, 0.0)
    assert Image.open(io.BytesIO(drawn.gif())).n_frames == 4
    lowest = [np.median(where(half, palette.NAMED["red"])[0]) for half in halves(still(drawn, 0.0))]
    later = [np.median(where(half, palette.NAMED["red"])[0]) for half in halves(still(drawn, 0.5))]
    assert later[0] < lowest[0] - 50
    assert later[1] == pytest.approx(lowest[1], abs=8)


def test_a_swallowed_ball_is_hollow(model):
    rolling = pd.DataFrame({"time": TIMES[:30], "object": "red ball", "x": 0.5 * TIMES[:30], "y": 0.0})
    pocket = {"name": "pocket", "center": [0.5, 0], "radius": 0.06, "swallows": True}
    scene = read_scene(rolling, object_size=0.06, scene_file={"view": "overhead", "regions": [pocket]})
    drawn = panels.of_worlds(model.world_model(scene), {}, 1.5)
    before, after = (len(where(still(drawn, time, stage_only=True), palette.NAMED["red"])[0]) for time in (0.7, 1.9))
    assert after < before / 2


@pytest.mark.parametrize(
    ("change", "title"),
    [
        (Edit("red ball", fixed=True), "With the red ball fixed in place"),
        (Edit("red ball", shift=(0, 0.15)), "With the red ball moved by (0, 0.15)"),
        (Laws(friction_factor=0), "With no friction"),
    ],
)
def test_a_changed_world_says_how_and_marks_its_edit(model, pool, change, title):
    is_edit, red = isinstance(change, Edit), [body.name for body in pool.bodies].index("red ball")
    drawn = panels.of_worlds(model.world_model(pool), *(({red: change}, 0.0) if is_edit else ({}, 0.0, change)))
    assert [panel.title for panel in drawn.panels] == ["Observed", title]
    assert [len(where(half, palette.ACCENT, within=60)[0]) > 10 for half in halves(still(drawn))] == [False, is_edit]


@pytest.mark.parametrize(
    "query",
    [
        "events without [red ball]",
        "whether [cue ball] hit [eight ball] without [red ball]",
        "whether [blue ball] enter [bottom pocket] next",
    ],
)
def test_the_picture_has_the_very_events_that_the_answer_tells(model, pool, query):
    answer = model.ask(pool, Query.parse(query))
    *_, told = panels.of_answer(model.world_model(pool), answer).panels
    assert answer.events
    assert {(e.time, e.position) for e in answer.events} <= {(e.time, e.position) for e in told.world.events}
    assert told.end >= max(event.time for event in answer.events)


def test_a_films_frame_lies_under_its_tracks_with_the_perspective_undone_and_without_its_objects():
    scene = read_scene("example-film")
    drawn = Picture.of_tracks(scene)
    stage = Stage.around(scene, drawn.panels, drawn.y_down, None)

    def red(frame):
        pixels = np.asarray(backdrop.on_stage(frame, scene, stage, 1.0), int)
        return np.nonzero(pixels[..., 0] - pixels[..., 1:].max(axis=-1) > 70)

    rows, columns = red(Image.fromarray(Film.open(scene.video).image(0)))
    x, y = stage.place(scene.in_source_units(scene.tracks[0, [b.name for b in scene.bodies].index("red ball")]))
    assert (np.median(columns), np.median(rows)) == pytest.approx((x, stage.box.height - y), abs=3)
    empty = backdrop.on_stage(backdrop.empty_frame(scene), scene, stage, 1.0)
    assert np.argmax(empty.getpixel((int(np.median(columns)), int(np.median(rows))))) == 1  # the green cloth
    assert (np.asarray(still(drawn), int) @ (-1, 1, 0) > 30).mean() > 0.3
