"""How much arithmetic the language model does, and how much the machine can."""

import torch
from torch import Tensor, nn

from physicsformer.adapter.language.last_layer import feed_forward
from physicsformer.adapter.language.model import LanguageModel
from physicsformer.pipeline.bench.timing import timed

MATRIX, PRODUCTS = 2048, 4


def matrix_rate(device: torch.device, dtype: torch.dtype) -> float:
    """GFLOP/s on large square products."""
    matrix = torch.randn(MATRIX, MATRIX, device=device, dtype=dtype)
    timed(lambda: matrix @ matrix)
    return PRODUCTS * 2 * MATRIX**3 / timed(lambda: [matrix @ matrix for _ in range(PRODUCTS)])[0] / 1e9


def operations(language: LanguageModel, visible: Tensor, places: int, backward: bool = False) -> int:
    """Multiplications and additions on the tokens that are not padding, of which `visible` has a row each.

    The last feed-forward layer is computed at `places` tokens only. Going backward, each product is done again for its
    input's gradient, and once more for its weight's if that is trained.
    """

    def products(module: nn.Module | None) -> int:
        layers = [layer for layer in (module.modules() if module else ()) if not isinstance(layer, nn.Embedding)]
        matrices = [weight for layer in layers for weight in layer.parameters(recurse=False) if weight.ndim == 2]
        return sum(weight.numel() * (1 + backward * (1 + weight.requires_grad)) for weight in matrices)

    shape, last = language.network.config, products(feed_forward(language.network))
    linear = len(visible) * (products(language.network.base_model) - last) + places * last
    attention = int(visible.sum()) * 2 * shape.hidden_size * shape.num_hidden_layers * (1 + 2 * backward)
    return 2 * (linear + attention)
