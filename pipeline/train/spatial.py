"""The stages that teach a `scene` model 3-D scenes: the impulse head, the fact network, and the reading of facts."""

from dataclasses import replace

from physicsformer.adapter.scene.model import SceneLM
from physicsformer.adapter.scene.spatial.fact_network import FactNetwork
from physicsformer.adapter.scene.spatial.reading import teach_reading
from physicsformer.adapter.scene.spatial.weighing import teach_weighing
from physicsformer.adapter.training_scenes import prepare_scenes
from physicsformer.data.schemas.catalog import CROWDED, RANDOM, TABLETOP, curriculum
from physicsformer.data.spatial.trials import Trial, TrialStore
from physicsformer.data.store import EpisodeStore
from physicsformer.model.encoder import PhysicsFormer
from physicsformer.model.heads.impulses import ImpulseHead
from physicsformer.pipeline.train import stores
from physicsformer.pipeline.train.presets import RunConfig
from physicsformer.pretrain.impulse_dataset import ImpulseDataset, ImpulseObjective
from physicsformer.training.seeding import seed_torch, stream
from physicsformer.training.trainer import Trainer

TRAINING_JITTERS = 2
TABLE_EPISODES = 2000  # at most, for a head that is denied the curriculum


def add_impulses(encoder: PhysicsFormer, config: RunConfig, trainer: Trainer) -> None:
    """Unless it has them, or is to have none."""
    if config.encoder.impulse_width and not encoder.impulses:
        encoder.config, encoder.impulses = config.encoder, train_impulses(config, trainer)


def train_impulses(config: RunConfig, trainer: Trainer) -> ImpulseHead:
    seed_torch(stream(trainer.seed, "impulses"))
    head, schedule = ImpulseHead(config.encoder.impulse_width), config.pretrain.impulses
    if schedule.steps:
        episodes = [episode for part in stores.load(impulse_stores(config)) for episode in part]
        trainer.train("impulses", ImpulseObjective(head), ImpulseDataset(episodes, schedule).draw, schedule)
    return head.requires_grad_(False)


def impulse_stores(config: RunConfig) -> list[EpisodeStore]:
    own = config.pretrain
    counts = dict.fromkeys(curriculum(own.schema_file), own.episodes) | {RANDOM: own.random_episodes}
    counts = counts if own.curriculum else {TABLETOP: min(own.tabletop_episodes, TABLE_EPISODES)}
    return [stores.store(config, "pretrain", count, schema) for schema, count in counts.items()]


def trial_stores(config: RunConfig) -> list[TrialStore]:
    own, file = config.align.spatial, config.pretrain.schema_file
    counts = dict.fromkeys(curriculum(file), own.episodes) | {RANDOM: own.random_episodes}
    first = TrialStore(
        seed=config.seed,
        split="align",
        count=0,
        schema="",
        schema_file=file,
        jitters=TRAINING_JITTERS,
        engine=config.engine,
    )
    return [replace(first, schema=schema.name, count=count) for schema, count in counts.items()]


def training_trials(config: RunConfig) -> dict[str, list[Trial]]:
    needed = trial_stores(config)
    return {store.schema: trials for store, trials in zip(needed, stores.load(needed), strict=True)}


def train_facts(head: ImpulseHead, config: RunConfig, trainer: Trainer) -> FactNetwork:
    width, schedule = config.adapter.scene.fact_width, config.align.spatial.facts
    return teach_weighing(head, width, training_trials(config), schedule, trainer)


def align_spatial(model: SceneLM, config: RunConfig, trainer: Trainer) -> None:
    own = config.align.spatial
    if model.encoder.impulses and model.facts and own.reading.steps:
        model.facts = train_facts(model.encoder.impulses, config, trainer)
        counts = {TABLETOP: own.table_episodes, CROWDED: own.table_episodes // 30}
        made = stores.load([stores.store(config, "align", count, schema) for schema, count in counts.items()])
        teach_reading(model, config.align, prepare_scenes(model, [*made[0], *made[1]], config.seed), trainer)
