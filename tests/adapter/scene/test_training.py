"""Lessons are labelled rightly, each phase trains what it should, and the usage loss cannot be cheated."""

import numpy as np
import pytest
import torch

from physicsformer.adapter import saving
from physicsformer.adapter.scene.batch import NOBODY, collate
from physicsformer.adapter.scene.features import CLIP, FUTURE
from physicsformer.adapter.scene.lessons import deal, in_another_scene, true_events
from physicsformer.adapter.scene.training import align_scene, usage_loss
from physicsformer.adapter.training_scenes import prepare_scenes
from physicsformer.data.questions.question import Words
from physicsformer.pipeline.train.presets import smoke
from physicsformer.training.trainer import Trainer
from tests.adapter.phases import watch_stages

ASKED = Words("What will happen next?", ("The cube hits the sphere", "The cylinder hits the sphere"))


@pytest.fixture
def scenes(tiny_scene, episodes):
    return prepare_scenes(tiny_scene, episodes[:6], 0)


def lessons(model, scenes, rounds):
    rng = np.random.default_rng(0)
    return [(scene, deal(scene, model.language, rng, 3, 200)) for scene in scenes * rounds]


def test_the_events_that_a_prefix_is_taught_settle_every_label(tiny_scene, scenes):
    kinds = set()
    for scene, lesson in lessons(tiny_scene, scenes, 6):
        happens, _, behind = true_events(scene.generator)
        for question, choice in ((q, c) for q in lesson.questions for c in q.choices):
            claim, (a, b) = choice.claim, (choice.claim.event[0], choice.claim.event[-1])
            if claim.kind == "explanatory" and a != b:
                continue  # a collision as a cause is also a matter of time
            if claim.kind == "explanatory":
                holds = behind[a, claim.effect[0], claim.effect[-1]]
            else:
                world = FUTURE if claim.kind == "predictive" else CLIP if claim.removed is None else 2 + claim.removed
                holds = happens[world, a, b]
            assert bool(holds) == (choice.correct != question.negated), (question.text, choice.text)
            kinds.add(claim.kind)
    assert len(kinds) == 4


def test_a_lesson_in_another_scene_keeps_its_words_and_takes_that_scenes_answers(tiny_scene, scenes):
    def labels(lesson):
        return [choice.correct for question in lesson.questions for choice in question.choices]

    changed = 0
    for scene, lesson in lessons(tiny_scene, scenes, 2):
        assert labels(in_another_scene(lesson, scene)) == labels(lesson)
        for other in (s for s in scenes if len(s.encoding.looks) == len(lesson.bodies)):
            moved = in_another_scene(lesson, other)
            assert moved.tokens == lesson.tokens
            assert torch.equal(moved.features.looks, lesson.features.looks)
            assert torch.equal(moved.features.pairs, other.encoding.pairs)
            changed += labels(moved) != labels(lesson)
    assert changed


def test_each_object_in_a_choices_roles_is_mentioned_where_its_cue_can_see(tiny_scene, scenes):
    batch = collate([lesson for _, lesson in lessons(tiny_scene, scenes, 2)], tiny_scene.language)
    seen = batch.packing.visible().flatten(0, 1)[batch.packing.cues]
    for cue, sees, roles in zip(batch.packing.cues, seen, batch.roles.tolist(), strict=True):
        assert set(roles) - {NOBODY} <= set(batch.named[cue // batch.named.shape[1]][sees].tolist())


def test_the_usage_loss_is_met_only_by_answers_that_follow_the_prefix():
    here, there = torch.tensor([1.0, 0, 1]), torch.tensor([0.0, 1, 1])
    follows_here, follows_there = 20 * here - 10, 20 * there - 10
    assert usage_loss(follows_here, here, follows_there, there) < 1e-3
    for whatever_the_prefix in (follows_here, follows_there, torch.zeros(3)):
        assert usage_loss(whatever_the_prefix, here, whatever_the_prefix, there) > 0.69


def test_each_phase_trains_its_own_parts_and_the_result_reloads(tiny_scene, scenes, tmp_path, monkeypatch):
    changed = watch_stages(tiny_scene, monkeypatch, depth=1)
    align_scene(tiny_scene, smoke("scene").align, scenes, [], Trainer(tmp_path, 0))
    assert changed == {
        "warmup": {"events"},
        "phase1": {"embed", "null"},
        "phase2": {"embed", "null", "lora"},
        "phase3": {"embed", "null", "lora"},
    }
    saving.save_model(tiny_scene, tmp_path / "model", smoke("scene"))
    loaded = saving.load_model(tmp_path / "model")
    assert loaded.judge([scenes[0].encoding], [[ASKED]]) == tiny_scene.judge([scenes[0].encoding], [[ASKED]])
