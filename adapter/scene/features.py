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
from physicsformer.data import state, table
from physicsformer.data.scene import Body, Scene
from physicsformer.data.spatial.claims import SIDES
from physicsformer.inference.worlds import Worlds
from physicsformer.model.batching import stack_padded
from physicsformer.model.pair_events import EVENT_FEATURES, PairEvents, event_features

CLIP, FUTURE, WITHOUT = 0, 1, slice(2, None)
WORLD_FEATURES = EVENT_FEATURES + 2
VIEW_SIDES = ((-1, 0), (1, 0), (0, 1), (0, -1))  # the way out by each of `table.view_margins`


class SceneFeatures(NamedTuple):
    """Of one scene, or with B in front."""

    looks: Tensor  # [N, 14], colour, material and shape
    pairs: Tensor  # [2 + N, N, N, F]
    present: Tensor  # [N], false under padding
    sides: Tensor  # [1 + N, N], by which each object leaves the view, if it does: really, and without each other


def features_of(worlds: Worlds) -> SceneFeatures:
    """PhysicsFormer's: how surely, when and how nearly each pair meets, and how many of the two have corners."""
    events = torch.cat([worlds.clip.stacked()[None], worlds.future.stacked()[None], worlds.without.stacked()])
    time, cube = PairEvents(*events.unbind(dim=-1)).time, worlds.appearance[:, state.IS_CUBE - state.APPEARANCE.start]
    more = torch.stack([time.clamp(-4, 4), (cube[:, None] + cube).expand_as(time)], dim=-1)
    pairs, present = torch.cat([event_features(events), more], dim=-1), torch.ones(len(cube), dtype=torch.bool)
    return SceneFeatures(worlds.appearance, pairs, present, _exit_sides(worlds.positions))


def _exit_sides(positions: Tensor) -> Tensor:
    """From `positions` [worlds, steps, N, 3]. For an object that is not seen to leave, it is the nearest at the end."""
    depths, edges = torch.stack(table.view_margins(positions), dim=-1).nan_to_num().min(dim=-1)
    leaving = torch.cat([(depths[:, :-1] > 0) & (depths[:, 1:] <= 0), torch.ones_like(depths[:, :1]).bool()], dim=1)
    step = (leaving.byte().argmax(dim=1, keepdim=True) + 1).clamp(max=depths.shape[1] - 1)
    return torch.tensor([SIDES.index(side) for side in VIEW_SIDES])[edges.gather(1, step)[:, 0]]


def own_features(scene: Scene, encoded: Any, width: int) -> SceneFeatures:
    """From what a user's `SceneEncoder` returned."""
    pairs, count = torch.as_tensor(encoded).detach().float().cpu(), len(scene.bodies)
    shape = (2 + count, count, count, width)
    if pairs.shape not in (shape, shape[1:]):
        raise UserError(f"`encode` returned {list(pairs.shape)}, where {list(shape[1:])} or {list(shape)} is needed")
    if not pairs.isfinite().all():
        raise UserError("`encode` returned NaN or infinity; a track is NaN wherever its object was not seen")
    present, sides = torch.ones(count, dtype=torch.bool), torch.zeros(1 + count, count, dtype=torch.long)
    return SceneFeatures(looks_of(scene.bodies), pairs.expand(shape), present, sides)


def looks_of(bodies: Sequence[Body]) -> Tensor:
    return torch.stack([torch.from_numpy(body.state()[state.APPEARANCE]) for body in bodies])


def stack_features(scenes: Sequence[SceneFeatures]) -> SceneFeatures:
    return SceneFeatures(*map(stack_padded, zip(*scenes, strict=True)))
