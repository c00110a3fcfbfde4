"""A stand-in for a GPU, as strict as CUDA and Apple's MPS together. Its tensors are CPU ones with a marked storage."""

from contextlib import contextmanager
from unittest import mock

import torch
import torch.nn.functional as F
from accelerate import Accelerator
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

DEVICE = torch.device("mps")
MAY_MIX = {"copy_", "__set__", "_has_compatible_shallow_copy_type", "grad", "backward"}
INDEXING = {"__getitem__", "__setitem__", "index_put", "index_put_"}  # whose indices may stay on the CPU


class DeviceFault(BaseException):
    """No `except Exception` in the product can hide it."""


def on_device(tensor):
    return hasattr(tensor.untyped_storage(), "on_device")


def tensors_in(*trees):
    return [leaf for leaf in tree_leaves(trees) if isinstance(leaf, Tensor)]


def placed(result, name):
    for tensor in tensors_in(result):
        if tensor.dtype == torch.float64:
            raise DeviceFault(f"{name}: float64 on the device")
        tensor.untyped_storage().on_device = True
    return result


class MockDevice(TorchFunctionMode):
    operations = 0  # that ran on the device

    def __torch_function__(self, func, types, args=(), kwargs=None):
        name, kwargs = getattr(func, "__name__", ""), dict(kwargs or {})
        if name == "__get__":
            return self.attribute(func, args[0])
        if name in ("to", "cpu"):
            return self.moved(*args, **kwargs) if name == "to" else self.moved(args[0], "cpu")
        if kwargs.get("device") is not None:
            if torch.device(kwargs["device"]).type == DEVICE.type:
                return placed(func(*args, **kwargs | {"device": "cpu"}).clone(), name)
            return func(*args, **kwargs).clone()
        given = tensors_in(args, kwargs)
        if name in MAY_MIX or not any(map(on_device, given)):
            result = func(*args, **kwargs)
            if name == "grad":
                placed([g for g, of in zip(result, tensors_in(args[1]), strict=True) if on_device(of)], name)
            return result
        if name in ("numpy", "__array__"):
            raise DeviceFault(f"{name}: the tensor is on the device")
        if name in INDEXING:
            given = tensors_in(args[0], args[2:] if tensors_in(args[1]) else ())
        if any(tensor.dim() and not on_device(tensor) for tensor in given):
            raise DeviceFault(f"{name}: some tensors are on the device, and some on the CPU")
        if func is F.scaled_dot_product_attention:
            masks = tensors_in(args[3:], kwargs)
            if any(mask.stride(-1) != 1 and mask.shape[-1] > 1 for mask in masks):
                raise DeviceFault("the attention mask is not contiguous, so the fused kernel cannot be used")
        self.operations += 1
        return placed(func(*args, **kwargs), name)

    def attribute(self, getter, tensor):
        name, value = getter.__self__.__name__, getter(tensor)
        if not on_device(tensor):
            return value
        return {"device": DEVICE, "is_cpu": False}.get(name, placed(value, name))

    def moved(self, tensor, *args, copy=False, **kwargs):
        device, dtype, _, _ = torch._C._nn._parse_to(*args, **kwargs)
        if device is not None and device.type == "meta":
            return tensor.to(*args, **kwargs)
        like = args[0] if args and isinstance(args[0], Tensor) else tensor if device is None else None
        there = device.type == DEVICE.type if like is None else on_device(like)
        result = tensor.to(dtype or tensor.dtype, copy=copy or there != on_device(tensor))
        return placed(result, "to") if there else result


@contextmanager
def only_gpu():
    """As on a machine where the mock device is what torch and accelerate find."""
    with (
        mock.patch("physicsformer.training.devices.gpus", lambda: (DEVICE.type, 1)),
        mock.patch.object(Accelerator, "device", DEVICE),
        mock.patch("transformers.generation.utils.DeferredStopCheck.is_supported", return_value=False),
        MockDevice() as mode,
    ):
        yield mode
