"""A scene's tracks as smooth paths among its shapes. Lengths are in object widths, and times in seconds.

Shapes: T frames, N objects, K = N + the fixed bodies.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from physicsformer.data.scene import Scene
from physicsformer.mechanics.engine.geometry import GAP, NORMAL_X, NORMAL_Y, POINT_X, POINT_Y, SECOND, Shapes
from physicsformer.mechanics.engine.probes import contacts_of
from physicsformer.mechanics.identify.outlines import Units, mean_width, shapes_of
from physicsformer.mechanics.identify.segments import Pieces, top_speed, track_noise

LEAST_NOISE = 0.002  # even exact tracks are no parabolas
FILM_NOISE = 0.02  # a lens and a tracker err smoothly, which a track's jitter does not show
USUAL_BEND = 0.025  # half an acceleration, over the squared top speed
LONGEST_ARM = 0.5
CLICKED = 0.6  # by how much a wall that was clicked in a film may be off
FLAT = 0.04  # two corners whose gaps differ by less are one face


class Touch(NamedTuple):
    other: int  # of K
    gap: float
    normal: np.ndarray  # the way that it would push
    point: np.ndarray


class Line(NamedTuple):
    middle: np.ndarray
    direction: np.ndarray  # with x not negative
    length: float


@dataclass(frozen=True, eq=False)
class Paths:
    scene: Scene
    units: Units  # whose time makes the top speed one
    noise: float
    arm: float  # an angle times this has the noise of a place
    moves: bool  # whether anything does
    pieces: dict[int, Pieces]  # of the objects that are ever seen
    angled: np.ndarray  # [N], whose angles are known
    endless: frozenset[int] = frozenset()
    _moments: dict[float, np.ndarray] = field(default_factory=dict)

    @property
    def top(self) -> float:
        return 1 / self.units.time

    @property
    def objects(self) -> int:
        return len(self.scene.bodies)

    @property
    def from_side(self) -> bool:
        """With x alone, gravity does not show."""
        return self.scene.view == "side" and self.scene.axes != "x"

    @cached_property
    def interval(self) -> float:
        """The usual time between two frames."""
        return float(np.median(np.diff(self.scene.frame_times))) if self.scene.frames > 1 else self.scene.frame_time

    @cached_property
    def round(self) -> np.ndarray:
        """[N]: which objects are discs, or stand as discs."""
        return ~(self.angled & [bool(body.outline) for body in self.scene.bodies])

    @cached_property
    def shapes(self) -> Shapes:
        return shapes_of(self.scene, self.units, self.round, self.endless)

    @cached_property
    def lines(self) -> dict[int, Line]:
        """Of the objects that move along one straight line."""
        found = {}
        for i, pieces in self.pieces.items():
            offsets = pieces.rows[:, :2] - (middle := pieces.rows[:, :2].mean(axis=0))
            variances, axes = np.linalg.eigh(offsets.T @ offsets / len(offsets))
            length = float(np.ptp(offsets @ axes[:, 1]))
            if length > 12 * self.noise and variances[0] < (1.5 * self.noise) ** 2 + (0.002 * length) ** 2:
                found[i] = Line(middle, axes[:, 1] * (1 if axes[0, 1] >= 0 else -1), length)
        return found

    def is_still(self, i: int) -> bool:
        """Throughout the clip."""
        return bool(np.ptp(self.pieces[i].rows, axis=0).max() < 12 * self.noise)

    def slack(self, i: int) -> float:
        """By how much the given sizes and floors may make an object seem to miss what it touches."""
        given = 0.15 + self.shapes.boxes[i, 2] / 4 + CLICKED * bool(self.scene.video)
        return 3 * self.noise + (1.0 if self.scene.bodies[i].size_guessed else given)

    def at(self, time: float) -> np.ndarray:
        """[N, 6]: each object's place, its angle and their rates; NaN for one that is not there."""
        if time not in self._moments:
            states = np.full((self.objects, 6), np.nan)
            for i, own in self.pieces.items():
                if (own.still[0] or time >= own.times[0] - 2 * self.interval) and (
                    own.still[-1] or time <= own.times[-1] + 2 * self.interval
                ):
                    states[i] = own.at(np.array([time]))[0][0]
            self._moments[time] = self.unarmed(states)
        return self._moments[time].copy()

    def unarmed(self, states: np.ndarray) -> np.ndarray:
        """Pieces' states, with their angles in radians."""
        return states / [1, 1, self.arm, 1, 1, self.arm]

    def near(self, states: np.ndarray, i: int, margin: float) -> list[Touch]:
        """What is within `margin` of object i, the nearest first."""
        contacts, found = contacts_of(self.shapes, states, i, float(margin)), []
        for shape in set(contacts[:, SECOND].tolist()):
            own = contacts[contacts[:, SECOND] == shape]
            nearest = own[own[:, GAP].argmin()]
            normal = nearest[NORMAL_X : NORMAL_Y + 1]
            face = own[(own[:, GAP] < nearest[GAP] + FLAT) & (own[:, NORMAL_X : NORMAL_Y + 1] @ normal > 0.99)].mean(
                axis=0
            )
            found.append(
                Touch(int(self.shapes.owners[int(shape)]), float(face[GAP]), normal, face[POINT_X : POINT_Y + 1])
            )
        return sorted(found, key=lambda touch: touch.gap)

    def supports(self, states: np.ndarray, i: int, down: int, margin: float | None = None) -> list[Touch]:
        """What object i might be resting on."""
        return [touch for touch in self.near(states, i, margin or self.slack(i)) if touch.normal[1] * down < -0.5]

    def extent(self, i: int, angle: float, direction: np.ndarray) -> float:
        """How far object i reaches from its centre, along `direction`."""
        corners = self.shapes.corners[self.shapes.starts[i] : self.shapes.starts[i + 1]] @ [1, 1j] * np.exp(1j * angle)
        return float((corners * complex(*direction).conjugate()).real.max() + self.shapes.radii[i])

    def with_rows(self, rows: dict[int, np.ndarray], **changes: object) -> "Paths":
        """With these objects' pieces fitted to other rows."""
        pieces = self.pieces | {i: self.pieces[i].with_rows(own) for i, own in rows.items()}
        return replace(self, pieces=pieces, _moments={}, **changes)  # type: ignore[arg-type]

    def in_source_units(self, length: float) -> float:
        return length * self.units.width * self.scene.scale


def paths_of(scene: Scene) -> Paths:
    width, centre = mean_width(scene), np.nanmean(scene.tracks.astype(np.float64), axis=(0, 1))
    times, places, seen = scene.frame_times, (scene.tracks - centre) / width, ~np.isnan(scene.tracks[..., 0])
    angles = np.full(seen.shape, np.nan) if scene.angles is None else np.where(seen, scene.angles, np.nan)
    angled, there = ~np.isnan(angles).all(axis=0), np.flatnonzero(seen.any(axis=0)).tolist()
    for own in (angles[:, i] for i in np.flatnonzero(angled)):
        own[:] = np.interp(times, times[known := ~np.isnan(own)], np.unwrap(own[known]))

    tracked = ["xy".index(axis) for axis in scene.axes]
    timed = [(times[seen[:, i]], places[seen[:, i], i][:, tracked]) for i in there]
    noise = max(track_noise(timed), FILM_NOISE if scene.video else LEAST_NOISE)
    angle_noise = track_noise([(times[seen[:, i]], angles[seen[:, i], i, None]) for i in np.flatnonzero(angled)])
    arm, top = min(LONGEST_ARM, noise / (angle_noise + 1e-12)), top_speed(timed, noise)
    units = Units(centre, width, 1 / top if top else scene.duration or scene.frame_time)

    # What gains the top speed over a short way, as a domino or a spring does, has a great acceleration.
    ways = [np.ptp(places[seen[:, link.body], link.body], axis=0).max() for link in scene.links if link.body in there]
    ways += [max(np.ptp(places[seen[:, i], i, 1]) for i in there)] * (scene.view == "side")
    bend = max([USUAL_BEND] + [0.25 / way for way in ways if way > 15 * noise])
    rows = np.dstack([places, np.nan_to_num(angles) * arm])
    pieces = {i: Pieces.of(times[seen[:, i]], rows[seen[:, i], i], noise, 1 / units.time, float(bend)) for i in there}
    return Paths(scene, units, noise, arm, bool(top), pieces, np.asarray(angled))
