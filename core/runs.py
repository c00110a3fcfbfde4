"""A run folder: one config, one writer, and the outputs of its stages."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TypeVar

from physicsformer.core.config import Config, flatten
from physicsformer.core.errors import UserError, nearest
from physicsformer.core.files import Format, validate
from physicsformer.core.outputs import only_writer
from physicsformer.core.provenance import provenance

RUN = Format("physicsformer-run", 3)
USUAL_PRESET = "quick"

C = TypeVar("C", bound=Config)


@dataclass(frozen=True)
class Run:
    folder: Path

    @classmethod
    def named(cls, folder: Path | None, preset: str | None) -> "Run":
        return cls(folder or Path("runs", preset or USUAL_PRESET))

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
        return validate(self.record, RUN.read(self.record).get("config"), shape, at="config")

    def starting_config(self, shape: type[C], presets: Mapping[str, Callable[[], C]], preset: str | None) -> C:
        """A run that exists goes on with its own config."""
        if preset is not None and preset not in presets:
            raise UserError(f"--preset {preset}: not one of {', '.join(presets)}; {nearest(preset, presets)}")
        start = self.config(shape) if self.record.exists() else presets[preset or USUAL_PRESET]()
        if preset not in (None, own := start.model_dump()["preset"]):
            raise UserError(f"{self.record}: started with the preset {own}, not {preset}; pass --run for a new folder")
        return start

    def command(self, stage: str, preset: str) -> str:
        by_make = f"make {stage} PRESET={preset} RUN={self.folder}"
        return f"`{by_make}` or `physicsformer {stage} --preset {preset} --run {self.folder}`"

    @contextmanager
    def claimed(self, config: Config, processes: int, settled: Callable[[str], bool]) -> Iterator[None]:
        """Be the only writer of this run. The keys of `config` that are `settled` must be as the run has them."""
        with only_writer(self.folder):
            new = flatten(config.model_dump())
            old = flatten(self.config(type(config)).model_dump()) if self.record.exists() else None
            if old and (keys := [key for key in new if old.get(key) != new[key] and settled(key)]):
                changes = ", ".join(f"{key} ({old.get(key)}, now {new[key]})" for key in keys)
                raise UserError(f"{self.record}: started with another {changes}; pass --run for a new folder")
            if old != new or RUN.read(self.record).get("processes") != processes:
                RUN.write(self.record, {"config": config.model_dump(), "processes": processes, **asdict(provenance())})
            yield
