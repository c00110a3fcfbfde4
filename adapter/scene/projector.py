"""From a scene's features to its 64 tokens: a null token, one for each object, and one for each pair.

An object's token holds its looks and a slot, which is its name in this prefix. A pair's token holds the two slots,
whether the two meet in each world, when, and which slots are behind that. Where there are too many pairs, the likeliest
to meet are kept. Where there are few, tokens on exits with a direction follow. The last rows are zero, and are not
read. A 3-D scene has the null token and then facts alone; see `spatial/tokens.py`.

Shapes: B scenes, N objects, T = 64 tokens, D the language model's width.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from physicsformer.adapter.prefix_lm import PREFIX_TOKENS, SceneConfig
from physicsformer.adapter.scene.events import EventNetwork, Events
from physicsformer.adapter.scene.features import CLIP, FUTURE, WITHOUT, SceneFeatures
from physicsformer.adapter.scene.spatial.beliefs import Beliefs, exit_beliefs
from physicsformer.adapter.scene.spatial.tokens import SLOTS, FactTokens, worth_telling
from physicsformer.data import state

SURE = 8.0  # logits beyond this are all alike
NULL = 0  # the token that a head looks at when what it seeks is not there
GAIN = 20.0  # a token's size, in word embeddings. Smaller ones are drowned by what the first layer adds to them
INPUTS = state.APPEARANCE_SIZE + 4 * SLOTS + 6
IS_OBJECT = INPUTS - 3  # the input that marks an object's own token
LENGTH = 4.5  # of a row of inputs, but in a crowd. The language model norms each token, which would blur unequal ones


class Prefix(NamedTuple):
    tokens: Tensor  # [B, T, D]
    places: Tensor  # [B, N, N], of each pair's token; NULL where it has none
    events: Events


def used_length(tokens: Tensor) -> list[int]:
    """Of each prefix in [B, T, D], without the zeros at its end. The null token is always read."""
    numbers = torch.arange(1, tokens.shape[1] + 1, device=tokens.device)
    return (tokens.any(dim=-1) * numbers).amax(dim=1).clamp(min=1).tolist()


class Projector(nn.Module):
    size: Tensor

    def __init__(self, config: SceneConfig, features: int, words: Tensor) -> None:
        super().__init__()
        self.events = EventNetwork(config, features)
        self.embed = nn.Linear(INPUTS, words.shape[1])
        self.null = nn.Parameter(words[-1].clone())
        self.unpool = nn.Linear(INPUTS, (PREFIX_TOKENS - 1) * INPUTS) if config.pooled else None
        self.register_buffer("size", words.square().mean().sqrt())
        nn.init.normal_(self.embed.weight, std=0.1)
        self.facts = FactTokens(words.shape[1]) if config.fact_width else None

    def forward(self, scene: SceneFeatures, slots: Tensor | None = None, exits: bool = True) -> Prefix:
        """`slots` [B, N] are dealt in training. Otherwise the busiest objects get the first, which are best learned."""
        events = self.events(scene)
        happens = events.happens.masked_fill(_absent(scene.present), -SURE)
        likeliest = happens.amax(dim=1).masked_fill(~(scene.present[:, :, None] & scene.present[:, None]), -torch.inf)
        if slots is None:
            slots = (
                likeliest.sigmoid().sum(dim=-1).where(scene.present, -1).argsort(descending=True, stable=True).argsort()
            )
        described = _describe(
            scene.looks, F.one_hot(slots, SLOTS) * scene.present[..., None], events._replace(happens=happens)
        )
        inputs, used, index = _choose(described, likeliest)
        if self.unpool:
            mean = (inputs * used[..., None]).sum(dim=1) / used.sum(dim=1, keepdim=True)
            inputs = self.unpool(mean).view_as(inputs)
        tokens = self.embed(inputs) * used[..., None] * self.gain
        tokens = torch.cat([self.null.expand(len(tokens), 1, -1), tokens], dim=1)
        if self.facts and exits:
            tokens = torch.stack(
                [
                    self.with_facts(
                        tokens[b, :length], exit_beliefs(happens[b], scene.sides[b]), scene.looks[b], slots[b]
                    )
                    for b, length in enumerate(used_length(tokens))
                ]
            )
        return Prefix(tokens, index, events)

    @property
    def gain(self) -> Tensor:
        return GAIN * self.size / 0.3

    def with_facts(self, first: Tensor, beliefs: Beliefs, looks: Tensor, slots: Tensor) -> Tensor:
        """[T, D]: the tokens `first`, and after them as many facts as there is room for."""
        assert self.facts
        told = worth_telling(beliefs, max(PREFIX_TOKENS - len(first) - 1, 0))
        tokens = torch.cat([first, self.facts(told, looks, slots) * self.gain])
        return F.pad(tokens, (0, 0, 0, PREFIX_TOKENS - len(tokens)))

    def start_facts(self) -> None:
        assert self.facts
        self.facts.name_objects_as(self.embed, self.embed.weight[:, IS_OBJECT])


def _absent(present: Tensor) -> Tensor:
    """[B, 2 + N, N, N], the pairs that are not in a world."""
    there = (
        present[:, None] & ~torch.eye(present.shape[1], dtype=torch.bool, device=present.device) & present[..., None]
    )
    there = torch.cat([present[:, None], present[:, None], there], dim=1)
    return ~(there[..., None] & there[:, :, None])


def _describe(looks: Tensor, slots: Tensor, events: Events) -> Tensor:
    """[B, N, N, INPUTS], from one-hot `slots` [B, N, SLOTS]."""
    slots, same = slots.float(), torch.eye(looks.shape[1], device=looks.device)[..., None]
    happens, behind = ((logits / SURE * 2).tanh() for logits in (events.happens, events.behind))
    alone = torch.cat([looks, slots], dim=-1)[:, :, None] * same
    together = (slots[:, :, None] + slots[:, None]) * (1 - same)
    # Counted from "never", so that a slot which nobody holds says nothing.
    by_slot = [torch.einsum("bkij,bks->bijs", (each + 1) / 2, slots) for each in (happens[:, WITHOUT], behind)]
    when = events.time.clamp(-4, 0) * events.happens[:, CLIP].sigmoid() / 2
    kinds = same, 1 - same
    own = torch.stack(
        [1.5 * happens[:, CLIP], 1.5 * happens[:, FUTURE], when, *(each[..., 0].expand_as(when) for each in kinds)],
        dim=-1,
    )
    rows = torch.cat([alone, together, *by_slot, own], dim=-1)
    return torch.cat([rows, (LENGTH**2 - rows.square().sum(dim=-1, keepdim=True)).clamp(min=1).sqrt()], dim=-1)


def _choose(described: Tensor, likeliest: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The T - 1 rows of inputs, which of them are used, and `Prefix.places`. Objects come first."""
    scenes, count = likeliest.shape[:2]
    i, j = torch.triu_indices(count, count, device=described.device)
    priority, order = (likeliest[:, i, j] + 1e3 * (i == j)).sort(descending=True, stable=True)
    order, used = order[:, : PREFIX_TOKENS - 1], priority[:, : PREFIX_TOKENS - 1].isfinite()
    rows, numbers = torch.arange(scenes, device=i.device)[:, None], used.cumsum(dim=1) * used
    index = torch.zeros_like(likeliest, dtype=torch.long).index_put((rows, i[order], j[order]), numbers)
    spare = PREFIX_TOKENS - 1 - order.shape[1]
    return (
        F.pad(described[rows, i[order], j[order]], (0, 0, 0, spare)),
        F.pad(used, (0, spare)),
        index.maximum(index.mT),
    )
