"""How one sampled world differs from the likeliest, beyond its properties, and the course that it runs.

Shapes: N objects, K = N + the fixed bodies.
"""

import math

import numpy as np

from physicsformer.core.errors import UserError
from physicsformer.mechanics.engine import state as s
from physicsformer.mechanics.identify.clip import STRONGEST, Clip, subdivide
from physicsformer.mechanics.identify.kalman import ModelError
from physicsformer.mechanics.identify.parameters import Parameters, flight_error
from physicsformer.mechanics.worlds.changes import Changed
from physicsformer.mechanics.worlds.rollout import Course, Jitter

LONGEST_WAIT, MOST_STEPS_AHEAD = 60.0, 24_000  # in seconds and in steps, for a world to settle
ABYSS = 30.0  # widths below every fixed body
SELDOM, SIZE_ERROR = 0.2, 0.1  # how often a size that no contact bears out is wrong, and by what share
SMALLEST_GUESS = 0.4  # a size that was guessed is the most that the tracks allow, and may be this share of that


def jittered(
    clip: Clip, dynamics: s.Dynamics, parameters: Parameters, error: ModelError, sample: int, edited: bool
) -> tuple[s.Dynamics, Jitter]:
    objects, axes = len(clip.free), np.array([float(axis in clip.scene.axes) for axis in "xy"])
    if not sample:
        return dynamics, Jitter(0, 0.0, 0.0, 0.0, axes, np.zeros(objects))
    rng, pairs = np.random.default_rng([1, sample]), dynamics.pairs.copy()
    angles = clip.hidden_angles * rng.uniform(0, 2 * np.pi, objects)
    skins = _size_errors(clip, rng) + clip.skin / (2 if edited else 1)  # an edit spoils the aim
    pairs[..., s.REACH] += skins[:, None]
    pairs[:, :objects, s.REACH] += skins
    if own := {term: value for term, value in parameters.offsets.items() if term.name == "bounce"}:
        unseen = rng.normal(0, np.sqrt(np.mean(np.square(list(own.values())))), pairs.shape[:2])
        unseen[[term.object for term in own], [term.other for term in own]] = 0
        pairs[..., s.RESTITUTION] += unseen  # where the pairs that were seen differ, so may the others
    jitter = Jitter(sample, 1.0, clip.tracks.noise / 2, flight_error(clip, error), axes, angles)
    return dynamics._replace(shapes=clip.true_shapes, pairs=pairs, noise=error.hit), jitter


def _size_errors(clip: Clip, rng: np.random.Generator) -> np.ndarray:
    """[N], of each object's radius. From the side, what objects rest on leaves their sizes no room."""
    objects, findings = len(clip.free), clip.findings
    if clip.view != "overhead":
        return np.zeros(objects)
    shared = 0.0 if findings.sized or findings.meetings or rng.random() > SELDOM else rng.normal(0, SIZE_ERROR)
    met = findings.sized | {k for pair in findings.reaches for k in pair}
    guessed = [body.size_guessed and i not in met for i, body in enumerate(clip.scene.bodies)]
    return np.where(guessed, rng.uniform(SMALLEST_GUESS - 1, 0, objects), shared) * np.sqrt(clip.inertia[:, 0] / np.pi)


def course_of(clip: Clip, world: Changed, seconds: float) -> Course:
    if not seconds >= 0:
        raise UserError(f"a world runs on for 0 seconds or more, not {seconds}")
    seen, ahead = clip.tracks.times, seconds / clip.units.time
    if seconds == math.inf:
        ahead = min(LONGEST_WAIT, float(f"{MOST_STEPS_AHEAD * s.STEP * clip.units.time:.1g}")) / clip.units.time
    times = np.concatenate([seen, seen[-1] + subdivide(np.array([0, ahead]))[0][1:]]) if seconds else seen

    strongest = max(max(abs(own.law[s.FALL]), own.links[:, s.STIFFNESS].max()) for own in world[:2])
    heights, fall = clip.shapes.boxes[len(clip.free) :, 1::2], world.after.law[s.FALL]
    abyss = math.nan
    if fall and len(heights):
        abyss = heights.max() + ABYSS if fall > 0 else heights.min() - ABYSS
    pockets, points = [], [np.zeros((0, 2))]
    for r, region in enumerate(clip.regions):
        if region.swallows:
            first = sum(map(len, points))
            pockets.append((r, first, first + len(region.points), region.closed, region.radius))
            points.append(np.array(region.points))
    substeps = max(math.ceil(math.sqrt(strongest / (2 * STRONGEST))), 1)
    return Course(
        times,
        substeps,
        seconds == math.inf,
        float(abyss),
        np.array(pockets, float).reshape(-1, 5),
        np.concatenate(points),
    )
