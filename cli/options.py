"""The arguments and flags that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

Preset = Annotated[str | None, Option("--preset", help="smoke, quick or paper.  [default: the run's own, or quick]")]
RunFolder = Annotated[Path | None, Option("--run", metavar="DIR", help="The run folder.  [default: runs/PRESET]")]
ConfigFile = Annotated[Path | None, Option("--config", metavar="FILE", help="Config values, as YAML or JSON.")]
Settings = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a config value; repeatable.")]

Engine = Annotated[Literal["sapien", "ovphysx", "isaacsim"] | None, Option("--engine", help="[default: sapien]")]
EnginePython = Annotated[
    str | None, Option("--engine-python", metavar="PYTHON", help="The Python that has ovphysx or Isaac Sim.")
]
SchemaFile = Annotated[str | None, Option("--schema-file", metavar="FILE", help="A Python file with more schemas.")]

Model = Annotated[
    str | None,
    Option("--model", metavar="DIR", help="A run folder, saved model or Hub name.  [default: the shipped one]"),
]
Protocol = Annotated[Literal["clip"], Option("--protocol", help="What the model sees: clip is every frame.")]

DATA_HELP = "A folder of official CLEVRER files, or of tracks.csv[.gz] beside questions.json."
SCENE_HELP = "A tracks or annotation file, a DATA folder, a schema's name, or example."
SceneSource = Annotated[str, Argument(metavar="SCENE", help=SCENE_HELP)]
SceneIndex = Annotated[int | None, Option("--scene-index", help="Which scene, where SCENE holds several.")]

FrameTime = Annotated[float | None, Option("--frame-time", help="Seconds between frames of tracks.  [default: 0.028]")]
ObjectSize = Annotated[
    float | None, Option("--object-size", help="An object's width in the tracks' units.  [default: 0.4]")
]
View = Annotated[Literal["clevrer", "overhead"], Option("--view", help="The camera behind the tracks.")]
