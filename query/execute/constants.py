"""The measures that hold for a whole clip, a swing, a flight or a hit."""

import math

import numpy as np

from physicsformer.mechanics.measures import hits, surroundings, swings
from physicsformer.mechanics.worlds.world import Event
from physicsformer.query.execute.groups import ANY
from physicsformer.query.execute.happenings import IMPACTS, FalsePremise, event_of, in_time, time_of, until_of
from physicsformer.query.execute.history import History, Occurrence
from physicsformer.query.language.refusal import Refusal
from physicsformer.query.language.syntax import Fact, Moment, Quantity, Things
from physicsformer.query.names.matcher import Thing

OF_THE_SCENE = ("gravity", "duration", "restitution", "steepness")  # these need no subject
OF_A_SWING = ("period", "frequency", "amplitude", "swings", "stiffness", "length")
OF_A_FLIGHT = ("range", "flight")


def take(quantity: Quantity, subjects: tuple[Thing, ...], other: Thing | None, history: History) -> float:
    measure, motion, bodies = quantity.gauge.measure, history.motion, [each.number for each in subjects]
    if measure == "gravity":
        return surroundings.measured_gravity(motion)
    if measure == "duration":
        return _duration(quantity.moment, subjects, history)
    if not set(subjects) <= set(history.whole.present):
        return math.nan
    if measure == "restitution":
        found = _hits(quantity, subjects, other, history)
        return hits.restitution(motion, [each for each in found if each[1:4] == found[0][1:4]])
    if measure == "steepness":
        return math.degrees(surroundings.steepness(motion, bodies or [each.number for each in history.present]))
    if measure in ("mass", "weight"):
        masses = hits.masses(motion)
        mass = float(masses[bodies].sum() / (masses[other.number] if other and other.kind == "object" else 1))
        return mass * surroundings.gravity(motion) if measure == "weight" else mass
    [body] = bodies
    if measure in OF_A_SWING:
        return _of_swing(measure, body, history)
    if measure in OF_A_FLIGHT:
        if not (flight := surroundings.first_flight(motion, body)):
            raise FalsePremise(Fact(quantity.subject or ANY, "land"))
        launch, landing = motion.path(body).at(flight[0]), motion.path(body).across(flight[1])[0]
        return flight[1] - flight[0] if measure == "flight" else float(abs(landing.position - launch.position)[0])
    if measure == "impulse":
        before, after = motion.path(body).across(_hits(quantity, subjects, other, history)[0].time)
        return float(hits.masses(motion)[body] * np.linalg.norm(after.velocity - before.velocity))
    if measure == "friction":
        return surroundings.friction(motion, body)
    return motion.radius(body) * (2 if measure == "diameter" else 1)


def _of_swing(measure: str, body: int, history: History) -> float:
    motion = history.motion
    if measure == "length":
        return swings.length(motion, body)
    if measure == "stiffness":
        return swings.stiffness(motion, body)
    swing = swings.swing(motion, body)
    count = math.floor((history.names.scene.duration - motion.model.held.get(body, 0.0)) / swing.period + 0.02)
    return {"period": swing.period, "frequency": 1 / swing.period, "amplitude": swing.amplitude}.get(measure, count)


def _hits(quantity: Quantity, subjects: tuple[Thing, ...], other: Thing | None, history: History) -> list[Event]:
    """Those that it may be of, in order. One object's own are its bounces, if it has any."""
    moment, found = quantity.moment, [each for each in history.whole.everything if each.verb == "hit"]
    if moment and isinstance(moment.time, Fact) and moment.time.verb in IMPACTS and not moment.until:
        found = [event_of(moment.time, history)._replace(verb="hit")]
    elif not moment:
        found = list(filter(history.counts, found))

    def involves(each: Occurrence) -> bool:
        sides = {each.subject, each.other}
        return (not other or other in sides) and (not subjects or bool(sides.intersection(subjects)))

    found = list(filter(involves, found if len(found) == 1 else in_time(moment, found, history)))
    if not found:
        names = history.names
        raise FalsePremise(Fact(quantity.subject or ANY, "hit", Things((names.name(other),)) if other else ANY))
    preferred = [each for each in found if each.is_collision == (len(subjects) != 1)]
    return [each.event() for each in preferred or found]


def _duration(moment: Moment | None, subjects: tuple[Thing, ...], history: History) -> float:
    """Of a stretch, or of a hit; or for how much of the stretch the subjects move."""
    start, end = max(history.since, 0.0), history.end
    if moment and moment.relation == "at":
        if not isinstance(moment.time, Fact) or not (lasting := history.lasting(event_of(moment.time, history))):
            raise Refusal("that is briefer than a frame, so the tracks cannot show how long it lasts")
        return lasting
    if moment:
        time = time_of(moment, history)
        start, end = (time, min(until_of(moment, history), end)) if moment.relation == "after" else (start, time)
    if not subjects or moment:
        return end - start
    times, moving = history.world.times, history.world.moving[:-1, [each.number for each in subjects]].any(axis=1)
    return float(np.sum(np.diff(times.clip(start, end)) * moving))
