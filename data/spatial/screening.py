"""Whether a question on a 3-D scene is of a kind that the model was taught, and which answers it could have.

These rules refuse, and list candidates. They never answer: the model reads the user's own words. Every word must be
part of a phrase that the grammar has, or be one that changes nothing.
"""

import itertools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal, NamedTuple

from physicsformer.core.errors import UserError
from physicsformer.data.grammars import expansions
from physicsformer.data.limits import MAX_TEXT
from physicsformer.data.questions.generate import YES
from physicsformer.data.questions.question import Words
from physicsformer.data.questions.screening import FILLER, NOT, PREFACE, REMOVAL, plain
from physicsformer.data.scene import Scene
from physicsformer.data.spatial import claims as c
from physicsformer.data.spatial import grammar as g
from physicsformer.data.spatial.claims import Claim, World
from physicsformer.data.spatial.mentions import Mentions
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

_SEEN = re.compile(r"\b((in|during) the (clip|video)|so far|already|yet|earlier)\b")
_LATER = re.compile(
    r"\b(after (this|the (clip|video)( ends)?)|in the future|next|now|later|soon|afterwards|eventually)\b"
)
_WILL = re.compile(r"\b(will|would|should|can|could|going to|about to|(un)?likely to|expect\w*|coming|predict)\b")
_DID = re.compile(r"\b(did|has|have|was|were|happened|occurred|took)\b")
_SUPPOSE = re.compile(r"\b(if|when|once|with|suppos\w+|imagine|assum\w+|say|given|in case|in the|in a (scene|world))\b")
_EVENTS = re.compile(r"\b(happen\w*|occur\w*|t\w+ place|follow|see|true|false|impossible|comes)\b")
_WHICH = re.compile(r"\b(what|which|who)\b")
_HARMLESS = re.compile(
    r"\b(what|which|who|of (these|the following)|objects?|ones?|events?|do you think|do you|is it true|that|it is"
    r"|at (any point|all)|in the scene|still|ever|do|does|is|are|be|been|had|we|you|to)\b|'s|[^\w@]"
)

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


class _Phrase(NamedTuple):
    predicates: tuple[int, ...]
    kind: Literal["plain", "denial", "loss", "either", "together", "whom"]
    paired: bool


class Screen:
    def __init__(self, scene: Scene) -> None:
        self.scene, self.mentions, self.count = scene, Mentions(scene), len(scene.bodies) - 1

    def __call__(self, question: str, choices: Sequence[str] = ()) -> Inquiry:
        text, spoken = self._masked(question)
        world, text = self._supposed(question, PREFACE.sub(" ", text))
        phrase, verb, rest = _find_phrase(text)
        world = world or World(_span(question, verb, rest))
        if world.change and _SEEN.search(rest):
            raise _unknown(question, "a changed world runs from the clip's start until after its end")
        objects, is_open = _objects(text), bool(_WHICH.search(rest))
        rest = rest.replace("unlikely", "not likely").replace("took place", "happened happen")
        rest = _DID.sub(" ", _WILL.sub(" ", _LATER.sub(" ", _SEEN.sub(" ", rest))))
        if is_open and (not phrase or (not objects and phrase.kind in ("together", "whom"))):
            found = self._events(question, world, rest, phrase is not None, bool(_LATER.search(text)), choices)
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

    def _masked(self, sentence: str) -> tuple[str, str]:
        if len(sentence) > MAX_TEXT:
            raise UserError(f"{sentence[:40]!r}...: over the limit of {MAX_TEXT} characters")
        masked, spoken = self.mentions.read(sentence)
        text = FILLER.sub("", plain(masked.replace("@", "#")).replace("#", "@"))
        text = re.sub(
            r"\b(?:is|was|be|been)( @\d+)? (hit by|struck by|knocked over|knocked down|moved)\b", r"\1 get \2", text
        )
        text = f"did {text}" if re.match(r"was\b", masked, re.IGNORECASE) else text
        text = re.sub(r"\bgone(?= (the )?f[au]rthe| less far| out of)", "went", text)  # which is no removal
        if first := re.search(r"@\d+", text):
            text = re.sub(
                r"\bit\b(?! (true|is true))", first[0], re.sub(r"\bits(?= speed (were|was|is|had been) )", "it's", text)
            )
        return text.replace("anything", "another object"), spoken

    def _supposed(self, question: str, text: str) -> tuple[World | None, str]:
        found = []
        for change, pattern in (("removed", REMOVAL), *_clauses().items()):
            found += [World("whole", change, _objects(match[0])[0]) for match in pattern.finditer(text)]  # type: ignore[arg-type]
            text = pattern.sub(" ~ ", text)
        if len(found) > 1:
            raise _unknown(question, "it changes more than one thing")
        if not found and re.search(r"\b(if|suppos\w+|imagine|assum\w+|without)\b", text):
            self._require_objects(question, text)
            raise _unknown(question, "it supposes a change that the model does not know")
        if found and found[0] not in possible_worlds(self.scene):
            body = self.scene.bodies[found[0].changed]
            raise _unknown(
                question, f"the {body.name} is {'fixed in place' if body.fixed else 'at rest as the clip starts'}"
            )
        lead = rf"({_SUPPOSE.pattern}|\b(that|we|you|i|there)\b|\s)*~"
        return next(iter(found), None), re.sub(lead, " ", text)

    def _whether(
        self, question: str, world: World, phrase: _Phrase, objects: list[int], rest: str, choices: Sequence[str]
    ) -> Inquiry:
        if choices:
            raise UserError(f"{question!r} is a yes/no question, and takes no choices")
        claim = self._claim(question, world, phrase, objects, rest)
        return Inquiry(question, "", "yes/no", world, (Candidate(YES, YES, claim),), phrase.kind == "denial")

    def _claim(self, sentence: str, world: World, phrase: _Phrase, objects: list[int], rest: str) -> Claim:
        self._require_known(sentence, re.sub(r"@\d+ and @", "@", rest) if phrase.kind == "together" else rest)
        if len(objects) != 1 + phrase.paired or len(set(objects)) < len(objects) or phrase.kind in ("either", "whom"):
            raise _unknown(
                sentence, f"it does not name just the {'two objects' if phrase.paired else 'object'} concerned"
            )
        subject, other = [*objects[:: -1 if phrase.kind == "loss" else 1], None][:2]
        assert subject is not None
        return Claim(predicates=phrase.predicates, subject=subject, other=other, world=world)

    def _which(
        self, question: str, world: World, phrase: _Phrase, objects: list[int], rest: str, choices: Sequence[str]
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
            raise self.mentions.no_such_object(choice)
        return spoken, _objects(text)[0]

    def _events(
        self, question: str, world: World, rest: str, only_hits: bool, later: bool, choices: Sequence[str]
    ) -> Inquiry:
        focus, negated = _objects(rest), bool(NOT.search(rest))
        only_hits |= "collision" in rest
        self._require_known(question, re.sub(r"\b(collisions?|longer)\b", " ", NOT.sub(" ", _EVENTS.sub(" ", rest))))
        if len(focus) > 1 or not (only_hits or later or world.change or _EVENTS.search(rest) or world.span != "whole"):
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
        names = (
            [f"the {body.name}" for body in self.scene.bodies],
            list(map(self.mentions.spoken_name, range(self.count))),
        )
        listed = (
            Candidate(*(stated(claim, own) for own in names), claim) for claim in claims if {*focus} <= {*claim.objects}
        )  # type: ignore[call-arg]
        return Inquiry(question, "", "events", world, tuple(listed), negated)

    def _statement(self, choice: str, world: World) -> Candidate:
        text, spoken = self._masked(choice)
        phrase, _, rest = _find_phrase(text)
        if not phrase or phrase.kind == "denial":
            self._require_objects(choice, text)
            raise _unknown(choice, "a choice must state an event")
        return Candidate(choice, spoken, self._claim(choice, world, phrase, _objects(text), _WILL.sub(" ", rest)))

    def _require_known(self, sentence: str, rest: str) -> None:
        if NOT.search(rest):
            raise _unknown(sentence, "its negation can be read in two ways, so ask it without")
        if left := _HARMLESS.sub(" ", re.sub(r"@\d+", " ", rest)).split():
            self._require_objects(sentence, rest)
            raise _unknown(sentence, f"the word {next((w for w in left if w != 'the'), 'the')!r} has no place in it")

    def _require_objects(self, sentence: str, text: str) -> None:
        """ "The tower" is meant as an object."""
        if thing := re.search(r"\bthe (?!following|clip|video|scene|floor|ground|speed|mass|same)\w+\b(?! of)", text):
            raise self.mentions.no_such_object(thing[0])


def stated(claim: Claim, names: Sequence[str]) -> str:
    verb = "exits" if len(claim.predicates) > 1 else VERBS[claim.predicates[0]]
    others = "every other object" if claim.is_contest else "another object" if claim.predicates == (c.HITS,) else ""
    return f"{names[claim.subject]} {verb} {others if claim.other is None else names[claim.other]}".strip()


def _span(question: str, verb: str, rest: str) -> c.Span:
    later, seen = _LATER.search(rest), _SEEN.search(rest)
    if (later or _WILL.search(rest)) and seen:
        raise _unknown(question, "it asks about both the clip and the time after it")
    if later or _WILL.search(rest):
        return "future"
    present = re.search(r"\b(do|does|is|are|happens|occurs)\b", re.sub(r"\bis it true\b", "", rest))
    plural = verb.startswith("collide") and not verb.endswith("d")
    return "clip" if seen or _DID.search(rest) or not (present or plural or verb.endswith("s")) else "whole"


def _find_phrase(text: str) -> tuple[_Phrase | None, str, str]:
    """The longest phrase that says a predicate, its verb, and the rest of the text."""
    text = " ".join(text.split())
    found = [(match, phrase) for pattern, phrase in _phrases() for match in pattern.finditer(text)]
    if not found:
        return None, "", text
    match, phrase = max(found, key=lambda each: len(each[0][0]))
    return phrase, match[0].split()[0], f"{text[: match.start()]} {text[match.end() :]}"


@cache
def _phrases() -> list[tuple[re.Pattern[str], _Phrase]]:
    """Of two that are as long, the earlier is taken."""
    hit: g.Sense = (c.HITS,), True
    kinds = {
        "plain": g.PHRASES,
        "denial": g.DENIALS,
        "loss": g.LOSSES,
        "either": g.EITHER,
        "together": {hit: g.TOGETHER},
        "whom": {hit: g.PHRASES[hit].removesuffix(" B")},
    }

    def conjugated(phrase: str) -> str:
        verb, *rest = phrase.replace("B", r"@\d+").split()
        return " ".join([f"(?:{'|'.join(sorted({*g.VERBS[verb], 'travelled' if verb == 'travel' else verb}))})", *rest])

    return [
        (_any_of(template, conjugated), _Phrase(predicates, kind, paired))  # type: ignore[arg-type]
        for kind, templates in kinds.items()
        for (predicates, paired), template in templates.items()
    ]


@cache
def _clauses() -> dict[c.Change, re.Pattern[str]]:
    return {change: _any_of(clause, lambda text: text.replace("R", r"@\d+")) for change, clause in g.CLAUSES.items()}


def _any_of(template: str, as_pattern: Callable[[str], str]) -> re.Pattern[str]:
    longest_first = sorted(expansions(template), key=lambda text: (-len(text), text))
    return re.compile(rf"(?<!\w)(?:{'|'.join(map(as_pattern, longest_first))})\b")


def _objects(text: str) -> list[int]:
    return list(map(int, re.findall(r"@(\d+)", text)))


def _unknown(sentence: str, cause: str) -> UserError:
    return UserError(f"cannot answer {sentence!r}: {cause}; {KNOWN_KINDS}")
