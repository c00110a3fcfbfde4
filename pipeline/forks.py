"""Batches of work on all cores, in copies of this process, which share the model that it has loaded."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import torch
from torch.utils.data import DataLoader

from physicsformer.core.errors import UserError
from physicsformer.core.workers import cores, end_with_parent

T = TypeVar("T")
R = TypeVar("R")

MOST_FORKS = 8  # each comes to hold about 0.3 GB of its own


def usable_forks(device: torch.device) -> int:
    """As many as torch would use threads. Forking is safe only on Linux, and only without a GPU."""
    return min(torch.get_num_threads(), cores(), MOST_FORKS) if sys.platform == "linux" and device.type == "cpu" else 1


def in_forks(work: Callable[[T], Iterable[R]], batches: Sequence[T], forks: int) -> Iterator[R]:
    """The results in order, up to any `UserError`. The forks take turns, so a second run shares the work out alike."""

    def until_refused(k: int) -> tuple[list[R], str | None]:
        results: list[R] = []
        try:
            results.extend(work(batches[k]))
        except UserError as error:
            return results, str(error)
        return results, None

    loader: DataLoader[int] = DataLoader(
        range(len(batches)),  # type: ignore[arg-type]
        batch_size=None,
        collate_fn=until_refused,  # type: ignore[arg-type]
        num_workers=forks,
        multiprocessing_context="fork",
        worker_init_fn=lambda _: end_with_parent(),
        prefetch_factor=8,  # so that one slow batch holds no other fork up
        generator=torch.Generator(),
    )
    for results, refusal in loader:
        yield from results
        if refusal is not None:
            raise UserError(refusal)
