"""What an encoder tells the `scene` adapter: a vector for each pair of objects, in each world.

The worlds are the clip, the time after it, and then the scene without each object in turn. A pair of an object with
itself stands for that object.

Shapes: B scenes, N objects, F features.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from physicsformer.core.errors import UserError
from physicsformer.data import state
from physicsformer.data.scene import Body, Scene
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
        worlds.appearance, torch.cat([event_features(events), more], dim=-1), torch.ones(len(cube), dtype=torch.bool)
    )


def own_features(scene: Scene, encoded: Any, width: int) -> SceneFeatures:
    """From what a user's `SceneEncoder` returned."""
    pairs, count = torch.as_tensor(encoded).detach().float().cpu(), len(scene.bodies)
    shape = (2 + count, count, count, width)
    if pairs.shape not in (shape, shape[1:]):
        raise UserError(f"`encode` returned {list(pairs.shape)}, where {list(shape[1:])} or {list(shape)} is needed")
    if not pairs.isfinite().all():
        raise UserError("`encode` returned NaN or infinity; a track is NaN wherever its object was not seen")
    return SceneFeatures(looks_of(scene.bodies), pairs.expand(shape), torch.ones(count, dtype=torch.bool))


def looks_of(bodies: Sequence[Body]) -> Tensor:
    return torch.stack([torch.from_numpy(body.state()[state.APPEARANCE]) for body in bodies])


def stack_features(scenes: Sequence[SceneFeatures]) -> SceneFeatures:
    return SceneFeatures(*map(stack_padded, zip(*scenes, strict=True)))
