"""What "cause", "enable", "prevent" and the like mean under each of a scene's conventions."""

from dataclasses import replace

import numpy as np

from physicsformer.data.scene import Scene
from physicsformer.query.execute.derived import story
from physicsformer.query.execute.facts import is_true
from physicsformer.query.execute.groups import ANY, OBJECTS, members
from physicsformer.query.execute.happenings import FalsePremise, event_of, occurrences
from physicsformer.query.execute.history import History, Occurrence
from physicsformer.query.execute.scenario import Scenario
from physicsformer.query.language.syntax import Causation, Fact, Things
from physicsformer.query.language.words import HAPPENINGS
from physicsformer.query.names.matcher import VIEW, Thing


def is_cause(claim: Causation, scenario: Scenario, sample: int, asked: Thing | None = None) -> bool:
    history, conventions = scenario.history(sample), scenario.scene.conventions
    cause, effect = as_presence(claim.cause), as_happening(claim.effect)
    if not suits(claim, history, asked):
        return False
    if isinstance(cause, Fact):
        # No world lacks just one event, so an event is a cause by being in the chain that leads to the effect.
        if claim.relation != "prevent" and not effect.never:
            chain = ancestors(effect_of(effect, history, asked), history)
            return any(each.is_same(link) for each in occurrences(cause, history, asked) for link in chain)
        if not is_true(cause, history, asked):
            return False
        affected = members(effect.subject, OBJECTS, history, asked)
        cause = (
            cause.other
            if cause.other and members(cause.subject, OBJECTS, history, asked) == affected
            else cause.subject
        )
    causes = members(cause, OBJECTS, history, asked)
    every = all if cause.joint == "and" and len(cause.phrases) > 1 and not cause.quantifier else any
    if claim.relation == "prevent":
        if is_true(effect, scenario.history(sample, runs_on=True), asked):
            return False
        return every(is_true(effect, scenario.history(sample, thing), asked) for thing in causes)
    if conventions.cause_is_chain and effect.verb in HAPPENINGS and not effect.never:
        event = effect_of(effect, history, asked)
        involved = event.objects.union(*(link.objects for link in ancestors(event, history)))
        return every(thing in involved for thing in causes)
    if not is_true(effect, history, asked):
        return False
    return every(not is_true(effect, scenario.history(sample, thing), asked) for thing in causes)


def as_presence(cause: Things | Fact) -> Things | Fact:
    """An object's being there, or its entrance, is a cause when the object is."""
    if isinstance(cause, Fact) and (
        cause.verb == "exist" or (cause.verb, cause.other) == ("enter", Things((), "scene"))
    ):
        return cause.subject
    return cause


def as_happening(effect: Fact) -> Fact:
    """What made an object move is what made it start."""
    return replace(effect, verb="start", moment=None) if effect.verb == "moving" else effect


def effect_of(effect: Fact, history: History, asked: Thing | None = None) -> Occurrence:
    effect = replace(effect, verb="stop", ordinal="last", moment=None) if effect.verb == "still" else effect
    if asked is None or "?" not in (effect.subject.quantifier, (effect.other or ANY).quantifier):
        scene = history.names.scene
        return event_of(
            effect, history, scene.conventions.near_miss * scene.scale * (scene.view in ("clevrer", "masks"))
        )
    if found := occurrences(effect, history, asked):
        return found[0]
    raise FalsePremise(effect)


def ancestors(event: Occurrence, history: History) -> list[Occurrence]:
    """The collisions that lead up to `event`, in order. Each one's parents are the earlier ones of its two objects."""
    # A start is noticed about when the hit behind it is, and CLEVRER counts all of an object's events for its exit.
    is_exit = (event.verb, event.other) == ("leave", VIEW) and history.names.scene.conventions.cause_is_chain
    slack = float("inf") if is_exit else history.just * (event.verb in ("start", "stop", "push"))
    reached, chain = dict.fromkeys(event.objects, event.time + slack), list[Occurrence]()
    for each in reversed(history.collisions):
        if any(
            each.time - history.lasting(each) / 2 < reached.get(thing, -1) for thing in each.objects
        ) and not each.is_same(event):
            chain.append(each)
            reached = dict.fromkeys(each.objects, each.time) | reached
    return chain[::-1]


def descendants(sources: frozenset[Thing], time: float, history: History) -> list[Occurrence]:
    """What happens to `sources` after `time`, and to whatever they go on to touch."""
    reached, found = dict.fromkeys(sources, time), []
    for each in story(history):
        slack = history.just * (each.verb == "start")
        if any(each.time + slack > reached.get(thing, float("inf")) for thing in each.objects) and history.counts(each):
            found.append(each)
            reached = dict.fromkeys(each.objects, each.time) | reached
    return found


def suits(claim: Causation, history: History, asked: Thing | None) -> bool:
    """CRAFT "causes" what starts at rest to do something, and "enables" or "prevents" what starts moving."""
    if not history.names.scene.conventions.thrown or claim.relation in ("needed", "responsible"):
        return True
    affected = members(claim.effect.subject, OBJECTS, history, asked)
    return any(_is_thrown(thing, history.names.scene) for thing in affected) != (claim.relation == "cause")


def _is_thrown(thing: Thing, scene: Scene) -> bool:
    """What is dropped starts at rest. So does what an overlap lifts, or nudges for a frame."""
    steps = np.diff(scene.tracks[:3, thing.number], axis=0) * scene.scale / np.diff(scene.frame_times[:3])[:, None]
    sideways, down = scene.conventions.thrown or (0, 0)
    return bool(len(steps)) and bool(np.abs(steps[:, 0]).min() > sideways or steps[0, 1] < -down)
