"""The baseline: transformers as it comes, with one sequence for each choice and logits for the whole vocabulary."""

import transformers
from torch import Tensor

from physicsformer.adapter.language.loading import quiet_hub
from physicsformer.adapter.language.model import LanguageModel
from physicsformer.adapter.language.tree_mask import unpack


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

    def verdicts(self, hidden: Tensor) -> Tensor:
        return hidden[:, self.yes] - hidden[:, self.no]
