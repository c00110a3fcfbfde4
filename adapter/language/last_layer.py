"""No token reads another after the last feed-forward layer, so it is computed only for the tokens that are read.

The hooks stay on the layer, and each thread tells them its own tokens.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from torch import Tensor, nn


@dataclass
class _Wanted:
    places: Tensor  # flat indices into [B, L]
    shape: tuple[int, ...] = ()  # of the layer's whole input


_wanted: ContextVar[_Wanted | None] = ContextVar("wanted", default=None)


def feed_forward(network: Any) -> nn.Module | None:
    """The last one, in the families where it is known to stand last."""
    base, family = network.base_model, network.config.model_type
    return base.h[-1].mlp if family == "gpt2" else base.layers[-1].mlp if family == "llama" else None


def allow_skipping(network: Any) -> None:
    if (layer := feed_forward(network)) is not None:
        layer.register_forward_pre_hook(_gather)
        layer.register_forward_hook(_scatter)


@contextmanager
def only_at(places: Tensor) -> Iterator[None]:
    before = _wanted.set(_Wanted(places))
    try:
        yield
    finally:
        _wanted.reset(before)


def _gather(layer: nn.Module, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    if (wanted := _wanted.get()) is None:
        return inputs
    wanted.shape = inputs[0].shape
    return (inputs[0].flatten(0, -2)[None, wanted.places],)


def _scatter(layer: nn.Module, inputs: Any, output: Tensor) -> Tensor:
    if (wanted := _wanted.get()) is None:
        return output
    return output.new_zeros(wanted.shape).flatten(0, -2).index_put((wanted.places,), output[0]).view(wanted.shape)
