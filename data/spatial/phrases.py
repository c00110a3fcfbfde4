"""Finds the grammar's phrases in a sentence whose objects are masked, each as "@" and its index."""

import re
from collections.abc import Callable
from functools import cache
from typing import Literal, NamedTuple

from physicsformer.data.grammars import expansions
from physicsformer.data.questions.screening import FILLER, REMOVAL, plain
from physicsformer.data.spatial import claims as c
from physicsformer.data.spatial import grammar as g
from physicsformer.data.spatial.claims import World

SEEN = re.compile(r"\b((in|during) the (clip|video)|so far|already|yet|earlier)\b")
LATER = re.compile(
    r"\b(after (this|the (clip|video)( ends)?)|in the future|next|now|later|soon|afterwards|eventually)\b"
)
WILL = re.compile(r"\b(will|would|should|can|could|going to|about to|(un)?likely to|expect\w*|coming|predict)\b")
DID = re.compile(r"\b(did|has|have|was|were|happened|occurred|took)\b")
SUPPOSING = re.compile(r"\b(if|suppos\w+|imagine|assum\w+|without)\b")
EVENTS = re.compile(r"\b(happen\w*|occur\w*|t\w+ place|follow|see|true|false|impossible|comes)\b")
WHICH = re.compile(r"\b(what|which|who)\b")
HARMLESS = re.compile(
    r"\b(what|which|who|of (these|the following)|objects?|ones?|events?|do you think|do you|is it true|that|it is"
    r"|at (any point|all)|in the scene|still|ever|do|does|is|are|be|been|had|we|you|to)\b|'s|[^\w@]"
)
_LEAD_IN = re.compile(  # to a change, which is marked "~"
    r"(\b(if|when|once|with|suppos\w+|imagine|assum\w+|say|given|in (case|the|a scene|a world)|that|we|you|i)\b| )*~"
)
_PASSIVE = re.compile(r"\b(?:is|was|be|been)( @\d+)? (hit by|struck by|knocked over|knocked down|moved)\b")

PhraseKind = Literal["plain", "denial", "loss", "either", "together", "whom"]


class Phrase(NamedTuple):
    predicates: tuple[int, ...]
    kind: PhraseKind
    paired: bool


def normalized(masked: str) -> str:
    """In lower case, with no fillers or passives, and with "it" as the first object."""
    text = FILLER.sub("", plain(masked.replace("@", "#")).replace("#", "@"))
    text = text.replace("anything", "another object").replace("travelled", "traveled")
    text = _PASSIVE.sub(r"\1 get \2", "did " * text.startswith("was ") + text)
    text = re.sub(r"\bgone(?= (the )?f[au]rthe| less far| out of)", "went", text)  # which is no removal
    text, first = re.sub(r"\bits(?= speed (were|was|is|had been) )", "it's", text), re.search(r"@\d+", text)
    return re.sub(r"\bit\b(?! (true|is true))", first[0], text) if first else text


def objects_in(text: str) -> list[int]:
    return list(map(int, re.findall(r"@(\d+)", text)))


def find_changes(text: str) -> tuple[list[World], str]:
    """Those that it supposes, and the rest of the text."""
    found = []
    for change, pattern in _clauses().items():
        found += [World("whole", change, objects_in(match[0])[0]) for match in pattern.finditer(text)]
        text = pattern.sub(" ~ ", text)
    return found, _LEAD_IN.sub(" ", text)


def find_phrase(text: str) -> tuple[Phrase | None, str, str]:
    """The longest phrase that says a predicate, its verb, and the rest of the text."""
    text = " ".join(text.split())
    found = [(match, phrase) for pattern, phrase in _phrases() for match in pattern.finditer(text)]
    if not found:
        return None, "", text
    match, phrase = max(found, key=lambda each: len(each[0][0]))
    return phrase, match[0].split()[0], f"{text[: match.start()]} {text[match.end() :]}"


def span_of(verb: str, rest: str) -> c.Span:
    """The past tense is of the clip, and the present of all the time from its start."""
    if LATER.search(rest) or WILL.search(rest):
        return "future"
    present = re.search(r"\b(do|does)\b(?! you)", rest)
    past = verb in (forms[g.FORMS.index("past")] for forms in g.VERBS.values())
    return "clip" if SEEN.search(rest) or DID.search(rest) or (past and not present) else "whole"


def timeless(rest: str) -> str:
    rest = rest.replace("unlikely", "not likely").replace("took place", "happen")
    return DID.sub(" ", WILL.sub(" ", LATER.sub(" ", SEEN.sub(" ", rest))))


@cache
def _phrases() -> list[tuple[re.Pattern[str], Phrase]]:
    """Of two that are as long, the earlier is taken."""
    hit: g.Sense = (c.HITS,), True
    kinds: dict[PhraseKind, dict[g.Sense, str]] = {
        "plain": g.PHRASES,
        "denial": g.DENIALS,
        "loss": g.LOSSES,
        "either": g.EITHER,
        "together": {hit: g.TOGETHER},
        "whom": {hit: g.PHRASES[hit].removesuffix(" B")},
    }

    def conjugated(phrase: str) -> str:
        verb, *rest = phrase.replace("B", r"@\d+").split()
        return " ".join([f"(?:{'|'.join(g.VERBS[verb])})", *rest])

    return [
        (_any_of(template, conjugated), Phrase(predicates, kind, paired))
        for kind, templates in kinds.items()
        for (predicates, paired), template in templates.items()
    ]


@cache
def _clauses() -> dict[c.Change, re.Pattern[str]]:
    others = {change: _any_of(clause, lambda text: text.replace("R", r"@\d+")) for change, clause in g.CLAUSES.items()}
    return {"removed": REMOVAL, **others}


def _any_of(template: str, as_pattern: Callable[[str], str]) -> re.Pattern[str]:
    longest_first = sorted(expansions(template), key=lambda text: (-len(text), text))
    return re.compile(rf"(?<!\w)(?:{'|'.join(map(as_pattern, longest_first))})\b")
