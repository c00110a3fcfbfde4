"""A measure's value in one world, in the tracks' units."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from physicsformer.mechanics.measures.path import typical
from physicsformer.mechanics.measures.varying import ADDITIVE, Probe
from physicsformer.query.execute import constants, probes
from physicsformer.query.execute.happenings import IMPACTS, FalsePremise, time_of, until_of
from physicsformer.query.execute.history import History
from physicsformer.query.language.refusal import Refusal
from physicsformer.query.language.syntax import Fact, Moment, Quantity, Things
from physicsformer.query.language.words import VARYING
from physicsformer.query.names.matcher import Thing

CHANGES = ("gain", "loss", "relative gain", "relative loss", "kept")
VECTORS = ("velocity", "momentum", "acceleration", "force", "where")  # their mean and their change are a vector's
CONSERVED = 0.07  # the share that may go missing within the error of a school's measurement

STEADY = 0.15  # the share within which a component is as good as constant


class Taken(NamedTuple):
    """A value, NaN if its object is not there; and when and how it was taken, where the query left that open."""

    value: float | complex
    start: float | None = None
    end: float | None = None  # of a stretch
    summary: str = ""


def take(quantity: Quantity, history: History) -> Taken:
    subjects, other = probes.parties(quantity, history)
    measure = quantity.gauge.measure
    if not subjects and measure not in constants.OF_THE_SCENE:
        raise Refusal(f"say whose {measure} is meant")
    if len(subjects) < 2 or measure in (*probes.TOTALS, *constants.OF_THE_SCENE):
        return _take(quantity, subjects, other, history)
    first, *rest = (_take(quantity, (subject,), other, history) for subject in subjects)
    if not all(abs(each.value - first.value) <= 0.1 * abs(first.value) for each in rest):  # as for two that stuck
        raise Refusal(f"each of those objects has its own {measure.replace('where', 'place')}; name one")
    return first


def _take(quantity: Quantity, subjects: tuple[Thing, ...], other: Thing | None, history: History) -> Taken:
    gauge, moment = quantity.gauge, quantity.moment
    if gauge.measure not in VARYING:
        return Taken(constants.take(quantity, subjects, other, history))
    probe = probes.probe(gauge, subjects, other, history)
    if not len(probe.times):
        return Taken(math.nan)
    if gauge.summary in CHANGES:
        return _change(quantity, probe, history)
    if gauge.measure == "displacement" or (gauge.measure == "distance" and not other):
        start, end = stretch(moment, probe, history)
        probe = probes.probe(gauge, subjects, other, history, since=start)
        if gauge.summary in ("", "average"):
            return Taken(float(probe.at(end)), start, end)
    if moment and not moment.until and (not gauge.summary or (moment.relation == "at" and not _is_impact(moment))):
        time, value = _at(moment, probe, history)
        return Taken(abs(value) if gauge.measure == "angle" and gauge.summary else value, time)
    if gauge.summary or moment:
        moment = replace(moment, relation="after") if moment and moment.relation == "at" else moment
        return _over(gauge.summary or "average", probe, *stretch(moment, probe, history))
    return _as_usual(quantity, probe, history)


def _as_usual(quantity: Quantity, probe: Probe, history: History) -> Taken:
    """With no moment and no summary: the top speed, the steady acceleration, the launch's direction, the last place."""
    measure, (start, end) = probe.measure, stretch(None, probe, history)
    path = history.motion.path(probe.bodies[0])
    if measure in ("acceleration", "force"):
        weights = path.gliding * (path.times >= max(start, history.motion.model.held.get(probe.bodies[0], 0.0)))
        if history.is_edited and not history.is_future:  # over the ground that it covered in the clip
            covered = np.cumsum(path.speeds * np.gradient(path.times))
            weights *= covered <= max(history.clip_distance(probe.bodies[0]), covered[weights.astype(bool).argmax()])
        return Taken(typical(probe.at(path.times), weights) if weights.any() else 0.0, summary="steady")
    if measure == "direction":
        if probe.other is not None:
            return _take_at(Moment("after", _their_hit(probe, history)), probe, history)
        time = float(path.times[(path.gliding * (path.times >= start)).astype(bool).argmax()])
        return Taken(float(probe.at(time)), time)
    if history.is_future or measure in ("where", "distance", "height", "angle"):
        return Taken(probe.at(history.end).item(), history.end)
    if len(probe.bodies) > 1 or measure in ("potential", "mechanical"):
        return Taken(float(probe.at(start)), start)
    highest, lowest = (_over(summary, probe, start, end) for summary in ("greatest", "least"))
    if probe.axis and abs(highest.value - lowest.value) < STEADY * abs(highest.value):  # as sideways, in a throw
        return _over("average", probe, start, end)
    return highest if abs(highest.value) >= abs(lowest.value) else lowest._replace(summary="greatest")


def _take_at(moment: Moment, probe: Probe, history: History) -> Taken:
    time, value = _at(moment, probe, history)
    return Taken(value, time)


def _at(moment: Moment, probe: Probe, history: History) -> tuple[float, float | complex]:
    time = time_of(moment, history)
    if _is_impact(moment):
        if moment.relation == "at" and probe.measure in ("acceleration", "force"):
            raise Refusal("that is too brief in a hit for tracks to show; ask for the impulse")
        return time, probe.size(probe.across(time)[moment.relation == "after"]).item()
    if isinstance(moment.time, Fact) and moment.time.verb in ("start", "stop"):
        time += {"before": -1, "at": 0, "after": 1}[moment.relation] * history.just
    is_gone = isinstance(moment.time, Fact) and 0 < time - probe.times[-1] < 2 * history.just  # as into a pocket
    return time, probe.at(probe.times[-1] if is_gone else time).item()


def _over(summary: str, probe: Probe, start: float, end: float) -> Taken:
    if summary != "average":
        time, value = probes.peak(probe, summary, start, end)
        return Taken(value, time, summary=summary)
    if end <= start:
        raise Refusal("that stretch of time ends before it begins")
    if probe.measure in ("acceleration", "force"):  # with the hits in it
        rate = replace(probe, measure="velocity" if probe.measure == "acceleration" else "momentum")
        return Taken(
            float(probe.size(np.diff(rate.raw(np.array([start, end]))))[0]) / (end - start), start, end, summary
        )
    times = np.r_[start, probe.times[(start < probe.times) & (probe.times < end)], end]
    values = probe.raw(times) if probe.measure in VECTORS else probe.at(times)
    return Taken(probe.size(np.trapezoid(values, times) / (end - start)).item(), start, end, summary)


def stretch(moment: Moment | None, probe: Probe, history: History) -> tuple[float, float]:
    """What of it the object is there for. One that begins or ends with a hit leaves the hit out."""
    start, end, path = max(history.since, 0.0), history.end, history.motion.path(probe.bodies[0])
    if moment:
        time = time_of(moment, history)
        sides = path.joint(time) if _is_impact(moment) else (time, time)
        start, end = (sides[1], end) if moment.relation == "after" else (start, sides[0])
    if moment and moment.until:
        end = until_of(moment, history)
        end = path.joint(end)[0] if _is_impact(Moment("at", moment.until)) else end
    start, end = np.clip([start, end], probe.times[0], probe.times[-1]).tolist()
    return start, end


def ends(quantity: Quantity, probe: Probe, history: History) -> tuple[np.ndarray, np.ndarray, float, float | None]:
    """Its values before and after what it changes across, and when that is: a hit, or else a stretch."""
    moment = quantity.moment
    if moment is None:
        things = {Thing("object", body) for body in probe.bodies}
        own = [each for each in history.everything if each.verb == "hit" and history.counts(each)]
        among = [each for each in own if each.is_collision and each.objects <= things]
        found = among if len(things) > 1 else [each for each in own if things <= each.objects]
        if found and (len(things) == 2 or len(found) == 1):
            return *probe.across(found[0].time), found[0].time, None
        if len(things) == 2 and quantity.subject and quantity.subject.phrases:
            raise FalsePremise(_their_hit(probe, history))
    elif _is_impact(moment) and not moment.until:
        return *probe.across(time := time_of(moment, history)), time, None
    start, end = stretch(moment, probe, history)
    first, last = probe.raw(np.array([start, end]))
    return first, last, start, end


def _change(quantity: Quantity, probe: Probe, history: History) -> Taken:
    summary = quantity.gauge.summary
    if probe.measure == "where" and not probe.axis:
        probe = replace(probe, measure="displacement")
    first, last, start, end = ends(quantity, probe, history)
    before, after = float(probe.size(first)), float(probe.size(last))
    if summary == "gain" and probe.measure in VECTORS:
        return Taken(float(probe.size(last - first)), start, end, summary)
    if summary in ("gain", "loss"):
        return Taken(after - before if summary == "gain" else before - after, start, end, summary)
    if not before:
        raise Refusal("it is nothing to begin with, so its change is no share of it")
    kept = after / before
    if probe.measure == "energy" and len(probe.bodies) > 1 and end is None and kept < 1 + CONSERVED:
        kept = min(kept, 1.0)  # a plain collision makes no energy
    return Taken({"relative gain": kept - 1, "relative loss": 1 - kept, "kept": kept}[summary], start, end, summary)


def is_conserved(quantity: Quantity, history: History) -> bool:
    subjects, other = probes.parties(quantity, history)
    if quantity.gauge.measure not in VARYING or (len(subjects) > 1 and quantity.gauge.measure not in ADDITIVE):
        raise Refusal("ask that of momentum or energy, or of one object's speed")
    probe, bodies = probes.probe(quantity.gauge, subjects, other, history), history.names.scene.bodies
    if probe.measure == "momentum" and len(subjects) > 1 and any(math.isnan(bodies[i].mass) for i in probe.bodies):
        raise Refusal("an unknown mass is found by taking momentum to be conserved; give each `mass` in a scene file")
    try:
        first, last, start, end = ends(quantity, probe, history)
    except FalsePremise as premise:
        raise Refusal("the clip shows no such hit; name two times, and ask whether it is the same at both") from premise
    parts = [replace(probe, bodies=[body]) for body in probe.bodies]
    sizes = [each.across(start) if end is None else each.raw(np.array([start, end])) for each in parts]
    change = probe.size(last - first) if probe.measure in VECTORS else probe.size(last) - probe.size(first)
    return bool(abs(change) <= CONSERVED * np.abs(sizes).sum(axis=0).max())


def _is_impact(moment: Moment) -> bool:
    return isinstance(moment.time, Fact) and moment.time.verb in IMPACTS


def _their_hit(probe: Probe, history: History) -> Fact:
    one, other = (Things((history.names.scene.bodies[i].name,)) for i in [*probe.bodies, probe.other][:2])  # type: ignore[index]
    return Fact(one, "hit", other)
