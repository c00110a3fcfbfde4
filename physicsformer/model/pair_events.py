"""How objects meet in a world, and leave it: the summary of a rollout.

Shapes: N objects, S steps.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from physicsformer.data import table

FUTURE_TIME = table.FUTURE_FRAMES * table.FRAME_TIME  # how far past a clip its questions reach
FAR = 2.0
EVENT_FEATURES = 9


class PairEvents(NamedTuple):
    """Every field is [..., N, N] and symmetric. The diagonal holds each object's exit from the view."""

    chance: Tensor  # that the two touch
    time: Tensor  # of their first contact, or else of their closest approach; 0 is the clip's last frame
    gap: Tensor  # between them at their closest, at most FAR
    predicted: Tensor  # 1 if the model drove either of them by then, 0 if both followed their tracks

    def at(self, *index: int) -> "PairEvents":
        return PairEvents(*(part[index] for part in self))

    def stacked(self) -> Tensor:
        return torch.stack(self, dim=-1)


def summarize(touch: Tensor, gaps: Tensor, driven: Tensor, times: Tensor) -> PairEvents:
    """From `touch` and `gaps` [..., S, N, N] and `driven` [..., S, N], over steps whose middles are at `times` [S]."""
    chance, (gap, nearest) = touch.amax(dim=-3), gaps.min(dim=-3)
    step = torch.where(chance > 0.5, (touch > 0.5).byte().argmax(dim=-3), nearest)
    either = (driven[..., :, None] | driven[..., None, :]).gather(-3, step[..., None, :, :])[..., 0, :, :]
    return PairEvents(chance, times[step], gap.clamp(-FAR, FAR), either.float())


def inside_view(positions: Tensor) -> Tensor:
    """[...] from [..., 3]: how far inside CLEVRER's view; negative outside it."""
    return torch.stack(table.view_margins(positions)).amin(dim=0)


def event_features(stacked: Tensor) -> Tensor:
    chance, time, gap, predicted = PairEvents(*stacked.unbind(dim=-1))
    when = [(time / 2).tanh(), (4 * time).tanh(), (3 * (time - FUTURE_TIME)).tanh()]
    near = [(-2 * gap).tanh(), *((-rate * gap.clamp(min=-0.05)).exp() for rate in (6, 15))]
    return torch.stack([chance, chance.logit(eps=1e-4) / 5, *when, *near, predicted], dim=-1)
