"""The physics of flat worlds comes from the flat schemas, and is tuned to a user's tracks."""

import json

import numpy as np
import pandas as pd
import pytest

from physicsformer import UserError
from physicsformer.data.readers.recording import Recording
from physicsformer.data.scene import Place
from physicsformer.eval.baselines.plain_engine import Constants
from physicsformer.mechanics.identify.physics import load_physics
from physicsformer.mechanics.identify.priors import usual_physics
from physicsformer.pipeline.train import adapt
from tests.support.flat_worlds import PHYSICS, sketch

WALLS = ((-5, -4), (5, -4), (5, 4), (-5, 4), (-5, -4))


def test_the_shipped_priors_are_those_of_the_flat_schemas():
    for made, shipped in zip(usual_physics().priors, PHYSICS.priors, strict=True):
        assert made.centre == pytest.approx(shipped.centre, abs=1e-6)
        assert made.spread == pytest.approx(shipped.spread, abs=1e-6)


@pytest.fixture
def dead_walls(tmp_path):
    """Ten clips of a puck between walls that take nearly all of its speed, which its first moments cannot show."""
    rows, wall = [], Place(name="wall", points=WALLS)
    for k in range(10):
        scene = sketch({"puck": (0.5, 0, 0, 6 * np.cos(k), 6 * np.sin(k))}, Constants(bounce=0.25), 2.0, (wall,), 0.003)
        rows += [(k, t, "puck", x, y) for t, (x, y) in zip(scene.frame_times, scene.tracks[:, 0], strict=True)]
    (folder := tmp_path / "data").mkdir()
    pd.DataFrame(rows, columns=["scene", "time", "object", "x", "y"]).to_csv(folder / "tracks.csv", index=False)
    about = {"objects": [{"object": "puck", "radius": 0.5}], "fixed": [{"name": "wall", "line": WALLS}]}
    (folder / "scenes.json").write_text(json.dumps(about))
    return folder


def test_adapting_lowers_the_error_and_goes_on_where_it_stopped(dead_walls, tmp_path, monkeypatch):
    fit, calls = adapt.fitted, []

    def stopping(model):
        calls.append(model)
        if len(calls) == 11:
            raise KeyboardInterrupt
        return fit(model)

    monkeypatch.setattr(adapt, "fitted", stopping)
    with pytest.raises(KeyboardInterrupt):
        adapt.adapt(dead_walls, tmp_path / "out", None, Recording())
    result = adapt.adapt(dead_walls, tmp_path / "out", None, Recording())
    assert len(calls) == adapt.ROUNDS * result.tuned_on + 1
    assert result.errors["after"] < result.errors["before"] / 3 < result.errors["straight lines"]
    tuned = next(prior for prior in load_physics(tmp_path / "out").priors if prior.view == "overhead")
    assert tuned.centre["bounce off fixed bodies"] == pytest.approx(0.25, abs=0.04)
    assert (tmp_path / "out" / "config.json").exists()


def test_adapting_replaces_no_model(dead_walls, tmp_path):
    (tmp_path / "config.json").write_text("{}")
    with pytest.raises(UserError, match="would be replaced"):
        adapt.adapt(dead_walls, tmp_path, None, Recording())
