"""Training and scoring one model, on one variant, with one seed."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
import transformers
from accelerate.utils import send_to_device
from torch import Tensor, nn

from physicsformer.core.memory import keep_freed_memory
from physicsformer.physlang import models, states
from physicsformer.physlang.metrics import obedience
from physicsformer.physlang.presets import PhysLangConfig
from physicsformer.physlang.scores import Marks, Scores
from physicsformer.physlang.splits import SPLITS, Variant
from physicsformer.physlang.windows import Episodes, Windows
from physicsformer.physlang.words import Lexicon
from physicsformer.training.checkpoint import read_log
from physicsformer.training.distributed import accelerator
from physicsformer.training.schedule import LOG_STEPS
from physicsformer.training.seeding import shuffled
from physicsformer.training.trainer import Trainer
from physicsformer.training.weights import trainable

STAGE = "training"


class Objective(nn.Module):
    def __init__(self, model: nn.Module, variant: Variant) -> None:
        super().__init__()
        self.model, self.variant = model, variant

    def forward(self, windows: Windows) -> dict[str, Tensor]:
        predicted = self.model(windows.context, windows.words)
        return {"error": states.errors(predicted, windows.future, self.variant).mean()}

    @torch.no_grad()
    def mark(self, tests: Iterable[Windows], episodes: int) -> Marks:
        was_training = self.training
        self.eval()
        pairs = [(self.model(*send_to_device(w, accelerator().device)[:2]).cpu(), w.future) for w in tests]
        self.train(was_training)
        predicted, future = map(torch.cat, zip(*pairs, strict=True))
        errors = states.errors(predicted, future, self.variant).view(-1, episodes).mean(dim=0).tolist()
        if self.variant == "published":
            return Marks(errors, [], [])
        places = [(x[..., states.POSITION] * states.METRES * states.is_present(future)) for x in (predicted, future)]
        return Marks(errors, *obedience(places[0].numpy(), places[1].numpy()))


@dataclass(frozen=True)
class Fit:
    config: PhysLangConfig
    variant: Variant
    model: str
    seed: int
    folder: Path

    @property
    def file(self) -> Path:
        return self.folder / "scores.json"

    def run(self, lexicon: Lexicon) -> None:
        """In a worker, on one thread: the models are too small to gain from more, and results then repeat exactly."""
        torch.set_num_threads(1)
        keep_freed_memory()
        transformers.logging.set_verbosity_error()  # each Mamba layer would say that it lacks its CUDA kernels
        splits = {name: Episodes(store, lexicon) for name, store in self.config.stores(self.variant).items()}
        torch.manual_seed(self.seed)
        build = (models.BUILT_IN | models.own_models(self.config.model_file))[self.model]
        objective = Objective(build(states.FEATURES[self.variant], lexicon.width), self.variant)
        objective.to(accelerator().device)
        log = self._train(objective, splits["train"], splits["heldout"]) if trainable(objective) else []

        tests = {name: (splits[name], split.telling) for name, split in SPLITS[self.variant].items()}
        tests |= {"heldout, shuffled": (splits["heldout"], "shuffled"), "heldout, wrong": (splits["heldout"], "wrong")}
        batch = splits["train"].windows([0] * self.config.batch, np.random.default_rng(0))
        Scores(
            marks={name: objective.mark(split.tests(how), len(split)) for name, (split, how) in tests.items()},
            curves=_curves(log, len(splits["train"]) / self.config.batch),
            parameters=sum(weight.numel() for weight in objective.parameters()),
            seconds=sum(line["seconds"] for line in log),
            memory=_memory(objective, batch),
            reader_revision=lexicon.revision,
        ).write(self.file)

    def _train(self, objective: Objective, train: Episodes, heldout: Episodes) -> list[dict]:
        """An epoch takes one random window of each episode. The held-out error is only watched, and decides nothing."""
        schedule, since = self.config.schedule(len(train)), time.process_time()

        def draw(rng: np.random.Generator, numbers: range) -> Windows:
            return train.windows(shuffled(numbers, len(train), self.seed, STAGE), rng)

        def watch(step: int) -> dict[str, float]:
            nonlocal since
            seen = {"seconds": time.process_time() - since}
            if step == schedule.steps or step * schedule.batch % len(train) < LOG_STEPS * schedule.batch:
                seen["heldout"] = float(np.mean(objective.mark(heldout.tests("true", 1), len(heldout)).errors))
            since = time.process_time()
            return seen

        Trainer(self.folder, self.seed, self.config.tracker).train(STAGE, objective, draw, schedule, watch)
        return read_log(self.folder / STAGE)


def _curves(log: list[dict], steps_per_epoch: float) -> dict[str, list[tuple[float, float]]]:
    """A point for each epoch. The training error is the mean since the point before, with dropout on."""
    ends = [k + 1 for k, line in enumerate(log) if "heldout" in line]
    epochs = [
        (log[end - 1]["step"] / steps_per_epoch, log[start:end]) for start, end in zip([0, *ends], ends, strict=False)
    ]
    return {
        "train": [(epoch, float(np.mean([line["losses"]["error"] for line in lines]))) for epoch, lines in epochs],
        "heldout": [(epoch, lines[-1]["heldout"]) for epoch, lines in epochs],
    }


def _memory(objective: Objective, batch: Windows) -> int:
    saved: dict[int, int] = {}

    def note(tensor: Tensor) -> Tensor:
        saved[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
        objective.train()(send_to_device(batch, accelerator().device))
    weights = {weight.untyped_storage().data_ptr(): 4 * weight.nbytes for weight in objective.parameters()}
    return sum((saved | weights).values())
