"""Facts mean what the docs say, labels survive a jitter, and questions give nothing away."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from physicsformer import Layout
from physicsformer.data.engines import physx
from physicsformer.data.schemas.catalog import RANDOM, Schema, by_name
from physicsformer.data.spatial import claims as c
from physicsformer.data.spatial.claims import Claim, World
from physicsformer.data.spatial.mentions import Mentions
from physicsformer.data.spatial.questions import questions_on
from physicsformer.data.spatial.screening import Screen
from physicsformer.data.spatial.trials import make_trial, possible_worlds, true_margins
from tests.support.spatial import by_shape, simulated, skittle


def true_facts(build, world, frames=24):
    setup, clip = simulated(build, frames)
    [margins] = true_margins(clip, setup, [world(by_shape(clip))], physx.simulate)
    shapes = [body.shape for body in clip.bodies]
    return {(c.PREDICATES[p], *dict.fromkeys([shapes[a], shapes[b]])) for p, a, b in np.argwhere(margins >= 1)}


def test_each_span_and_change_has_its_own_facts():
    assert {fact for fact in true_facts(skittle, lambda _: c.CLIP) if len(fact) == 2} == {("moves", "sphere")}
    later = true_facts(skittle, lambda _: c.FUTURE)
    assert {("hits", "sphere", "cylinder"), ("topples", "cylinder"), ("falls", "cylinder")} <= later
    assert not {("moves", "cube"), ("stops", "cube"), ("topples", "sphere"), ("lands", "sphere")} & later
    assert true_facts(skittle, lambda at: World("whole", "removed", at["sphere"])) == set()
    alone = true_facts(skittle, lambda at: World("whole", "removed", at["cylinder"]))
    assert alone == {("moves", "sphere"), ("exits forwards", "sphere"), ("further", "sphere", "cube")}


def test_the_lower_lands_sooner_a_slide_stops_and_plus_y_is_left():
    def three(rng):
        layout = Layout(rng)
        layout.ball((0, 0, 1), 0.1, velocity=(0, 4, 0))
        layout.cylinder((1, 0, 3), 0.2, 0.1, restitution=0)
        layout.block((-1, 0, 0.2), 0.2, velocity=(0, -2, 0))
        return layout.setup()

    facts = true_facts(three, lambda _: c.WHOLE)
    assert {
        ("sooner", "sphere", "cylinder"),
        ("exits left", "sphere"),
        ("stops", "cube"),
        ("falls", "cylinder"),
    } <= facts
    assert (
        not {("sooner", "cylinder", "sphere"), ("lands", "cube"), ("stops", "sphere"), ("exits right", "cube")} & facts
    )


def test_blocks_that_touch_from_the_start_have_not_hit():
    assert true_facts(by_name()["tall"].build, lambda _: c.WHOLE) == set()


def test_an_outcome_that_a_jitter_turns_gets_no_label():
    def balanced(rng):
        """A ball drops just beside the top of a fixed one, and may go either way."""
        layout = Layout(rng, floor_friction=0, floor_restitution=0)
        layout.ball((0, 0, 0.3), 0.3, fixed=True, restitution=1)
        layout.ball((0, 0.0005, 1.2), 0.1, restitution=1, friction=0)
        return layout.setup()

    def known(jitters):
        trial = make_trial(Schema(balanced, 1), np.random.default_rng(0), physx.simulate, jitters)
        return np.count_nonzero(trial.truth)

    assert known(8) < known(0)


def test_only_what_moves_at_first_has_a_speed_to_change():
    _, clip = simulated(skittle)
    assert {world.changed for world in possible_worlds(clip) if world.change == "faster"} == {by_shape(clip)["sphere"]}


@pytest.fixture(scope="module")
def asked():
    trials = [make_trial(by_name()["multi_body"], np.random.default_rng(k), physx.simulate, 1) for k in range(4)]
    trials.append(make_trial(RANDOM, np.random.default_rng(1), physx.simulate, 1))
    return [
        (trial, q)
        for trial, own in zip(trials, questions_on(trials, np.random.default_rng(0)), strict=True)
        for q in own
    ]


def test_every_sentence_is_as_often_true_as_false(asked):
    balance = Counter()
    for trial, question in asked:
        stated = [(choice.text, choice.correct) for choice in question.choices]
        for text, holds in stated + [(question.text, question.label == "yes")] * (question.label in ("yes", "no")):
            balance[re.sub(r"@\d+", "@", Mentions(trial.clip).read(text).masked)] += 1 if holds else -1
    assert len(balance) > 30
    assert set(balance.values()) == {0}


def test_half_of_the_counterfactual_answers_differ_from_what_happened(asked):
    differs = []
    for trial, question in asked:
        if question.type == "counterfactual" and question.label in ("yes", "no"):
            claim = Screen(trial.clip)(question.text).candidates[0].claim
            differs.append(trial.answer(replace(claim, world=c.WHOLE)) != (question.label == "yes"))
    assert len(differs) >= 10
    assert np.mean(differs) == 0.5


def test_every_label_is_the_truth_of_what_its_words_say(asked):
    forms = set()
    for trial, question in asked:
        inquiry = Screen(trial.clip)(question.text, question.words().choices)
        held = [each.text for each in inquiry.candidates if trial.answer(each.claim)]
        label = [choice.text for choice in question.choices if choice.correct] if question.choices else question.label
        assert label == {"yes/no": "yes" if held else "no", "one": held[:1] and held[0]}.get(inquiry.form, held)
        assert inquiry.world.kind == question.type
        forms.add(inquiry.form)
    assert forms == {"yes/no", "choices", "one", "objects"}


def test_a_claim_with_no_other_object_is_about_them_all():
    hits_anything = Claim(predicates=(c.HITS,), subject=0, world=World("whole", "removed", 2))
    assert hits_anything.entries(4) == [(c.HITS, 0, 1), (c.HITS, 0, 3)]
