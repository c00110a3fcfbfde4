"""Plans are judged by the engine that made the clip."""

from dataclasses import replace

import numpy as np
import pytest

from physicsformer import UserError
from physicsformer.data.scene import Place
from physicsformer.eval.baselines.plain_engine import Constants, play
from physicsformer.mechanics.worlds.world_model import WorldModel
from physicsformer.query.language.parser import parse
from physicsformer.query.plan.search import plan
from tests.support.flat_worlds import PHYSICS, sketch

TABLE = Constants(bounce=0.9, braking=1.0)
GOAL = Place(name="goal", points=((7, 1.5),), radius=0.7)
FUTURE = "whether [B] enter [goal] next 2 s"


def model_of(objects, seconds):
    return WorldModel(PHYSICS, replace(sketch(objects, TABLE, seconds, noise=0.003), regions=(GOAL,), future=3.0))


@pytest.fixture(scope="module")
def resting():
    """A has come to rest at the origin, and B lies between it and the goal."""
    return model_of({"A": (0.5, -2, 0, 2, 0), "B": (0.5, 3, 0.3, 0, 0)}, 2.5)


def test_a_push_works_in_the_engine_and_keeps_to_the_limit(resting):
    found = plan(resting, parse(FUTURE), "push", 0, 2.0, max_speed=7)
    assert np.linalg.norm(found.velocity) <= 7 and found.probability > 0.7
    path = play(resting.scene, np.array([[0, 0, 0, *found.velocity, 0], [3, 0.3, 0, 0, 0, 0]]), TABLE, 2.0).states
    assert np.linalg.norm(path[:, 1, :2] - GOAL.points[0], axis=1).min() < GOAL.radius + 0.5
    assert ("enter", "B", "goal") in [(event.kind, event.object, event.other) for event in found.events]
    assert found.text.startswith("Push A at") and "B enters the goal" in found.text
    assert all(other.velocity != found.velocity for other in found.runners_up)


def test_where_no_push_is_strong_enough_it_says_so(resting):
    found = plan(resting, parse(FUTURE), "push", 0, 2.0, max_speed=1)
    assert (found.velocity, found.probability) == (None, 0) and found.text.startswith("No push")


def test_a_limit_must_be_a_speed(resting):
    with pytest.raises(UserError, match="max_speed"):
        plan(resting, parse(FUTURE), "push", 0, 2.0, max_speed=-1)


def test_the_removal_is_of_what_stands_in_the_way():
    model = model_of(
        {"A": (0.5, -3, 0, 6, 0), "B": (0.5, 6, 0, 0, 0), "C": (0.5, 2, 0.5, 0, 0), "D": (0.5, 0, 6, 0, 0)}, 0.5
    )
    found = plan(model, parse("whether [A] hit [B] next 2 s"), "remove", None, 2.0)
    assert (found.edit.object, found.edit.remove, found.edit.when, found.runners_up) == ("C", True, "now", ())


def test_how_much_faster_is_about_the_least_that_would_do():
    model = model_of({"A": (0.5, 0, 0, 2, 0), "B": (0.5, 5.5, 0, 0, 0)}, 2.5)
    found = plan(model, parse("whether [A] hit [B]"), "faster", 0, 3.0)
    assert 1.5 <= found.edit.speed_factor < 1.9  # 4.5 to go, at a braking of 1, takes a speed of 3
