"""PhysicsFormer as a PhysLang model: a token for each block, which attends to the rule's words and to other blocks.

As in the dynamics head, the network gives only the sizes of changes. Their directions and the integration are geometry.

Shapes: B batch, N slots, D width, K directions.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from physicsformer.model.heads.dynamics import real_pairs
from physicsformer.model.layers import MASK_VALUE, Block, mlp
from physicsformer.model.pair_features import CUBE_REACH, approach
from physicsformer.model.vectors import dot, length
from physicsformer.physlang import states
from physicsformer.physlang.extrapolation import steady_acceleration, times_ahead
from physicsformer.physlang.words import Words
from physicsformer.physlang.world import FRAME_TIME, HORIZON

WIDTH, PAIR_WIDTH, HEADS, LAYERS = 64, 64, 4, 2
OWN_FEATURES, PAIR_FEATURES = 12, 10
OWN_DIRECTIONS, PAIR_DIRECTIONS = 4, 3
SPAN = HORIZON * FRAME_TIME
SHARPNESS = 30


class WordAttention(nn.Module):
    """A block attends to the words for one that names it, and for what they say. The first multiplies the second.

    It looks for the name of its colour, as the frozen encoder reads that name. Eight sentences are too few to learn
    names from: a learned query also fits them by the other words, and then fails on new pairs.
    """

    def __init__(self, word_width: int) -> None:
        super().__init__()
        self.threshold = nn.Parameter(torch.tensor(0.25))  # of the cosine at which a word counts as a block's name
        self.norm, self.dropout = nn.LayerNorm(word_width, elementwise_affine=False), nn.Dropout(0.2)
        self.query, self.keys_and_values = nn.Linear(WIDTH, WIDTH), nn.Linear(word_width, 2 * WIDTH)

    def forward(self, x: Tensor, colors: Tensor, words: Words) -> Tensor:
        """`x` [B, N, D] and one-hot `colors` [B, N, 3] to [B, N, D]."""
        padding = ~words.mask[:, None] * MASK_VALUE
        names = F.normalize(colors @ (words.colors - words.colors.mean(dim=0)), dim=-1)
        matches = SHARPNESS * (names @ F.normalize(words.tokens, dim=-1).mT - self.threshold) + padding
        keys, values = self.keys_and_values(self.dropout(self.norm(words.tokens))).chunk(2, dim=-1)
        said = F.scaled_dot_product_attention(self.query(x), keys, values, padding)
        return matches.logsumexp(dim=-1, keepdim=True).sigmoid() * said


class SteeredPhysicsFormer(nn.Module):
    def __init__(self, features: int, word_width: int) -> None:
        super().__init__()
        self.embed, self.embed_pairs = mlp(OWN_FEATURES + 2, WIDTH, WIDTH), mlp(PAIR_FEATURES, PAIR_WIDTH, PAIR_WIDTH)
        self.listen = WordAttention(word_width)
        self.blocks = nn.ModuleList(Block(WIDTH, HEADS, 2 * WIDTH, PAIR_WIDTH, 0, biased=True) for _ in range(LAYERS))
        self.norm, self.into_pairs = nn.RMSNorm(WIDTH), nn.Linear(WIDTH, 2 * PAIR_WIDTH)
        self.flight = mlp(WIDTH, 2 * WIDTH, HORIZON * OWN_DIRECTIONS)
        self.hits = nn.Sequential(nn.SiLU(), mlp(PAIR_WIDTH, 2 * PAIR_WIDTH, HORIZON * PAIR_DIRECTIONS))

    def forward(self, context: Tensor, words: Words) -> Tensor:
        last, history = context[:, -1], states.velocities(context)
        position, edge = last[..., states.POSITION] * states.METRES, last[..., states.SIZE] * states.EDGE
        velocity, acceleration = history[:, -1], steady_acceleration(history)
        own, own_directions = _own_geometry(position, edge, history, acceleration)
        pair, pair_directions = _pair_geometry(position, edge, velocity)
        present, (colors, traits) = states.is_present(last)[..., 0], states.colors_and_traits(last)

        x, pairs = self.embed(torch.cat([own, traits], dim=-1)), self.embed_pairs(pair)
        x = x + self.listen(x, colors, words)
        for block in self.blocks:
            x = block(x[:, None], pairs[:, None], present[:, None])[:, 0]
        x = self.norm(x)
        first, second = self.into_pairs(x).chunk(2, dim=-1)
        hits = self.hits(pairs + first[:, :, None] + second[:, None]) * real_pairs(present)[..., None]

        change = self.flight(x).unflatten(-1, (HORIZON, -1)) @ own_directions
        change = change + (hits.unflatten(-1, (HORIZON, -1)) @ pair_directions).sum(dim=2)
        coming = velocity[:, None] + acceleration[:, None] * times_ahead(context) + change.transpose(1, 2)
        shift = (coming.cumsum(dim=1) + (velocity[:, None] - coming) / 2) * FRAME_TIME  # the trapezoid rule
        return states.carried_on(context, shift, coming)


def _own_geometry(position: Tensor, edge: Tensor, history: Tensor, acceleration: Tensor) -> tuple[Tensor, Tensor]:
    """A block's features [B, N, 12], and the directions [B, N, K, 3] in which friction or the floor may push it."""
    velocity, up = history[:, -1], F.pad(torch.ones_like(edge), (2, 0))
    speed, pull, jolt = length(velocity), length(acceleration), velocity - history[:, -2] - acceleration * FRAME_TIME
    height, rising, lift = dot(position, up) - edge / 2, dot(velocity, up), dot(acceleration, up)
    end_height = height + rising * SPAN + lift * SPAN**2 / 2
    stops_in, lands_in = speed / (pull * SPAN + 0.1), height / (height - end_height).clamp(min=1e-3)  # in spans
    motion = [speed.asinh(), (10 * speed).tanh(), pull.asinh(), (lift / 5).asinh(), length(jolt).asinh()]
    braking = [stops_in.clamp(max=3), dot(velocity, acceleration) / (speed * pull + 1e-3)]
    landing = torch.cat([(3 * height).tanh(), (3 * end_height).tanh(), rising.asinh(), lands_in.clamp(0, 2)], dim=-1)
    directions = [1.5 * velocity / speed.clamp(min=3), acceleration * SPAN, up * rising.clamp(-10, 10), up]
    return torch.cat([5 * edge, *motion, *braking, landing * (lift < -1)], dim=-1), torch.stack(directions, dim=-2)


def _pair_geometry(position: Tensor, edge: Tensor, velocity: Tensor) -> tuple[Tensor, Tensor]:
    """The same for each pair, as balls on straight paths. Directions fade for a pair that stays apart."""
    offset, relative = position[:, None] - position[:, :, None], velocity[:, None] - velocity[:, :, None]
    touching, speed = CUBE_REACH * (edge[:, None] + edge[:, :, None]) / 2, length(relative)
    nearest_in, nearest, touch_in = approach(offset, relative, touching)
    touch_in, least = touch_in.clamp(max=SPAN), length(offset + nearest_in.clamp(max=SPAN) * relative) - touching
    normal, near = F.normalize(offset + touch_in * relative, dim=-1), (3 - least / 0.02).sigmoid()
    closing, own_part = -dot(normal, relative), dot(normal, velocity[:, :, None])
    gaps = [
        near,
        (10 * least).tanh(),
        (5 * (length(offset) - touching)).tanh(),
        (nearest / (touching + 1e-3)).clamp(max=2),
    ]
    hit = [2 * (20 * touch_in).tanh(), touch_in / SPAN, closing.asinh(), speed.asinh(), own_part.asinh()]
    directions = torch.stack([normal * closing, relative, normal], dim=-2) * near[..., None]
    return torch.cat([*gaps, *hit, 5 * (edge[:, None] - edge[:, :, None])], dim=-1), directions
