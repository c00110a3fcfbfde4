"""The trunk's building blocks.

Shapes: B batch, T frames, N objects, D width, H heads, K width of a head, P width of a pair token.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

MASK_VALUE = -1e9  # added to an attention score to hide a key; finite, so that a padded row is not NaN


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.SiLU(), nn.Linear(hidden, outputs))


def rope(x: Tensor) -> Tensor:
    """Rotate `x` [..., T, K] by its place along T, so that a dot product depends on how far apart two frames are."""
    frames, half = x.shape[-2], x.shape[-1] // 2
    angles = torch.arange(frames, device=x.device)[:, None] * 10_000 ** (-torch.arange(half, device=x.device) / half)
    cos, sin = angles.cos().to(x.dtype), angles.sin().to(x.dtype)
    first, second = x.chunk(2, dim=-1)
    return torch.cat([first * cos - second * sin, first * sin + second * cos], dim=-1)


class SwiGLU(nn.Module):
    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.up = nn.Linear(width, 2 * hidden, bias=False)
        self.down = nn.Linear(hidden, width, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        gate, value = self.up(x).chunk(2, dim=-1)
        return self.down(F.silu(gate) * value)


class PhysicsAttention(nn.Module):
    """An object attends, in one softmax, to the objects of its frame and to its own earlier frames.

    The first are told apart by a bias from their pair's physics and the second by RoPE. Slots have no position,
    so the order of objects means nothing.
    """

    def __init__(self, width: int, heads: int, pair_width: int, biased: bool) -> None:
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(width, 3 * width, bias=False)
        self.bias = nn.Linear(pair_width, heads) if biased else None
        self.out = nn.Linear(width, width, bias=False)

    def forward(self, x: Tensor, pairs: Tensor, present: Tensor) -> Tensor:
        """`x` [B, T, N, D], `pairs` [B, T, N, N, P] and `present` [B, T, N] to [B, T, N, D]."""
        frames, objects = x.shape[1:3]
        q, k, v = self.qkv(x).unflatten(-1, (3, self.heads, -1)).permute(3, 0, 4, 1, 2, 5)  # each [B, H, T, N, K]
        absent = ~present[:, None]
        bias = (absent[..., None, :] * MASK_VALUE).to(q.dtype)
        if self.bias is not None:
            bias = bias + self.bias(pairs).tanh().movedim(-1, 1)
        if frames == 1:
            mask = bias[:, :, 0].contiguous()  # CUDA's fused kernel takes no other
            mixed = F.scaled_dot_product_attention(q[:, :, 0], k[:, :, 0], v[:, :, 0], mask)
            return self.out(mixed.transpose(1, 2).flatten(-2))[:, None]

        q = q * q.shape[-1] ** -0.5
        across = q @ k.mT + bias
        not_earlier = torch.ones(frames, frames, dtype=torch.bool, device=x.device).triu()
        back = rope(q.transpose(2, 3)) @ rope(k.transpose(2, 3)).mT
        back = back.masked_fill(not_earlier | absent.transpose(2, 3)[..., None, :], MASK_VALUE).transpose(2, 3)

        on_others, on_past = torch.cat([across, back], dim=-1).softmax(dim=-1).split([objects, frames], dim=-1)
        mixed = on_others @ v + (on_past.transpose(2, 3) @ v.transpose(2, 3)).transpose(2, 3)
        return self.out(mixed.movedim(1, 3).flatten(-2))


class Block(nn.Module):
    def __init__(self, width: int, heads: int, hidden: int, pair_width: int, dropout: float, biased: bool) -> None:
        super().__init__()
        self.attention_norm, self.attention = nn.RMSNorm(width), PhysicsAttention(width, heads, pair_width, biased)
        self.feed_norm, self.feed = nn.RMSNorm(width), SwiGLU(width, hidden)
        self.dropout = nn.Dropout(dropout)

    def forward(self, x: Tensor, pairs: Tensor, present: Tensor) -> Tensor:
        x = x + self.dropout(self.attention(self.attention_norm(x), pairs, present))
        return x + self.dropout(self.feed(self.feed_norm(x)))
