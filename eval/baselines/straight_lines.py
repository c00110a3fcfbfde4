"""A baseline with no learned physics: objects keep their velocity, and rules read the words."""

import itertools

import numpy as np

from physicsformer.data import state, table
from physicsformer.data.questions import truth
from physicsformer.data.questions.question import Quiz
from physicsformer.eval.baselines.rules import by_rule
from physicsformer.eval.results import JudgedScene
from physicsformer.inference.observation import Observed
from physicsformer.model.trunk import STEP

TOUCHING = 0.5  # between centres: a little over the true 0.4, since cubes reach further and tracks are noisy


def straight_lines(quiz: Quiz, observed: Observed) -> JudgedScene:
    """Outside what was observed, objects keep their velocity and pass through one another."""
    return by_rule(quiz, _line_history(observed))


def _line_history(observed: Observed) -> truth.History:
    """Frames are numbered as if the clip were CLEVRER's, whatever its length."""
    states, stride = observed.states.numpy(), float(observed.conditions[STEP]) / table.FRAME_TIME
    last = table.MIDDLE_FRAME if len(states) == 1 else table.CLIP_FRAMES - 1
    seen = last - stride * np.arange(len(states))[::-1]
    frames = np.arange(min(int(seen[0]), 0), table.CLIP_FRAMES + table.FUTURE_FRAMES)
    nearest = np.abs(frames[:, None] - seen).argmin(axis=1)
    elapsed = ((frames - seen[nearest]) * table.FRAME_TIME)[:, None, None]
    paths = states[nearest][..., state.FLOOR_POSITION] + elapsed * states[nearest][..., state.FLOOR_VELOCITY]

    events = {(i, i): int(frames[k]) for i, k in enumerate(table.exit_frames(paths)) if k >= 0}
    for i, j in itertools.combinations(range(paths.shape[1]), 2):
        if (near := np.linalg.norm(paths[:, i] - paths[:, j], axis=-1) < TOUCHING).any():
            events[i, j] = max(int(frames[near.argmax()]), 0)
    return {
        removed: {pair: at for pair, at in events.items() if removed not in pair}
        for removed in (None, *range(paths.shape[1]))
    }
