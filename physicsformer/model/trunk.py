"""The trunk: from states to object tokens and pair tokens. It knows no protocol, level or language.

Shapes: B batch, T frames, N objects, D width, P width of a pair token.
"""

from dataclasses import dataclass
from typing import Self

import torch
from pydantic import Field, PositiveInt, model_validator
from torch import Tensor, nn

from physicsformer.core.config import Config
from physicsformer.data import state
from physicsformer.data.scene import Forces
from physicsformer.model.layers import MASK_VALUE, Block, mlp
from physicsformer.model.pair_features import PAIR_FEATURES, PairGeometry, pair_geometry
from physicsformer.model.vectors import length
from physicsformer.training.precision import Precision, autocast

# A scene's conditions: the time between two of the trunk's frames, and the forces.
STEP, GRAVITY, CONDITIONS = slice(0, 1), slice(1, 4), 6


def conditions(step: float, forces: Forces) -> list[float]:
    return [step, *forces.gravity, forces.drag, forces.floor_drag]


class TrunkConfig(Config):
    width: PositiveInt = 64
    layers: PositiveInt = 2
    heads: PositiveInt = 4
    hidden: PositiveInt = 128  # of SwiGLU
    pair_width: PositiveInt = 48
    dropout: float = Field(default=0.0, ge=0, lt=1)
    physics_bias: bool = True  # on attention; without it, pair features reach only the pair tokens

    @property
    def pooled_width(self) -> int:
        return 3 * self.width + self.pair_width

    @model_validator(mode="after")
    def _heads_fit(self) -> Self:
        if self.width % (2 * self.heads):
            raise ValueError("width must be a multiple of twice heads")
        return self


@dataclass(frozen=True)
class Tokens:
    objects: Tensor  # [B, T, N, D]
    pairs: Tensor  # [B, T, N, N, P]
    geometry: PairGeometry
    present: Tensor  # [B, T, N]

    def pooled(self) -> Tensor:
        """[B, 3 D + P], the last frame as a whole. The sum keeps the count of objects, which a mean loses."""
        there, objects = self.present[:, -1, :, None], self.objects[:, -1]
        both = there[:, :, None] & there[:, None]
        total, peak = (objects * there).sum(dim=1), objects.masked_fill(~there, MASK_VALUE).amax(dim=1)
        pair_peak = self.pairs[:, -1].masked_fill(~both, MASK_VALUE).amax(dim=(1, 2))
        return torch.cat([total / 4, total / there.sum(dim=1), peak, pair_peak], dim=-1)


def is_present(states: Tensor) -> Tensor:
    """An object with no position is not there: it is padding, was removed, or was never seen."""
    return ~states[..., state.POSITION.start].isnan()


class Trunk(nn.Module):
    def __init__(self, config: TrunkConfig) -> None:
        super().__init__()
        width, pair_width = config.width, config.pair_width
        self.unknown = nn.Parameter(torch.zeros(state.STATE_SIZE))  # stands in for each NaN
        self.embed = mlp(2 * state.STATE_SIZE, width, width)
        self.embed_speed = mlp(4, width, width)
        self.embed_conditions = nn.Linear(CONDITIONS, width)
        self.embed_pairs = nn.Sequential(nn.Linear(PAIR_FEATURES, pair_width), nn.ReLU())
        self.blocks = nn.ModuleList(
            Block(width, config.heads, config.hidden, pair_width, config.dropout, config.physics_bias)
            for _ in range(config.layers)
        )
        self.norm = nn.RMSNorm(width)
        self.into_pairs = nn.Linear(width, 2 * pair_width)
        self.mix_pairs = nn.Sequential(mlp(pair_width, 2 * pair_width, pair_width), nn.SiLU())
        self.precision: Precision = "float32"

    def speed_up(self, precision: Precision, compiled: bool = False) -> None:
        """Only the blocks are large enough to gain. Geometry and the heads stay in float32, as contacts need."""
        self.precision = precision
        for block in self.blocks if compiled and torch.accelerator.is_available() else ():
            block.compile(dynamic=True)

    def forward(self, states: Tensor, scene_conditions: Tensor) -> Tokens:
        """`states` [B, T, N, 35] and `scene_conditions` [B, 6]. A frame's tokens depend on no later frame."""
        present, scene = is_present(states), scene_conditions[:, None, None]
        geometry = pair_geometry(states, scene[..., None, STEP])
        pairs = self.embed_pairs(geometry.features)
        x = self.embed(self._with_delta(states, present)) + self.embed_speed(_speeds(states))
        x = x + self.embed_conditions(scene.asinh())
        with autocast(x.device, self.precision):
            for block in self.blocks:
                x = block(x, pairs, present)
        x = self.norm(x)
        own, other = self.into_pairs(x).chunk(2, dim=-1)
        return Tokens(x, self.mix_pairs(pairs + own[..., :, None, :] + other[..., None, :, :]), geometry, present)

    def _with_delta(self, states: Tensor, present: Tensor) -> Tensor:
        """The paper's 70 inputs. Floor positions are taken from the objects' centroid, so the origin means nothing."""
        delta = states.diff(dim=1, prepend=states[:, :1]).nan_to_num()
        floor, movable = states[..., state.FLOOR_POSITION], (present & (states[..., state.FIXED] == 0))[..., None]
        centroid = (floor.nan_to_num() * movable).sum(dim=2, keepdim=True) / movable.sum(dim=2, keepdim=True).clamp(
            min=1
        )
        centred = torch.cat([floor - centroid, states[..., state.FLOOR_POSITION.stop :]], dim=-1)
        return torch.cat([torch.where(centred.isnan(), self.unknown, centred), delta], dim=-1).asinh()


def _speeds(states: Tensor) -> Tensor:
    """How fast an object moves and spins, whatever the direction, and each magnified near rest."""
    known = states.nan_to_num()
    rates = torch.cat([length(known[..., state.VELOCITY]), length(known[..., state.SPIN]) / 3], dim=-1)
    return torch.cat([rates / 2, (20 * rates).tanh()], dim=-1)
