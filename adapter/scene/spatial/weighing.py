"""The stage that trains the fact network, on the encoder's own worlds for clips whose truth is known.

Shapes: E entries.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from physicsformer.adapter.scene.spatial.fact_network import FactNetwork, cues_of
from physicsformer.core.progress import in_batches
from physicsformer.data.spatial import claims as c
from physicsformer.data.spatial.tracked import as_tracked
from physicsformer.data.spatial.trials import Trial
from physicsformer.inference.spatial.worlds import SCENES_PER_BATCH, imagine_3d
from physicsformer.model.heads.impulses import ImpulseHead
from physicsformer.training.distributed import shared
from physicsformer.training.schedule import Schedule
from physicsformer.training.seeding import seed_torch, stream
from physicsformer.training.trainer import Trainer

TRACKED_EVERY = 5  # one clip in so many comes as poses alone, with no velocity or property
FEW = 6  # a stratum's rarer answer counts fully only once it has well over so many entries

Examples = tuple[np.ndarray, np.ndarray, np.ndarray]  # cues [E, CUES], labels [E], and strata [E, 4]


def teach_weighing(
    head: ImpulseHead, width: int, trials: Mapping[str, Sequence[Trial]], schedule: Schedule, trainer: Trainer
) -> FactNetwork:
    """`trials` are by schema. Yes and no weigh alike within each schema, predicate, span and real answer."""
    numbered = [(schema, trial) for schema, own in enumerate(trials.values()) for trial in own]
    numbered = [
        (schema, replace(trial, clip=as_tracked(trial.clip)) if k % TRACKED_EVERY == 0 else trial)
        for k, (schema, trial) in enumerate(numbered)
    ]
    numbered.sort(key=lambda each: len(each[1].clip.bodies))

    def prepare(part: Sequence[tuple[int, Trial]]) -> list[Examples]:
        imagined = imagine_3d(head, [trial.clip for _, trial in part], [trial.worlds for _, trial in part])
        return [_examples(*cues_of(worlds)[1:], *each) for worlds, each in zip(imagined, part, strict=True)]

    made = shared(lambda share: list(in_batches(prepare, share, SCENES_PER_BATCH, "imagine")), numbered)
    cues, labels, strata = map(np.concatenate, zip(*made, strict=True))
    _, kind, counts = np.unique(np.c_[strata, labels], axis=0, return_inverse=True, return_counts=True)
    odds = (1 / (counts[kind] + FEW)).cumsum()

    def draw(rng: np.random.Generator, numbers: range) -> tuple[Tensor, Tensor]:
        picks = np.searchsorted(odds, rng.random(len(numbers)) * odds[-1])
        return torch.from_numpy(cues[picks]), torch.from_numpy(labels[picks]).float()

    seed_torch(stream(trainer.seed, "facts"))
    network = FactNetwork(width)
    trainer.train("facts", FactObjective(network), draw, schedule)
    return network.requires_grad_(False)


def _examples(entries: Tensor, values: Tensor, schema: int, trial: Trial) -> Examples:
    count, (world, predicate, first, second) = len(trial.clip.bodies) - 1, entries.numpy().T
    place = np.zeros(len(c.all_worlds(count)), int)
    place[[each.index(count) for each in trial.worlds]] = range(len(trial.worlds))
    truth, real = (trial.truth[k, predicate, first, second] for k in (place[world], trial.worlds.index(c.WHOLE)))
    span = np.minimum(world, len(c.SPANS))
    group = np.where(np.isin(predicate, c.EXITS), c.EXITS[0], predicate)
    strata = np.c_[np.full(len(span), schema), group, span, real * (span == len(c.SPANS))]
    return values.numpy()[truth != 0], truth[truth != 0] > 0, strata[truth != 0].astype(np.int8)


class FactObjective(nn.Module):
    def __init__(self, network: FactNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, batch: tuple[Tensor, Tensor]) -> dict[str, Tensor]:
        return {"facts": F.binary_cross_entropy_with_logits(self.network(batch[0])[:, 0], batch[1])}
