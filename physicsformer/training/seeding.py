"""Random numbers and the order of examples. All of it follows from the seed and a name."""

import zlib
from functools import lru_cache

import numpy as np
import torch


def stream(seed: int, name: str, *numbers: int) -> np.random.Generator:
    """Random numbers that depend on nothing drawn elsewhere."""
    return np.random.default_rng([seed, zlib.crc32(name.encode()), *numbers])


def seed_torch(rng: np.random.Generator) -> None:
    torch.manual_seed(int(rng.integers(2**63)))


def shuffled(numbers: range, count: int, seed: int, name: str) -> list[int]:
    """Which of `count` examples have these running numbers, when each epoch takes them all in a new order."""
    return [int(_order(count, seed, name, number // count)[number % count]) for number in numbers]


@lru_cache(maxsize=2)
def _order(count: int, seed: int, name: str, epoch: int) -> np.ndarray:
    return stream(seed, f"{name} order", epoch).permutation(count)
