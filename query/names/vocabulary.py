"""How a text is cut into words, and what counts as a slip of typing."""

import re

from physicsformer.data.descriptions import synonyms as synonyms

WORD = re.compile(r"\d*\.\d+|\d+(?:[/,]\d+)?|'\w+|[^\W\d_]+|\S")

_NUMBERS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty"""
NUMBERS = {word: value for value, word in enumerate(_NUMBERS.split())}


def each_of(text: str) -> frozenset[str]:
    return frozenset(text.split())


SCENE_WORDS = frozenset(("scene", "view", "frame", "table", "picture", "screen", "video", "clip"))
PADDING = frozenset(("the", "a", "an", "that", "this", "colored", "coloured", "number", "no", "both", "other"))


def split(text: str) -> list[str]:
    """Words, numbers and marks, in the text's own case."""
    return WORD.findall(text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))


def terms(text: str) -> list[str]:
    """The words of a name, in lower case and with numbers as digits, so that "8-ball" is "eight ball"."""
    return [term(word) for word in split(text) if word[-1].isalnum()]


def term(word: str) -> str:
    return str(NUMBERS.get(word.casefold(), word.casefold()))


def is_slip(typed: str, word: str) -> bool:
    """Whether one letter after the first was dropped, added, changed, or swapped with the next."""
    if typed[0] != word[0] or len(word) < 4 or not typed.isalpha() or typed == word:
        return False
    k = next(k for k in range(len(word) + 1) if typed[k : k + 1] != word[k : k + 1])
    swapped = typed[k : k + 2] == word[k : k + 2][::-1] and typed[k + 2 :] == word[k + 2 :]
    return swapped or typed[k + 1 :] in (word[k + 1 :], word[k:]) or typed[k:] == word[k + 1 :]
