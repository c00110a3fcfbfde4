"""Puts claims on a 3-D scene into words."""

import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from physicsformer.data import words
from physicsformer.data.grammars import expand
from physicsformer.data.questions.grammar import FILLERS, OTHER, RULES
from physicsformer.data.scene import Body
from physicsformer.data.spatial import grammar as g
from physicsformer.data.spatial.claims import HITS, Claim, World
from physicsformer.data.spatial.names import LIKE, SHAPES

T = TypeVar("T")

_OBJECT = re.compile(r"\b([ABR])(_bare)?\b('s)?")
_NUMBER = re.compile(r"\b(do|does|has|have|is|are) S\b")
_AGREEING = {"do": "does do", "does": "does do", "has": "has have", "have": "has have", "is": "is are", "are": "is are"}


class Mention(NamedTuple):
    end: int  # in characters
    body: int
    phrase: str


class Worded(NamedTuple):
    text: str
    mentions: tuple[Mention, ...] = ()
    negated: bool = False


@dataclass(frozen=True)
class Wording:
    """With equal seeds, claims that differ only in their objects get one sentence, but for the objects' names."""

    bodies: Sequence[Body]
    rng: np.random.Generator
    loose: bool = False  # for training: with fillers, denials, everyday nouns and slips

    def yes_no(self, claim: Claim) -> Worded:
        phrase, negated, objects = self._phrase(claim)
        return self._write(self._frame(g.YES_NO, claim.world), claim.world, phrase, objects)._replace(negated=negated)

    def what_happens(self, world: World, negated: bool = False) -> Worded:
        frame = self._frame(g.WHAT_DOES_NOT if negated else g.WHAT_HAPPENS if self.loose else g.WHICH_HAPPEN, world)
        return self._write(frame, world)._replace(negated=negated)

    def statement(self, claim: Claim) -> Worded:
        phrase, _, objects = self._phrase(claim, denials=False)
        return self._write(g.STATEMENT if self.loose else "S <verb:s>", World(), phrase, objects)

    def which(self, claim: Claim) -> Worded:
        """Asks for the subject; or, where the claim is a hit on another object, for that."""
        sense, objects = (claim.predicates, claim.other is not None), dict(zip("AB", claim.objects, strict=False))
        who, frame, offer = g.WHO, self._frame(g.WHICH, claim.world), ""
        if sense in g.EITHER:
            who, phrase, offer = "[which|which|which one|which object]", g.EITHER[sense], ", A or B"
        elif sense == ((HITS,), True) and self.rng.random() < 0.6:
            frame, phrase = self._frame(g.WHOM, claim.world), g.PHRASES[sense].removesuffix(" B")
        elif sense == ((HITS,), True):
            phrase = g.PHRASES[sense].removesuffix(" B") + " A"
        else:
            phrase = g.PHRASES[sense]
        return self._write(frame.replace("W", who).replace("T", offer), claim.world, phrase, objects)

    def alone(self, body: int) -> Worded:
        return self._write("A", World(), objects={"A": body})

    def _phrase(self, claim: Claim, denials: bool = True) -> tuple[str, bool, dict[str, int]]:
        sense, chance = (claim.predicates, claim.other is not None), self.rng.random()
        objects = dict(zip("AB", claim.objects, strict=False))
        if sense in g.DENIALS and denials and self.loose and chance < 0.15:
            return g.DENIALS[sense], True, objects
        if sense in g.LOSSES and self.loose and chance < 0.12:
            return g.LOSSES[sense], False, dict(zip("BA", claim.objects, strict=True))
        return g.TOGETHER if sense == ((HITS,), True) and chance > 0.7 else g.PHRASES[sense], False, objects

    def _frame(self, frames: g.Frames, world: World) -> str:
        return self._pick(frames[None if world.change else world.span])

    def _write(self, frame: str, world: World, phrase: str = "", objects: Mapping[str, int] | None = None) -> Worded:
        plural, rules = phrase == g.TOGETHER, RULES | g.SMALL_WORDS
        if world.change in g.CLAUSES:
            rules |= g.SUPPOSING | {"absent": [g.CLAUSES[world.change]]}

        def rule(name: str, form: str) -> str:
            if name != "verb":
                return self._pick([option for option in rules[name] if option != OTHER])
            verb, *rest = expand(phrase, rule, self._pick).split()
            return " ".join([g.VERBS[verb][g.FORMS.index("base" if plural and form == "s" else form)], *rest])

        text = " ".join(expand(frame, rule, self._pick).split())
        text = _NUMBER.sub(lambda match: f"{_AGREEING[match[1]].split()[plural]} S", text)
        text = re.sub(r"\bS\b", "A and B" if plural else "A", text)
        if self._sometimes(0.1):
            place = self._pick([0, *(match.end() for match in re.finditer(" ", text))])
            text = f"{text[:place]}{self._pick(FILLERS)} {text[place:]}"
        if self._sometimes(0.08):
            text = text.rstrip("?.").replace(",", "")
        return self._named(re.sub(r" +(?=[?.,])", "", text).strip(), {"R": world.changed, **(objects or {})})

    def _named(self, template: str, objects: Mapping[str, int]) -> Worded:
        """The sentence's first object may be "it" when it comes again."""
        text, start, mentions = "", 0, list[Mention]()
        names, article = np.random.default_rng(self.rng.integers(2**63)), "" if self._sometimes(0.04) else "the "
        pronouns = self.rng.random() < 0.7 and " or " not in template and "A and B" not in template
        for match in _OBJECT.finditer(template):
            body, text, start = objects[match[1]], text + template[start : match.start()], match.end()
            if pronouns and mentions and mentions[0].body == body and not match[2]:
                text += "its" if match[3] else "it"
                continue
            name = self._name(body, names)
            text += ("" if match[2] else article) + name
            mentions.append(Mention(len(text), body, name))
            text += match[3] or ""
        text = re.sub(r"(^|\. )\w", lambda match: match[0].upper(), text + template[start:])
        return Worded(text, tuple(mentions))

    def _name(self, index: int, rng: np.random.Generator) -> str:
        """`[colour] [material] (shape | object)`, fitting this object alone."""
        body, others = self.bodies[index], [*self.bodies[:index], *self.bodies[index + 1 :]]
        options = [
            chosen
            for size in (1, 2, 3)
            for chosen in itertools.combinations(words.SYNONYMS, size)
            if size == 3 or not any(all(getattr(o, key) == getattr(body, key) for key in chosen) for o in others)
        ]
        chosen = ("color", "shape") if ("color", "shape") in options else options[-1]
        if self.loose and rng.random() < 0.6:
            chosen = options[rng.integers(len(options))]
        nouns = (*SHAPES[body.shape] * 3, *LIKE[body.shape]) if self.loose else SHAPES[body.shape][:2]
        said = {"color": words.COLORS[body.color], "material": words.MATERIALS[body.material]}
        parts = [said[key] if self.loose and rng.random() < 0.4 else said[key][:1] for key in chosen if key in said]
        return " ".join(p[rng.integers(len(p))] for p in (*parts, nouns if "shape" in chosen else words.ANY_SHAPE))

    def _sometimes(self, chance: float) -> bool:
        return self.loose and self.rng.random() < chance

    def _pick(self, options: Sequence[T]) -> T:
        return options[int(self.rng.random() * len(options))]
