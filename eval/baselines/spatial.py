"""Baselines on 3-D scenes. Each gives a claim's chance by rule, from the claim that screening finds in the words."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from physicsformer.core.errors import UserError
from physicsformer.data.engines.choice import Engine
from physicsformer.data.episode import Setup
from physicsformer.data.questions.question import Question
from physicsformer.data.scene import Scene
from physicsformer.data.spatial import claims as c
from physicsformer.data.spatial import facts
from physicsformer.data.spatial.claims import Claim
from physicsformer.data.spatial.modelled import as_modelled
from physicsformer.data.spatial.trials import jittered, true_margins
from physicsformer.inference.spatial.identification import is_described

Chance = Callable[[Claim], float]


def nothing_moves(scene: Scene) -> Chance:
    """Every object stays as it first was."""
    clip = as_modelled(scene)
    still, count = clip.motion[None, [0, 0]], len(clip.bodies)
    [table] = facts.margins(clip, still, np.zeros((1, 2, count, count), bool), slice(None))
    return lambda claim: _holds(claim, table)


def jittered_simulator(scene: Scene, engine: Engine, rng: np.random.Generator) -> Chance:
    """One more run like those that the labels survived, from the clip's first frame. It shows how firm they are."""
    if not is_described(clip := as_modelled(scene)):
        raise UserError("the true simulator needs every mass, friction and restitution")
    bodies = tuple(replace(body, mass=1.0) if body.fixed else body for body in clip.bodies)
    frames = clip.frames + facts.future_frames(clip)
    setup = Setup(bodies=bodies, start=clip.motion[0], frames=frames, frame_time=clip.frame_time, forces=clip.forces)
    setup = jittered(setup, rng)
    table = cache(lambda world: true_margins(clip, setup, [world], engine)[0])
    return lambda claim: _holds(claim, table(claim.world))


def unchanged(chance: Chance) -> Chance:
    """A changed world is taken to be the real one."""
    return lambda claim: chance(replace(claim, world=c.WHOLE) if claim.world.change else claim)


def text_alone(training: Sequence[Question]) -> Callable[[Sequence[str]], list[float]]:
    """A logistic regression on the runs of up to three words in yes/no questions."""
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    asked = [question for question in training if question.label in ("yes", "no")]
    model = make_pipeline(CountVectorizer(ngram_range=(1, 3)), LogisticRegression(max_iter=1000))
    model.fit([question.text for question in asked], [question.label == "yes" for question in asked])
    return lambda texts: model.predict_proba(texts)[:, 1].round(6).tolist()


def _holds(claim: Claim, margins: np.ndarray) -> float:
    found = [margins[entry] > 0 for entry in claim.entries(margins.shape[-1])]
    return float((all if claim.is_contest else any)(found))
