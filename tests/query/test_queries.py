"""Running queries, on worlds that are written out by hand."""

import random
from dataclasses import replace

import numpy as np
import pytest

from physicsformer import Edit, Query, UserError
from physicsformer.mechanics.measures.motion import Motion
from physicsformer.query.execute.history import History
from physicsformer.query.language import amounts
from physicsformer.query.language.cursor import COPY, END
from physicsformer.query.language.parser import next_words, parse
from physicsformer.query.language.syntax import Change, Things
from physicsformer.query.names.matcher import Names
from physicsformer.query.plan import goals
from tests.support.small_worlds import BOX, CUE, EVENTS, PATHS, RED, TABLE, Imagined, ask, world

VALUES = {
    "whether red ball hit cue": True,
    "whether cue hit box": False,
    "whether cue hit cushion": True,
    "whether eight ball hit goal": True,
    "whether box hit any": False,
    "whether any never hit any": True,
    "whether red ball hit cue and eight ball": True,
    "whether cue hit red ball and eight ball": False,
    "whether cue never hit box or eight ball": True,
    "whether cue never hit red ball and box": False,
    "whether cue hit red ball again": True,
    "whether first red ball hit cue": True,
    "whether first red ball hit eight ball": False,
    "whether cue hit red ball before red ball hit eight ball": True,
    "whether red ball hit eight ball before cue hit red ball": False,
    "whether cue hit any after cue hit wall": True,
    "whether cue hit wall before 1100 ms": False,
    "whether cue hit wall before frame 13": True,
    "whether red ball still at start": True,
    "whether red ball moving at cue hit red ball": False,
    "whether red ball moving after cue hit red ball": True,
    "whether all still at end": False,
    "whether box still": True,
    "whether eight ball inside goal at end": True,
    "whether eight ball inside goal at start": False,
    "whether box heavier cue": True,
    "whether cue heavier red ball": False,
    "whether green cube exist": False,
    "which ? hit red ball": ["cue ball", "eight ball"],
    "which ? never hit red ball": ["box"],
    "which ? balls never hit cue": ["eight ball"],
    "which first ? hit any": ["cue ball", "red ball"],
    "which eight ball enter ?": ["goal"],
    "who last ? hit red ball": "cue ball",
    "who second ? hit red ball": "eight ball",
    "who ? push eight ball": "red ball",
    "who ? push box": None,
    "who ? fastest at start": "cue ball",
    "who ? closest goal at start": "eight ball",
    "color first ? hit eight ball": "red",
    "count ? red things exist": 2,
    "count ? yellow things moving": 0,
    "times any hit any": 3,
    "when second cue hit red ball": 1.8,
    "when cue hit box": None,
    "speed cue at start": pytest.approx(2, 1e-3),
    "where eight ball at end": pytest.approx((5.5, 0), abs=1e-3),
    "distance red ball": pytest.approx(0.8, 0.01),
    "distance red ball to box at end": pytest.approx(1.8, 1e-3),
    "whether cue hit only red ball": True,
    "whether red ball hit only cue": False,
    "whether only cue moving at start": True,
    "whether cue hit red ball at 1.8 s": True,
    "whether cue hit red ball after 0.6 until 1.7 s": False,
    "whether cue hit wall after cue hit red ball until 1 s after cue hit red ball": True,
    "whether cue hit red ball again next": False,
    "whether cue bounce": True,
    "whether red ball touching eight ball at 1 s": True,
    "whether red ball touching box": False,
    "when cue reach where y 2": pytest.approx(0.98, abs=0.01),
    "when greatest where y cue": pytest.approx(1.2, abs=0.01),
    "collisions last": ["the cue ball hits the red ball"],
    "who ? most distance": "cue ball",
    "who ? balls least where x": "cue ball",
    "when ( ? ball hit wall ) hit red ball": 0.5,
    "whether cue hit other red ball or eight ball": True,
    "velocity y cue after cue hit wall": pytest.approx(-4.5, 1e-3),
    "average speed red ball": pytest.approx(0.4, 0.01),
    "displacement x cue after 0.5 until 1.8 s": pytest.approx(1, 0.01),
    "direction cue at 1 s": pytest.approx(90, 1e-3),
    "duration after cue hit wall until second cue hit red ball": pytest.approx(0.6),
    "whether more speed eight ball than cue": True,
    "whether less speed cue at start than value 1.5": False,
    "ratio speed cue at 1 s than at start": pytest.approx(2.9 / 0.7 / 2, 0.01),
    "whether less distance eight ball without red ball": True,
    "difference when eight ball stop without red ball": pytest.approx(-0.1),
    "whether cue hit box next": True,
    "whether cue hit box next half a second": False,
    "whether cue hit red ball next": False,
    "whether cue hit box remove red ball": True,
    "whether cue hit eight ball remove red ball": False,
    "whether cue hit eight ball without red ball": True,
    "whether eight ball moving without red ball and cue": False,
    "whether cue hit eight ball without each": True,
    "whether cue hit eight ball without all": True,
    "whether eight ball hit box without each": False,
    "which ? needed eight ball enter goal": ["cue ball", "red ball"],
    "whether box cause eight ball enter goal": False,
    "whether red ball prevent cue hit eight ball": True,
    "whether red ball prevent cue hit box": False,
    "whether cue hit red ball cause eight ball enter goal": True,
    "whether red ball hit eight ball cause cue hit wall": False,
    "plan remove so red ball never hit eight ball": ["cue ball"],
    "why eight ball enter goal": ["the cue ball hits the red ball", "the red ball hits the eight ball"],
    "effects eight ball enter goal": ["the eight ball comes to rest"],
    "events last": ["the cue ball hits the red ball"],
}


@pytest.mark.parametrize(("text", "value"), VALUES.items())
def test_what_a_query_comes_to(text, value):
    assert ask(text).value == value


SENTENCES = {
    "whether eight ball enter goal without red ball": (
        "No (0.96). Without the red ball, the eight ball stops 0.5 short of the goal."
    ),
    "why eight ball start": (
        "The cue ball hits the red ball at 0.50 s (frame 5), and then the red ball hits the eight ball at 1.00 s "
        "(frame 10), and so the eight ball starts to move at 1.00 s (frame 10) (0.99)."
    ),
    "times red ball hit cue": "2 (0.99). The cue ball hits the red ball at 0.50 s (frame 5) and at 1.80 s (frame 18).",
    "when box start": "At no time (0.99). In the clip, the box is at rest throughout.",
}


@pytest.mark.parametrize(("text", "sentence"), SENTENCES.items())
def test_the_sentence_tells_the_deciding_events(text, sentence):
    assert ask(text).text == sentence


def test_an_answer_holds_its_events_and_how_it_was_read():
    answer = ask("why eight ball enter den")
    assert answer.reading == "why the eight ball enters the goal"
    assert [(event.time, event.kind, event.other) for event in answer.events] == [
        (0.5, "collision", "red ball"),
        (1.0, "collision", "eight ball"),
        (1.5, "enter", "goal"),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("why cue hit eight ball", "nothing to explain: in the clip, the cue ball does not hit the eight ball"),
        ("whether ball hit box", "'ball' fits 3 objects"),
        ("whether purple elephant hit box", "'purple elephant' names no object; the scene has: cue ball"),
        ("whether cue hit ramp", "'ramp' names no fixed body or region; the scene has: wall, goal"),
        ("events without wall", "only an object will do"),
        ("whether cue leave scene", "give its `bounds`"),
        ("material ? box exist", "does not give the material of 'box'"),
        ("whether cue hit box next 3 hours", "not an amount"),
        ("whether cue hit box next 5 minutes", "over the limit of 60 s"),
        ("speed cue unit cm/s", "no scale; give one in a scene file"),
        ("energy cue", "no object's mass is known"),
        ("speed cue unit kg", "'kg' is not a unit of that"),
        ("speed it", "say which object"),
        ("speed ( ? ball hit goal or wall )", "more than one ball"),
        ("height cue", "only from the side"),
        ("period cue", "does not swing"),
        ("events with red ball moved", "say where 'red ball' is moved to"),
        ("whether more speed cue", "say what to compare that with"),
        ("and at 2 s", "earlier question"),
        ("when cue hit box without each", "each removal has its own answer"),
    ],
)
def test_a_refusal_says_what_is_lacking(text, cause):
    with pytest.raises(UserError, match=cause):
        ask(text)


def test_with_no_future_a_question_must_say_how_far():
    with pytest.raises(UserError, match="say how far ahead"):
        ask("whether cue hit box next", model=Imagined(horizon=0))
    assert ask("whether cue hit box next 1.5 s", model=Imagined(horizon=0)).yes


def test_the_same_query_means_what_the_conventions_say():
    def values(text):
        return [ask(text, conventions=conventions).value for conventions in ("plain", "clevrer", "craft")]

    assert values("times cue hit red ball") == [2, 1, 2]
    assert values("whether red ball cause eight ball start") == [False, True, False]  # the cue ball would do it too
    assert values("whether cue cause eight ball enter goal") == [True, True, True]
    assert values("whether cue enable eight ball enter goal") == [True, True, False]  # it starts at rest


def test_only_the_worlds_that_are_needed_are_sampled():
    def sampled(text, **options):
        model = Imagined(**options)
        answer = ask(text, model=model)
        return max(samples for *_, samples in model.calls), answer.probability

    assert sampled("whether cue hit red ball") == (1, 0.99)
    plain, mixed, even = (sampled("whether cue hit box next", odd=odd) for odd in ((), (1,), range(1, 32, 2)))
    assert [plain[0], mixed[0], even[0]] == [6, 16, 32]
    assert plain[1] > mixed[1] > 0.9 > 0.51 > even[1] > 0.5
    assert sampled("whether cue hit box next", trust=0.2)[1] < 0.6


def test_the_majority_overrules_the_likeliest_world_and_the_sentence_follows_it():
    answer = ask("whether cue hit box next", model=Imagined(odd=(0,)))
    assert answer.yes
    assert "hits the box at 3.00 s" in answer.text


def test_a_setting_becomes_edits():
    model = Imagined()
    ask(
        "whether cue hit wall without red ball remove box with cue slower 20% with cue mass three next 1 s", model=model
    )
    assert model.calls[-1][:2] == (
        {
            CUE: Edit("cue ball", speed_factor=0.8, mass_factor=3),
            RED: Edit("red ball", remove=True),
            BOX: Edit("box", remove=True, when="now"),
        },
        1.0,
    )


def test_choices_are_put_into_the_questions_world_or_tried_as_its_cause():
    pairs = ["whether cue hit eight ball", "whether eight ball enter goal"]
    assert ask("events without red ball", pairs).correct == pairs[:1]
    assert ask("not events without red ball", pairs).correct == pairs[1:]
    causes = ["whether cue exist", "whether box exist", "whether cue hit red ball"]
    answer = ask("why red ball hit eight ball", causes)
    assert (answer.kind, answer.form, answer.correct) == ("explanatory", "choices", [causes[0], causes[2]])
    assert [verdict.evidence.moment for verdict in answer.verdicts] == ["first seen", "first seen", "contact"]


def test_a_plans_goal_counts_only_what_follows_the_clip():
    history = History(Names(TABLE), Motion(Imagined(), world(PATHS, EVENTS, 2)), since=2.0)
    wanted = ["cue hit box", "cue hit red ball", "cue never hit red ball", "red ball enter goal"]
    facts = [Query.parse(f"whether {goal}").about for goal in wanted]
    assert [goals.holds(fact, history) for fact in facts] == [True, False, True, False]
    assert goals.shortfall(facts[3], history) == pytest.approx(2.9)


def test_amounts_in_the_users_words():
    times = {"2": 2, "1,5 s": 1.5, "a second and a half": 1.5, "half a second": 0.5, "250 ms": 0.25, "5 frames": 0.5}
    assert {words: amounts.seconds(words, TABLE) for words in times} == pytest.approx(times)
    assert amounts.seconds("frame 112", replace(TABLE, first_frame=100)) == pytest.approx(1.2)
    factors = {"mass twice": 2, "mass a third": 1 / 3, "speed 1.5 x": 1.5, "speed 50 %": 0.5, "faster 50 %": 1.5}
    factors |= {"lighter 4": 0.25, "slower": 0.5, "mass twenty five": 25, "speed three quarters": 0.75}
    read = {words: amounts.factor(Change(Things(), *words.partition(" ")[::2])) for words in factors}
    assert read == pytest.approx(factors)


@pytest.mark.parametrize("conventions", ["plain", "clevrer", "craft"])
def test_every_query_of_the_grammar_is_answered_or_refused(conventions):
    rng, answered = random.Random(conventions), 0
    phrases = dict(
        zip("ABCDEFXYZ", ["cue", "red ball", "8 ball", "box", "balls", "cue", "wall", "goal", "goal"], strict=True)
    )
    model = Imagined(replace(TABLE, conventions=conventions, bounds=((-9, -9), (9, -9), (9, 9), (-9, 9))))
    for _ in range(400):
        words = []
        while not (END in (allowed := next_words(words)) and (allowed == {END} or rng.random() < 0.75)):
            options = sorted(allowed - {END, COPY, "refuse"}) or [COPY]
            words.append(rng.choice(options * 9 + [COPY] * (COPY in allowed)).replace(COPY, "2"))
        try:
            answer = ask(str(parse(" ".join(words), phrases)), model=model)
        except UserError:
            continue
        answered += 1
        assert 0 < answer.probability < 1, words
        assert not np.any([word in answer.text for word in (" nan", "None,", " inf ", "  ")]), (words, answer.text)
    assert answered > 60
