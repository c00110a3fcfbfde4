"""The scene: what a reader or a simulated camera hands to the model.

Shapes: T frames, N objects.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

from physicsformer.core.pictured import Pictured
from physicsformer.data import state, words
from physicsformer.data.conventions import CLEVRER, CONVENTIONS, Conventions
from physicsformer.data.perspective import project

# How the motion was observed: true states; CLEVRER's camera, as the centroids of what shows, or as poses fitted to a
# detector's masks; a camera above or beside a flat world; or poses in 3-D, with the floor as the last body.
View = Literal["exact", "clevrer", "masks", "overhead", "side", "3d"]
Point = tuple[float, float]
LinkKind = Literal["string", "rod", "spring"]


@dataclass(frozen=True, kw_only=True)
class Body:
    """What does not change about an object. NaN is unknown."""

    color: str
    material: str
    shape: str
    extents: tuple[float, float, float]
    mass: float = math.nan  # kg
    friction: float = math.nan
    restitution: float = math.nan
    fixed: bool = False
    hinged: bool = False
    label: str = ""  # its name in the tracks; empty where it goes by its colour, material and shape
    size: str = ""  # a word, such as "large". Any of a body's words may be empty
    outline: tuple[Point, ...] = ()  # convex, about its centre; without one it is a disc of radius `extents[0]`
    size_guessed: bool = False  # nobody gave a size, so `extents` is only a place for a fit to start

    @property
    def name(self) -> str:
        return self.label or f"{self.color} {self.material} {self.shape}"

    def as_seen(self) -> "Body":
        """Without what no camera can see."""
        return replace(self, mass=math.nan, friction=math.nan, restitution=math.nan)

    def state(self) -> np.ndarray:
        """The 35-D state with its motion unknown."""
        values = np.full(state.STATE_SIZE, np.nan, np.float32)
        values[state.COLOR] = _one_hot(self.color, "color", state.COLORS)
        values[state.MATERIAL] = _one_hot(self.material, "material", state.MATERIALS)
        values[state.SHAPE] = _one_hot(self.shape, "shape", state.SHAPES)
        values[state.EXTENTS] = self.extents
        values[[state.MASS, state.FRICTION, state.RESTITUTION]] = self.mass, self.friction, self.restitution
        values[[state.FIXED, state.HINGED]] = self.fixed, self.hinged
        return values


@dataclass(frozen=True, kw_only=True)
class Place:
    """A fixed body or a region: all that lies within `radius` of a point, a line or a closed outline."""

    name: str
    points: tuple[Point, ...]
    closed: bool = False
    radius: float = 0.0
    aliases: tuple[str, ...] = ()
    swallows: bool = False  # of a region: an object whose centre comes over it is gone


@dataclass(frozen=True, kw_only=True)
class Link:
    """What ties an object's centre to a fixed point."""

    body: int  # its place in the scene's `bodies`
    kind: LinkKind
    anchor: Point | None = None  # None where it is to be found from the clip


@dataclass(frozen=True, kw_only=True)
class Forces:
    """What acts on a body that touches no other: gravity, and `d|v|/dt = -drag (|v| + |v|^2) - floor_drag`."""

    gravity: tuple[float, float, float] = (0.0, 0.0, 0.0)
    drag: float = 0.0
    floor_drag: float = 0.0  # spheres are exempt
    spin_drag: tuple[float, float] = (0.0, 0.0)  # `d|w|/dt = -first |w| - second`

    def floor_drag_on(self, body: Body) -> float:
        return 0.0 if body.shape == "sphere" else self.floor_drag


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Scene(Pictured):
    """Objects and their motion over a clip. Lengths are in the scene's own units, which `in_source_units` undoes."""

    bodies: tuple[Body, ...]
    motion: np.ndarray  # [T, N, 13], the moving part of the state; NaN where unknown
    frame_time: float  # seconds; with no clock, a stand-in that no answer may show
    forces: Forces
    view: View = "exact"
    first_frame: int = 0  # the number that the source gives the first frame
    scale: float = 1.0  # the source's units of length in one of the scene's
    origin: Point = (0.0, 0.0)  # where the scene's zero lies, in the source's units
    unit: str = ""  # the source's unit of length, such as "cm" or "px"; empty where nothing says
    metres: float | None = None  # in one of the source's units; None where the scene has no scale
    gravity: float | None = None  # m/s^2, where the user gave it
    has_clock: bool = True  # without one, times are told in frames
    axes: Literal["xy", "x", "y"] = "xy"  # the coordinates that were tracked; another is constant
    y_down: bool | None = None  # whether y grows downward, as in a picture; None where nothing but the motion says
    times: np.ndarray | None = None  # [T], seconds from the first frame, where frames are not `frame_time` apart
    angles: np.ndarray | None = None  # [T, N], radians from +x towards +y; NaN where unknown
    fixed: tuple[Place, ...] = ()
    regions: tuple[Place, ...] = ()
    links: tuple[Link, ...] = ()
    bounds: tuple[Point, ...] = ()  # the outline of what the camera sees
    future: float | None = None  # seconds for which the world runs on, where a question does not say
    conventions: Conventions = CLEVRER
    video: Path | None = None  # the film that was tracked
    homography: np.ndarray | None = None  # [3, 3], from the source's units to pixels, where perspective was undone
    warnings: tuple[str, ...] = ()  # what the reader mended, or doubts

    def __post_init__(self) -> None:
        given: Any = self.conventions  # or their name
        object.__setattr__(self, "conventions", CONVENTIONS.get(given, given))

    def __repr__(self) -> str:
        names = ", ".join(body.name for body in self.bodies)
        lasting = f" over {self.duration:.3g} s" * self.has_clock
        return f"Scene({self.frames} frames{lasting}, view {self.view}: {names})"

    @property
    def is_3d(self) -> bool:
        return self.view == "3d"

    @property
    def frame_times(self) -> np.ndarray:
        """[T], seconds from the first frame."""
        return np.arange(self.frames) * self.frame_time if self.times is None else self.times

    @property
    def duration(self) -> float:
        return float(self.frame_times[-1])

    def in_source_units(self, positions: np.ndarray) -> np.ndarray:
        return np.asarray(positions, np.float64) * self.scale + self.origin

    def in_pixels(self, positions: np.ndarray) -> np.ndarray:
        """Where `positions` [..., 2], in the source's units, lie in the picture that was tracked."""
        return positions if self.homography is None else project(self.homography, positions)

    @property
    def frames(self) -> int:
        return len(self.motion)

    @property
    def tracks(self) -> np.ndarray:
        """[T, N, 2] floor positions; NaN where an object was not seen."""
        return self.motion[..., state.FLOOR_POSITION]

    @property
    def movable(self) -> list[int]:
        return [i for i, body in enumerate(self.bodies) if not body.fixed]

    def frame_at(self, time: float) -> int:
        """The source's number for the frame at `time` after the clip's last."""
        if self.times is not None and time < 0:
            return self.first_frame + int(np.abs(self.times - (self.duration + time)).argmin())
        return self.first_frame + max(self.frames - 1 + round(time / self.frame_time), 0)

    def states(self, frames: Sequence[int] | np.ndarray | slice = slice(None)) -> np.ndarray:
        """[T, N, 35], at all frames or at those given."""
        motion = self.motion[frames if isinstance(frames, slice) else np.asarray(frames)]
        states = np.repeat(self._static[None], len(motion), axis=0)
        states[..., state.MOTION] = motion
        return states

    @cached_property
    def _static(self) -> np.ndarray:
        return np.stack([body.state() for body in self.bodies])

    def in_name_order(self) -> "Scene":
        """Readers end with this: CLEVRER's own numbering gives answers away (objects 0 and 1 nearly always collide)."""
        starts = np.nan_to_num(self.tracks).sum(axis=0).tolist()  # orders objects that look alike
        order = sorted(range(len(self.bodies)), key=lambda i: (self.bodies[i].name, starts[i]))
        angles = None if self.angles is None else self.angles[:, order]
        links = tuple(replace(link, body=order.index(link.body)) for link in self.links)
        bodies = tuple(self.bodies[i] for i in order)
        return replace(self, bodies=bodies, motion=self.motion[:, order], angles=angles, links=links)


def motion_from_tracks(tracks: np.ndarray, bodies: tuple[Body, ...]) -> np.ndarray:
    """[T, N, 13] for objects that stand on the floor at `tracks` [T, N, 2], with all else unknown."""
    heights = np.where(np.isnan(tracks[..., 0]), np.nan, [body.extents[2] for body in bodies])
    motion = np.full((*tracks.shape[:2], state.MOTION_SIZE), np.nan, np.float32)
    motion[..., state.POSITION] = np.dstack([tracks, heights])
    return motion


def _one_hot(word: str, attribute: str, values: Sequence[str]) -> list[bool]:
    """All false for a word that means none of the `values`."""
    return [words.MEANINGS[attribute].get(word, word) == value for value in values]
