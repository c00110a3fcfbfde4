"""`ask`, `show` and the Python API, on the shipped model."""

import json
import re
import shlex
from dataclasses import replace

import huggingface_hub
import numpy as np
import pytest
from PIL import Image

import physicsformer
from physicsformer import Model, UserError, read_scene
from physicsformer.data import camera
from physicsformer.data.simulation import run_setup
from physicsformer.inference.distribution_shift import shift_warnings
from physicsformer.inference.worlds import imagine
from tests.conftest import blocks, tracks_table
from tests.data.test_simulation import arrange

# In the simulation behind the example, the sphere hits the brown cylinder (frame 30), which hits the green one (40).
# The sphere then hits the cube (55), which meets the purple cylinder (138). Without the brown cylinder, the sphere hits
# the green one (45).


@pytest.fixture(scope="module", params=["query", "prefix"])
def model(request):
    return Model.from_pretrained(route=request.param)


@pytest.fixture(scope="module")
def example():
    return read_scene("example")


@pytest.mark.parametrize(
    ("question", "yes"),
    [
        ("Will the cube hit the purple cylinder?", True),
        ("Will the cube hit the green cylinder?", False),
        ("is the shiny block going to bump into the violet one", True),
        ("Could you tell me whether the blue box and the purple cylinder will collide?", True),
        ("Did the ball hit the cube?", True),
        ("Did the brown and green cylinders collide?", True),
        ("With the brown cylinder out of the way, would the ball hit the green cylinder?", True),
        ("Was the cube struck by the brown cylinder?", False),
        ("Would the yellow ball still hit the cube without the purple cylinder?", True),
        ("Would the brown cylinder still hit the green cylinder without the ball?", False),
        (
            "If the brown cylinder weren\N{RIGHT SINGLE QUOTATION MARK}t there, would the sphere hit the green one?",
            True,
        ),
        ("Is the ball responsible for the collision between the brown cylinder and the green cylinder?", True),
        ("Did the cube cause the brown cylinder to hit the green one?", False),
    ],
)
def test_yes_no_questions_in_ordinary_words(model, example, question, yes):
    assert model.ask(example, question).yes is yes


def test_an_open_question_lists_what_holds_with_its_evidence(model, example):
    answer = model.ask(example, "What will happen next?")
    [held] = [verdict for verdict in answer.verdicts if verdict.correct]
    assert len(answer.verdicts) == 10
    assert set(held.evidence.objects) == {"blue metal cube", "purple metal cylinder"}
    assert (held.evidence.world, held.evidence.moment) == ("future", "contact")
    assert held.evidence.frame == pytest.approx(138, abs=5)
    assert answer.warnings == ()


def test_why_lists_the_causes(model, example):
    assert model.ask(example, "Why did the brown cylinder hit the green one?").correct == [
        "the presence of the brown rubber cylinder",
        "the presence of the green rubber cylinder",
        "the presence of the yellow rubber sphere",
        "the collision between the brown rubber cylinder and the yellow rubber sphere",
    ]
    with pytest.raises(UserError, match="nothing to explain"):
        model.ask(example, "Why did the brown cylinder hit the purple one?")


def test_not_flips_the_choices_but_not_inside_a_removal(model, example):
    choices = ["The ball hits the green cylinder", "The green cylinder and the purple cylinder collide"]
    assert model.ask(example, "What would happen if the brown one were not there?", choices).correct == choices[:1]
    assert model.ask(example, "What would not happen without the brown one?", choices).correct == choices[1:]


def test_json_holds_what_the_text_shows(cli):
    arguments = [
        "ask",
        "example",
        "Without the brown cylinder, what happens?",
        "--choice",
        "The ball hits the green one",
    ]
    text, answer = cli(*arguments), json.loads(cli(*arguments, "--json"))
    [verdict] = answer["verdicts"]
    assert (answer["version"], answer["kind"], answer["correct"]) == (3, "counterfactual", [arguments[-1]])
    assert f"correct  {verdict['probability']:.2f}" in text
    assert f"world: without the brown rubber cylinder; contact at frame {verdict['evidence']['frame']}" in text


def test_other_units_and_frame_rates_give_the_same_answer_in_their_own_frames(model, example, tmp_path):
    rows = tracks_table({0: example}).query("frame % 2 == 1")
    rows.assign(frame=rows.frame // 2 + 1000, x=rows.x * 90, y=rows.y * 90).to_csv(tmp_path / "t.csv", index=False)
    scene = read_scene(tmp_path / "t.csv", frame_time=0.056, object_size=36)
    assert model.ask(scene, "What will happen next?").correct == model.ask(example, "What will happen next?").correct
    ours, theirs = model.roll_out(example), model.roll_out(scene)
    assert [c.frame for c in theirs.contacts] == pytest.approx([1000 + c.frame / 2 for c in ours.contacts], abs=3)
    assert theirs.positions[-1] / 90 == pytest.approx(ours.positions[-1], abs=0.2)


def test_a_longer_clip_sees_what_a_shorter_one_predicts(model):
    episode = run_setup(replace(arrange(("sphere", 1, -4, 0, 2.8), ("cube", 1, 4.3, 0, 0)), frames=300))
    assert 120 < episode.collisions()[0, 1] < 150
    short, long = (camera.film(episode.clip(frames), "overhead", np.random.default_rng(0)) for frames in (110, 300))
    assert model.ask(short, "Will the ball hit the cube?").yes
    assert not model.ask(short, "Did the ball hit the cube?").yes
    assert model.ask(long, "Did the ball hit the cube?").yes


def test_motion_unlike_the_training_data_gets_a_warning(encoder, example):
    ball = camera.film(run_setup(arrange(("sphere", 1, 0, 0, 1)), False).scene, "overhead", np.random.default_rng(0))
    circling = ball.motion.copy()
    circling[:, 0, :2] = np.c_[np.cos(np.arange(128) / 20), np.sin(np.arange(128) / 20)]
    scenes = {
        "widths a second": replace(example, frame_time=0.01),
        "does not slide straight": replace(ball, motion=circling),
        "--view overhead": replace(example, motion=example.motion + 10),
        "inside one another": replace(example, motion=example.motion / 10, view="overhead"),
    }
    for (warning, scene), worlds in zip(scenes.items(), imagine(encoder, list(scenes.values())), strict=True):
        assert warning in " ".join(shift_warnings(scene, worlds))


@pytest.mark.parametrize(("name", "flags", "panels"), [("a.png", [], 2), ("b.GIF", ["--without", "brown cylinder"], 2)])
def test_show_draws_a_panel_for_each_world(cli, tmp_path, name, flags, panels):
    cli("show", "example", "--out", name, *flags)
    picture = Image.open(tmp_path / name)
    assert picture.width == panels * (660 if name.endswith("png") else 440)
    assert (picture.n_frames > 20) == (picture.format == "GIF")
    picture.seek(picture.n_frames - 1)
    pixels = np.asarray(picture.convert("RGB"), int)[: int(0.85 * picture.height)]
    for panel in np.array_split(pixels, panels, axis=1):
        assert (np.abs(panel - [0x2C, 0xA0, 0x2C]).sum(axis=-1) < 30).sum() > 20  # the green cylinder


def test_show_refuses_an_unclear_object_and_an_unknown_format(refusal):
    assert "'cylinder' fits 3 objects" in refusal("show", "example", "--without", "cylinder", "--out", "a.png")
    assert ".png or .gif" in refusal("show", "example", "--out", "a.pdf")


def test_a_model_loads_by_hub_name(tiny_saved, monkeypatch, tmp_path, tracks_folder):
    """From the Hub client's own cache, laid out as a download leaves it."""
    repository, commit = tmp_path / "hub" / "models--someone--some-model", "1" * 40
    (repository / "snapshots").mkdir(parents=True)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    tiny_saved.rename(repository / "snapshots" / commit)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    assert Model.from_pretrained("someone/some-model").evaluate(tracks_folder).config["preset"] == "smoke"
    with pytest.raises(UserError, match="no such folder, nor can the Hub supply it"):
        Model.from_pretrained("someone/another")


TESTED_APART = ("SCHEMAS", "(SceneEncoder)")  # by test_store.py and test_scene_encoder.py


def test_every_public_name_resolves():
    assert [getattr(physicsformer, name).__name__ for name in physicsformer.__all__] == physicsformer.__all__


def test_the_docs_python_examples_run(tracks_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tracks_folder.rename("my-data")
    examples = [block for block in blocks("python") if not any(name in block for name in TESTED_APART)]
    assert len(examples) >= 2
    names = {}
    for example in examples:
        exec(example, names)


def test_the_docs_show_what_ask_prints(cli):
    def rounded(text):
        return re.sub(r"\d\.\d\d", "P", text).split()  # another processor may move a probability's last digit

    shown = [part.split("\n", 1) for block in blocks("console") for part in block.replace("\\\n", "").split("$ ")[1:]]
    assert len(shown) >= 3
    for command, output in shown:
        assert rounded(cli(*shlex.split(command)[1:])) == rounded(output)
