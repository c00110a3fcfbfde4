"""A run folder: one config, one writer, and the outputs of its stages."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout
from physicsformer.core.config import Config, flatten
from physicsformer.core.errors import UserError
from physicsformer.core.files import Format, validate
from physicsformer.core.provenance import provenance

RUN = Format("physicsformer-run", 1)

C = TypeVar("C", bound=Config)


@dataclass(frozen=True)
class Run:
    folder: Path

    @property
    def record(self) -> Path:
        return self.folder / "run.json"

    @property
    def encoder(self) -> Path:
        return self.folder / "encoder"

    @property
    def report(self) -> Path:
        return self.encoder / "report.json"

    @property
    def model(self) -> Path:
        return self.folder / "model"

    @property
    def pretraining(self) -> Path:
        """Like `alignment`, it holds a folder of losses and a checkpoint for each of its stages."""
        return self.folder / "pretraining"

    @property
    def alignment(self) -> Path:
        return self.folder / "alignment"

    def config(self, shape: type[C]) -> C:
        return validate(self.record, RUN.read(self.record).get("config"), shape)

    @contextmanager
    def claimed(self, config: Config, settled: Callable[[str], bool]) -> Iterator[None]:
        """Be the only writer of this run. The keys of `config` that are `settled` must be as the run has them."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            lock = FileLock(self.folder / ".lock", blocking=False).acquire()
        except Timeout as error:
            raise UserError(f"{self.folder}: another process is writing this run; wait, or pass --run") from error
        except OSError as error:
            raise UserError(f"{self.folder}: cannot be a run folder: {error.strerror}") from error
        with lock:
            new = flatten(config.model_dump())
            old = flatten(self.config(type(config)).model_dump()) if self.record.exists() else None
            if old and (keys := [key for key in new if old.get(key) != new[key] and settled(key)]):
                changes = ", ".join(f"{key} ({old.get(key)}, now {new[key]})" for key in keys)
                raise UserError(f"{self.record}: started with another {changes}; pass --run for a new folder")
            if old != new:
                RUN.write(self.record, {"config": config.model_dump(), **asdict(provenance())})
            yield
