"""The other processes of an `accelerate launch`.

An `Accelerator` sets state for the whole program, so a process that is alone builds one only in order to train.
"""

import uuid
from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import TypeVar

from accelerate import Accelerator, InitProcessGroupKwargs
from accelerate.utils import gather_object, parse_flag_from_env

from physicsformer.core.errors import UserError
from physicsformer.core.files import write_text
from physicsformer.training.devices import find_device, processes

T = TypeVar("T")
R = TypeVar("R")


PATIENCE = timedelta(days=7)  # the others wait while one simulates; if it fails, the launcher ends them


@cache
def accelerator() -> Accelerator:
    if parse_flag_from_env("ACCELERATE_USE_DEEPSPEED"):
        raise UserError("DeepSpeed is not supported, since each process holds the whole model; launch with --multi_gpu")
    joined = Accelerator(cpu=find_device().type == "cpu", kwargs_handlers=[InitProcessGroupKwargs(timeout=PATIENCE)])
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


def require_shared(folder: Path) -> None:
    """Only the main process writes. One that could not read it would resume at another step, and all would hang."""
    if processes() == 1:
        return
    mark = folder / f".shared-{from_all(uuid.uuid4().hex)[0]}"
    on_main(lambda: write_text(mark, ""))
    seen = from_all(mark.exists())
    on_main(mark.unlink)
    if not all(seen):
        raise UserError(f"{folder}: process {seen.index(False)} does not see what process 0 writes; use a shared disk")


def own_share(items: Sequence[T]) -> Sequence[T]:
    return items if processes() == 1 else items[accelerator().process_index :: processes()]


def from_all(value: T) -> list[T]:
    """Each process's `value`."""
    if processes() == 1:
        return [value]
    accelerator()  # first, or gathering would set the processes up in its own way, which does not join CPUs
    return gather_object([value])


def shared(work: Callable[[Sequence[T]], list[R]], items: Sequence[T]) -> list[R]:
    """`work(items)`, with each item done by exactly one process: shares may be uneven or empty, and are not padded."""
    shares = from_all(work(own_share(items)))
    return [shares[k % len(shares)][k // len(shares)] for k in range(len(items))]
