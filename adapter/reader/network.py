"""The reader's network: the first layers of the language model, and a head that writes a query a word at a time.

Each word of a query is a keyword, which the head scores, or a word of the question, which it points at. So the
language model's vocabulary is never scored, and any name or number can be copied.

Shapes: B sequences, L tokens, S words of a query, K keywords, D width.
"""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor, nn

from physicsformer.adapter.language import last_layer
from physicsformer.adapter.language.loading import Pretrained
from physicsformer.adapter.reader.spelling import mended
from physicsformer.query.language.parser import END
from physicsformer.query.language.syntax import LETTERS
from physicsformer.query.names.vocabulary import split

POINTER_WIDTH = 96
CACHE_NAMES = ("cache", "past_key_values")  # transformers has renamed it
FINAL_NORMS = ("ln_f", "norm", "norm_f", "final_layer_norm", "final_layernorm")


@dataclass(frozen=True)
class Tokens:
    ids: list[int]  # in the language model's vocabulary
    keywords: list[int]  # 1 + each token's index among the keywords; 0 for other tokens
    words: list[str]  # the word that each token ends, or ""

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(self.ids + other.ids, self.keywords + other.keywords, self.words + other.words)


class Head(nn.Module):
    def __init__(self, keywords: int, width: int) -> None:
        super().__init__()
        self.inputs = nn.Embedding(1 + keywords, width, padding_idx=0)  # added to the language model's own
        self.keyword = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, keywords))
        self.pointer = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, POINTER_WIDTH))
        self.key = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, POINTER_WIDTH, bias=False))
        nn.init.zeros_(self.inputs.weight)

    def forward(self, states: Tensor, keys: Tensor, copyable: Tensor) -> Tensor:
        """Log-probabilities [B, S, K + L] of each keyword, and of each word of the question."""
        copies = self.pointer(states) @ keys.mT / POINTER_WIDTH
        scores = torch.cat([self.keyword(states), copies.masked_fill(~copyable[:, None], -torch.inf)], dim=-1)
        return scores.float().log_softmax(dim=-1)


class QueryWriter(nn.Module):
    """`language` is cut to its first `layers` in place; pass `spare(language)` if it is needed afterwards."""

    def __init__(self, language: Pretrained, layers: int, keywords: Sequence[str]) -> None:
        super().__init__()
        self.tokenizer, self.network = language.tokenizer, language.network
        _keep_first(self.network, layers)
        last_layer.allow_skipping(self.network)
        self.keywords = list(keywords)
        self.index = {word: k for k, word in enumerate(keywords)}
        self.head = Head(len(keywords), self.network.get_input_embeddings().embedding_dim)
        self._ids = lru_cache(maxsize=2**16)(self._tokenize)

    def _tokenize(self, text: str) -> list[int]:
        return self.tokenizer(text, add_special_tokens=False, split_special_tokens=True)["input_ids"]

    def question(self, text: str) -> Tokens:
        """A full stop comes first, since a transformer's first token is a sink for attention and is poorly read.

        The last token, which is marked as END, stands between the question and its query.
        """
        tokens = Tokens(self._ids(".")[:1], [0], [""])
        for word in split(text.rstrip(" ?.!")):
            ids = self._ids(f" {word}" if word[0].isalnum() else word)
            if len(ids) > 1 and word.isalpha():  # a word that the language model lacks may be a slip
                ids = self._ids(f" {mended(word)}")
            before = len(ids) - 1
            letter = 1 + self.index[word] if word in LETTERS and word in self.index else 0
            tokens += Tokens(ids, [0] * before + [letter], [""] * before + [word])
        return tokens + Tokens(self._ids(":")[:1], [1 + self.index[END]], [""])

    def query(self, words: Sequence[str]) -> Tokens:
        """A token for each word, however many the tokenizer would make of it."""
        ids = [self._ids(f" {word}")[0] for word in words]
        return Tokens(ids, [1 + self.index.get(word, -1) for word in words], [""] * len(words))

    def forward(self, ids: Tensor, keywords: Tensor, wanted: Tensor, **options: Any) -> tuple[Tensor, Tensor, Any]:
        """The last layer [B, S, D] at the places `wanted` [B, S], each token's key, and the cache as options."""
        inputs = self.network.get_input_embeddings()(ids) + self.head.inputs(keywords)
        flat = wanted + ids.shape[1] * torch.arange(len(ids), device=ids.device)[:, None]
        with last_layer.only_at(flat.unique()):
            out = self.network.base_model(inputs_embeds=inputs, output_hidden_states=True, **options)
        keys = self.head.key(out.hidden_states[-2])
        memory = {name: value for name, value in out.items() if name in CACHE_NAMES}
        return out.last_hidden_state.flatten(0, 1)[flat], keys, memory

    def unshare(self, layers: Iterable[str]) -> None:
        """Give these layers weights of their own, so that a LoRA can be folded into them."""
        for name in layers:
            layer = self.network.get_submodule(name)
            layer.weight = nn.Parameter(layer.weight.clone(), requires_grad=False)

    def train(self, mode: bool = True) -> "QueryWriter":
        """Dropout stays off: no example is seen twice."""
        return super().train(False)


def spare(language: Pretrained) -> Pretrained:
    """A copy whose layers can be changed. It shares the frozen weights, so it takes no memory."""
    weights = {id(weight): weight for weight in language.network.parameters()}
    return language._replace(network=copy.deepcopy(language.network, weights))


def _keep_first(network: Any, layers: int) -> None:
    """The later layers, and the final norm, mostly serve to predict the next token."""
    depth = network.config.num_hidden_layers
    for module in list(network.base_model.modules()):
        if isinstance(module, nn.ModuleList) and len(module) == depth > layers:
            del module[layers:]
            break
    for name in FINAL_NORMS:
        if hasattr(network.base_model, name):
            setattr(network.base_model, name, nn.Identity())
