"""Slips in the words that decide what a question means. Slips in names are mended where they are matched."""

import re
from collections import defaultdict
from collections.abc import Sequence

from physicsformer.query.names.vocabulary import is_slip

# What a reader knows if its file names no words.
CORE = """would will what which when where many much times never without with before after first last second next
    happen happens happened collide collided collision collisions touch touched strike struck bump bumped bounce
    bounced crash contact enter entered leave exit into scene start started starts stop stopped moving move moved still
    stationary rest object objects anything something everything other remove removed absent missing there were have
    been does heavy heavier heaviest lighter lightest fast faster fastest slower slowest speed mass weight twice half
    double seconds cause caused because responsible prevent needed necessary should could color shape material describe
    beginning video clip between change changes following event within"""


class Speller:
    """Of two `words` that a slip may be of, the earlier is taken."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words, self._known = list(words), frozenset(words)
        self._stems = frozenset(map(_stem, words))
        self._by_initial: dict[str, list[str]] = defaultdict(list)
        for word in words:
            self._by_initial[word[0]].append(word)

    def is_strange(self, word: str) -> bool:
        """Whether it is no form of any of the `words`, and no slip of one."""
        is_word = len(word) > 3 and word.isalpha()
        return is_word and _stem(word) not in self._stems and self.mended(word) not in self._known

    def mended(self, word: str) -> str:
        """A word that only adds an ending, as "collides" does, is no slip."""
        if word in self._known or (word[-1] in "sd" and word[:-1] in self._known):
            return word
        near = (known for known in self._by_initial.get(word[0], ()) if abs(len(known) - len(word)) < 2)
        return next((known for known in near if is_slip(word, known)), word)


def _stem(word: str) -> str:
    return re.sub(r"(.)\1?(e|e?s|ed|ing|ly|er|est)?$", r"\1", word, count=1)
