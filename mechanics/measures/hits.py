"""What the velocities on either side of a hit show: its restitution, and the ratio of two masses."""

from dataclasses import replace

import numpy as np

from physicsformer.mechanics.measures.motion import Motion
from physicsformer.mechanics.measures.path import hits_of
from physicsformer.mechanics.worlds.world import Event

TRIALS = 12  # draws from which a ratio's error is judged
WORST_ERROR = 0.08  # of a log ratio that is preferred to the engine's
ENGINE_ERROR, GIVEN_ERROR = 1.0, 1e-5  # as which the other sources of a log mass are weighed


def approach(motion: Motion, hit: Event) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The object's velocity relative to what it hits, before and after; and the direction in which it is pushed."""
    before, after = motion.path(hit.object).across(hit.time)
    if hit.kind == "contact":
        nudges = before.position + 1e-3 * motion.radius(hit.object) * np.array([[0, 0], [1, 0], [0, 1]])
        distances = motion.distance(nudges, motion.scene.fixed[hit.other])
        first, last, normal = before.velocity, after.velocity, distances[1:] - distances[0]
    else:
        others = motion.path(hit.other).across(hit.time)
        first, last = before.velocity - others[0].velocity, after.velocity - others[1].velocity
        normal = last - first
    return first, last, normal / max(float(np.linalg.norm(normal)), 1e-30)


def restitution(motion: Motion, hits: list[Event]) -> float:
    """Parting speed over closing speed. Of several hits, the harder count for more."""
    speeds = np.array([(first @ n, last @ n) for first, last, n in (approach(motion, hit) for hit in hits)])
    closing, parting = speeds[~np.isnan(speeds).any(axis=1)].T
    return float(np.clip(-closing @ parting / (closing @ closing), 0, 1)) if closing.any() else np.nan


def sticks(motion: Motion, hit: Event) -> bool:
    first, last, _ = approach(motion, hit)
    return bool(np.linalg.norm(last) < 0.1 * np.linalg.norm(first))


def rebounds(motion: Motion, hit: Event) -> bool:
    return restitution(motion, [hit]) > 0.08


def masses(motion: Motion) -> np.ndarray:
    """[N], in kg if any is given. A clean collision weighs two objects, and the engine weighs the rest."""
    if not motion.fitted:
        return motion.world.masses
    given = np.array([body.mass for body in motion.scene.bodies])
    if not np.isnan(given).any() or len(given) == 1:
        return np.nan_to_num(given, nan=1.0)
    draws, unit = motion.model.mass_draws, np.eye(len(given))
    errors = np.where(np.isnan(given), ENGINE_ERROR, GIVEN_ERROR)
    rows = list(unit / errors[:, None])
    logs = list(np.log(np.where(np.isnan(given), draws[motion.draw % len(draws)], given)) / errors)
    for hit, error in _weighings(motion):
        if np.isfinite(ratio := _log_ratio(motion, hit)):
            rows.append((unit[hit.object] - unit[hit.other]) / error)
            logs.append(ratio / error)
    return np.exp(np.linalg.lstsq(np.array(rows), np.array(logs), rcond=None)[0])


def _weighings(motion: Motion) -> list[tuple[Event, float]]:
    """The collisions in which nothing else takes part, and the error of the ratio that each gives."""
    if "weighings" not in motion.known:
        trials = [replace(motion, draw=k) for k in range(TRIALS)]
        lone = [hit for hit in motion.world.events if hit.kind == "collision" and _is_lone(trials[0], hit)]
        errors = [float(np.std([_log_ratio(trial, hit) for trial in trials])) + 0.002 for hit in lone]
        motion.known["weighings"] = [pair for pair in zip(lone, errors, strict=True) if pair[1] < WORST_ERROR]
    found: list[tuple[Event, float]] = motion.known["weighings"]
    return found


def _is_lone(motion: Motion, hit: Event) -> bool:
    for body in (hit.object, hit.other):
        path = motion.path(body)
        start, end = path.joint(hit.time)
        if sum(start - path.slack < each.time < end + path.slack for each in hits_of(motion.world, body)) > 1:
            return False
    return True


def _log_ratio(motion: Motion, hit: Event) -> float:
    """Of the object's mass to the other's; NaN unless they push each other apart."""
    own, other = (
        b.velocity - a.velocity for a, b in (motion.path(i).across(hit.time) for i in (hit.object, hit.other))
    )
    if not own @ other < -0.9 * np.linalg.norm(own) * np.linalg.norm(other):
        return np.nan
    return float(np.log(-(other @ (own - other)) / (own @ (own - other))))
