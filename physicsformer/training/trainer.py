"""The training loop that every stage shares.

A micro-batch and its dropout depend only on the seed and its place in the stage. A checkpoint therefore needs only the
weights and the optimiser, a resumed stage ends exactly as an unbroken one, and it does not matter which process
computes which micro-batch.
"""

import logging
import re
import signal
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import tracking
from accelerate.utils import reduce, send_to_device
from torch import Tensor, nn
from torch.utils import deterministic

from physicsformer.core.errors import UserError, nearest
from physicsformer.core.migrations import SEEDED_AS
from physicsformer.core.progress import progress
from physicsformer.training.checkpoint import Checkpoint
from physicsformer.training.distributed import accelerator, from_all, is_main, own_share
from physicsformer.training.muon import Muon
from physicsformer.training.schedule import LOG_STEPS, Schedule
from physicsformer.training.seeding import seed_torch, stream
from physicsformer.training.weights import trainable

log = logging.getLogger(__name__)

HIDDEN_MATRIX = re.compile(r"lora_|^impulses\.(embed|hear|think).*weight")  # the weights that Muon is for

Draw = Callable[[np.random.Generator, range], Any]  # to a micro-batch, from the running numbers of its examples
Watch = Callable[[int], dict[str, float]]  # from the steps done, to what else the log should hold


class Optimization:
    """Minimises the sum of the named losses that `objective` returns for the batches that `draw` makes."""

    def __init__(self, objective: nn.Module, draw: Draw, schedule: Schedule, seed: int, name: str) -> None:
        self.objective = objective.to(accelerator().device).train()
        self.draw, self.schedule, self.seed, self.name = draw, schedule, seed, name
        self.weights = trainable(objective)
        self.optimizers = _optimizers(self.weights, schedule)

    def step(self, step: int) -> dict[str, float]:
        """Returns this process's part of each loss."""
        parts: dict[str, Tensor] = {}
        for numbers in own_share(self.schedule.micro_batches(step, accelerator().num_processes)):
            rng = stream(self.seed, SEEDED_AS.get(self.name, self.name), numbers.start)
            seed_torch(rng)
            batch = send_to_device(self.draw(rng, numbers), accelerator().device, non_blocking=True)
            named = self.objective(batch)
            losses = torch.stack(list(named.values())) * (len(numbers) / self.schedule.batch)
            losses.sum().backward()
            parts = {name: parts.get(name, 0) + loss for name, loss in zip(named, losses.detach(), strict=True)}
        self._sum_gradients()
        if not nn.utils.clip_grad_norm_(self.weights.values(), self.schedule.clip).isfinite():
            raise UserError(f"{self.name}: the loss is not finite at step {step}; try a lower rate in a new run")
        for optimizer in self.optimizers:
            optimizer.param_groups[0]["lr"] = self.schedule.rate_at(step)
            optimizer.step()
            optimizer.zero_grad()
        return {name: loss.item() for name, loss in parts.items()}

    def _sum_gradients(self) -> None:
        """Once a step, and not by DDP, which needs every process to have work and to use the same weights."""
        if accelerator().num_processes == 1:
            return
        weights = list(self.weights.values())
        used = weights[0].new_tensor([weight.grad is not None for weight in weights])
        flat = [(torch.zeros_like(weight) if weight.grad is None else weight.grad).flatten() for weight in weights]
        *sums, used = reduce(torch.cat([*flat, used]), "sum").split([*map(len, flat), len(used)])
        for weight, total, count in zip(weights, sums, used.tolist(), strict=True):
            weight.grad = total.view_as(weight) if count else None


def _optimizers(weights: dict[str, nn.Parameter], schedule: Schedule) -> list[torch.optim.Optimizer]:
    """Each knows its weights' names, by which a checkpoint keeps its state."""
    matrices = {name: weight for name, weight in weights.items() if schedule.muon and HIDDEN_MATRIX.search(name)}
    others = {name: weight for name, weight in weights.items() if name not in matrices}
    adamw = partial(torch.optim.AdamW, betas=(0.9, 0.98), fused=True)
    shares: list[tuple[Callable[..., torch.optim.Optimizer], dict[str, nn.Parameter]]]
    shares = [(adamw, others), (Muon, matrices)]
    return [kind(own.items(), schedule.rate, weight_decay=schedule.decay) for kind, own in shares if own]


@dataclass(frozen=True)
class Trainer:
    """Trains stages, each with its log and checkpoint in a folder of its name under `folder`."""

    folder: Path
    seed: int
    tracker: str = ""  # one of accelerate's, which then gets the losses too

    def train(
        self, name: str, objective: nn.Module, draw: Draw, schedule: Schedule, watch: Watch | None = None
    ) -> None:
        """On Ctrl-C it finishes the step, saves, and raises KeyboardInterrupt."""
        run = Optimization(objective, draw, schedule, self.seed, name)
        saved = Checkpoint(self.folder / name, run.weights, run.optimizers)
        over = schedule.is_over(saved.step, saved.totals())
        if not over:
            _announce(accelerator().device, accelerator().num_processes)
        bar = progress(None, name, initial=saved.step, total=schedule.steps, unit="step")
        with _repeatable(), _deferred_interrupt() as interrupt, self._tracking(name, over) as track, bar:
            while not over:
                parts, stops = zip(*from_all((run.step(saved.step), interrupt.is_set())), strict=True)
                losses: Counter[str] = Counter()
                for part in parts:
                    losses.update(part)
                saved.add(dict(losses))
                bar.update()
                if saved.step % LOG_STEPS == 0 or saved.step == schedule.steps:
                    watched = watch(saved.step) if watch else {}
                    means = saved.end_line(schedule.rate_at(saved.step - 1), watched)
                    track(means | watched, saved.step)
                    bar.set_postfix(loss=sum(means.values()), refresh=False)
                    over = schedule.is_over(saved.step, saved.totals())
                if over or any(stops) or time.monotonic() > saved.due:
                    saved.save(finished=over)
                if any(stops):
                    break
        if any(from_all(interrupt.is_set())):
            raise KeyboardInterrupt
        objective.eval()

    @contextmanager
    def _tracking(self, name: str, over: bool) -> Iterator[Callable[[dict[str, float], int], None]]:
        if over or not self.tracker or not is_main():
            yield lambda losses, step: None
            return
        kind = find_tracker(self.tracker)
        tracker = kind(name, self.folder) if kind.requires_logging_directory else kind(f"physicsformer-{name}")
        tracker.start()
        try:
            yield lambda losses, step: tracker.log(losses, step=step)
        finally:
            tracker.finish()


@cache
def _announce(device: torch.device, processes: int) -> None:
    """Once, and not for each stage."""
    log.info("Training on %s, in %s", device.type, "one process" if processes == 1 else f"{processes} processes")


def find_tracker(name: str) -> Any:
    if name not in tracking.LOGGER_TYPE_TO_CLASS:
        raise UserError(f"tracker={name}: accelerate has none such; {nearest(name, tracking.LOGGER_TYPE_TO_CLASS)}")
    if name not in map(str, tracking.get_available_trackers()):
        raise UserError(f"tracker={name}: it is not installed; run `pip install {name}`")
    return tracking.LOGGER_TYPE_TO_CLASS[name]


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Ctrl-C sets the event, since a step that is cut short would leave half an update."""
    pressed = threading.Event()
    before = signal.signal(signal.SIGINT, lambda number, frame: pressed.set())
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, before)


@contextmanager
def _repeatable() -> Iterator[None]:
    """Without this, threads sum an index's gradient in any order. On a GPU it would cost speed, and is left off."""
    mode: Any = deterministic  # its settings are properties, which type checkers cannot see
    before = torch.are_deterministic_algorithms_enabled(), mode.fill_uninitialized_memory
    torch.use_deterministic_algorithms(before[0] or accelerator().device.type == "cpu")
    mode.fill_uninitialized_memory = False  # a debugging aid that the mode brings along
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(before[0])
        mode.fill_uninitialized_memory = before[1]
