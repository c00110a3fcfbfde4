"""What a model's answers and prefixes depend on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
import torch.nn.functional as F

from physicsformer.adapter.prefix_lm import PrefixLM
from physicsformer.core.progress import progress
from physicsformer.data import state
from physicsformer.data.questions.question import Quiz
from physicsformer.eval.analysis.controls import zero_physics
from physicsformer.inference.observation import Observed

_INDICES = list(range(state.STATE_SIZE))
FEATURE_GROUPS = {
    "position": _INDICES[state.POSITION],
    "velocity": _INDICES[state.VELOCITY],
    "orientation and spin": _INDICES[state.ORIENTATION] + _INDICES[state.SPIN],
    "mass and size": [state.MASS, *_INDICES[state.EXTENTS]],
    "friction": [state.FRICTION, state.RESTITUTION],
    "colour": _INDICES[state.COLOR],
    "material": _INDICES[state.MATERIAL],
    "shape": _INDICES[state.SHAPE],
}


def saliency(model: PrefixLM[Any], quizzes: Sequence[Quiz], observed: Sequence[Observed]) -> dict[str, float]:
    """Each group's share, in percent, of the gradient of the right verdicts' logits by the encoder's input states.

    Scenes count equally, since a few near misses would otherwise be all of it. A value that is unknown has no gradient.
    """
    shares = []
    for quiz, seen in zip(progress(quizzes, "saliency", unit="scene"), observed, strict=True):
        states = seen.states.clone().requires_grad_()
        logits = model.logits(model.encode([replace(seen, states=states)]), [[q.words() for q in quiz.questions]])
        signs = logits.new_tensor([1 if choice.correct else -1 for q in quiz.questions for choice in q.choices])
        [gradient] = torch.autograd.grad(logits @ signs, states)
        sizes = gradient.where(~states.isnan(), 0).abs().sum(dim=(0, 1))
        shares.append(F.normalize(torch.stack([sizes[group].sum() for group in FEATURE_GROUPS.values()]), p=1, dim=0))
    return dict(zip(FEATURE_GROUPS, (100 * torch.stack(shares).mean(dim=0)).tolist(), strict=True))


@torch.no_grad()
def prefix_cosine(model: PrefixLM[Any], quizzes: Sequence[Quiz], observed: Sequence[Observed]) -> float:
    """The mean over choices, between the prefix that a choice sees and the one that it would with zero physics."""
    real, zeroed = model.encode(observed), model.encode(list(map(zero_physics, observed)))
    cosines = []
    for quiz, one, other in zip(quizzes, real, zeroed, strict=True):
        asked = [[question.words() for question in quiz.questions]]
        cosines.append(F.cosine_similarity(model.prefixes([one], asked), model.prefixes([other], asked)))
    return float(torch.cat(cosines).mean())
