"""`ablate` and `report` on the query route: each control finds what was planted for it."""

import json
from dataclasses import replace

import numpy as np
import pytest

from physicsformer import read_scene
from physicsformer.adapter.folders import find_model
from physicsformer.eval.analysis import error_sources as sources
from physicsformer.eval.baselines.commonest import commonest_answers
from physicsformer.eval.baselines.world_models import GuessedWorlds, UnchangedWorlds
from physicsformer.eval.metrics import MarkedChoice, MarkedQuestion
from physicsformer.mechanics.identify.physics import load_physics
from physicsformer.mechanics.worlds.edits import Edit
from physicsformer.mechanics.worlds.world_model import WorldModel
from tests.conftest import ROOT, stored_log


def asked(scene, label, answer="yes", query="whether [cue] hit [red]", refused=None):
    return MarkedQuestion(scene, 0, "observed", "?", (), None, query, label, answer, 0.99, refused)


def test_the_commonest_answer_is_found_for_each_sort_of_question():
    log = [asked(k, label) for k, label in enumerate(["no", "no", "no", "yes"])]
    log += [asked(k, ["b", "a"], query="which ? hit [cue]") for k in range(2)] + [asked(0, "3", query="count ? exist")]
    choices = (MarkedChoice(0, "", True, False, 0.0),) * 2
    log += [replace(asked(k, None, query="events next"), choices=choices) for k in range(2)]
    guessed = commonest_answers(log)
    assert [q.answer for q in guessed[:7]] == [*["no"] * 4, ["a", "b"], ["a", "b"], "3"]
    assert [q.score for q in guessed[2:4]] == [0.75, 0.75]
    assert [choice.verdict for choice in guessed[-1].choices] == [True, True]


def test_an_error_is_the_physics_unless_something_speaks_against_the_reading():
    cases = [
        (asked(0, "yes"), None),
        (asked(1, "no", query="whether [blue] hit [eight]"), sources.OTHER_EVENTS),
        (asked(2, "no", None, refused="its premise is false: they never meet"), sources.FALSE_PREMISE),
        (asked(3, "no", None, refused="no object is called that"), sources.REFUSED),
        (asked(4, None), sources.ANSWERED),
        (asked(5, ["red"]), sources.OTHER_KIND),
        (asked(6, "no"), sources.UNSURE),
        (asked(7, "no", query="whether [cue] never hit [red]"), sources.UNLIKE),
    ]
    log, expected = zip(*cases, strict=True)
    certainty = {(k, 0): 0.6 if k == 6 else 0.99 for k in range(len(log))}
    assert sources.error_sources(log, certainty, dict.fromkeys(certainty, "hit")) == list(expected)
    assert sources.error_sources(log, certainty, {})[-1] == sources.OTHER_EVENTS


def test_where_a_removal_changes_nothing_the_others_keep_their_paths():
    scene, physics = read_scene("example-pool"), load_physics(find_model(None))
    names = [body.name for body in scene.bodies]
    red, blue = (next(k for k, name in enumerate(names) if color in name) for color in ("red", "blue"))
    model, edits = UnchangedWorlds(physics, scene), {red: Edit("red", remove=True)}
    real, unchanged = (model.sample(each, 0.5, 1)[0] for each in ({}, edits))
    assert np.array_equal(unchanged.positions[:, blue], real.positions[:, blue], equal_nan=True)
    assert np.isnan(unchanged.positions[:, red]).all()
    assert any(event.kind == "start" and event.object == blue for event in unchanged.events)
    assert not any(event.kind == "collision" and red in event[2:] for event in unchanged.events)
    assert not any(e.kind == "start" and e.object == blue for e in WorldModel.imagine(model, edits, 0.5).events)


def test_guessed_constants_are_the_same_for_any_clip():
    physics, scene = load_physics(find_model(None)), read_scene("example-pool")
    shorter = replace(scene, motion=scene.motion[:-9], times=None if scene.times is None else scene.times[:-9])
    guessed, identified = (
        [
            {name: found.value for name, found in kind(physics, clip).properties.items() if "bounce" in name}
            for clip in (scene, shorter)
        ]
        for kind in (GuessedWorlds, WorldModel)
    )
    assert guessed[0] == pytest.approx(guessed[1])
    assert guessed[0] != pytest.approx(identified[0])
    first, second = GuessedWorlds(physics, scene).sample({}, 0.5, 2)
    assert first is second


def test_the_report_shows_each_control_and_says_whose_each_error_is(cli, refusal, tmp_path):
    labels = {
        "Did the ball hit the brown cylinder?": "yes",
        "Would the ball hit the green cylinder without the brown cylinder?": "yes",
        "Did the ball hit the purple cylinder?": "yes",  # it did not
        "What is the capital of <b>France</b>?": "Paris",
    }
    questions = [{"question_id": k, "question": text, "answer": labels[text]} for k, text in enumerate(labels)]
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "questions.json").write_text(json.dumps([{"scene_index": 0, "questions": questions}]))
    (tmp_path / "data" / "tracks.csv").write_bytes((ROOT / "data" / "example.csv").read_bytes())
    (tmp_path / "data" / "scenes.json").write_text('{"view": "clevrer", "conventions": "plain"}')
    cli("report", "data", "--out", "found")
    full, unchanged = (stored_log(tmp_path / "found", f"conditions/{name}") for name in ("full", "unchanged-worlds"))
    assert [q.answer for q in full] == ["yes", "yes", "no", None]
    assert [q.answer for q in unchanged] == ["yes", "no", "no", None]
    page = (tmp_path / "found" / "report.html").read_text()
    shown = ["swapped tracks", "guessed constants", "the commonest answer", "&lt;b&gt;France"]
    assert all(words in page for words in [*shown, "the physics found other events", "the reader refused a question"])
    assert "it needs --route prefix" in refusal("ablate", "data", "--route", "query", "--only", "probes")
