"""What objects rest and ride on: the floors and ramps that were not given, and the angles that a surface settles.

Shapes: T frames, N objects.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from physicsformer.data.scene import Place
from physicsformer.mechanics.identify.findings import Tether
from physicsformer.mechanics.identify.survey.paths import LEAST_NOISE, Paths, Touch
from physicsformer.mechanics.identify.survey.turns import Turn

FLOORS = {"floor", "ground"}  # a line of this name goes on beyond what was drawn of it
STEEPEST = 0.9  # the sine of a ramp's angle
LEVEL = 0.01
FLUSH = 0.15  # radians within which a face is taken to lie on its surface
ANYWHERE = 1e3


class Stretch(NamedTuple):
    """One piece of a track, along a fixed body."""

    object: int
    piece: int
    time: float  # its middle
    touch: Touch


def with_settled_angles(paths: Paths, down: int) -> tuple[Paths, set[int]]:
    """A box with no tracked angle lies along the surface or the rail that it moves on. Also gives those on a rail."""
    hidden = [i for i in paths.pieces if paths.scene.bodies[i].outline and not paths.angled[i]]
    angles = _on_surfaces(paths, hidden, down) if paths.from_side else _on_rail(paths, hidden)
    return _with_angles(paths, angles), set() if paths.from_side else set(angles)


def _on_surfaces(paths: Paths, hidden: list[int], down: int) -> dict[int, float]:
    angles = {i: float(np.arctan2(*paths.lines[i].direction[::-1])) for i in hidden if _is_on_slope(paths, i)}
    for i in (i for i in hidden if paths.is_still(i)):
        under = [touch for touch in paths.supports(paths.at(0.0), i, down, 1.0) if touch.other >= paths.objects]
        angles[i] = float(np.arctan(-under[0].normal[0] / under[0].normal[1])) if under else 0.0
    trial = _with_angles(paths, angles)
    beneath = {i: trial.supports(trial.at(float(np.median(paths.pieces[i].times))), i, down, 1.0) for i in angles}
    return {i: angle for i, angle in angles.items() if not beneath[i] or abs(beneath[i][0].gap) < trial.slack(i)}


def _on_rail(paths: Paths, hidden: list[int]) -> dict[int, float]:
    """Carts: all that there is lies on one line, and each of them moves along it."""
    moving = [i for i in hidden if i in paths.lines]
    if not moving or (paths.objects == 1 and paths.scene.axes == "xy"):
        return {}
    line = max((paths.lines[i] for i in moving), key=lambda line: line.length)
    heading = complex(*line.direction)
    offsets = [((own.rows[:, :2] - line.middle) @ [1, 1j] / heading).imag for own in paths.pieces.values()]
    if max(np.sqrt(np.mean(own**2)) for own in offsets) > 0.05 + 2 * paths.noise:
        return {}
    sides = {i: np.ptp(paths.scene.bodies[i].outline, axis=0) for i in moving}
    return {i: float(np.angle(heading) - np.pi / 2 * (sides[i][1] > sides[i][0])) for i in moving}


def _with_angles(paths: Paths, angles: dict[int, float]) -> Paths:
    if not angles:
        return paths
    scene, angled, rows = paths.scene, paths.angled.copy(), {}
    known = np.full(scene.tracks.shape[:2], np.nan) if scene.angles is None else scene.angles.copy()
    for i, angle in angles.items():
        known[:, i], angled[i] = np.where(np.isnan(scene.tracks[:, i, 0]), np.nan, angle), True
        rows[i] = paths.pieces[i].rows * [1, 1, 0] + [0, 0, angle * paths.arm]
    return paths.with_rows(rows, scene=replace(scene, angles=known), angled=angled)


def _is_on_slope(paths: Paths, i: int) -> bool:
    return i in paths.lines and abs(paths.lines[i].direction[1]) < STEEPEST


def with_floors(paths: Paths, down: int, turns: list[Turn], tethers: dict[int, Tether]) -> Paths:
    """With a ramp or a floor under each object that rides, rests or bounces on nothing that the scene has."""
    lowest = max((down * own.rows[:, 1]).max() for own in paths.pieces.values())
    floors = [
        k
        for k, place in enumerate(paths.scene.fixed)
        if len(place.points) == 2 and FLOORS & set(place.name.lower().split()[-1:])
        if (down * paths.units.points(place.points)[:, 1]).min() > lowest - 0.5
    ]
    paths = replace(paths, endless=frozenset(floors)) if floors else paths
    riders = [i for i in paths.lines if _is_on_slope(paths, i) and (i not in tethers or tethers[i].kind == "spring")]
    for i in sorted(riders, key=lambda i: -down * paths.lines[i].middle[1]):
        line, moments = paths.lines[i], np.quantile(paths.pieces[i].times, [0.1, 0.5, 0.9]).tolist()
        if not any(paths.supports(paths.at(time), i, down) for time in moments) and not _is_falling(paths, i):
            level = abs(line.direction[1]) < LEVEL and abs(line.direction[1]) * line.length < 2 * paths.noise
            along = np.array([1.0, 0.0]) if level else line.direction
            under = down * np.array([-along[1], along[0]])
            middle = line.middle + under * paths.extent(i, paths.at(moments[1])[i, 2], under)
            paths = _with_line(paths, "ramp" if abs(along[1]) > LEVEL else "floor", middle, along)
    return _with_level_floor(paths, down, turns, tethers)


def _is_falling(paths: Paths, i: int) -> bool:
    """So brief a part of a flight may look straight, but it is not along it that its object speeds up."""
    accelerations, errors = paths.pieces[i].accelerations
    across = abs(accelerations @ (paths.lines[i].direction[::-1] * [-1, 1]))
    return bool((across > 5 * errors).all())


def _with_level_floor(paths: Paths, down: int, turns: list[Turn], tethers: dict[int, Tether]) -> Paths:
    moments = [
        (turn.object, turn.time)
        for turn in turns
        if turn.before[1] * down > 0.1 * paths.top > turn.change[1] * down + 0.2 * paths.top
    ]
    moments += [(i, float(own.last[-1])) for i, own in paths.pieces.items() if own.still[-1] and own.counts[-1] > 2]
    depths, below = [], np.array([0.0, down])
    for i, time in (moment for moment in moments[-50:] if moment[0] not in tethers):
        states = paths.at(time)
        if all(
            own.other < paths.objects and own.gap > paths.slack(i) for own in paths.supports(states, i, down, ANYWHERE)
        ):
            depths.append(down * states[i, 1] + paths.extent(i, states[i, 2], below))
    deepest = max(depths, default=-np.inf)
    if any((down * own.rows[:, 1]).max() > deepest for own in paths.pieces.values()):
        return paths
    depth = np.median([own for own in depths if own > deepest - 0.3])
    return _with_line(paths, "floor", below * depth, np.array([1.0, 0.0]))


def _with_line(paths: Paths, name: str, point: np.ndarray, direction: np.ndarray) -> Paths:
    along = np.concatenate([(own.rows[:, :2] - point) @ direction for own in paths.pieces.values()])
    ends = paths.units.scene_points(point + np.outer([along.min() - 2, along.max() + 2], direction))
    taken = {place.name for place in (*paths.scene.fixed, *paths.scene.regions)} | {
        body.name for body in paths.scene.bodies
    }
    name = next(own for own in (name, "surface", *(f"surface {k}" for k in range(2, 99))) if own not in taken)
    scene = replace(paths.scene, fixed=(*paths.scene.fixed, Place(name=name, points=ends)))
    return replace(paths, scene=scene, endless=paths.endless | {len(scene.fixed) - 1})


def stretches_of(paths: Paths, down: int) -> list[Stretch]:
    """The pieces in which an object moves along a straight part of a fixed body, and does not tumble."""
    found = []
    for i, own in paths.pieces.items() if paths.scene.fixed else ():
        for k in np.flatnonzero(~own.still).tolist():
            times = np.linspace(own.first[k], own.last[k], 3)
            states, touches = paths.unarmed(own.within(np.full(3, k), times)[0]), list[Touch]()
            turns = not paths.round[i] and np.ptp(states[:, 2]) > 0.03 + 4 * paths.noise / paths.arm
            for time, state in () if turns else zip(times[[1, 0, 2]].tolist(), states[[1, 0, 2]], strict=True):
                everything = paths.at(time) if not touches else np.full((paths.objects, 6), np.nan)
                everything[i] = state
                if not (under := paths.supports(everything, i, down)) or under[0].other < paths.objects:
                    break
                touches.append(under[0])
            if len(touches) == 3 and _is_along(paths, i, touches, states, own.counts[k]):
                found.append(Stretch(i, k, float(times[1]), touches[0]))
    return found


def _is_along(paths: Paths, i: int, touches: list[Touch], states: np.ndarray, rows: int) -> bool:
    middle, first, last = touches
    if len({touch.other for touch in touches}) > 1 or first.normal @ last.normal < 0.9999:
        return False
    way, leeway = np.linalg.norm(states[2, :2] - states[0, :2]), 0.005 + 3 * paths.noise
    straight = abs(middle.gap - (first.gap + last.gap) / 2) < leeway and abs(first.gap - last.gap) < leeway + 0.01 * way
    return bool(straight and (rows > 3 or _is_on_slope(paths, i)))


def with_rides_on_surfaces(paths: Paths, stretches: list[Stretch]) -> Paths:
    """Rows across a surface, and those of an object at rest, hold only noise, which the engine would take for hops."""
    if paths.noise <= 1.2 * LEAST_NOISE:
        return paths
    rows = {i: own.rows.copy() for i, own in paths.pieces.items()}
    for i, pieces in paths.pieces.items():
        resting = np.repeat(pieces.still, pieces.counts)
        rows[i][resting] = pieces.at(pieces.times[resting])[0][:, :3]
    for i, k, _, touch in stretches:
        own = rows[i][paths.pieces[i].starts[k] :][: paths.pieces[i].counts[k]]
        if not paths.round[i]:
            own[:, 2] = _flush(paths, i, float(own[:, 2].mean() / paths.arm), touch.normal) * paths.arm
        states = np.full((paths.objects, 6), np.nan)
        states[i, :3] = own.mean(axis=0) / [1, 1, paths.arm]
        for under in [each for each in paths.near(states, i, paths.slack(i)) if each.other == touch.other][:1]:
            own[:, :2] -= np.outer((own[:, :2] - states[i, :2]) @ under.normal + under.gap, under.normal)
    return paths.with_rows(rows)


def _flush(paths: Paths, i: int, angle: float, normal: np.ndarray) -> float:
    corners = np.array(paths.scene.bodies[i].outline) @ [1, 1j] * np.exp(1j * angle)
    turns = np.angle(complex(*normal) / (1j * (np.roll(corners, -1) - corners)))
    turn = float(turns[abs(turns).argmin()])
    return angle + turn * (abs(turn) < FLUSH)
