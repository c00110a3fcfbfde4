"""From one scene's rows, its scene file and the flags to a scene."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from physicsformer.core.errors import UserError
from physicsformer.data import outlines, table, words
from physicsformer.data.conventions import CLEVRER
from physicsformer.data.limits import MAX_COORDINATE, MAX_TABLETOP_FRAMES, require_within_limits
from physicsformer.data.readers import identities, sizes, slips
from physicsformer.data.readers.agreement import require_agreement
from physicsformer.data.readers.clip import Clip, Tracked
from physicsformer.data.readers.clock import timed
from physicsformer.data.readers.columns import WORDS
from physicsformer.data.readers.context import Context
from physicsformer.data.readers.description import LinkEntry, PlaceEntry, RegionEntry
from physicsformer.data.readers.plane import find_plane, rectified, y_grows_downward
from physicsformer.data.readers.spatial import assemble_3d, is_3d
from physicsformer.data.scene import Body, Link, Place, Point, Scene, motion_from_tracks


def assemble(rows: Mapping[str, Any], context: Context) -> Scene:
    if is_3d(rows, context):
        return assemble_3d(rows, context)
    if keys := context.description.keys_of_3d:
        raise UserError(f"{context.place}: the scene file's `{keys[0]}` is for 3-D scenes, which have z and `view: 3d`")
    plane = find_plane(context)
    if plane.homography is not None:
        rows, description = rectified(rows, context, plane.homography)
        context = replace(context, description=description)
    description = context.description
    clip, clock = timed(_described(Clip.of(rows).noting(*context.declared.warnings), context), context)
    if context.view == "clevrer":
        _require_brief(clip, clock.frame_time, context.place)
    require_agreement(clip, context)
    clip, radii, guessed = sizes.radii(_mended(clip, context), context)
    scale = float(2 * np.sort(radii).mean() / table.OBJECT_SIZE) if np.ptp(radii) else 2 * radii[0] / table.OBJECT_SIZE
    origin = _origin(clip, context, scale)
    tracks = (clip.positions - origin) / scale
    if np.nanmax(np.abs(tracks)) > MAX_COORDINATE:
        raise UserError(f"{context.place}: the object size {2 * radii.mean():g} is too small for these positions")

    def points(given: Any) -> tuple[Point, ...]:
        return _points((np.reshape(given, (-1, 2)) - origin) / scale)

    def place(entry: PlaceEntry) -> Place:
        return Place(
            name=entry.name,
            points=points(entry.points),
            closed=entry.outline is not None,
            radius=float(entry.radius / scale),
            aliases=tuple(entry.aliases),
            swallows=isinstance(entry, RegionEntry) and entry.swallows,
        )

    def link(entry: LinkEntry) -> Link:
        names = [each.name.lower() for each in clip.objects]
        if entry.object.lower() not in names:
            raise UserError(f"{context.place}: the object {entry.object!r} has a link, but is never seen")
        return Link(body=names.index(entry.object.lower()), kind=entry.kind, anchor=entry.to and points(entry.to)[0])

    bodies = tuple(_body(each, radii[i] / scale, bool(guessed[i]), context) for i, each in enumerate(clip.objects))
    return Scene(
        bodies=bodies,
        motion=motion_from_tracks(tracks, bodies),
        frame_time=clock.frame_time,
        has_clock=clock.known,
        forces=table.FORCES,
        view=context.view,
        first_frame=clip.first_frame or 0,
        scale=float(scale),
        origin=(float(origin[0]), float(origin[1])),
        unit=plane.unit,
        metres=plane.metres,
        gravity=description.gravity,
        axes=context.declared.axes,
        y_down=y_grows_downward(clip, context, plane),
        times=None if clip.times is None else clip.times - clip.times[0],
        angles=None if np.isnan(clip.angles).all() else clip.angles.copy(),
        fixed=tuple(map(place, description.fixed)),
        regions=tuple(map(place, description.regions)),
        links=tuple(map(link, description.links)),
        bounds=points(description.bounds or ()),
        future=description.future,
        conventions=context.conventions,
        video=description.video,
        homography=None if plane.homography is None else np.linalg.inv(plane.homography),
        warnings=clip.warnings,
    ).in_name_order()


def _require_brief(clip: Clip, frame_time: float, place: str) -> None:
    lasts, longest = len(clip.values) * frame_time, MAX_TABLETOP_FRAMES * table.FRAME_TIME
    if lasts > longest:
        limit = f"the limit of {longest:.0f} s for CLEVRER's camera; --view overhead has none"
        raise UserError(f"{place}: lasts {lasts:.0f} s, over {limit}")


def _described(clip: Clip, context: Context) -> Clip:
    """With what the scene file and the flags say of each object, and without ids of which nothing at all is known."""

    def described(tracked: Tracked) -> Tracked:
        if not (entry := context.description.entry(tracked.name)):
            return tracked
        own = {**tracked.words, **{word: getattr(entry, word) for word in WORDS if getattr(entry, word)}}
        return replace(tracked, words=own, radius=entry.disc_radius or tracked.radius, mass=entry.mass or tracked.mass)

    clip = replace(clip, objects=tuple(map(described, clip.objects)))
    seen = np.asarray(clip.seen.any(axis=0))
    kept = [i for i, each in enumerate(clip.objects) if seen[i] or each.words or each.radius]
    lost = [f"{each} is never seen, and is left out" for i, each in enumerate(clip.objects) if i not in kept]
    return sizes.with_flagged_size(clip.only(kept).noting(*lost), context)


def _mended(clip: Clip, context: Context) -> Clip:
    """Without the tracker's slips, which are judged against the objects' usual width. Ours leaves gaps instead."""
    if context.description.video:
        require_within_limits(context.place, len(clip.objects), len(clip.values))
        return clip
    width = sizes.usual_width(clip, context)
    listed = {each.name for each in clip.objects if each.name.lower() in map(str.lower, context.description.names)}
    hides = context.view == "clevrer"  # there a half-hidden object seems to jump, and the cleaner knows by how much
    clip = slips.without_placeholders(clip, width)
    if not clip.seen.any():
        raise UserError(f"{context.place}: no row has a position; {clip.warnings[-1]}")
    clip = slips.without_strays(clip, 3 * width if hides else width)
    clip = identities.without_flickers(identities.joined(clip, width, listed), listed)
    require_within_limits(context.place, len(clip.objects), len(clip.values))
    slips.require_flat(clip, width, context.place)
    clip = identities.unswapped(clip, width)
    return slips.noting_jumps(clip, 3 * width if hides else width)


def _origin(clip: Clip, context: Context, scale: float) -> np.ndarray:
    """The middle of the tracks. CLEVRER's camera and the edges of its view need CLEVRER's own origin."""
    middle = (np.nanmin(clip.positions, axis=(0, 1)) + np.nanmax(clip.positions, axis=(0, 1))) / 2
    on_table = context.conventions is CLEVRER and np.abs(middle).max() < sizes.PIXELS_PAST * scale
    return np.zeros(2) if on_table or context.view == "clevrer" else middle


def _body(tracked: Tracked, radius: float, guessed: bool, context: Context) -> Body:
    own = {word: tracked.words.get(word, "") for word in WORDS}
    if context.view == "clevrer":
        own |= {look: meanings.get(own[look], own[look]) for look, meanings in words.MEANINGS.items()}
    entry, outline = context.description.entry(tracked.name), np.zeros((0, 2))
    if entry and entry.outline:
        outline = np.array(entry.outline) * radius / outlines.disc_radius(np.array(entry.outline))
    by_looks = context.of_clevrer and all(own[look] for look in words.MEANINGS)
    return Body(
        label="" if by_looks else tracked.name,
        color=own["color"],
        material=own["material"],
        shape=own["shape"],
        size=own["size"],
        extents=(rounded := round(float(radius), 12), rounded, rounded),
        outline=_points(outline),
        size_guessed=guessed,
        mass=math.nan if context.of_clevrer else tracked.mass or math.nan,
    )


def _points(points: np.ndarray) -> tuple[Point, ...]:
    return tuple((x, y) for x, y in points.tolist())
