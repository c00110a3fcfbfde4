"""Finds the objects that a sentence names. It lets `ask` refuse, and it respells the names that the model cannot read.

The language model knows objects by eight colours, two materials and their shapes. An object that goes by another word,
such as "cue ball" or "orange", is given a look of its own in the prefix, and is called by that look in the question.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from physicsformer.core.errors import UserError
from physicsformer.data import descriptions, words
from physicsformer.data.questions.mentions import inventory, no_such_object
from physicsformer.data.scene import Body, Scene
from physicsformer.data.spatial.names import LIKE, SHAPES, told_apart

NOUNS = {noun: shape for shape in SHAPES for noun in (*SHAPES[shape], *LIKE[shape])}
READABLE = {**words.MEANINGS["color"], **words.MEANINGS["material"], **NOUNS}
_NOUN = "|".join([*NOUNS, *words.ANY_SHAPE])


class Named(NamedTuple):
    masked: str  # with "@" and its index for each object
    spoken: str  # as the language model gets it


def as_known(bodies: Sequence[Body]) -> tuple[Body, ...]:
    """As the language model knows them: by their own looks, if it can read those and tell them apart."""
    looks = [replace(body, label="", size="") for body in bodies]
    readable = {body.name for body in looks if body.color in words.COLORS and body.material in words.MATERIALS}
    return tuple(looks) if len(readable) == len(looks) else told_apart(looks)


class Mentions:
    def __init__(self, scene: Scene) -> None:
        self.bodies = scene.bodies[:-1]
        self.looks = as_known(self.bodies)
        self.labels = {_spaced(body.label): k for k, body in enumerate(self.bodies) if body.label}
        own = {word for body in self.bodies for word in _looks(body)} - {*NOUNS}
        adjective = rf"(?:{_any(own | descriptions.ADJECTIVES)})(?:[- ]colou?red)?"
        # A name of one letter must be in its own case, and a number is no name before "times".
        letters = [body.label for body in self.bodies if len(body.label) == 1 and body.label.isalpha()]
        names = _any(self.labels.keys() - {letter.lower() for letter in letters}).replace(r"\ ", "[ _-]?")
        self.pattern = re.compile(
            rf"(?<![\w'])(?:the )?(?:(?:(?:{_NOUN}|number) )?(?P<label>{names}|(?-i:{_any(set(letters))}))"
            rf"(?! times)(?: (?:{_NOUN}))?"
            rf"|{adjective}(?:,? {adjective})*(?: (?:{_NOUN}))?|{'|'.join(NOUNS)}|(?<=the )(?:{_NOUN}))(?!\w)",
            re.IGNORECASE,
        )

    def read(self, sentence: str) -> Named:
        sentence = " ".join(sentence.replace("@", " ").replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").split())
        return Named(
            self.pattern.sub(lambda match: f"@{self._object(match)}", sentence), self.pattern.sub(self._spell, sentence)
        )

    def find(self, phrase: str) -> int:
        if not (match := self.pattern.fullmatch(" ".join(phrase.split()))):
            raise no_such_object(phrase, self.bodies)
        return self._object(match)

    def spoken_name(self, k: int) -> str:
        look = self.looks[k]
        if self._fitting(name := f"{look.color} {look.material} {look.shape}", self.looks) != [k]:
            raise UserError(
                f"the {self.bodies[k].name} is one of over 16 of a shape, which the model cannot tell apart"
            )
        return f"the {name}"

    def _object(self, match: re.Match[str]) -> int:
        if match["label"]:
            return next(k for label, k in self.labels.items() if _joined(label) == _joined(match["label"]))
        if len(fitting := self._fitting(match[0], self.bodies)) > 1:
            raise UserError(f"{match[0]!r} fits {len(fitting)} objects; {inventory(self.bodies)}")
        if not fitting:
            raise no_such_object(match[0], self.bodies)
        return fitting[0]

    def _spell(self, match: re.Match[str]) -> str:
        k, known = self._object(match), all(word in READABLE for word in _telling(match[0]))
        return match[0] if known and self._fitting(match[0], self.looks) == [k] else self.spoken_name(k)

    @staticmethod
    def _fitting(phrase: str, bodies: tuple[Body, ...]) -> list[int]:
        wanted = [{word, READABLE.get(word), *descriptions.synonyms(word)} for word in _telling(phrase)]
        owns = [{*_looks(body), *_spaced(body.label).split()} for body in bodies]
        return [k for k, own in enumerate(owns) if all(own & senses for senses in wanted)]


def _looks(body: Body) -> list[str]:
    return " ".join([body.color, body.material, body.shape, body.size]).split()


def _telling(phrase: str) -> list[str]:
    return [w for w in re.findall(r"\w+", phrase.lower()) if w not in ("the", "colored", "coloured", *words.ANY_SHAPE)]


def _spaced(label: str) -> str:
    return " ".join(re.findall(r"[a-z]+|\d+|[^\sa-z\d_-]+", label.lower())).removeprefix("the ")


def _joined(label: str) -> str:
    return _spaced(label).replace(" ", "")


def _any(options: set[str] | frozenset[str]) -> str:
    return "|".join(map(re.escape, sorted(options, key=lambda option: (-len(option), option)))) or "(?!)"
