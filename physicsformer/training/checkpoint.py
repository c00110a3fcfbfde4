"""A stage's log of losses, and its weights and optimiser at one step."""

import json
import time
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.optim import Optimizer

from physicsformer.core.errors import UserError
from physicsformer.core.files import read_bytes, write_text
from physicsformer.training.distributed import is_main
from physicsformer.training.weights import prefixed, read_tensors, restore, under, write_tensors

VERSION = 2
SECONDS_BETWEEN = 30
MOST_TIME_SPENT = 0.05  # a large model saves less often


def read_log(folder: Path) -> list[dict[str, Any]]:
    try:
        return list(map(json.loads, read_bytes(folder / "losses.jsonl").splitlines()))
    except ValueError as error:
        raise UserError(
            f"{folder / 'losses.jsonl'}: the log is damaged; delete its folder to redo the stage"
        ) from error


class Checkpoint:
    def __init__(self, folder: Path, weights: dict[str, nn.Parameter], optimizers: list[Optimizer]) -> None:
        self.folder, self.file = folder, folder / "checkpoint.safetensors"
        self.weights, self.optimizers = weights, optimizers
        self.step = 0
        self.lines: list[dict[str, Any]] = []
        self.sums: dict[str, float] = {}  # of each loss, over the steps since the last line
        self.due = time.monotonic() + SECONDS_BETWEEN
        if self.file.exists():
            self._resume()

    def add(self, losses: dict[str, float]) -> None:
        self.step += 1
        self.sums = {name: self.sums.get(name, 0.0) + loss for name, loss in sorted(losses.items())}

    def end_line(self, rate: float, watched: dict[str, float]) -> dict[str, float]:
        steps = self.step - (self.lines[-1]["step"] if self.lines else 0)
        means, self.sums = {name: total / steps for name, total in self.sums.items()}, {}
        self.lines.append({"version": VERSION, "step": self.step, "rate": rate, "losses": means} | watched)
        return means

    def totals(self) -> list[float]:
        return [sum(line["losses"].values()) for line in self.lines]

    def save(self, finished: bool = False) -> None:
        """The log goes first, and may so be ahead of the weights. A finished stage needs no optimiser."""
        if not is_main():
            return
        started = time.monotonic()
        numbers = {"version": VERSION, "step": self.step, "lines": len(self.lines)} | {
            f"sums.{name}": total for name, total in self.sums.items()
        }
        tensors = {name: torch.tensor(value, dtype=torch.float64) for name, value in numbers.items()}
        for optimizer in () if finished else self.optimizers:
            for name in _names(optimizer):
                tensors |= prefixed(f"optimizer.{name}", optimizer.state.get(self.weights[name], {}))
        write_text(self.folder / "losses.jsonl", "".join(json.dumps(line) + "\n" for line in self.lines))
        write_tensors(self.file, tensors | prefixed("weights", self.weights))
        self.due = started + max(SECONDS_BETWEEN, (time.monotonic() - started) / MOST_TIME_SPENT)

    def _resume(self) -> None:
        tensors = read_tensors(self.file)
        if tensors.get("version") not in range(1, VERSION + 1):
            raise UserError(f"{self.file}: not a checkpoint of version 1 to {VERSION}; upgrade, or start a new run")
        restore(self.file, self.weights, under("weights", tensors))
        for optimizer in self.optimizers:
            moments = [under(f"optimizer.{name}", tensors) for name in _names(optimizer)]
            optimizer.load_state_dict(optimizer.state_dict() | {"state": {i: m for i, m in enumerate(moments) if m}})
        self.step, self.lines = int(tensors["step"]), read_log(self.folder)[: int(tensors["lines"])]
        self.sums = {name: float(total) for name, total in under("sums", tensors).items()}


def _names(optimizer: Optimizer) -> list[str]:
    return optimizer.param_groups[0]["param_names"]
