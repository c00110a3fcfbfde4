"""The models by name, and those that users add from a file of their own."""

import hashlib
import re
import runpy
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import torch
from torch import nn

from physicsformer.core.errors import UserError, blaming
from physicsformer.core.files import read_bytes
from physicsformer.physlang import networks
from physicsformer.physlang.extrapolation import Extrapolation
from physicsformer.physlang.steered import SteeredPhysicsFormer
from physicsformer.physlang.words import Words
from physicsformer.physlang.world import CONTEXT, HORIZON, MOST_BLOCKS

Build = Callable[[int, int], nn.Module]  # from the numbers of a block and the width of a word

BUILT_IN: dict[str, Build] = {
    "mlp": networks.MLP,
    "gru": partial(networks.Recurrent, "gru"),
    "lstm": partial(networks.Recurrent, "lstm"),
    "transformer": networks.Transformer,
    "mamba": partial(networks.Mamba, 1),
    "mamba2": partial(networks.Mamba, 2),
    "physicsformer": SteeredPhysicsFormer,
    "constant-velocity": partial(Extrapolation, False),
    "ballistic": partial(Extrapolation, True),
}


@cache
def own_models(file: str) -> dict[str, Build]:
    if not file:
        return {}
    if not Path(file).is_file():
        raise UserError(f"{file}: no such model file")
    with blaming(Path(file)):
        models = runpy.run_path(file).get("MODELS")
    if not isinstance(models, dict) or not models or not all(map(callable, models.values())):
        raise UserError(f'{file}: must set MODELS = {{"name": a module\'s class}}')
    for name in models:
        if name in BUILT_IN or not isinstance(name, str) or not re.fullmatch(r"[\w-]+", name):
            raise UserError(f"{file}: the name {name!r} is taken, or is not made of letters, digits, _ and -")
    return models


def try_own_models(file: str, features: int, words: Words) -> None:
    """A fault shows now, as one line, and not after the other models have trained."""
    count = len(words.sentence)
    wanted = (count, HORIZON, MOST_BLOCKS, features)
    for name, build in own_models(file).items():
        with blaming(Path(file)):
            future = build(features, words.sentence.shape[-1])(torch.ones(count, CONTEXT, *wanted[2:]), words)
        if (shape := tuple(getattr(future, "shape", ()))) != wanted:
            raise UserError(f"{file}: {name} must return a tensor of shape {wanted}, but gave {shape}")


def folder_name(name: str, file: str) -> str:
    """That of a user's model changes with its file, so an edited model is trained anew."""
    return name if name in BUILT_IN else f"{name}-{hashlib.sha256(read_bytes(Path(file))).hexdigest()[:8]}"
