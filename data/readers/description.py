"""The keys of a scene file: what tracks do not say of a world. Its positions and sizes are in the tracks' units."""

import math
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    Tag,
    model_validator,
)

from physicsformer.core.files import Anchor
from physicsformer.data import outlines, units
from physicsformer.data.conventions import ConventionsName
from physicsformer.data.limits import MAX_CORNERS, MAX_IDS, MAX_NAME, MAX_PLACES, MAX_POSITION
from physicsformer.data.readers.recording import Camera
from physicsformer.data.readers.sheet import plain_name, plain_word
from physicsformer.data.scene import LinkKind, Point

RESPELLED = {"colour": "color", "centre": "center", "alias": "aliases"}


def _convex(points: list[Point]) -> list[Point]:
    corners = outlines.counter_clockwise(np.array(points))
    if len(corners) < 3 or not outlines.area(corners):
        raise ValueError("the outline encloses nothing; it needs three or more corners, in order around it")
    if not outlines.is_convex(corners):
        raise ValueError("the outline is not convex; give its corners in order, or split it into parts with one name")
    return [(x, y) for x, y in corners.tolist()]


def _lower(value: Any) -> Any:
    return plain_word(value) if isinstance(value, str) else value


def _in(base: str) -> BeforeValidator:
    """Text may be a fraction, and may name another unit than `base`."""
    return BeforeValidator(lambda value: units.amount(value, base) if isinstance(value, str) else value)


def _length_unit(unit: str) -> str:
    if not units.is_pixels(unit) and units.factor(unit, "m") is None:
        forms = "{from, to, length} or {corners, size}"
        raise ValueError(f"{unit[:40]!r} is not a unit of length; give m, cm, mm, in or ft, or {forms}")
    return unit


def _in_order(corners: list[Point]) -> list[Point]:
    around = outlines.counter_clockwise(np.array(corners))
    thin = len(around) < 4 or min(outlines.area(np.delete(around, k, axis=0)) for k in range(4)) <= 0
    if thin or not outlines.is_convex(around):
        raise ValueError("these cannot be a rectangle's corners; give all four in order around it")
    return corners


def _scale_form(scale: Any) -> str:
    if isinstance(scale, Mapping):
        return "<rectangle>" if {str(key).strip().lower() for key in scale} & {"corners", "size"} else "<ruler>"
    return "<ruler>" if isinstance(scale, Ruler) else "<rectangle>" if isinstance(scale, Rectangle) else "<unit>"


_Metres = Annotated[PositiveFloat, _in("m")]
_Size = Annotated[float, Field(gt=0, le=MAX_POSITION)]
_Friction = Annotated[float, Field(ge=0, le=10)]
_Restitution = Annotated[float, Field(ge=0, le=1)]
_Coordinate = Annotated[float, Field(ge=-MAX_POSITION, le=MAX_POSITION)]
_Point = tuple[_Coordinate, _Coordinate]
_Outline = Annotated[list[_Point], Field(min_length=3, max_length=MAX_CORNERS), AfterValidator(_convex)]
_Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME), AfterValidator(plain_name)]
_Word = Annotated[str, Field(max_length=MAX_NAME), AfterValidator(_lower)]


class Entry(BaseModel):
    """An unknown key is refused, since a misspelt one would silently drop a wall."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _plain_keys(cls, given: Any) -> Any:
        """A key with no value is not given, and one that only holds values for YAML's aliases is no key."""
        if not isinstance(given, Mapping):
            raise ValueError(f"expected keys such as {cls.known_keys()[0]}, with their values")
        keys = [RESPELLED.get(key, key) for key in (str(key).strip().lower() for key in given)]
        if twice := [key for key, n in Counter(keys).items() if n > 1]:
            raise ValueError(f"the key {twice[0]!r} is there twice")
        known, entries = cls.known_keys(), zip(keys, given.items(), strict=True)
        return {
            key: value
            for key, (spelled, value) in entries
            if (value is not None if key in known else not isinstance(spelled, Anchor))
        }

    @classmethod
    def known_keys(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]


class Ruler(Entry):
    """Two points, and the metres between them."""

    start: _Point = Field(alias="from")
    to: _Point
    length: _Metres

    @model_validator(mode="after")
    def _apart(self) -> Self:
        if self.start == self.to:
            raise ValueError("`from` and `to` are one point")
        return self

    @property
    def metres(self) -> float:
        return self.length / math.dist(self.start, self.to)


class Rectangle(Entry):
    """As it is seen, in perspective, with the metres of its first side and of its second."""

    corners: Annotated[list[_Point], Field(min_length=4, max_length=4), AfterValidator(_in_order)]
    size: tuple[_Metres, _Metres]


class Click(Entry):
    """Where an object is in one frame of a film. With no `at`, it is out of view until the next click."""

    frame: NonNegativeInt
    at: _Point | None = None


class Surface(Entry):
    """Of the floor of a 3-D scene. Where two bodies meet, their values are averaged."""

    friction: _Friction | None = None
    restitution: _Restitution | None = None


class ObjectEntry(Entry):
    object: _Name
    radius: _Size | None = None
    outline: _Outline | None = None
    mass: Annotated[PositiveFloat, _in("kg")] | None = None
    at: _Point | None = None  # a click on it in a film
    frame: NonNegativeInt = 0  # of that click
    corrections: list[Click] = []
    color: _Word = ""
    material: _Word = ""
    shape: _Word = ""
    size: _Word = ""
    # In a 3-D scene
    sides: tuple[_Size, _Size, _Size] | None = None  # along its own axes
    friction: _Friction | None = None
    restitution: _Restitution | None = None
    fixed: bool | None = None
    hinged: bool | None = None

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if self.radius and self.outline:
            raise ValueError(f"{self.object} has both a radius and an outline")
        if self.outline and outlines.depths(np.array(self.outline), np.zeros(2)) <= 0:
            raise ValueError(f"the outline of {self.object} must lie about its centre, [0, 0]")
        return self

    @property
    def disc_radius(self) -> float | None:
        return outlines.disc_radius(np.array(self.outline)) if self.outline else self.radius


class PlaceEntry(Entry):
    name: _Name
    aliases: Annotated[list[_Name], BeforeValidator(lambda one: [one] if isinstance(one, str) else one)] = []
    line: Annotated[list[_Point], Field(min_length=2, max_length=MAX_CORNERS)] | None = None
    outline: _Outline | None = None
    center: _Point | None = None
    radius: Annotated[float, Field(ge=0, le=MAX_POSITION)] = 0.0

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if [self.line, self.outline, self.center].count(None) != 2 or (self.center and not self.radius):
            raise ValueError(f"{self.name} needs one of these: a line, an outline, or a center and a radius")
        return self

    @property
    def points(self) -> np.ndarray:
        points = np.reshape(self.line or self.outline or self.center or (), (-1, 2))
        return points[np.r_[True, np.diff(points, axis=0).any(axis=1)]]

    def gaps(self, points: np.ndarray) -> np.ndarray:
        """[P], from `points` [P, 2] to its edge."""
        edge = np.r_[self.points, self.points[:1]] if self.outline else self.points
        return np.abs(outlines.distances(edge, points) - self.radius)


class RegionEntry(PlaceEntry):
    swallows: bool = False


class LinkEntry(Entry):
    object: _Name
    kind: Annotated[LinkKind, BeforeValidator(_lower)]
    to: _Point | None = None


Scale = Annotated[
    Annotated[str, BeforeValidator(_lower), AfterValidator(_length_unit), Tag("<unit>")]
    | Annotated[Ruler, Tag("<ruler>")]
    | Annotated[Rectangle, Tag("<rectangle>")],
    Discriminator(_scale_form),
]


class Description(Entry):
    """Of one scene."""

    objects: Annotated[list[ObjectEntry], Field(max_length=MAX_IDS)] = []
    scene_index: int | None = None
    video: Path | None = None
    conventions: Annotated[ConventionsName | None, BeforeValidator(_lower)] = None
    view: Annotated[Camera | None, BeforeValidator(_lower)] = None
    scale: Scale | None = None
    gravity: Annotated[float, _in("m/s^2"), AfterValidator(abs)] | None = None  # people write -9.81 too
    frame_time: Annotated[PositiveFloat, _in("s")] | None = None
    future: Annotated[float, Field(ge=0), _in("s")] | None = None
    bounds: _Outline | None = None
    floor: Surface = Surface()
    fixed: Annotated[list[PlaceEntry], Field(max_length=MAX_PLACES)] = []
    regions: Annotated[list[RegionEntry], Field(max_length=MAX_PLACES)] = []
    links: Annotated[list[LinkEntry], Field(max_length=MAX_PLACES)] = []

    @model_validator(mode="after")
    def _each_object_once(self) -> Self:
        if twice := [name for name, n in Counter(entry.object.lower() for entry in self.objects).items() if n > 1]:
            raise ValueError(f"the object {twice[0]} is there twice")
        return self

    @property
    def names(self) -> list[str]:
        """Of the objects that it speaks of."""
        return [entry.object for entry in self.objects] + [link.object for link in self.links]

    @property
    def keys_of_3d(self) -> list[str]:
        """Those given that a flat scene has no use for."""
        own = [key for entry in self.objects for key in entry.model_fields_set]
        return sorted(
            {*own} & {"sides", "friction", "restitution", "fixed", "hinged"} | self.model_fields_set & {"floor"}
        )

    def entry(self, name: str) -> ObjectEntry | None:
        return next((entry for entry in self.objects if entry.object.lower() == name.lower()), None)
