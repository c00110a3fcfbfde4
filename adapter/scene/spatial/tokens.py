"""From beliefs to prefix tokens: one for each fact that holds in some world, and an idle one for heads to rest on.

A token holds its predicate, its objects' slots, its score in each span of the real world, and how far each change to
each slot moves that score. The token that says whether an object moves also holds its looks, and so stands for it.

Shapes: F facts, N objects, W worlds, D the language model's width.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from physicsformer.adapter.scene.spatial.beliefs import Beliefs
from physicsformer.data import state
from physicsformer.data.limits import MAX_OBJECTS
from physicsformer.data.spatial.claims import CHANGES, EXITS, FURTHER, MOVES, SPANS

SLOTS = MAX_OBJECTS
NAMES = state.APPEARANCE_SIZE + 2 * SLOTS  # the first inputs, which are laid out as those of the table's tokens
INPUTS = NAMES + FURTHER + 1 + len(SPANS) + len(CHANGES) * SLOTS + 2
UNIT = 10.0  # of scores
LENGTH = 5.0  # of a row of inputs, unless it has very many changes; see `projector.LENGTH`
UNLIKELY = -2.0  # a fact that scores less in every world gets no token
PACE = 3.0  # the weights are kept this much smaller than they act, so that they learn faster than the LoRA


def worth_telling(beliefs: Beliefs, room: int) -> Beliefs:
    """At most `room` facts: the objects, and then those that hold in the real world, or in most others."""
    chances = beliefs.scores.sigmoid()
    worth = chances[:, : len(SPANS)].amax(dim=1) + chances.amax(dim=1) + chances.mean(dim=1)
    worth = worth.where(beliefs.scores.amax(dim=1) > UNLIKELY, -1).masked_fill(beliefs.facts[:, 0] == MOVES, 9)
    order = worth.argsort(descending=True, stable=True)[:room]
    kept = order[worth[order] >= 0]
    return Beliefs(beliefs.facts[kept], beliefs.scores[kept])


class FactTokens(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.embed = nn.Linear(INPUTS, width)
        nn.init.normal_(self.embed.weight, std=0.1 / PACE)

    @torch.no_grad()
    def name_objects_as(self, table: nn.Linear, own_token: Tensor) -> None:
        """Start from what the language model has learned of looks and slots. `own_token` marks an object's."""
        self.embed.weight[:, :NAMES] = table.weight[:, :NAMES] / PACE
        self.embed.weight[:, NAMES + MOVES] = own_token / PACE
        self.embed.bias.copy_(table.bias / PACE)

    def forward(self, beliefs: Beliefs, looks: Tensor, slots: Tensor) -> Tensor:
        """[1 + F, D], the idle token first, from `looks` [N, 14] and `slots` [N]."""
        (predicate, first, second), named = beliefs.facts.T, F.one_hot(slots, SLOTS).float()
        real, changed = beliefs.scores[:, : len(SPANS)] / UNIT, beliefs.scores[:, len(SPANS) :] / UNIT
        rows = torch.cat(
            [
                torch.cat([looks, named], dim=1)[first] * (predicate == MOVES)[:, None],
                named[first].maximum(named[second]),
                F.one_hot(predicate, FURTHER),
                (predicate >= EXITS[0])[:, None],
                real,
                ((changed - real[:, -1:]).unflatten(1, (len(CHANGES), len(slots))) @ named).flatten(1),
            ],
            dim=1,
        )
        rows = torch.block_diag(rows.new_full((1, 1), LENGTH / 2), rows).roll(-1, dims=1)
        filler = (LENGTH**2 - rows.square().sum(dim=1, keepdim=True)).clamp(min=1).sqrt()
        return PACE * self.embed(torch.cat([rows, filler], dim=1))
