"""The shipped examples are what their worlds give, and the stories that the docs tell of them are true."""

import numpy as np
import pytest

from physicsformer import read_scene
from tests.support.example_scenes import POOL, RAMP, play, tracked


def met(example, *names, **changes):
    return play(example, example.seconds + 1.5, **changes)[1].get(frozenset(names))


@pytest.mark.parametrize("example", [POOL, RAMP], ids=lambda example: example.name)
def test_an_example_is_read_with_its_scene_file(example):
    scene, rows = read_scene(f"example-{example.name}"), tracked(example)
    assert [body.name for body in scene.bodies] == sorted(example.starts)
    assert (scene.warnings, bool(scene.fixed), bool(scene.regions)) == ((), True, True)
    expected = rows.sort_values(["time", "object"])[["x", "y"]].to_numpy()
    assert scene.in_source_units(scene.tracks).reshape(-1, 2) == pytest.approx(expected, abs=0.01)


def test_the_pool_table_has_a_future_a_counterfactual_and_a_plan():
    potted = "eight ball", "in top pocket"
    assert met(POOL, "blue ball", "in bottom pocket") > POOL.seconds
    assert met(POOL, *potted) is None
    assert met(POOL, *potted, without=["red ball"]) < POOL.seconds
    for angle in np.radians([7, 10, 13]):
        assert met(POOL, *potted, pushes={"cue ball": (np.cos(angle), np.sin(angle))})


def test_on_the_ramp_each_needs_the_other_to_land_in_the_basket():
    assert max(met(RAMP, name, "in basket") for name in ("green box", "red ball")) < RAMP.seconds
    assert met(RAMP, "green box", "in basket", without=["red ball"]) is None
    assert met(RAMP, "red ball", "in basket", without=["green box"]) is None
    assert met(RAMP, "red ball", "blue ball", without=["green box"])
