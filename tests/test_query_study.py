"""`ablate` and `report` on the query route: each control finds what was planted for it."""

from dataclasses import replace

import numpy as np
import pytest

from physicsformer import read_scene
from physicsformer.adapter.folders import find_model
from physicsformer.eval.analysis import error_sources as sources
from physicsformer.eval.baselines.commonest import commonest_answers
from physicsformer.eval.baselines.unchanged import UnchangedWorlds
from physicsformer.eval.metrics import MarkedChoice, MarkedQuestion
from physicsformer.inference.edits import Edit
from physicsformer.inference.flat.physics import load_physics
from physicsformer.inference.flat.world_model import WorldModel


def asked(scene, label, answer="yes", query="whether [cue] hit [red]", refused=None):
    return MarkedQuestion(scene, 0, "observed", "?", (), None, query, label, answer, 0.99, refused)


def test_the_commonest_answer_is_that_of_the_other_scenes():
    log = [asked(k, label) for k, label in enumerate(["no", "no", "no", "yes"])]
    log += [asked(k, ["b", "a"], query="which ? hit [cue]") for k in range(2)] + [asked(0, "3", query="count ? exist")]
    choices = (MarkedChoice(0, "", True, False, 0.0),) * 2
    log += [replace(asked(k, None, query="events next"), choices=choices) for k in range(2)]
    guessed = commonest_answers(log)
    assert [q.answer for q in guessed[:7]] == [*["no"] * 4, ["a", "b"], ["a", "b"], None]
    assert [q.score for q in guessed[2:4]] == pytest.approx([2 / 3, 1])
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
