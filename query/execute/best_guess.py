"""A best guess, for CLEVRER's open questions. They say that their object exists, and a refusal would score nothing."""

from dataclasses import replace
from typing import Any

import numpy as np

from physicsformer.query.execute import happenings, values
from physicsformer.query.execute.groups import OBJECTS, others_of
from physicsformer.query.execute.history import History
from physicsformer.query.execute.votes import Finding
from physicsformer.query.language.syntax import Fact
from physicsformer.query.language.words import ATTRIBUTES, ORDINALS
from physicsformer.query.names.matcher import VIEW, Thing


def guessed(finding: Finding) -> Finding:
    """Where no object or several fit a question on one, the object that comes nearest to fitting."""
    scenario, value = finding.scenario, finding.value
    ask, fact = scenario.query.ask, scenario.query.about
    if ask not in ("who", *ATTRIBUTES) or not isinstance(fact, Fact) or (value is not None and len(value) == 1):
        return finding
    history = scenario.history(finding.sample)
    fitting = (
        values.selected(fact, scenario, finding.sample) if value else values.candidates(fact, scenario, finding.sample)
    )
    nearest = (thing for phrase in fact.subject.phrases for thing in history.names.find(phrase, OBJECTS, one=True))
    ranked = sorted(fitting or tuple(nearest) or history.present, key=lambda thing: -_fit(fact, thing, history))
    if fact.ordinal and fact.ordinal != "last" and fact.verb == "enter":
        ranked = ranked[: ORDINALS.index(fact.ordinal) + 1][::-1]
    best: Any = ranked[0] if ask == "who" else getattr(scenario.scene.bodies[ranked[0].number], ask)
    return replace(finding, value=(best,), probability=scenario.scene.conventions.guess_accuracy or 0.0)


def _fit(fact: Fact, thing: Thing, history: History) -> float:
    in_view = history.world.in_view[:, thing.number]
    if fact.verb in ("moving", "still"):
        steps = happenings.steps_of(fact.moment, history)
        speed = float(np.nan_to_num(history.speeds[steps, thing.number]).max())
        return (speed if fact.verb == "moving" else -speed) - 100 * (not in_view[steps].any())
    others = [other for other in others_of(fact, history) if other != thing]
    if others == [VIEW]:  # how long it was out of view at that end of the clip, and else how near the edge
        end = 0 if fact.verb == "enter" else -1
        return float(in_view[:: end or 1].argmax() - np.nan_to_num(history.gaps(thing, VIEW)[end]))
    return -min((history.nearest(thing, other)[0] for other in others), default=0.0)
