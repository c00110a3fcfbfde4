"""What a measured answer is of, and what it rests on, in words."""

import cmath
import math
from dataclasses import replace

from physicsformer.mechanics.measures import surroundings
from physicsformer.mechanics.measures.dimensions import SPEED, knows_a_mass
from physicsformer.query.execute import contrasts, probes, quantities
from physicsformer.query.execute.happenings import FalsePremise, event_of
from physicsformer.query.execute.history import History
from physicsformer.query.execute.scenario import Scenario
from physicsformer.query.explain.figures import amount
from physicsformer.query.explain.sentences import Narrator
from physicsformer.query.language.syntax import Contrast, Fact, Moment, Quantity, Query, parts_of

WITH_GRAVITY = ("friction", "weight", "potential", "mechanical")


def measured(quantity: Quantity, history: History, narrator: Narrator) -> str:
    """As in "that is the average speed of the cue ball, from 0.00 s to 1.30 s"."""
    taken, scene = quantities.take(quantity, history), history.names.scene
    if cmath.isnan(taken.value):
        lacks = "at rest, or not there," if quantity.gauge.measure == "direction" else "not there"
        return f"{narrator.words.things(quantity.subject, 'it') or 'it'} is {lacks} {_when(taken, narrator)}".strip(
            " ,"
        )
    parts = [f"that is {_named(quantity, taken, narrator)}"]
    parts += [narrator.event(history.oriented(event_of(fact, history))) for fact in parts_of(quantity.moment, Fact)]
    if (quantity.gauge.measure, taken.summary, quantity.gauge.summary) == ("speed", "greatest", ""):
        last = quantities.take(replace(quantity, moment=Moment("at", "end")), history).value.real
        parts += [f"at the clip's end it is {amount(last, SPEED, scene)}"] * (not math.isnan(last))
    return "; ".join(parts + _assumed(quantity, history))


def contrasted(contrast: Contrast, scenario: Scenario, sample: int, narrator: Narrator) -> str:
    own, scene = contrast.number.about, scenario.scene
    if contrast.test == "conserved" and isinstance(own, Quantity):
        history = scenario.history(sample)
        probe = probes.probe(own.gauge, *probes.parties(own, history), history)
        first, last, start, end = quantities.ends(own, probe, history)
        sizes, dimension = [float(probe.size(each)) for each in (first, last)], contrasts.dimension_of(contrast.number)
        if dimension.mass and not (knows_a_mass(scene) and scene.metres and scene.has_clock):
            change = f"to {sizes[1] / sizes[0]:.0%} of what it was" if sizes[0] else "from nothing"
        else:
            change = "from {} to {}".format(*(amount(size, dimension, scene) for size in sizes))
        when = f"in the hit {narrator.time(start)}" if end is None else _when(quantities.Taken(0, start, end), narrator)
        turn = abs(math.degrees(cmath.phase(last / first))) if probe.measure == "momentum" and first and last else 0
        turns = f", and turns by {turn:.0f}°" * (turn > 3)
        return f"{narrator.words.quantity(replace(own, moment=None))} goes {change} {when}{turns}"
    told, *rest = (_side(*side, narrator) for side in contrasts.sides(contrast, scenario, sample))
    if contrast.amount:
        return told
    if (contrast.subject or contrast.moment) and not scenario.query.versus:
        return f"{told}, and {rest[0]}"
    return (
        f"{told}; {narrator.words.setting(scenario.query.versus) if scenario.query.versus else 'as it is'}, {rest[0]}"
    )


def _side(query: Query, history: History, narrator: Narrator) -> str:
    about = query.about
    try:
        number = contrasts.number_in(query, history).real
    except FalsePremise as premise:
        return narrator.case(premise.fact, history)
    if isinstance(about, Fact):
        return narrator.case(about, history) + f" ({number:g} in all)" * (query.ask != "when")
    assert isinstance(about, Quantity)
    if query.ask == "when":
        return f"{narrator.words.quantity(about)} comes {narrator.time(number)}"
    told = "unknown" if math.isnan(number) else amount(number, contrasts.dimension_of(query), history.names.scene)
    return f"{_named(about, quantities.take(about, history), narrator)} is {told}"


def _named(quantity: Quantity, taken: quantities.Taken, narrator: Narrator) -> str:
    is_event = quantity.moment is not None and not isinstance(quantity.moment.time, str)
    gauge = replace(quantity.gauge, summary=quantity.gauge.summary or taken.summary)  # type: ignore[arg-type]
    name = narrator.words.quantity(replace(quantity, gauge=gauge, moment=quantity.moment if is_event else None))
    says_when = is_event and taken.end is None and not taken.summary
    return f"{name} {_when(taken, narrator) * (not says_when)}".strip()


def _when(taken: quantities.Taken, narrator: Narrator) -> str:
    if taken.start is None or math.isnan(taken.start):
        return ""
    if taken.end is None:
        return narrator.time(taken.start)
    return f"from {narrator.clock(taken.start)} to {narrator.clock(taken.end)}"


def _assumed(quantity: Quantity, history: History) -> list[str]:
    measure, motion, scene, notes = quantity.gauge.measure, history.motion, history.names.scene, []
    if measure in WITH_GRAVITY and not (scene.gravity or history.is_edited or surroundings.shown_gravity(motion)):
        notes += ["gravity is taken to be the Earth's"] * (not scene.links or measure == "weight")
    is_high = measure == "height" or (measure in ("potential", "mechanical") and scene.view == "side")
    if is_high and not quantity.other and not surroundings.floor_of(scene):
        notes += ["with no floor, heights are from the lowest point reached"] * all(
            e.kind != "spring" for e in scene.links
        )
    return notes
