"""The scene file: what tracks do not say of a world. All its lengths are in the tracks' units."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PositiveFloat, model_validator

from physicsformer.core.errors import UserError, nearest
from physicsformer.core.files import read_tree, validate
from physicsformer.data import outlines
from physicsformer.data.limits import MAX_CORNERS, MAX_NAME, MAX_PLACES, MAX_POSITION
from physicsformer.data.readers.recording import Camera, SceneFileSource
from physicsformer.data.readers.sheet import plain_name, plain_text
from physicsformer.data.scene import Conventions, Point

RESPELLED = {"colour": "color", "centre": "center", "alias": "aliases"}


def _convex(points: list[Point]) -> list[Point]:
    corners = outlines.counter_clockwise(np.array(points))
    if len(corners) < 3 or not outlines.area(corners):
        raise ValueError("the outline encloses nothing; it needs three or more corners, in order around it")
    if not outlines.is_convex(corners):
        raise ValueError("the outline is not convex; give its corners in order, or split it into parts with one name")
    return [(x, y) for x, y in corners.tolist()]


def _lower(value: Any) -> Any:
    return plain_text(value).lower() if isinstance(value, str) else value


_Coordinate = Annotated[float, Field(ge=-MAX_POSITION, le=MAX_POSITION)]
_Point = tuple[_Coordinate, _Coordinate]
_Outline = Annotated[list[_Point], Field(min_length=3, max_length=MAX_CORNERS), AfterValidator(_convex)]
_Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME), AfterValidator(plain_name)]
_Word = Annotated[str, Field(max_length=MAX_NAME), AfterValidator(_lower)]


class _Entry(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        """A misspelt key would silently drop a wall. One with no value is not given."""
        if not isinstance(given, Mapping):
            raise ValueError(f"expected keys such as {next(iter(cls.model_fields))}, with their values")
        keys = [RESPELLED.get(key, key) for key in (str(key).strip().lower() for key in given)]
        if unknown := [key for key in keys if key not in cls.model_fields]:
            raise ValueError(f"there is no key {unknown[0]!r}; {nearest(unknown[0], cls.model_fields)}")
        return {key: value for key, value in zip(keys, given.values(), strict=True) if value is not None}


class ObjectEntry(_Entry):
    object: _Name
    radius: PositiveFloat | None = None
    outline: _Outline | None = None
    mass: PositiveFloat | None = None
    color: _Word = ""
    material: _Word = ""
    shape: _Word = ""
    size: _Word = ""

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


class PlaceEntry(_Entry):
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


class Description(_Entry):
    """Of one scene."""

    objects: list[ObjectEntry] = []
    scene_index: int | None = None
    conventions: Annotated[Conventions | None, BeforeValidator(_lower)] = None
    view: Annotated[Camera | None, BeforeValidator(_lower)] = None
    frame_time: PositiveFloat | None = None
    future: Annotated[float, Field(ge=0)] | None = None
    bounds: _Outline | None = None
    fixed: Annotated[list[PlaceEntry], Field(max_length=MAX_PLACES)] = []
    regions: Annotated[list[PlaceEntry], Field(max_length=MAX_PLACES)] = []

    @model_validator(mode="after")
    def _each_object_once(self) -> Self:
        if twice := [name for name, n in Counter(entry.object.lower() for entry in self.objects).items() if n > 1]:
            raise ValueError(f"the object {twice[0]} is there twice")
        return self

    def entry(self, name: str) -> ObjectEntry | None:
        return next((entry for entry in self.objects if entry.object.lower() == name.lower()), None)


class SceneFile:
    """One description for every scene, or a list of them with `scene_index`. Each is checked when it is wanted."""

    def __init__(self, source: SceneFileSource) -> None:
        self.name = str(source) if isinstance(source, str | Path) else "scene_file"
        tree = read_tree(Path(source)) if isinstance(source, str | Path) else source
        self.listed = isinstance(tree, list | tuple)
        self.entries: list[Any] = list(tree) if self.listed else [tree]
        self.places: dict[int | None, int] = {}
        for place, entry in enumerate(self.entries if self.listed else ()):
            given = validate(self.name, entry, dict[str, Any], at=f"[{place}]").get("scene_index")
            index = validate(self.name, given, int | None, at=f"[{place}].scene_index")  # type: ignore[arg-type]
            if self.places.setdefault(index, place) != place:
                cause = "it needs a scene_index" if index is None else f"scene {index} is there twice"
                raise UserError(f"{self.name}, at [{place}]: {cause}")

    def describe(self, index: int | None) -> Description:
        """`index` is None for tracks that do not number their scene."""
        if not self.listed:
            return validate(self.name, self.entries[0], Description)
        place = 0 if index is None and len(self.entries) == 1 else self.places.get(index or 0, self.places.get(None))
        if place is None:
            raise UserError(f"{self.name}: no entry has the scene_index {index or 0}")
        return validate(self.name, self.entries[place], Description, at=f"[{place}]")
