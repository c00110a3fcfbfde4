"""Fetching a causal language model and its tokenizer, from the Hugging Face Hub or a folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import huggingface_hub
import torch
import transformers
from pydantic import Field, PositiveInt

from physicsformer.core.config import Config
from physicsformer.core.errors import UserError, first_line


class LanguageConfig(Config):
    name: str = Field(default="distilbert/distilgpt2", min_length=1)  # on the Hugging Face Hub, or a folder
    revision: str = "main"  # a saved model records the commit that this stood for
    lora_rank: PositiveInt = 8
    lora_alpha: PositiveInt = 16
    lora_everywhere: bool = False  # on every linear layer, and not only the family's usual ones
    pretrained: bool = True  # False is a control: the same network, with random weights


class Pretrained(NamedTuple):
    tokenizer: Any
    network: Any  # frozen, in float32, on the CPU
    revision: str  # the commit that was loaded


def load_pretrained(name: str, revision: str = "main") -> Pretrained:
    """Only safetensors are read, and no code that comes with a model is run."""
    with quiet_hub():
        try:
            revision = commit_of(name, revision)
            source: dict[str, Any] = {"revision": revision, "trust_remote_code": False}
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, **source)
            shape = transformers.AutoConfig.from_pretrained(name, **source)
            if getattr(shape, "activation_function", None) == "gelu_new":
                shape.activation_function = "gelu_pytorch_tanh"  # the same function in one kernel, not eight
            network = transformers.AutoModelForCausalLM.from_pretrained(
                name, config=shape, dtype=torch.float32, use_safetensors=True, **source
            )
        except (OSError, ValueError) as error:
            remedy = "check that it names a causal language model, and that the Hugging Face Hub can be reached"
            raise UserError(f"cannot load the language model {name}: {remedy} ({first_line(error)})") from error
    return Pretrained(tokenizer, network.requires_grad_(False).eval(), revision)


def untrained(network: Any) -> Any:
    """Its like with random weights, which are the same each time."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        return transformers.AutoModelForCausalLM.from_config(network.config).requires_grad_(False).eval()


def commit_of(name: str, revision: str) -> str:
    if Path(name).is_dir():
        return revision
    try:
        return Path(transformers.utils.cached_file(name, "config.json", revision=revision) or "").parent.name
    except OSError:
        # Offline. A saved model fetches by commit, which leaves the cache no note of what `main` stood for.
        snapshots = Path(huggingface_hub.constants.HF_HUB_CACHE, f"models--{name.replace('/', '--')}", "snapshots")
        if revision != "main" or not (cached := list(snapshots.glob("*/config.json"))):
            raise
        return max(cached, key=lambda file: file.lstat().st_mtime).parent.name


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
