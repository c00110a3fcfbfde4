"""What a query comes to in one sampled world. None is the value of a question whose premise is false there."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from physicsformer.query.execute import causes, facts
from physicsformer.query.execute.accounts import ACCOUNTS, account, outline_of
from physicsformer.query.execute.facts import FalsePremise
from physicsformer.query.execute.groups import KINDS, OBJECTS, members
from physicsformer.query.execute.history import History
from physicsformer.query.execute.scenario import Scenario
from physicsformer.query.language.refusal import Refusal
from physicsformer.query.language.syntax import Causation, Fact, Moment, Quantity, Things, parts_of
from physicsformer.query.language.words import ATTRIBUTES
from physicsformer.query.names.matcher import Thing


def value_in(scenario: Scenario, sample: int) -> Hashable:
    ask, about = scenario.query.ask, scenario.query.about
    if scenario.has_variants and ask not in ("whether", "which", "count"):
        raise Refusal("each removal has its own answer to that; name one object, or ask a yes/no question")
    try:
        if isinstance(about, Quantity):
            return measure(about.gauge.measure, about, scenario.history(sample))
        if ask in ACCOUNTS:
            return frozenset(map(outline_of, account(scenario, sample))) - {None}
        assert isinstance(about, Fact | Causation)
        if ask == "whether":
            return is_so(about, scenario, sample)
        if ask in ("times", "when") and isinstance(about, Fact):
            history = scenario.history(sample)
            return len(facts.occurrences(about, history)) if ask == "times" else round(time_when(about, history), 3)
        found = selected(about, scenario, sample)
    except FalsePremise:
        return False if ask == "whether" else None
    if ask in ("which", "count"):
        return found if ask == "which" else len(found)
    if ask == "who":
        return _the_one(found, about, scenario.history(sample))
    assert ask in ATTRIBUTES
    return tuple(dict.fromkeys(_word(thing, ask, scenario) for thing in found)) or None


def is_so(statement: Fact | Causation, scenario: Scenario, sample: int, asked: Thing | None = None) -> bool:
    if isinstance(statement, Causation):
        try:
            return causes.is_cause(statement, scenario, sample, asked)
        except FalsePremise:
            return False
    subject = statement.subject
    if statement.verb == "exist" and not subject.quantifier and (len(subject.phrases) == 1 or subject.joint == "or"):
        statement = replace(statement, subject=replace(subject, quantifier="any"))  # "is there a cube" needs no cube
    return any(facts.is_true(statement, history, asked) for _, history in scenario.variants(sample, asked))


def selected(statement: Fact | Causation, scenario: Scenario, sample: int) -> tuple[Thing, ...]:
    return tuple(
        thing for thing in candidates(statement, scenario, sample) if is_so(statement, scenario, sample, thing)
    )


def candidates(statement: Fact | Causation, scenario: Scenario, sample: int) -> tuple[Thing, ...]:
    """What may stand for the `?`. An object that the statement names is no answer to it."""
    history = scenario.unedited(sample) if scenario.has_variants else scenario.history(sample)
    wanted = next(things for things in parts_of(statement, Things) if things.quantifier == "?")
    kinds = next((KINDS.get(fact.verb, OBJECTS) for fact in parts_of(statement, Fact) if fact.other is wanted), OBJECTS)
    if isinstance(statement, Causation):
        named = [statement.cause, statement.effect.subject, statement.effect.other]
    else:
        anchor = statement.moment.time if statement.moment else None
        twin = isinstance(anchor, Fact) and (anchor.verb, anchor.other) == (statement.verb, statement.other)
        named = [statement.subject, statement.other, anchor.subject if isinstance(anchor, Fact) and twin else None]
    phrases = [phrase for each in named if isinstance(each, Things) and not each.quantifier for phrase in each.phrases]
    spoken = {
        match.things[0] for phrase in phrases if (match := history.names.match(phrase)) and len(match.things) == 1
    }
    found = members(wanted, kinds, history)
    return tuple(
        thing for thing in found if thing not in spoken and (thing.kind != "object" or thing in history.present)
    )


def _the_one(found: tuple[Thing, ...], statement: Fact | Causation, history: History) -> tuple[Thing, ...] | None:
    """Of several that hit or pushed it, the first; of several causes, the nearest. Others are all given."""
    if len(found) > 1 and isinstance(statement, Fact) and statement.verb == "push" and not statement.never:
        return (min(found, key=lambda thing: facts.occurrences(statement, history, thing)[0].time),)
    if len(found) > 1 and isinstance(statement, Causation) and statement.effect.verb in ("start", "moving"):
        chain = causes.ancestors(causes.effect_of(causes.as_happening(statement.effect), history), history)
        return tuple(thing for link in reversed(chain) for thing in link.objects if thing in found)[:1] or found
    return found or None


def _word(thing: Thing, attribute: str, scenario: Scenario) -> str:
    word = getattr(scenario.scene.bodies[thing.number], attribute) if thing.kind == "object" else ""
    if not word:
        raise Refusal(f"the scene does not give the {attribute} of {scenario.names.name(thing)!r}")
    return word


def time_when(fact: Fact, history: History) -> float:
    if fact.again and not fact.ordinal:
        fact = replace(fact, ordinal="second")
    if found := facts.occurrences(fact, history):
        return found[0].time
    raise FalsePremise(fact)


def measure(ask: str, topic: Quantity, history: History) -> float | tuple[float, ...] | None:
    """With no moment it is taken at the end, but a speed in the clip is then the top speed."""
    subject, other = measured(topic, history)
    world, step = history.world, measured_step(ask, topic, history)
    if ask == "mass":
        value = world.masses[subject.number] / (world.masses[other.number] if other else 1)
    elif ask == "speed":
        value = history.speeds[step, subject.number] * (not history.is_still(subject, step))
    elif ask == "where":
        value = world.positions[step, subject.number]
    elif other:
        value = np.maximum(history.gaps(subject, other)[step], 0)
    else:
        after = topic.moment and topic.moment.relation == "after"
        steps = slice(step, history.steps.stop) if after else slice(history.steps.start, step + 1)
        value = np.nansum(np.linalg.norm(np.diff(world.positions[steps, subject.number], axis=0), axis=-1))
    if np.isnan(value).any():
        return None
    return tuple(value.tolist()) if ask == "where" else float(value)


def measured(topic: Quantity, history: History) -> tuple[Thing, Thing | None]:
    if not topic.subject or len(topic.subject.phrases) != 1 or (topic.other and not topic.other.phrases):
        raise Refusal("a speed, a place, a distance or a mass is of one object; name it")
    [subject] = history.names.find(topic.subject.phrases[0], OBJECTS, one=True)
    others = members(topic.other, KINDS["closest"], history) if topic.other else ()
    return subject, min(others, key=lambda other: history.nearest(subject, other)[0], default=None)


def is_top_speed(ask: str, topic: Quantity, history: History) -> bool:
    return ask == "speed" and topic.moment is None and not history.is_future


def measured_step(ask: str, topic: Quantity, history: History) -> int:
    if is_top_speed(ask, topic, history):
        speeds = np.nan_to_num(history.speeds[:, measured(topic, history)[0].number])
        return int(speeds.argmax())
    return facts.step_of(topic.moment or Moment("at", "end"), history, of_motion=ask == "speed")
