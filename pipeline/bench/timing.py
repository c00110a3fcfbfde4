"""Timing two ways of doing one thing, alternately, so that a busy machine slows both alike."""

import os
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import psutil
import torch

from physicsformer.core.errors import UserError


@dataclass(frozen=True)
class Ratio:
    work: str
    baseline: str
    unit: str
    ours: list[float]  # one for each repeat
    theirs: list[float]
    gain: bool = True  # whether the ratio is theirs over ours, or else ours over theirs
    least: float | None = None
    most: float | None = None

    @property
    def ratios(self) -> list[float]:
        return [b / a if self.gain else a / b for a, b in zip(self.ours, self.theirs, strict=True)]

    @property
    def holds(self) -> bool:
        return (self.least or 0) <= median(self.ratios) <= (self.most or float("inf"))


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = work()
    if torch.accelerator.is_available():
        torch.accelerator.synchronize()
    return time.perf_counter() - started, result


def interleaved(
    ours: Callable[[int], Any], theirs: Callable[[int], Any], repeats: int, tolerance: float = 0, warm_up: int = 0
) -> tuple[list[float], list[float]]:
    """Seconds for each repeat. Both are given the repeat's number, and must return the same."""
    seconds: tuple[list[float], list[float]] = [], []
    for k in range(warm_up + repeats):
        results = {}
        for side in (0, 1) if k % 2 else (1, 0):
            taken, results[side] = timed(partial((ours, theirs)[side], k))
            seconds[side].append(taken)
        require_same(results[0], results[1], tolerance)
    return seconds[0][warm_up:], seconds[1][warm_up:]


def require_same(ours: Any, theirs: Any, tolerance: float = 0) -> None:
    try:
        if tolerance:
            torch.testing.assert_close(ours, theirs, atol=tolerance, rtol=tolerance)
        elif ours != theirs:
            raise AssertionError("they are not equal")
    except AssertionError as error:
        raise UserError(
            f"a benchmark and its baseline give different results: {' '.join(str(error).split())}"
        ) from error


@dataclass(frozen=True)
class Spent:
    seconds: float
    processor: float  # seconds, summed over its threads and workers
    gigabytes: float  # the most that the command and its workers held together
    output: str


def spend(command: Sequence[object], environment: Mapping[str, str] | None = None) -> Spent:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started, used, peak = time.perf_counter(), _used_by_children(), 0
        process = psutil.Popen(list(map(str, command)), stdout=output, stderr=errors, env=environment)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(map(_held, (process, *process.children(recursive=True)))))
                process.wait(timeout=0.25)
        seconds = time.perf_counter() - started
        output.seek(0), errors.seek(0)
        if process.returncode:
            raise UserError(f"a timed command failed: {errors.read().strip().rpartition(chr(10))[2]}")
        return Spent(seconds, _used_by_children() - used, peak / 1e9, output.read())


def installed_in(folder: Path) -> dict[str, str]:
    """The environment of a command that is to use the version in `folder`."""
    return os.environ | {"PYTHONPATH": str(folder.resolve())}


def _held(process: psutil.Process) -> int:
    """In bytes. On Linux, memory that forks share counts once."""
    return process.memory_full_info().pss if psutil.LINUX else process.memory_info().rss


def _used_by_children() -> float:
    return os.times().children_user + os.times().children_system
