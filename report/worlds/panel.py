"""What one panel of a picture shows: a stretch of one world, with other samples of it behind.

Shapes: S steps, N objects.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from physicsformer.data.scene import Scene
from physicsformer.mechanics.worlds.edits import Edit, Laws
from physicsformer.mechanics.worlds.trajectories import Event, Link, Trajectories
from physicsformer.mechanics.worlds.world import World

VERBS = {"collision": "hits", "enter": "enters", "leave": "leaves", "contact": "hits"}
LETTERS = "abcdef"  # of the events that a panel lists


@dataclass(frozen=True, eq=False)
class Panel:
    title: str
    caption: str
    world: Trajectories
    samples: Sequence[World] = ()
    since: float = 0.0  # seconds from the clip's start
    until: float = math.inf
    stressed: Sequence[Event] = ()  # the events that an answer rests on

    @property
    def times(self) -> np.ndarray:
        assert self.world.times is not None
        return self.world.times

    @property
    def end(self) -> float:
        return min(self.until, float(self.times[-1]))

    @cached_property
    def events(self) -> list[Event]:
        """Contacts of any kind, and objects that go into a region or out of the scene."""
        return [
            self._faster_first(event)
            for event in self.world.events
            if self.since <= event.time <= self.end
            and event.kind in VERBS
            and (event.kind == "leave") == (event.other == "scene")
        ]

    @cached_property
    def listed(self) -> list[Event]:
        """Where they do not all fit, the first of each pair goes before the next, and fixed bodies go last."""
        keys = [_key(event) for event in self.events]

        def rank(k: int) -> tuple[bool, ...]:
            event = self.events[k]
            return not self.is_stressed(event), keys.index(keys[k]) < k, event.kind in ("contact", "leave")

        room = len(LETTERS) - (len(keys) > len(LETTERS))
        return [self.events[k] for k in sorted(sorted(range(len(keys)), key=rank)[:room])]

    def is_stressed(self, event: Event) -> bool:
        """An answer's events may be from another sample, where they come a little sooner or later."""
        slack = 0.03 * self.times[-1]
        return any(_key(each) == _key(event) and abs(each.time - event.time) < slack for each in self.stressed)

    def positions(self, scene: Scene) -> np.ndarray:
        """[S, N, 2], without an object's approach before the camera first saw it."""
        first_seen = scene.frame_times[np.isnan(scene.tracks[..., 0]).argmin(axis=0)]
        return np.where(self.times[:, None, None] < first_seen[:, None] - 1e-6, np.nan, self.world.positions)

    def imagined_from(self, scene: Scene) -> float:
        changes: list[Edit | Laws] = [*self.world.edits, self.world.laws]
        return 0.0 if any(change and change.when == "start" for change in changes) else scene.duration

    def _faster_first(self, event: Event) -> Event:
        if event.kind != "collision" or event.other is None:
            return event
        step = max(int(np.searchsorted(self.times, event.time)) - 2, 1)
        speeds = np.linalg.norm(self.world.positions[step] - self.world.positions[step - 1], axis=1)
        own, other = (speeds[self.world.objects.index(name)] for name in (event.object, event.other))
        return replace(event, object=event.other, other=event.object) if other > own else event


def sentence(event: Event) -> str:
    other = called(str(event.other)) if event.kind == "collision" else event.other
    return f"{called(event.object)} {VERBS[event.kind]} {'the scene' if event.kind == 'leave' else other}"


def _key(event: Event) -> tuple[str, frozenset[str | None]]:
    return event.kind, frozenset((event.object, event.other))


def called(name: str) -> str:
    """A tracker's bare number would be taken for a time or a coordinate."""
    return name if any(map(str.isalpha, name)) else f"object {name}"


def with_article(name: str) -> str:
    return f"the {name}" if name.islower() and name[-1].isalpha() else called(name)


def frames_of(scene: Scene) -> str:
    return f"Frames {scene.first_frame} to {scene.frame_at(0)}"


def title_of(world: Trajectories) -> str:
    """What sets it apart from the real one."""
    if not world.edits and not world.laws:
        return "What happens"
    if not world.laws and all(edit.remove and edit.when == "start" for edit in world.edits):
        return "Without " + " and ".join(with_article(edit.object) for edit in world.edits)
    changes = [*(replace(edit, object=with_article(edit.object)) for edit in world.edits), world.laws]
    return "With " + "; ".join(str(change) for change in changes if change)


def state_at(times: np.ndarray, values: np.ndarray, time: float) -> np.ndarray:
    """Between the steps of `values` [S, ...]; NaN where an object is absent."""
    step = float(np.interp(time, times, np.arange(len(times))))
    k, part = int(step), step % 1
    return values[k] if part < 1e-6 else values[k] * (1 - part) + values[k + 1] * part


def stretch(times: np.ndarray, values: np.ndarray, since: float, until: float) -> np.ndarray:
    """The steps of `values` [S, ...] between two times, with both ends."""
    inside = values[np.searchsorted(times, since, "right") : np.searchsorted(times, until)]
    return np.concatenate([[state_at(times, values, since)], inside, [state_at(times, values, until)]])


def resampled(times: np.ndarray, values: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """`values` [S, ...] at other times. After their last, they stay as they are."""
    return np.apply_along_axis(lambda own: np.interp(wanted, times, own), 0, values)


def tracked(scene: Scene) -> Trajectories:
    """The tracks as they are, with straight lines over their gaps."""
    times = scene.frame_times

    def filled(values: np.ndarray) -> np.ndarray:
        seen = ~np.isnan(values)
        return np.interp(times, times[seen], values[seen], np.nan, np.nan) if seen.any() else values

    return Trajectories(
        objects=tuple(body.name for body in scene.bodies),
        frames=scene.first_frame + np.arange(scene.frames),
        positions=np.apply_along_axis(filled, 0, scene.in_source_units(scene.tracks)),
        contacts=(),
        removed=None,
        times=times,
        angles=scene.angles,
        links=tuple(
            Link(scene.bodies[link.body].name, link.kind, tuple(scene.in_source_units(np.array(link.anchor))), 0.0)
            for link in scene.links
            if link.anchor
        ),
    )
