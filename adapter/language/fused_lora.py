"""A frozen linear layer and its LoRA as one operation.

Under autocast, peft's layer casts the frozen weights at every call, casts its input to and fro, and scales and adds in
passes of their own. On a CPU those take a third as long as the matrix products.
"""

from typing import Any

import torch
from torch import Tensor


class FusedForward:
    """Takes the place of the `forward` of one of peft's linear LoRA layers."""

    def __init__(self, layer: Any) -> None:
        [name] = layer.lora_A
        self.base, self.down, self.up = layer.base_layer, layer.lora_A[name], layer.lora_B[name]
        self.scale, self.transposed = layer.scaling[name], layer.fan_in_fan_out
        self.cast: dict[tuple[torch.device, torch.dtype], Tensor] = {}

    def __call__(self, x: Tensor) -> Tensor:
        kind = x.device.type
        mixed = torch.amp.is_autocast_available(kind) and torch.is_autocast_enabled(kind)
        dtype = torch.get_autocast_dtype(kind) if mixed else x.dtype
        if (x.device, dtype) not in self.cast:
            self.cast[x.device, dtype] = self.base.weight.detach().to(dtype)
        frozen = self.cast[x.device, dtype]
        down, up = self.down.weight.to(dtype), (self.scale * self.up.weight).to(dtype)
        y = _Product.apply(
            x.flatten(0, -2).to(dtype), frozen if self.transposed else frozen.T, self.base.bias, down, up
        )
        return y.unflatten(0, x.shape[:-1])


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, frozen: Tensor, bias: Tensor | None, down: Tensor, up: Tensor) -> Tensor:
        narrow = x @ down.T
        ctx.save_for_backward(x, frozen, down, up, narrow)
        y = narrow @ up.T if bias is None else torch.addmm(bias.to(x.dtype), narrow, up.T)
        return y.addmm_(x, frozen)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (x, frozen, down, up, narrow), [by_y] = ctx.saved_tensors, gradients
        by_narrow = by_y @ up
        return (by_narrow @ down).addmm_(by_y, frozen.T), None, None, by_narrow.T @ x, by_y.T @ narrow
