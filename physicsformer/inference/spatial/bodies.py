"""Worlds of rigid bodies, moved on by the impulse head. Gravity, inertia and hinges are integrated outside it.

Poses are arrays, since the geometry is compiled. A gap's gradient comes from how far its bodies have travelled.

Shapes: W worlds, N bodies in each, B = W N, P points.
"""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from physicsformer.core.compiled import compiled_with_arrays
from physicsformer.data import state
from physicsformer.model.contact_points import ContactPoints, find_contacts, successors
from physicsformer.model.heads.impulses import FASTEST, Contacts, ImpulseHead, Resolved
from physicsformer.model.prisms import prisms_of

SETTLING = 3  # rehearsals of the first step, which has no impulses to go on from
PROPERTIES = slice(state.MASS, state.RESTITUTION + 1)


class Bodies:
    def __init__(self, head: ImpulseHead, states: np.ndarray, gravity: float, step: float) -> None:
        """`states` [W, N, 35] are NaN for a body that is absent."""
        self.head, self.step, self.shape, self.device = head, step, states.shape[:2], head.rounds.device
        flat = states.reshape(-1, state.STATE_SIZE)
        self.prisms, self.extents = prisms_of(flat), np.nan_to_num(flat[:, state.EXTENTS], nan=1).astype(float)
        self.fixed = (flat[:, state.FIXED] != 0) | np.isnan(flat[:, 0])
        self.hinged, self.wedge = (flat[:, kind] == 1 for kind in (state.HINGED, state.IS_WEDGE))
        self.inertia = _inertia(flat, self.extents)
        self.poses = np.c_[flat[:, state.POSITION], flat[:, state.ORIENTATION]].astype(float)
        self.motion = self._tensor(np.nan_to_num(np.c_[flat[:, state.VELOCITY], flat[:, state.SPIN]]))
        self.properties = self._tensor(np.nan_to_num(flat[:, PROPERTIES], nan=1))  # mass, friction and restitution
        self.fall = self._tensor(np.outer(~(self.fixed | self.hinged), [0, 0, -gravity * step, 0, 0, 0]))
        self.travel = torch.zeros_like(self.motion)
        self.last: tuple[ContactPoints, Tensor] | None = None  # with the impulses [P, 3], as the world has them

    def advance(self, steps: int) -> tuple[np.ndarray, np.ndarray]:
        """Returns each pair's hardest push, as a speed, and its least room: both [W, N, N], above the diagonal."""
        pushes, room = np.zeros((*self.shape, self.shape[1]), np.float32), np.inf
        for _ in range(steps):
            frames, mobility = _frames(self.poses, self.extents, self.inertia, self.fixed, self.hinged, self.wedge)
            points = find_contacts(self.prisms, frames, self.fixed.reshape(self.shape))
            with torch.no_grad():
                for _ in range(SETTLING * (self.last is None)):
                    self._resolve(points, mobility)
            self.motion, shove, _, push = self._resolve(points, mobility)
            self.motion = self.motion.clamp(-FASTEST, FASTEST)
            travelled = self.step * (self.motion + shove)
            self.travel = self.travel + travelled
            _move(self.poses, travelled.detach().cpu().numpy(), self.extents, self.hinged)
            first, second = points.bodies.T
            np.maximum.at(
                pushes.reshape(-1), first * self.shape[1] + second % self.shape[1], push.detach().cpu().numpy()
            )
            room = np.minimum(room, points.room)
        return pushes, np.asarray(room)

    def read(self) -> np.ndarray:
        """[W, N, 13]."""
        velocity, spin = np.split(self.motion.detach().cpu().numpy(), 2, axis=1)
        motion = np.c_[self.poses[:, :3], velocity, self.poses[:, 3:], spin]
        return motion.reshape(*self.shape, -1).astype(np.float32)

    def write(self, motion: np.ndarray, where: np.ndarray) -> None:
        """Put the bodies `where` [W, N] on their `motion` [W, N, 13]."""
        given, where = motion[where], where.reshape(-1)
        self.poses[where] = np.c_[given[:, state.POSITION], given[:, state.ORIENTATION]]
        self.motion[torch.from_numpy(where)] = self._tensor(np.c_[given[:, state.VELOCITY], given[:, state.SPIN]])

    def _resolve(self, points: ContactPoints, mobility: np.ndarray) -> Resolved:
        bodies, jacobian = torch.from_numpy(points.bodies).to(self.device), self._tensor(points.jacobian)
        axes, last = jacobian[..., 6:9], jacobian.new_zeros(len(bodies) + 1, 3)
        if self.last:
            last = last.index_add(0, torch.from_numpy(successors(self.last[0], points)).to(self.device), self.last[1])
        friction, restitution = self.properties[bodies, 1:].mean(dim=1).T
        contacts = Contacts(
            bodies=bodies,
            jacobian=jacobian,
            mobility=self._tensor(mobility) / self.properties[:, :1, None],
            closing=self._tensor(points.gaps) / self.step,
            friction=friction,
            restitution=restitution,
            last=(axes * last[:-1, None]).sum(dim=2),
        )
        if self.travel.requires_grad:
            opened = contacts.relative(self.travel)[:, 0] / self.step
            contacts = contacts._replace(closing=contacts.closing + opened - opened.detach())
        resolved = self.head(contacts, self.motion + self.fall)
        self.last = points, (axes * resolved.impulses[..., None]).sum(dim=1)
        return resolved

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device, torch.float32)


def motion_errors(bodies: Bodies, truth: np.ndarray, seconds: float) -> Tensor:
    """[B], from the `truth` [W, N, 13], as a speed; a place that is off counts as the speed to mend it in `seconds`."""
    truth = np.nan_to_num(truth.reshape(-1, state.MOTION_SIZE))
    own, true = np.nan_to_num(bodies.poses[:, 3:]), truth[:, state.ORIENTATION]
    turn = true[:, :1] * own[:, 1:] - own[:, :1] * true[:, 1:] - np.cross(own[:, 1:], true[:, 1:])
    turn *= 2 * np.sign((own * true).sum(axis=1, keepdims=True))
    off = np.c_[np.nan_to_num(bodies.poses[:, :3]) - truth[:, state.POSITION], turn]
    off = bodies.travel - bodies.travel.detach() + bodies.travel.new_tensor(off)
    fast = bodies.motion - bodies.motion.new_tensor(np.c_[truth[:, state.VELOCITY], truth[:, state.SPIN]])
    size = F.pad(off.new_tensor(bodies.extents.mean(axis=1))[:, None].expand(-1, 3), (3, 0), value=1)
    errors = sum(((part * size).square().sum(dim=1) + 1e-8).sqrt() for part in (fast, off / seconds))
    return errors * ~torch.from_numpy(bodies.fixed).to(bodies.device)


def _inertia(states: np.ndarray, extents: np.ndarray) -> np.ndarray:
    """[B, 3], of a unit mass, about the body's own axes."""
    x, y, z = extents.T**2
    ball, cylinder = 0.4 * np.c_[x, x, x], np.c_[x / 4 + z / 3, x / 4 + z / 3, x / 2]
    kinds = [states[:, kind, None] == 1 for kind in (state.IS_SPHERE, state.IS_CYLINDER)]
    return np.select(kinds, [ball, cylinder], np.c_[y + z, x + z, x + y] / 3)


@compiled_with_arrays
def _frames(
    poses: np.ndarray,
    extents: np.ndarray,
    inertia: np.ndarray,
    fixed: np.ndarray,
    hinged: np.ndarray,
    wedge: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each prism's frame [B, 4, 3], and each body's mobility [B, 6, 6] at a unit mass."""
    frames, mobility = np.empty((len(poses), 4, 3)), np.zeros((len(poses), 6, 6), np.float32)
    for k in range(len(poses)):
        axes, w, x, y, z = frames[k], poses[k, 3], poses[k, 4], poses[k, 5], poses[k, 6]
        axes[0, 0], axes[0, 1], axes[0, 2] = 1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y)
        axes[1, 0], axes[1, 1], axes[1, 2] = 2 * (x * y - w * z), 1 - 2 * (x * x + z * z), 2 * (y * z + w * x)
        axes[2, 0], axes[2, 1], axes[2, 2] = 2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)
        swing = (-extents[k, 0] * axes[0, 1], extents[k, 0] * axes[0, 0], 0.0, 0.0, 0.0, 1.0)
        for i in range(6 * (hinged[k] and not fixed[k])):
            for j in range(6):
                mobility[k, i, j] = swing[i] * swing[j] / (inertia[k, 2] + extents[k, 0] ** 2)
        for i in range(3 * (not hinged[k] and not fixed[k])):
            mobility[k, i, i] = 1
            for j in range(3):
                for axis in range(3):
                    mobility[k, 3 + i, 3 + j] += axes[axis, i] * axes[axis, j] / inertia[k, axis]
        for i in range(3):
            axes[3, i] = poses[k, i]
            if wedge[k]:  # its triangle is drawn out along its y
                axes[1, i], axes[2, i] = axes[2, i], -axes[1, i]
    return frames, mobility


@compiled_with_arrays
def _move(poses: np.ndarray, travel: np.ndarray, extents: np.ndarray, hinged: np.ndarray) -> None:
    for k in range(len(poses)):
        w, x, y, z = poses[k, 3], poses[k, 4], poses[k, 5], poses[k, 6]
        angle = np.sqrt(float(travel[k, 3]) ** 2 + float(travel[k, 4]) ** 2 + float(travel[k, 5]) ** 2) + 1e-12
        c, s = np.cos(angle / 2), np.sin(angle / 2) / angle
        a, b, d = s * travel[k, 3], s * travel[k, 4], s * travel[k, 5]
        poses[k, 3], poses[k, 4] = c * w - a * x - b * y - d * z, c * x + a * w + b * z - d * y
        poses[k, 5], poses[k, 6] = c * y + b * w + d * x - a * z, c * z + d * w + a * y - b * x
        if hinged[k]:  # along its arc, and not its tangent
            before, after = 2 * np.arctan2(z, w), 2 * np.arctan2(poses[k, 6], poses[k, 3])
            poses[k, 0] += extents[k, 0] * (np.cos(after) - np.cos(before))
            poses[k, 1] += extents[k, 0] * (np.sin(after) - np.sin(before))
        for i in range(3 * (not hinged[k])):
            poses[k, i] += travel[k, i]
