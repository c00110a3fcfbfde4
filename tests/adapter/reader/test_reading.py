"""What the shipped reader makes of questions, from the words as they are typed to the query."""

import numpy as np
import pandas as pd
import pytest

from physicsformer import read_scene
from physicsformer.adapter.folders import find_model
from physicsformer.adapter.reader.saving import load_reader
from physicsformer.adapter.reader.wording.examples import write_example
from physicsformer.adapter.reader.wording.unseen import FAMILIES, other_topic
from physicsformer.query.language.syntax import LETTERS
from physicsformer.query.names.matcher import Names
from tests.conftest import ROOT
from tests.support import lab_wordings, wordings

FLOOR = 0.92

ON_THE_EXAMPLE = {
    "What did the ball never hit?": "which ? never hit [ball]",
    "What happened because of the brown cylinder hitting the green cylinder?": (
        "effects [brown cylinder] hit [green cylinder]"
    ),
    "If I remove the brown cylinder now, will the ball hit the green cylinder?": (
        "whether [ball] hit [green cylinder] remove [brown cylinder]"
    ),
    "When did the ball hit the cube?": "when [ball] hit [cube]",
    "Why did the green cylinder move?": "why [green cylinder] start",
    "How many collisions were there?": "times any hit any",
    "what if no ball": "and without [ball]",
    "Woud the ball hit the green cilinder without the brown one?": (
        "whether [ball] hit [green cilinder] without [brown one]"
    ),
    "Which of the following is not responsible for the cube's exit?": "not why [cube] leave scene",
    "the presence of the cube": "whether [cube] exist",
    "Did the ball hit the purple elephant?": "whether [ball] hit [purple elephant]",
    "How much does the cube cost?": "refuse",
}


@pytest.fixture(scope="module")
def reader():
    return load_reader(find_model(None))


@pytest.fixture(scope="module")
def pool():
    balls = [wordings.NAMES[slot] for slot in "ABCD"]
    rows = [
        {"frame": t, "object": ball, "x": k + t / 100, "y": k / 3} for t in range(20) for k, ball in enumerate(balls)
    ]
    scene_file = {
        "frame_time": 0.02,
        "objects": [{"object": ball, "radius": 0.1} for ball in balls],
        "fixed": [{"name": "wall", "line": [[-1, -1], [9, -1]]}],
        "regions": [{"name": "goal", "outline": [[5, 5], [6, 5], [6, 6]]}],
    }
    return Names(read_scene(pd.DataFrame(rows), scene_file=scene_file))


def test_everyday_questions_are_read_rightly_and_surely(reader):
    names = Names(read_scene("example"))
    readings = reader.read([reader.mask(question, names) for question in ON_THE_EXAMPLE])
    assert [str(reading.query) for reading in readings] == list(ON_THE_EXAMPLE.values())
    assert [reading.unread for reading in readings if not reading.sure] == ["cost"]


@pytest.mark.parametrize("verb", ["hit", "bump into", "make contact with"])
def test_one_word_that_changes_the_question_changes_the_query(reader, verb):
    pairs = {
        f"which objects did A ever {verb}": "which ? hit A",
        f"which objects did A never {verb}": "which ? never hit A",
        f"which objects didn't A {verb}": "which ? never hit A",
        f"if A is removed , will B {verb} C": "whether B hit C without A",
        f"if A is removed now , will B {verb} C": "whether B hit C remove A",
        f"if A and B are removed now , will C never {verb} D": "whether C never hit D remove A and B",
        f"would A {verb} B without C or D": "whether A hit B without C and D",
        f"would A {verb} B if C had never been there": "whether A hit B without C",
    }
    assert [str(reading.query) for reading in reader.read([(text, {}) for text in pairs])] == list(pairs.values())


def test_a_reading_that_leaves_an_object_out_is_not_sure(reader):
    [reading] = reader.read([("did A hit B ? C , D , E and F are nice", {})])
    assert not reading.sure or reading.query.ask == "refuse"


@pytest.mark.verify
@pytest.mark.xfail(strict=True, reason="the shipped reader gets 73%: it takes the 'it' of a cleft for an object")
def test_families_of_wording_that_it_never_saw(reader):
    rng, right = np.random.default_rng(0), {}
    phrases = {letter: 2 * letter.lower() for letter in LETTERS}  # or the name "A magnet" would print as "a magnet"
    for family in FAMILIES:
        examples = [write_example(rng, {family: 1}) for _ in range(100)]
        readings = reader.read([(example.question, phrases) for example in examples])
        written = [str(reading.query).replace("[", "").replace("]", "") for reading in readings]
        meant = [" ".join(phrases.get(word, word) for word in example.query.split()) for example in examples]
        right[family.__name__] = float(np.mean(np.array(written) == meant))
    print(right, f"{np.mean(list(right.values())):.3f} exactly right, n = {100 * len(FAMILIES)}")
    assert np.mean(list(right.values())) >= FLOOR


@pytest.mark.verify
def test_near_misses_on_topics_that_it_never_saw(reader):
    rng = np.random.default_rng(0)
    readings = reader.read([(write_example(rng, {other_topic: 1}).question, {}) for _ in range(600)])
    print(refused := np.mean([not each.sure or each.query.ask == "refuse" for each in readings]), "refused, n = 600")
    assert refused >= 0.95


@pytest.mark.verify
@pytest.mark.parametrize("file", ["wordings.txt", "lab/wordings.txt"])
def test_another_writers_wordings(reader, pool, file):
    """Every fifth line, which is kept out of the grammar."""
    if not (path := ROOT.parent / "shared" / "worlds" / file).exists():
        pytest.skip("the wordings are not part of the project, and ../shared/worlds is absent")
    own, names = (lab_wordings, Names(lab_wordings.scene())) if "lab" in file else (wordings, pool)
    meanings, texts = zip(*wordings.split(path)[1], strict=True)
    readings = reader.read([reader.mask(own.question(text), names) for text in texts])
    answered = np.array([each.sure and each.query.ask != "refuse" for each in readings])
    exact = np.array([own.is_right(meaning, each.query) for meaning, each in zip(meanings, readings, strict=True)])
    right = np.where(np.array(meanings) == "refuse", ~answered, answered & exact)
    print(f"{right.sum()} of {len(right)} right; {(answered & ~right).sum()} wrong and not refused")
    assert right.mean() >= FLOOR
