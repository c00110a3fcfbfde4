"""The projector's first half: from an encoder's features, what happens in each world, and what led to it.

It reads no question. An event is a pair's first collision, or on the diagonal an object's exit.

Shapes: B scenes, N objects, W width.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from physicsformer.adapter.prefix_lm import SceneConfig
from physicsformer.adapter.scene.features import CLIP, FUTURE, WITHOUT, SceneFeatures
from physicsformer.data import table
from physicsformer.model.layers import mlp

SHARPNESS = 1 / table.FRAME_TIME  # of "earlier than", per second
RARITY = 3.0  # events weigh this much more than their absence, since about half of the choices offered are true


class Events(NamedTuple):
    """Logits as the network gives them, and 0 or 1 as targets. Each is symmetric in its last two axes."""

    happens: Tensor  # [B, 2 + N, N, N], in each world
    time: Tensor  # [B, N, N], of the event in the clip, in seconds from its end
    behind: Tensor  # [B, N, N, N], that the first index's object is behind the event, supposing that it happened


class EventNetwork(nn.Module):
    def __init__(self, config: SceneConfig, features: int) -> None:
        super().__init__()
        width = config.width
        self.embed = mlp(2 * features + 1, 2 * width, width)
        self.real = mlp(width, width, 3)
        self.time = nn.Linear(features, 1)
        self.roles = nn.Linear(width, 2 * width)
        self.embed_without = nn.Linear(features, width)
        self.without = mlp(width, width, 1)
        self.embed_cause = nn.Linear(width + 1, width)
        self.layers = nn.ModuleList(mlp(2 * width, width, width) for _ in range(config.layers))
        self.behind = nn.Linear(width, 1)

    def forward(self, scene: SceneFeatures) -> Events:
        x, both = (scene.pairs + scene.pairs.transpose(2, 3)) / 2, scene.present[:, :, None] & scene.present[:, None]
        same = torch.eye(both.shape[-1], device=x.device)
        pair = self.embed(torch.cat([x[:, CLIP], x[:, FUTURE], same.expand_as(both)[..., None]], dim=-1))
        clip, future, time = self.real(pair).unbind(dim=-1)
        time = time + self.time(x[:, CLIP])[..., 0]

        # Entry [r, i, j] hears the pair as it really was, and how each of the two stands to the removed object.
        own, removed = self.roles(pair).chunk(2, dim=-1)
        other = own[:, None] + removed[:, :, :, None] + removed[:, :, None] + self.embed_without(x[:, WITHOUT])
        without = self.without(F.silu(other))[..., 0]

        happens = torch.cat([clip[:, None], future[:, None], without], dim=1)
        return Events(happens, time, self._behind(pair, clip.sigmoid() * both * (1 - same), time))

    def _behind(self, pair: Tensor, collided: Tensor, time: Tensor) -> Tensor:
        """Each object marks its own events, and each event hears the earlier collisions of its two objects."""
        count = pair.shape[1]
        same = torch.eye(count, device=pair.device)
        marked = (same[:, :, None] + same[:, None]).clamp(max=1).expand(len(pair), -1, -1, -1)
        x = self.embed_cause(torch.cat([pair[:, None].expand(-1, count, -1, -1, -1), marked[..., None]], dim=-1))
        # [B, i, j, l]: that i met l before it met j. An exit comes after all of an object's collisions.
        earlier = ((time[..., None] - time[:, :, None]) * SHARPNESS).sigmoid().maximum(same[..., None])
        earlier = earlier * collided[:, :, None] * (1 - same)
        for layer in self.layers:
            heard = torch.einsum("bijl,bkilw->bkijw", earlier, x)
            x = x + layer(torch.cat([x, heard + heard.transpose(2, 3) * (1 - same)[..., None]], dim=-1))
        return self.behind(x)[..., 0]


def event_losses(predicted: Events, true: Events, present: Tensor) -> dict[str, Tensor]:
    both = present[:, :, None] & present[:, None]
    others = present[:, None] & present[:, :, None] & ~torch.eye(both.shape[-1], dtype=torch.bool, device=both.device)
    known = torch.cat([both[:, None], both[:, None], others[..., None] & others[:, :, None]], dim=1)
    real = true.happens[:, CLIP] > 0
    happens = F.binary_cross_entropy_with_logits(
        predicted.happens, true.happens, reduction="none", pos_weight=true.time.new_tensor(RARITY)
    )
    behind = F.binary_cross_entropy_with_logits(predicted.behind, true.behind, reduction="none")
    return {
        "clip": _mean(happens[:, CLIP], known[:, CLIP]),
        "future": _mean(happens[:, FUTURE], known[:, FUTURE]),
        "without": _mean(happens[:, WITHOUT], known[:, WITHOUT]),
        "time": _mean((predicted.time - true.time).abs(), real),
        "behind": _mean(behind, real[:, None] & present[:, :, None, None]),
    }


def _mean(losses: Tensor, counted: Tensor) -> Tensor:
    return (losses * counted).sum() / counted.sum().clamp(min=1)
