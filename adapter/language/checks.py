"""A trial of all that alignment asks of a language model, so that an unfit one is refused before any training."""

import torch

from physicsformer.adapter.language.loading import LanguageConfig
from physicsformer.adapter.language.model import LanguageModel
from physicsformer.adapter.language.tree_mask import TRUNK, visibility
from physicsformer.core.errors import UserError, first_line

BRANCHES = (TRUNK,) * 8 + (0,) * 300 + (1,) * 8  # the last lies further from the trunk than some layers can see


def load_checked(config: LanguageConfig) -> LanguageModel:
    """The trial leaves the weights as they were, since a fresh LoRA adds nothing."""
    language = LanguageModel(config)
    for need, meets in (("take a prefix of vectors", _reads_a_prefix), ("take a LoRA", _takes_a_lora)):
        try:
            cause = "" if meets(language) else "the result is not what it should be"
        except Exception as error:  # each family fails in its own way
            cause = first_line(error)[:200]
        if cause:
            raise UserError(f"the language model {config.name} cannot {need} ({cause}); choose another with --lm")
    return language


@torch.no_grad()
def _reads_a_prefix(language: LanguageModel) -> bool:
    """Whether a tree's last branch gets the logits that the model itself gives to that branch alone."""
    words, branches = language.typical_inputs(), torch.tensor([BRANCHES])
    inputs = (words[torch.arange(len(BRANCHES)) % len(words)] + words[-1])[None] / 2  # no word's own vector
    ours = language.logits(language(inputs, visibility(branches), torch.tensor([len(BRANCHES) - 1])))
    own = language.network(inputs_embeds=inputs[branches != 0][None], use_cache=False).logits[:, -1]
    return bool((ours - own).norm() < 1e-3 * own.norm())


def _takes_a_lora(language: LanguageModel) -> bool:
    with torch.random.fork_rng(devices=[]):
        lora = language.add_lora()
    visible = visibility(torch.full((1, 4), TRUNK))
    language.verdicts(language(language.typical_inputs()[None, -4:], visible, torch.tensor([3]))).sum().backward()
    learns = any(weight.grad is not None and weight.grad.any() for weight in lora.weights().values())
    lora.merge()
    return learns
