"""The paper's adapter, its prompt and its two scorers."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch

from physicsformer.adapter import saving
from physicsformer.adapter.pooled.examples import prepare_examples
from physicsformer.adapter.pooled.prompts import matches, scoring_stream, stack_prompts, write_prompt
from physicsformer.adapter.pooled.training import align_pooled, draw_examples, fit_threshold
from physicsformer.adapter.prefix_lm import Judging
from physicsformer.data.questions.question import Choice, Question, Words
from physicsformer.eval.metrics import MarkedChoice, MarkedQuestion
from physicsformer.inference.observation import observe
from physicsformer.pipeline.train.presets import smoke
from physicsformer.training.schedule import Schedule
from physicsformer.training.trainer import Trainer

ASKED = Words("What will happen next?", ("The cube hits the sphere", "The red object and the gray cylinder collide"))
LONG = Words("Without the cube, which event will not happen? " * 3, ("The ball hits the cylinder", "No", "Yes"))


@pytest.fixture
def pooled(tiny_pooled, filmed):
    return tiny_pooled.encode([observe(tiny_pooled.encoder, scene, "frame") for scene in filmed[:2]])


@torch.no_grad()
def test_likelihoods_are_those_of_one_plain_sequence_for_each_choice(tiny_pooled, pooled):
    language, prefix, plain = tiny_pooled.language, tiny_pooled.prefix(pooled[0]), []
    words, continuations = write_prompt(language, ASKED, scoring_stream(ASKED), ASKED.choices)
    assert prefix.shape == (64, 32)
    assert language.tokenizer.decode(words) in [
        f"{ASKED.question} Options: {a}, {b} Answer:" for a, b in (ASKED.choices, ASKED.choices[::-1])
    ]
    for ids in continuations:
        inputs = torch.cat([prefix, language.embeddings[words + ids]])[None]
        logits = language.network(inputs_embeds=inputs).logits[0, -len(ids) - 1 : -1]
        plain.append(-torch.nn.functional.cross_entropy(logits, torch.tensor(ids)))
    torch.testing.assert_close(tiny_pooled.logits(pooled[:1], [[ASKED]]), torch.stack(plain), atol=1e-4, rtol=0)


@pytest.mark.parametrize("scorer", ["generate", "likelihood"])
def test_a_score_depends_on_the_scene_but_not_on_the_batch_or_the_files_order(tiny_pooled, pooled, scorer):
    def judged(vectors, questions):
        return [
            (j.generated, pytest.approx(j.probability, abs=1e-5))
            for j in tiny_pooled.judge(vectors, questions, Judging(scorer))[-1][-1]
        ]

    alone = judged(pooled[:1], [[ASKED]])
    assert judged(pooled[::-1], [[LONG], [ASKED]]) == alone
    assert judged(pooled[:1], [[Words(ASKED.question, ASKED.choices[::-1])]]) == alone[::-1]
    assert judged([-5 * pooled[0]], [[ASKED]]) != alone


def test_text_that_matches_no_choice_is_wrong():
    choices = ["The cube exits", "The cube exits the scene", "the cube exits."]
    assert matches("the cube exits the scene, and then", choices) == [False, True, False]
    assert matches("The cube exits!", choices) == [True, False, True]
    assert matches("The cube exitsed", choices) == matches("", choices) == [False] * 3
    unmatched = MarkedQuestion(
        0, 0, "predictive", "?", (MarkedChoice(0, "a", True, False, 0), MarkedChoice(1, "b", False, False, 0)), "c"
    )
    assert unmatched.marks()["pick_one"] == [0]


def test_each_epoch_shuffles_the_choices_and_teaches_only_correct_ones(tiny_pooled, quizzes):
    example = prepare_examples(tiny_pooled, quizzes[:1], "frame")[0].apart()[0]
    batches = [
        draw_examples(tiny_pooled, [example], 0, "phase1", np.random.default_rng(k), range(k, k + 1))[2]
        for k in range(20)
    ]
    decode = tiny_pooled.language.tokenizer.decode
    assert {decode(b.targets[:-1]).strip() for b in batches} == {
        c.text for c in example.questions[0].choices if c.correct
    }
    assert len({decode(b.words[0]).partition("Answer:")[0] for b in batches}) > 5


def test_questions_that_share_a_prefix_get_the_losses_that_they_would_alone(tiny_pooled, quizzes):
    def likelihoods(examples):
        prompts = [
            [
                write_prompt(tiny_pooled.language, q.words(), scoring_stream(q.words()), ["yes", "a no"])
                for q in e.questions
            ]
            for e in examples
        ]
        return tiny_pooled(tiny_pooled.prefix(torch.stack([e.pooled for e in examples])), stack_prompts(prompts))

    scenes = prepare_examples(tiny_pooled, quizzes[:3], "frame")
    assert min(len(scene.questions) for scene in scenes) > 1
    torch.testing.assert_close(likelihoods(scenes), likelihoods([each for scene in scenes for each in scene.apart()]))


def test_it_learns_to_answer_from_its_prefix_and_reloads_with_its_tied_head(tiny_pooled, quizzes, tmp_path):
    def asking(first):
        return (
            Question(
                id=0,
                text="Which?",
                choices=(Choice(id=0, text="cube", correct=first), Choice(id=1, text="sphere", correct=not first)),
            ),
        )

    examples = prepare_examples(tiny_pooled, [replace(quizzes[k], questions=asking(k == 0)) for k in range(2)], "frame")
    schedule = Schedule(steps=60, batch=4, rate=0.01, warmup=2)
    recipe = smoke("pooled").align.model_copy(update={"phase2": schedule, "phase3": schedule, "tune_all": True})
    before = tiny_pooled.language.embeddings.clone()
    align_pooled(tiny_pooled, recipe, examples, Trainer(tmp_path, 0))
    assert "zeroed" in (tmp_path / "phase3" / "losses.jsonl").read_text()
    saving.save_model(tiny_pooled, tmp_path / "model", smoke("pooled"))
    model = saving.load_model(tmp_path / "model")
    assert not torch.equal(model.language.network.lm_head.weight, before)
    for scorer in ("generate", "likelihood"):
        judged = model.judge(
            [e.pooled for e in examples], [[e.questions[0].words()] for e in examples], Judging(scorer)
        )
        assert [[j.correct for j in choices] for [choices] in judged] == [[True, False], [False, True]]


def test_the_threshold_separates_what_can_be_separated(tiny_pooled, quizzes, monkeypatch):
    examples = prepare_examples(tiny_pooled, quizzes[:2], "frame")
    labels = {q.words(): [c.correct for c in q.choices] for e in examples for q in e.questions}
    monkeypatch.setattr(
        tiny_pooled,
        "logits",
        lambda _, asked: torch.tensor([-1.0 if c else -3.0 for ws in asked for w in ws for c in labels[w]]),
    )
    fit_threshold(tiny_pooled, examples)
    assert tiny_pooled.threshold == -2


def test_a_frozen_encoder_with_dropout_encodes_one_input_one_way(tiny_pooled, filmed, monkeypatch):
    monkeypatch.setattr(tiny_pooled.encoder.trunk.blocks[0].dropout, "p", 0.5)
    observed = [observe(tiny_pooled.encoder, filmed[0], "frame")]
    assert torch.equal(tiny_pooled.train().encode(observed)[0], tiny_pooled.encode(observed)[0])


def test_a_reused_encoder_is_aligned_and_scored_under_frame(cli, refusal, tiny_saved, tiny_lm, tracks_folder, tmp_path):
    cli("align", "--preset", "smoke", "--adapter", "pooled", "--encoder", tiny_saved, "--lm", tiny_lm, "--seed", 3)
    run = tmp_path / "runs" / "smoke"
    assert not (run / "pretraining").exists()
    torch.testing.assert_close(
        saving.load_encoder(run / "model").state_dict(), saving.load_encoder(tiny_saved).state_dict()
    )
    table = cli("eval", tracks_folder, "--preset", "smoke")
    assert "Protocol: frame. Route: prefix. Adapter: pooled, with the generate scorer" in table
    assert "estimated from whole tracks" in table
    assert json.loads((run / "eval" / "tracks-all-frame" / "results.json").read_text())["seed"] == 3
    assert "another seed (3, now 4), adapter.kind" in refusal(
        "align", "--preset", "smoke", "--adapter", "grounded", "--seed", 4
    )
    assert "cannot be asked" in refusal("ask", "example", "What will happen next?", "--model", run)
    assert "--scorer is for `pooled`" in refusal("eval", "--model", tiny_saved, "--scorer", "likelihood")
