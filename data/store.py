"""Simulated episodes on disk: made on all cores, in shards that `datasets` reads, and kept for later runs."""

import faulthandler
import hashlib
import multiprocessing
import os
import signal
import threading
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field
from pathlib import Path

from physicsformer.core.errors import UserError, first_line
from physicsformer.core.files import atomic
from physicsformer.core.progress import progress
from physicsformer.data import rows, simulation
from physicsformer.data.engines.choice import EngineConfig, engine_version, start_engine
from physicsformer.data.episode import Episode
from physicsformer.data.schemas import catalog
from physicsformer.data.simulation import Split

VERSION = 1
SHARD_SIZE = 100
GRACE_SECONDS = 5  # lets a remote engine's own time-out, which says more, come first

# With a schema's own file, all the code that shapes an episode.
GENERATOR = (
    *("episode.py", "flight.py", "rows.py", "scene.py", "simulation.py", "state.py", "table.py", "schemas/layout.py"),
    *("engines/jobs.py", "engines/physx.py", "engines/usd.py", "engines/worker.py"),
)


@dataclass(frozen=True, kw_only=True)
class EpisodeStore:
    """The first `count` episodes of one schema in one split."""

    cache: Path
    seed: int
    split: Split
    count: int
    schema: str = catalog.TABLETOP.name
    schema_file: str = ""
    engine: EngineConfig = field(default_factory=EngineConfig)

    def shards(self) -> dict[Path, range]:
        """Their folder's name changes with the engine and the code, so an edited generator is never served stale."""
        digest = hashlib.sha256(engine_version(self.engine).encode())
        for file in (*(Path(__file__).parent / name for name in GENERATOR), self._schema().file):
            digest.update(file.read_bytes())
        name = f"{self.schema}-{self.split}-seed{self.seed}-{digest.hexdigest()[:12]}"
        folder = self.cache / f"v{VERSION}-{self.engine.name}" / name
        spans = [range(start, min(start + SHARD_SIZE, self.count)) for start in range(0, self.count, SHARD_SIZE)]
        return {folder / f"{span.start:07d}-{span.stop:07d}.arrow": span for span in spans}

    def load(self) -> list[Episode]:
        """The episodes, simulated first if need be."""
        from datasets import Dataset

        fill([self])
        episodes: list[Episode] = []
        for path in self.shards():
            try:
                episodes += map(rows.from_row, Dataset.from_file(str(path)).with_format("numpy"))
            except (OSError, ValueError) as error:
                raise UserError(f"{path}: the shard is damaged ({first_line(error)}); delete it") from error
        return episodes

    def write_shard(self, path: Path, span: range) -> None:
        from datasets.arrow_writer import ArrowWriter

        engine, schema = start_engine(self.engine), self._schema()
        with atomic(path) as scratch, ArrowWriter(path=str(scratch)) as writer, Path(os.devnull).open("w") as nowhere:
            for index in span:
                # A watchdog outside the interpreter, so that it also ends a hang inside the engine.
                faulthandler.dump_traceback_later(self.engine.timeout + GRACE_SECONDS, exit=True, file=nowhere)
                try:
                    writer.write(rows.to_row(simulation.make_episode(self.seed, self.split, index, schema, engine)))
                finally:
                    faulthandler.cancel_dump_traceback_later()
            writer.finalize()

    def _schema(self) -> catalog.Schema:
        return catalog.by_name(self.schema_file)[self.schema]


def fill(stores: Sequence[EpisodeStore], workers: int | None = None) -> None:
    """Simulate the shards that are missing."""
    missing = [(store, path, span) for store in stores for path, span in store.shards().items() if not path.exists()]
    if not missing:
        return
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = workers or (1 if stores[0].engine.name == "isaacsim" else cores)  # Isaac Sim takes a whole GPU
    pool = ProcessPoolExecutor(min(workers, len(missing)), multiprocessing.get_context("spawn"), _follow_parent)
    try:
        with progress(None, "simulate", total=sum(len(span) for _, _, span in missing), unit="episode") as bar:
            jobs = {pool.submit(store.write_shard, path, span): span for store, path, span in missing}
            for job in as_completed(jobs):
                job.result()
                bar.update(len(jobs[job]))
    except BrokenProcessPool as error:
        cause = f"a simulation worker died, or hung for {stores[0].engine.timeout:g} s (engine.timeout)"
        raise UserError(f"{cause}; finished shards are kept, so run the command again") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """A worker ends quietly on Ctrl-C, and does not outlive a parent that was killed."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=watch, daemon=True).start()
