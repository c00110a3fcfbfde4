"""Whether a question on a 3-D scene is of a kind that the model was taught, and which answers it could have.

These rules refuse, and list candidates. They never answer: the model reads the user's own words. Every word must be
part of a phrase that the grammar has, or be one that changes nothing.
"""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

from physicsformer.core.errors import UserError
from physicsformer.data.limits import MAX_TEXT
from physicsformer.data.questions.generate import YES
from physicsformer.data.questions.mentions import no_such_object
from physicsformer.data.questions.question import Words
from physicsformer.data.questions.screening import NOT, PREFACE
from physicsformer.data.scene import Scene
from physicsformer.data.spatial import claims as c
from physicsformer.data.spatial import phrases
from physicsformer.data.spatial.claims import Claim, World
from physicsformer.data.spatial.mentions import Mentions
from physicsformer.data.spatial.modelled import as_modelled
from physicsformer.data.spatial.phrases import Phrase, objects_in
from physicsformer.data.spatial.trials import possible_worlds

KNOWN_KINDS = (
    "of a 3-D scene, the model knows what moves, hits, lands, falls, topples, stops or exits, and which goes further "
    "or lands first: in the clip, after it, without one object, or with one five times heavier or lighter, or twice "
    "or half as fast"
)
VERBS = {
    c.MOVES: "moves", c.HITS: "hits", c.LANDS: "lands", c.FALLS: "falls", c.TOPPLES: "topples",
    c.STOPS: "comes to rest", c.FURTHER: "goes further than", c.SOONER: "lands before",
    **dict(zip(c.EXITS, ("exits to the left", "exits to the right", "exits forwards", "exits backwards"), strict=True)),
}  # fmt: skip

Form = Literal["yes/no", "choices", "one", "objects", "events"]  # the last three are open


class Candidate(NamedTuple):
    text: str  # for the user
    spoken: str  # for the language model
    claim: Claim


@dataclass(frozen=True)
class Inquiry:
    question: str
    spoken: str
    form: Form
    world: World
    candidates: tuple[Candidate, ...]
    negated: bool = False  # it asks for the claims that do not hold

    def words(self) -> Words:
        return Words(self.spoken, tuple(each.spoken for each in self.candidates))


class Screen:
    def __init__(self, scene: Scene) -> None:
        self.scene, self.mentions, self.count = scene, Mentions(scene), len(scene.bodies) - 1

    def __call__(self, question: str, choices: Sequence[str] = ()) -> Inquiry:
        text, spoken = self._masked(question)
        world, text = self._supposed(question, PREFACE.sub(" ", text))
        phrase, verb, rest = phrases.find_phrase(text)
        if phrases.SEEN.search(rest) and (world or phrases.span_of(verb, rest) == "future"):
            raise _unknown(question, "the clip alone shows neither what comes after it nor a changed world")
        world, objects = world or World(phrases.span_of(verb, rest)), objects_in(text)
        is_open, rest = bool(phrases.WHICH.search(rest)), phrases.timeless(rest)
        if is_open and (not phrase or (not objects and phrase.kind in ("together", "whom"))):
            found = self._events(question, world, rest, phrase is not None, choices)
        elif not phrase:
            self._require_known(question, rest)
            raise _unknown(question, "it does not say what is to happen")
        else:
            found = (self._which if is_open else self._whether)(question, world, phrase, objects, rest, choices)
        if world.change == "removed" and any(world.changed in each.claim.objects for each in found.candidates):
            raise _unknown(question, "it asks about the object that it removes")
        if not found.candidates:
            raise _unknown(question, "the scene has no object that it could be about")
        return replace(found, spoken=spoken)

    @cached_property
    def _possible(self) -> list[World]:
        return possible_worlds(as_modelled(self.scene))

    def _masked(self, sentence: str) -> tuple[str, str]:
        if len(sentence) > MAX_TEXT:
            raise UserError(f"{sentence[:40]!r}...: over the limit of {MAX_TEXT} characters")
        masked, spoken = self.mentions.read(sentence)
        return phrases.normalized(masked), spoken

    def _supposed(self, question: str, text: str) -> tuple[World | None, str]:
        found, text = phrases.find_changes(text)
        if len(found) > 1:
            raise _unknown(question, "it changes more than one thing")
        if not found and phrases.SUPPOSING.search(text):
            self._require_objects(question, text)
            raise _unknown(question, "it supposes a change that the model does not know")
        if found and found[0] not in self._possible:
            body = self.scene.bodies[found[0].changed]
            raise _unknown(
                question, f"the {body.name} is {'fixed in place' if body.fixed else 'at rest as the clip starts'}"
            )
        return next(iter(found), None), text

    def _whether(
        self, question: str, world: World, phrase: Phrase, objects: list[int], rest: str, choices: Sequence[str]
    ) -> Inquiry:
        if choices:
            raise UserError(f"{question!r} is a yes/no question, and takes no choices")
        claim = self._claim(question, world, phrase, objects, rest)
        return Inquiry(question, "", "yes/no", world, (Candidate(YES, YES, claim),), phrase.kind == "denial")

    def _claim(self, sentence: str, world: World, phrase: Phrase, objects: list[int], rest: str) -> Claim:
        self._require_known(sentence, re.sub(r"@\d+ and @", "@", rest) if phrase.kind == "together" else rest)
        if len(objects) != 1 + phrase.paired or len(set(objects)) < len(objects) or phrase.kind in ("either", "whom"):
            raise _unknown(
                sentence, f"it does not name just the {'two objects' if phrase.paired else 'object'} concerned"
            )
        subject, other = [*objects[:: -1 if phrase.kind == "loss" else 1], None][:2]
        assert subject is not None
        return Claim(predicates=phrase.predicates, subject=subject, other=other, world=world)

    def _which(
        self, question: str, world: World, phrase: Phrase, objects: list[int], rest: str, choices: Sequence[str]
    ) -> Inquiry:
        offered = re.search(r"@\d+,? or @\d+", rest) if phrase.predicates[0] in c.CONTESTS else None
        self._require_known(question, rest.replace(offered[0], " ") if offered else rest)
        hits = phrase.predicates == (c.HITS,) and phrase.paired
        if phrase.kind in ("denial", "loss") or len(set(objects)) != (2 if offered else hits):
            raise _unknown(question, "it cannot be answered by naming objects; ask it as a yes/no question")
        there = [k for k in range(self.count) if world != World("whole", "removed", k)]
        there = (
            objects if offered else [k for k in there if k not in objects and (hits or not self.scene.bodies[k].fixed)]
        )
        named = [(choice, *self._lone_object(choice)) for choice in choices]
        named = named or [(self.scene.bodies[k].name, self.mentions.spoken_name(k), k) for k in there]
        if stray := [text for text, _, k in named if (k in objects) != bool(offered)]:
            raise _unknown(stray[0], "it is not an answer that the question offers")

        def claim(k: int) -> Claim:
            subject, other = (objects[0], k) if hits else (k, next((n for n in objects if n != k), None))
            return Claim(predicates=phrase.predicates, subject=subject, other=other, world=world)

        form: Form = "choices" if choices else "one" if phrase.predicates[0] in c.CONTESTS else "objects"
        return Inquiry(question, "", form, world, tuple(Candidate(text, spoken, claim(k)) for text, spoken, k in named))

    def _lone_object(self, choice: str) -> tuple[str, int]:
        text, spoken = self._masked(choice)
        if not re.fullmatch(r"\W*@\d+\W*", text):
            raise no_such_object(choice, self.mentions.bodies)
        return spoken, objects_in(text)[0]

    def _events(self, question: str, world: World, rest: str, only_hits: bool, choices: Sequence[str]) -> Inquiry:
        focus, negated = objects_in(rest), bool(NOT.search(rest))
        only_hits |= "collision" in rest
        self._require_known(
            question, re.sub(r"\b(collisions?|longer)\b", " ", NOT.sub(" ", phrases.EVENTS.sub(" ", rest)))
        )
        if len(focus) > 1 or not (only_hits or world.change or phrases.EVENTS.search(rest) or world.span != "whole"):
            raise _unknown(question, "it does not ask what happens")
        if choices:
            offered = tuple(self._statement(choice, world) for choice in choices)
            return Inquiry(question, "", "choices", world, offered, negated)
        there = [k for k in range(self.count) if world != World("whole", "removed", k)]
        moving = [k for k in there if not self.scene.bodies[k].fixed]
        pairs = [(a, b) for a, b in itertools.permutations(there, 2) if a in moving and (a < b or b not in moving)]
        claims = [Claim(predicates=(c.HITS,), subject=a, other=b, world=world) for a, b in pairs]
        alone = () if only_hits else (c.LANDS, c.FALLS, c.TOPPLES, c.STOPS, *c.EXITS)
        claims += [Claim(predicates=(predicate,), subject=k, world=world) for k in moving for predicate in alone]
        names = [f"the {body.name}" for body in self.scene.bodies]
        spoken = list(map(self.mentions.spoken_name, range(self.count)))
        wanted = (claim for claim in claims if {*focus} <= {*claim.objects})
        listed = tuple(Candidate(stated(claim, names), stated(claim, spoken), claim) for claim in wanted)
        return Inquiry(question, "", "events", world, listed, negated)

    def _statement(self, choice: str, world: World) -> Candidate:
        text, spoken = self._masked(choice)
        phrase, _, rest = phrases.find_phrase(text)
        if not phrase or phrase.kind == "denial":
            self._require_objects(choice, text)
            raise _unknown(choice, "a choice must state an event")
        return Candidate(
            choice, spoken, self._claim(choice, world, phrase, objects_in(text), phrases.WILL.sub(" ", rest))
        )

    def _require_known(self, sentence: str, rest: str) -> None:
        if NOT.search(rest):
            raise _unknown(sentence, "its negation can be read in two ways, so ask it without")
        if left := phrases.HARMLESS.sub(" ", re.sub(r"@\d+", " ", rest)).split():
            self._require_objects(sentence, rest)
            raise _unknown(sentence, f"the word {next((w for w in left if w != 'the'), 'the')!r} has no place in it")

    def _require_objects(self, sentence: str, text: str) -> None:
        """A phrase such as "the tower" is meant as one."""
        if thing := re.search(r"\bthe (?!following|clip|video|scene|floor|ground|speed|mass|same)\w+\b(?! of)", text):
            raise no_such_object(thing[0], self.mentions.bodies)


def stated(claim: Claim, names: Sequence[str]) -> str:
    verb = "exits" if len(claim.predicates) > 1 else VERBS[claim.predicates[0]]
    others = "every other object" if claim.is_contest else "another object" if claim.predicates == (c.HITS,) else ""
    return f"{names[claim.subject]} {verb} {others if claim.other is None else names[claim.other]}".strip()


def _unknown(sentence: str, cause: str) -> UserError:
    return UserError(f"cannot answer {sentence!r}: {cause}; {KNOWN_KINDS}")
