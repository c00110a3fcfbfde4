"""What a survey of the tracks finds before the engine is fitted. Lengths are in object widths, and times in seconds.

Shapes: N objects, K = N + the fixed bodies.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from physicsformer.data.scene import LinkKind


class Meeting(NamedTuple):
    """A hit, as the tracks on either side of it show it."""

    object: int
    other: int  # of K
    time: float  # of its middle
    duration: float  # 0 where it is over between two rows
    states: np.ndarray  # [N, 6], with these two where their paths before and after cross
    normal: np.ndarray
    gap: float  # in those states
    error: float  # of that
    touching: bool
    bounce: float  # NaN where it cannot be told
    mass_ratio: float  # the other's over the object's; NaN likewise
    sticks: bool


class Tether(NamedTuple):
    """A link, as it was fitted."""

    kind: LinkKind
    anchor: np.ndarray
    length: float  # a spring's is to `rest`, if it has that
    length_error: float
    axis: np.ndarray  # from the anchor to the middle of the motion
    stiffness: float  # the squared angular frequency of small swings; NaN where it never moves
    drag: float
    taut: bool = True
    rest: np.ndarray | None = None  # of a spring that moves along one line
    gravity: float = 0.0  # along y, where its motion shows that


class Ride(NamedTuple):
    """An object that does nothing but roll or slide along one fixed body."""

    object: int
    surface: int  # of K
    slope: float  # the sine of its angle; positive downhill
    acceleration: float  # along its way
    error: float
    rolls: bool


class Gravity(NamedTuple):
    down: int  # the sign of its y
    size: float
    spread: float  # as a share of that
    shown: bool  # by the clip or the scene file, and not assumed
    starts: tuple[float, ...] = ()  # sizes from which a fit may start, where there is more than one
    open: tuple[float, ...] = ()  # sizes that are equally likely, where each fits the clip as well as any


class Mended(NamedTuple):
    """A size or a floor's height, as it was fitted, in the tracks' own units."""

    name: str
    value: float
    error: float


@dataclass(frozen=True, kw_only=True)
class Findings:
    meetings: list[Meeting] = field(default_factory=list)
    reaches: dict[tuple[int, int], float] = field(default_factory=dict)  # the gap at which a pair meets, if not 0
    tethers: dict[int, Tether] = field(default_factory=dict)
    rides: list[Ride] = field(default_factory=list)  # none, unless every object that moves has one
    gravity: Gravity | None = None
    upright: frozenset[int] = frozenset()  # objects that do not turn
    spins: dict[int, float] = field(default_factory=dict)  # of those that roll when they are first seen
    held: dict[int, float] = field(default_factory=dict)  # until when a hand has each; infinite if it never lets go
    swallowed: dict[int, tuple[float, int]] = field(default_factory=dict)  # when, and by which region
    glimpsed: frozenset[int] = frozenset()  # objects that are seen in one frame
    overlapping: frozenset[tuple[int, int]] = frozenset()  # pairs that overlap throughout
    endless: frozenset[int] = frozenset()  # fixed bodies that go on beyond what was drawn
    sized: frozenset[int] = frozenset()  # objects whose size a contact bears out
    mended: list[Mended] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
