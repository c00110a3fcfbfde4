"""Quaternions (wxyz), and the geometry of each pair of objects."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from physicsformer.data import state

PAIR_FEATURES = 32  # the paper's 12, and 20 on contact
CUBE_REACH = 1.12  # from a square's centre to its edge, in half sides, on average over directions


def dot(a: Tensor, b: Tensor) -> Tensor:
    return (a * b).sum(dim=-1, keepdim=True)


def length(a: Tensor) -> Tensor:
    return (dot(a, a) + 1e-12).sqrt()


def multiply(a: Tensor, b: Tensor) -> Tensor:
    aw, av, bw, bv = a[..., :1], a[..., 1:], b[..., :1], b[..., 1:]
    return torch.cat([aw * bw - dot(av, bv), aw * bv + bw * av + torch.linalg.cross(av, bv)], dim=-1)


def inverse(turn: Tensor) -> Tensor:
    return torch.cat([turn[..., :1], -turn[..., 1:]], dim=-1)


def rotate(turn: Tensor, vector: Tensor) -> Tensor:
    twice = 2 * torch.linalg.cross(turn[..., 1:], vector)
    return vector + turn[..., :1] * twice + torch.linalg.cross(turn[..., 1:], twice)


def turn_by(axis_angle: Tensor) -> Tensor:
    angle = length(axis_angle)
    return torch.cat([(angle / 2).cos(), (angle / 2).sin() * axis_angle / angle], dim=-1)


def reach(states: Tensor) -> Tensor:
    """[..., 1], how far an object extends sideways from its centre."""
    half_width = states[..., state.EXTENTS][..., :2].mean(dim=-1, keepdim=True)
    return half_width * (1 + (CUBE_REACH - 1) * states[..., state.IS_CUBE, None])


def gaps(states: Tensor) -> Tensor:
    """[..., N, N], the room between each pair."""
    position, size = states[..., state.POSITION], reach(states)
    return length(position[..., None, :, :] - position[..., None, :])[..., 0] - size - size.mT


@dataclass(frozen=True)
class PairGeometry:
    """Entry [..., i, j] is how j stands and moves as seen from i."""

    features: Tensor  # [..., N, N, PAIR_FEATURES]
    normal: Tensor  # [..., N, N, 3], from i to j when they first touch or are nearest, on straight paths
    velocity: Tensor  # [..., N, N, 3]


def pair_geometry(states: Tensor, step: Tensor) -> PairGeometry:
    """`states` [..., N, 35] may hold NaN. `step` is the time of one step, and broadcasts against [..., N, N, 1]."""
    known = states.nan_to_num()
    own, other = known[..., :, None, :], known[..., None, :, :]
    offset, velocity, spin = (
        other[..., part] - own[..., part] for part in (state.POSITION, state.VELOCITY, state.SPIN)
    )
    distance, speed, touching = length(offset), length(velocity), reach(own) + reach(other)

    nearest_in = (-dot(offset, velocity) / (speed**2 + 1e-6)).clamp(min=0)
    nearest = length(offset + nearest_in * velocity)
    touch_in = (nearest_in - (F.relu(touching**2 - nearest**2) + 1e-12).sqrt() / (speed + 1e-3)).clamp(min=0)
    normal = F.normalize(offset + torch.minimum(touch_in, 2 * step) * velocity, dim=-1, eps=1e-6)
    closing = -dot(normal, velocity)
    least_in_step = length(offset + torch.minimum(nearest_in, step) * velocity)

    paper = [
        distance.log1p(),
        dot(offset, velocity) / (distance + 1e-6) / 2,
        velocity / 2,
        multiply(inverse(own[..., state.ORIENTATION]), other[..., state.ORIENTATION]),
        spin / 5,
    ]
    # A contact is decided within a few hundredths of a unit, so each gap also comes magnified.
    room = torch.cat([distance, nearest, least_in_step], dim=-1) - touching
    contact = [
        normal,
        (2 * room).tanh(),
        (12 * room).tanh(),
        (torch.cat([nearest_in, touch_in], dim=-1) / step).clamp(max=2) - 1,
        closing / 2,
        (4 * closing).tanh(),
        speed / 2,
        *(_facing(body[..., state.ORIENTATION], normal) for body in (own, other)),
    ]
    return PairGeometry(torch.cat(paper + contact, dim=-1), normal, velocity)


def _facing(orientation: Tensor, normal: Tensor) -> Tensor:
    """[..., 3]: whether `normal` meets a box on a face or at an edge, and to which side. Zero if it is not known."""
    x, y, _ = rotate(inverse(orientation), normal).unbind(dim=-1)
    known = dot(orientation, orientation)
    return known * torch.stack([1 - 8 * (x * y) ** 2, 4 * x * y * (x * x - y * y), torch.ones_like(x)], dim=-1)
