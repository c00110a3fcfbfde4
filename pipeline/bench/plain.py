"""The baseline: transformers as it comes, with one sequence for each choice and logits for the whole vocabulary."""

import torch
import transformers
from torch import Tensor

from physicsformer.adapter.language.loading import quiet_hub
from physicsformer.adapter.language.lora import Lora
from physicsformer.adapter.language.model import LanguageModel
from physicsformer.adapter.language.trace import Trace
from physicsformer.adapter.language.tree_mask import unpack
from physicsformer.training.precision import autocast


class PlainLanguageModel(LanguageModel):
    def __init__(self, ours: LanguageModel) -> None:
        super().__init__(ours.config)
        with quiet_hub():
            self.network = transformers.AutoModelForCausalLM.from_pretrained(
                ours.config.name, revision=ours.config.revision, dtype=ours.embeddings.dtype, use_safetensors=True
            )
        self.network.load_state_dict(ours.network.state_dict())
        self.network.requires_grad_(False).eval().to(ours.embeddings.device)

    def forward(self, inputs: Tensor, visible: Tensor, places: Tensor) -> Tensor:
        sequences, at = unpack(inputs, visible, places)
        return self.network(inputs_embeds=sequences, use_cache=False).logits[at]

    def trace(self, inputs: Tensor, visible: Tensor, positions: Tensor, places: Tensor) -> Trace:
        """It keeps the mask and the positions that make the prefix a set, and nothing for the aids."""
        rows, seen = places[:, None] // inputs.shape[1], visible.flatten(0, 1)[places]
        own = seen.argsort(dim=1, descending=True, stable=True)[:, : int(seen.sum(dim=1).max())]
        hidden = ~visible[rows[..., None], own[..., None], own[:, None]]
        with autocast(inputs.device, self.precision):
            logits = self.network(
                inputs_embeds=inputs[rows, own],
                attention_mask=hidden[:, None] * torch.finfo(torch.bfloat16).min,
                position_ids=positions[rows, own],
                use_cache=False,
            ).logits
        return Trace(logits[torch.arange(len(places)), seen.sum(dim=1) - 1].float(), (), (), visible)

    def add_lora(self, fused: bool = False, rank: int = 0) -> Lora:
        return super().add_lora(fused, rank)

    def verdicts(self, hidden: Tensor) -> Tensor:
        return hidden[:, self.yes] - hidden[:, self.no]
