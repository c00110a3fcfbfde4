"""Whether a fact holds in one world.

`asked` is the thing that stands, for the moment, in the place of a query's `?`.
"""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from physicsformer.mechanics.worlds.world import World
from physicsformer.query.execute.groups import ANY, KINDS, OBJECTS, clauses, members, others_of
from physicsformer.query.execute.history import History, Occurrence
from physicsformer.query.language import amounts
from physicsformer.query.language.refusal import Refusal
from physicsformer.query.language.syntax import Fact, Moment, Query
from physicsformer.query.language.words import COMPARISONS, EXTREMES, HAPPENINGS, ORDINALS
from physicsformer.query.names.matcher import VIEW, Names, Thing

ALIKE = 0.03  # of two masses or speeds that differ by a smaller share, neither is the greater


class FalsePremise(Exception):
    """The query counts on an event that this world lacks."""

    def __init__(self, fact: Fact) -> None:
        self.fact = fact


def holds(query: Query, world: World, names: Names) -> bool:
    """Whether a yes/no query's fact is true of `world`, which already has the query's edits."""
    try:
        return is_true(_goal(query), _history(query, world, names))
    except FalsePremise:
        return False


def shortfall(query: Query, world: World, names: Names) -> float:
    """How far a meeting that `query` wants is from happening, in the user's units; 0 if it holds, and else positive."""
    fact, history = _goal(query), _history(query, world, names)
    if holds(query, world, names):
        return 0.0
    least = history.radius(names.objects[0]) / 100
    if fact.never or fact.other is None or fact.verb not in ("hit", "enter", "inside", "push", "leave"):
        return least
    subjects, others = members(fact.subject, OBJECTS, history), others_of(fact, history)
    gaps = [history.nearest(subject, other)[0] for subject in subjects for other in others if other != subject]
    return max(min(gaps, default=math.inf), least)


def _goal(query: Query) -> Fact:
    if query.ask != "whether" or not isinstance(query.about, Fact):
        raise Refusal(
            f"a goal is something that happens or does not, such as 'A goes into the goal', and not `{query}`"
        )
    return query.about


def _history(query: Query, world: World, names: Names) -> History:
    return History(names, world, since=names.scene.duration if query.setting.next else -math.inf)


def is_true(fact: Fact, history: History, asked: Thing | None = None) -> bool:
    subjects = clauses(fact.subject, OBJECTS, history, asked)
    others = clauses(fact.other, KINDS.get(fact.verb, OBJECTS), history, asked) if fact.other else [()]
    if fact.never:
        # "Never B and C" is neither, but "never all" is only not all.
        joined = any if fact.other is None or fact.other.quantifier != "all" else all
        return all(
            any(
                not joined(_is_so(fact, (subject,), other, history) for other in others if other != (subject,))
                for subject in subject_group
                if others != [(subject,)]
            )
            for subject_group in subjects
        )
    pairs = [(subject, other) for subject in subjects for other in others if subject != other or len(other) != 1]
    return bool(pairs) and all(_is_so(fact, subject, other, history) for subject, other in pairs)


def _is_so(fact: Fact, subjects: tuple[Thing, ...], others: tuple[Thing, ...], history: History) -> bool:
    """Of some subject and some other."""
    if fact.verb not in HAPPENINGS:
        return any(_is_state(fact, subject, others, history) for subject in subjects)
    found = _in_time(fact, _matching(fact.verb, subjects, others, history), history)
    if fact.ordinal:
        return any(each.is_same(other) for each in ranked(fact, history) for other in found)
    return len(found) > fact.again


def ranked(fact: Fact, history: History) -> list[Occurrence]:
    """The first, or the like, among its rivals: of the things that A hit, or else of the objects that did so."""
    asks_other = fact.other is not None and fact.other.quantifier == "?"
    others = others_of(fact, history)
    names_objects = fact.subject.quantifier != "?" and bool(others) and all(each.kind == "object" for each in others)
    if "?" not in (fact.subject.quantifier, (fact.other or ANY).quantifier):
        fact = replace(fact, other=ANY) if names_objects else replace(fact, subject=ANY)
    found = occurrences(replace(fact, ordinal=None), history)
    if fact.ordinal != "last":
        by_other = asks_other or names_objects or fact.other == ANY
        found = sorted({(each.subject, by_other and each.other): each for each in reversed(found)}.values())
    return _nth(fact, found)


def occurrences(fact: Fact, history: History, asked: Thing | None = None) -> list[Occurrence]:
    """Each time that the happening takes place, or with an ordinal that one time."""
    found = _matching(
        fact.verb, members(fact.subject, OBJECTS, history, asked), others_of(fact, history, asked), history
    )
    return _nth(fact, _in_time(fact, found, history))


def _nth(fact: Fact, found: list[Occurrence]) -> list[Occurrence]:
    if fact.ordinal is None:
        return found
    return found[-1:] if fact.ordinal == "last" else found[ORDINALS.index(fact.ordinal) :][:1]


def _matching(verb: str, subjects: Iterable[Thing], others: tuple[Thing, ...], history: History) -> list[Occurrence]:
    """To hit a region is to enter it, and to go into a fixed body or an object is to hit it."""
    verbs, found = ("hit", "enter") if verb in ("hit", "enter") else (verb,), []
    for each in history.candidates(verb, others):
        if each.verb in verbs and history.counts(each):
            sides = (each, each.turned()) if each.is_collision else (each,)
            found += [s for s in sides if s.subject in subjects and (s.other is None or s.other in others)][:1]
    return found


def _in_time(fact: Fact, found: list[Occurrence], history: History) -> list[Occurrence]:
    if fact.moment is None:
        return found
    time = time_of(fact.moment, history)
    return [each for each in found if (each.time < time if fact.moment.relation == "before" else each.time > time)]


def time_of(moment: Moment, history: History) -> float:
    """In a question on the future, seconds count from the clip's end. Otherwise `end` is the clip's own."""
    scene = history.names.scene
    if isinstance(moment.time, Fact):
        return event_of(moment.time, history).time
    if moment.time == "start":
        return 0.0
    if moment.time == "end":
        return float(history.world.times[-1]) if history.is_future and moment.relation != "after" else scene.duration
    relative = history.is_future and not amounts.names_a_frame(moment.time)
    return amounts.seconds(moment.time, scene) + relative * scene.duration


def event_of(fact: Fact, history: History, leeway: float = 0.0) -> Occurrence:
    """The occurrence that `fact` speaks of as known: the first, unless it says another.

    One that was not seen is supposed, if it came within `leeway` of happening.
    """
    if found := occurrences(fact, history) or occurrences(fact, History(history.names, history.world)):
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


def step_of(moment: Moment, history: History, of_motion: bool = True) -> int:
    """A state before or after an event is that just before or after it. The motion at a hit is that which led to it."""
    if not isinstance(moment.time, Fact):
        return history.step(time_of(moment, history))
    side = {"before": -1, "at": -(of_motion and moment.time.verb in ("hit", "push")), "after": 1}[moment.relation]
    return history.step(time_of(moment, history) + side * history.just)


def _is_state(fact: Fact, subject: Thing, others: tuple[Thing, ...], history: History) -> bool:
    if fact.verb in (*COMPARISONS, *EXTREMES):
        extreme = fact.verb in EXTREMES
        field = replace(fact.subject, quantifier="any") if fact.subject.quantifier == "?" else ANY
        rivals = members(field, OBJECTS, history) if extreme else others
        rivals = tuple(rival for rival in rivals if rival != subject and not (extreme and rival in others))
        sign = -1 if fact.verb in ("lighter", "slower", "least heavy", "least fast", "closest") else 1
        own = sign * quantity(fact, subject, history)
        theirs = [sign * quantity(fact, rival, history) for rival in rivals]
        if extreme:
            return not math.isnan(own) and not any(own < value for value in theirs)
        return any(own > value + ALIKE * abs(value) for value in theirs)
    steps = [step_of(fact.moment, history)] if fact.moment else range(len(history.world.times))[history.steps]
    moving = history.world.moving[steps, subject.number]
    if fact.verb == "moving":
        return bool(moving.any())
    if fact.verb == "inside":
        last = steps[-1] if fact.moment or history.is_future else history.step(history.names.scene.duration)
        return any(history.is_inside(subject, other, last) for other in others)
    if fact.verb == "exist" and fact.moment is None:
        return subject in history.present
    return any(history.is_there(subject, step) for step in steps) and (fact.verb == "exist" or not moving.any())


def quantity(fact: Fact, thing: Thing, history: History) -> float:
    """What a comparison compares. With no moment it is the top speed, or the nearest approach."""
    if fact.verb in ("heavier", "lighter", "heaviest", "least heavy"):
        return float(history.world.masses[thing.number])
    steps = slice(step := step_of(fact.moment, history), step + 1) if fact.moment else history.steps
    if fact.verb != "closest":
        speeds = history.speeds[steps, thing.number]
        at_rest = history.world.in_view[steps, thing.number] & ~history.world.moving[steps, thing.number]
        return float(np.fmax.reduce(speeds * ~at_rest))
    gaps = [history.gaps(thing, other)[steps] for other in others_of(fact, history) if other != thing]
    return float(np.fmin.reduce(gaps, axis=None, initial=math.nan))
