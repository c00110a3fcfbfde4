"""What the language model computed on its way to an answer: each layer's states, and where its heads looked.

Shapes: B sequences, L tokens, H heads, K the width of a head, P places.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.overrides import TorchFunctionMode


class AttentionCall(NamedTuple):
    queries: Tensor  # [B, H, L, K]
    keys: Tensor
    scale: float

    def scores(self, heads: Sequence[int], places: Tensor) -> Tensor:
        """[P, H, L], before the mask and the softmax."""
        queries, heads = self.queries, [head % self.queries.shape[1] for head in heads]
        keys = self.keys.repeat_interleave(
            queries.shape[1] // self.keys.shape[1], dim=1
        )  # where heads share their keys
        return (queries[:, heads].float() @ keys[:, heads].float().mT).transpose(1, 2).flatten(0, 1)[
            places
        ] * self.scale


class AttentionRecorder(TorchFunctionMode):
    """The fused kernel keeps no attention weights, so its inputs are kept, and the few rows wanted are worked out."""

    def __init__(self) -> None:
        super().__init__()
        self.calls: list[AttentionCall] = []

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func is not F.scaled_dot_product_attention:
            return func(*args, **kwargs)
        queries, keys, values = args
        self.calls.append(call := AttentionCall(queries, keys, kwargs.get("scale") or queries.shape[-1] ** -0.5))
        if not (queries.is_cpu and queries.requires_grad and queries.shape == keys.shape):
            return func(*args, **kwargs)
        # On short sequences, a CPU differentiates two plain products several times as fast as it does the kernel.
        return ((queries * call.scale) @ keys.mT).add_(kwargs["attn_mask"].to(queries.dtype)).softmax(dim=-1) @ values


class Trace(NamedTuple):
    """Places are flat indices into [B, L], and layers count from 0."""

    output: Tensor  # [P, D], the last layer at the places that were asked for
    states: Sequence[Tensor]  # [B, L, D], the input and then each layer's output
    calls: Sequence[AttentionCall]
    visible: Tensor  # [B, L, L]

    def state(self, layer: int, places: Tensor) -> Tensor:
        """[P, D], after `layer`."""
        return self.states[layer + 1].flatten(0, 1)[places].float()

    def attention(self, layer: int, heads: Sequence[int], places: Tensor) -> Tensor:
        """[P, H, L], the log of each head's attention from each place."""
        scores = self.calls[layer].scores(heads, places)
        return scores.masked_fill(~self.visible.flatten(0, 1)[places, None], torch.finfo().min).log_softmax(dim=-1)
