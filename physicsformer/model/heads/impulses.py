"""The impulse head: what each point of contact does to two bodies in three dimensions, over a brief step.

Points pass messages through the bodies that they share. In each round a point sees how its surfaces now part and slip,
and revises its impulse. As in the dynamics head, the network gives only sizes. That a contact pushes both bodies alike,
and never pulls, is built in. Bounce, friction, support and staying apart are learned: untrained, bodies fall through
the floor.

Shapes: B bodies, P points. Each 3 is along the normal and then across it, and each 6 a velocity and a spin.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from physicsformer.model.layers import mlp

ROUNDS = 5
SLOW = 0.02  # m/s; below this, speeds are read on a plain scale, and above it on a logarithmic one
FASTEST = 100.0  # m/s and rad/s; only an untrained head comes near
FIXED_FEATURES, ROUND_FEATURES, GATES = 15, 13, 11


class Contacts(NamedTuple):
    bodies: Tensor  # [P, 2]
    jacobian: Tensor  # [P, 3, 12]
    mobility: Tensor  # [B, 6, 6], from an impulse on a body to the change in its motion
    closing: Tensor  # [P], the speed that would just close the gap in this step
    friction: Tensor  # [P]
    restitution: Tensor  # [P]
    last: Tensor  # [P, 3], the impulse of the step before

    def relative(self, motion: Tensor) -> Tensor:
        """[P, 3] from [B, 6]."""
        return (self.jacobian @ motion.index_select(0, self.bodies.flatten()).view(-1, 12, 1))[..., 0]

    def response(self, impulses: Tensor) -> Tensor:
        """[B, 6] from [P, 3]."""
        on_each = (impulses[:, None] @ self.jacobian).view(-1, 6)
        total = on_each.new_zeros(len(self.mobility), 6).index_add(0, self.bodies.flatten(), on_each)
        return (self.mobility @ total[..., None])[..., 0]


class Resolved(NamedTuple):
    motion: Tensor  # [B, 6], after the step
    shove: Tensor  # [B, 6], a motion that parts overlapping bodies and is then forgotten
    impulses: Tensor  # [P, 3]
    push: Tensor  # [P], the speed that each normal impulse is worth


class ImpulseHead(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.embed = mlp(FIXED_FEATURES, width, width)
        self.rounds = nn.Parameter(0.3 * torch.randn(ROUNDS, width))
        self.hear = nn.Linear(ROUND_FEATURES + width, width, bias=False)
        self.think = nn.Linear(width, width)
        self.gates = nn.Linear(width, GATES)
        nn.init.normal_(self.gates.weight, std=0.01)
        nn.init.constant_(self.gates.bias, 0.02)

    def forward(self, contacts: Contacts, motion: Tensor) -> Resolved:
        """`motion` [B, 6] is what the bodies would do if nothing touched. Impulses are reckoned as speeds."""
        (ease, crowding), gap = _ease(contacts), contacts.closing
        now, change = contacts.relative(motion).T, (contacts.last * ease).T
        fixed, bounce = self.embed(_fixed_features(contacts, now, change, crowding).T), -now[0] * contacts.restitution
        impulse, hidden = torch.zeros_like(change), torch.zeros_like(fixed)
        for number in range(ROUNDS):
            (parting, slip), (push, grip) = now.split([1, 2]), impulse.split([1, 2])
            features, directions = _round_features(contacts, now, impulse, change[0], bounce)
            heard = self.hear(torch.cat([features.T, hidden], dim=1)) + fixed + self.rounds[number]
            hidden = F.silu(self.think(F.silu(heard)))
            along, across, overlap = (3 * (self.gates(hidden) / 3).tanh()).T.contiguous().split([5, 5, 1])
            push = F.relu(
                push + (along * torch.cat([-parting, bounce[None], -gap[None], change[:1], -push])).sum(dim=0)
            )
            sideways = torch.cat([torch.stack([-grip, -slip, change[1:]]), push * contacts.friction * directions])
            revised = torch.cat([push, grip + (across[:, None] * sideways).sum(dim=0)]).clamp(-FASTEST, FASTEST)
            change, impulse = revised - impulse, revised
            motion = motion + contacts.response(change.T / ease)
            now = contacts.relative(motion).T
        shove = F.pad((overlap * F.relu(-gap - now[0])).T, (0, 2))
        return Resolved(motion, contacts.response(shove / ease), impulse.T / ease, impulse[0])


@torch.no_grad()
def _ease(contacts: Contacts) -> tuple[Tensor, Tensor]:
    """[P, 3], the speed that a unit impulse gives if each body's mass is split among its points; and 4 features."""
    rows = contacts.jacobian.view(-1, 3, 2, 6).transpose(1, 2)
    each = ((rows @ contacts.mobility[contacts.bodies]) * rows).sum(dim=-1)  # [P, 2, 3]
    each = torch.stack([each[..., 0], each[..., 1:].mean(dim=-1)], dim=-1) + 1e-6
    ends = contacts.bodies.flatten()
    busy = 0.05 + (-contacts.closing.clamp(min=0) * 2).exp()  # a point that is still far off counts for little
    shares = busy.new_zeros(len(contacts.mobility)).index_add(0, ends, busy.repeat_interleave(2))[ends].view(-1, 2)
    split, whole = (each * shares.clamp(min=1)[..., None]).sum(dim=1), each.sum(dim=1)
    lighter = each[..., 0].amax(dim=1) / whole[:, 0]
    crowding = [*(split / whole).log().T, (whole[:, 1] / whole[:, 0]).log().clamp(-3, 3), 4 * lighter - 3]
    return split[:, [0, 1, 1]], torch.stack(crowding)


# No gradient passes through what the network reads: near rest it is so steep that training diverges.
@torch.no_grad()
def _fixed_features(contacts: Contacts, now: Tensor, last: Tensor, crowding: Tensor) -> Tensor:
    """[FIXED_FEATURES, P]."""
    approach, gap = -now[0], contacts.closing
    speeds = [approach, gap, approach - gap, _size(now[1:]), last[0], _size(last[1:])]
    material = [2 * contacts.friction, (contacts.friction + 0.02).log() / 2, 3 * contacts.restitution]
    signs = [((approach - gap) / SLOW).tanh(), gap / (approach.abs() + gap.abs() + SLOW)]
    return torch.cat([_read(torch.stack(speeds)), torch.stack([*material, *signs]), crowding])


@torch.no_grad()
def _round_features(
    contacts: Contacts, now: Tensor, impulse: Tensor, change: Tensor, bounce: Tensor
) -> tuple[Tensor, Tensor]:
    """[ROUND_FEATURES, P]: speeds, and shares that no scale changes. And [2, 2, P]: two ways to resist a slip."""
    parting, push, slip, grip = now[0], impulse[0], now[1:], impulse[1:]
    sliding, held, wanted, load = _size(slip), _size(grip), _size(grip - slip), push * contacts.friction
    speeds = torch.stack([parting, parting + contacts.closing, parting - bounce, push, sliding, change])
    over = torch.stack([wanted - load, held - load, parting, parting - bounce, change, sliding - load])
    under = torch.stack([wanted + load, held + load, *(over[2:5].abs() + push), sliding + load])
    against = (slip * grip).sum(dim=0) / (sliding * held + 1e-6)
    directions = torch.stack([(grip - slip) / (wanted + 1e-4), -slip / (sliding + SLOW)])
    return torch.cat([_read(speeds), 2 * over / (under + 1e-3), against[None]]), directions


def _read(speeds: Tensor) -> Tensor:
    return (speeds.abs() / SLOW).log1p().copysign(speeds) / 2


def _size(across: Tensor) -> Tensor:
    return (across.square().sum(dim=0) + 1e-10).sqrt()
