"""`physicsformer serve`, driven in Chromium. It is one visit, since a server takes a while to start."""

import http.client
import io
import json
import re
import socket
import sys
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image
from playwright.sync_api import expect

from physicsformer import read_scene
from physicsformer.video.film import MAX_VIDEO_BYTES, Film
from tests.conftest import ROOT

FILM = ROOT / "data" / "examples" / "film" / "shot.mp4"
TRUE = yaml.safe_load(FILM.with_name("scenes.yaml").read_text())
ODD_NAME = "<img src=x>${1+1}"


def test_without_the_extra_serve_says_what_to_install(refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "pip install starlette uvicorn" in refusal("serve")


def test_a_port_that_is_taken_is_refused(refusal):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is not free" in refusal("serve", "--port", taken.getsockname()[1])


def test_a_visit(page, address, tmp_path):
    other_sites_are_refused(address)
    page.goto(address)
    expect(page.get_by_role("button", name="Pool", pressed=True)).to_be_visible()
    a_film_is_marked_with_no_file_to_write(page)
    the_first_question_shows_its_progress(page)
    a_what_if_and_its_picture_are_of_one_world(page)
    a_refusal_takes_the_last_picture_away(page)
    a_reload_keeps_the_scene_and_its_answers(page)
    a_track_is_corrected_and_downloaded(page, tmp_path)
    a_phone_shows_it_whole(page)
    a_refused_file_leaves_no_scene(page, tmp_path)
    options_belong_to_one_upload(page)
    a_scene_file_of_other_objects_is_refused(page)
    a_schema_is_asked_about_in_3d(page)


@pytest.mark.verify
def test_every_suggestion_has_an_answer(page, address):
    page.goto(address)
    for example in ("Pool", "Ramp", "A film", "CLEVRER's table"):
        page.get_by_role("button", name=example, exact=True).click()
        expect(page.get_by_role("button", name=example, pressed=True)).to_be_visible()
        expect(page.locator("#suggestions button").first).to_be_visible()
        expect(page.locator("#suggestions")).to_have_attribute("aria-busy", "false")
        questions = page.locator("#suggestions button").all_inner_texts()
        assert len(questions) >= 4
        for question in questions:
            page.locator("#suggestions").get_by_text(question).click()
            expect(page.locator("#reply .asked")).to_have_text(question)
            assert "was found" not in settled(page).locator("#reply .answer .text").inner_text()
            assert page.evaluate("document.activeElement.textContent") == question
    page.get_by_role("button", name="Play the worlds").click()
    assert shown_picture(page, "gif").n_frames > 10


def other_sites_are_refused(address):
    def status(method, path, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", urlsplit(address).port)
        connection.request(method, path, headers=headers)
        return connection.getresponse().status

    assert status("GET", "/") == status("GET", "/site", Origin=address.rstrip("/")) == 200
    assert status("GET", "/", Host="elsewhere.invalid") == 400
    for origin in ("http://elsewhere.invalid", "null", "http://127.0.0.1"):
        assert status("POST", "/workspaces?example=Pool", Origin=origin) == 403


def a_film_is_marked_with_no_file_to_write(page):
    page.set_input_files("#files", FILM)
    expect(page.locator("#frame")).to_have_js_property("naturalWidth", Film.open(FILM).width)
    page.locator("#view").get_by_text("from above").click()
    first, *others = TRUE["objects"]
    click_by_keyboard(page, first["at"])
    page.keyboard.type(first["object"] + "\n")
    expect(page.locator("#stage")).to_be_focused()
    for entry in others:
        click(page, entry["at"])
        page.keyboard.type(entry["object"])
    mark(page, "Table", *TRUE["scale"]["corners"])
    for side in TRUE["scale"]["size"]:
        page.keyboard.type(str(side))
        page.keyboard.press("Tab")
    pocket = TRUE["regions"][1]
    mark(page, "Pocket", pocket["center"], np.add(pocket["center"], (pocket["radius"], 0)))
    mark(page, "Floor, wall", (100, 420), (700, 420))
    page.get_by_label("Remove this fixed").click()


def the_first_question_shows_its_progress(page):
    ask(page, "Did the cue ball hit the red ball?", wait=False)
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(settled(page).locator("#reply .text")).to_have_text(re.compile("^Yes"))
    expect(page.locator("#question")).to_be_focused()
    expect(page.locator("#units")).to_contain_text("metres")
    assert "cue ball" in ask(page, "When did the cue ball hit the red ball?").locator(".answer .note").inner_text()


def a_what_if_and_its_picture_are_of_one_world(page):
    """tests/report holds the picture's events to the answer's."""
    ask(page, "What would have happened without the red ball?")
    expect(page.locator("#panels img")).to_have_count(2)
    expect(page.locator("#panels img").last).to_have_attribute("alt", "Without the red ball")
    assert Image.open(download(page, "Picture")).size == shown_picture(page).size
    records = json.loads(download(page, "Answers").read_text())
    assert (len(records), records[-1]["text"]) == (3, page.locator("#reply .text").inner_text())


def a_refusal_takes_the_last_picture_away(page):
    assert "marble" in ask(page, "Did the cue ball hit the marble?").locator(".problem .text").inner_text()
    assert [image.get_attribute("alt") for image in page.locator("#panels img").all()] == ["Observed"]


def a_reload_keeps_the_scene_and_its_answers(page):
    page.reload()
    expect(page.locator("#history li")).to_have_count(4)
    expect(page.get_by_label("Name of the object").first).to_have_value("cue ball")
    page.locator("#history").get_by_text("without the red ball?").click()
    expect(page.get_by_alt_text("Without the red ball")).to_be_visible()


def a_track_is_corrected_and_downloaded(page, tmp_path):
    before = pd.read_csv(download(page, "Tracks")).set_index(["object", "frame"])
    mark(page, "Correction")
    page.get_by_label("The object to correct").select_option("yellow ball")
    page.locator("#slider").fill("10")
    page.get_by_role("button", name="Out of view from here").click()
    page.locator("#slider").fill("20")
    click(page, before.loc[("yellow ball", 20), ["x", "y"]])
    page.get_by_role("button", name="Track", exact=True).click()
    expect(page.locator("#reply")).to_contain_text("asked before the scene changed")
    after = pd.read_csv(download(settled(page), "Tracks")).set_index(["object", "frame"])
    assert list(before.index.difference(after.index)) == [("yellow ball", frame) for frame in range(10, 20)]

    (tmp_path / "scene.yaml").write_text(download(page, "Scene file").read_text())
    scene = read_scene(FILM, scene_file=tmp_path / "scene.yaml")
    assert [region.swallows for region in scene.regions] == [True]
    for body, track in zip(
        scene.bodies, scene.in_pixels(scene.in_source_units(scene.tracks)).swapaxes(0, 1), strict=True
    ):
        assert track[~np.isnan(track[:, 0])] == pytest.approx(after.loc[body.name, ["x", "y"]].to_numpy(), abs=0.1)
    described = yaml.safe_load((tmp_path / "scene.yaml").read_text())
    for marked, true in zip(described["objects"], TRUE["objects"], strict=True):
        assert marked["at"] == pytest.approx(true["at"], abs=2)


def a_phone_shows_it_whole(page):
    page.set_viewport_size({"width": 340, "height": 640})
    page.get_by_text("Options for this file").click()
    upper, lower = (image.bounding_box() for image in page.locator("#panels img").all())
    assert upper["x"] == lower["x"]
    edges = "[...document.querySelectorAll('main *:not(svg *)')].map((each) => each.getBoundingClientRect().right)"
    assert max(page.evaluate(edges)) <= 340


def a_refused_file_leaves_no_scene(page, tmp_path):
    upload(page, {"bad.csv": "time,object,x,y\n0,a,1,1\n0.1,a,oops,2\n", "bad.yaml": "veiw: side\nfuture: soon\n"})
    expect(page.locator("#problems li")).to_contain_text(["bad.yaml", "bad.yaml"])
    problems = page.locator("#problems li").all_inner_texts()
    assert all(any(word in line for line in problems) for word in ("oops", "veiw", "soon"))
    assert all(line.startswith("bad.") for line in problems)
    expect(page.locator("#problems")).to_be_in_viewport()
    assert "No scene is loaded" in ask(page, "Did the cue ball hit the red ball?").inner_text()
    expect(page.locator("#picture")).to_be_hidden()

    with (tmp_path / "huge.mp4").open("wb") as huge:
        huge.truncate(MAX_VIDEO_BYTES + 1)
    page.set_input_files("#files", tmp_path / "huge.mp4")
    expect(page.locator("#problems")).to_contain_text("huge.mp4: the file is over the limit")


def options_belong_to_one_upload(page):
    upload(page, {"first.csv": rolling("puck")})
    expect(page.get_by_role("button", name="first.csv", pressed=True)).to_be_visible()
    fields = open_options(page)
    assert [field.input_value() for field in fields.locator("input[name]").all()] == [""] * 4
    fields.get_by_label("--object-size").fill("0.5")
    fields.get_by_label("--frame-time").fill("1//30")
    page.keyboard.press("Enter")
    expect(page.locator("#problems")).to_contain_text("'1//30' is not a number")
    fields.get_by_label("--frame-time").fill("1/30")
    page.keyboard.press("Enter")
    expect(page.locator("#physics")).to_contain_text("puck")
    assert yaml.safe_load(download(page, "Scene file").read_text()) == {"frame_time": pytest.approx(1 / 30)}

    upload(page, {"second.csv": rolling(ODD_NAME, radius=0.1)})
    expect(page.locator("#physics")).to_contain_text(ODD_NAME)
    assert [field.input_value() for field in open_options(page).locator("input[name]").all()] == [""] * 4
    assert "times in frames" in page.locator("#units").inner_text()


def a_scene_file_of_other_objects_is_refused(page):
    upload(page, {"other.yaml": "objects: [{object: ghost, radius: 1}]"})
    expect(page.locator("#problems")).to_contain_text(re.compile("other.yaml.*ghost"))
    expect(page.locator("#physics")).to_be_hidden()
    page.get_by_role("button", name="Remove other.yaml").click()
    expect(page.locator("#physics")).to_be_visible()


def rolling(name, **columns):
    return pd.DataFrame({"frame": range(20), "object": name, "x": np.arange(20) / 10, "y": 0, **columns}).to_csv(
        index=False
    )


def upload(page, files):
    given = [{"name": name, "mimeType": "text/plain", "buffer": text.encode()} for name, text in files.items()]
    page.set_input_files("#files", given)


def open_options(page):
    if settled(page).locator("#options").get_attribute("open") is None:
        page.get_by_text("Options for this file").click()
    return page.locator("#option-fields")


def on_stage(page, point):
    """In the stage's own pixels, and how many of them it has."""
    box, film = page.locator("#stage").bounding_box(), Film.open(FILM)
    size = np.array([box["width"], box["height"]])
    return (np.asarray(point) + 0.5) / (film.width, film.height) * size, size


def click(page, point):
    page.locator("#stage").click(position=dict(zip("xy", on_stage(page, point)[0], strict=True)))


def click_by_keyboard(page, point):
    """The cross starts in the middle."""
    place, size = on_stage(page, point)
    page.locator("#stage").focus()
    for offset, keys in zip(place - size / 2, (("Left", "Right"), ("Up", "Down")), strict=True):
        key, (strides, steps) = f"Arrow{keys[int(offset > 0)]}", divmod(round(abs(offset)), 16)
        for stroke in [f"Shift+{key}"] * strides + [key] * steps:
            page.keyboard.press(stroke)
    page.keyboard.press("Enter")


def mark(page, tool, *points):
    page.locator("#tools").get_by_text(tool).click()
    for point in points:
        click(page, point)


def ask(page, question, wait=True):
    page.locator("#question").fill(question)
    page.keyboard.press("Enter")
    expect(page.locator("#reply .asked")).to_have_text(question)
    return settled(page).locator("#reply") if wait else None


def settled(page):
    expect(page.locator("#work")).to_be_hidden()
    return page


def download(page, label):
    with page.expect_download() as started:
        page.locator("#downloads").get_by_text(label).click()
    return started.value.path()


def shown_picture(page, suffix="png"):
    source = page.locator("#panels img").first.get_attribute("src")
    assert source.endswith(suffix)
    return Image.open(io.BytesIO(page.request.get(page.url + source).body()))


def a_schema_is_asked_about_in_3d(page):
    page.get_by_label("A simulated 3-D scene").select_option("head_on")
    page.get_by_role("button", name="Which object goes furthest?").click()
    expect(page.locator("#reply")).to_contain_text("Read as: what goes further than every other object")
    expect(page.locator("#panels img")).to_have_count(2)
    page.wait_for_function("() => document.querySelector('#panels img').naturalWidth > 0")
    expect(page.locator("#editor")).to_be_hidden()
    expect(page.locator("#physics")).to_be_hidden()
