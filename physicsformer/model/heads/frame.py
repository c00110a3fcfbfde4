"""The `frame` head: from one frame, which pairs meet in the clip, after it, and without each object.

A rollout cannot reach the unseen past, nor undo what a removed object did there. So this head reads the rollouts from
the frame onwards, and each object's flight run backwards, and predicts every pair's events directly.

Shapes: B scenes, N objects, W width.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from pydantic import PositiveInt
from torch import Tensor, nn

from physicsformer.core.config import Config
from physicsformer.data import state, table
from physicsformer.model.layers import MASK_VALUE, mlp
from physicsformer.model.pair_events import EVENT_FEATURES, FAR, PairEvents, event_features, inside_view
from physicsformer.model.pair_features import reach
from physicsformer.model.vectors import dot, length

TIME_BEFORE = table.MIDDLE_FRAME * table.FRAME_TIME
TIME_AFTER = (table.CLIP_FRAMES - 1 - table.MIDDLE_FRAME) * table.FRAME_TIME  # to the clip's end
OBJECT_FEATURES, PAIR_FEATURES = 9, 11
PAST_FEATURES = 2 * OBJECT_FEATURES + PAIR_FEATURES


class FrameHeadConfig(Config):
    width: PositiveInt = 40
    layers: PositiveInt = 3


class FrameFeatures(NamedTuple):
    """The last three are stacked `PairEvents` of the rollouts from the frame."""

    present: Tensor  # [B, N]
    past: Tensor  # [B, N, N, PAST_FEATURES]
    clip: Tensor  # [B, N, N, 4], in what is left of the clip
    future: Tensor  # [B, N, N, 4]
    without: Tensor  # [B, N, N, N, 4]


class EventLogits(NamedTuple):
    """Logits as the head gives them, and 0 or 1 as targets."""

    clip: Tensor  # [B, N, N]
    time: Tensor  # [B, N, N], of a contact in the clip; 0 is its last frame
    future: Tensor  # [B, N, N]
    without: Tensor  # [B, N, N, N]


def past_features(states: Tensor, slowing: Tensor) -> Tensor:
    """[B, N, N, PAST_FEATURES] from `states` [B, N, 35] and the acceleration [B, N, 3] of their free flights.

    Two flights that began with a hit touch when run backwards; one that never met anything runs back to its launch.
    """
    states, slowing = states.nan_to_num(), slowing.nan_to_num()
    ago = torch.linspace(0, TIME_BEFORE, 33, device=states.device)[:, None, None]
    position, velocity = states[:, None, :, state.POSITION], states[:, None, :, state.VELOCITY]
    paths, velocities = position - velocity * ago + slowing[:, None] * ago**2 / 2, velocity - slowing[:, None] * ago
    speed, launch, inside = length(velocity[:, 0]), length(velocities[:, -1]), inside_view(paths)[..., None]
    own = [speed / 2, (8 * speed).tanh(), (30 * speed).tanh(), launch / 2, (4 * (launch - 2.4)).tanh()]
    own += [(inside[:, 0] / 2).tanh(), (inside[:, -1] / 2).tanh(), states[..., [state.IS_SPHERE, state.IS_CUBE]]]
    objects = torch.cat(own, dim=-1)[:, :, None].expand(-1, -1, states.shape[1], -1)

    offsets, size = paths[:, :, None] - paths[:, :, :, None], reach(states)
    room = length(offsets) - (size + size.mT)[:, None, :, :, None]
    gap, nearest = room.min(dim=1, keepdim=True)
    when = torch.where(gap < 0, (room < 0).byte().argmax(dim=1, keepdim=True), nearest)
    normal = F.normalize(offsets.take_along_dim(when, dim=1)[:, 0], dim=-1)
    first, second, gap = velocity[:, 0, :, None], velocity[:, 0, None], gap[:, 0]
    pair = [(gap.clamp(max=FAR) - 1), (4 * gap).tanh(), (12 * gap).tanh(), when[:, 0] / 16 - 1, when[:, 0] == 0]
    pair += [(room[:, 0] / 2).tanh(), dot(first, normal), dot(second, normal), length(second - first) / 2]
    # An object that was struck while still leaves along the normal.
    pair += [dot(F.normalize(second, dim=-1, eps=0.03), normal), dot(first, second).tanh()]
    return torch.cat([objects, objects.transpose(1, 2), *pair], dim=-1)


class FrameHead(nn.Module):
    def __init__(self, config: FrameHeadConfig) -> None:
        super().__init__()
        width = config.width
        self.embed = mlp(PAST_FEATURES + 2 * EVENT_FEATURES + 1, 2 * width, width)
        self.layers = nn.ModuleList(_Exchange(width) for _ in range(config.layers))
        self.real = mlp(width, width, 3)
        self.roles = nn.Linear(width, 3 * width)
        self.embed_without = nn.Linear(EVENT_FEATURES, width)
        self.exchange_without = _Exchange(width)
        self.without = mlp(width, width, 1)

    def forward(self, features: FrameFeatures) -> EventLogits:
        pairs = features.present[:, :, None] & features.present[:, None]
        same = torch.eye(pairs.shape[-1], device=pairs.device).expand_as(pairs)
        x = [features.past, event_features(features.clip), event_features(features.future), same[..., None]]
        real = self.embed(torch.cat(x, dim=-1))
        for layer in self.layers:
            real = layer(real, pairs)
        clip, time, future = _symmetric(self.real(real).movedim(-1, 0))

        # Entry [r, i, j] starts from the pair itself, and from how each of the two stands to the removed object.
        own, first, second = self.roles(real).chunk(3, dim=-1)
        other = (
            own[:, None]
            + first[:, :, :, None]
            + second[:, :, None]
            + self.embed_without(event_features(features.without))
        )
        left = _left(pairs)
        without = _symmetric(self.without(self.exchange_without(F.silu(other), left))[..., 0])
        return EventLogits(
            clip.masked_fill(~pairs, MASK_VALUE),
            time - TIME_AFTER,
            future.masked_fill(~pairs, MASK_VALUE),
            without.masked_fill(~left, MASK_VALUE),
        )


class _Exchange(nn.Module):
    """A pair hears from the other pairs of both its objects; by their maximum, so that bystanders change little."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm, self.say = nn.RMSNorm(width), nn.Linear(width, 2 * width)
        self.hear, self.update = nn.Linear(width, 2 * width), nn.Linear(width, width)

    def forward(self, x: Tensor, pairs: Tensor) -> Tensor:
        own, said = self.say(self.norm(x)).chunk(2, dim=-1)
        first, second = self.hear((F.relu(said) * pairs[..., None]).amax(dim=-2)).chunk(2, dim=-1)
        return x + self.update(F.silu(own + first[..., :, None, :] + second[..., None, :, :]))


def _symmetric(values: Tensor) -> Tensor:
    return (values + values.mT) / 2


def _left(pairs: Tensor) -> Tensor:
    """[B, N, N, N], the pairs that are left when the first index's object is removed."""
    kept = pairs & ~torch.eye(pairs.shape[-1], dtype=torch.bool, device=pairs.device)
    return kept[..., :, None] & kept[..., None, :]


def frame_losses(predicted: EventLogits, true: EventLogits) -> dict[str, Tensor]:
    def miss(logits: Tensor, targets: Tensor) -> Tensor:
        real = logits > MASK_VALUE / 2
        return (F.binary_cross_entropy_with_logits(logits * real, targets, reduction="none") * real).sum() / real.sum()

    return {
        "clip": miss(predicted.clip, true.clip),
        "time": 0.2 * ((predicted.time - true.time).abs() * true.clip).sum() / true.clip.sum().clamp(min=1),
        "future": miss(predicted.future, true.future),
        "without": 2 * miss(predicted.without, true.without),
    }


def as_pair_events(events: EventLogits, features: FrameFeatures) -> tuple[PairEvents, PairEvents, PairEvents]:
    """In the clip, after it, and without each object: the rollouts' own, with the head's chances."""
    clip, future, without = (
        PairEvents(*part.unbind(dim=-1)) for part in (features.clip, features.future, features.without)
    )
    return (
        clip._replace(chance=events.clip.sigmoid(), time=events.time),
        future._replace(chance=events.future.sigmoid()),
        without._replace(chance=events.without.sigmoid()),
    )
