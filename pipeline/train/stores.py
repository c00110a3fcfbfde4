"""Which simulated episodes a run needs."""

from collections.abc import Sequence

from physicsformer.data.schemas.catalog import CROWDED, TABLETOP, Schema, curriculum
from physicsformer.data.simulation import Split
from physicsformer.data.store import E, EpisodeStore, Store, fill
from physicsformer.pipeline.train.presets import RunConfig
from physicsformer.training.distributed import on_main, require_shared


def store(config: RunConfig, split: Split, count: int, schema: Schema = TABLETOP) -> EpisodeStore:
    return EpisodeStore(
        seed=config.seed,
        split=split,
        count=count,
        schema=schema.name,
        schema_file="" if schema.on_table else config.pretrain.schema_file,
        engine=config.engine,
    )


def for_pretraining(config: RunConfig) -> dict[Schema, EpisodeStore]:
    counts = dict.fromkeys(curriculum(config.pretrain.schema_file), config.pretrain.episodes)
    counts |= {TABLETOP: config.pretrain.tabletop_episodes, CROWDED: config.pretrain.crowded_episodes}
    return {schema: store(config, "pretrain", count, schema) for schema, count in counts.items()}


def for_alignment(config: RunConfig) -> list[EpisodeStore]:
    if config.adapter.kind == "pooled":
        return [] if config.align.data else [store(config, "align", config.align.episodes)]
    return [
        store(config, "align", config.align.episodes),
        store(config, "align", config.align.crowded_episodes, CROWDED),
    ]


def load(stores: Sequence[Store[E]]) -> list[list[E]]:
    """One process simulates what is missing, on all cores, while any others wait."""
    for cache in sorted({each.cache for each in stores}):
        require_shared(cache)
    on_main(lambda: fill(stores))
    return [each.load() for each in stores]
