"""The events that an open question asks for: what happened, why, what came of something, and what changes."""

import math
from collections.abc import Hashable

from physicsformer.query.execute import causes, facts, happenings
from physicsformer.query.execute.derived import story
from physicsformer.query.execute.groups import ANY, OBJECTS, members, others_of
from physicsformer.query.execute.happenings import FalsePremise
from physicsformer.query.execute.history import History, Occurrence
from physicsformer.query.execute.scenario import Scenario
from physicsformer.query.language.syntax import Fact, Topic

FEW = 6  # events


def account(scenario: Scenario, sample: int) -> list[Occurrence]:
    ask, about, history = scenario.query.ask, scenario.query.about, scenario.history(sample)
    if ask == "changes":
        return changes(scenario, sample)
    if ask == "why" and isinstance(about, Fact):
        return _reasons(about, history)
    if ask == "effects" and isinstance(about, Fact | Topic):
        cause = causes.as_presence(about) if isinstance(about, Fact) else about.subject or ANY
        if isinstance(cause, Fact):
            event = happenings.event_of(cause, history)
            return causes.descendants(event.objects, event.time, history)
        sources = frozenset(members(cause, OBJECTS, history))
        return [each for each in causes.descendants(sources, -math.inf, history) if each.objects != sources]
    topic = about if isinstance(about, Topic) else Topic()
    subjects = members(topic.subject or ANY, OBJECTS, history)
    found = [each for each in story(history) if history.counts(each) and each.objects.intersection(subjects)]
    found = happenings.in_time(topic.moment, found, history)
    collisions = [each for each in found if each.is_collision]
    return happenings.nth(topic.ordinal, collisions if ask == "collisions" or (topic.ordinal and collisions) else found)


def changes(scenario: Scenario, sample: int) -> list[Occurrence]:
    """What is lost in the query's world, and what is new there."""
    worlds = scenario.unedited(sample), scenario.history(sample)
    before, after = (list(filter(each.counts, story(each))) for each in worlds)
    return sorted(_missing(before, after) + _missing(after, before), key=lambda each: each.time)


def _reasons(effect: Fact, history: History) -> list[Occurrence]:
    """The chain that leads to an event; or for one that did not happen, what befell its objects instead."""
    if effect.never or effect.verb in ("moving", "still"):
        if not facts.is_true(effect, history):
            raise FalsePremise(effect)
        if effect.never or not happenings.occurrences(
            Fact(effect.subject, "start" if effect.verb == "moving" else "stop"), history
        ):
            involved = {*members(effect.subject, OBJECTS, history), *others_of(effect, history)}
            return [
                each for each in history.collisions if history.counts(each) and each.objects & involved
            ] * effect.never
    return causes.ancestors(causes.effect_of(causes.as_happening(effect), history), history)


def _missing(these: list[Occurrence], those: list[Occurrence]) -> list[Occurrence]:
    kept = set(map(outline_of, those)) | {None}
    return sorted({outline_of(each): each for each in reversed(these) if outline_of(each) not in kept}.values())


def salient(found: list[Occurrence]) -> list[Occurrence]:
    """A long account leaves out starts, stops and bounces off fixed bodies."""
    return (len(found) > FEW and list(filter(outline_of, found))) or found


def outline_of(occurrence: Occurrence) -> Hashable:
    """What sampled worlds must agree on: who collides, enters, leaves and topples, but not when, nor each bounce."""
    if occurrence.is_collision:
        return occurrence.objects
    return occurrence[1:] if occurrence.verb in ("enter", "leave", "topple") else None
