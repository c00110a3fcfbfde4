"""Objects that the engine does not account for throughout: held by a hand, swallowed, or laid over another."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from physicsformer.data.scene import Scene
from physicsformer.mechanics.engine.geometry import signed_distance
from physicsformer.mechanics.identify.findings import Meeting, Tether
from physicsformer.mechanics.identify.outlines import inner_radius, outline_of
from physicsformer.mechanics.identify.survey.gravity import Flight, is_aloft
from physicsformer.mechanics.identify.survey.links import let_go
from physicsformer.mechanics.identify.survey.paths import Paths
from physicsformer.mechanics.identify.survey.turns import Turn

LOST_AFTER = 12  # of its usual intervals between rows
CLEAR = 1.5  # widths from all else that moves, for a start to be a hand's doing
OVERLAP = {False: 0.13, True: 0.3}  # in widths, that wrong sizes do not explain; by whether things may be stacked


def held_objects(
    paths: Paths,
    down: int,
    turns: list[Turn],
    meetings: list[Meeting],
    flights: list[Flight],
    tethers: dict[int, Tether],
) -> dict[int, float]:
    """Until when a hand holds, carries or pushes each object, before anything else has happened to it."""
    found = {}
    for i, own in paths.pieces.items():
        if i in tethers:
            found[i] = let_go(own, tethers[i])
        elif down and own.still.all() and len(own.times) > 2:
            found[i] = 0.0 if paths.near(paths.at(float(own.times[0])), i, paths.slack(i)) else np.inf
        else:
            found[i] = _carried(paths, i, flights) or _pushed(paths, i, turns, meetings)
    return {i: until for i, until in found.items() if until}


def _carried(paths: Paths, i: int, flights: list[Flight]) -> float:
    """It is aloft before its first free flight, and plainly not falling."""
    own, flight = paths.pieces[i], next((flight for flight in flights if flight.object == i), None)
    if not flight or not flight.piece:
        return 0.0
    accelerations, errors = (each[: flight.piece] for each in own.accelerations)
    unfree = np.linalg.norm(accelerations - [0, flight.fall], axis=1) > 0.3 * abs(flight.fall) + 4 * errors
    last = int(np.flatnonzero(unfree).max(initial=-1))
    return float(own.first[last + 1]) if last >= 0 and all(is_aloft(paths, i, k) for k in range(last + 1)) else 0.0


def _pushed(paths: Paths, i: int, turns: list[Turn], meetings: list[Meeting]) -> float:
    """Its first turn sets it going, with nothing near that could have."""
    own, turn = paths.pieces[i], next((turn for turn in turns if turn.object == i), None)
    if not turn or np.linalg.norm(turn.after) < max(2 * np.linalg.norm(turn.before), 0.15 * paths.top):
        return 0.0
    if any(
        i in meeting[:2] and meeting.other < paths.objects and meeting.time <= turn.stop + paths.interval
        for meeting in meetings
    ):
        return 0.0
    if not (own.still[0] and own.counts[0] > 3) and (paths.from_side and turn.start == turn.stop):
        return 0.0
    states = paths.at(max(turn.start - paths.interval / 2, 0.0))
    for touch in paths.near(states, i, CLEAR + paths.top * paths.interval):
        if touch.other < paths.objects and (
            touch.gap < paths.slack(i) or np.hypot(*states[touch.other, 3:5]) > 0.05 * paths.top
        ):
            return 0.0
    return float(own.times[min(int(np.searchsorted(own.times, turn.stop)), len(own.times) - 1)])


def swallowed_objects(paths: Paths) -> tuple[Scene, dict[int, tuple[float, int]]]:
    """When each goes into a pocket, and which. A region in which a moving object is lost for good is a pocket too."""
    scene, found = paths.scene, {}
    for i, own in paths.pieces.items():
        unseen = scene.duration - own.times[-1]
        lost = unseen > LOST_AFTER * paths.interval and not own.still[-1]
        if not (regions := [r for r, region in enumerate(scene.regions) if region.swallows or lost]):
            continue
        later = np.linspace(0, min(unseen, LOST_AFTER / (1 if lost else 2) * paths.interval), 50)
        states = own.at(own.times)[0]
        times, path = (
            np.r_[own.times, own.times[-1] + later],
            np.r_[states[:, :2], states[-1, :2] + np.outer(later, states[-1, 3:5])],
        )
        depths = np.array([-signed_distance(path, paths.units.place(scene.regions[r])) for r in regions])
        k = int(depths[:, len(own.times) - 1 :].max(axis=1).argmax())
        depth, swallows = depths[k], scene.regions[regions[k]].swallows
        slack = (0.5 if lost and swallows else 3 * paths.noise) if unseen > 1.5 * paths.interval else 0.0
        deepest = len(own.times) - 1 + int(depth[len(own.times) - 1 :].argmax())
        outside = np.flatnonzero(depth[: deepest + 1] < 0)
        if depth[deepest] > -slack and len(outside):
            time = float(times[min(outside[-1] + 1, deepest)])
            if swallows or abs(time - own.times[-1]) < 3 * paths.interval + 1 / paths.top:
                found[i] = time, regions[k]
    pockets = {scene.regions[r].name for _, r in found.values()}
    regions_now = tuple(replace(own, swallows=True) if own.name in pockets else own for own in scene.regions)
    return (scene if regions_now == scene.regions else replace(scene, regions=regions_now)), found


def overlapping_pairs(paths: Paths) -> frozenset[tuple[int, int]]:
    """Those that lie over each other in every frame that shows both, whatever their angles."""
    bodies, places, found = paths.scene.bodies, paths.units.points(paths.scene.tracks), set()
    radii = [0 if body.size_guessed else inner_radius(outline_of(body, paths.units.width)) for body in bodies]
    for i, j in combinations(paths.pieces, 2):
        distances = np.linalg.norm(places[:, i] - places[:, j], axis=1)
        distances = distances[~np.isnan(distances)]
        if len(distances) and distances.max() < (radii[i] + radii[j]) * (1 - OVERLAP[paths.from_side]):
            found.add((i, j))
    return frozenset(found)
