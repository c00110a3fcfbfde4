"""The arguments and flags that several commands share, in groups."""

import inspect
import os
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

if TYPE_CHECKING:
    from physicsformer.core.runs import Run
    from physicsformer.data.engines.choice import EngineConfig
    from physicsformer.pipeline.evaluation import Subject
    from physicsformer.pipeline.train.presets import RunConfig

Model = Annotated[
    str | None,
    Option("--model", metavar="DIR", help="A run folder, saved model or Hub name.  [default: the shipped one]"),
]
Precision = Annotated[
    Literal["float32", "bf16"] | None, Option(help="Of the large matrix products.  [default: float32]")
]
Route = Annotated[Literal["prefix", "query"] | None, Option(help="[default: query, with a reader and the whole clip]")]
Device = Annotated[str | None, Option("--device", metavar="NAME", help="cpu, cuda, mps...  [default: the best here]")]
SchemaFile = Annotated[str | None, Option("--schema-file", metavar="FILE", help="A Python file with more schemas.")]
Seed = Annotated[int | None, Option(help="Of the data, the weights and the batches.")]

DATA_HELP = "A folder of official CLEVRER files, or of tracks.csv[.gz] or videos beside questions.json."
Data = Annotated[Path | None, Argument(metavar="[DATA]", help=f"{DATA_HELP}  [default: simulated scenes]")]
SplitName = Literal["heldout", "validation", "test", "all"]
SPLIT_HELP = "CLEVRER's scenes: heldout is 14499-14999, validation 10000-14999 and test 15000-19999."
Split = Annotated[
    SplitName | None, Option(help=f"{SPLIT_HELP}  [default: heldout, if all its scenes are there, and else all]")
]
SCENE_HELP = (
    "A tracks file, a video, an annotation, a DATA folder, a schema's name, "
    "or one of example, example-pool, example-ramp and example-film."
)
SceneSource = Annotated[str, Argument(metavar="SCENE", help=SCENE_HELP)]
SceneIndex = Annotated[int | None, Option("--scene-index", help="Which scene, where SCENE holds several.")]


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command take a dataclass of flags as one parameter: typer is shown its fields."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: parameter.annotation for name, parameter in own.items() if is_dataclass(parameter.annotation)
    }
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @wraps(command)
    def call(**values: Any) -> None:
        built = {name: group(**{field: values.pop(field) for field in fields[name]}) for name, group in groups.items()}
        command(**values, **built)

    flat = [p.replace(kind=p.KEYWORD_ONLY) for name in own for p in fields.get(name, {name: own[name]}).values()]
    call.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return call


@dataclass
class EngineFlags:
    engine: Annotated[Literal["sapien", "ovphysx", "isaacsim"] | None, Option(help="[default: sapien]")] = None
    engine_python: Annotated[str | None, Option(metavar="PYTHON", help="The Python that has ovphysx or Isaac Sim.")] = (
        None
    )

    def engine_config(self) -> "EngineConfig":
        from physicsformer.data.engines.choice import EngineConfig

        return EngineConfig(name=self.engine or "sapien", python=self.engine_python or "")


@dataclass
class RunFlags(EngineFlags):
    preset: Annotated[
        str | None,
        Option(help="smoke, quick, scene-quick, scene, base, paper-cpu or paper.  [default: the run's own, or quick]"),
    ] = None
    folder: Annotated[Path | None, Option("--run", metavar="DIR", help="The run folder.  [default: runs/PRESET]")] = (
        None
    )
    file: Annotated[Path | None, Option("--config", metavar="FILE", help="Config values, as YAML or JSON.")] = None
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a config value; repeatable.")
    ] = None

    def changes(self, more: dict[str, Any] | None = None) -> list[str]:
        """`--set`, and then the flags that stand for a key."""
        flags = {"engine.name": self.engine, "engine.python": self.engine_python} | (more or {})
        return [*(self.settings or ()), *(f"{key}={value}" for key, value in flags.items() if value is not None)]


@dataclass
class TrainFlags(RunFlags):
    seed: Seed = None
    encoder: Annotated[
        Path | None, Option(metavar="DIR", help="Reuse the encoder of this run or model, or of `base`.")
    ] = None
    lm: Annotated[str | None, Option(metavar="NAME", help="A causal language model, on the Hub or in a folder.")] = None
    adapter: Annotated[Literal["scene", "grounded", "pooled"] | None, Option(help="pooled is the paper's.")] = None
    precision: Precision = None
    tracker: Annotated[str | None, Option(metavar="NAME", help="Also log to tensorboard, wandb, mlflow...")] = None
    schema_file: SchemaFile = None

    def resolve(self, *stages: str, data: Path | None = None) -> tuple["Run", "RunConfig"]:
        """`--precision` applies to the `stages` that the command runs."""
        from physicsformer.pipeline.train.run_config import resolve

        keys = {
            "seed": self.seed,
            "encoder_from": self.encoder and (self.encoder.resolve() if self.encoder.exists() else self.encoder),
            "language.name": self.lm,
            "adapter.kind": self.adapter,
            "tracker": self.tracker,
            "pretrain.schema_file": self.schema_file,
            "align.data": data and data.resolve(),
        } | {f"{stage}.precision": chosen_precision(self.precision) for stage in stages}
        return resolve(self.preset, self.folder, self.file, self.changes(keys))


@dataclass
class ScoreFlags:
    model: Model = None
    protocol: Annotated[
        Literal["clip", "frame"] | None,
        Option(help="clip is every frame, and frame only the 64th.  [default: the model's]"),
    ] = None
    scorer: Annotated[Literal["generate", "likelihood"] | None, Option(help="For pooled.  [default: generate]")] = None
    precision: Precision = None
    route: Route = None
    device: Device = None

    def subject(self, run: RunFlags) -> "Subject":
        from physicsformer.pipeline.evaluation import Scoring, choose_subject

        precision = chosen_precision(self.precision) or "float32"
        scoring = Scoring(
            protocol=self.protocol, scorer=self.scorer, precision=precision, route=self.route, device=self.device
        )
        return choose_subject(self.model, scoring, run.preset, run.folder, run.file, run.changes())


def chosen_precision(flag: Literal["float32", "bf16"] | None) -> Literal["float32", "bf16"] | None:
    """`accelerate launch --mixed_precision bf16` means the same as the flag."""
    return flag or ("bf16" if os.environ.get("ACCELERATE_MIXED_PRECISION") == "bf16" else None)
