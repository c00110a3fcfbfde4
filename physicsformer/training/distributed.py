"""The other processes of an `accelerate launch`.

An `Accelerator` sets state for the whole program, so a process that is alone builds one only in order to train.
"""

import os
from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import cache
from typing import TypeVar

import torch
from accelerate import Accelerator, InitProcessGroupKwargs
from accelerate.utils import gather_object

from physicsformer.core.errors import UserError

T = TypeVar("T")
R = TypeVar("R")


PATIENCE = timedelta(days=7)  # the others wait while one simulates; if it fails, the launcher ends them


def processes() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


@cache
def accelerator() -> Accelerator:
    joined = Accelerator(
        cpu=not torch.accelerator.is_available(), kwargs_handlers=[InitProcessGroupKwargs(timeout=PATIENCE)]
    )
    if (launched := processes()) != joined.num_processes:
        raise UserError(f"{launched} processes were launched but {joined.num_processes} joined; use PROCESSES= in make")
    return joined


def is_main() -> bool:
    """The main process alone writes files."""
    return processes() == 1 or accelerator().is_main_process


def on_main(work: Callable[[], object]) -> None:
    """Everyone arrives, the main process does `work`, and then everyone goes on."""
    _wait_for_everyone()
    if is_main():
        work()
    _wait_for_everyone()


def _wait_for_everyone() -> None:
    if processes() > 1:
        accelerator().wait_for_everyone()


def own_share(items: Sequence[T]) -> Sequence[T]:
    return items if processes() == 1 else items[accelerator().process_index :: processes()]


def from_all(value: T) -> list[T]:
    """Each process's `value`."""
    return [value] if processes() == 1 else gather_object([value])


def shared(work: Callable[[Sequence[T]], list[R]], items: Sequence[T]) -> list[R]:
    """`work(items)`, with each item done by exactly one process: shares may be uneven or empty, and are not padded."""
    shares = from_all(work(own_share(items)))
    return [shares[k % len(shares)][k // len(shares)] for k in range(len(items))]
