"""From what a query says is otherwise, to the engine's edits and laws."""

import cmath
import math
from dataclasses import replace
from typing import Any

import numpy as np

from physicsformer.mechanics.measures import swings
from physicsformer.mechanics.measures.dimensions import ACCELERATION, DEGREES, DIMENSIONS, LENGTH
from physicsformer.mechanics.worlds.edits import PLANETS, Edit, Laws
from physicsformer.query.execute import quantities
from physicsformer.query.execute.groups import KINDS, OBJECTS, members
from physicsformer.query.execute.history import History
from physicsformer.query.language import amounts
from physicsformer.query.language.refusal import Refusal
from physicsformer.query.language.syntax import Change, Fact, Gauge, Moment, Quantity, Things
from physicsformer.query.names.matcher import Thing

MEASURES = {"heavier": "mass", "lighter": "mass", "faster": "speed", "slower": "speed"}
OF_THE_LAWS = ("gravity", "friction", "restitution", "elastic", "sticking")  # these need no subject


def changed(change: Change, edits: dict[int, Edit], laws: Laws, clip: History) -> Laws:
    """It adds to `edits`, and gives the laws."""
    subjects = members(change.subject, OBJECTS, clip) if change.subject else ()
    when: Any = "now" if change.now else "start"
    if change.quantity == "gravity":
        return replace(laws, when=when, **_gravity(change, clip))
    if change.quantity in OF_THE_LAWS and (len(subjects) != 1 if change.quantity != "friction" else not subjects):
        pairs = {(one.number, other.number) for one in subjects for other in subjects if one.number < other.number}
        return replace(laws, when=when, pairs=laws.pairs | pairs, **_surface(change, None, clip))
    for thing in subjects:
        edit = edits.get(thing.number, Edit(clip.names.name(thing), when=when))
        if edit.when != when:
            raise Refusal(f"{edit.object!r} can be changed from the start or now, and not both")
        edits[thing.number] = replace(edit, **_of_object(change, thing, subjects, clip))
    return laws


def ghosts(missed: Fact, clip: History) -> frozenset[tuple[int, int]]:
    """Had they not hit, they would have passed through each other."""
    assert missed.other
    ones, others = members(missed.subject, OBJECTS, clip), members(missed.other, KINDS["hit"], clip)
    if any(other.kind != "object" for other in others):
        raise Refusal("a world can lack a hit between two objects, but not a fixed body or a region")
    return frozenset((one.number, other.number) for one in ones for other in others if one != other)


def _of_object(change: Change, thing: Thing, subjects: tuple[Thing, ...], clip: History) -> dict[str, Any]:
    if change.quantity in OF_THE_LAWS:
        return _surface(change, thing, clip)
    if change.quantity == "pinned":
        return {"fixed": True}
    if change.quantity == "moved":
        if not (change.amount and change.way):
            name = clip.names.name(thing)
            raise Refusal(f"say where {name!r} is moved to: how far and which way, as in '5 cm to the right'")
        shift = _heading(change, thing, clip) * amounts.value(change.amount, LENGTH, clip.names.scene)
        return {"shift": (shift.real, shift.imag)}
    if change.quantity == "turned":
        return {"turn": _turn(change, thing, clip)}
    measure = MEASURES.get(change.quantity, change.quantity)
    if change.degree == "same":
        models = members(change.other, OBJECTS, clip) if change.other else subjects
        wanted = float(np.mean([_present(measure, each, change, clip) for each in models]))
        return {f"{measure}_factor": wanted / _present(measure, thing, change, clip, divides=True)}
    factor = _factor(change, measure, thing, clip)
    return _widened(factor, thing, change, clip) if measure == "amplitude" else {f"{measure}_factor": factor}


def _factor(change: Change, measure: str, thing: Thing | None, clip: History) -> float:
    if measure == "speed" and thing and amounts.has_unit(change.amount) and not _state(thing, change, clip)[1]:
        raise Refusal(f"{clip.names.name(thing)!r} is at rest then, so a speed alone does not say where it goes")
    is_value = measure in amounts.OF_VALUES and amounts.is_bare(change.amount)
    if not (is_value or amounts.has_unit(change.amount)):
        return amounts.factor(change)
    if measure == "amplitude" and amounts.is_angle(change.amount):
        measure = "angle"
    if not (amount := amounts.value(change.amount, DIMENSIONS[measure], clip.names.scene)):
        return float(bool(amounts.sign(change)))
    share = amount / _present(measure, thing, change, clip, divides=True)
    return 1 + amounts.sign(change) * share if amounts.sign(change) else share


def _present(measure: str, thing: Thing | None, change: Change, clip: History, divides: bool = False) -> float:
    """What it is in the clip."""
    moment = Moment("at", "end" if change.now else "start") if measure in ("speed", "height") else None
    movers = [each for each in clip.present if clip.world.moving[:, each.number].any()]
    subjects = [thing] if thing else movers[:1] * (measure == "friction")
    subject = Things(tuple(map(clip.names.name, subjects))) if subjects else None
    gauge = Gauge(measure, summary="greatest" if measure == "angle" else "")  # type: ignore[arg-type]
    value = (
        quantities.take(Quantity(gauge, subject, None, moment), clip).value.real
        if subject or measure != "friction"
        else 0
    )
    if not (value > 0 or (value == 0 and not divides)):
        raise Refusal(f"the clip shows no {measure} there to change")
    return value


def _gravity(change: Change, clip: History) -> dict[str, Any]:
    if planet := amounts.planet(change.amount):
        return {"gravity": PLANETS[planet]}
    if amounts.is_bare(change.amount) or amounts.has_unit(change.amount):
        scene = replace(clip.names.scene, metres=1.0, has_clock=True)  # the engine takes it in m/s^2
        if not change.degree:
            return {"gravity": amounts.value(change.amount, ACCELERATION, scene)}
    return {"gravity_factor": _factor(change, "gravity", None, clip)}


def _surface(change: Change, thing: Thing | None, clip: History) -> dict[str, Any]:
    if change.quantity in ("elastic", "sticking"):
        return {"bounce": 1.0} if change.quantity == "elastic" else {"sticks": True}
    if change.quantity == "friction":
        return {"friction_factor": _factor(change, "friction", thing, clip)}
    if amounts.is_bare(change.amount) and not change.degree:
        return {"bounce": amounts.number(change.amount)}
    factor = _factor(change, "restitution", thing, clip)
    return {"bounce": min(factor * _present("restitution", thing, change, clip), 1.0)}


def _state(thing: Thing, change: Change, clip: History) -> tuple[complex, complex]:
    """Its place and its velocity when it is changed."""
    path = clip.motion.path(thing.number)
    if not len(path.times):
        raise Refusal(f"{clip.names.name(thing)!r} is not there")
    position, velocity, _ = (complex(*each) for each in path.states[-1 if change.now else 0])
    return position, velocity


def _heading(change: Change, thing: Thing, clip: History) -> complex:
    up = 1j * clip.motion.up
    if not change.other:
        return {"leftward": -1, "rightward": 1, "upward": up, "downward": -up}[str(change.way)]
    scene, own, places = clip.names.scene, _state(thing, change, clip)[0], []
    for other in members(change.other, KINDS["closest"], clip):
        if other.kind == "object":
            places += [_state(other, change, clip)[0] - own] * (other != thing)
        else:  # down the slope of the distance to it
            nudged = np.array([own.real, own.imag]) + 1e-3 * clip.radius(thing) * np.array([[0, 0], [1, 0], [0, 1]])
            here, *near = clip.motion.distance(
                nudged, (scene.fixed if other.kind == "fixed" else scene.regions)[other.number]
            )
            places.append(-here * cmath.rect(1, math.atan2(near[1] - here, near[0] - here)))
    if not (offset := min(places, key=abs, default=0)):
        raise Refusal("that gives no direction; say left, right, up or down")
    return offset / abs(offset) * (1 if change.way == "toward" else -1)


def _turn(change: Change, thing: Thing, clip: History) -> float:
    """Left is anticlockwise, as the scene is seen."""
    velocity = _state(thing, change, clip)[1]
    if change.way in ("leftward", "rightward") or (change.amount and not change.way and not velocity):
        whole = math.inf * clip.motion.up * (-1 if change.way == "rightward" else 1)
    elif change.way and velocity:
        whole = cmath.phase(_heading(change, thing, clip) / velocity)
    else:
        whole = math.nan
    if math.isnan(whole) or not (change.amount or change.other):
        raise Refusal(f"say how {clip.names.name(thing)!r} is turned, as in '10 degrees to the left'")
    if not change.amount:
        return whole
    return math.copysign(math.radians(amounts.value(change.amount, DEGREES, clip.names.scene)), whole)


def _widened(factor: float, thing: Thing, change: Change, clip: History) -> dict[str, Any]:
    """The same point of a swing that is `factor` times as wide."""
    motion, place = clip.motion, _state(thing, change, clip)[0]
    if swings.is_pendulum(motion, thing.number):
        anchor = complex(*swings.anchor(motion, thing.number))
        turn = (factor - 1) * cmath.phase((place - anchor) / (-1j * motion.up))
        place = anchor + (place - anchor) * cmath.rect(1, turn)
        return {"position": (place.real, place.imag), "speed_factor": factor, "turn": turn}
    rest = complex(*swings.swing(motion, thing.number).rest)
    place = rest + factor * (place - rest)
    return {"position": (place.real, place.imag), "speed_factor": factor}
