"""Language models that reply to a prompt: a local one, or one behind an OpenAI-compatible endpoint."""

import hashlib
import json
import logging
import os
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import torch

from physicsformer.adapter.language.model import LanguageConfig, LanguageModel
from physicsformer.adapter.pooled.prompts import end_of_text
from physicsformer.core.errors import UserError
from physicsformer.core.files import Format
from physicsformer.core.progress import progress
from physicsformer.training.devices import Device, find_device
from physicsformer.training.precision import Precision

log = logging.getLogger(__name__)

ChatModel = Callable[[str], str]

REPLY = Format("physicsformer-reply", 1)
REPLY_TOKENS = 16
RETRIES = 6  # the client waits between them, as long as a rate limit asks


def local(name: str, precision: Precision, device: Device = None) -> ChatModel:
    """Greedy, through the model's chat template if it has one. It loads when the first reply is wanted."""

    @cache
    def load() -> LanguageModel:
        return LanguageModel(LanguageConfig(name=name)).to(
            find_device(device), torch.bfloat16 if precision == "bf16" else None
        )

    def reply(prompt: str) -> str:
        tokenizer, network = load().tokenizer, load().network
        if tokenizer.chat_template:
            inputs = tokenizer.apply_chat_template(
                [{"role": "user", "content": prompt}],
                add_generation_prompt=True,
                enable_thinking=False,
                return_tensors="pt",
            )
        else:
            inputs = tokenizer(f"{prompt}\nAnswer:", return_tensors="pt")
        length, limit = inputs["input_ids"].shape[1], getattr(network.config, "max_position_embeddings", 2**31)
        if length + REPLY_TOKENS > limit:
            raise UserError(f"{name}: a prompt takes {length} tokens, and with a reply is over its limit of {limit}")
        options = {"max_new_tokens": REPLY_TOKENS, "do_sample": False, "pad_token_id": end_of_text(load())}
        return tokenizer.decode(
            network.generate(**inputs.to(network.device), **options)[0, length:], skip_special_tokens=True
        )

    return reply


def hosted(name: str, url: str) -> ChatModel:
    """The key comes from OPENAI_API_KEY. A server's own words may repeat it, so they are never shown."""
    import openai

    if urlsplit(url).scheme not in ("http", "https") or "@" in url or "?" in url:
        raise UserError("--endpoint takes a plain http or https URL; a key belongs in OPENAI_API_KEY")
    client = openai.OpenAI(base_url=url, api_key=os.environ.get("OPENAI_API_KEY") or "none", max_retries=RETRIES)

    greedy: dict[str, Any] = {"temperature": 0}

    def complete(prompt: str) -> Any:
        try:
            return client.chat.completions.create(model=name, messages=[{"role": "user", "content": prompt}], **greedy)
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            if not greedy or "temperature" not in error.response.text.lower():
                raise
            log.warning("warning: %s takes no temperature, so its replies are sampled as it sees fit", name)
            greedy.clear()
            return complete(prompt)

    def reply(prompt: str) -> str:
        try:
            answer = complete(prompt)
            text = answer.choices[0].message.content if answer.choices else None
        except openai.APIStatusError as error:
            cause = f"status {error.status_code}, {type(error).__name__}"
            raise UserError(f"{url}: refused a request for {name} ({cause}); the replies so far are kept") from None
        except (openai.APIError, AttributeError) as error:
            raise UserError(
                f"{url}: gave no chat completion ({type(error).__name__}); the replies so far are kept"
            ) from None
        return (text or "").replace(os.environ.get("OPENAI_API_KEY") or "\0", "[key]")

    return reply


def cached_replies(chat_model: ChatModel, identity: Sequence[str], prompts: Sequence[str], folder: Path) -> list[str]:
    """Each reply is kept as it comes, under a digest of its prompt and of whom it was put to."""
    replies = []
    for prompt in progress(prompts, "ask", unit="question"):
        file = folder / f"{hashlib.sha256(json.dumps([*identity, prompt]).encode()).hexdigest()}.json"
        if not file.exists():
            REPLY.write(file, {"reply": chat_model(prompt)})
        replies.append(str(REPLY.read(file).get("reply", "")))
    return replies
