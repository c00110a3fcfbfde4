"""The language model: its words, its LoRA, and its yes/no logit."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import huggingface_hub
import torch
import transformers
from physicsformer.core.config import Config
from physicsformer.core.errors import UserError, first_line
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D


class LanguageConfig(Config):
    name: str = Field(default="distilbert/distilgpt2", min_length=1)  # on the Hugging Face Hub, or a folder
    revision: str = "main"  # a saved model records the commit that this stood for
    lora_rank: PositiveInt = 8
    lora_alpha: PositiveInt = 16


class LanguageModel(nn.Module):
    def __init__(self, config: LanguageConfig) -> None:
        super().__init__()
        with quiet_hub():
            try:
                revision = _commit(config)
                source: dict[str, Any] = {"revision": revision, "trust_remote_code": False}
                self.tokenizer = transformers.AutoTokenizer.from_pretrained(config.name, **source)
                self.network: Any = transformers.AutoModelForCausalLM.from_pretrained(
                    config.name, dtype=torch.float32, use_safetensors=True, **source
                )
            except (OSError, ValueError) as error:
                remedy = "check its name, and that the Hugging Face Hub can be reached"
                raise UserError(
                    f"cannot load the language model {config.name}: {remedy} ({first_line(error)})"
                ) from error
        self.config = config.model_copy(update={"revision": revision})
        self.network.requires_grad_(False).eval()
        self.yes, self.no, self.cue = (ids[-1] for ids in self.tokenize(["yes", "no", "?"]))
        self._lora: list[Any] = []  # peft's wrapper, kept out of the module tree because it holds `network` again

    @property
    def embeddings(self) -> Tensor:
        return self.network.get_input_embeddings().weight

    def train(self, mode: bool = True) -> "LanguageModel":
        """Its dropout stays off: a few hundred steps on fresh questions cannot overfit."""
        return super().train(False)

    def tokenize(self, texts: list[str]) -> list[list[int]]:
        """Each text alone, so that no token spans two; and in one case and spacing, so that a word is one token."""
        plain = [" " + " ".join(text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").split()) for text in texts]
        return self.tokenizer(plain, add_special_tokens=False, split_special_tokens=True)["input_ids"]

    def forward(self, inputs: Tensor, mask: Tensor, positions: Tensor, places: Tensor) -> Tensor:
        """The logit of "yes" less that of "no", at the flat indices `places`. No other logit is computed."""
        hidden = self.network.base_model(
            inputs_embeds=inputs, attention_mask=mask, position_ids=positions, use_cache=False
        ).last_hidden_state
        head = self.network.get_output_embeddings()
        bias = 0 if head.bias is None else head.bias[self.yes] - head.bias[self.no]
        return hidden.flatten(0, 1)[places] @ (head.weight[self.yes] - head.weight[self.no]) + bias

    def add_lora(self) -> None:
        """On GPT-2, the paper's `c_attn` and `c_proj`; on other families, peft's choice for them."""
        import peft

        gpt2 = any(isinstance(module, Conv1D) for module in self.network.modules())
        targets = ["c_attn", "c_proj"] if gpt2 else None
        lora = peft.LoraConfig(
            r=self.config.lora_rank, lora_alpha=self.config.lora_alpha, target_modules=targets, fan_in_fan_out=gpt2
        )
        self._lora.append(peft.get_peft_model(self.network, lora))

    def lora_weights(self) -> Mapping[str, Tensor]:
        return {name: weight for name, weight in self.network.named_parameters() if "lora_" in name}

    def merge_lora(self) -> dict[str, Tensor]:
        """Fold the LoRA into the frozen weights, and return it: it is all that needs saving."""
        weights = {name: weight.detach().clone() for name, weight in self.lora_weights().items()}
        self.network = self._lora.pop().merge_and_unload().requires_grad_(False)
        return weights


def _commit(config: LanguageConfig) -> str:
    if Path(config.name).is_dir():
        return config.revision
    return Path(transformers.utils.cached_file(config.name, "config.json", revision=config.revision) or "").parent.name


@contextmanager
def quiet_hub() -> Iterator[None]:
    """Hold back the libraries' retry notices and their bar for loading weights; a download keeps its bar."""
    hub, own = huggingface_hub.logging, transformers.logging
    level = hub.get_verbosity()
    hub.set_verbosity_error()
    hook = own.set_tqdm_hook(lambda bar, args, options: bar(*args, **options | {"disable": True}))
    try:
        yield
    finally:
        hub.set_verbosity(level)
        own.set_tqdm_hook(hook)
