"""The geometry of each pair of objects."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from physicsformer.data import state
from physicsformer.model.batching import skips_work
from physicsformer.model.vectors import cross, dot, inverse, length, multiply, rotate

PAIR_FEATURES = 37  # the paper's 12, and 25 on contact
CUBE_REACH = 1.12  # from a square's centre to its edge, in half sides, on average over directions


def reach(states: Tensor) -> Tensor:
    """[..., 1], how far an object extends sideways from its centre."""
    half_width = states[..., state.EXTENTS][..., :2].mean(dim=-1, keepdim=True)
    return half_width * (1 + (CUBE_REACH - 1) * states[..., state.IS_CUBE, None])


def gaps(states: Tensor) -> Tensor:
    """[..., N, N], the room between each pair."""
    known = states.nan_to_num()
    position, size = known[..., state.POSITION], reach(known)
    return length(position[..., None, :, :] - position[..., None, :])[..., 0] - size - size.mT


def approach(offset: Tensor, velocity: Tensor, touching: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """For two balls on straight paths: when they are nearest, how near, and when they touch, or else are nearest."""
    speed = length(velocity)
    nearest_in = (-dot(offset, velocity) / (speed**2 + 1e-6)).clamp(min=0)
    nearest = length(offset + nearest_in * velocity)
    touch_in = nearest_in - (F.relu(touching**2 - nearest**2) + 1e-12).sqrt() / (speed + 1e-3)
    return nearest_in, nearest, touch_in.clamp(min=0)


@dataclass(frozen=True)
class PairGeometry:
    """Entry [..., i, j] is how j stands and moves as seen from i."""

    features: Tensor  # [..., N, N, PAIR_FEATURES]
    normal: Tensor  # [..., N, N, 3], from i to j where they touch or are about to
    velocity: Tensor  # [..., N, N, 3]
    offset: Tensor  # [..., N, N, 3]


def pair_geometry(states: Tensor, step: Tensor) -> PairGeometry:
    """`states` [..., N, 35] may hold NaN. `step` is the time of one step, and broadcasts against [..., N, N, 1]."""
    known = states.nan_to_num()
    own, other = known[..., :, None, :], known[..., None, :, :]
    offset, velocity, spin = (
        other[..., part] - own[..., part] for part in (state.POSITION, state.VELOCITY, state.SPIN)
    )
    distance, speed, touching = length(offset), length(velocity), reach(own) + reach(other)

    # As balls on straight paths: the gap now, at its least, and at its least within the step.
    nearest_in, nearest, touch_in = approach(offset, velocity, touching)
    normal = _unit(offset + torch.minimum(touch_in, 2 * step) * velocity)
    room = (
        torch.cat([distance, nearest, length(offset + torch.minimum(nearest_in, step) * velocity)], dim=-1) - touching
    )

    # Where a shape's faces are known, they decide instead.
    faced = _has_faces(own) | _has_faces(other)
    facing = turn = offset.new_zeros(*offset.shape[:-1], 4)
    if not skips_work(known) or known[..., state.ORIENTATION].any():  # tracks have no orientations
        gap, face_normal = _separation(own, other, offset)
        normal = torch.where(faced, face_normal, normal)
        closing = -dot(normal, velocity).clamp(max=0)
        room = torch.where(faced, torch.cat([gap - closing * step * steps for steps in (0, 2, 1)], dim=-1), room)
        touch_in = torch.where(faced, gap.clamp(min=0) / closing.clamp(min=1e-3), touch_in)
        facing = _facing(own[..., state.ORIENTATION], normal)
        turn = multiply(inverse(own[..., state.ORIENTATION]), other[..., state.ORIENTATION])
    closing = -dot(normal, velocity)

    paper = [
        distance.log1p(),
        (dot(offset, velocity) / (distance + 1e-6)).asinh(),
        velocity.asinh(),
        turn,
        (spin / 5).asinh(),
    ]
    # A contact is decided within a few hundredths of a unit, so each gap also comes magnified.
    contact = [
        normal,
        (2 * room).tanh(),
        (12 * room).tanh(),
        (torch.cat([nearest_in, touch_in], dim=-1) / step).clamp(max=2) - 1,
        closing / 2,
        (4 * closing).tanh(),
        speed / 2,
        facing,
        facing.transpose(-2, -3),
        faced.to(speed.dtype),
        (3 * length(cross(normal, offset))).tanh(),  # how far off centre the push is
        dot(own[..., state.SPIN], cross(normal, velocity)).mul(0.1).asinh(),  # whether it rolls
    ]
    return PairGeometry(torch.cat(paper + contact, dim=-1), normal, velocity, offset)


def _unit(vector: Tensor) -> Tensor:
    return vector / length(vector)


def _has_faces(body: Tensor) -> Tensor:
    """[..., 1]. A cylinder as high as it is wide passes for a ball, as does anything whose orientation is unknown."""
    width, _, height = body[..., state.EXTENTS].unbind(dim=-1)
    rounded = (body[..., state.IS_SPHERE] + body[..., state.IS_CYLINDER] * (width == height)) > 0
    return body[..., state.ORIENTATION].any(dim=-1, keepdim=True) & ~rounded[..., None]


def _separation(own: Tensor, other: Tensor, offset: Tensor) -> tuple[Tensor, Tensor]:
    """The gap and the normal from i to j. Each body offers the normal of its surface nearest to the other's centre."""
    turn, extents, faced = own[..., state.ORIENTATION], own[..., state.EXTENTS], _has_faces(own)
    local = rotate(inverse(turn), offset)
    beyond = local.abs() - extents
    deepest = beyond.amax(dim=-1, keepdim=True)
    outward = _unit(local.sign() * torch.where(deepest > 0, beyond.clamp(min=0), beyond == deepest))
    height = dot(outward, local) - dot(outward.abs(), extents)
    slope = _unit(torch.stack([extents[..., 2], 0 * extents[..., 1], extents[..., 0]], dim=-1))
    on_slope = (own[..., state.IS_WEDGE, None] > 0) & (dot(slope, local) > height)
    outward, height = torch.where(on_slope, slope, outward), torch.where(on_slope, dot(slope, local), height)
    normal = torch.where(faced, rotate(turn, outward), _unit(offset))
    height = torch.where(faced, height, length(offset) - reach(own))

    # How far j extends back along that normal. Any direction understates the gap, so the larger of the two is truer.
    back = rotate(inverse(other[..., state.ORIENTATION]), normal).abs() * other[..., state.EXTENTS]
    sideways = torch.where(
        other[..., state.IS_CYLINDER, None] > 0, length(back[..., :2]), back[..., :1] + back[..., 1:2]
    )
    gap = height - torch.where(_has_faces(other), sideways + back[..., 2:], reach(other))
    their_gap, their_normal = gap.transpose(-2, -3), -normal.transpose(-2, -3)
    mean = _unit(normal + their_normal)  # for a tie, so that the order of objects decides nothing
    return torch.maximum(gap, their_gap), torch.where(
        gap == their_gap, mean, torch.where(gap > their_gap, normal, their_normal)
    )


def _facing(orientation: Tensor, normal: Tensor) -> Tensor:
    """[..., 4]: whether `normal` meets a box on a face or at an edge, and where. Zero if that is not known."""
    x, y, z = rotate(inverse(orientation), normal).unbind(dim=-1)
    angles = [1 - 8 * (x * y) ** 2, 4 * x * y * (x * x - y * y), z * z, 4 * z * z * (1 - z * z)]
    return dot(orientation, orientation) * torch.stack(angles, dim=-1)
