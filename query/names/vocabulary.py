"""Everyday words for objects and places, and how a text is cut into words."""

import re

from physicsformer.data import words

WORD = re.compile(r"\d*\.\d+|\d+(?:[/,]\d+)?|'\w+|[^\W\d_]+|\S")

_NUMBERS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty"""
NUMBERS = {word: value for value, word in enumerate(_NUMBERS.split())}


def each_of(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _groups(text: str) -> list[tuple[str, ...]]:
    return [tuple(group.split()) for group in text.split(",")]


# A word that the scene does not use stands for those of its group that the scene does.
COLORS = [*words.COLORS.values(), *_groups("white, black, orange, pink, magenta, maroon, beige, navy")]
MATERIALS = [*words.MATERIALS.values(), *_groups("wood wooden, plastic, glass")]
SIZES = _groups("small tiny little, large big huge giant")
SHAPES = [
    (*words.SHAPES["sphere"], "circle", "disc", "disk"),
    (*words.SHAPES["cube"], "square"),
    words.SHAPES["cylinder"],
    *_groups("triangle wedge"),
]
PLACES = _groups(
    """wall cushion rail barrier boundary border sidewall, ground floor, basket bucket container bin, goal net,
    pocket hole, ramp slope incline, platform shelf ledge, bumper post peg pillar"""
)
# These too, but they mean something else as often, so they name nothing in a scene that lacks the rest of the group.
LOOSE = _groups(
    """wall side edge bank board rim, basket cup, bumper obstacle, cue white, 8 black, stone rock, triangle triangular,
    striped stripe stripy, sphere circle round spherical, cylinder cylindrical, circle circular"""
)

ADJECTIVES = frozenset(word for group in (*COLORS, *MATERIALS, *SIZES) for word in group)
SHAPE_WORDS = frozenset(word for group in SHAPES for word in group)
PLACE_WORDS = frozenset(word for group in PLACES for word in group)
ANY_OBJECT = frozenset((*words.ANY_SHAPE, "piece", "body", "shape"))
ANY_REGION = frozenset(("region", "zone", "area"))
SCENE_WORDS = frozenset(("scene", "view", "frame", "table", "picture", "screen", "video", "clip"))
PADDING = frozenset(("the", "a", "an", "that", "this", "colored", "coloured", "number", "no", "both", "other"))


def synonyms(word: str) -> set[str]:
    return _SYNONYMS.get(word, set())


_SYNONYMS: dict[str, set[str]] = {}
for _group in (*COLORS, *MATERIALS, *SIZES, *SHAPES, *PLACES, *LOOSE):
    for _word in _group:
        _SYNONYMS.setdefault(_word, set()).update(_group)


def split(text: str) -> list[str]:
    """Words, numbers and marks, in the text's own case."""
    return WORD.findall(text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))


def terms(text: str) -> list[str]:
    """The words of a name, in lower case and with numbers as digits, so that "8-ball" is "eight ball"."""
    return [term(word) for word in split(text) if word[-1].isalnum()]


def term(word: str) -> str:
    return str(NUMBERS.get(word.casefold(), word.casefold()))


def singulars(word: str) -> list[str]:
    """What `word` may be the plural of."""
    endings = (("s", ""), ("es", ""), ("ies", "y"), ("ves", "f"))
    return [word.removesuffix(end) + own for end, own in endings if word.endswith(end) and len(word) > len(end) + 1]


def is_slip(typed: str, word: str) -> bool:
    """Whether one letter after the first was dropped, added, changed, or swapped with the next."""
    if typed[0] != word[0] or len(word) < 4 or not typed.isalpha() or typed == word:
        return False
    k = next(k for k in range(len(word) + 1) if typed[k : k + 1] != word[k : k + 1])
    swapped = typed[k : k + 2] == word[k : k + 2][::-1] and typed[k + 2 :] == word[k + 2 :]
    return swapped or typed[k + 1 :] in (word[k + 1 :], word[k:]) or typed[k:] == word[k + 1 :]
