import random
import re
from pathlib import Path

import pytest

from physicsformer.core.errors import UserError
from physicsformer.query.language.cursor import COPY, END
from physicsformer.query.language.parser import next_words, parse
from physicsformer.query.language.syntax import Query

MANUAL = (Path(__file__).parents[2] / "docs" / "queries.md").read_text()
EXAMPLES = [query for row in re.findall(r"^\| [A-Z].*", MANUAL, re.MULTILINE) for query in re.findall(r"`(.*?)`", row)]


def test_the_manuals_examples_print_as_they_are_written():
    assert len(EXAMPLES) > 80
    assert [str(parse(text)) for text in EXAMPLES] == EXAMPLES


def test_each_word_of_a_query_was_allowed_where_it_stands():
    for words in map(str.split, EXAMPLES):
        for i, word in enumerate([*words, END]):
            assert {word, COPY if word != END else END} & next_words(words[:i]), (words, word)


def test_any_walk_over_the_allowed_words_ends_in_a_query_that_survives_printing():
    rng = random.Random(0)
    for _ in range(1000):
        words = []
        while not (END in (allowed := next_words(words)) and (allowed == {END} or rng.random() < 0.5)):
            words.append(rng.choice(sorted(allowed - {END})).replace(COPY, "puck"))
        query = parse(" ".join(words))
        assert parse(str(query)) == query


def test_an_amount_may_stand_in_brackets_and_then_hold_keywords():
    query = parse("speed A at [2 s] with A moved [5 to 6 mm] leftward unit [x per second]")
    assert str(query) == "speed A at 2 s with A moved [5 to 6 mm] leftward unit [x per second]"


def test_phrases_take_the_place_of_letters_and_may_hold_keywords():
    query = parse("whether A hit grey mouse without B", {"A": "the first ball", "B": "stop and go"})
    assert str(query) == "whether [the first ball] hit [grey mouse] without [stop and go]"
    assert Query.parse(str(query)) == query


@pytest.mark.parametrize(
    "text", ["", "whether A", "which A hit B", "whether ? hit A", "changes", "whether [] hit [", "events ]["]
)
def test_what_is_not_a_query_is_refused(text):
    with pytest.raises(UserError, match="not a query"):
        parse(text)
