"""The things that a query's phrases and quantifiers stand for in one world.

`asked` is the thing that stands, for the moment, in the place of a query's `?`.
"""

from dataclasses import replace

from physicsformer.query.execute.history import History
from physicsformer.query.language.refusal import Refusal
from physicsformer.query.language.syntax import Fact, Things
from physicsformer.query.names.matcher import VIEW, Thing

ANY = Things((), "any")
OBJECTS = ("object",)
# What may follow each verb. A fixed body and a region may share a name, and then the first kind is meant.
KINDS = {
    "hit": ("object", "fixed", "region"),
    "enter": ("region", "fixed", "object"),
    "leave": ("region", "fixed"),
    "stick": ("object", "fixed"),
    "touching": ("object", "fixed", "region"),
    "inside": ("region",),
    "closest": ("object", "region", "fixed"),
}


def others_of(fact: Fact, history: History, asked: Thing | None = None) -> tuple[Thing, ...]:
    return members(fact.other, KINDS.get(fact.verb, OBJECTS), history, asked) if fact.other else ()


def members(things: Things, kinds: tuple[str, ...], history: History, asked: Thing | None = None) -> tuple[Thing, ...]:
    return tuple(dict.fromkeys(thing for clause in clauses(things, kinds, history, asked) for thing in clause))


def clauses(
    things: Things, kinds: tuple[str, ...], history: History, asked: Thing | None = None
) -> list[tuple[Thing, ...]]:
    """Groups, of each of which some member must do: "A or B" is one group, and "A and B" two."""
    names = history.names
    groups: list[tuple[Thing, ...]]
    things = replace(things, quantifier="") if things.quantifier == "only" else things
    if things.quantifier == "?" and asked:
        return [(asked,)]
    if things.quantifier == "scene":
        groups = [(VIEW,)]
    elif things.phrases:
        groups = [names.find(phrase, kinds, any_number=bool(things.quantifier)) for phrase in things.phrases]
    else:
        groups = [history.present if kinds[0] == "object" else names.regions or (VIEW,)]
    if (VIEW,) in groups and not names.bounds:
        raise Refusal("the scene has no edge to enter or leave by; give its `bounds` in a scene file")
    everything = tuple(thing for group in groups for thing in group)
    if things.quantifier == "all":
        return [(thing,) for thing in everything if thing.kind != "object" or thing in history.present]
    return groups if things.joint == "and" and not things.quantifier else [everything]
