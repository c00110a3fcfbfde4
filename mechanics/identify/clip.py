"""A scene with its units taken out: lengths in object widths, and time such that the top speed is one at most.

Shapes: T frames, S steps, N objects, K = N + the fixed bodies.
"""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from physicsformer.core.errors import UserError
from physicsformer.data import table
from physicsformer.data.scene import Place, Scene
from physicsformer.mechanics.engine.geometry import Shapes
from physicsformer.mechanics.engine.state import ANGLE, GHOST, REACH, SPIN, STEP, STICKY, SURFACE
from physicsformer.mechanics.identify.findings import Findings
from physicsformer.mechanics.identify.outlines import Units, inertia_of, outline_of, shapes_of
from physicsformer.mechanics.identify.segments import UNSURE, Pieces
from physicsformer.mechanics.identify.survey.exceptions import LOST_AFTER
from physicsformer.mechanics.identify.survey.paths import Paths
from physicsformer.mechanics.identify.survey.survey import survey
from physicsformer.mechanics.identify.tracks import Tracks

MOST_STEPS = 2_000_000
STRONGEST = 0.25  # gravity, or a spring's stiffness, in a clip's units
SOFT_MARGIN = {True: 0.6, False: 1.0}  # of a soft hit's duration, on each side of its middle; by whether they touch


@dataclass(frozen=True, eq=False)
class Clip:
    scene: Scene
    units: Units
    tracks: Tracks
    contacts: np.ndarray | None = None  # [S, N, N], where a detector has the last word on them
    skin: float = 0.0  # by how much objects are thicker in samples, where they were aimed at one another
    findings: Findings = field(default_factory=Findings)
    pace: float = 1.0  # the top speed; less than one where gravity or a spring calls for shorter steps

    @property
    def view(self) -> str:
        """Which kinds of world it may be of."""
        return "clevrer" if self.contacts is not None else "side" if self.findings.gravity else "overhead"

    @property
    def horizon(self) -> float:
        if self.scene.future is not None:
            return self.scene.future
        return self.scene.conventions.future or self.scene.duration / 2

    def step_at(self, seconds: float) -> int:
        """The first that is not before that time."""
        return int(np.searchsorted(self.tracks.times, seconds / self.units.time - 1e-6))

    @cached_property
    def free(self) -> np.ndarray:
        """[N]: the step from which each object is left to the laws of mechanics; S if it never is."""
        free, held = self.tracks.spans[:, 0].copy(), self.findings.held | dict.fromkeys(self.findings.glimpsed, np.inf)
        free[list(held)] = [self.step_at(until) for until in held.values()]
        return free

    @cached_property
    def soft_steps(self) -> list[tuple[list[int], slice, int]]:
        """Of each soft hit: its objects, its steps, and the one that follows its middle."""
        found = []
        for own in (own for own in self.findings.meetings if own.duration):
            half, objects = own.duration * SOFT_MARGIN[own.touching], [k for k in own[:2] if k < len(self.free)]
            middle = int(np.clip(self.step_at(own.time), 1, len(self.tracks.times) - 1))
            found.append((objects, slice(self.step_at(own.time - half), self.step_at(own.time + half)), middle))
        return found

    @cached_property
    def replayed(self) -> Tracks:
        """What the engine has to explain. In it a soft hit is over at once, so the rows during one are left out."""
        tracks = self.tracks._replace(spans=np.c_[self.free, self.tracks.spans[:, 1]])
        if not self.soft_steps:
            return tracks
        rows, kinks, variance = tracks.rows.copy(), tracks.kinks.copy(), tracks.variance.copy()
        for objects, steps, middle in self.soft_steps:
            ends = tracks.states[[max(steps.start - 1, 0), min(steps.stop, len(rows) - 1)]][:, objects, 3:]
            rows[steps, objects], kinks[max(steps.start - 1, 0) : steps.stop, objects] = np.nan, 0
            kinks[middle - 1, objects] = ends[1] - ends[0]
            variance[steps, objects] = variance[steps, objects].clip(min=1e-9)
        return tracks._replace(rows=rows, kinks=kinks, variance=variance)

    @cached_property
    def angled(self) -> np.ndarray:
        """[N]: which objects have an angle in the tracks."""
        return ~np.isnan(self.tracks.rows[..., ANGLE]).all(axis=0)

    @cached_property
    def hidden_angles(self) -> np.ndarray:
        """[N]: which have an outline, and none."""
        return ~self.angled & [bool(body.outline) for body in self.scene.bodies]

    @cached_property
    def shapes(self) -> Shapes:
        return shapes_of(self.scene, self.units, self.hidden_angles, self.findings.endless)

    @cached_property
    def true_shapes(self) -> Shapes:
        """For samples, which draw the hidden angles."""
        as_they_are = np.zeros(len(self.free), bool)
        return (
            shapes_of(self.scene, self.units, as_they_are, self.findings.endless)
            if self.hidden_angles.any()
            else self.shapes
        )

    @cached_property
    def pairs(self) -> np.ndarray:
        """[N, K, 4], with what the survey found of each pair."""
        objects, findings = len(self.scene.bodies), self.findings
        pairs = np.zeros((objects, objects + len(self.scene.fixed), 4))
        for (i, k), reach in findings.reaches.items():
            pairs[i, k, REACH] = reach
        for i, k in (sorted(own[:2]) for own in findings.meetings if own.sticks):
            pairs[i, k, SURFACE] = STICKY
        for i, k in findings.overlapping:
            pairs[i, k, SURFACE] = GHOST
        pairs[:, :objects] += pairs[:, :objects].swapaxes(0, 1).copy()
        return pairs

    @cached_property
    def regions(self) -> list[Place]:
        return [self.units.place(place) for place in self.scene.regions]

    @cached_property
    def bounds(self) -> Place | None:
        points = self.scene.bounds or (table.VIEW if self.view == "clevrer" else ())
        return self.units.place(Place(name="bounds", points=points, closed=True)) if points else None

    @cached_property
    def inertia(self) -> np.ndarray:
        """[N, 3], as `inertia_of` gives it."""
        bodies = zip(self.scene.bodies, self.hidden_angles, strict=True)
        return np.array([inertia_of(outline_of(body, self.units.width, hidden)) for body, hidden in bodies])


def read_clip(scene: Scene) -> Clip:
    paths, findings, stretches = survey(scene)
    pulls = [own.stiffness for own in findings.tethers.values() if own.kind == "spring" and own.stiffness > 0]
    pulls += [findings.gravity.size] if findings.gravity else []
    speed = max([paths.top, *(math.sqrt(pull / STRONGEST) for pull in pulls)])
    units = replace(paths.units, time=1 / speed)
    times, frames = subdivide(paths.scene.frame_times * speed)
    shape = len(times), paths.objects
    tracks = Tracks(
        times=times,
        rows=np.full((*shape, 3), np.nan),
        states=np.zeros((*shape, 6)),
        variance=np.zeros(shape),
        kinks=np.zeros((*shape, 3)),
        spans=np.zeros((paths.objects, 2), np.int64),
        riding=np.zeros(shape, bool),
        noise=paths.noise,
        arm=paths.arm,
    )
    for i, own in paths.pieces.items():
        _fill(tracks, i, paths, findings, speed, frames[np.searchsorted(paths.scene.frame_times, own.times)])
        along = np.isin(np.arange(len(own)), [stretch.piece for stretch in stretches if stretch.object == i])
        tracks.riding[:, i] = along[np.searchsorted(own.cuts, times / speed)]
    return Clip(paths.scene, units, tracks, findings=findings, pace=paths.top / speed if paths.moves else 1.0)


def subdivide(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Times at most a step apart, and the place of each of `frames` among them."""
    parts = np.ceil(np.diff(frames) / STEP - 1e-3).clip(min=1)
    if parts.sum() > MOST_STEPS:
        distance = math.floor(MOST_STEPS * STEP)
        raise UserError(f"in that time the fastest object could go over {distance:,} widths, which is the limit")
    places = np.r_[0, np.cumsum(parts)].astype(int)
    return np.interp(np.arange(places[-1] + 1), places, frames), places


def _fill(tracks: Tracks, i: int, paths: Paths, findings: Findings, speed: float, seen: np.ndarray) -> None:
    """Object i's part of `tracks`. It has rows at the steps `seen`."""
    own, seconds = paths.pieces[i], tracks.times / speed
    states, variance = own.at(seconds)
    kinks, variance = own.kinks / speed, variance / speed**2
    if i in findings.tethers and not paths.is_still(i):  # pieces are no good at a swing's ends
        swinging = seconds >= findings.held.get(i, 0.0)
        variance[swinging & (variance == 0)] = UNSURE * (paths.top / speed) ** 2
        pulled = 3 * paths.interval * np.sqrt(np.nan_to_num(abs(findings.tethers[i].stiffness)))  # within a few rows
        alone = paths.objects == 1 and not paths.scene.fixed
        kinks[alone | (np.linalg.norm(kinks, axis=1) < (0.3 + pulled) * paths.top / speed)] = 0
    tracks.rows[seen, i] = own.rows / [1, 1, paths.arm if paths.angled[i] else np.nan]
    tracks.states[:, i], tracks.variance[:, i] = paths.unarmed(states) / [1, 1, 1, speed, speed, speed], variance
    tracks.kinks[np.searchsorted(seconds, own.cuts, side="right") - 1, i] = kinks
    tracks.spans[i] = _span(own, seen, seconds)
    tracks.states[tracks.spans[i, 0], i, SPIN] += findings.spins.get(i, 0.0) / speed
    if i in findings.swallowed:
        tracks.spans[i, 1] = min(np.searchsorted(seconds, findings.swallowed[i][0]) + 1, len(seconds))


def _span(pieces: Pieces, seen: np.ndarray, seconds: np.ndarray) -> tuple[int, int]:
    """An object that is first or last seen at rest, or nearly at the clip's ends, is taken to be there throughout."""
    patience = LOST_AFTER * np.median(np.diff(pieces.times)) if len(seen) > 1 else np.inf
    arrives = not pieces.still[0] and pieces.times[0] > patience / 4
    vanishes = not pieces.still[-1] and seconds[-1] - pieces.times[-1] > patience
    return seen[0] if arrives else 0, seen[-1] + 1 if vanishes else len(seconds)
