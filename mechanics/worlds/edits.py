"""Interventions on a scene."""

import math
from dataclasses import dataclass
from typing import Literal

from physicsformer.core.errors import UserError


@dataclass(frozen=True)
class Edit:
    """A change to one object, from the clip's start or `now`, at its end. Units are those of the user's tracks."""

    object: str  # its name, or words that fit it alone
    remove: bool = False
    position: tuple[float, float] | None = None
    velocity: tuple[float, float] | None = None  # a second
    speed_factor: float = 1.0
    mass_factor: float = 1.0
    when: Literal["start", "now"] = "start"

    def __post_init__(self) -> None:
        if self.when not in ("start", "now"):
            raise UserError(f"an edit's `when` is 'start' or 'now', not {self.when!r}")
        if not (0 <= self.speed_factor <= 100 and 0.001 <= self.mass_factor <= 1000):
            raise UserError("an edit scales a speed by 0 to 100, and a mass by 0.001 to 1000")
        for name in ("position", "velocity"):
            if (vector := getattr(self, name)) is not None:
                if len(vector) != 2 or not all(map(math.isfinite, vector)):
                    raise UserError(f"an edit's {name} is two finite numbers, not {vector}")
                object.__setattr__(self, name, tuple(map(float, vector)))  # an array could not be hashed

    def __str__(self) -> str:
        changes = ["removed"] * self.remove
        if self.position:
            changes.append("moved to ({:.4g}, {:.4g})".format(*self.position))
        if self.velocity:
            changes.append("sent off at ({:.3g}, {:.3g})".format(*self.velocity))
        changes += [f"{self.speed_factor:.3g} times as fast"] * (self.speed_factor != 1)
        changes += [f"{self.mass_factor:.3g} times as heavy"] * (self.mass_factor != 1)
        return f"{self.object} {' and '.join(changes) or 'as it is'}{' now' * (self.when == 'now')}"
