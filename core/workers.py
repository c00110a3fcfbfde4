"""Independent jobs, side by side in worker processes."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from itertools import islice


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_workers(jobs: Sequence[Callable[[], object]], workers: int) -> Iterator[int]:
    """Yields each job's index as it ends. None waits in the pool's queue, so none starts after a failure or Ctrl-C."""
    waiting = enumerate(jobs)
    running: dict[Future[object], int] = {}
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start) as pool:
        while running := running | {pool.submit(job): k for k, job in islice(waiting, workers - len(running))}:
            for done in wait(running, return_when=FIRST_COMPLETED).done:
                done.result()
                yield running.pop(done)


def _start() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # so that Ctrl-C ends a worker quietly
    end_with_parent()


def end_with_parent() -> None:
    """A worker does not outlive a parent that was killed."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
