"""The training loop that every stage shares.

A step's batch, dropout and learning rate depend only on the seed and the step's number. A checkpoint therefore needs
only the weights and the optimiser, and a resumed stage ends exactly as an unbroken one.
"""

import json
import math
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import send_to_device
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.utils import deterministic

from physicsformer.core.config import Config
from physicsformer.core.errors import UserError
from physicsformer.core.files import read_bytes, write_text
from physicsformer.core.progress import progress
from physicsformer.weights import prefixed, read_tensors, restore, trainable, under, write_tensors

CHECKPOINT_VERSION = 1
CHECKPOINT_SECONDS = 30
LOG_STEPS = 20


class Plateau(Config):
    """The mean loss of the last `window` steps has fallen by less than the share `gain` since the window before."""

    window: int = Field(gt=0, multiple_of=LOG_STEPS)
    gain: NonNegativeFloat = 0.02

    def reached(self, losses: list[float]) -> bool:
        """`losses` has an entry for every LOG_STEPS."""
        n = self.window // LOG_STEPS
        return len(losses) >= 2 * n and sum(losses[-n:]) > (1 - self.gain) * sum(losses[-2 * n : -n])


class Schedule(Config):
    """AdamW with a linear warm-up and a cosine decay."""

    steps: NonNegativeInt
    batch: PositiveInt
    rate: PositiveFloat
    warmup: NonNegativeInt = 20
    decay: NonNegativeFloat = 0.01
    clip: PositiveFloat = 1.0
    plateau: Plateau | None = None  # with one, `steps` is a cap, and the rate does not decay

    def rate_at(self, step: int) -> float:
        decay = 1 if self.plateau else (1 + math.cos(math.pi * step / self.steps)) / 2
        return self.rate * min((step + 1) / (self.warmup + 1), 1) * decay

    def is_over(self, steps_done: int, losses: list[float]) -> bool:
        return steps_done >= self.steps or (self.plateau is not None and self.plateau.reached(losses))


def stream(seed: int, name: str, *numbers: int) -> np.random.Generator:
    """Random numbers that depend on nothing drawn elsewhere."""
    return np.random.default_rng([seed, zlib.crc32(name.encode()), *numbers])


def seed_torch(rng: np.random.Generator) -> None:
    torch.manual_seed(int(rng.integers(2**63)))


def train(
    objective: nn.Module,
    draw: Callable[[np.random.Generator, int], Any],
    schedule: Schedule,
    folder: Path,
    seed: int,
) -> None:
    """Minimise the sum of the named losses that `objective` returns for the batches that `draw` makes.

    The stage takes its name from `folder`, which holds its log and its checkpoint.
    """
    accelerator = Accelerator(cpu=not torch.accelerator.is_available())
    weights = trainable(objective.to(accelerator.device))
    adamw = torch.optim.AdamW(weights.values(), schedule.rate, (0.9, 0.98), weight_decay=schedule.decay, fused=True)
    checkpoint = _Checkpoint(folder, weights, adamw)
    done = checkpoint.resume()
    model, optimizer = accelerator.prepare(objective.train(), adamw)

    def take_step(step: int) -> dict[str, float]:
        rng = stream(seed, folder.name, step)
        seed_torch(rng)
        losses: dict[str, Tensor] = model(send_to_device(draw(rng, schedule.batch), accelerator.device))
        accelerator.backward(sum(losses.values()))
        if not accelerator.clip_grad_norm_(weights.values(), schedule.clip).isfinite():
            raise UserError(f"{folder}: the loss is not finite at step {step}; try a lower rate in a new run")
        adamw.param_groups[0]["lr"] = schedule.rate_at(step)
        optimizer.step()
        optimizer.zero_grad()
        bar.update()
        return {name: loss.item() for name, loss in losses.items()}

    bar = progress(None, folder.name, initial=done, total=schedule.steps, unit="step")
    with _repeatable(accelerator.device), bar:
        while not schedule.is_over(done, checkpoint.totals()):
            recent = [take_step(step) for step in range(done, min(done + LOG_STEPS, schedule.steps))]
            done += len(recent)
            means = {name: float(np.mean([losses[name] for losses in recent])) for name in recent[0]}
            checkpoint.note(done, schedule.rate_at(done - 1), means)
            checkpoint.save(now=schedule.is_over(done, checkpoint.totals()))
            bar.set_postfix(loss=sum(means.values()), refresh=False)
    accelerator.unwrap_model(model, keep_fp32_wrapper=False).eval()


@contextmanager
def _repeatable(device: torch.device) -> Iterator[None]:
    """Without this, threads sum an index's gradient in any order. On a GPU it would cost speed, and is left off."""
    mode: Any = deterministic  # its settings are properties, which type checkers cannot see
    before = torch.are_deterministic_algorithms_enabled(), mode.fill_uninitialized_memory
    torch.use_deterministic_algorithms(before[0] or device.type == "cpu")
    mode.fill_uninitialized_memory = False  # a debugging aid that the mode brings along
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(before[0])
        mode.fill_uninitialized_memory = before[1]


class _Checkpoint:
    """A stage's log, and the weights and optimiser state at one of its lines."""

    def __init__(self, folder: Path, weights: dict[str, nn.Parameter], optimizer: torch.optim.Optimizer) -> None:
        self.file, self.log = folder / "checkpoint.safetensors", folder / "losses.jsonl"
        self.weights, self.optimizer = weights, optimizer
        self.lines: list[dict[str, Any]] = []
        self.saved_at = time.monotonic()

    def resume(self) -> int:
        """Restore what was saved, and return the number of steps done."""
        if not self.file.exists():
            return 0
        tensors = read_tensors(self.file)
        if tensors.get("version") != CHECKPOINT_VERSION:
            raise UserError(f"{self.file}: not a version {CHECKPOINT_VERSION} checkpoint; upgrade, or start a new run")
        restore(self.file, self.weights, under("weights", tensors))
        moments = {i: held for i, name in enumerate(self.weights) if (held := under(f"optimizer.{name}", tensors))}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
        self.lines = list(map(json.loads, read_bytes(self.log).splitlines()[: int(tensors["lines"])]))
        return int(tensors["step"])

    def note(self, step: int, rate: float, losses: dict[str, float]) -> None:
        self.lines.append({"version": CHECKPOINT_VERSION, "step": step, "rate": rate, "losses": losses})

    def totals(self) -> list[float]:
        return [sum(line["losses"].values()) for line in self.lines]

    def save(self, now: bool) -> None:
        if not now and time.monotonic() - self.saved_at < CHECKPOINT_SECONDS:
            return
        numbers = {"version": CHECKPOINT_VERSION, "step": self.lines[-1]["step"], "lines": len(self.lines)}
        tensors = {name: torch.tensor(value) for name, value in numbers.items()} | prefixed("weights", self.weights)
        for name, weight in self.weights.items():
            tensors |= prefixed(f"optimizer.{name}", self.optimizer.state.get(weight, {}))
        write_text(self.log, "".join(json.dumps(line) + "\n" for line in self.lines))
        write_tensors(self.file, tensors)
        self.saved_at = time.monotonic()
