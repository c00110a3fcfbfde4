"""One sampled world, in the user's units and in seconds from the clip's start.

Shapes: S steps, N objects.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from physicsformer.data.scene import LinkKind, Point

SCENE = -1  # in place of a region's index: the scene's bounds


class Event(NamedTuple):
    """`other` indexes the scene's bodies for a collision, its fixed bodies for a contact, and else its regions."""

    time: float
    kind: Literal["collision", "contact", "enter", "leave", "start", "stop"]
    object: int
    other: int = SCENE
    duration: float = 0.0  # of a soft collision, whose middle is at `time`
    touching: bool = True  # False where they pushed each other from a distance, as magnets do


class Tie(NamedTuple):
    """A link, as it is in one world."""

    object: int
    kind: LinkKind
    anchor: Point
    length: float  # a spring's is to where its object would rest
    error: float = 0.0  # the standard error of that


class Doubt(NamedTuple):
    """What cannot be known: how one object moves after the time `since`, or whether two touch."""

    objects: tuple[int, ...]
    since: float
    reason: str


@dataclass(frozen=True, eq=False)
class World:
    """From the clip's start to some time after its end. An absent object's states are NaN."""

    times: np.ndarray  # [S]
    positions: np.ndarray  # [S, N, 2]
    velocities: np.ndarray  # [S, N, 2]
    angles: np.ndarray  # [S, N]
    moving: np.ndarray  # [S, N], by the scene's conventions
    in_view: np.ndarray  # [S, N], present and inside the bounds, if there are any
    weigh: Callable[[], np.ndarray]  # put off, since few questions need the masses
    events: tuple[Event, ...]  # in order of time; a pair that meets again is there again
    links: tuple[Tie, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    settled: bool = False  # whether all has come to rest, or is gone, by its end

    @property
    def masses(self) -> np.ndarray:
        """[N]; only their ratios mean anything, unless the user gave one."""
        return self.weigh()
