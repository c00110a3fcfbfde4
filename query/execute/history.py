"""One sampled world as a query sees it: what happens there in the stretch that was asked about, and what is so.

Shapes: S steps, N objects.
"""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from physicsformer.data.scene import Place
from physicsformer.mechanics.engine.geometry import signed_distance
from physicsformer.mechanics.measures.motion import Motion
from physicsformer.mechanics.worlds.world import Event, World
from physicsformer.query.execute.witness import Witness
from physicsformer.query.language.syntax import Fact
from physicsformer.query.language.words import Happening
from physicsformer.query.names.matcher import VIEW, Names, Thing

JUST = 2.0  # frames: how long "just before" and "just after" an event are


class Occurrence(NamedTuple):
    time: float
    verb: Happening
    subject: Thing
    other: Thing | None
    reached: Fact | None = None  # which says what was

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
    motion: Motion
    since: float = -math.inf  # only what happens after this counts
    witness: Witness = field(default_factory=Witness)
    derived: dict[Hashable, list[Occurrence]] = field(default_factory=dict, init=False)  # what has been worked out
    compared: dict[Hashable, float] = field(default_factory=dict, init=False)

    @property
    def world(self) -> World:
        return self.motion.world

    @cached_property
    def everything(self) -> list[Occurrence]:
        """In order of time, whether or not it counts."""
        occurrences = [self.oriented(Occurrence.of(event)) for event in self.world.events]
        if not self.names.scene.conventions.pair_meets_once:
            return occurrences
        firsts = {each.objects: each for each in reversed(occurrences) if each.is_collision}
        return [each for each in occurrences if not each.is_collision or firsts[each.objects] is each]

    def oriented(self, each: Occurrence) -> Occurrence:
        """A collision, with the faster object as the one that hits."""
        if not each.is_collision:
            return each
        speeds = self.speeds[self.step(self.before(each))]
        return each.turned() if speeds[each.turned().subject.number] > speeds[each.subject.number] else each

    @cached_property
    def collisions(self) -> list[Occurrence]:
        return [each for each in self.everything if each.is_collision]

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

    @property
    def is_edited(self) -> bool:
        return bool(self.witness.edits or self.witness.laws)

    @property
    def end(self) -> float:
        return float(self.world.times[-1])

    @cached_property
    def whole(self) -> "History":
        """The same world, in which the clip counts too."""
        return History(self.names, self.motion, witness=self.witness)

    def lasting(self, occurrence: Occurrence) -> float:
        """For how long a soft hit goes on."""
        return max((event.duration for event in self.world.events if event.time == occurrence.time), default=0.0)

    def before(self, occurrence: Occurrence) -> float:
        return occurrence.time - self.lasting(occurrence) / 2 - self.just

    def clip_distance(self, body: int) -> float:
        """How far apart the ends of its track are."""
        track = self.names.scene.tracks[:, body]
        return float(np.linalg.norm(np.nanmax(track, axis=0) - np.nanmin(track, axis=0))) * self.names.scene.scale

    def counts(self, occurrence: Occurrence) -> bool:
        return occurrence.time > self.since + 1e-9

    def step(self, time: float) -> int:
        times = self.world.times
        later = min(int(times.searchsorted(time)), len(times) - 1)
        return later - bool(later and time - times[later - 1] < times[later] - time)

    def is_still(self, thing: Thing, step: int) -> bool:
        return self.is_there(thing, step) and not self.world.moving[step, thing.number]

    def is_there(self, thing: Thing, step: int) -> bool:
        if self.names.scene.conventions.only_in_view:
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
            return np.abs(self.motion.distance(path, Place(name="view", points=self.names.bounds, closed=True)))
        place = (scene.fixed if other.kind == "fixed" else scene.regions)[other.number]
        return self.motion.distance(path, place) - self.radius(thing)

    def nearest(self, thing: Thing, other: Thing) -> tuple[float, float]:
        """The least gap while it counts, and its time. The gap is infinite if either is absent."""
        gaps = np.nan_to_num(self.gaps(thing, other)[self.steps], nan=math.inf, posinf=math.inf)
        return max(float(gaps.min()), 0.0), float(self.world.times[self.steps][gaps.argmin()])

    def touches(self, thing: Thing, other: Thing, step: int, slack: float) -> bool:
        """By their outlines, to within `slack` of the first one's radius."""
        own, theirs = self._outline(thing, step), self._outline(other, step)
        if not (own and theirs):
            return False
        gaps = (signed_distance(np.array(a.points), b) - a.radius for a, b in ((own, theirs), (theirs, own)))
        return bool(min(map(np.min, gaps)) < slack * self.names.scene.bodies[thing.number].extents[0])

    def _outline(self, thing: Thing, step: int) -> Place | None:
        scene = self.names.scene
        if thing.kind != "object":
            return (scene.fixed if thing.kind == "fixed" else scene.regions)[thing.number]
        body, centre = (
            scene.bodies[thing.number],
            (self.world.positions[step, thing.number] - scene.origin) / scene.scale,
        )
        turn = np.exp(1j * np.nan_to_num(self.world.angles[step, thing.number]))
        corners = complex(*centre) + turn * (np.array(body.outline or [(0, 0)]) @ [1, 1j])
        points, radius = tuple(zip(corners.real, corners.imag, strict=True)), body.extents[0] * (not body.outline)
        return (
            None if np.isnan(centre).any() else Place(name="", points=points, closed=bool(body.outline), radius=radius)
        )

    def radius(self, thing: Thing) -> float:
        return self.names.scene.bodies[thing.number].extents[0] * self.names.scene.scale
