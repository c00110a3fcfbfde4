"""The paper's model: one pooled vector becomes 64 prefix tokens, and the language model writes out a choice.

Shapes: Q questions, L tokens, D the language model's width.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
import transformers
from accelerate.utils import send_to_device
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from physicsformer.adapter.language.model import LanguageModel
from physicsformer.adapter.language.tree_mask import visibility
from physicsformer.adapter.pooled.prompts import (
    Continuations,
    Prompt,
    end_of_text,
    matches,
    scoring_stream,
    stack_prompts,
    write_prompt,
)
from physicsformer.adapter.prefix_lm import (
    AdapterConfig,
    Judged,
    Judgement,
    Judging,
    PrefixLM,
    by_length,
)
from physicsformer.data.questions.question import Words
from physicsformer.inference.observation import Observed
from physicsformer.inference.worlds import in_like_groups
from physicsformer.model.encoder import PhysicsFormer
from physicsformer.training.precision import autocast

TEMPERATURE, TOP_P = 0.7, 0.9


class PooledLM(PrefixLM[Tensor]):
    scale: Tensor
    threshold: Tensor  # the mean token log-likelihood above which a choice counts as correct
    spread: Tensor  # of those log-likelihoods in training

    def __init__(self, encoder: PhysicsFormer, config: AdapterConfig, language: LanguageModel) -> None:
        super().__init__(encoder, config, language)
        hidden, tokens = config.pooled_width, max(config.pooled_tokens, 1) * language.embeddings.shape[1]
        self.projector = nn.Sequential(
            nn.Linear(encoder.config.trunk.width, hidden), nn.GELU(), nn.Linear(hidden, tokens)
        )
        self.register_buffer(
            "scale", 4 * language.typical_inputs().std()
        )  # a fresh projector then gives word-sized tokens
        self.register_buffer("threshold", torch.tensor(0.0))
        self.register_buffer("spread", torch.tensor(1.0))

    def encode(self, observed: Sequence[Observed]) -> list[Tensor]:
        """The trunk's tokens, averaged over objects and frames."""

        def pool(group: list[Observed]) -> list[Tensor]:
            length = max(len(scene.states) for scene in group)
            states = [F.pad(s.states, (0, 0, 0, 0, length - len(s.states), 0), value=torch.nan) for s in group]
            conditions = torch.stack([scene.conditions for scene in group])
            tokens = self.encoder.trunk(torch.stack(states).to(self.device), conditions.to(self.device))
            there = tokens.present[..., None]
            return list(((tokens.objects * there).sum(dim=(1, 2)) / there.sum(dim=(1, 2)).clamp(min=1)).cpu())

        return in_like_groups(pool, observed, self.device)

    def prefix(self, pooled: Tensor) -> Tensor:
        """[Q, 64, D]"""
        tokens = self.projector(pooled).unflatten(-1, (-1, self.language.embeddings.shape[1]))
        return self.scale * tokens[..., : self.config.pooled_tokens, :]

    def forward(self, prefix: Tensor, batch: Continuations) -> Tensor:
        """Each continuation's mean token log-likelihood."""
        each = self.token_likelihoods(prefix, batch)
        return each.new_zeros(len(batch.lengths)).index_add(0, batch.owners, each) / batch.lengths

    def token_likelihoods(self, prefix: Tensor, batch: Continuations, among: Tensor | None = None) -> Tensor:
        """Each target's log-likelihood, over the whole vocabulary or the sorted tokens `among`."""
        inputs = torch.cat([prefix, self.language.embed(batch.words)], dim=1)
        hidden = self.language(inputs, visibility(batch.prompt, batch.branch), batch.sources)
        logits = self.language.logits(hidden) if among is None else self.language.logits_of(hidden, among)
        targets = batch.targets if among is None else torch.searchsorted(among, batch.targets.contiguous())
        return -F.cross_entropy(logits, targets, reduction="none")

    def logits(self, encodings: Sequence[Tensor], questions: Sequence[Sequence[Words]]) -> Tensor:
        pooled, asked = _flat(encodings, questions)
        prompts = [write_prompt(self.language, words, scoring_stream(words), words.choices) for words in asked]
        return self._logits(self.prefix(pooled.to(self.device)), prompts)

    def prefixes(self, encodings: Sequence[Tensor], questions: Sequence[Sequence[Words]]) -> Tensor:
        pooled, asked = _flat(encodings, questions)
        each_choice = [q for q, words in enumerate(asked) for _ in words.choices]
        return self.prefix(pooled.to(self.device)).flatten(1)[each_choice]

    @torch.no_grad()
    def judge(
        self, encodings: Sequence[Tensor], questions: Sequence[Sequence[Words]], how: Judging = Judging()
    ) -> Judged:
        pooled, asked = _flat(encodings, questions)
        rngs = [scoring_stream(words) for words in asked]
        prompts = [write_prompt(self.language, w, rng, w.choices) for w, rng in zip(asked, rngs, strict=True)]
        judged: dict[int, list[Judgement]] = {}
        lengths = [self.config.pooled_tokens + len(prompt.words) for prompt in prompts]
        for members in by_length(lengths, self.device, tokens=4096 if how.scorer == "generate" else 768):
            prefix, own = (
                self.prefix(pooled[members].to(self.device)) * (not how.zero_prefix),
                [prompts[k] for k in members],
            )
            if how.scorer == "generate":
                for k, text in zip(members, self._generate(prefix, own, [rngs[k] for k in members]), strict=True):
                    judged[k] = [Judgement(float(hit), generated=text) for hit in matches(text, asked[k].choices)]
            else:
                chances = iter(self._logits(prefix, own).cpu().double().sigmoid().tolist())
                judged |= {k: [Judgement(round(next(chances), 6)) for _ in asked[k].choices] for k in members}
        in_order = (judged[k] for k in range(len(asked)))
        return [[next(in_order) for _ in scene] for scene in questions]

    def _logits(self, prefix: Tensor, prompts: Sequence[Prompt]) -> Tensor:
        batch = send_to_device(stack_prompts([[prompt] for prompt in prompts], prefix.shape[1]), self.device)
        return (self(prefix, batch) - self.threshold) / self.spread

    def _generate(self, prefix: Tensor, prompts: Sequence[Prompt], rngs: Sequence[np.random.Generator]) -> list[str]:
        language, end = self.language, end_of_text(self.language)
        rows = [
            torch.cat([tokens, language.embed(torch.tensor(prompt.words, device=self.device))])
            for tokens, prompt in zip(prefix, prompts, strict=True)
        ]
        real = [torch.ones(len(row), dtype=torch.long, device=self.device) for row in rows]
        limits = [max(map(len, prompt.continuations)) for prompt in prompts]
        with autocast(self.device, language.precision):
            written = language.network.generate(
                inputs_embeds=pad_sequence(rows, batch_first=True, padding_side="left"),
                attention_mask=pad_sequence(real, batch_first=True, padding_side="left"),
                generation_config=transformers.GenerationConfig(
                    max_new_tokens=max(limits), do_sample=False, eos_token_id=end, pad_token_id=end
                ),
                logits_processor=[_Sampler(rngs)],
            )
        kept = [ids[:limit] for ids, limit in zip(written.tolist(), limits, strict=True)]
        return [language.tokenizer.decode(ids[: [*ids, end].index(end)]).strip() for ids in kept]


class _Sampler(transformers.LogitsProcessor):
    """Nucleus sampling from each question's own stream. It leaves one token for greedy search to take."""

    def __init__(self, rngs: Sequence[np.random.Generator]) -> None:
        self.rngs, self.nucleus = rngs, transformers.TopPLogitsWarper(TOP_P)

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        below = self.nucleus(input_ids, scores / TEMPERATURE).cpu().double().softmax(dim=-1).cumsum(dim=-1)
        draws = below.new_tensor([[rng.random()] for rng in self.rngs]) * below[:, -1:]
        return torch.full_like(scores, -torch.inf).scatter(1, torch.searchsorted(below, draws).to(scores.device), 0)


def _flat(encodings: Sequence[Tensor], questions: Sequence[Sequence[Words]]) -> tuple[Tensor, list[Words]]:
    """Each question, and its scene's vector [Q, width]."""
    pooled = [vector for vector, asked in zip(encodings, questions, strict=True) for _ in asked]
    return torch.stack(pooled), [words for asked in questions for words in asked]
