"""The reader's network: a language model's first layers, and a head that writes a query a word at a time.

Each word of a query is a keyword, which the head scores, or a word of the question, which it points at. So the
language model's vocabulary is never scored, and any name or number can be copied. The head also tags each word of the
question with what it says.

Shapes: B sequences, L tokens, S words of a query, K keywords, D width.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from physicsformer.adapter.language import last_layer
from physicsformer.adapter.language.loading import Pretrained
from physicsformer.adapter.reader.backbone import is_encoder, prefix_mask
from physicsformer.adapter.reader.spelling import Speller
from physicsformer.query.language.cursor import END
from physicsformer.query.language.words import LETTERS
from physicsformer.query.names.vocabulary import split

POINTER_WIDTH = 96
CACHE_NAMES = ("cache", "past_key_values")  # transformers has renamed it

# A word's first two tags: no query can hold what it says; it opens a second question. One for each keyword follows.
STRAY, OPENS, SAYS = 0, 1, 2
# An encoder's tokenizer has no capitals, and cuts numbers into pieces. It is given these in their place.
STAND_INS = dict(zip(LETTERS, ("alice", "ben", "carl", "dave", "emma", "fred", "wall", "goal", "fence"), strict=True))
ANY_NUMBER, OWN_NUMBERS = "7", ("0", "1", "2", "3", "1/2", "100")


@dataclass(frozen=True)
class Tokens:
    ids: list[int]  # in the language model's vocabulary
    keywords: list[int]  # 1 + each token's index among the keywords; 0 for other tokens
    words: list[str]  # the word that each token ends, or ""

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(self.ids + other.ids, self.keywords + other.keywords, self.words + other.words)


class Pass(NamedTuple):
    states: Tensor  # [B, S, D]: the last layer, where it was wanted
    tokens: Tensor  # [B, L, D]: the layer before it, at which words are pointed and tagged
    cache: dict[str, Any]  # as options for the next pass


class Head(nn.Module):
    def __init__(self, keywords: int, width: int, tags: bool) -> None:
        super().__init__()
        self.inputs = nn.Embedding(1 + keywords, width, padding_idx=0)  # added to the language model's own
        self.keyword = _read_out(width, keywords)
        self.pointer = _read_out(width, POINTER_WIDTH)
        self.key = _read_out(width, POINTER_WIDTH, bias=False)
        self.tags = _read_out(width, SAYS + keywords) if tags else None
        self.written = nn.Parameter(torch.zeros(width)) if tags else None  # added to the query's tokens
        nn.init.zeros_(self.inputs.weight)
        if self.tags:
            nn.init.constant_(self.tags[1].get_parameter("bias"), -6.0)  # few words have any one tag

    def forward(self, states: Tensor, keys: Tensor, copyable: Tensor) -> Tensor:
        """Log-probabilities [B, S, K + L] of each keyword, and of each word of the question."""
        copies = self.pointer(states) @ keys.mT / POINTER_WIDTH
        scores = torch.cat([self.keyword(states), copies.masked_fill(~copyable[:, None], -torch.inf)], dim=-1)
        return scores.float().log_softmax(dim=-1)


class QueryWriter(nn.Module):
    def __init__(self, backbone: Pretrained, keywords: Sequence[str], spellings: Sequence[str], tags: bool) -> None:
        super().__init__()
        self.tokenizer, self.network = backbone.tokenizer, backbone.network
        self.two_way = is_encoder(self.network.config)
        self.keywords, self.speller = list(keywords), Speller(spellings)
        self.index = {word: k for k, word in enumerate(keywords)}
        self.head = Head(len(keywords), self.network.get_input_embeddings().embedding_dim, tags)
        self._ids = lru_cache(maxsize=2**16)(self._tokenize)
        # A causal model's first token is a sink for attention and is poorly read, so a full stop comes first.
        marks = self.tokenizer("")["input_ids"] if self.two_way else [self._ids(mark)[0] for mark in ".:"]
        self._opening, self._closing = Tokens(marks[:1], [0], [""]), Tokens(marks[1:], [1 + self.index[END]], [""])

    def _tokenize(self, text: str) -> list[int]:
        if self.two_way:
            word = text.strip()
            text = ANY_NUMBER if word[-1].isdigit() and word not in OWN_NUMBERS else STAND_INS.get(word, word)
        ids = self.tokenizer(text, add_special_tokens=False, split_special_tokens=True)["input_ids"]
        return ids or [self.tokenizer.unk_token_id]

    def question(self, text: str) -> Tokens:
        ids, keywords, words = [], [], []
        for word in split(text.rstrip(" ?.!")):
            own = self._ids(f" {word}" if word[0].isalnum() else word)
            if len(own) > 1 and word.isalpha():  # a word that the language model lacks may be a slip
                own = self._ids(f" {self.speller.mended(word)}")
            ids += own
            keywords += [0] * (len(own) - 1) + [1 + self.index[word] if word in LETTERS else 0]
            words += [""] * (len(own) - 1) + [word]
        return self._opening + Tokens(ids, keywords, words) + self._closing

    def query(self, words: Sequence[str]) -> Tokens:
        """A token for each word, however many the tokenizer would make of it."""
        ids = [self._ids(f" {word}")[0] for word in words]
        return Tokens(ids, [1 + self.index.get(word, -1) for word in words], [""] * len(words))

    def forward(self, ids: Tensor, keywords: Tensor, written: Tensor, wanted: Tensor, **options: Any) -> Pass:
        """`written` [B, L] marks the query's tokens and any padding, and `wanted` [B, S] the places to read."""
        embedded = self.network.get_input_embeddings()(ids)
        added = self.head.inputs(keywords)
        if self.head.written is not None:
            added = added + written[..., None] * self.head.written
        if self.two_way and ids.shape[1] > 1:
            options["attention_mask"] = prefix_mask(written, embedded.dtype)
        flat = wanted + ids.shape[1] * torch.arange(len(ids), device=ids.device)[:, None]
        with last_layer.only_at(flat.unique()):
            inputs = embedded + added.to(embedded.dtype)
            out = self.network.base_model(inputs_embeds=inputs, output_hidden_states=True, **options)
        cache = {name: value for name, value in out.items() if name in CACHE_NAMES}
        return Pass(out.last_hidden_state.flatten(0, 1)[flat].float(), out.hidden_states[-2].float(), cache)

    def train(self, mode: bool = True) -> "QueryWriter":
        """Dropout stays off: no example is seen twice."""
        return super().train(False)


def _read_out(width: int, outputs: int, bias: bool = True) -> nn.Sequential:
    return nn.Sequential(nn.LayerNorm(width), nn.Linear(width, outputs, bias=bias))
