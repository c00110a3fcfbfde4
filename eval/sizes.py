"""A model's parameters, beside the paper's."""

from typing import Any

from torch import nn

from physicsformer.adapter.prefix_lm import PrefixLM

# The paper states the first, third and last; its adapter is what is left.
PAPER_MILLIONS = {"encoder": 50, "adapter": 39, "language model": 82, "all": 171}


def parameter_counts(model: PrefixLM[Any]) -> dict[str, tuple[float, float]]:
    """In millions: ours, and the paper's."""

    def count(module: nn.Module) -> float:
        return sum(weight.numel() for weight in module.parameters()) / 1e6

    encoder, language, everything = count(model.encoder), count(model.language), count(model)
    ours = encoder, everything - encoder - language, language, everything
    return {part: (own, theirs) for (part, theirs), own in zip(PAPER_MILLIONS.items(), ours, strict=True)}
