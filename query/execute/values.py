"""What a query comes to in one sampled world. None is the value of a question whose premise is false there."""

import cmath
from collections.abc import Hashable
from dataclasses import replace

from physicsformer.mechanics.measures.surroundings import floor_of
from physicsformer.query.execute import causes, contrasts, facts, happenings
from physicsformer.query.execute.accounts import account, outline_of
from physicsformer.query.execute.groups import KINDS, OBJECTS, members
from physicsformer.query.execute.happenings import FalsePremise
from physicsformer.query.execute.history import History
from physicsformer.query.execute.scenario import Scenario
from physicsformer.query.language.refusal import Refusal
from physicsformer.query.language.syntax import Causation, Contrast, Fact, Quantity, Things, parts_of
from physicsformer.query.language.words import ACCOUNTS, ATTRIBUTES
from physicsformer.query.names.matcher import Thing


def value_in(scenario: Scenario, sample: int) -> Hashable:
    ask, about = scenario.query.ask, scenario.query.about
    if scenario.has_variants and (ask not in ("whether", "which", "count") or isinstance(about, Contrast)):
        raise Refusal("each removal has its own answer to that; name one object, or ask a yes/no question")
    try:
        if isinstance(about, Contrast):
            return contrasts.value_in(about, scenario, sample)
        if ask == "measure" and isinstance(about, Quantity):
            _check_floor(about, scenario)
        if ask in ("measure", "when", "times"):
            number = contrasts.number_in(scenario.query, scenario.history(sample))
            return None if cmath.isnan(number) else number
        if ask in ACCOUNTS:
            return frozenset(map(outline_of, account(scenario, sample))) - {None}
        assert isinstance(about, Fact | Causation)
        if ask == "whether":
            return is_so(about, scenario, sample)
        found = selected(about, scenario, sample)
    except FalsePremise:
        return False if ask == "whether" else None
    if ask in ("which", "count"):
        return found if ask == "which" else len(found)
    if ask == "who":
        return _the_one(found, about, scenario.history(sample))
    assert ask in ATTRIBUTES
    return tuple(dict.fromkeys(_word(thing, ask, scenario) for thing in found)) or None


def _check_floor(quantity: Quantity, scenario: Scenario) -> None:
    """Heights can be compared without a floor, and a pendulum's is from its lowest point."""
    scene = scenario.scene
    if quantity.gauge.measure == "height" and quantity.gauge.summary not in ("gain", "loss") and not quantity.other:
        if scene.view != "side":
            raise Refusal("a height shows only from the side, and the scene's `view` is from above")
        if not (floor_of(scene) or scene.links):
            raise Refusal("the scene has no floor to take a height from; give one among the scene file's `fixed`")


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
        return (min(found, key=lambda thing: happenings.occurrences(statement, history, thing)[0].time),)
    if len(found) > 1 and isinstance(statement, Causation) and statement.effect.verb in ("start", "moving"):
        chain = causes.ancestors(causes.effect_of(causes.as_happening(statement.effect), history), history)
        return tuple(thing for link in reversed(chain) for thing in link.objects if thing in found)[:1] or found
    return found or None


def _word(thing: Thing, attribute: str, scenario: Scenario) -> str:
    word = getattr(scenario.scene.bodies[thing.number], attribute) if thing.kind == "object" else ""
    if not word:
        raise Refusal(f"the scene does not give the {attribute} of {scenario.names.name(thing)!r}")
    return word
