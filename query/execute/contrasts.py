"""Two numbers side by side: of two objects, two moments or two worlds."""

import math
from dataclasses import replace

from physicsformer.mechanics.measures.dimensions import DIMENSIONS, NUMBER, TIME, Dimension
from physicsformer.query.execute import facts, happenings, quantities
from physicsformer.query.execute.groups import OBJECTS, members
from physicsformer.query.execute.history import History
from physicsformer.query.execute.scenario import Scenario
from physicsformer.query.language import amounts, units
from physicsformer.query.language.refusal import Refusal
from physicsformer.query.language.syntax import Contrast, Fact, Quantity, Query

SHARES = ("relative gain", "relative loss", "kept")


def dimension_of(query: Query) -> Dimension:
    """Of a query whose answer is a number."""
    about = query.about
    if isinstance(about, Contrast):
        return dimension_of(about.number) if query.ask != "ratio" and not units.is_percent(query.unit) else NUMBER
    if query.ask != "measure" or not isinstance(about, Quantity):
        return TIME if query.ask == "when" else NUMBER
    is_ratio = about.gauge.summary in SHARES or (about.gauge.measure == "mass" and about.other)
    return NUMBER if is_ratio else DIMENSIONS[about.gauge.measure]


def number_in(query: Query, history: History) -> float | complex:
    """A measure, a time or a count. A place is a complex number."""
    about = query.about
    if query.ask == "measure" and isinstance(about, Quantity):
        return quantities.take(about, history).value
    if not isinstance(about, Fact | Quantity):
        raise Refusal("causes cannot be counted in two worlds at once; ask of each")
    if query.ask == "when":
        return happenings.time_when(about, history)
    assert isinstance(about, Fact)
    if query.ask == "times":
        return len(happenings.occurrences(about, history))
    if about.subject.quantifier != "?":
        raise Refusal("only a count of objects can be compared")
    return sum(facts.is_true(about, history, thing) for thing in members(about.subject, OBJECTS, history))


def sides(contrast: Contrast, scenario: Scenario, sample: int) -> list[tuple[Query, History]]:
    """Each number and its world. There is only one where the other is an amount."""
    number, history = contrast.number, scenario.history(sample)
    if contrast.amount:
        return [(number, history)]
    if not (contrast.subject or contrast.moment or scenario.query.setting.edited):
        raise Refusal("say what to compare that with: another object, another time, an amount or another world")
    about = number.about
    if (contrast.subject or contrast.moment) and isinstance(about, Fact | Quantity):
        about = replace(about, moment=contrast.moment or about.moment)
        about = replace(about, subject=contrast.subject) if contrast.subject else about
    elif contrast.subject or contrast.moment:
        raise Refusal("causes cannot be compared so; ask of each")
    is_same_world = (contrast.subject or contrast.moment) and not scenario.query.versus
    return [(number, history), (replace(number, about=about), history if is_same_world else scenario.unedited(sample))]


def numbers(contrast: Contrast, scenario: Scenario, sample: int) -> tuple[float, float]:
    found = [number_in(*side) for side in sides(contrast, scenario, sample)]
    if any(isinstance(each, complex) for each in found):
        raise Refusal("a place has two coordinates; compare x, y or the height")
    if contrast.amount:
        found.append(amounts.value(contrast.amount, dimension_of(contrast.number), scenario.scene))
    return found[0].real, found[1].real


def value_in(contrast: Contrast, scenario: Scenario, sample: int) -> bool | float | None:
    query = scenario.query
    if contrast.test == "conserved":
        assert isinstance(contrast.number.about, Quantity)
        return quantities.is_conserved(contrast.number.about, scenario.history(sample)) != contrast.never
    own, rival = numbers(contrast, scenario, sample)
    if math.isnan(own - rival):
        return False if contrast.test else None
    if contrast.test:
        is_same = abs(own - rival) <= _alike(contrast, own, rival, scenario)
        return (is_same if contrast.test == "same" else not is_same and (own > rival) == (contrast.test == "more")) != (
            contrast.never
        )
    if query.ask == "difference" and not units.is_percent(query.unit):
        return own - rival
    if not rival:
        raise Refusal("the second of the two is nothing, so they have no ratio")
    return own / rival - (query.ask == "difference")


def _alike(contrast: Contrast, own: float, rival: float, scenario: Scenario) -> float:
    """How far apart two numbers may be and still be the same. A time or a coordinate has no size to take a share of."""
    about, scene = contrast.number.about, scenario.scene
    if contrast.number.ask == "when":
        return scene.frame_time / 2
    if not isinstance(about, Quantity):
        return 0.0
    if about.gauge.measure == "where":
        return facts.ALIKE * scene.scale * max(body.extents[0] for body in scene.bodies)
    return facts.ALIKE * max(abs(own), abs(rival)) * (not contrast.amount or contrast.test == "same")
