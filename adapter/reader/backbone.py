"""The pretrained layers under the reader: those of a BERT encoder, or of any causal language model."""

from typing import Any

import torch
import transformers
from torch import Tensor, nn

from physicsformer.adapter.language import last_layer
from physicsformer.adapter.language.loading import Pretrained, commit_of, load_pretrained, quiet_hub
from physicsformer.core.errors import UserError, first_line

ENCODER = "bert"
FINAL_NORMS = ("ln_f", "norm", "norm_f", "final_layer_norm", "final_layernorm")


def load_backbone(name: str, revision: str, layers: int) -> Pretrained:
    """Its first `layers`. The later ones, and a final norm, mostly serve to predict the next token."""
    backbone = _load_encoder(name, revision) or load_pretrained(name, revision)
    depth, base = backbone.network.config.num_hidden_layers, backbone.network.base_model
    for module in list(base.modules()):
        if isinstance(module, nn.ModuleList) and len(module) == depth > layers:
            del module[layers:]
            break
    for norm in FINAL_NORMS:
        if hasattr(base, norm):
            setattr(base, norm, nn.Identity())
    last_layer.allow_skipping(backbone.network)
    return backbone


def is_encoder(config: Any) -> bool:
    return config.model_type == ENCODER


def prefix_mask(written: Tensor, dtype: torch.dtype) -> Tensor:
    """[B, 1, L, L], to be added: each token sees the question, and a `written` [B, L] one also those before it."""
    places = torch.arange(written.shape[1], device=written.device)
    hidden = written[:, None, None, :] & (places > places[:, None])
    return hidden.to(dtype) * torch.finfo(dtype).min


def _load_encoder(name: str, revision: str) -> Pretrained | None:
    """None for another family. It is loaded as a decoder, so that it keeps a cache while it writes."""
    with quiet_hub():
        try:
            source: dict[str, Any] = {"revision": commit_of(name, revision), "trust_remote_code": False}
            if transformers.PreTrainedConfig.get_config_dict(name, **source)[0].get("model_type") != ENCODER:
                return None
            tokenizer = transformers.BertTokenizer.from_pretrained(name, **source)
            network = transformers.BertModel.from_pretrained(
                name, is_decoder=True, dtype=torch.float32, use_safetensors=True, **source
            )
        except (OSError, ValueError) as error:
            remedy = "check its name, and that the Hugging Face Hub can be reached"
            raise UserError(f"cannot load the language model {name}: {remedy} ({first_line(error)})") from error
    network.pooler = None
    return Pretrained(tokenizer, network.requires_grad_(False).eval(), source["revision"])
