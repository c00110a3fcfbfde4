"""Finding a scene's names in a question."""

import pytest

from physicsformer.query.names.masks import mask
from physicsformer.query.names.matcher import Names
from tests.support.small_worlds import TABLE, body, scene_of

RINK = scene_of((body("puck 1"), body("puck 2"), body("Guard"), body("A")))
SHAPES = scene_of(
    (body("0", "gray", "cube", "large"), body("1", "gray", "circle", "small"), body("2", "red", "circle"))
)


@pytest.mark.parametrize(
    ("scene", "question", "text", "named"),
    [
        (TABLE, "Did the 8-ball hit the white ball?", "did A hit B ?", ["eight ball", "cue ball"]),
        (TABLE, "the cue ball's hit on a rail", "A's hit on a X", ["cue ball", "wall"]),
        (TABLE, "does the blcak one reach the net", "does A reach Y", ["eight ball", "goal"]),
        (TABLE, "did the red and white balls meet", "did A and B meet", ["red ball", "cue ball"]),
        (TABLE, "how many balls hit the box, a cube", "how many A+ hit B , a B", [3, "box"]),
        (TABLE, "what time did the clock read", "what time did the clock read", []),
        (RINK, "did pucks 1 and 2 collide", "did A and B collide", ["puck 1", "puck 2"]),
        (RINK, "if puck two were 2 times as fast", "if A were 2 times as fast", ["puck 2"]),
        (RINK, "does puck 1 guard the one that A hit", "does A guard the one that B hit", ["puck 1", "A"]),
        (RINK, "was there a hit on the guard", "was there a hit on A", ["Guard"]),
        (SHAPES, "does the tiny grey ball block the big block", "does A block B", ["1", "0"]),
        (SHAPES, "will object 2 hit 0 in 2 seconds", "will A hit B in 2 seconds", ["2", "0"]),
        (SHAPES, "are there any green triangles", "are there any A+", [0]),
    ],
)
def test_names_become_letters_and_nothing_else_does(scene, question, text, named):
    names = Names(scene)
    masked = mask(question, names)
    found = [names.match(phrase).things for phrase in masked.phrases.values()]
    assert masked.text == text
    assert [names.name(things[0]) if len(things) == 1 else len(things) for things in found] == named


def test_a_noun_that_fits_every_object_is_just_an_object():
    pucks = scene_of((body("puck 1"), body("puck 2")))
    assert mask("which puck hit other pucks", Names(pucks)).text == "which object hit other objects"


def test_a_name_is_its_own_object_though_it_is_part_of_another():
    names = Names(scene_of((body("ball"), body("red ball"))))
    assert [names.object("the ball"), names.object("RED  Ball"), names.object("red one")] == [0, 1, 1]
