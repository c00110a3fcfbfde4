"""Phrases that name objects. They let `ask` refuse, `show` read `--without`, and analyses sort; they never answer."""

import re
from functools import lru_cache

from physicsformer.core.errors import UserError
from physicsformer.data import words
from physicsformer.data.descriptions import ANY_OBJECT, sense_of
from physicsformer.data.scene import Body

ADJECTIVES = "|".join([*words.MEANINGS["color"], *words.MEANINGS["material"]])
_ADJECTIVE = rf"(?:{ADJECTIVES})(?:[- ]colou?red)?"
_NOUNS = "|".join([*words.MEANINGS["shape"], *words.ANY_SHAPE])
_SHAPES = "|".join(words.MEANINGS["shape"])

# "Which object" and "one another" name nothing, so a noun that fits any shape needs an adjective or "the".
MENTION = re.compile(
    rf"\b(?:(?:the|an?|that|this) )?(?:{_ADJECTIVE}(?:,? {_ADJECTIVE})*(?: (?:{_NOUNS})s?)?|{_SHAPES})\b"
    rf"|\bthe (?:{_NOUNS})\b"
)


def phrases(text: str) -> list[str]:
    return MENTION.findall(" ".join(text.lower().split()))


def fits(phrase: str, body: Body) -> bool:
    return _fits(phrase, frozenset((body.color, body.material, body.shape)))


@lru_cache(maxsize=2**16)
def _fits(phrase: str, looks: frozenset[str]) -> bool:
    senses = (sense_of(word, looks) for word in re.findall(r"\w+", phrase))
    return all(sense.terms or sense.word in ANY_OBJECT for sense in senses if sense)


def find_object(phrase: str, bodies: tuple[Body, ...]) -> int:
    """The one object that `phrase` fits."""
    plain = " ".join(phrase.lower().split())
    fitting = [i for i, body in enumerate(bodies) if fits(plain, body)]
    if not fitting or not MENTION.fullmatch(plain):
        raise no_such_object(phrase, bodies)
    if len(fitting) > 1:
        raise UserError(f"{phrase!r} fits {len(fitting)} objects; {inventory(bodies)}")
    return fitting[0]


def no_such_object(phrase: str, bodies: tuple[Body, ...]) -> UserError:
    return UserError(f"{phrase!r} names no object; {inventory(bodies)}")


def inventory(bodies: tuple[Body, ...]) -> str:
    return "the scene has: " + ", ".join(body.name for body in bodies)
