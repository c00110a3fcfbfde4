"""Questions mean what they say, and `ask`'s screening reads them as they were meant."""

import json
import re

import numpy as np
import pytest

from physicsformer.core.errors import UserError
from physicsformer.data import table
from physicsformer.data.questions.clevrer_mix import clevrer_quiz
from physicsformer.data.questions.generate import QuestionGenerator, Style
from physicsformer.data.questions.mentions import MENTION
from physicsformer.data.questions.screening import is_negated, screen_choice, screen_question
from physicsformer.data.questions.truth import history, holds, is_cause
from physicsformer.data.readers.questions import read_questions

BODIES = tuple(table.body(*name.split()) for name in ("red rubber sphere", "gray metal cube", "red metal cylinder"))


def test_causes_are_ancestors():
    collisions = {(0, 1): 10, (1, 2): 20, (0, 4): 25, (2, 3): 30, (3, 5): 40}
    assert [pair for pair in collisions if is_cause(pair, (2, 3), collisions)] == [(0, 1), (1, 2)]
    assert [i for i in range(7) if is_cause((i,), (2, 3), collisions)] == [0, 1, 2, 3]
    assert [i for i in range(7) if is_cause((i,), (4,), collisions)] == [0, 1, 4]
    assert [i for i in range(7) if is_cause((i,), (6,), collisions)] == [6]


def test_our_rule_for_causes_gives_every_real_label(clevrer):
    events = map(json.loads, (clevrer / "dev" / "events.jsonl").read_text().splitlines())
    asked, checked = read_questions(clevrer / "dev" / "questions.json"), 0
    for scene in events:
        objects = sorted(scene["objects"], key=lambda item: item["id"])
        bodies = tuple(table.body(item["color"], item["material"], item["shape"]) for item in objects)
        collisions = {tuple(sorted(hit["object"])): hit["frame"] for hit in scene["collisions"]}
        for question in asked[scene["scene_index"]]:
            screened = screen_question(question.text, bodies)
            assert screened.kind == question.type
            for choice in question.choices if question.type == "explanatory" else ():
                claim = screen_choice(choice.text, screened, bodies)
                assert is_cause(claim.event, claim.effect, collisions) == (choice.correct != (" not " in question.text))
                checked += 1
    assert checked == 597 * 4


def test_simulated_questions_use_clevrers_templates_and_all_of_them(clevrer, episodes):
    def templates(questions):
        return {MENTION.sub("X", text.lower()) for q in questions for text in (q.text, *(c.text for c in q.choices))}

    rng = np.random.default_rng(0)
    styles = [
        ("predictive", False),
        *((kind, no) for kind in ("explanatory", "counterfactual") for no in (False, True)),
    ]
    ours = [QuestionGenerator(e).ask(kind, rng, Style(negated=no)) for e in episodes * 8 for kind, no in styles]
    real = [q for questions in read_questions(clevrer / "dev" / "questions.json").values() for q in questions]
    assert templates(filter(None, ours)) == templates(real)


def test_clevrers_mix_offers_choices_as_the_real_questions_do(episodes):
    quizzes = [clevrer_quiz(k, episode, np.random.default_rng(k)) for k, episode in enumerate(episodes)]
    assert {q.type for quiz in quizzes for q in quiz.questions} == {"explanatory", "predictive", "counterfactual"}
    for quiz, episode in zip(quizzes, episodes, strict=True):
        for before, question in zip([None, *quiz.questions], quiz.questions, strict=False):
            if question.negated:
                assert question.words().choices == before.words().choices
                assert question.text.replace(" not ", " ") == before.text
            screened = screen_question(question.text, quiz.scene.bodies)
            claims = [screen_choice(choice.text, screened, quiz.scene.bodies) for choice in question.choices]
            true = [holds(claim, history(episode), table.CLIP_FRAMES) for claim in claims]
            assert [c.correct for c in question.choices] == [each != is_negated(question.text) for each in true]
            assert any(choice.correct for choice in question.choices)
            assert 1 <= sum(true) <= (1 if question.type == "predictive" else 3)
            assert not any(set(claim.event) <= set(claim.effect) for claim in claims)


def test_every_wording_of_the_grammar_is_screened_as_it_was_meant(episodes):
    rng, labels = np.random.default_rng(0), []
    for generator in [QuestionGenerator(episode) for episode in episodes] * 150:
        question, bodies = generator.practice(rng, 2, 0.4, mix=(0.2, 0.8, 0)), generator.episode.scene.bodies
        screened = screen_question(question.text, bodies)
        assert screened.negated == question.negated == is_negated(question.text), question.text
        for choice in question.choices:
            claim = screened.claim(screened.event) if screened.event else screen_choice(choice.text, screened, bodies)
            assert claim == choice.claim, (question.text, choice.text)
            labels.append(choice.correct)
    assert 0.35 < np.mean(labels) < 0.6


def test_held_out_wordings_ask_the_same_things_in_words_that_training_never_uses(episodes):
    def texts(questions):
        return [text for q in questions for text in (q.text, *(c.text for c in q.choices))]

    def template(text):
        return re.sub(r"\W+", " ", MENTION.sub("X", text.lower())).strip()

    rng = np.random.default_rng(0)
    trained = set(map(template, texts(QuestionGenerator(episode).practice(rng, 2, 0.4) for episode in episodes * 150)))
    for k, episode in enumerate(episodes):
        plain, reworded = (
            QuestionGenerator(episode).examine(np.random.default_rng(k), Style(wording=w))
            for w in ("clevrer", "held-out")
        )
        assert [(c.claim, c.correct) for q in plain for c in q.choices] == [
            (c.claim, c.correct) for q in reworded for c in q.choices
        ]
        assert trained.isdisjoint(map(template, texts(reworded)))


def test_an_exit_is_the_first_frame_outside_the_view_after_one_inside():
    x = np.array([[3, 2, 3, 2], [0, 1, 2, 2.5], [9, 9, 9, 9], [0, -7, -8, -9]]).T
    assert table.exit_frames(np.stack([x, 0 * x], axis=-1)).tolist() == [2, -1, -1, 1]


def test_not_flips_every_label(episodes):
    generator = QuestionGenerator(episodes[0])
    plain, negated = (
        generator.ask("counterfactual", np.random.default_rng(1), Style(negated=no)) for no in (False, True)
    )
    assert " not " in negated.text
    assert [c.correct for c in plain.choices] == [not c.correct for c in negated.choices]


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        (
            "Will the green cube hit the ball?",
            "'the green cube' names no object; the scene has: red rubber sphere, gray",
        ),
        ("Will the pink cube hit the ball?", "'the pink cube' names no object"),
        ("Will the pyramid hit the ball?", "'the pyramid' names no object"),
        ("What happens without the dog?", "'the dog' names no object"),
        ("Will the red object hit the cube?", "'the red object' fits 2 objects; the scene has"),
        ("How many objects are there?", "the model knows which objects collided"),
        ("What color is the cube?", "the model knows"),
        ("What is the speed of the cube?", "the model knows"),
        ("Is the cube metal?", "the model knows|fits 2"),
        ("Is the cube behind the ball?", "the model knows"),
        ("When will the cube hit the ball?", "asks when"),
        ("Will the cube hit the ball twice?", "'twice'"),
        ("Did the cube hit the ball before the cylinder?", "'before'"),
        ("Did the cube hit the ball after the cylinder?", "an order"),
        ("What happens if the cube is heavier?", "'heavier'"),
        ("What happens if the cube hits the ball?", "supposes something other"),
        ("What happens without the cube and the ball?", "more than one"),
        ("Will the cube and the ball exit the scene?", "one collision between two objects"),
        ("Will the cube hit the cube?", "one collision between two objects"),
        ("Would the cube hit the ball without the cube?", "the object that it removes"),
        ("Won't the cube hit the ball?", "two ways"),
        ("Why didn't the cube hit the ball?", "two ways"),
        ("Why will the cube hit the ball?", "outside the clip"),
        ("", "the model knows"),
        ("why " * 200, "over the limit"),
    ],
)
def test_what_the_model_cannot_answer_is_refused_with_the_reason(question, cause):
    with pytest.raises(UserError, match=cause if "|" in cause else re.escape(cause)):
        screen_question(question, BODIES)
