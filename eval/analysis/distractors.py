"""Distractors: still objects that stand clear of every world, and that no phrase of a question fits.

Labels therefore stay as they are. A real scene's other worlds are not known, so a distractor keeps away from all that
could be known of them: the tracks, each flight carried straight on as if nothing had stopped it, and any rollouts.
"""

import itertools
from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from physicsformer.data import state, table
from physicsformer.data.questions.mentions import fits, phrases
from physicsformer.data.questions.question import Question, Quiz
from physicsformer.data.scene import Body, Scene, motion_from_tracks
from physicsformer.inference.observation import Observed
from physicsformer.model.pair_events import FUTURE_TIME
from physicsformer.model.trunk import STEP

LOOKS = [table.body(*looks) for looks in itertools.product(state.COLORS, state.MATERIALS, table.SHAPES)]
CLEARANCE = 1.2  # between centres; objects touch at 0.4
SPACING = 0.8
DEPTH = 2.0  # CLEVRER's camera hides things this much further off along x than across it
CANDIDATES = 400
JITTER = 0.004  # a tracker's noise


def crowd(quiz: Quiz, observed: Observed, rollouts: np.ndarray, count: int, rng: np.random.Generator) -> Quiz:
    """`quiz` with `count` objects. `rollouts` [..., 2] are places that the model expects objects to reach.

    A question whose phrases leave no look for a distractor is dropped.
    """
    scene, looks, questions = quiz.scene, LOOKS, list[Question]()
    if (wanted := count - len(scene.bodies)) <= 0:
        return quiz
    for question in quiz.questions:
        if free := [look for look in _unnamed(question, looks) if look.name not in (b.name for b in scene.bodies)]:
            looks, questions = free, [*questions, question]
    bodies = tuple(looks[k] for k in np.resize(rng.permutation(len(looks)), wanted))
    places = _places(np.concatenate([_reach(observed), rollouts.reshape(-1, 2)]), scene, wanted, rng)
    return Quiz(quiz.scene_index, _with_still(scene, bodies, places, rng), tuple(questions))


def _unnamed(question: Question, looks: list[Body]) -> list[Body]:
    said = [phrase for text in (question.text, *(c.text for c in question.choices)) for phrase in phrases(text)]
    return [look for look in looks if not any(fits(phrase, look) for phrase in said)]


def _reach(observed: Observed) -> np.ndarray:
    """[n, 2], where each object would get from each step of the clip, with no drag and no further hit."""
    states, step = observed.states.numpy(), float(observed.conditions[STEP])
    left = step * np.arange(len(states))[::-1] + FUTURE_TIME
    times = (np.linspace(0, 1, 40)[:, None] * left)[..., None, None]
    return (states[..., state.FLOOR_POSITION] + times * states[..., state.FLOOR_VELOCITY]).reshape(-1, 2)


def _places(reached: np.ndarray, scene: Scene, wanted: int, rng: np.random.Generator) -> np.ndarray:
    """In the camera's view while there is room, and then in ever wider surroundings."""
    reached, seen = (np.unique(p[~np.isnan(p[:, 0])].round(1), axis=0) for p in (reached, scene.tracks.reshape(-1, 2)))
    places, squeeze = np.zeros((0, 2)), np.array([1 / DEPTH, 1])
    for margin in itertools.count(-0.3, 1.0):
        spots = rng.uniform([-6.5 - margin, -5 - margin], [2.5 + margin, 5 + margin], (CANDIDATES, 2))
        spots = spots[np.min(table.view_margins(spots), axis=0) > -margin]
        clear = cdist(spots, reached).min(axis=1, initial=np.inf) > CLEARANCE
        clear &= cdist(spots * squeeze, seen * squeeze).min(axis=1, initial=np.inf) > SPACING
        for spot in spots[clear]:
            if len(places) < wanted and (np.linalg.norm((places - spot) * squeeze, axis=1) > SPACING).all():
                places = np.vstack([places, spot])
        if len(places) == wanted:
            break
    return places


def _with_still(scene: Scene, bodies: tuple[Body, ...], places: np.ndarray, rng: np.random.Generator) -> Scene:
    noise = rng.normal(0, 0 if scene.view == "exact" else JITTER, (scene.frames, *places.shape))
    motion = motion_from_tracks(places + noise, bodies)
    if scene.view == "exact":
        motion[..., state.VELOCITY] = motion[..., state.SPIN] = 0
        motion[..., state.ORIENTATION] = 1, 0, 0, 0
    return replace(
        scene, bodies=scene.bodies + bodies, motion=np.concatenate([scene.motion, motion], axis=1)
    ).in_name_order()
