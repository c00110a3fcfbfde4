"""Putting names in the place of "it", "they", "the other" and "the one that hit the wall"."""

from dataclasses import replace
from typing import Any

from physicsformer.mechanics.identify.survey.surfaces import FLOORS
from physicsformer.mechanics.measures.surroundings import floor_of
from physicsformer.query.execute.changes import OF_THE_LAWS
from physicsformer.query.execute.constants import OF_THE_SCENE
from physicsformer.query.execute.quantities import CHANGES
from physicsformer.query.execute.scenario import Imagination, clip_of
from physicsformer.query.execute.votes import CEILING, run
from physicsformer.query.language import units
from physicsformer.query.language.paraphrase import Paraphrase, listed
from physicsformer.query.language.refusal import Refusal
from physicsformer.query.language.syntax import (
    Change,
    Contrast,
    Gauge,
    Quantity,
    Query,
    Setting,
    Things,
    parts_of,
    rewritten,
)
from physicsformer.query.names.matcher import Names, Thing

IT, ALL = Things((), "it"), Things((), "all")
ADDITIVE = ("momentum", "energy", "mechanical")


class Binding:
    """`last` is the query before, and `value` its answer. `probability` is that the deeds name the right objects."""

    def __init__(self, model: Imagination, names: Names, last: Query | None = None, value: Any = None) -> None:
        self.model, self.names, self.probability = model, names, 1.0
        chosen = [value] if isinstance(value, str) else value if isinstance(value, list) else []
        self.chosen = self._objects(Things(tuple(chosen))) if last and last.ask in ("who", "which") else []
        self.earlier = self.chosen or (self._objects(last.about) or self._objects(last.setting) if last else [])

    def bound(self, query: Query) -> Query:
        if any(FLOORS.intersection(things.phrases) for things in parts_of(query, Things)):
            query = rewritten(query, Things, self._with_floor)
        if not _is_open(query):
            return query
        query = _with_unit(self._completed(query))
        about = rewritten(query.about, Things, lambda things: self._things(things, query, self.earlier))
        query, spoken = replace(query, about=about), self.chosen or self._objects(about) or self.earlier
        setting, versus = rewritten(
            (query.setting, query.versus), Things, lambda each: self._things(each, query, spoken)
        )
        return _with_rival(replace(query, setting=setting, versus=versus), self.names)

    def _with_floor(self, things: Things) -> Things:
        """From the side, "the floor" is the lowest fixed body, whatever the scene calls it."""
        match, floor = self.names.match(" ".join(things.phrases)), floor_of(self.names.scene)
        is_unknown = floor and len(things.phrases) == 1 and things.phrases[0] in FLOORS and not (match and match.things)
        return replace(things, phrases=(floor.name,)) if floor and is_unknown else things

    def _completed(self, query: Query) -> Query:
        """With `it` where a measure or a change has no subject."""
        conserves = isinstance(query.about, Contrast) and query.about.test == "conserved"

        def of_quantity(own: Quantity) -> Quantity:
            own = replace(own, moment=rewritten(own.moment, Quantity, of_quantity))
            if own.subject and own.subject.phrases and self._is_place(own.subject):  # "the friction of the table"
                own = replace(own, subject=None, other=own.other or own.subject)
            if own.other and FLOORS.intersection(own.other.phrases) and not self._is_place(own.other):
                own = replace(own, other=None)
            is_total = own.gauge.measure in ADDITIVE and (conserves or own.gauge.summary in CHANGES)
            needs_none = own.gauge.measure in OF_THE_SCENE and not own.other
            return own if own.subject or needs_none else replace(own, subject=ALL if is_total else IT)

        def of_change(own: Change) -> Change:
            if own.quantity in OF_THE_LAWS:
                return replace(own, subject=None) if own.subject and self._is_place(own.subject) else own
            return own if own.subject else replace(own, subject=ALL if own.degree == "same" and not own.other else IT)

        return rewritten(rewritten(query, Quantity, of_quantity), Change, of_change)

    def _things(self, things: Things, query: Query, spoken: list[Thing]) -> Things:
        if things.deed:
            things = self._by_deed(things, query, spoken)
        if things.quantifier == "it":
            return self._named(spoken[:1] or [self._only_one(query)])
        if things.quantifier == "they":
            if len(spoken) > 1 or len(self.names.objects) == 2:
                return self._named(spoken if len(spoken) > 1 else list(self.names.objects))
            return Things((), "any") if sum(each == things for each in parts_of(query, Things)) > 1 else ALL
        if things.quantifier != "other":
            return things
        plain = rewritten(query.about, Things, lambda each: Things() if _says_other(each) else each)
        plain = rewritten(plain, Things, lambda each: self._things(each, query, spoken))
        taken = self._objects(plain) or self._objects(query.setting) or spoken[:1] or [self._only_one(query)]
        field = [each for phrase in things.phrases for each in self.names.find(phrase, ("object",), any_number=True)]
        if not (rest := [each for each in field or self.names.objects if each not in taken]):
            raise Refusal(f"there is no other {listed(list(things.phrases), 'or') or 'object'}")
        return replace(self._named(rest), joint="or")

    def _by_deed(self, things: Things, query: Query, spoken: list[Thing]) -> Things:
        """By what it did in the clip, or failing that in the query's own world."""
        deed = rewritten(things.deed, Things, lambda each: self._things(each, query, spoken))
        assert deed
        finding = run(Query("which", deed), self.model, self.names)
        if not finding.value and query.setting.next and not query.setting.edited:
            finding = run(Query("which", deed, Setting(next=True)), self.model, self.names)
        words, found = Paraphrase(self.names), list(finding.value or ())
        if not found:
            raise Refusal(f"in the clip, {words.fact(deed, 'no {one}')}")
        matches = [self.names.match(phrase) for phrase in deed.subject.phrases]
        if len(found) > 1 and not things.quantifier and not any(match and match.plural for match in matches):
            raise Refusal(f"{words.fact(deed, 'more than one {one}')}: {listed(list(map(words.thing, found)))}")
        self.probability *= finding.probability / CEILING
        return replace(self._named(found), quantifier=things.quantifier, joint="or" if len(found) > 1 else "and")

    def _only_one(self, query: Query) -> Thing:
        """The only object, the only one on a link, or the only one that moves."""
        names, named = self.names, self._objects(query.about)
        free = [each for each in names.objects if each not in named] or list(names.objects)
        linked = [each for each in free if any(link.body == each.number for link in names.scene.links)]
        if len(free) == 1 or len(linked) == 1:
            return (linked or free)[0]
        moving = clip_of(self.model, names).world.moving
        if len(movers := [each for each in free if moving[:, each.number].any()]) == 1:
            return movers[0]
        raise Refusal(f"say which object is meant; the scene has: {', '.join(map(names.name, names.objects))}")

    def _named(self, things: list[Thing]) -> Things:
        return Things(tuple(map(self.names.name, things)))

    def _objects(self, part: object) -> list[Thing]:
        """Those that it names one by one, in order."""
        groups = (things for things in parts_of(part, Things) if things.quantifier in ("", "only"))
        matches = (self.names.match(phrase) for things in groups for phrase in things.phrases)
        found = (match.things[0] for match in matches if match and len(match.things) == 1)
        return [thing for thing in dict.fromkeys(found) if thing.kind == "object"]

    def _is_place(self, things: Things) -> bool:
        matches = [self.names.match(phrase) for phrase in things.phrases]
        return bool(matches) and all(m and m.things and all(t.kind != "object" for t in m.things) for m in matches)


def _says_other(things: Things) -> bool:
    return any(each.quantifier == "other" for each in parts_of(things, Things))


def _is_open(query: Query) -> bool:
    if query.setting.changes or query.ask in ("measure", "difference", "ratio") or isinstance(query.about, Contrast):
        return True
    parts = parts_of(query, (Things, Quantity))  # type: ignore[arg-type,var-annotated]
    return any(isinstance(each, Quantity) or each.deed or each.quantifier in ("it", "they", "other") for each in parts)


def _with_unit(query: Query) -> Query:
    """The unit may say which measure is meant: a loss in per cent, or an amplitude in degrees."""
    about = query.about
    if query.ask != "measure" or not isinstance(about, Quantity):
        return query
    gauge = about.gauge
    if gauge.summary in ("gain", "loss") and units.is_percent(query.unit):
        gauge = replace(gauge, summary="relative gain" if gauge.summary == "gain" else "relative loss")
    if gauge.measure == "amplitude" and units.is_angular(query.unit):
        gauge = Gauge("angle", summary="greatest")
    return replace(query, about=replace(about, gauge=gauge))


def _with_rival(query: Query, names: Names) -> Query:
    """ "The same speed, A and B" compares the two; "the same momentum, all" is whether it is conserved."""
    contrast = query.about
    if not isinstance(contrast, Contrast) or not isinstance(own := contrast.number.about, Quantity) or not own.subject:
        return query
    if contrast.subject or contrast.moment or contrast.amount or contrast.test == "conserved" or query.setting.edited:
        return query
    pair = own.subject.phrases + (own.other.phrases if own.other else ())
    pair = tuple(map(names.name, names.objects)) if own.subject == ALL and own.gauge.measure not in ADDITIVE else pair
    if len(pair) == 2:
        number = replace(contrast.number, about=replace(own, subject=Things(pair[:1]), other=None))
        return replace(query, about=replace(contrast, number=number, subject=Things(pair[1:])))
    return replace(query, about=replace(contrast, test="conserved")) if contrast.test == "same" else query
