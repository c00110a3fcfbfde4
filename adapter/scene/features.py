"""What an encoder tells the `scene` adapter: a vector for each pair of objects, in each world.

The worlds are the clip, the time after it, and then the scene without each object in turn. A pair of an object with
itself stands for that object.

Shapes: B scenes, N objects, F features.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from physicsformer.data import state
from physicsformer.data.scene import Body
from physicsformer.inference.worlds import Worlds
from physicsformer.model.batching import stack_padded
from physicsformer.model.pair_events import EVENT_FEATURES, PairEvents, event_features

CLIP, FUTURE, WITHOUT = 0, 1, slice(2, None)
WORLD_FEATURES = EVENT_FEATURES + 2


class SceneFeatures(NamedTuple):
    """Of one scene, or with B in front."""

    looks: Tensor  # [N, 14], colour, material and shape
    pairs: Tensor  # [2 + N, N, N, F]
    present: Tensor  # [N], false under padding


def features_of(worlds: Worlds) -> SceneFeatures:
    """PhysicsFormer's: how surely, when and how nearly each pair meets, and how many of the two have corners."""
    events = torch.cat([worlds.clip.stacked()[None], worlds.future.stacked()[None], worlds.without.stacked()])
    time, cube = PairEvents(*events.unbind(dim=-1)).time, worlds.appearance[:, state.IS_CUBE - state.APPEARANCE.start]
    more = torch.stack([time.clamp(-4, 4), (cube[:, None] + cube).expand_as(time)], dim=-1)
    return SceneFeatures(
        worlds.appearance, torch.cat([event_features(events), more], dim=-1), cube.new_ones(len(cube)) > 0
    )


def looks_of(bodies: Sequence[Body]) -> Tensor:
    return torch.stack([torch.from_numpy(body.state()[state.APPEARANCE]) for body in bodies])


def stack_features(scenes: Sequence[SceneFeatures]) -> SceneFeatures:
    return SceneFeatures(*map(stack_padded, zip(*scenes, strict=True)))
