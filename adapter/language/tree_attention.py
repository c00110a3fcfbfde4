"""Attention over a long tree, where each token sees few of the others.

A CPU's kernel scores every pair of tokens and then masks. Here each block of tokens meets only the keys that it sees.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.overrides import TorchFunctionMode

BLOCK = 96
LONG = 3 * BLOCK  # tokens; below this, gathering the keys costs more than it saves


def in_blocks(visible: Tensor) -> AbstractContextManager[Any]:
    """Within it, masked attention skips what `visible` [B, L, L] hides. Only rounding changes."""
    return _InBlocks(visible) if visible.device.type == "cpu" and visible.shape[-1] > LONG else nullcontext()


class _InBlocks(TorchFunctionMode):
    def __init__(self, visible: Tensor) -> None:
        super().__init__()
        self.keys = [rows.any(dim=(0, 1)).nonzero()[:, 0] for rows in visible.split(BLOCK, dim=1)]

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = dict(kwargs or {})
        if func is not F.scaled_dot_product_attention or len(args) != 3 or kwargs.get("attn_mask") is None:
            return func(*args, **kwargs)
        (query, key, value), mask = args, kwargs.pop("attn_mask")
        blocks = zip(query.split(BLOCK, dim=-2), mask.split(BLOCK, dim=-2), self.keys, strict=True)
        return torch.cat(
            [
                func(rows, key.index_select(-2, seen), value.index_select(-2, seen), own[..., seen], **kwargs)
                for rows, own, seen in blocks
            ],
            dim=-2,
        )
