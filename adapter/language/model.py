"""The language model as the prefix route uses it: its word embeddings, and its states under a tree mask.

Shapes: B sequences, L tokens, D width.
"""

import math
from contextlib import nullcontext
from functools import cached_property
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from physicsformer.adapter.language import last_layer, tree_attention
from physicsformer.adapter.language.loading import LanguageConfig, load_pretrained, untrained
from physicsformer.adapter.language.lora import Lora, linear_layers, usual_layers
from physicsformer.adapter.language.trace import AttentionRecorder, Trace
from physicsformer.adapter.language.tree_mask import TRUNK, unpack, visibility
from physicsformer.training.precision import Precision, autocast


class LanguageModel(nn.Module):
    def __init__(self, config: LanguageConfig) -> None:
        super().__init__()
        self.tokenizer, self.network, revision = load_pretrained(config.name, config.revision)
        if not config.pretrained:
            self.network = untrained(self.network)
        self.config = config.model_copy(update={"revision": revision})
        self.yes, self.no, self.cue = (ids[-1] for ids in self.tokenize(["yes", "no", "?"]))
        self.precision: Precision = "float32"
        last_layer.allow_skipping(self.network)

    @property
    def embed(self) -> nn.Embedding:
        """Some families scale a word's vector as they look it up."""
        return self.network.get_input_embeddings()

    @property
    def embeddings(self) -> Tensor:
        return self.embed.weight

    def typical_inputs(self) -> Tensor:
        """[n, D], for the size that prefix tokens should have."""
        return self.embed(torch.arange(min(len(self.embeddings), 4096), device=self.embeddings.device)).detach()

    def train(self, mode: bool = True) -> "LanguageModel":
        """Its dropout stays off, so that a frozen model gives one input one output."""
        return super().train(False)

    def tokenize(self, texts: list[str]) -> list[list[int]]:
        """Each text alone, so that no token spans two; and in one case and spacing, so that a word is one token."""
        plain = [" " + " ".join(text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").split()) for text in texts]
        return self.tokenizer(plain, add_special_tokens=False, split_special_tokens=True)["input_ids"]

    def forward(self, inputs: Tensor, visible: Tensor, places: Tensor) -> Tensor:
        """The last layer at the flat indices `places`, when each of `inputs` [B, L, D] sees only its own branch."""
        with autocast(inputs.device, self.precision):
            packed = self.packs and inputs.shape[1] <= self.window
            return (self._packed if packed else self._unpacked)(inputs, visible, places).float()

    def trace(self, inputs: Tensor, visible: Tensor, positions: Tensor, places: Tensor) -> Trace:
        """As `forward`, at the given `positions` [B, L], and with what each layer computed on the way."""
        recorder = AttentionRecorder()
        with autocast(inputs.device, self.precision):
            states = self._run(inputs, visible, positions, places, recorder, output_hidden_states=True).hidden_states
        return Trace(states[-1].flatten(0, 1)[places].float(), states, recorder.calls, visible)

    def verdicts(self, hidden: Tensor) -> Tensor:
        """The logit of "yes" less that of "no". No other logit is computed."""
        both = self.logits_of(hidden, [self.yes, self.no])
        return both[..., 0] - both[..., 1]

    def logits_of(self, hidden: Tensor, words: Tensor | list[int]) -> Tensor:
        head = self.network.get_output_embeddings()
        return self._finished(F.linear(hidden, head.weight[words], None if head.bias is None else head.bias[words]))

    def logits(self, hidden: Tensor) -> Tensor:
        with autocast(hidden.device, self.precision):
            return self._finished(self.network.get_output_embeddings()(hidden).float())

    def _finished(self, logits: Tensor) -> Tensor:
        """What some families do after their output head: Cohere and Falcon-H1 multiply, Granite divides, Gemma caps."""
        times = self._setting("logit_scale", "lm_head_multiplier") or 1
        over, cap = self._setting("logits_scaling") or 1, self._setting("final_logit_softcapping")
        logits = logits if times == over else logits * (times / over)
        return cap * (logits / cap).tanh() if cap else logits

    @cached_property
    def window(self) -> float:
        """How far back a local layer looks. It counts places and not positions, so a longer tree cannot be packed."""
        return self._setting("sliding_window", "window_size", "attention_chunk_size") or math.inf

    def _setting(self, *names: str) -> Any:
        """The first of these that the family's config has."""
        config = self.network.config.get_text_config()
        return next(filter(None, (getattr(config, name, None) for name in names)), None)

    @cached_property
    def packs(self) -> bool:
        """Whether this family obeys a tree mask and given positions. A recurrent one cannot, and others may not."""
        device = self.embeddings.device
        with torch.no_grad(), autocast(device, "float32"):
            inputs, last = self.typical_inputs()[None, -4:], torch.tensor([3], device=device)
            visible = visibility(torch.tensor([[TRUNK, 0, 0, 1]], device=device))
            try:
                packed = self._packed(inputs, visible, last)
            except (RuntimeError, TypeError, ValueError, IndexError):
                return False
            alone = self._unpacked(inputs, visible, last)
            return bool((packed - alone).norm() < 1e-4 * alone.norm())

    def _packed(self, inputs: Tensor, visible: Tensor, places: Tensor) -> Tensor:
        return self._run(inputs, visible, visible.sum(dim=-1) - 1, places).last_hidden_state.flatten(0, 1)[places]

    def _run(
        self, inputs: Tensor, visible: Tensor, positions: Tensor, places: Tensor, mode: Any = None, **more: bool
    ) -> Any:
        # The mask is additive: transformers would add one of 0 and 1 to the scores, and so hide nothing.
        mask = torch.zeros_like(visible, dtype=inputs.dtype).masked_fill(~visible, torch.finfo(torch.bfloat16).min)
        positions = positions.clamp(max=getattr(self.network.config, "max_position_embeddings", 2**31) - 1)
        with last_layer.only_at(places), tree_attention.in_blocks(visible), mode or nullcontext():
            return self.network.base_model(
                inputs_embeds=inputs, attention_mask=mask[:, None], position_ids=positions, use_cache=False, **more
            )

    def _unpacked(self, inputs: Tensor, visible: Tensor, places: Tensor) -> Tensor:
        sequences, at = unpack(inputs, visible, places)
        return self.network.base_model(inputs_embeds=sequences, use_cache=False).last_hidden_state[at]

    def add_lora(self, fused: bool = True, rank: int = 0) -> Lora:
        layers = linear_layers if self.config.lora_everywhere else usual_layers
        return Lora(self.network, rank or self.config.lora_rank, self.config.lora_alpha, layers(self.network), fused)
