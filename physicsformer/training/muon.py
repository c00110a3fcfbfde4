"""PyTorch's Muon, kept in float32 on a CPU.

It orthogonalises each update in bfloat16, which a processor without those instructions does many times more slowly.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode


class Muon(torch.optim.Muon):
    def step(self, closure: Any = None) -> Any:
        with _Float32OnCpu():
            return super().step(closure)


class _Float32OnCpu(TorchFunctionMode):
    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is Tensor.bfloat16 and args[0].is_cpu:
            return args[0].clone()
        return func(*args, **(kwargs or {}))
