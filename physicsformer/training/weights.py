"""Weights on disk, always as safetensors."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from physicsformer.core.errors import UserError, first_line
from physicsformer.core.files import atomic
from physicsformer.core.migrations import renamed

M = TypeVar("M", bound=nn.Module)


def write_tensors(path: Path, tensors: Mapping[str, Tensor]) -> None:
    with atomic(path) as scratch:
        scratch.write_bytes(save({name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}))


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_tensors(path: Path, sha256: str | None = None) -> dict[str, Tensor]:
    """`sha256` is the `digest` that was recorded when the file was written, if one was."""
    try:
        tensors = load_file(path)
    except (OSError, SafetensorError) as error:
        raise UserError(f"{path}: the weights are missing or damaged ({first_line(error)})") from error
    if sha256 is not None and digest(path) != sha256:
        raise UserError(f"{path}: the weights were damaged or changed: their SHA-256 is not the one in the config")
    for name, tensor in tensors.items():
        if not tensor.float().isfinite().all():
            raise UserError(f"{path}: the weights are damaged: {name} holds NaN or infinity")
    return {renamed(name): tensor for name, tensor in tensors.items()}


def prefixed(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {f"{prefix}.{name}": tensor for name, tensor in tensors.items()}


def under(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The inverse of `prefixed`."""
    return {name.removeprefix(f"{prefix}."): t for name, t in tensors.items() if name.startswith(f"{prefix}.")}


def restore(path: Path, targets: Mapping[str, Tensor], tensors: Mapping[str, Tensor]) -> None:
    """Copy `tensors`, read from `path`, into `targets`. Names and shapes must match exactly."""
    for name in sorted(targets.keys() | tensors.keys()):
        if name not in targets or name not in tensors or targets[name].shape != tensors[name].shape:
            raise UserError(f"{path}: the weights do not fit the config, first at {name}")
    for name, target in targets.items():
        target.detach().copy_(tensors[name])


def build_for(path: Path, tensors: Mapping[str, Tensor], make: Callable[[], M]) -> M:
    """`make()`, holding `tensors`, which were read from `path`."""
    with SizeLimit(path, tensors):
        module = make()
    restore(path, module.state_dict(), tensors)
    return module


class SizeLimit(TorchFunctionMode):
    """Refuses to allocate far more than `tensors` could fill, since a config may ask for any size at all."""

    def __init__(self, path: Path, tensors: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.path = path
        self.tensors_left = 2 * len(tensors) + 100
        self.values_left = 2 * sum(tensor.numel() for tensor in tensors.values()) + 2**20

    def __torch_function__(self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func in (torch.empty, torch.zeros, torch.ones, torch.randn):
            self.tensors_left -= 1
            try:
                self.values_left -= torch.empty(*args, **kwargs | {"device": "meta"}).numel()
            except (RuntimeError, TypeError):  # the size does not fit in 64 bits
                self.values_left = -1
            if min(self.tensors_left, self.values_left) < 0:
                raise UserError(f"{self.path}: the weights do not fit the config, which describes a far larger model")
        return func(*args, **kwargs)


def trainable(module: nn.Module) -> dict[str, nn.Parameter]:
    return {name: weight for name, weight in module.named_parameters() if weight.requires_grad}
