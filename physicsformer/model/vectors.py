"""Vectors and quaternions (wxyz), along a tensor's last axis."""

import torch
from torch import Tensor


def dot(a: Tensor, b: Tensor) -> Tensor:
    return (a * b).sum(dim=-1, keepdim=True)


def length(a: Tensor) -> Tensor:
    return (dot(a, a) + 1e-12).sqrt()


def cross(a: Tensor, b: Tensor) -> Tensor:
    return torch.linalg.cross(*torch.broadcast_tensors(a, b))


def multiply(a: Tensor, b: Tensor) -> Tensor:
    aw, av, bw, bv = a[..., :1], a[..., 1:], b[..., :1], b[..., 1:]
    return torch.cat([aw * bw - dot(av, bv), aw * bv + bw * av + cross(av, bv)], dim=-1)


def inverse(turn: Tensor) -> Tensor:
    return torch.cat([turn[..., :1], -turn[..., 1:]], dim=-1)


def rotate(turn: Tensor, vector: Tensor) -> Tensor:
    twice = 2 * cross(turn[..., 1:], vector)
    return vector + turn[..., :1] * twice + cross(turn[..., 1:], twice)


def turn_by(axis_angle: Tensor) -> Tensor:
    angle = length(axis_angle)
    return torch.cat([(angle / 2).cos(), (angle / 2).sin() * axis_angle / angle], dim=-1)
