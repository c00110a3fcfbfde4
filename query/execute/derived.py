"""Happenings that are not among a world's own events, but follow from them and from its paths."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import product

import numpy as np

from physicsformer.data.scene import Place
from physicsformer.mechanics.measures import hits, swings
from physicsformer.mechanics.measures.dimensions import DIMENSIONS
from physicsformer.query.execute import probes
from physicsformer.query.execute.history import History, Occurrence
from physicsformer.query.language import amounts
from physicsformer.query.language.refusal import Refusal
from physicsformer.query.language.syntax import Fact
from physicsformer.query.names.matcher import VIEW, Thing

TOPPLED = math.radians(30)
DROPPED = 0.5  # of the way from an object's centre down to its base


def candidates(fact: Fact, subjects: Sequence[Thing], others: Sequence[Thing], history: History) -> list[Occurrence]:
    """Where to look for a happening."""
    if fact.verb == "reach":
        return sorted(each for subject in subjects for each in _reachings(fact, subject, history))
    if VIEW in others and history.names.borrows_bounds:
        return _remembered(_crossings, history)
    if fact.verb == "leave" and any(other.kind == "fixed" for other in others):
        return _remembered(_departures, history)
    return _remembered(DERIVED[fact.verb], history) if fact.verb in DERIVED else history.everything


def story(history: History) -> list[Occurrence]:
    """All that an account may tell of, in order."""
    topples = _remembered(_topples, history) if history.names.scene.view == "side" else []
    return sorted(history.everything + topples, key=lambda each: each.time)


def _remembered(find: Callable[[History], Iterator[Occurrence]], history: History) -> list[Occurrence]:
    if find not in history.derived:
        history.derived[find] = sorted(find(history), key=lambda each: each.time)
    return history.derived[find]


def _pushes(history: History) -> Iterator[Occurrence]:
    """The hits on an object at rest. Of several in quick succession, the first is the one that set it moving."""
    last_hit = dict[Thing, float]()
    for collision in history.collisions:
        for each in (collision, collision.turned()):
            struck, before = each.turned().subject, history.before(each)
            if last_hit.get(struck, -math.inf) < before and history.is_still(struck, history.step(before)):
                yield each._replace(verb="push")
        last_hit |= dict.fromkeys(collision.objects, collision.time)


def _departures(history: History) -> Iterator[Occurrence]:
    """When an object parts for good from a fixed body that it hit or started on, as on falling off a shelf."""
    times = history.world.times
    met = {(each.subject, each.other) for each in history.everything if each.verb == "hit"}
    for thing, fixed in product(history.present, history.names.fixed):
        near = np.flatnonzero(history.gaps(thing, fixed) < history.radius(thing))
        if len(near) and (near[0] == 0 or (thing, fixed) in met) and near[-1] + 1 < len(times):
            yield Occurrence(float(times[near[-1] + 1]), "leave", thing, fixed)


def _crossings(history: History) -> Iterator[Occurrence]:
    """Of CLEVRER's edge, in a scene that only borrows it."""
    view = Place(name="view", points=history.names.bounds, closed=True)
    for thing in history.present:
        inside = history.motion.distance(history.world.positions[:, thing.number], view) <= 0
        for step in np.flatnonzero(inside[1:] != inside[:-1]) + 1:
            yield Occurrence(float(history.world.times[step]), "enter" if inside[step] else "leave", thing, VIEW)


def _bounces(history: History) -> Iterator[Occurrence]:
    for event in history.world.events:
        if event.kind == "contact" and hits.rebounds(history.motion, event):
            yield Occurrence.of(event)._replace(verb="bounce")


def _landings(history: History) -> Iterator[Occurrence]:
    """It comes down on a fixed body, and does not run into its side."""
    if history.names.scene.view != "side" or not history.names.fixed:
        raise Refusal("nothing lands here: that takes a side view, with a floor among the scene file's `fixed`")
    for event in history.world.events:
        if event.kind == "contact" and history.motion.up * hits.approach(history.motion, event)[2][1] > 0.5:
            yield Occurrence.of(event)._replace(verb="land")


def _stickings(history: History) -> Iterator[Occurrence]:
    for event in history.world.events:
        if event.kind in ("collision", "contact") and hits.sticks(history.motion, event):
            yield history.oriented(Occurrence.of(event))._replace(verb="stick")


def _topples(history: History) -> Iterator[Occurrence]:
    if history.names.scene.view != "side":
        raise Refusal("toppling shows only from the side, and the scene's `view` is from above")
    angles, bodies = history.world.angles[history.steps], history.names.scene.bodies
    for thing in (thing for thing in history.present if bodies[thing.number].outline):
        own = angles[:, thing.number]
        turned = np.abs(np.angle(np.exp(1j * (own - own[np.isnan(own).argmin()]))))
        yield from _first(turned > TOPPLED, "topple", thing, history)


def _falls(history: History) -> Iterator[Occurrence]:
    """It topples, or drops from where it was. From above, the one way to fall is into a pocket."""
    scene = history.names.scene
    if scene.view != "side":
        pockets = [
            each
            for each in history.names.regions
            if scene.regions[each.number].swallows or "pocket" in history.names.name(each)
        ]
        if not pockets:
            raise Refusal("falling shows only from the side, and the scene's `view` is from above")
        yield from (
            each._replace(verb="fall") for each in history.everything if each.verb == "enter" and each.other in pockets
        )
        return
    topples = {each.subject: each._replace(verb="fall") for each in _remembered(_topples, history)}
    for thing in history.present:
        heights = history.motion.up * history.world.positions[history.steps, thing.number, 1]
        depth = history.motion.depth(thing.number, history.world.times[history.steps][0])
        drops = list(_first(np.fmax.accumulate(heights) - heights > DROPPED * depth, "fall", thing, history))
        yield from sorted(drops + ([topples[thing]] if thing in topples else []))[:1]


def _reversals(history: History) -> Iterator[Occurrence]:
    for thing in history.present:
        if history.world.moving[:, thing.number].any():
            path = history.motion.path(thing.number)
            steps = swings.reversals(path, swings.main_axis(path))
            yield from (Occurrence(time, "reverse", thing, None) for time in path.times[steps].tolist())


def _reachings(fact: Fact, subject: Thing, history: History) -> Iterator[Occurrence]:
    assert fact.gauge
    wanted = amounts.value(fact.amount, DIMENSIONS[fact.gauge.measure], history.names.scene)
    probe = probes.probe(fact.gauge, (subject,), None, history, max(history.since, 0))
    times, values = probes.series(probe, max(history.since, 0), history.end)
    # Noise about the value does not cross it again, and a speed that falls to nothing has reached it.
    near = 0.005 * np.ptp(values) if len(values) else 0.0
    sides = np.sign(values - wanted) * (np.abs(values - wanted) > near)
    for step in np.flatnonzero((sides[:-1] != 0) & (sides[1:] != sides[:-1])):
        share = np.clip((wanted - values[step]) / (values[step + 1] - values[step]), 0, 1)
        time = float(times[step] + share * (times[step + 1] - times[step]))
        yield Occurrence(time, "reach", subject, None, fact)


def _first(flags: np.ndarray, verb: str, thing: Thing, history: History) -> Iterator[Occurrence]:
    if flags.any():
        yield Occurrence(float(history.world.times[history.steps][flags.argmax()]), verb, thing, None)  # type: ignore[arg-type]


DERIVED: dict[str, Callable[[History], Iterator[Occurrence]]] = {
    "push": _pushes,
    "bounce": _bounces,
    "land": _landings,
    "stick": _stickings,
    "topple": _topples,
    "fall": _falls,
    "reverse": _reversals,
}
