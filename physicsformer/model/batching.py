"""Padding, and skipping the entries of a batch that a mask rules out."""

from collections.abc import Sequence

import torch
from torch import Tensor


def stack_padded(tensors: Sequence[Tensor]) -> Tensor:
    """With zeros at the end of each axis."""
    stacked = tensors[0].new_zeros(len(tensors), *map(max, zip(*(tensor.shape for tensor in tensors), strict=True)))
    for k, tensor in enumerate(tensors):
        stacked[k][tuple(map(slice, tensor.shape))] = tensor
    return stacked


def skips_work(tensor: Tensor) -> bool:
    """A CPU gains by looking at values to skip work. An accelerator would have to stop and tell the host."""
    return tensor.device.type == "cpu"


def needed(mask: Tensor) -> tuple[Tensor, ...]:
    """Indices that include every true entry of `mask`. The caller's result must not depend on any others."""
    if skips_work(mask):
        return mask.nonzero(as_tuple=True)
    axes = torch.meshgrid(*(torch.arange(size, device=mask.device) for size in mask.shape), indexing="ij")
    return tuple(axis.flatten() for axis in axes)
