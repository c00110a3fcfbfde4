"""Muon (Jordan et al., 2024): momentum, and then each matrix's update made nearly orthogonal.

PyTorch's does that in bfloat16, which a processor without those instructions runs many times more slowly, and one
matrix at a time. This one takes the device's fastest precision, and all matrices of a shape at once.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from physicsformer.training.precision import has_bf16

MOMENTUM = 0.95
NEWTON_SCHULZ, ITERATIONS = (3.4445, -4.7750, 2.0315), 5
ADAMW_SIZE = 0.2  # the root mean square of a typical update of AdamW's, so that one rate serves both


class Muon(torch.optim.Optimizer):
    def __init__(self, params: Iterable[Any], lr: float, weight_decay: float) -> None:
        super().__init__(params, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        [group] = self.param_groups
        alike = defaultdict(list)
        for weight in group["params"]:
            if weight.grad is not None:
                alike[weight.shape].append(weight)
        for shape, weights in alike.items():
            updates = orthogonalize(torch.stack([self._with_momentum(weight) for weight in weights]))
            for weight, update in zip(weights, updates, strict=True):
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.add_(update, alpha=-group["lr"] * ADAMW_SIZE * max(shape) ** 0.5)

    def _with_momentum(self, weight: Any) -> Tensor:
        """Nesterov's."""
        momentum = self.state[weight].setdefault("momentum_buffer", torch.zeros_like(weight))
        return weight.grad.lerp(momentum.lerp_(weight.grad, 1 - MOMENTUM), MOMENTUM)


def orthogonalize(matrices: Tensor) -> Tensor:
    """[B, m, n] with their singular values brought near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalize(matrices.mT).mT
    a, b, c = NEWTON_SCHULZ
    x = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    x = x.to(torch.bfloat16 if has_bf16(x.device) else x.dtype)
    for _ in range(ITERATIONS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
