"""Pretraining on flat worlds: the force heads learn from single steps, and each schema gives one prior."""

from collections.abc import Mapping, Sequence

from pydantic import NonNegativeInt, PositiveInt

from physicsformer.core.config import Config
from physicsformer.data.flat_episodes import FlatEpisode
from physicsformer.data.schemas.tabletop import tabletop
from physicsformer.mechanics.identify.physics import Physics
from physicsformer.mechanics.identify.priors import prior_of, table_prior
from physicsformer.model.heads.forces import ForceHeads
from physicsformer.pretrain.force_dataset import ForceDataset, ForceObjective
from physicsformer.training.schedule import Schedule
from physicsformer.training.seeding import seed_torch, stream
from physicsformer.training.trainer import Trainer

TABLE_SETUPS = 200


class FlatConfig(Config):
    episodes: NonNegativeInt = 0  # of each flat schema; 0 leaves the stage out
    width: PositiveInt = 8  # of each force head
    training: Schedule = Schedule(steps=6000, batch=256, rate=0.015, warmup=200, decay=0)


def pretrain_flat(config: FlatConfig, episodes: Mapping[str, Sequence[FlatEpisode]], trainer: Trainer) -> Physics:
    """`episodes` are by their schema's name."""
    rng = stream(trainer.seed, "forces")
    seed_torch(rng)
    heads, dataset = ForceHeads(config.width), ForceDataset([each for own in episodes.values() for each in own], rng)
    trainer.train("forces", ForceObjective(heads), dataset.draw, config.training)
    priors = [prior_of(name, own) for name, own in episodes.items()]
    table = table_prior([tabletop(rng) for _ in range(TABLE_SETUPS)])
    return Physics(heads.effective().detach().cpu().double().numpy(), (*priors, table))
