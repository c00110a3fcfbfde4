"""One sampled world as a query sees it: what happens there in the stretch that was asked about, and what is so.

Shapes: S steps, N objects.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Literal, NamedTuple

import numpy as np

from physicsformer.data.scene import Place
from physicsformer.mechanics.worlds.world import Event, World
from physicsformer.query.execute.distances import distances
from physicsformer.query.language.words import Happening
from physicsformer.query.names.matcher import VIEW, Names, Thing

JUST = 2.0  # frames: how long "just before" and "just after" an event are


class Occurrence(NamedTuple):
    time: float
    verb: Happening
    subject: Thing
    other: Thing | None

    @property
    def objects(self) -> frozenset[Thing]:
        return frozenset(thing for thing in (self.subject, self.other) if thing and thing.kind == "object")

    @property
    def is_collision(self) -> bool:
        return self.verb == "hit" and len(self.objects) == 2

    def is_same(self, other: "Occurrence") -> bool:
        """From whichever side it is told."""
        return self == other or (self.time == other.time and len(self.objects & other.objects) == 2)

    def turned(self) -> "Occurrence":
        """A collision, from the other object's side."""
        return self._replace(subject=self.other or self.subject, other=self.subject)

    def event(self) -> Event:
        """A push is a collision, and leaving a fixed body is a contact with it."""
        if self.other and self.other.kind != "region":
            kind: Literal["collision", "contact"] = "collision" if self.other.kind == "object" else "contact"
            return Event(self.time, kind, self.subject.number, self.other.number)
        return Event(self.time, self.verb, self.subject.number, (self.other or VIEW).number)  # type: ignore[arg-type]

    @staticmethod
    def of(event: Event) -> "Occurrence":
        subject = Thing("object", event.object)
        match event.kind:
            case "collision":
                return Occurrence(event.time, "hit", subject, Thing("object", event.other))
            case "contact":
                return Occurrence(event.time, "hit", subject, Thing("fixed", event.other))
            case "enter" | "leave":
                return Occurrence(event.time, event.kind, subject, Thing("region", event.other))
        return Occurrence(event.time, event.kind, subject, None)


@dataclass(frozen=True, eq=False)
class History:
    names: Names
    world: World
    since: float = -math.inf  # only what happens after this counts

    @cached_property
    def everything(self) -> list[Occurrence]:
        """In order of time, whether or not it counts. Under `clevrer` a pair meets once."""
        occurrences = [self.oriented(Occurrence.of(event)) for event in self.world.events]
        if self.names.scene.conventions != "clevrer":
            return occurrences
        firsts = {each.objects: each for each in reversed(occurrences) if each.is_collision}
        return [each for each in occurrences if not each.is_collision or firsts[each.objects] is each]

    def oriented(self, each: Occurrence) -> Occurrence:
        """A collision, with the faster object as the one that hits."""
        if not each.is_collision:
            return each
        speeds = self.speeds[self.step(each.time - self.just)]
        return each.turned() if speeds[each.turned().subject.number] > speeds[each.subject.number] else each

    @cached_property
    def departures(self) -> list[Occurrence]:
        """When an object parts for good from a fixed body that it hit or started on, as on falling off a shelf."""
        found, hits = [], {(each.subject, each.other) for each in self.everything if each.verb == "hit"}
        for thing, number in product(self.present, range(len(self.names.scene.fixed))):
            fixed = Thing("fixed", number)
            near = np.flatnonzero(self.gaps(thing, fixed) < self.radius(thing))
            if len(near) and (near[0] == 0 or (thing, fixed) in hits) and near[-1] + 1 < len(self.world.times):
                found.append(Occurrence(float(self.world.times[near[-1] + 1]), "leave", thing, fixed))
        return sorted(found)

    @cached_property
    def crossings(self) -> list[Occurrence]:
        """Of CLEVRER's edge, in a scene that only borrows it. The world has no such events."""
        found = []
        for thing in self.present:
            inside = self._outside_view(thing) <= 0
            for step in np.flatnonzero(inside[1:] != inside[:-1]) + 1:
                found.append(
                    Occurrence(float(self.world.times[step]), "enter" if inside[step] else "leave", thing, VIEW)
                )
        return sorted(found)

    @cached_property
    def collisions(self) -> list[Occurrence]:
        return [each for each in self.everything if each.is_collision]

    @cached_property
    def pushes(self) -> list[Occurrence]:
        """The hits on an object at rest. Of several in quick succession, the first is the one that set it moving."""
        pushes, last_hit = [], dict[Thing, float]()
        for collision in self.collisions:
            for each in (collision, collision.turned()):
                struck, before = each.turned().subject, each.time - self.just
                if last_hit.get(struck, -math.inf) < before and self.is_still(struck, self.step(before)):
                    pushes.append(each._replace(verb="push"))
            last_hit |= dict.fromkeys(collision.objects, collision.time)
        return pushes

    @cached_property
    def present(self) -> tuple[Thing, ...]:
        there = ~np.isnan(self.world.positions[self.steps, :, 0]).all(axis=0)
        return tuple(thing for thing in self.names.objects if there[thing.number])

    @cached_property
    def steps(self) -> slice:
        """Those that count."""
        return slice(self.step(self.since), len(self.world.times))

    @cached_property
    def speeds(self) -> np.ndarray:
        """[S, N]"""
        return np.linalg.norm(self.world.velocities, axis=-1)

    @property
    def just(self) -> float:
        return JUST * self.names.scene.frame_time

    @property
    def is_future(self) -> bool:
        return self.since > -math.inf

    def candidates(self, verb: str, others: Sequence[Thing]) -> list[Occurrence]:
        """Where to look for a happening: some are derived, and are not among the world's own events."""
        if verb == "push":
            return self.pushes
        if VIEW in others and self.names.borrows_bounds:
            return self.crossings
        parts = verb == "leave" and any(other.kind == "fixed" for other in others)
        return self.departures if parts else self.everything

    def counts(self, occurrence: Occurrence) -> bool:
        return occurrence.time > self.since + 1e-9

    def step(self, time: float) -> int:
        times = self.world.times
        later = min(int(times.searchsorted(time)), len(times) - 1)
        return later - bool(later and time - times[later - 1] < times[later] - time)

    def is_still(self, thing: Thing, step: int) -> bool:
        return self.is_there(thing, step) and not self.world.moving[step, thing.number]

    def is_there(self, thing: Thing, step: int) -> bool:
        """Under `clevrer`, only what is in view is spoken of."""
        if self.names.scene.conventions == "clevrer":
            return bool(self.world.in_view[step, thing.number])
        return not math.isnan(self.world.positions[step, thing.number, 0])

    def is_inside(self, thing: Thing, region: Thing, step: int) -> bool:
        if region == VIEW:
            return bool(self.world.in_view[step, thing.number])
        crossings = [each for each in self.everything if (each.subject, each.other) == (thing, region)]
        if earlier := [each for each in crossings if each.time <= self.world.times[step]]:
            return earlier[-1].verb == "enter" and self.is_there(thing, step)
        return crossings[0].verb == "leave" if crossings else bool(self.gaps(thing, region)[step] <= 0)

    def gaps(self, thing: Thing, other: Thing) -> np.ndarray:
        """[S], between their edges, with each object taken as a disc; NaN while either is absent."""
        scene, path = self.names.scene, self.world.positions[:, thing.number]
        if other.kind == "object":
            apart = np.linalg.norm(path - self.world.positions[:, other.number], axis=-1)
            return apart - self.radius(thing) - self.radius(other)
        if other == VIEW:
            return np.abs(self._outside_view(thing))
        place = (scene.fixed if other.kind == "fixed" else scene.regions)[other.number]
        return distances((path - scene.origin) / scene.scale, place) * scene.scale - self.radius(thing)

    def nearest(self, thing: Thing, other: Thing) -> tuple[float, float]:
        """The least gap while it counts, and its time. The gap is infinite if either is absent."""
        gaps = np.nan_to_num(self.gaps(thing, other)[self.steps], nan=math.inf, posinf=math.inf)
        return max(float(gaps.min()), 0.0), float(self.world.times[self.steps][gaps.argmin()])

    def _outside_view(self, thing: Thing) -> np.ndarray:
        scene, view = self.names.scene, Place(name="view", points=self.names.bounds, closed=True)
        return distances((self.world.positions[:, thing.number] - scene.origin) / scene.scale, view) * scene.scale

    def radius(self, thing: Thing) -> float:
        return self.names.scene.bodies[thing.number].extents[0] * self.names.scene.scale
