"""Whether a fact holds in one world.

`asked` is the thing that stands, for the moment, in the place of a query's `?`.
"""

import math
from dataclasses import replace

import numpy as np

from physicsformer.query.execute import quantities
from physicsformer.query.execute.groups import ANY, KINDS, OBJECTS, clauses, members, others_of
from physicsformer.query.execute.happenings import happened_before, in_time, matching, ranked, steps_of
from physicsformer.query.execute.history import History
from physicsformer.query.language.syntax import Fact, Moment, Quantity, Things
from physicsformer.query.language.words import COMPARISONS, EXTREMES, HAPPENINGS
from physicsformer.query.names.matcher import Thing

ALIKE = 0.03  # of two values that differ by a smaller share, neither is the greater
TOUCHING = 0.1  # of an object's radius
LESSER = ("lighter", "slower", "least heavy", "least fast", "closest", "least")


def is_true(fact: Fact, history: History, asked: Thing | None = None) -> bool:
    subjects = clauses(fact.subject, OBJECTS, history, asked)
    others = clauses(fact.other, KINDS.get(fact.verb, OBJECTS), history, asked) if fact.other else [()]
    if besides(fact, history, asked):
        return False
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


def besides(fact: Fact, history: History, asked: Thing | None = None) -> list[Fact]:
    """Where it says `only`: the same of each other thing, as far as that is true too."""
    side = next((side for side in ("subject", "other") if (getattr(fact, side) or ANY).quantifier == "only"), None)
    if side is None:
        return []
    names, subjects = history.names, members(fact.subject, OBJECTS, history, asked)
    own = subjects if side == "subject" else others_of(fact, history, asked)
    spoken = {*own, *(subjects if side == "other" and fact.subject.quantifier != "any" else ())}
    spoken.update(others_of(fact, history, asked) if fact.other and fact.other.quantifier != "any" else ())
    rivals = [each for each in (*history.present, *names.fixed, *names.regions) if own and each.kind == own[0].kind]
    rest = dict.fromkeys(names.name(each) for each in rivals if each not in spoken)
    claims = (replace(fact, **{side: Things((name,))}) for name in rest)  # type: ignore[arg-type]
    return [claim for claim in claims if is_true(claim, history, asked)]


def _is_so(fact: Fact, subjects: tuple[Thing, ...], others: tuple[Thing, ...], history: History) -> bool:
    """Of some subject and some other."""
    if fact.verb not in HAPPENINGS:
        return any(_is_state(fact, subject, others, history) for subject in subjects)
    found = in_time(fact.moment, matching(fact, subjects, others, history), history)
    if fact.ordinal:
        return any(each.is_same(other) for each in ranked(fact, history) for other in found)
    return len(found) > (fact.again and not happened_before(fact, history))


def _is_state(fact: Fact, subject: Thing, others: tuple[Thing, ...], history: History) -> bool:
    if fact.verb in (*COMPARISONS, *EXTREMES):
        extreme = fact.verb in EXTREMES
        field = replace(fact.subject, quantifier="any") if fact.subject.quantifier == "?" else ANY
        rivals = members(field, OBJECTS, history) if extreme else others
        rivals = tuple(rival for rival in rivals if rival != subject and not (extreme and rival in others))
        sign = -1 if fact.verb in LESSER else 1
        own = sign * compared(fact, subject, history)
        theirs = [sign * compared(fact, rival, history) for rival in rivals]
        if extreme:
            return not math.isnan(own) and not any(own < value for value in theirs)
        return any(own > value + ALIKE * abs(value) for value in theirs)
    steps = range(len(history.world.times))[steps_of(fact.moment, history)]
    moving = history.world.moving[steps, subject.number]
    if fact.verb == "moving":
        return bool(moving.any())
    last = steps[-1] if fact.moment or history.is_future else history.step(history.names.scene.duration)
    if fact.verb == "inside":
        return any(history.is_inside(subject, other, last) for other in others)
    if fact.verb == "touching":
        return any(history.touches(subject, other, last, TOUCHING) for other in others if other != subject)
    if fact.verb == "exist" and fact.moment is None:
        return subject in history.present
    return any(history.is_there(subject, step) for step in steps) and (fact.verb == "exist" or not moving.any())


def compared(fact: Fact, thing: Thing, history: History) -> float:
    """What a comparison compares. With no moment it is the top speed, or the nearest approach."""
    if (key := (fact.verb, fact.gauge, fact.other, fact.moment, thing)) not in history.compared:
        history.compared[key] = _compared(fact, thing, history)
    return history.compared[key]


def _compared(fact: Fact, thing: Thing, history: History) -> float:
    if gauge := fact.gauge:
        moment = fact.moment or (Moment("at", "start") if gauge.measure == "where" and not gauge.summary else None)
        if gauge.measure == "where" and not gauge.axis:
            gauge = replace(gauge, axis="x")
        if gauge.measure == "height" and not (moment or gauge.summary):
            gauge = replace(gauge, summary="greatest" if fact.verb == "most" else "least")
        return quantities.take(Quantity(gauge, Things((history.names.name(thing),)), None, moment), history).value.real
    if fact.verb in ("heavier", "lighter", "heaviest", "least heavy"):
        return float(history.world.masses[thing.number])
    steps = steps_of(fact.moment, history)
    if fact.verb != "closest":
        speeds = history.speeds[steps, thing.number]
        at_rest = history.world.in_view[steps, thing.number] & ~history.world.moving[steps, thing.number]
        return float(np.fmax.reduce(speeds * ~at_rest))
    gaps = [history.gaps(thing, other)[steps] for other in others_of(fact, history) if other != thing]
    return float(np.fmin.reduce(gaps, axis=None, initial=math.nan))
