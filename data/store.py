"""Simulated episodes on disk: made on all cores, in shards that `datasets` reads, and kept for later runs."""

import hashlib
import inspect
import json
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from physicsformer.core.errors import UserError, first_line
from physicsformer.core.files import atomic
from physicsformer.core.progress import progress
from physicsformer.data import episode, flight, scene, simulation, state, table
from physicsformer.data.engines import physx
from physicsformer.data.episode import Episode
from physicsformer.data.scene import Body, Forces, Scene
from physicsformer.data.simulation import Split

VERSION = 1
SHARD_SIZE = 100


@dataclass(frozen=True)
class EpisodeStore:
    """The first `count` episodes of a split."""

    cache: Path
    seed: int
    split: Split
    count: int

    def shards(self) -> dict[Path, range]:
        folder = self.cache / f"v{VERSION}-{generator_hash()}" / f"seed{self.seed}-{self.split}"
        spans = [range(start, min(start + SHARD_SIZE, self.count)) for start in range(0, self.count, SHARD_SIZE)]
        return {folder / f"{span.start:07d}-{span.stop:07d}.arrow": span for span in spans}

    def fill(self, workers: int | None = None) -> None:
        """Simulate the shards that are missing."""
        missing = {path: span for path, span in self.shards().items() if not path.exists()}
        if not missing:
            return
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        pool = ProcessPoolExecutor(min(workers or cores, len(missing)), multiprocessing.get_context("spawn"))
        total = sum(map(len, missing.values()))
        try:
            with progress(None, f"simulate {self.split}", total=total, unit="episode") as bar:
                jobs = {pool.submit(self._write_shard, path, span): span for path, span in missing.items()}
                for job in as_completed(jobs):
                    job.result()
                    bar.update(len(jobs[job]))
        except BrokenProcessPool as error:
            raise UserError("a simulation worker died; finished shards are kept, so run the command again") from error
        finally:
            pool.shutdown(cancel_futures=True)

    def load(self) -> list[Episode]:
        """The episodes, simulated first if need be."""
        from datasets import Dataset

        self.fill()
        episodes = []
        for path in self.shards():
            try:
                episodes += [_from_row(row) for row in Dataset.from_file(str(path)).with_format("numpy")]
            except (OSError, ValueError) as error:
                raise UserError(f"{path}: the shard is damaged ({first_line(error)}); delete it") from error
        return episodes

    def _write_shard(self, path: Path, span: range) -> None:
        from datasets.arrow_writer import ArrowWriter

        with atomic(path) as scratch, ArrowWriter(path=str(scratch)) as writer:
            for index in span:
                writer.write(_to_row(simulation.make_episode(self.seed, self.split, index)))
            writer.finalize()


def generator_hash() -> str:
    """Changes with any code or engine that shapes an episode, so that an edited generator is never served stale."""
    physx.load()
    schemas = [inspect.getmodule(schema) for schema in simulation.SCHEMAS.values()]
    modules: list[Any] = [episode, flight, physx, scene, simulation, state, table, *schemas]
    digest = hashlib.sha256(version("sapien").encode())
    for module in modules:
        digest.update(Path(module.__file__).read_bytes())
    return digest.hexdigest()[:12]


def _to_row(made: Episode) -> dict[str, Any]:
    """Static fields are stored once, as JSON. Each row of `contacts` starts with the removed object, or -1."""
    worlds = enumerate([made.contacts, *made.contacts_without], start=-1)
    static = {
        "bodies": [asdict(body) for body in made.scene.bodies],
        "forces": asdict(made.scene.forces),
        "frame_time": made.scene.frame_time,
        "removals": len(made.contacts_without),
    }
    contacts = np.concatenate([np.insert(rows, 0, removed, axis=1) for removed, rows in worlds])
    return {"static": json.dumps(static), "motion": made.scene.motion.ravel(), "contacts": contacts.ravel()}


def _from_row(row: dict[str, Any]) -> Episode:
    static = json.loads(row["static"])
    bodies = tuple(Body(**body | {"extents": tuple(body["extents"])}) for body in static["bodies"])
    forces = Forces(**static["forces"] | {"gravity": tuple(static["forces"]["gravity"])})
    motion = row["motion"].reshape(-1, len(bodies), state.MOTION_SIZE)
    contacts = row["contacts"].astype(np.int32).reshape(-1, 4)
    factual, *without = (contacts[contacts[:, 0] == removed, 1:] for removed in range(-1, static["removals"]))
    return Episode(
        scene=Scene(bodies=bodies, motion=motion, frame_time=static["frame_time"], forces=forces),
        contacts=factual,
        contacts_without=tuple(without),
    )
