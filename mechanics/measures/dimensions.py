"""The unit of each measure, and the way from the tracks' units to SI."""

import math
from typing import NamedTuple

from physicsformer.data.scene import Scene
from physicsformer.mechanics.measures.motion import Unmeasurable

NO_SCALE = (
    "the scene has no scale; give one in a scene file, as in `scale: cm`, or as two points and the metres between"
)
NO_MASS = "no object's mass is known; give one in a scene file, as in `mass: 0.25` (kg), or ask for a ratio of two"
NO_CLOCK = "the tracks have no times; give `--frame-time`, or ask in frames"


class Dimension(NamedTuple):
    """A unit, and its powers of length, mass and time."""

    unit: str
    length: int = 0
    mass: int = 0
    time: int = 0


NUMBER, DEGREES = Dimension(""), Dimension("degrees")
LENGTH, MASS, TIME = Dimension("m", length=1), Dimension("kg", mass=1), Dimension("s", time=1)
SPEED, ACCELERATION = Dimension("m/s", 1, 0, -1), Dimension("m/s²", 1, 0, -2)
_MEASURES = {
    LENGTH: "where distance displacement height radius diameter amplitude length range",
    SPEED: "speed velocity",
    ACCELERATION: "acceleration gravity",
    MASS: "mass",
    Dimension("kg m/s", 1, 1, -1): "momentum",
    Dimension("N s", 1, 1, -1): "impulse",
    Dimension("N", 1, 1, -2): "force weight",
    Dimension("J", 2, 1, -2): "energy potential mechanical",
    Dimension("N/m", 0, 1, -2): "stiffness",
    DEGREES: "direction angle steepness",
    Dimension("rad/s", time=-1): "spin",
    TIME: "period flight duration",
    Dimension("Hz", time=-1): "frequency",
    NUMBER: "restitution friction swings",
}
DIMENSIONS = {measure: dimension for dimension, measures in _MEASURES.items() for measure in measures.split()}


class Unit(NamedTuple):
    name: str
    factor: float  # how many of it make one of the tracks' own, in which measures are taken


def unit_of(dimension: Dimension, scene: Scene, strict: bool = False) -> Unit:
    """SI, as far as the scene allows. Unless `strict`, a length may stay in the tracks' units, and a time in frames."""
    name, factor = dimension.unit, (scene.metres or 1.0) ** dimension.length
    if dimension.mass and not knows_a_mass(scene):
        raise Unmeasurable(NO_MASS)
    if dimension.length and not scene.metres:
        if strict or dimension.mass:
            raise Unmeasurable(NO_SCALE)
        name = name.replace("m", scene.unit or "units")
    if dimension.time and not scene.has_clock:
        if strict or dimension.mass:
            raise Unmeasurable(NO_CLOCK)
        name = {"s": "frames", "Hz": "1/frame"}.get(name, name.replace("/s", "/frame"))
        factor /= scene.frame_time**dimension.time
    return Unit(name, factor)


def knows_a_mass(scene: Scene) -> bool:
    return any(not math.isnan(body.mass) for body in scene.bodies)
