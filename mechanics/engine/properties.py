"""What a clip does not say of its world, and what is believed of that before seeing it.

Lengths are in object widths. Time is in a unit that the caller chooses, usually the time that the clip's fastest
object takes to cross one width.

Shapes: N objects.
"""

from collections.abc import Sequence
from functools import cache
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from physicsformer.core.config import Config


class Property(NamedTuple):
    name: str
    low: float
    high: float
    lengths: int = 0  # the power of length in its unit
    rates: int = 0  # and of one over time


OF_WORLD = (
    Property("gravity", -np.inf, np.inf, 1, 2),
    Property("braking", 0, np.inf, 1, 2),  # these three slow a body: steadily, by its speed, and by its speed squared
    Property("drag", 0, np.inf, 0, 1),
    Property("square drag", 0, np.inf, -1),
    Property("spin drag", 0, np.inf, 0, 1),
    Property("grip", 0, np.inf, 1, 2),  # of the floor on a ball that skids; 0 where nothing rolls
    Property("bounce", 0, 1),
    Property("bounce off fixed bodies", 0, 1),
    Property("friction", 0, 2),
    Property("friction with fixed bodies", 0, 2),
    Property("dead speed", 0, np.inf, 1, 1),  # slower hits do not bounce
    Property("gyration", 0.2, 1),  # a round object's moment of inertia, over its mass and squared radius
)
GRAVITY, BRAKING, DRAG, SQUARE_DRAG, SPIN_DRAG, GRIP, BOUNCE, FIXED_BOUNCE, FRICTION, FIXED_FRICTION = range(10)
DEAD_SPEED, GYRATION = 10, 11

OF_OBJECT = (
    Property("log density", -6, 6),
    Property("own braking", -np.inf, np.inf, 1, 2),  # added to the world's, as is the next
    Property("own bounce", -1, 1),
    Property("first spin", -np.inf, np.inf),  # the speed of its rim, as a share of the clip's top speed
)
LOG_DENSITY, OWN_BRAKING, OWN_BOUNCE, FIRST_SPIN = range(4)

NAMES = [each.name for each in OF_WORLD + OF_OBJECT]


def layout(objects: int) -> tuple[Property, ...]:
    """A world's properties as one vector."""
    return OF_WORLD + OF_OBJECT * objects


@cache
def limits(objects: int) -> tuple[np.ndarray, np.ndarray]:
    return np.array([each.low for each in layout(objects)]), np.array([each.high for each in layout(objects)])


def split(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Views of that vector: the world's, and each object's [N, 4]."""
    return values[: len(OF_WORLD)], values[len(OF_WORLD) :].reshape(-1, len(OF_OBJECT))


class Prior(Config):
    """One kind of world. Each property has a Student's t distribution; one with no spread is not fitted."""

    name: str
    view: Literal["overhead", "side", "clevrer"]
    weight: PositiveFloat = 1.0  # against the other kinds of its view
    per_second: bool = False  # whether its unit of time is the second, and not each clip's own
    centre: dict[str, float]
    spread: dict[str, NonNegativeFloat]
    own_braking: dict[str, float] = Field(default_factory=dict)  # its centre, for the shapes that have their own

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not self.centre.keys() == self.spread.keys() == set(NAMES):
            raise ValueError(f"centre and spread must each give {', '.join(NAMES)}")
        return self

    def vectors(self, shapes: Sequence[str], unit_time: float, pace: float) -> tuple[np.ndarray, np.ndarray]:
        """The centre and the spread for objects of these shapes, in a clip's units.

        One unit of time lasts `unit_time` seconds, and the top speed is `pace`.
        """
        properties = layout(len(shapes))
        factors = np.array([(unit_time if self.per_second else pace) ** each.rates for each in properties])
        centre, spread = (np.array([part[each.name] for each in properties]) for part in (self.centre, self.spread))
        split(centre)[1][:, OWN_BRAKING] += [self.own_braking.get(shape, 0) for shape in shapes]
        return centre * factors, spread * factors
