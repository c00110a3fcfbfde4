"""From a clip, a scene file and flags to a scene. Flags come first, then the scene file, then the tracks' columns."""

import math
from dataclasses import dataclass, replace

import numpy as np

from physicsformer.core.errors import UserError
from physicsformer.data import outlines, table, words
from physicsformer.data.limits import MAX_COORDINATE, require_within_limits
from physicsformer.data.readers import identities, slips
from physicsformer.data.readers.clip import Clip, Tracked
from physicsformer.data.readers.columns import WORDS
from physicsformer.data.readers.recording import Camera, Recording
from physicsformer.data.readers.scene_file import Description, PlaceEntry
from physicsformer.data.scene import Body, Conventions, Place, Point, Scene, motion_from_tracks

PIXELS_PAST = 40.0  # a hundred objects' widths: CLEVRER's table does not reach so far


@dataclass(frozen=True, kw_only=True)
class Context:
    """All that is known of a scene besides its rows."""

    place: str
    recording: Recording
    description: Description
    clevrer_form: bool  # whether the tracks have CLEVRER's columns and words
    strange_word: str | None  # the one that keeps them from that form
    described: bool  # whether there is a scene file

    @property
    def of_clevrer(self) -> bool:
        return self.clevrer_form and not self.described

    @property
    def view(self) -> Camera:
        return self.recording.view or self.description.view or ("clevrer" if self.of_clevrer else "overhead")

    @property
    def conventions(self) -> Conventions:
        return self.description.conventions or ("clevrer" if self.of_clevrer and self.view != "side" else "plain")

    @property
    def has_defaults(self) -> bool:
        """Whether CLEVRER's frame time and size stand in for those not given."""
        return self.clevrer_form or self.view == "clevrer"

    @property
    def why_no_defaults(self) -> str:
        return f" (CLEVRER's is not assumed, since it lacks {self.strange_word})" if self.strange_word else ""


def assemble(clip: Clip, context: Context) -> Scene:
    description = context.description
    clip, frame_time = _timed(_described(clip, context), context)
    clip = _mended(clip, context)
    clip, radii = _sized(clip, context)
    scale = float(2 * np.sort(radii).mean() / table.OBJECT_SIZE) if np.ptp(radii) else 2 * radii[0] / table.OBJECT_SIZE
    origin = _origin(clip, context, scale)
    tracks = (clip.positions - origin) / scale
    if np.nanmax(np.abs(tracks)) > MAX_COORDINATE:
        raise UserError(f"{context.place}: the object size {2 * radii.mean():g} is too small for these positions")

    def place(entry: PlaceEntry) -> Place:
        points, closed = _points((entry.points - origin) / scale), entry.outline is not None
        radius, aliases = float(entry.radius / scale), tuple(entry.aliases)
        return Place(name=entry.name, points=points, closed=closed, radius=radius, aliases=aliases)

    bodies = tuple(_body(each, radius / scale, context) for each, radius in zip(clip.objects, radii, strict=True))
    return Scene(
        bodies=bodies,
        motion=motion_from_tracks(tracks, bodies),
        frame_time=frame_time,
        forces=table.FORCES,
        view=context.view,
        first_frame=clip.first_frame or 0,
        scale=float(scale),
        origin=(float(origin[0]), float(origin[1])),
        times=None if clip.times is None else clip.times - clip.times[0],
        angles=None if np.isnan(clip.angles).all() else clip.angles,
        fixed=tuple(map(place, description.fixed)),
        regions=tuple(map(place, description.regions)),
        bounds=_points((np.array(description.bounds) - origin) / scale) if description.bounds else (),
        future=description.future,
        conventions=context.conventions,
        warnings=clip.warnings,
    ).in_name_order()


def _described(clip: Clip, context: Context) -> Clip:
    """With what the scene file says of each object, and without ids of which nothing at all is known."""

    def described(tracked: Tracked) -> Tracked:
        if not (entry := context.description.entry(tracked.name)):
            return tracked
        own = {**tracked.words, **{word: getattr(entry, word) for word in WORDS if getattr(entry, word)}}
        return replace(tracked, words=own, radius=entry.disc_radius or tracked.radius, mass=entry.mass or tracked.mass)

    clip = replace(clip, objects=tuple(map(described, clip.objects)))
    seen = np.asarray(clip.seen.any(axis=0))
    return clip.only([i for i, each in enumerate(clip.objects) if seen[i] or each.words or each.radius])


def _timed(clip: Clip, context: Context) -> tuple[Clip, float]:
    """The clip keeps its `times` only if they are what counts."""
    flag, numbered = context.recording.frame_time, clip.first_frame is not None
    steps = np.zeros(0) if clip.times is None else np.diff(clip.times)
    spacing = float(np.median(steps)) if len(steps) and (steps > 0).all() else None
    if spacing and not (numbered and (flag or context.of_clevrer)):
        unused = flag and not math.isclose(flag, spacing, rel_tol=0.05)
        return clip.noting(*["--frame-time is not used, since the tracks have times"] * bool(unused)), spacing
    clip, frame_time = replace(clip, times=None), flag or context.description.frame_time
    if frame_time:
        return clip, frame_time
    if len(clip.values) == 1 and not numbered:
        raise UserError(f"{context.place}: every row has the same time, so no motion can be read")
    if not context.has_defaults:
        cause = "the times do not rise with the frames" if len(steps) else "the time between frames is not known"
        raise UserError(
            f"{context.place}: {cause}{context.why_no_defaults}; give --frame-time, or frame_time in a scene file"
        )
    if spacing and not math.isclose(spacing, table.FRAME_TIME, rel_tol=0.05):
        clip = clip.noting(
            f"frames are taken to last CLEVRER's 0.028 s; for their times, pass --frame-time {spacing:g}"
        )
    elif context.described and context.view != "clevrer":
        clip = clip.noting("no frame_time is given, so frames are taken to last CLEVRER's 0.028 s")
    return clip, table.FRAME_TIME


def _mended(clip: Clip, context: Context) -> Clip:
    """Without the tracker's slips, which are judged against the objects' usual width."""
    widths = [2 * each.radius for each in clip.objects if each.radius]
    width = context.recording.object_size or (float(np.mean(widths)) if widths else table.OBJECT_SIZE)
    listed = {each.name for each in clip.objects if context.description.entry(each.name)}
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


def _sized(clip: Clip, context: Context) -> tuple[Clip, np.ndarray]:
    """Each object's radius. `--object-size` is the width of those that have none; if all have one, their mean width."""
    radii, width = np.array([each.radius or np.nan for each in clip.objects]), context.recording.object_size
    if not (unknown := np.isnan(radii)).any():
        return clip, radii * (width / 2 / radii.mean()) if width else radii
    if not width and not (context.has_defaults and unknown.all()):
        name = clip.objects[unknown.argmax()].name
        remedy = "give --object-size (its width), a radius column, or a radius or outline in a scene file"
        raise UserError(
            f"{context.place}: the size of the object {name!r} is not known{context.why_no_defaults}; {remedy}"
        )
    if not width and (far := np.abs(clip.positions) > PIXELS_PAST).any():
        frame, i, axis = np.argwhere(far)[0]
        found = f"frame {frame + (clip.first_frame or 0)}: {'xy'[axis]} is {clip.positions[frame, i, axis]:g}"
        remedy = "give an object's width in those units with --object-size"
        raise UserError(f"{context.place}, {found}, which looks like pixels; {remedy}")
    if not width and context.described and context.view != "clevrer":
        clip = clip.noting("no size is given, so objects are taken to be CLEVRER's 0.4 wide")
    return clip, np.where(unknown, (width or table.OBJECT_SIZE) / 2, radii)


def _origin(clip: Clip, context: Context, scale: float) -> np.ndarray:
    """The middle of the tracks. CLEVRER's camera and the edges of its view need CLEVRER's own origin."""
    middle = (np.nanmin(clip.positions, axis=(0, 1)) + np.nanmax(clip.positions, axis=(0, 1))) / 2
    on_table = context.conventions == "clevrer" and np.abs(middle).max() < PIXELS_PAST * scale
    return np.zeros(2) if on_table or context.view == "clevrer" else middle


def _body(tracked: Tracked, radius: float, context: Context) -> Body:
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
        mass=math.nan if context.of_clevrer else tracked.mass or math.nan,
    )


def _points(points: np.ndarray) -> tuple[Point, ...]:
    return tuple((x, y) for x, y in points.tolist())
