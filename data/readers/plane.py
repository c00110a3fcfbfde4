"""The plane of the motion: its unit of length, which way is up, and how it looks when seen at a slant."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from physicsformer.core.errors import UserError
from physicsformer.data import outlines, perspective, units
from physicsformer.data.readers.clip import Clip
from physicsformer.data.readers.context import Context
from physicsformer.data.readers.description import Description, ObjectEntry, PlaceEntry, Rectangle, Ruler
from physicsformer.data.scene import Point

P = TypeVar("P", bound=PlaceEntry)

UNDERFOOT = {"floor", "ground", "table", "track", "ramp", "slope", "incline"}


@dataclass(frozen=True)
class Plane:
    unit: str
    metres: float | None
    homography: np.ndarray | None = None  # from the tracks' own coordinates to metres


def find_plane(context: Context) -> Plane:
    scale, film = context.description.scale, context.description.video
    own = context.declared.unit or (units.PIXELS if film else "")
    if isinstance(scale, Rectangle):
        return Plane("m", 1.0, perspective.rectifying(np.array(scale.corners), scale.size))
    if isinstance(scale, Ruler):
        return Plane(units.PIXELS if own in ("", units.PIXELS) else "", scale.metres)
    if scale and own and not np.isclose(units.factor(scale, "m") or 0, units.factor(own, "m") or 0, atol=0):
        whose = "the tracks' header says" if context.declared.unit else "a video's positions are in"
        remedy = "a scene file's lengths are in the tracks' unit"
        raise UserError(f"{context.place}: {whose} {own}, but the scene file's scale is {scale}; {remedy}")
    unit = units.PIXELS if units.is_pixels(scale or own) else scale or own
    return Plane(unit, units.factor(unit, "m") if unit else None)


def y_grows_downward(clip: Clip, context: Context, plane: Plane) -> bool | None:
    """A floor lies under what it carries, and a string's anchor above. Failing those, pixels grow downward."""
    description = context.description
    if description.video:
        return True
    if context.view == "side" and context.declared.axes != "x":
        points = clip.sample[~np.isnan(clip.sample[..., 0])]
        floors = [each for each in description.fixed if each.name.lower() in UNDERFOOT]
        votes = [_side(each.points, points) for each in floors]
        anchors = [link.to for link in description.links if link.to and link.kind == "string"]
        votes += [np.median(points[:, 1]) - anchor[1] for anchor in anchors]
        if len(signs := set(np.sign(votes)) - {0}) == 1:
            return bool(signs.pop() > 0)
    if context.declared.of_picture or plane.unit == units.PIXELS or plane.homography is not None:
        return True
    return False if plane.metres else None


def _side(floor: np.ndarray, points: np.ndarray) -> float:
    """The sign of y from `points` to a `floor`, if nearly all that are level with it in x lie on one side; else 0."""
    x, y = points[(floor[:, 0].min() <= points[:, 0]) & (points[:, 0] <= floor[:, 0].max())].T
    mean = np.sign(np.interp(x, *floor[np.argsort(floor[:, 0])].T) - y).sum() / max(len(x), 1)
    return float(np.trunc(mean / 0.9))


def rectified(rows: Mapping[str, Any], context: Context, homography: np.ndarray) -> tuple[dict[str, Any], Description]:
    """The rows and the scene file, in metres on the plane."""
    description, pixels = context.description, np.c_[rows["x"], rows["y"]]
    mapped = perspective.project(homography, pixels)
    seen = ~np.isnan(mapped[:, 0])
    if not seen.any():
        raise UserError(f"{context.place}: the tracks lie beyond the horizon of the scale's corners")
    local = np.nan_to_num(perspective.jacobian(homography, pixels))
    # A ball's picture is not foreshortened, so its size goes by the direction in which the plane's is not either.
    across = np.where(seen, np.linalg.svd(local, compute_uv=False)[:, 1], np.nan)
    turns = np.nan_to_num(rows.get("angle", np.zeros(len(pixels))))
    headings = np.einsum("rij,rj->ri", local, np.c_[np.cos(turns), np.sin(turns)])
    bend = np.angle((headings @ [1, 1j]) * np.exp(-1j * turns))  # added to an angle, so that whole turns are kept
    flat = {**rows, "x": mapped[:, 0], "y": mapped[:, 1]}
    flat |= {"radius": rows["radius"] * across} if "radius" in rows else {}
    flat |= {"angle": rows["angle"] + bend} if "angle" in rows else {}

    def points(given: Any) -> list[Point]:
        if np.isnan(found := perspective.project(homography, np.reshape(given, (-1, 2)))).any():
            raise UserError(f"{context.place}: the scene file has a point beyond the horizon of its scale's corners")
        return [(x, y) for x, y in found.tolist()]

    def place(entry: P) -> P:
        forms = {form: points(getattr(entry, form)) for form in ("line", "outline") if getattr(entry, form)}
        centre = {"center": points(entry.center)[0]} if entry.center else {}
        stretch = np.sqrt(abs(np.linalg.det(perspective.jacobian(homography, entry.points.mean(axis=0)))))
        return entry.model_copy(update={**forms, **centre, "radius": entry.radius * stretch})

    def body(entry: ObjectEntry) -> ObjectEntry:
        """Its size is as it looked at the click, or else when it was first seen."""
        names = rows["object"].categories.str.lower()
        own = np.flatnonzero(seen & (names == entry.object.lower())[rows["object"].codes])
        own = own if len(own) else np.flatnonzero(seen)
        order = np.linalg.norm(pixels[own] - entry.at, axis=1) if entry.at else rows.get("frame", rows.get("time"))[own]
        k = own[order.argmin()]
        if not entry.outline:
            return entry.model_copy(update={"radius": entry.radius and entry.radius * across[k]})
        upright = turns[k] + bend[k] if "angle" in rows else 0
        corners = outlines.turned(outlines.turned(np.array(entry.outline), turns[k]) @ local[k].T, -upright)
        return entry.model_copy(update={"outline": [(x, y) for x, y in corners.tolist()]})

    return flat, description.model_copy(
        update={
            "objects": list(map(body, description.objects)),
            "fixed": list(map(place, [*description.fixed, *_cushions(pixels[seen], context)])),
            "regions": list(map(place, description.regions)),
            "links": [link.model_copy(update={"to": link.to and points(link.to)[0]}) for link in description.links],
            "bounds": description.bounds and points(description.bounds),
        }
    )


def _cushions(pixels: np.ndarray, context: Context) -> list[PlaceEntry]:
    """A rectangle that is seen from above and that nothing leaves is a table, unless the scene file has `fixed`."""
    scale = context.description.scale
    if (
        not isinstance(scale, Rectangle)
        or context.view != "overhead"
        or "fixed" in context.description.model_fields_set
    ):
        return []
    corners = outlines.counter_clockwise(np.array(scale.corners))
    if outlines.depths(corners, pixels).min() < -0.1 * outlines.disc_radius(corners):  # a pocket lies a little outside
        return []
    return [PlaceEntry(name="cushion", aliases=["wall", "rail"], line=[*scale.corners, scale.corners[0]])]
