"""The language model: its words, its LoRA, and its states under a tree mask.

Shapes: B sequences, L tokens, D width.
"""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import huggingface_hub
import torch
import transformers
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from physicsformer.adapter.language.tree_mask import TRUNK, unpack, visibility
from physicsformer.core.config import Config
from physicsformer.core.errors import UserError, first_line
from physicsformer.training.precision import Precision, autocast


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
                revision = commit_of(config.name, config.revision)
                source: dict[str, Any] = {"revision": revision, "trust_remote_code": False}
                self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(config.name, **source)
                shape = transformers.AutoConfig.from_pretrained(config.name, **source)
                if getattr(shape, "activation_function", None) == "gelu_new":
                    shape.activation_function = "gelu_pytorch_tanh"  # the same function in one kernel, not eight
                self.network: Any = transformers.AutoModelForCausalLM.from_pretrained(
                    config.name, config=shape, dtype=torch.float32, use_safetensors=True, **source
                )
            except (OSError, ValueError) as error:
                remedy = "check that it names a causal language model, and that the Hugging Face Hub can be reached"
                raise UserError(
                    f"cannot load the language model {config.name}: {remedy} ({first_line(error)})"
                ) from error
        self.config = config.model_copy(update={"revision": revision})
        self.network.requires_grad_(False).eval()
        self.yes, self.no, self.cue = (ids[-1] for ids in self.tokenize(["yes", "no", "?"]))
        self.precision: Precision = "float32"
        self._lora: list[Any] = []  # peft's wrapper, kept out of the module tree because it holds `network` again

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
            return (self._packed if self.packs else self._unpacked)(inputs, visible, places).float()

    def verdicts(self, hidden: Tensor) -> Tensor:
        """The logit of "yes" less that of "no". No other logit is computed."""
        head = self.network.get_output_embeddings()
        bias = 0 if head.bias is None else head.bias[self.yes] - head.bias[self.no]
        return hidden @ (head.weight[self.yes] - head.weight[self.no]) + bias

    def logits(self, hidden: Tensor) -> Tensor:
        with autocast(hidden.device, self.precision):
            return self.network.get_output_embeddings()(hidden).float()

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
        # The mask is additive: transformers would add one of 0 and 1 to the scores, and so hide nothing.
        mask = torch.zeros_like(visible, dtype=inputs.dtype).masked_fill(~visible, torch.finfo(torch.bfloat16).min)
        positions = (visible.sum(dim=-1) - 1).clamp(
            max=getattr(self.network.config, "max_position_embeddings", 2**31) - 1
        )
        with self._last_layer_only_at(places):
            hidden = self.network.base_model(
                inputs_embeds=inputs, attention_mask=mask[:, None], position_ids=positions, use_cache=False
            ).last_hidden_state
        return hidden.flatten(0, 1)[places]

    @contextmanager
    def _last_layer_only_at(self, places: Tensor) -> Iterator[None]:
        """No token reads another after the last feed-forward layer, so it need not be computed for the rest."""
        shapes = []

        def gather(module: nn.Module, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
            shapes.append(inputs[0].shape)
            return (inputs[0].flatten(0, -2)[None, places],)

        def scatter(module: nn.Module, inputs: Any, output: Tensor) -> Tensor:
            return output.new_zeros(shapes[0]).flatten(0, -2).index_put((places,), output[0]).view(shapes[0])

        with ExitStack() as hooks:
            if self.feed_forward is not None:
                hooks.enter_context(self.feed_forward.register_forward_pre_hook(gather))
                hooks.enter_context(self.feed_forward.register_forward_hook(scatter))
            yield

    @property
    def feed_forward(self) -> nn.Module | None:
        """The last one, in the families where it is known to stand last."""
        base, family = self.network.base_model, self.network.config.model_type
        return base.h[-1].mlp if family == "gpt2" else base.layers[-1].mlp if family == "llama" else None

    def _unpacked(self, inputs: Tensor, visible: Tensor, places: Tensor) -> Tensor:
        sequences, at = unpack(inputs, visible, places)
        return self.network.base_model(inputs_embeds=sequences, use_cache=False).last_hidden_state[at]

    def add_lora(self) -> None:
        """On GPT-2, the paper's `c_attn` and `c_proj`; on other families, peft's choice, or else every linear layer."""
        import peft
        from peft.utils import TRANSFORMERS_MODELS_TO_LORA_TARGET_MODULES_MAPPING as usual_targets

        gpt2 = any(isinstance(module, Conv1D) for module in self.network.modules())
        targets: Any = ["c_attn", "c_proj"] if gpt2 else usual_targets.get(self.network.config.model_type, "all-linear")
        lora = peft.LoraConfig(
            r=self.config.lora_rank, lora_alpha=self.config.lora_alpha, target_modules=targets, fan_in_fan_out=gpt2
        )
        self._lora.append(peft.get_peft_model(self.network, lora))

    def lora_weights(self) -> Mapping[str, Tensor]:
        return {name: weight for name, weight in self.network.named_parameters() if "lora_" in name}

    def merge_lora(self) -> dict[str, Tensor]:
        """Fold the LoRA into the frozen weights, and return it: it is all that needs saving."""
        weights = {name: weight.detach().clone() for name, weight in self.lora_weights().items()}
        self.network = self._lora.pop().unload().requires_grad_(False)
        self.fold_in(weights)
        return weights

    def fold_in(self, lora: Mapping[str, Tensor]) -> None:
        """Without peft, whose import would take longer than answering a question."""
        for name, down in lora.items():
            if ".lora_A." in name:
                layer = self.network.get_submodule(name.partition(".lora_A.")[0])
                change = lora[name.replace("lora_A", "lora_B")] @ down * (self.config.lora_alpha / len(down))
                layer.weight.detach().add_(change.T if isinstance(layer, Conv1D) else change)


def commit_of(name: str, revision: str) -> str:
    if Path(name).is_dir():
        return revision
    return Path(transformers.utils.cached_file(name, "config.json", revision=revision) or "").parent.name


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
