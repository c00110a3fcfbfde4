"""Everyday words for objects and places, and which of a thing's own words each stands for. Both routes match by it."""

from functools import lru_cache
from typing import NamedTuple

from physicsformer.data import words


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
EVERYDAY = ADJECTIVES | SHAPE_WORDS | PLACE_WORDS | ANY_OBJECT | ANY_REGION

_SYNONYMS: dict[str, set[str]] = {}
for _group in (*COLORS, *MATERIALS, *SIZES, *SHAPES, *PLACES, *LOOSE):
    for _word in _group:
        _SYNONYMS.setdefault(_word, set()).update(_group)


class Sense(NamedTuple):
    """What one word of a phrase means."""

    word: str  # in the singular, and spelled rightly
    terms: frozenset[str]  # the lexicon's words that it stands for; none, where there is no such thing
    plural: bool


@lru_cache(maxsize=2**14)
def sense_of(word: str, lexicon: frozenset[str]) -> Sense | None:
    """`lexicon` has the words of one thing, or of a whole scene. None where `word` describes nothing at all."""
    for form in (word, *singulars(word)):
        terms = {form} & lexicon or synonyms(form) & lexicon
        if terms or form in EVERYDAY:
            return Sense(form, frozenset(terms), form != word)
    return None


def synonyms(word: str) -> set[str]:
    return _SYNONYMS.get(word, set())


def singulars(word: str) -> list[str]:
    """What `word` may be the plural of."""
    endings = (("s", ""), ("es", ""), ("ies", "y"), ("ves", "f"))
    return [word.removesuffix(end) + own for end, own in endings if word.endswith(end) and len(word) > len(end) + 1]
