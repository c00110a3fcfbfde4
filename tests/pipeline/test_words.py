"""Every word of a question counts: it reaches the query, or the refusal names it."""

import pytest

from physicsformer import Model, UserError, read_scene
from tests.support import experiments


@pytest.fixture(scope="module")
def model():
    return Model.from_pretrained()


@pytest.fixture(scope="module")
def scenes():
    made = {"drop": experiments.bouncing(), "carts": experiments.carts(experiments.hard), "bob": experiments.pendulum()}
    return made | {"pool": read_scene("example-pool"), "ramp": read_scene("example-ramp")}


@pytest.mark.parametrize(
    ("scene", "question", "query"),
    [
        ("drop", "When would the ball hit the floor on Mars?", "when [ball] hit [floor] with gravity mars"),
        ("drop", "How many times does it bounce?", "times [ball] bounce"),
        ("drop", "What is v_y at 0.2 s?", "velocity y [ball] at 0.2 s"),
        ("carts", "Which cart has more momentum at 1.2 s?", "who ? most momentum at 1.2 s"),
        ("carts", "How fast is the left one at 0.2 s?", "speed [red cart] at 0.2 s"),
        (
            "bob",
            "Would a swing take longer if the string were longer?",
            "whether more period [bob] with [bob] length more",
        ),
        ("ramp", "Which ball is lowest at the start?", "who ? [ball] least height at start"),
        ("pool", "How far would the red ball go with no friction?", "distance [red ball] with friction zero"),
        ("pool", "How far did the red ball move sideways?", "distance x [red ball]"),
        ("pool", "What was the mean speed of the red ball?", "average speed [red ball]"),
        ("pool", "What is the vertical speed of the red ball at 0.6 s?", "speed y [red ball] at 0.6 s"),
        ("pool", "What would happen if the blue ball were nailed down?", "events with [blue ball] pinned"),
        (
            "pool",
            "Would the red ball hit the blue ball if I moved the blue ball 3 mm to the left?",
            "whether [red ball] hit [blue ball] with [blue ball] moved 3 mm leftward",
        ),
        ("pool", "Did the red ball hit only the blue ball?", "whether [red ball] hit only [blue ball]"),
        ("pool", "Did the red ball hit the blue ball within 0.5 s?", "whether [red ball] hit [blue ball] before 0.5 s"),
        (
            "pool",
            "What would have happened had the red ball missed the blue ball?",
            "events without [red ball] hit [blue ball]",
        ),
        ("pool", "Which collisions were there?", "collisions"),
    ],
)
def test_the_query_holds_all_that_was_said(model, scenes, scene, question, query):
    assert str(model.ask(scenes[scene], question).query) == query


@pytest.mark.parametrize(
    ("question", "named"),
    [
        ("Did the cue ball hit the teapot?", "teapot"),
        ("Did the cue ball hit the red ball gently?", "gently"),
        ("How warm is the red ball after the hit?", "warm"),
        ("How far would the cue ball go in treacle?", "treacle"),
        ("What would happen if I moved the blue ball?", "where"),
    ],
)
def test_a_refusal_names_what_is_lacking_and_offers_what_is_not(model, scenes, question, named):
    with pytest.raises(UserError) as refusal:
        model.ask(scenes["pool"], question)
    assert named in refusal.value.reason.replace(question, "")
    assert all(model.ask(scenes["pool"], offer).text for offer in refusal.value.suggestions)
    assert refusal.value.suggestions


def test_the_value_is_in_metres_and_the_sentence_in_the_unit_asked(model, scenes):
    answer = model.ask(scenes["pool"], "How far did the red ball go, in mm?")
    assert (answer.value, answer.unit) == (pytest.approx(0.32, abs=0.01), "m")
    assert answer.interval[0] < answer.value < answer.interval[1]
    assert answer.text.startswith(f"{1000 * answer.value:.1f} mm ")


def test_follow_ups_go_on_from_the_last_answer(model, scenes):
    first = model.ask(scenes["carts"], "How fast is the red cart at 0.3 s?")
    later = model.ask(scenes["carts"], "And at 1.2 s?", after=first)
    other = model.ask(scenes["carts"], "And the blue one?", after=later)
    assert [each.value for each in (first, later, other)] == pytest.approx([0.7, 0.3, 0.4], abs=0.02)
    hit = model.ask(scenes["pool"], "Did the red ball hit the blue ball?")
    assert "the cue ball hits the red ball" in model.ask(scenes["pool"], "Why?", after=hit).text.lower()


def test_two_questions_in_a_line_get_two_answers(model, scenes):
    answer = model.ask(scenes["bob"], "What is the period? How long is the string?")
    assert [each.value for each in (answer, *answer.also)] == pytest.approx([1.56, 0.6], rel=0.02)
    assert answer._repr_png_()


def test_to_pot_a_ball_is_to_push_the_cue_ball(model, scenes):
    assert model.ask(scenes["pool"], "How can I sink the eight ball?").value.object == "cue ball"
