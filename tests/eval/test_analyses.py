"""Each analysis finds an answer that was planted for it."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from physicsformer.data import state, table
from physicsformer.data.episode import Setup
from physicsformer.data.questions.generate import QuestionGenerator
from physicsformer.data.questions.mentions import find_object, phrases
from physicsformer.data.questions.question import Choice, Question, Quiz
from physicsformer.data.simulation import run_setup
from physicsformer.eval.analysis import attribution, controls, distractors, errors, oracles, probes
from physicsformer.eval.baselines.discs import with_disc_physics
from physicsformer.eval.baselines.rules import history_of
from physicsformer.eval.baselines.straight_lines import straight_lines
from physicsformer.eval.baselines.text_only import text_only
from physicsformer.eval.metrics import MarkedChoice, MarkedQuestion, accuracies
from physicsformer.eval.statistics import calibration, chance, compare, fisher
from physicsformer.inference.observation import observe
from physicsformer.inference.worlds import imagine, worlds_of
from physicsformer.pretrain.frame_dataset import true_events
from tests.data.test_simulation import arrange


def marked(scene, number, *choices, text="What will happen?"):
    """Each choice is (label, score) or (label, score, text)."""
    rows = (
        MarkedChoice(k, (*rest, "")[0], label, score > 0.5, score) for k, (label, score, *rest) in enumerate(choices)
    )
    return MarkedQuestion(scene, number, "predictive", text, tuple(rows))


def test_the_papers_counts_give_its_p_values():
    assert (round(fisher(1383, 1310, 1998), 3), round(fisher(229, 201, 361), 3)) == (0.015, 0.041)


def test_the_paired_test_sees_a_small_steady_gain_and_intervals_widen_when_questions_share_scenes():
    def log(right, per_scene):
        return [marked(k // per_scene, k, (True, float(k < right))) for k in range(200)]

    alone, clustered = (compare(log(110, n), log(100, n), "per_question") for n in (1, 10))
    assert (alone.points, alone.n, alone.mcnemar) == (5, 200, pytest.approx(2 / 2**10))
    assert alone.fisher > 0.3
    assert clustered.low == 0 < alone.low < 5 < alone.high < clustered.high


def test_chance_is_what_guessing_scores():
    rng, labels = np.random.default_rng(0), [(True, False), (True, True, False, True), (False, False, False)]
    log = [marked(0, k, *zip(labels[k % 3], rng.random(4), strict=False)) for k in range(9000)]
    assert chance(log) == pytest.approx(
        {m: figure.percent for m, figure in accuracies(log)["overall"].items()}, abs=1.5
    )


def test_calibration_tells_honest_scores_from_sure_ones():
    rng = np.random.default_rng(0)
    scores = rng.random(5000)
    labels = rng.random(5000) < scores
    honest, sure = (calibration([marked(0, 0, *zip(labels, given, strict=True))]) for given in (scores, scores.round()))
    assert (honest.error < 0.02, sure.error) == (True, pytest.approx(0.25, abs=0.02))
    assert honest.log_loss < honest.constant_log_loss == sure.constant_log_loss < sure.log_loss


def test_a_probe_finds_a_planted_feature_and_fails_on_shuffled_labels():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(400, 20))
    amount, flag = 3 * features[:, 4] + 1, features[:, 7] > 0.5
    assert min(probes.probe(features, amount), probes.probe(features, flag)) > 0.9
    assert probes.probe(features, rng.permutation(amount)) < 0.05
    assert probes.probe(features, rng.permutation(flag)) == pytest.approx(0.5, abs=0.08)
    assert probes.probe(features, amount, (features, -amount)) < 0
    assert probes.probe(features, np.ones(400)) is None


def test_a_probes_sample_has_its_scenes_targets_and_a_feature_for_each_layer(encoder):
    scene = run_setup(arrange(("sphere", 1, -2, 0, 2.8), ("cube", 1, 0, 0, 0), ("cube", 1, -1, 3, 0))).scene
    soon, after = (probes.make_sample(scene, frame, 0.112) for frame in (0, 60))
    assert soon.targets == {"count": 3, "collision": True, "centroid": pytest.approx([-1, 1])}
    assert not after.targets["collision"]
    features = probes.layer_features(encoder, [soon, after])
    assert list(features) == ["input", "embedding", "block 1", "block 2", "pooled"]
    assert features["input"][0, :2] == pytest.approx([-1, 1])


def test_saliency_falls_on_the_one_group_that_a_model_reads(tiny_pooled, quizzes, monkeypatch):
    observed = [observe(tiny_pooled.encoder, quiz.scene, "frame") for quiz in quizzes[:2]]
    monkeypatch.setattr(
        tiny_pooled,
        "encode",
        lambda seen: [s.states[..., state.VELOCITY].sum() * torch.arange(64.0) / 99 for s in seen],
    )
    assert attribution.saliency(tiny_pooled, quizzes[:2], observed) == dict.fromkeys(attribution.FEATURE_GROUPS, 0) | {
        "velocity": 100
    }


@pytest.mark.parametrize("protocol", ["clip", "frame"])
def test_saliency_reaches_through_rollouts_and_not_what_is_unknown(tiny_model, quizzes, protocol):
    shares = attribution.saliency(tiny_model, quizzes[:1], [observe(tiny_model.encoder, quizzes[0].scene, protocol)])
    assert min(shares["position"], shares["velocity"], shares["colour"]) > 0 == shares["friction"]
    assert sum(shares.values()) == pytest.approx(100)


def test_the_cosine_is_one_only_if_the_prefix_ignores_the_physics(tiny_pooled, quizzes):
    observed = [observe(tiny_pooled.encoder, quiz.scene, "frame") for quiz in quizzes[:2]]
    assert attribution.prefix_cosine(tiny_pooled, quizzes[:2], observed) < 0.99
    torch.nn.init.zeros_(tiny_pooled.projector[0].weight)
    assert attribution.prefix_cosine(tiny_pooled, quizzes[:2], observed) == pytest.approx(1, abs=1e-4)


def test_each_control_changes_what_it_says_and_no_more(encoder, filmed):
    scene, *others = sorted(filmed, key=lambda scene: len(scene.bodies))[5:]
    moved, seen = controls.other_motion(scene, others), observe(encoder, scene, "clip")
    assert moved.bodies == controls.swapped_tracks(scene).bodies == scene.bodies
    assert np.array_equal(moved.tracks, others[0].tracks[:, : len(scene.bodies)], equal_nan=True)
    assert np.array_equal(controls.swapped_tracks(scene).tracks[:, 1], scene.tracks[:, 0], equal_nan=True)
    [still] = worlds_of(encoder, [controls.without_velocity(seen)])
    assert still.positions[0, -1].numpy() == pytest.approx(seen.states[-1, :, state.POSITION].numpy(), abs=0.1)
    assert not controls.zero_physics(seen).states.any()


def test_straight_lines_pass_through_what_would_have_stopped_them(encoder):
    scene = run_setup(arrange(("sphere", 1, -4.5, 0, 2), ("cube", 1, 0, 0, 0), ("cylinder", 1, 0.7, 0, 0))).clip(64)
    texts = [
        "The sphere and the cube collide",
        "The sphere and the cylinder collide",
        "The cube and the cylinder collide",
        "Quoi",
    ]
    asked = [
        Question(
            id=0, text="What will happen next?", choices=tuple(Choice(id=k, text=t) for k, t in enumerate(texts[:3]))
        ),
        Question(id=1, text="What will not happen without the cube?", choices=(Choice(id=0, text=texts[1]),)),
        Question(id=2, text="What will happen next?", choices=(Choice(id=0, text=texts[3]),)),
    ]
    judged = straight_lines(Quiz(0, scene, tuple(asked)), observe(encoder, scene, "clip"))
    assert [[j.probability for j in question] for question in judged.judgements] == [[1, 1, 0], [0], [0.5]]


def test_plain_discs_pass_a_hit_on_and_the_rules_read_their_worlds(encoder):
    scene = run_setup(arrange(("sphere", 1, -4.5, 0, 2.2), ("cube", 1, 0, 0, 0), ("cylinder", 1, 0.7, 0, 0))).clip(64)
    [worlds] = imagine(with_disc_physics(encoder), [scene])
    events = {removed: set(pairs) for removed, pairs in history_of(worlds).items()}
    assert events == {None: {(0, 1), (1, 2)}, 0: set(), 1: {(0, 2)}, 2: {(0, 1)}}
    assert not torch.allclose(worlds.positions, imagine(encoder, [scene])[0].positions, atol=0.01, equal_nan=True)


def test_the_text_only_model_finds_a_rule_in_the_words_and_none_in_noise(episodes, quizzes):
    rng = np.random.default_rng(0)

    def accuracy(rule):
        def relabelled(questions):
            return tuple(replace(q, choices=tuple(replace(c, correct=rule(c)) for c in q.choices)) for q in questions)

        training = relabelled(q for episode in episodes * 4 for q in QuestionGenerator(episode).examine(rng))
        judged = text_only(training, [replace(quiz, questions=relabelled(quiz.questions)) for quiz in quizzes])
        return accuracies(q for scene in judged for q in scene.marked())["overall"]["per_option"].percent

    assert accuracy(lambda choice: "with" in choice.text) == 100
    assert accuracy(lambda choice: rng.random() < 0.5) == pytest.approx(50, abs=8)


def test_distractors_touch_nothing_in_any_world_and_make_no_phrase_ambiguous(encoder, episodes, quizzes):
    for episode, quiz in zip(episodes[:6], quizzes[:6], strict=True):
        rng, own = np.random.default_rng(0), [body.name for body in quiz.scene.bodies]
        [worlds] = imagine(encoder, [quiz.scene])
        crowded = distractors.crowd(
            quiz, observe(encoder, quiz.scene, "clip"), worlds.positions[..., :2].numpy(), 15, rng
        )
        bodies = crowded.scene.bodies
        assert (len(bodies), bool(crowded.questions)) == (15, True)
        for phrase in (p for q in crowded.questions for text in (q.text, *q.words().choices) for p in phrases(text)):
            assert bodies[find_object(phrase, bodies)].name == own[find_object(phrase, quiz.scene.bodies)]

        added = [i for i, body in enumerate(bodies) if body.name not in own]
        start = np.nan_to_num(crowded.scene.motion[0, added])
        start[:, state.ORIENTATION.start] = 1
        setup = Setup(
            bodies=episode.scene.bodies + tuple(replace(bodies[i], mass=1, friction=0, restitution=0.5) for i in added),
            start=np.concatenate([episode.scene.motion[0], start]),
            frames=episode.scene.frames,
            frame_time=table.FRAME_TIME,
            forces=table.FORCES,
            planar=True,
            bounce_threshold=1.5,
        )
        again = run_setup(setup, removals=True)
        assert max(contacts[:, 1:].max(initial=0) for contacts in (again.contacts, *again.contacts_without)) < len(own)


def test_errors_are_sorted_by_kind():
    hit, other, there = (
        "The cube and the sphere collide",
        "The cube collides with the red object",
        "the presence of the cube",
    )
    log = [
        marked(0, 0, (True, 0.1, hit), (False, 0.9, other)),
        marked(0, 1, (True, 0.6, hit), (False, 0.9, there)),
        marked(0, 2, (True, 0.2, hit), text="What will not happen?"),
        marked(0, 3, (True, 0.2, hit), text="What will happen if the cube is not there?"),
    ]
    assert errors.wrong_picks(log) == {errors.PAIR_SWAP: 1, "wrong kind of event": 1}
    assert errors.wrong_verdicts(log) == {"missed what holds": 2, "affirmed what does not hold": 3}


def test_true_values_replace_a_stages_own(encoder, episodes):
    wrong_film = controls.swapped_tracks(episodes[0].clip(128))
    [worlds] = worlds_of(encoder, [observe(encoder, wrong_film, "clip", oracles.true_contacts(episodes[0]))])
    fixed, truth = oracles.true_worlds(worlds, episodes[0]), true_events(episodes[0])
    assert torch.equal((worlds.clip.chance > 0.5).triu(1), truth.clip.bool().triu(1))
    assert not torch.equal(worlds.without.chance > 0.5, truth.without.bool())
    assert torch.equal(fixed.without.chance > 0.5, truth.without.bool())
