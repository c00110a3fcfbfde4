"""LoRAs: trained with peft, saved as their two matrices, and folded into the frozen weights for answering."""

from collections.abc import Mapping, Sequence
from typing import Any

from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from physicsformer.adapter.language.fused_lora import FusedForward


class Lora:
    """A fresh LoRA on the layers `targets` of `network`, which is changed in place. Only the LoRA is trainable."""

    def __init__(self, network: Any, rank: int, alpha: int, targets: Sequence[str], fused: bool = True) -> None:
        import peft

        transposed = any(isinstance(module, Conv1D) for module in network.modules())
        config = peft.LoraConfig(r=rank, lora_alpha=alpha, target_modules=list(targets), fan_in_fan_out=transposed)
        self.network, self.alpha, self._wrapper = network, alpha, peft.get_peft_model(network, config)
        for layer in network.modules():
            if fused and isinstance(layer, peft.tuners.lora.Linear):
                vars(layer)["forward"] = FusedForward(layer)

    def weights(self) -> dict[str, Tensor]:
        return {name: weight for name, weight in self.network.named_parameters() if "lora_" in name}

    def merge(self) -> dict[str, Tensor]:
        """Fold it into the frozen weights, and return its own: they are all that needs saving, in half precision."""
        weights = {name: weight.detach().half() for name, weight in self.weights().items()}
        self._wrapper.unload().requires_grad_(False)
        fold_in(self.network, weights, self.alpha)
        return weights


def linear_layers(network: Any) -> list[str]:
    """Every linear layer but the output head, and Mamba's last projection, whose weights its kernels read directly."""
    head = network.get_output_embeddings()
    return [
        name
        for name, layer in network.named_modules()
        if isinstance(layer, nn.Linear | Conv1D) and layer is not head
        if not name.endswith(("mixer.out_proj", "mamba.out_proj"))
    ]


def usual_layers(network: Any) -> list[str]:
    """On GPT-2, the paper's `c_attn` and `c_proj`; on other families, peft's choice, or else every linear layer."""
    from peft.utils import TRANSFORMERS_MODELS_TO_LORA_TARGET_MODULES_MAPPING as usual

    if any(isinstance(module, Conv1D) for module in network.modules()):
        return ["c_attn", "c_proj"]
    return list(usual.get(network.config.model_type) or linear_layers(network))


def fold_in(network: nn.Module, weights: Mapping[str, Tensor], alpha: int) -> None:
    """Add a saved LoRA to `network`, without peft, whose import would take longer than answering a question."""
    for name, down in weights.items():
        if ".lora_A." in name:
            layer: Any = network.get_submodule(name.partition(".lora_A.")[0])
            up = weights[name.replace("lora_A", "lora_B")]
            change = (up.float() @ down.float() * (alpha / len(down))).to(layer.weight.device)
            layer.weight.detach().add_(change.T if isinstance(layer, Conv1D) else change)
