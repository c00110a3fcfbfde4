"""When something happens in one world, and the times that a query's moments stand for.

`asked` is the thing that stands, for the moment, in the place of a query's `?`.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from physicsformer.query.execute import derived, probes
from physicsformer.query.execute.groups import ANY, OBJECTS, members, others_of
from physicsformer.query.execute.history import History, Occurrence
from physicsformer.query.language import amounts
from physicsformer.query.language.refusal import Refusal
from physicsformer.query.language.syntax import Fact, Moment, Offset, Quantity, Time
from physicsformer.query.language.words import ORDINALS, Ordinal
from physicsformer.query.names.matcher import VIEW, Thing

T = TypeVar("T")

IMPACTS = ("hit", "push", "bounce", "land", "stick")
NEAR_IN_TIME = 0.1  # seconds within which two times agree


class FalsePremise(Exception):
    """The query counts on an event that this world lacks."""

    def __init__(self, fact: Fact) -> None:
        self.fact = fact


def occurrences(fact: Fact, history: History, asked: Thing | None = None) -> list[Occurrence]:
    """Each time that the happening takes place, or with an ordinal that one time."""
    subjects, others = members(fact.subject, OBJECTS, history, asked), others_of(fact, history, asked)
    return nth(fact.ordinal, in_time(fact.moment, matching(fact, subjects, others, history), history))


def matching(fact: Fact, subjects: Sequence[Thing], others: Sequence[Thing], history: History) -> list[Occurrence]:
    """To hit a region is to enter it, and to go into a fixed body or an object is to hit it."""
    verbs, found = ("hit", "enter") if fact.verb in ("hit", "enter") else (fact.verb,), []
    for each in derived.candidates(fact, subjects, others, history):
        if each.verb in verbs and history.counts(each):
            sides = (each, each.turned()) if each.verb != "push" and len(each.objects) == 2 else (each,)
            found += [s for s in sides if s.subject in subjects and (not fact.other or s.other in others)][:1]
    return found


def ranked(fact: Fact, history: History) -> list[Occurrence]:
    """The first, or the like, among its rivals: of the things that A hit, or else of the objects that did so."""
    asks_other = fact.other is not None and fact.other.quantifier == "?"
    others = others_of(fact, history)
    names_objects = fact.subject.quantifier != "?" and bool(others) and all(each.kind == "object" for each in others)
    if "?" not in (fact.subject.quantifier, (fact.other or ANY).quantifier):
        if fact.verb in ("bounce", "reverse"):  # "a second time"
            return occurrences(fact, history)
        fact = replace(fact, other=ANY) if names_objects else replace(fact, subject=ANY)
    found = occurrences(replace(fact, ordinal=None), history)
    if fact.ordinal != "last":
        by_other = asks_other or names_objects or fact.other == ANY
        firsts = {(each.subject, by_other and each.other): each for each in reversed(found)}
        found = sorted(firsts.values(), key=lambda each: each[:3])
    return nth(fact.ordinal, found)


def nth(ordinal: Ordinal | None, found: list[T]) -> list[T]:
    if ordinal is None:
        return found
    return found[-1:] if ordinal == "last" else found[ORDINALS.index(ordinal) :][:1]


def in_time(moment: Moment | None, found: list[Occurrence], history: History) -> list[Occurrence]:
    if moment is None:
        return found
    time = time_of(moment, history)
    if moment.relation == "at":
        return [each for each in found if abs(each.time - time) <= max(NEAR_IN_TIME, history.just)]
    start, end = (-math.inf, time) if moment.relation == "before" else (time, until_of(moment, history))
    return [each for each in found if start < each.time < end]


def time_of(moment: Moment, history: History) -> float:
    """In a question on the future, `end` is as far as it looks. Otherwise it is the clip's own."""
    is_clips_end = moment.time == "end" and moment.relation == "after"
    return history.names.scene.duration if is_clips_end else instant(moment.time, history)


def until_of(moment: Moment, history: History) -> float:
    return instant(moment.until, history) if moment.until else math.inf


def instant(time: Time, history: History) -> float:
    """In a question on the future, seconds count from the clip's end."""
    scene = history.names.scene
    if isinstance(time, Fact):
        return event_of(time, history).time
    if isinstance(time, Quantity):
        probe = probes.probe(time.gauge, *probes.parties(time, history), history)
        if math.isnan(found := probes.peak(probe, time.gauge.summary, max(history.since, 0), history.end)[0]):
            raise FalsePremise(Fact(time.subject or ANY, "exist"))
        return found
    if isinstance(time, Offset):
        anchor = time_of(Moment(time.relation, time.time), history)
        return anchor + amounts.seconds(time.amount, scene) * (1 if time.relation == "after" else -1)
    if time in ("start", "end"):
        return 0.0 if time == "start" else history.end if history.is_future else scene.duration
    return amounts.seconds(time, scene) + (history.is_future and not amounts.names_a_frame(time)) * scene.duration


def event_of(fact: Fact, history: History, leeway: float = 0.0) -> Occurrence:
    """The occurrence that `fact` speaks of as known: the first, unless it says another.

    One that was not seen is supposed, if it came within `leeway` of happening.
    """
    if found := occurrences(fact, history) or occurrences(fact, history.whole):
        return found[0]
    subjects, others = members(fact.subject, OBJECTS, history), others_of(fact, history)
    if len(subjects) == len(others) == 1 and fact.verb in ("hit", "enter", "leave"):
        gap, time = history.nearest(subjects[0], others[0])
        if others == (VIEW,):
            time = 0.0 if fact.verb == "enter" else history.names.scene.duration
            gap = history.gaps(subjects[0], VIEW)[history.step(time)]
        if history.names.guessing or gap < leeway:
            return Occurrence(time, fact.verb, subjects[0], others[0])
    raise FalsePremise(fact)


def time_when(about: Fact | Quantity, history: History) -> float:
    if isinstance(about, Quantity):
        return instant(about, history)
    if about.never:
        raise Refusal("what never happens has no time")
    if about.again and not about.ordinal and not happened_before(about, history):
        about = replace(about, ordinal="second")
    if found := occurrences(about, history):
        return found[0].time
    raise FalsePremise(about)


def happened_before(fact: Fact, history: History) -> bool:
    """In the clip, where the question is on the future. Then once more is "again"."""
    earlier = occurrences(replace(fact, moment=None, ordinal=None), history.whole) if history.is_future else []
    return any(not history.counts(each) for each in earlier)


def steps_of(moment: Moment | None, history: History, of_motion: bool = True) -> slice:
    """A state before or after an event is that just before or after it. The motion at a hit is that which led to it."""
    if moment is None:
        return history.steps
    time = time_of(moment, history)
    if isinstance(moment.time, Fact):
        side = {"before": -1, "at": -(of_motion and moment.time.verb in IMPACTS), "after": 1}[moment.relation]
        time += side * (history.just + history.lasting(event_of(moment.time, history)) / 2)
    first = history.step(time)
    return slice(first, max(first, history.step(until_of(moment, history)) if moment.until else 0) + 1)
