"""Interventions on a scene: on one object, or on the laws."""

import math
from dataclasses import dataclass
from typing import Literal

from physicsformer.core.errors import UserError

EARTH = 9.81
PLANETS = {  # gravity at the surface, in m/s^2
    "earth": EARTH,
    "moon": 1.62,
    "mercury": 3.70,
    "venus": 8.87,
    "mars": 3.71,
    "jupiter": 24.79,
    "saturn": 10.44,
    "uranus": 8.69,
    "neptune": 11.15,
    "pluto": 0.62,
    "sun": 274.0,
}

When = Literal["start", "now"]


@dataclass(frozen=True)
class Edit:
    """A change to one object, from the clip's start or `now`, at its end. Units are those of the user's tracks.

    An object that a hand holds at the start is changed as it is let go.
    """

    object: str  # its name, or words that fit it alone
    remove: bool = False
    position: tuple[float, float] | None = None
    velocity: tuple[float, float] | None = None  # a second
    speed_factor: float = 1.0
    mass_factor: float = 1.0
    when: When = "start"
    shift: tuple[float, float] | None = None
    turn: float = 0.0  # of its outline and its velocity, in radians from +x towards +y
    fixed: bool = False  # in place
    height_factor: float = 1.0  # of its lowest point, over what lies below
    length_factor: float = 1.0  # of its string or rod
    stiffness_factor: float = 1.0  # of its spring
    friction_factor: float = 1.0  # of its friction, braking and drag
    bounce: float | None = None  # of all its hits
    sticks: bool = False  # to the objects that it hits

    def __post_init__(self) -> None:
        _check(self)
        if not (0 <= self.speed_factor <= 100 and 0.001 <= self.mass_factor <= 1000):
            raise UserError("an edit scales a speed by 0 to 100, and a mass by 0.001 to 1000")
        if not all(0.01 <= factor <= 100 for factor in (self.height_factor, self.length_factor, self.stiffness_factor)):
            raise UserError("an edit scales a height, a length or a stiffness by 0.01 to 100")
        if not math.isfinite(self.turn):
            raise UserError(f"an edit's turn is a number of radians, not {self.turn}")
        for name in ("position", "velocity", "shift"):
            if (vector := getattr(self, name)) is not None:
                if len(vector) != 2 or not all(map(math.isfinite, vector)):
                    raise UserError(f"an edit's {name} is two finite numbers, not {vector}")
                object.__setattr__(self, name, tuple(map(float, vector)))  # an array could not be hashed

    def __str__(self) -> str:
        changes = ["removed"] * self.remove + ["fixed in place"] * self.fixed
        if self.position:
            changes.append("moved to ({:.4g}, {:.4g})".format(*self.position))
        if self.shift:
            changes.append("moved by ({:.4g}, {:.4g})".format(*self.shift))
        if self.velocity:
            changes.append("sent off at ({:.3g}, {:.3g})".format(*self.velocity))
        changes += [f"turned by {math.degrees(self.turn):.3g}°"] * bool(self.turn)
        factors = {
            "{:.3g} times as fast": self.speed_factor,
            "{:.3g} times as heavy": self.mass_factor,
            "{:.3g} times as high": self.height_factor,
            "on a string {:.3g} times as long": self.length_factor,
            "on a spring {:.3g} times as stiff": self.stiffness_factor,
        }
        changes += [words.format(factor) for words, factor in factors.items() if factor != 1]
        changes += [f"with {words}" for words in _surfaces(self)]
        return f"{self.object} {' and '.join(changes) or 'as it is'}{' now' * (self.when == 'now')}"


@dataclass(frozen=True, kw_only=True)
class Laws:
    """A change to the whole world. A pair is two objects' places in the scene's `bodies`."""

    gravity: float | None = None  # m/s^2; a clip with no scale is taken to be of the Earth
    gravity_factor: float = 1.0
    friction_factor: float = 1.0  # of all friction, braking and drag
    bounce: float | None = None  # of every hit
    sticks: bool = False  # whether objects that hit each other stick
    pairs: frozenset[tuple[int, int]] = frozenset()  # if there are any, `bounce` and `sticks` hold for these alone
    ghosts: frozenset[tuple[int, int]] = frozenset()  # pairs that pass through each other
    when: When = "start"

    def __post_init__(self) -> None:
        _check(self)
        if not (0 <= (self.gravity or 0) <= 100 * EARTH and 0 <= self.gravity_factor <= 100):
            raise UserError("gravity may be from 0 to 100 times the Earth's, or the clip's")
        for name in ("pairs", "ghosts"):
            object.__setattr__(self, name, frozenset((min(pair), max(pair)) for pair in getattr(self, name)))

    def __bool__(self) -> bool:
        return bool(self._changes())

    def __str__(self) -> str:
        return f"{' and '.join(self._changes()) or 'the same laws'}{' from now' * (self.when == 'now')}"

    def _changes(self) -> list[str]:
        changes = [] if self.gravity is None else [f"gravity of {self.gravity:.3g} m/s²"]
        changes += [f"{self.gravity_factor:.3g} times the gravity"] * (self.gravity_factor != 1)
        return changes + _surfaces(self) + ["objects that pass through each other"] * bool(self.ghosts)


def _check(change: Edit | Laws) -> None:
    if change.when not in ("start", "now"):
        raise UserError(f"an edit's `when` is 'start' or 'now', not {change.when!r}")
    if not (0 <= change.friction_factor <= 100 and 0 <= (change.bounce or 0) <= 1):
        raise UserError("an edit scales friction by 0 to 100, and sets a bounce from 0 to 1")


def _surfaces(change: Edit | Laws) -> list[str]:
    words = ["sticking hits"] * change.sticks
    if change.friction_factor != 1:
        words.append(f"{change.friction_factor:.3g} times the friction" if change.friction_factor else "no friction")
    if change.bounce is not None:
        words.append("elastic hits" if change.bounce == 1 else f"a bounce of {change.bounce:.3g}")
    return words


USUAL = Laws()
