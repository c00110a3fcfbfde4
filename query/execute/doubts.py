"""Refusing what cannot be known: the engine says of which objects, and from when on, a world is only a guess."""

import math
from contextlib import suppress

from physicsformer.mechanics.worlds.world import Doubt
from physicsformer.query.execute import happenings
from physicsformer.query.execute.groups import KINDS, members
from physicsformer.query.execute.history import History
from physicsformer.query.execute.scenario import Scenario
from physicsformer.query.language.refusal import Refusal
from physicsformer.query.language.syntax import Fact, Gauge, Quantity, Query, Things, parts_of
from physicsformer.query.language.words import ACCOUNTS, HAPPENINGS

LOOKS = {"mass", "radius", "diameter", "where"}  # one frame or the scene file is enough for these


def check(scenario: Scenario, sample: int) -> list[str]:
    """It refuses where the answer turns on a doubt, and gives the reasons of those that only bear on an account."""
    query, warnings = scenario.query, []
    for history in (each for witness, each in scenario.histories.items() if witness.sample == sample):
        for doubt in history.world.doubts:
            if _bears_on(doubt, query, history):
                if query.ask not in ACCOUNTS or any(things.phrases for things in parts_of(query.about, Things)):
                    raise Refusal(doubt.reason)
                warnings.append(doubt.reason)
    return list(dict.fromkeys(warnings))


def _bears_on(doubt: Doubt, query: Query, history: History) -> bool:
    facts, groups = list(parts_of(query.about, Fact)), list(parts_of(query.about, Things))
    measures = {gauge.measure for gauge in parts_of(query.about, Gauge)}
    is_of_looks = groups and measures <= LOOKS and all(fact.verb == "exist" for fact in facts)
    if is_of_looks and query.ask not in ACCOUNTS and not (history.is_future or history.is_edited):
        return False
    named = [things for things in groups if things.phrases]
    objects = {
        each.number for things in named for each in members(things, KINDS["hit"], history) if each.kind == "object"
    }
    is_open = len(named) < len(groups) or not groups
    if len(doubt.objects) == 2:
        of_hits = query.ask in ACCOUNTS or any(fact.verb in (*happenings.IMPACTS, "touching") for fact in facts)
        return of_hits and (objects >= set(doubt.objects) or (is_open and objects <= set(doubt.objects)))
    if not (objects.intersection(doubt.objects) or (is_open and not objects)):
        return False
    return doubt.since == -math.inf or (not history.motion.fitted and _settled_at(query, history) > doubt.since)


def _settled_at(query: Query, history: History) -> float:
    """By when the answer is known: at the event that bears it out, or at the moment that is asked about."""
    about = query.about
    with suppress(happenings.FalsePremise):
        is_event = isinstance(about, Fact) and about.verb in HAPPENINGS and about.ordinal != "last"
        if isinstance(about, Fact) and is_event and query.ask in ("whether", "when", "why"):
            for each in happenings.occurrences(about, history)[about.again :]:
                return each.time - 1e-6
        if isinstance(about, Fact | Quantity) and about.moment and about.moment.relation != "after":
            return happenings.time_of(about.moment, history) - 1e-6
    return history.end
