"""A run folder: one config, one writer, and the outputs of its stages."""

from collections.abc import Iterator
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
    def model(self) -> Path:
        return self.folder / "model"

    @property
    def training(self) -> Path:
        """Holds a folder of losses and checkpoints for each training stage."""
        return self.folder / "training"

    def config(self, shape: type[C]) -> C:
        return validate(self.record, RUN.read(self.record).get("config"), shape)

    @contextmanager
    def claimed(self, config: Config) -> Iterator[None]:
        """Be the only writer of this run, which must be new or have been started with `config`."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            lock = FileLock(self.folder / ".lock", blocking=False).acquire()
        except Timeout as error:
            raise UserError(f"{self.folder}: another process is writing this run; wait, or pass --run") from error
        except OSError as error:
            raise UserError(f"{self.folder}: cannot be a run folder: {error.strerror}") from error
        with lock:
            if self.record.exists():
                self._require_same(config)
            else:
                RUN.write(self.record, {"config": config.model_dump(), **asdict(provenance())})
            yield

    def _require_same(self, config: Config) -> None:
        old, new = flatten(self.config(type(config)).model_dump()), flatten(config.model_dump())
        if changed := [f"{key} ({old[key]}, now {new[key]})" for key in new if old[key] != new[key]]:
            raise UserError(f"{self.record}: started with another {', '.join(changed)}; pass --run for a new folder")
