"""Whether a query holds all that its question says."""

from collections.abc import Sequence
from itertools import groupby, pairwise

import numpy as np

from physicsformer.adapter.reader.decoding import Line
from physicsformer.adapter.reader.network import OPENS, SAYS, STRAY
from physicsformer.adapter.reader.spelling import Speller
from physicsformer.query.language.words import LETTERS, OBJECT_LETTERS
from physicsformer.query.names.vocabulary import each_of

SURELY_SAYS = 3.0  # the logit at which a word is taken to say a keyword: 95%
STOPS = each_of(". ? ! : ;")
UNITS = each_of("s ms sec secs second seconds frames times % percent mm cm kg g grams degrees")


def unread(line: Line, keywords: Sequence[str], speller: Speller) -> list[str]:
    """The question's words that the query leaves out, by the first of these tests that finds any.

    The reader tags a word as stray; an object or an amount is missing; neither the grammar nor the language model
    has the word, so its tag cannot be trusted; or a word says a keyword that is missing.
    """
    asked, held = line.asked, set(line.words)
    stray = [] if line.tags is None else np.flatnonzero(line.tags[:, STRAY] > 0).tolist()
    if stray or line.words == ["refuse"]:
        return [asked[k] for k in stray]
    if missing := [word for word in asked if word in OBJECT_LETTERS and word not in held]:
        return missing[:1]
    if line.tags is None:
        return []
    amounts = [pair for pair in pairwise(asked) if pair[0][-1].isdigit() and pair[1] in UNITS and pair[0] != "0"]
    if missing := next((list(pair) for pair in amounts if pair[0] not in held), []):
        return missing
    rare = {word for before, word in pairwise(line.question.words[1:]) if not before} - held  # of several tokens
    if strange := [word for word in _sentence_asked(asked) if word in rare and speller.is_strange(word)]:
        return strange[:1]
    says = line.tags[:, SAYS:][:, [keyword not in held for keyword in keywords]].max(axis=1)
    return [asked[says.argmax()]] if says.max(initial=0) > SURELY_SAYS else []


def _sentence_asked(words: list[str]) -> list[str]:
    """The last that names anything. A preface may have any words."""
    sentences = [list(own) for is_stop, own in groupby(words, STOPS.__contains__) if not is_stop]
    return next((own for own in reversed(sentences) if set(own).intersection(LETTERS)), words)


def questions_in(line: Line) -> list[list[str]]:
    """The words of each question, where the line has several."""
    opens = [] if line.tags is None else [k for k in np.flatnonzero(line.tags[:, OPENS] > 0).tolist() if k]
    opens = [k for k in opens if k - 1 not in opens]
    return [line.asked[start:stop] for start, stop in pairwise([0, *opens, len(line.asked)])] if opens else []
