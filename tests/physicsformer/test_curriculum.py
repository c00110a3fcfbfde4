"""The levels, their objectives, and the simulated questions."""

import json
from collections import defaultdict

import numpy as np
import pytest
import torch

from physicsformer import Layout
from physicsformer.data import state
from physicsformer.data.questions.facts import ANSWERS, TYPES, Facts
from physicsformer.data.schemas.catalog import by_name, curriculum
from physicsformer.data.simulation import make_episode, run_setup
from physicsformer.eval.pretraining import assess, rollout_errors
from physicsformer.model.encoder import EncoderConfig
from physicsformer.model.heads.outcome import what_if_loss
from physicsformer.model.pair_features import pair_geometry
from physicsformer.pipeline.train.presets import paper, smoke
from physicsformer.pretrain import intervention
from physicsformer.pretrain.curriculum import CurriculumDataset
from physicsformer.pretrain.stages import PretrainingData, pretrain
from physicsformer.pretrain.transition_dataset import TransitionDataset, as_tracked
from physicsformer.training.trainer import Trainer


@pytest.fixture(scope="module")
def made():
    return {schema: [make_episode(5, "heldout", index, schema) for index in range(3)] for schema in curriculum()}


@pytest.fixture(scope="module")
def dataset(made):
    return CurriculumDataset(made, 41 * 150, np.random.default_rng(0))


def test_the_paper_preset_has_the_papers_counts():
    assert (paper().pretrain.episodes * len(curriculum()), paper().pretrain.questions, len(TYPES)) == (
        44_400,
        39_280,
        41,
    )


def test_no_question_type_has_a_constant_answer(dataset):
    answers = defaultdict(set)
    for sample in (sample for samples in dataset.samples.values() for sample in samples):
        answers[list(TYPES)[sample.type]].add(sample.answer)
    assert [name for name in TYPES if len(answers[name]) < 2] == []
    assert set().union(*answers.values()) <= set(range(ANSWERS))


def test_answers_on_a_scene_whose_story_is_known():
    layout = Layout(np.random.default_rng(0), floor_friction=0.05)
    for x, speed in ((-1.5, 3), (0, 0), (1, 0)):  # 1 hits 2, which hits 3
        layout.rolling_ball((x, 0), 0.2, (speed, 0), mass=1, friction=0.05, restitution=0.95)
    layout.block((0, 3, 0.2), 0.2, mass=3, restitution=0)  # 4 carries 5
    layout.block((0, 3, 0.6), 0.2, mass=1, restitution=0)
    layout.ball((0, -3, 3), 0.2)  # 6 falls
    facts = Facts(run_setup(layout.setup()), now=7)
    expected = {
        ("count",): 6, ("count_moving",): 2, ("count_airborne",): 1, ("count_hits",): 2, ("is_stable",): False,
        ("will_collide", 1, 2): True, ("will_collide", 1, 3): False, ("will_collide", 4, 5): False,
        ("chain_reaches", 1, 3): True, ("chain_reaches", 3, 1): False, ("hits_first", 2, 1): True,
        ("supports", 4, 5): True, ("supports", 5, 4): False, ("is_on_floor", 5): False, ("is_heavier", 4, 5): True,
        ("will_land", 6): True, ("will_land", 1): False, ("net_force", 6): 2, ("net_force", 4): 0,
        ("rising_or_falling", 6): 0, ("is_obstructed", 1, 3): True, ("is_obstructed", 1, 2): False,
        ("will_be_set_in_motion", 3): True, ("will_be_set_in_motion", 4): False, ("is_approaching", 1, 2): True,
    }  # fmt: skip
    assert {key: TYPES[key[0]](facts, *key[1:]) for key in expected} == expected


def test_levels_are_cumulative_and_never_draw_a_held_out_episode(dataset):
    for level in range(1, 14):
        drawn = dataset.odds(level) > 0
        assert set(dataset.levels[drawn]) == set(range(1, min(level, 11) + 1))
        assert not dataset.held_out[drawn].any()
    assert not dataset.held_out[dataset.twins].any()
    twenty = CurriculumDataset(
        {schema: [make_episode(0, "pretrain", 1, schema)] * 20 for schema in curriculum()[:2]},
        1,
        np.random.default_rng(0),
    )
    assert twenty.held_out.mean() == 0.1


def test_each_level_adds_its_objectives(dataset, episodes, tmp_path):
    pretrain(EncoderConfig(), smoke().pretrain, PretrainingData(dataset, episodes), Trainer(tmp_path, seed=0))
    logged = {
        path.parent.name: set(json.loads(path.read_text().splitlines()[0])["losses"])
        for path in tmp_path.glob("*/*.jsonl")
    }
    assert sorted(logged) == ["detector", "frame_head", *(f"level{level:02d}" for level in range(1, 14))]
    assert {"step", "schema", "qa", "tabletop_touch"} < logged["level01"] == logged["level11"]
    assert logged["level12"] == logged["level11"] | {"intervention"}
    assert logged["level13"] == logged["level12"] | {"what_if"}


def test_a_runs_contacts_are_those_that_change_its_velocities(episodes):
    batch = as_tracked(
        TransitionDataset(episodes, EncoderConfig()).draw(np.random.default_rng(0), np.arange(24).repeat(10))
    )
    jolted = (batch.following - batch.states)[..., state.VELOCITY].norm(dim=-1) > 0.2
    assert jolted.sum() > 50
    assert batch.touching.any(dim=-1)[jolted].all()
    assert batch.states[..., state.MASS].isnan().all()


def test_pair_geometry_finds_the_floor_and_a_slope():
    episode = make_episode(0, "heldout", 1, by_name()["ramp_slide"])
    normal = pair_geometry(torch.tensor(episode.scene.states())[10], torch.tensor(0.1)).normal
    length, _, rise = episode.scene.bodies[1].extents
    assert normal[0, 2].tolist() == pytest.approx([0, 0, 1], abs=1e-4)
    assert normal[1, 2].tolist() == pytest.approx(np.array([rise, 0, length]) / np.hypot(rise, length), abs=0.01)
    torch.testing.assert_close(normal[2, :2], -normal[:2, 2])


def test_the_intervention_loss_wants_only_what_was_touched_to_change():
    states = torch.zeros(1, 1, 3, state.STATE_SIZE)
    touching = torch.tensor([[0, 1, 0], [1, 0, 0], [0, 0, 0]]).bool()[None, None]
    dropped = torch.tensor([[True, False, False]])

    def loss(*changed):
        without, remaining = intervention.drop(states, touching, dropped)
        assert not remaining.any()
        without[0, 0, list(changed), state.VELOCITY] = 1
        return intervention.intervention_loss(states, without, touching, dropped).item()

    assert loss(1) == pytest.approx(0, abs=1e-5)
    assert min(loss(), loss(1, 2)) > 0.02


def test_the_what_if_loss_punishes_a_model_that_cannot_tell_twins_apart():
    true = torch.tensor([[0.0, 0, 0], [2, 0, 0]])[:, None, None]
    right, blind, swapped = (
        what_if_loss(guess, true).item() for guess in (true, true.mean(0).expand_as(true), true.flip(0))
    )
    assert right < 0.01
    assert blind == pytest.approx(1 + np.log(2))
    assert swapped > 2 * blind


def test_the_ballistic_baseline_is_right_until_something_touches(encoder):
    layout = Layout(np.random.default_rng(0))
    layout.ball((0, 0, 40), 0.2, velocity=(2, 0, 3))
    _, ballistic, frozen = rollout_errors(encoder, [run_setup(layout.setup()).scene])[0]
    assert ballistic < 0.06
    assert frozen > 3


def test_the_shipped_encoder_beats_standing_still_on_every_level(encoder, dataset, monkeypatch):
    monkeypatch.setattr(dataset, "held_out", np.ones_like(dataset.held_out))  # it has seen none of these
    report = assess(encoder, dataset)
    assert [level for level, error in report.rollouts.items() if error.model < 0.75 * error.frozen] == [*range(1, 12)]
    assert report.schema.percent >= 90
    assert list(report.questions) == list(TYPES)
