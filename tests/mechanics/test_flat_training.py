"""The physics of flat worlds is learned from episodes, and tuned to a user's tracks."""

import json

import numpy as np
import pandas as pd
import pytest
import torch

from physicsformer import UserError
from physicsformer.data.flat_episodes import FlatEpisode
from physicsformer.data.readers.recording import Recording
from physicsformer.data.scene import Place
from physicsformer.data.schemas import flat
from physicsformer.data.simulation import run_setup
from physicsformer.eval.baselines.plain_engine import Constants
from physicsformer.mechanics.identify.physics import load_physics
from physicsformer.model.heads.forces import ForceHeads
from physicsformer.pipeline.train import adapt
from physicsformer.pretrain.flat_stage import FlatConfig, pretrain_flat
from physicsformer.pretrain.force_dataset import ForceDataset, ForceObjective
from physicsformer.training.schedule import Schedule
from physicsformer.training.trainer import Trainer
from tests.support.flat_worlds import sketch

WALLS = ((-5, -4), (5, -4), (5, 4), (-5, 4), (-5, -4))


def episodes(seeds):
    setups = {name: [schema(np.random.default_rng(seed)) for seed in seeds] for name, schema in flat.SCHEMAS.items()}
    return {name: [FlatEpisode(setup, run_setup(setup)) for setup in own] for name, own in setups.items()}


def test_a_short_training_learns_the_forces_and_a_prior_for_each_schema(tmp_path):
    config = FlatConfig(training=Schedule(steps=250, batch=64, rate=0.03, decay=0))
    pretrain_flat(config, episodes(range(4)), Trainer(tmp_path / "run", 0)).save(tmp_path)
    physics, rng = load_physics(tmp_path), np.random.default_rng(0)
    assert {prior.name for prior in physics.priors} == {*flat.SCHEMAS, "tabletop"}
    batch = ForceDataset([own[0] for own in episodes([99]).values()], rng).draw(rng, range(300))
    torch.manual_seed(0)
    heads = ForceHeads(config.width).eval()
    untrained = ForceObjective(heads)(batch)
    heads.weights.data = torch.tensor(physics.weights).float()
    assert all(loss < untrained[name] / 2 for name, loss in ForceObjective(heads)(batch).items())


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
