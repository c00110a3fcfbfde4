"""Simulated episodes on disk: made on all cores, in shards that `datasets` reads, and kept for later runs."""

import faulthandler
import hashlib
import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

from physicsformer.core.errors import UserError, first_line
from physicsformer.core.files import atomic
from physicsformer.core.progress import progress
from physicsformer.core.workers import cores, in_workers
from physicsformer.data import rows, simulation
from physicsformer.data.engines.choice import Engine, EngineConfig, engine_version, start_engine
from physicsformer.data.episode import Episode
from physicsformer.data.schemas import catalog
from physicsformer.data.simulation import Split

E = TypeVar("E")

VERSION = 1
SHARD_SIZE = 100
GRACE_SECONDS = 5  # lets a remote engine's own time-out, which says more, come first

# With a store's own sources, all the code that shapes an episode.
GENERATOR = (
    *("episode.py", "flight.py", "rows.py", "scene.py", "simulation.py", "state.py", "table.py", "schemas/layout.py"),
    *("engines/jobs.py", "engines/physx.py", "engines/usd.py", "engines/worker.py"),
)


def cache_folder() -> Path:
    return Path(os.environ.get("PHYSICSFORMER_CACHE") or Path.home() / ".cache" / "physicsformer")


@dataclass(frozen=True, kw_only=True)
class Store(ABC, Generic[E]):
    """The first `count` episodes of one generator."""

    seed: int
    count: int
    cache: Path = field(default_factory=cache_folder)
    engine: EngineConfig = field(default_factory=EngineConfig)

    @abstractmethod
    def generator(self) -> tuple[str, list[Path]]:
        """Its name, and its own sources."""

    @abstractmethod
    def make_row(self, index: int, engine: Engine) -> dict[str, Any]: ...

    @abstractmethod
    def read_row(self, row: dict[str, Any]) -> E: ...

    def shards(self) -> dict[Path, range]:
        """Their folder's name changes with the engine and the code, so an edited generator is never served stale."""
        (name, sources), digest = self.generator(), hashlib.sha256(engine_version(self.engine).encode())
        for file in (*(Path(__file__).parent / shared for shared in GENERATOR), *sources):
            digest.update(file.read_bytes())
        folder = self.cache / f"v{VERSION}-{self.engine.name}" / f"{name}-seed{self.seed}-{digest.hexdigest()[:12]}"
        spans = [range(start, min(start + SHARD_SIZE, self.count)) for start in range(0, self.count, SHARD_SIZE)]
        return {folder / f"{span.start:07d}-{span.stop:07d}.arrow": span for span in spans}

    def load(self) -> list[E]:
        """The episodes, simulated first if need be."""
        from datasets import Dataset

        fill([self])
        episodes: list[E] = []
        for path in self.shards():
            try:
                episodes += map(self.read_row, Dataset.from_file(str(path)).with_format("numpy"))
            except (OSError, ValueError) as error:
                raise UserError(f"{path}: the shard is damaged ({first_line(error)}); delete it") from error
        return episodes

    def write_shard(self, path: Path, span: range) -> None:
        """With Arrow itself, since each worker would spend a second importing `datasets`."""
        import pyarrow as pa

        engine, made = start_engine(self.engine), []
        with Path(os.devnull).open("w") as nowhere:
            for index in span:
                # A watchdog outside the interpreter, so that it also ends a hang inside the engine.
                faulthandler.dump_traceback_later(self.engine.timeout + GRACE_SECONDS, exit=True, file=nowhere)
                try:
                    made.append(self.make_row(index, engine))
                finally:
                    faulthandler.cancel_dump_traceback_later()
        table = pa.Table.from_pylist(made)
        with atomic(path) as scratch, scratch.open("wb") as file, pa.ipc.new_stream(file, table.schema) as writer:
            writer.write_table(table)


@dataclass(frozen=True, kw_only=True)
class EpisodeStore(Store[Episode]):
    """Of one schema in one split."""

    split: Split
    schema: str = catalog.TABLETOP.name
    schema_file: str = ""

    def generator(self) -> tuple[str, list[Path]]:
        return f"{self.schema}-{self.split}", [self._schema().file]

    def make_row(self, index: int, engine: Engine) -> dict[str, Any]:
        return rows.to_row(simulation.make_episode(self.seed, self.split, index, self._schema(), engine))

    def read_row(self, row: dict[str, Any]) -> Episode:
        return rows.from_row(row)

    def _schema(self) -> catalog.Schema:
        return catalog.by_name(self.schema_file)[self.schema]


def fill(stores: Sequence[Store[Any]], workers: int | None = None) -> None:
    """Simulate the shards that are missing."""
    missing = [(store, path, span) for store in stores for path, span in store.shards().items() if not path.exists()]
    if not missing:
        return
    jobs, sizes = (
        [partial(store.write_shard, path, span) for store, path, span in missing],
        [len(m[2]) for m in missing],
    )
    workers = workers or (1 if stores[0].engine.name == "isaacsim" else cores())  # Isaac Sim takes a whole GPU
    try:
        with progress(None, "simulate", total=sum(sizes), unit="episode") as bar:
            for done in in_workers(jobs, workers):
                bar.update(sizes[done])
    except BrokenProcessPool as error:
        cause = f"a simulation worker died, or hung for {stores[0].engine.timeout:g} s (engine.timeout)"
        raise UserError(f"{cause}; finished shards are kept, so run the command again") from error
