"""Units, follow-ups, changed worlds and doubts, on worlds that are written out by hand."""

import math
from dataclasses import replace

import pytest

from physicsformer import Edit, UserError
from physicsformer.mechanics.measures.dimensions import DIMENSIONS
from physicsformer.mechanics.worlds.edits import Laws
from physicsformer.mechanics.worlds.world import Doubt
from physicsformer.query.explain.figures import Figure, digits
from physicsformer.query.language.units import asked_unit
from tests.support.small_worlds import BOX, CUE, EIGHT, RED, TABLE, Imagined, ask

IN_CM = replace(TABLE, metres=0.01, unit="cm", bodies=tuple(replace(body, mass=0.5) for body in TABLE.bodies))


def test_the_value_is_in_si_and_the_sentence_in_the_unit_asked():
    answer = ask("speed cue at 0.2 s unit mm / s", model=Imagined(IN_CM))
    assert (answer.value, answer.unit) == (pytest.approx(0.02, 1e-3), "m/s")
    assert answer.interval[0] <= answer.value <= answer.interval[1]
    assert answer.text.startswith("20.00 mm/s (0.98). That is the speed of the cue ball at 0.20 s")
    assert ask("energy cue at 0.2 s", model=Imagined(IN_CM)).value == pytest.approx(1e-4, 1e-3)


@pytest.mark.parametrize(
    ("words", "measure", "per_si"),
    [
        ("km / h", "speed", 3.6),
        ("metres per second squared", "acceleration", 1),
        ("cm s - 2", "acceleration", 100),
        ("g", "acceleration", 1 / 9.80665),
        ("g", "mass", 1000),
        ("mj", "energy", 1000),
        ("g cm / s", "momentum", 1e5),
        ("n / cm", "stiffness", 0.01),
        ("radians", "angle", math.pi / 180),
        ("rpm", "frequency", 60),
        ("rpm", "spin", 30 / math.pi),
        ("frames", "period", 10),
        ("per cent", "restitution", 100),
    ],
)
def test_a_unit_as_the_reader_copies_it(words, measure, per_si):
    assert asked_unit(words, DIMENSIONS[measure], replace(IN_CM, metres=1.0)).factor == pytest.approx(per_si)


def test_a_number_has_the_digits_that_its_interval_supports_and_no_exponent():
    assert Figure(0.65123, (0.62, 0.68), "m/s").told() == "0.65 m/s"
    assert Figure(1234.5, (1100, 1400), "J").told() == "1200 J"
    assert Figure((5e6, 2.26), ((5e6 - 0.2, 2.1), (5e6 + 0.2, 2.4)), "px").told() == "(5000000.0, 2.3) px"
    assert [digits(each) for each in (5e6, 1.2345e-5, 0, -0.5)] == ["5000000", "0.0000123", "0", "-0.5"]


def test_with_no_clock_times_are_frames():
    model = Imagined(replace(TABLE, has_clock=False, first_frame=100))
    when, speed = ask("when cue hit wall", model=model), ask("speed cue at frame 102", model=model)
    assert (when.value, when.unit, speed.unit) == (112, "frames", "units/frame")
    assert speed.value == pytest.approx(0.2, 1e-3) and " s" not in when.text.replace("hits", "")
    with pytest.raises(UserError, match="frame-time"):
        ask("speed cue at 1 s", model=model)


FOLLOW_UPS = [
    ("speed cue at 1 s", "and at 0.2 s", "speed [cue] at 0.2 s"),
    ("speed cue at 1 s", "and red ball", "speed [red ball] at 1 s"),
    ("speed cue at 1 s", "and where", "where [cue] at 1 s"),
    ("speed cue after cue hit red ball", "and red ball", "speed [red ball] after [red ball] hit [cue]"),
    ("whether cue hit red ball", "and why", "why [cue] hit [red ball]"),
    ("whether cue hit box", "and why", "why [cue] never hit [box]"),
    ("whether cue hit box", "and to wall", "whether [cue] hit [wall]"),
    ("whether cue hit box next", "and with it heavier", "whether [cue] hit [box] with [cue ball] heavier next"),
    ("when cue hit red ball", "and second", "when second [cue] hit [red ball]"),
    ("who ? push eight ball", "and when", "when [red ball] push [eight ball]"),
    ("who ? push eight ball", "distance it", "distance [red ball]"),
    ("events with cue mass 2", "and value 3", "events with [cue] mass 3"),
    (
        "whether cue hit red ball",
        "times they hit they",
        "times [cue ball] and [red ball] hit [cue ball] and [red ball]",
    ),
    ("whether cue faster red ball", "and ratio", "ratio speed [cue] than [red ball]"),
]


@pytest.mark.parametrize(("first", "then", "whole"), FOLLOW_UPS)
def test_a_follow_up_is_merged_into_the_last_query(first, then, whole):
    assert str(ask(then, after=ask(first)).query) == whole


def test_a_bare_what_if_asks_what_happens():
    assert str(ask("and without box").query) == "events without [box]"


WORLDS = {
    "with gravity moon with friction zero": ({}, Laws(gravity=1.62, friction_factor=0)),
    "with gravity 3 times": ({}, Laws(gravity_factor=3)),
    "with gravity 5": ({}, Laws(gravity=5)),
    "with cue and box elastic": ({}, Laws(bounce=1, pairs=frozenset({(CUE, BOX)}))),
    "without cue hit red ball": ({}, Laws(ghosts=frozenset({(CUE, RED)}))),
    "with box pinned": ({BOX: Edit("box", fixed=True)}, Laws()),
    "with box mass 2 kg": ({BOX: Edit("box", mass_factor=4)}, Laws()),
    "with box lighter 250 grams": ({BOX: Edit("box", mass_factor=0.5)}, Laws()),
    "with box moved 5 mm leftward": ({BOX: Edit("box", shift=(-0.5, 0))}, Laws()),
    "with cue turned 90 degrees rightward": ({CUE: Edit("cue ball", turn=-math.pi / 2)}, Laws()),
    "with box length less 4": ({BOX: Edit("box", length_factor=0.25)}, Laws()),
}


@pytest.mark.parametrize(("setting", "world"), WORLDS.items())
def test_a_setting_becomes_edits_and_laws(setting, world):
    witness = ask(f"whether cue hit wall {setting}", model=Imagined(IN_CM)).witness
    assert (witness.edits, witness.laws) == world


def test_the_witness_is_the_world_that_the_words_tell_of():
    model = Imagined(odd=(0,))
    answer = ask("whether cue hit box next", model=model)
    assert answer.events[0].time in [event.time for event in answer.witness.world(model).events]
    assert list(ask("whether red ball cause eight ball enter goal").witness.edits) == [RED]


def test_with_no_future_will_runs_until_all_is_settled_and_says_so():
    answer = ask("whether red ball hit box next", future=None)
    assert answer.witness.seconds == math.inf
    assert answer.text.endswith("That looks 2 s past the clip, when all is at rest or gone.")


def test_what_would_happen_leads_with_what_changes():
    assert ask("events without red ball").text.startswith("Without the red ball, 'the cue ball hits the red ball'")


def test_a_no_does_not_read_as_a_yes():
    assert ask("whether cue hit wall before 1 s").text.endswith("(frame 12), but not before 1 s.")
    assert ask("whether cue hit wall again").text.endswith("(frame 12), and no more.")


def test_an_answer_that_turns_on_a_doubt_is_refused():
    doubts = Doubt((BOX,), -math.inf, "seen once"), Doubt((CUE,), 2.5, "no angle"), Doubt((RED, EIGHT), 0, "overlap")
    model = Imagined(doubts=doubts)
    for text, reason in {
        "box still": "seen once",
        "cue hit red ball next": "no angle",
        "red ball hit 8": "overlap",
    }.items():
        with pytest.raises(UserError, match=reason):
            ask(f"whether {text}", model=model)
    assert all(ask(f"whether {text}", model=model).yes for text in ("box exist", "cue hit wall", "8 enter goal"))
