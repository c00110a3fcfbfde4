"""From a query's gauge and things to what can be read off a world's motion."""

import numpy as np

from physicsformer.data.scene import Place
from physicsformer.mechanics.measures.varying import ADDITIVE, Probe
from physicsformer.query.execute.groups import KINDS, OBJECTS, members
from physicsformer.query.execute.history import History
from physicsformer.query.language.refusal import Refusal
from physicsformer.query.language.syntax import Gauge, Quantity
from physicsformer.query.names.matcher import VIEW, Thing

OF_A_PAIR = ("distance", "direction", "restitution", "impulse")  # "of A and B" is "of A, to B"
RELATIVE = ("where", "distance", "speed", "velocity", "acceleration", "direction", "height", "mass", *OF_A_PAIR)
TOTALS = (*ADDITIVE, "mass", "weight")
AS_HIGH = 0.01  # the share of a quantity's range within which a peak counts as the highest


def parties(quantity: Quantity, history: History) -> tuple[tuple[Thing, ...], Thing | None]:
    """What it is of, and what it is relative to: of several, the nearest."""
    measure = quantity.gauge.measure
    subjects = members(quantity.subject, OBJECTS, history) if quantity.subject else ()
    if quantity.subject and not subjects:
        raise Refusal(f"the scene has no {' or '.join(quantity.subject.phrases) or 'object'}")
    if measure in OF_A_PAIR and len(subjects) == 2 and not quantity.other:
        return subjects[:1], subjects[1]
    others = (
        members(quantity.other, KINDS["closest" if measure == "distance" else "hit"], history) if quantity.other else ()
    )
    others = tuple(other for other in others if other not in subjects and other != VIEW)
    if quantity.other and not (others and subjects):
        raise Refusal(f"name two different things to take the {measure} between")
    other = min(others, key=lambda each: history.nearest(subjects[0], each)[0]) if others else None
    if other and other.kind == "object" and measure not in RELATIVE:
        raise Refusal(f"{measure!r} is of one object, and not between two; ask for a ratio or a difference")
    return subjects, other


def probe(gauge: Gauge, subjects: tuple[Thing, ...], other: Thing | None, history: History, since: float = 0) -> Probe:
    scene, relative_to = history.names.scene, None
    if not subjects:
        raise Refusal(f"say whose {gauge.measure} is meant")
    if other and other.kind == "object":
        return Probe(history.motion, gauge.measure, gauge.axis, [each.number for each in subjects], other.number)
    if other and gauge.measure in ("distance", "height"):
        relative_to: Place | None = (scene.fixed if other.kind == "fixed" else scene.regions)[other.number]  # type: ignore[no-redef]
    elif other and gauge.measure in ("where", "displacement", "direction"):
        raise Refusal(f"that cannot be measured from {history.names.name(other)!r}; ask for the distance to it")
    return Probe(history.motion, gauge.measure, gauge.axis, [each.number for each in subjects], relative_to, since)


def series(own: Probe, start: float, end: float) -> tuple[np.ndarray, np.ndarray]:
    """The times from `start` to `end` at which it has a value, and its values."""
    if own.measure == "where" and not own.axis:
        raise Refusal("a place has two coordinates; ask about x, y or the height")
    times = np.r_[start, own.times[(start < own.times) & (own.times < end)], end]
    values = own.at(times)
    return times[~np.isnan(values)], values[~np.isnan(values)]


def peak(own: Probe, summary: str, start: float, end: float) -> tuple[float, float]:
    """When it is greatest or least, and its value. Of peaks that are about as high, the time is the first's."""
    times, values = series(own, start, end)
    if not len(times):
        return np.nan, np.nan
    values = np.abs(values) if own.measure == "angle" else values
    heights = values if summary == "greatest" else -values
    high = heights >= heights.max() - AS_HIGH * np.ptp(heights)
    first = int(high.argmax())
    run = np.logical_and.accumulate(high[first:]).sum()
    return float(times[first + heights[first : first + run].argmax()]), float(values[heights.argmax()])
