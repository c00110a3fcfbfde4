"""One of a scene's worlds, in the scene's own frames and units."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from typing import TYPE_CHECKING

import numpy as np

from physicsformer.core.pictured import Pictured
from physicsformer.data.scene import Scene
from physicsformer.mechanics.worlds import world as flat
from physicsformer.mechanics.worlds.edits import USUAL, Edit, Laws

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Contact:
    objects: tuple[str, str]
    frame: int
    position: tuple[float, float]


@dataclass(frozen=True)
class Event:
    time: float  # seconds from the clip's start
    frame: int
    kind: str  # collision, contact (with a fixed body), enter, leave, start or stop
    object: str
    other: str | None  # the second object, the fixed body, the region, or "scene"
    position: tuple[float, float]  # of the object, or midway between two


@dataclass(frozen=True)
class Link:
    object: str
    kind: str  # string, rod or spring
    anchor: tuple[float, float]
    length: float


@dataclass(frozen=True, eq=False, repr=False)
class Trajectories(Pictured):
    """From the start of the clip to the end of the predicted future."""

    objects: tuple[str, ...]  # [N]
    frames: np.ndarray  # [S], one for each of the model's steps
    positions: np.ndarray  # [S, N, 2], or 3 in a 3-D scene; NaN for an object that was removed or never seen
    contacts: tuple[Contact, ...]  # each pair's first, in order of time
    removed: str | None
    times: np.ndarray | None = None  # [S], seconds from the clip's start
    angles: np.ndarray | None = None  # [S, N], radians; None on the prefix route
    events: tuple[Event, ...] = ()  # all of them, in order of time
    edits: tuple[Edit, ...] = ()
    warnings: tuple[str, ...] = ()
    laws: Laws = USUAL
    links: tuple[Link, ...] = ()

    def to_dataframe(self) -> "pd.DataFrame":
        """A row for each step and object, in the columns of a tracks file."""
        import pandas as pd

        steps, count = self.positions.shape[:2]
        when = {"frame": self.frames} if self.times is None else {"time": self.times, "frame": self.frames}
        axes = dict(zip("xyz", self.positions.reshape(steps * count, -1).T, strict=False))
        columns = {name: np.repeat(values, count) for name, values in when.items()}
        return pd.DataFrame(columns | {"object": self.objects * steps, **axes}).dropna(ignore_index=True)

    def events_dataframe(self) -> "pd.DataFrame":
        """A row for each event."""
        import pandas as pd

        columns = [field.name for field in fields(Event) if field.name != "position"]
        rows = [asdict(event) | dict(zip("xy", event.position, strict=True)) for event in self.events]
        return pd.DataFrame(rows, columns=[*columns, "x", "y"])

    def __repr__(self) -> str:
        edits = "".join(f", {edit}" for edit in (*self.edits, self.laws) if edit)
        return f"Trajectories({len(self.objects)} objects, {len(self.frames)} steps, {len(self.events)} events{edits})"


def named(event: flat.Event, world: flat.World, scene: Scene) -> Event:
    """With names in place of indices."""
    names = [body.name for body in scene.bodies]
    regions = [*(region.name for region in scene.regions), "scene"]  # the scene's index is -1
    others = {"collision": names, "contact": [body.name for body in scene.fixed], "enter": regions, "leave": regions}
    both = [event.object, event.other] if event.kind == "collision" else [event.object]
    x, y = world.positions[np.abs(world.times - event.time).argmin(), both].mean(axis=0).tolist()
    other = others[event.kind][event.other] if event.kind in others else None
    return Event(
        event.time, scene.frame_at(event.time - scene.duration), event.kind, names[event.object], other, (x, y)
    )


def trajectories_of(
    world: flat.World, scene: Scene, edits: Sequence[Edit] = (), warnings: Sequence[str] = (), laws: Laws = USUAL
) -> Trajectories:
    """`edits` are those that made `world`, with their objects' own names."""
    events, contacts = [named(event, world, scene) for event in world.events], dict[tuple[int, int], Contact]()
    for own, event in zip(world.events, events, strict=True):
        if event.kind == "collision" and event.other:
            contacts.setdefault(own[2:4], Contact((event.object, event.other), event.frame, event.position))
    later = (world.times - scene.duration).clip(min=0) / scene.frame_time
    frames = np.interp(world.times, scene.frame_times, np.arange(scene.frames)) + later
    return Trajectories(
        objects=tuple(body.name for body in scene.bodies),
        frames=scene.first_frame + frames.round(3),
        positions=world.positions.copy(),
        contacts=tuple(contacts.values()),
        removed=" and ".join(edit.object for edit in edits if edit.remove) or None,
        times=world.times.copy(),
        angles=world.angles.copy(),
        events=tuple(events),
        edits=tuple(edits),
        warnings=tuple(dict.fromkeys([*warnings, *(doubt.reason for doubt in world.doubts)])),
        laws=laws,
        links=tuple(Link(scene.bodies[tie.object].name, tie.kind, tie.anchor, tie.length) for tie in world.links),
    )
