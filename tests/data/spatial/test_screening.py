"""Screening takes all that the model was taught, reads it as it was meant, and refuses the rest."""

import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from physicsformer import UserError
from physicsformer.adapter.scene.spatial.lessons import deal_facts
from physicsformer.data.scene import Body, Forces, Scene
from physicsformer.data.spatial import claims as c
from physicsformer.data.spatial.mentions import Mentions
from physicsformer.data.spatial.names import told_apart
from physicsformer.data.spatial.screening import Screen


def body(color, shape, **more):
    return Body(**{"color": color, "material": "rubber", "shape": shape, "extents": (0.1,) * 3} | more)


def scene_of(*bodies):
    motion = np.ones((2, len(bodies) + 1, 13))
    return Scene(
        bodies=(*bodies, body("", "cube", fixed=True)),
        motion=motion,
        frame_time=0.02,
        forces=Forces(gravity=(0, 0, -9.81)),
        view="3d",
    )


SCENE = scene_of(body("red", "sphere"), body("blue", "cube"), body("green", "cube"), body("gray", "wedge", fixed=True))


def test_every_lesson_is_screened_as_it_was_meant():
    def meaning(claim):
        return claim.predicates, {*claim.objects} if claim.predicates == (c.HITS,) else claim.objects, claim.world

    rng, language = np.random.default_rng(0), SimpleNamespace(tokenize=lambda texts: [text.split() for text in texts])
    for lesson in (deal_facts(language, rng, 256) for _ in range(40)):
        screen = Screen(scene_of(*lesson.bodies))
        for asked in lesson.questions:
            inquiry = screen(asked.question.text, [words.text for words, _ in asked.choices if words.text != "Yes"])
            assert [meaning(each.claim) for each in inquiry.candidates] == [
                meaning(claim) for _, claim in asked.choices
            ]
            assert (inquiry.negated, inquiry.spoken) == (asked.question.negated, " ".join(asked.question.text.split()))


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ("How fast is the ball?", "'how'"),
        ("Why did the blue block fall?", "'why'"),
        ("When will the ball land?", "'when'"),
        ("Will the ball hit the blue block twice?", "'twice'"),
        ("Will the ball hit the blue block before the green block?", "'before'"),
        ("Will the ball hit the blue block or the green block?", "'or'"),
        ("Will the ball and the blue block fall?", "'and'"),
        ("Will the ball land on the blue block?", "'on'"),
        ("Will the blue block fall to the left?", "left"),
        ("Will the ball touch the blue block?", "'touch'"),
        ("Which object lands last?", "'last'"),
        ("Which object is heaviest?", "'heaviest'"),
        ("What does the ball hit first?", "'first'"),
        ("How many objects fall?", "'how'"),
        ("Will the ball not land?", "negation"),
        ("Did the ball land in the next second?", "'in'"),
        ("If the ball were twice as heavy, would it stop?", "does not know"),
        ("If the ball were three times faster, would it stop?", "does not know"),
        ("If the ball were slightly lighter, would it stop?", "does not know"),
        ("If the ball were heavier than the blue block, would it stop?", "'than'"),
        ("If there were no friction, would the ball stop?", "does not know"),
        ("Without the ball and the ramp, would the blue block fall?", "'and'"),
        ("If the ball were heavier and the blue block were removed, what would fall?", "more than one"),
        ("Without the ball, would the ball land?", "that it removes"),
        ("If the ramp were heavier, would the ball land?", "fixed in place"),
        ("Will the tower fall?", "names no object"),
        ("Will the pink ball land?", "names no object"),
        ("Will the block fall?", "fits 2 objects"),
    ],
)
def test_a_question_that_was_never_taught_is_refused_with_its_cause(question, cause):
    with pytest.raises(UserError, match=re.escape(cause)):
        Screen(SCENE)(question)


@pytest.mark.parametrize(
    ("question", "form", "span", "candidates"),
    [
        ("what hit what", "events", "clip", 6),
        ("What will happen to the ball next?", "events", "future", 11),
        ("Which objects fall?", "objects", "whole", 3),
        ("What did the ball hit?", "objects", "clip", 3),
        ("Which lands first, the ball or the blue domino?", "one", "whole", 2),
        ("Was the green block hit by the ball?", "yes/no", "clip", 1),
        ("WILL THE BALL HIT ANYTHING?", "yes/no", "future", 1),
        ("Has the ball gone further than the blue block?", "yes/no", "clip", 1),
    ],
)
def test_a_questions_form_and_span(question, form, span, candidates):
    inquiry = Screen(SCENE)(question)
    assert (inquiry.form, inquiry.world, len(inquiry.candidates)) == (form, c.World(span), candidates)


def test_an_object_with_a_name_or_a_strange_colour_is_called_by_a_look_of_its_own():
    bodies = [body("", "sphere", label="cue_ball"), body("orange", "cube"), body("", "cube", label="pin 2")]
    mentions = Mentions(scene_of(*bodies, body("red", "cube", label="A"), body("", "cube", label="pin 21")))
    named = mentions.read("Will the Cue ball hit the orange block, pin2, pin 21, A, the red box")
    assert named.masked == "Will @0 hit @1, @2, @4, @3, @3"
    assert named.spoken.startswith(f"Will {mentions.spoken_name(0)} hit {mentions.spoken_name(1)},")
    assert named.spoken.endswith(f"{mentions.spoken_name(3)}, the red box")
    assert len({mentions.spoken_name(k) for k in range(5)}) == 5


def test_objects_keep_their_own_looks_where_they_can():
    bodies = [body("red", "cube")] * 12 + [body("blue", "sphere")]
    apart = told_apart(bodies)
    assert (apart[0], apart[-1], told_apart(apart)) == (bodies[0], bodies[-1], apart)
    assert len({each.name for each in apart}) == len(bodies)
    assert [replace(each, color="", material="") for each in apart] == [
        replace(b, color="", material="") for b in bodies
    ]
