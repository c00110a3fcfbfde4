"""The paper's six models, at its sizes. Each reads a frame as one vector, and writes all the future at once.

Shapes: B batch, T frames, N slots, F numbers of a block, D width.
"""

from itertools import pairwise
from typing import Any, Literal

import torch
import transformers
from torch import Tensor, nn

from physicsformer.physlang.words import Words
from physicsformer.physlang.world import CONTEXT, HORIZON, MOST_BLOCKS

DROPOUT, LAYERS, HEADS = 0.2, 2, 4
RECURRENT_WIDTH, WIDTH = 256, 128


def decoder(*widths: int, features: int) -> nn.Sequential:
    """[B, widths[0]] to a future [B, HORIZON, N, F]."""
    hidden = [part for pair in pairwise(widths) for part in (nn.Linear(*pair), nn.ReLU(), nn.Dropout(DROPOUT))]
    last = nn.Linear(widths[-1], HORIZON * MOST_BLOCKS * features)
    return nn.Sequential(*hidden, last, nn.Unflatten(1, (HORIZON, MOST_BLOCKS, features)))


class MLP(nn.Module):
    """It is told nothing."""

    def __init__(self, features: int, word_width: int) -> None:
        super().__init__()
        self.decode = decoder(CONTEXT * MOST_BLOCKS * features, 256, 512, 256, features=features)

    def forward(self, context: Tensor, words: Words) -> Tensor:
        return self.decode(context.flatten(1))


class Recurrent(nn.Module):
    """The sentence stands beside every frame. The LSTM runs both ways."""

    def __init__(self, kind: Literal["gru", "lstm"], features: int, word_width: int) -> None:
        super().__init__()
        cell, self.ways = (nn.GRU, 1) if kind == "gru" else (nn.LSTM, 2)
        inputs = MOST_BLOCKS * features + word_width
        self.run = cell(inputs, RECURRENT_WIDTH, LAYERS, batch_first=True, dropout=DROPOUT, bidirectional=self.ways > 1)
        self.decode = decoder(self.ways * RECURRENT_WIDTH, 512, features=features)

    def forward(self, context: Tensor, words: Words) -> Tensor:
        told = words.sentence[:, None].expand(-1, context.shape[1], -1)
        _, final = self.run(torch.cat([context.flatten(2), told], dim=-1))
        hidden = final[0] if isinstance(final, tuple) else final  # an LSTM also returns its cells
        return self.decode(hidden[-self.ways :].transpose(0, 1).flatten(1))


class Transformer(nn.Module):
    """Frames attend to each other, and then to the sentence."""

    def __init__(self, features: int, word_width: int) -> None:
        super().__init__()
        self.embed, self.read = nn.Linear(MOST_BLOCKS * features, WIDTH), nn.Linear(word_width, WIDTH)
        self.places = nn.Parameter(0.02 * torch.randn(CONTEXT, WIDTH))
        self.layers = nn.ModuleList(
            nn.TransformerDecoderLayer(WIDTH, HEADS, 5 * WIDTH, DROPOUT, batch_first=True) for _ in range(LAYERS)
        )
        self.decode = decoder(WIDTH, 512, features=features)

    def forward(self, context: Tensor, words: Words) -> Tensor:
        x, told = self.embed(context.flatten(2)) + self.places, self.read(words.sentence)[:, None]
        for layer in self.layers:
            x = layer(x, told)
        return self.decode(x[:, -1])


class Mamba(nn.Module):
    """In each layer, a gate mixes a Mamba block with attention to the sentence."""

    def __init__(self, version: Literal[1, 2], features: int, word_width: int) -> None:
        super().__init__()
        self.embed, self.read = nn.Linear(MOST_BLOCKS * features, WIDTH), nn.Linear(word_width, WIDTH)
        self.blocks = nn.ModuleList(_mamba_block(version) for _ in range(LAYERS))
        self.attend = nn.ModuleList(nn.MultiheadAttention(WIDTH, HEADS, batch_first=True) for _ in range(LAYERS))
        self.gates = nn.ModuleList(nn.Linear(2 * WIDTH, WIDTH) for _ in range(LAYERS))
        self.dropout, self.decode = nn.Dropout(DROPOUT), decoder(WIDTH, 256, features=features)

    def forward(self, context: Tensor, words: Words) -> Tensor:
        x, told = self.embed(context.flatten(2)), self.read(words.sentence)[:, None]
        for block, attend, gate in zip(self.blocks, self.attend, self.gates, strict=True):
            scanned, heard = block(inputs_embeds=x).last_hidden_state, attend(x, told, told, need_weights=False)[0]
            x = self.dropout(scanned.lerp(heard, gate(torch.cat([scanned, heard], dim=-1)).sigmoid()))
        return self.decode(x[:, -1])


def _mamba_block(version: Literal[1, 2]) -> nn.Module:
    """One layer of transformers' model, with its own start and norms. Its table of tokens goes unused."""
    shape: dict[str, Any] = {
        "vocab_size": 3,
        "hidden_size": WIDTH,
        "num_hidden_layers": 1,
        "conv_kernel": 4,
        "expand": 2,
    }
    if version == 1:
        return transformers.MambaModel(transformers.MambaConfig(**shape, state_size=16, use_cache=False))
    heads: dict[str, Any] = {"num_heads": HEADS, "head_dim": 2 * WIDTH // HEADS, "n_groups": 1}
    return transformers.Mamba2Model(
        transformers.Mamba2Config(**shape, **heads, state_size=64, chunk_size=CONTEXT, use_cache=False)
    )
