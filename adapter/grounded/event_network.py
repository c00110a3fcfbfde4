"""What the worlds say of the event that a choice points at.

Each pair of objects is a token, and so is each object, as a pair with itself whose contact is its exit. Tokens are
marked by the pointers, and exchange messages with the earlier and later contacts of their objects; what counts as a
cause is learned from that.

Shapes: C choices, N objects, E = N (N + 1) / 2 tokens.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from physicsformer.adapter.grounded.collate import WorldsBatch
from physicsformer.adapter.grounded.pointer_network import EFFECT, EVENT, REMOVED, Pointers
from physicsformer.data import state, table
from physicsformer.data.questions.question import KINDS
from physicsformer.model.layers import mlp
from physicsformer.model.pair_events import EVENT_FEATURES, PairEvents, event_features


class EventFeatures(NamedTuple):
    features: Tensor  # [C, width]
    holds: Tensor  # [C], the logit that the claim is true, before any "not"


def pair_slots(worlds: WorldsBatch) -> tuple[Tensor, Tensor]:
    """The two objects of each of the E tokens."""
    i, j = torch.triu_indices(*worlds.clip.shape[1:3], device=worlds.clip.device)
    return i, j


class EventNetwork(nn.Module):
    def __init__(self, width: int, layers: int) -> None:
        super().__init__()
        self.embed = mlp(2 * EVENT_FEATURES + len(KINDS) + 6, 2 * width, width)
        self.layers = nn.ModuleList(mlp(3 * width, width, width) for _ in range(layers))
        self.norm = nn.RMSNorm(width)
        self.holds = nn.Linear(width, 1)

    def forward(self, pointers: Pointers, worlds: WorldsBatch, scene: Tensor) -> EventFeatures:
        i, j = pair_slots(worlds)
        roles, kind = pointers.objects.softmax(dim=-1), pointers.kind.softmax(dim=-1)
        explaining, predicting, removing = (
            kind[:, KINDS.index(name), None] for name in ("explanatory", "predictive", "counterfactual")
        )
        clip, future, without = (
            event_features(m[..., i, j, :])[scene] for m in (worlds.clip, worlds.future, worlds.without)
        )
        without = (roles[:, REMOVED, :, None, None] * without).sum(dim=1)
        imagined = predicting[..., None] * future + removing[..., None] * without

        is_effect = explaining * _is_pair(roles[:, EFFECT], i, j)
        in_effect = explaining * roles[:, EFFECT].amax(dim=1)
        is_exit = (is_effect * (i == j)).sum(dim=1, keepdim=True)
        cubes = worlds.appearance[scene, :, state.IS_CUBE - state.APPEARANCE.start]
        marks = [is_effect, in_effect[:, i] + in_effect[:, j], is_exit, (i == j).float(), cubes[:, i] + cubes[:, j]]
        is_event = _is_pair(roles[:, EVENT], i, j)
        marked = torch.stack(torch.broadcast_tensors(*marks, is_event), dim=-1)
        x = self.embed(torch.cat([clip, imagined, kind[:, None].expand(-1, len(i), -1), marked], dim=-1))

        # A question that names a collision says that it happened, whether or not the detector saw it.
        seen = PairEvents(*worlds.clip[:, i, j].unbind(dim=-1))
        happened = (torch.maximum(seen.chance[scene], is_effect) * (i != j))[:, None]
        later, earlier = (relation[scene] * happened for relation in _neighbours(seen.time, i, j))
        for layer in self.layers:
            x = x + layer(torch.cat([x, later @ x, earlier @ x], dim=-1))
        features = self.norm((is_event[..., None] * x).sum(dim=1))
        return EventFeatures(features, self.holds(features)[:, 0])


def _is_pair(roles: Tensor, i: Tensor, j: Tensor) -> Tensor:
    """[C, E], the chance that two pointers [C, 2, N] pick a token's objects, in either order."""
    first, second = roles.unbind(dim=1)
    return first[:, i] * second[:, j] + first[:, j] * second[:, i] * (i != j)


def _neighbours(time: Tensor, i: Tensor, j: Tensor) -> tuple[Tensor, Tensor]:
    """[B, E, E]: whether the second token shares an object with the first and is later; and earlier."""
    shared = (i[:, None] == i) | (i[:, None] == j) | (j[:, None] == i) | (j[:, None] == j)
    shared = shared & ~torch.eye(len(i), dtype=torch.bool, device=i.device)
    time = time.masked_fill(i == j, -1e4)  # an object is there before anything happens to it
    later = ((time[:, None, :] - time[:, :, None]) * 3 / table.FRAME_TIME).sigmoid()
    return shared * later, shared * (1 - later)
