"""A scene with its units taken out: lengths in object widths, and time such that the top speed is one.

Shapes: T frames, S steps, N objects.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from physicsformer.core.errors import UserError
from physicsformer.data import table
from physicsformer.data.scene import Body, Place, Scene
from physicsformer.mechanics.engine.dynamics import STEP
from physicsformer.mechanics.engine.geometry import Shapes, pack_shapes
from physicsformer.mechanics.identify import segments

LEAST_NOISE = 0.002  # even exact tracks are no parabolas
MOST_STEPS = 200_000
LOST_AFTER = 12  # of its usual intervals between rows


@dataclass(frozen=True)
class Units:
    centre: np.ndarray  # in the scene's own units, as is `width`
    width: float
    time: float  # seconds

    def place(self, place: Place) -> Place:
        points = (np.array(place.points) - self.centre) / self.width
        return replace(place, points=tuple(map(tuple, points)), radius=place.radius / self.width)


class Tracks(NamedTuple):
    times: np.ndarray  # [S], every frame's time, and others between them
    rows: np.ndarray  # [S, N, 3], as tracked; NaN where there is no row, or no angle
    states: np.ndarray  # [S, N, 6], from the smooth pieces
    variance: np.ndarray  # [S, N]
    kinks: np.ndarray  # [S, N, 3]
    spans: np.ndarray  # [N, 2], the step at which each object appears, and the one at which it is gone
    noise: float


@dataclass(frozen=True, eq=False)
class Clip:
    scene: Scene
    units: Units
    tracks: Tracks
    contacts: np.ndarray | None = None  # [S, N, N], where a detector has the last word on them
    skin: float = 0.0  # by how much objects are thicker in samples, where they were aimed at one another

    @property
    def view(self) -> str:
        """Which kinds of world it may be of."""
        return "clevrer" if self.contacts is not None else "side" if self.scene.view == "side" else "overhead"

    @property
    def horizon(self) -> float:
        if self.scene.future is not None:
            return self.scene.future
        return self.scene.conventions.future or self.scene.duration / 2

    @cached_property
    def hidden_angles(self) -> np.ndarray:
        """[N]: which objects have an outline, and no angle in the tracks."""
        return np.isnan(self.tracks.rows[..., 2]).all(axis=0) & [bool(body.outline) for body in self.scene.bodies]

    @cached_property
    def outlines(self) -> list[Place]:
        """An outline whose angle is hidden stands as the disc of its area."""
        return [self._outline(*pair) for pair in zip(self.scene.bodies, self.hidden_angles, strict=True)]

    @cached_property
    def shapes(self) -> Shapes:
        return pack_shapes(self.outlines, [self.units.place(place) for place in self.scene.fixed])

    @cached_property
    def true_shapes(self) -> dict[bool, Shapes]:
        """For samples, which draw the hidden angles; by whether the world is edited, which spoils the aim."""
        outlines = [self._outline(body, as_disc=False) for body in self.scene.bodies]
        fixed = [self.units.place(place) for place in self.scene.fixed]
        return {
            edited: pack_shapes([replace(outline, radius=outline.radius + skin) for outline in outlines], fixed)
            for edited, skin in ((False, self.skin), (True, self.skin / 2))
        }

    @cached_property
    def regions(self) -> list[Place]:
        return [self.units.place(place) for place in self.scene.regions]

    @cached_property
    def bounds(self) -> Place | None:
        points = self.scene.bounds or (table.VIEW if self.view == "clevrer" else ())
        return self.units.place(Place(name="bounds", points=points, closed=True)) if points else None

    @cached_property
    def inertia(self) -> np.ndarray:
        """[N, 3]: each object's area, and its squared radius of gyration or, for a disc, its squared radius."""
        found = np.zeros((len(self.outlines), 3))
        for row, outline in zip(found, self.outlines, strict=True):
            a = np.array(outline.points) @ [1, 1j]
            b = np.roll(a, -1)
            slices = (a.conj() * b).imag / 2
            moment = slices @ (abs(a) ** 2 + (a.conj() * b).real + abs(b) ** 2) / 6
            row[:] = (
                (slices.sum(), moment / slices.sum(), 0)
                if len(a) > 1
                else np.multiply([np.pi, 0, 1], outline.radius**2)
            )
        return found

    def _outline(self, body: Body, as_disc: bool) -> Place:
        if as_disc or not body.outline:
            return Place(name=body.name, points=((0.0, 0.0),), radius=body.extents[0] / self.units.width)
        return Place(name=body.name, points=tuple(map(tuple, np.divide(body.outline, self.units.width))), closed=True)


def mean_width(scene: Scene) -> float:
    return 2 * float(np.mean([body.extents[0] for body in scene.bodies]))


def read_clip(scene: Scene) -> Clip:
    width, centre = mean_width(scene), np.nanmean(scene.tracks.astype(np.float64), axis=(0, 1))
    angles = np.full(scene.tracks.shape[:2], np.nan) if scene.angles is None else scene.angles
    rows, seen = np.dstack([(scene.tracks - centre) / width, angles]), ~np.isnan(scene.tracks[..., 0])
    for track in rows.swapaxes(0, 1):
        if (known := ~np.isnan(track[:, 2])).any():
            track[:, 2] = np.interp(scene.frame_times, scene.frame_times[known], np.unwrap(track[known, 2]))
    rows[~seen] = np.nan
    timed = [(scene.frame_times[own], np.nan_to_num(rows[own, i]) * [1, 1, 0.5]) for i, own in enumerate(seen.T)]
    noise = max(segments.track_noise(timed), LEAST_NOISE)
    units = Units(centre, width, 1 / (segments.top_speed(timed, noise) or 1 / (scene.duration or scene.frame_time)))

    times, frames = subdivide(scene.frame_times / units.time)
    shape = len(times), len(scene.bodies)
    tracks = Tracks(
        times=times,
        rows=np.full((*shape, 3), np.nan),
        states=np.zeros((*shape, 6)),
        variance=np.zeros(shape),
        kinks=np.zeros((*shape, 3)),
        spans=np.zeros((shape[1], 2), np.int64),
        noise=noise,
    )
    tracks.rows[frames] = rows
    for i, (when, own) in enumerate(timed):
        if len(when):
            smooth = segments.smooth_track(when / units.time, own, noise, times)
            tracks.states[:, i], tracks.variance[:, i] = smooth.states * [1, 1, 2, 1, 1, 2], smooth.variance
            tracks.kinks[:, i], tracks.spans[i] = smooth.kinks, _span(frames[seen[:, i]], smooth, times)
    return Clip(scene, units, tracks)


def subdivide(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Times at most a step apart, and the place of each of `frames` among them."""
    parts = np.ceil(np.diff(frames) / STEP - 1e-3).clip(min=1)
    if parts.sum() > MOST_STEPS:
        distance = math.floor(MOST_STEPS * STEP)
        raise UserError(f"in that time the fastest object could go over {distance:,} widths, which is the limit")
    places = np.r_[0, np.cumsum(parts)].astype(int)
    return np.interp(np.arange(places[-1] + 1), places, frames), places


def _span(seen: np.ndarray, smooth: segments.SmoothTrack, times: np.ndarray) -> tuple[int, int]:
    """An object that is first or last seen at rest, or nearly at the clip's ends, is taken to be there throughout."""
    patience = LOST_AFTER * np.median(np.diff(times[seen])) if len(seen) > 1 else np.inf
    first, last = seen[0], seen[-1]
    arrives = smooth.variance[first] > 0 and times[first] > patience / 4
    vanishes = smooth.variance[last] > 0 and times[-1] - times[last] > patience
    return first if arrives else 0, last + 1 if vanishes else len(times)
