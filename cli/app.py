"""The `physicsformer` command. Each command imports what it needs, so that help and usage errors are instant."""

import logging
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from physicsformer.cli import options as o
from physicsformer.core.errors import UserError
from typer import Argument, Option, Typer

if TYPE_CHECKING:
    from physicsformer.core.runs import Run
    from physicsformer.data.clevrer.tracks import Recording
    from physicsformer.data.engines.choice import EngineConfig
    from physicsformer.pipeline.presets import RunConfig

Stage = Callable[["Run", "RunConfig"], None]

app = Typer(
    help="Answer causal questions about physical scenes with a language model that has learned physics.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
log = logging.getLogger("physicsformer")


def stage(body: Stage) -> Stage:
    """Make `body` a command that takes the flags which name a run and its config."""

    @app.command(body.__name__, help=body.__doc__)
    def command(
        preset: o.Preset = None,
        folder: o.RunFolder = None,
        file: o.ConfigFile = None,
        settings: o.Settings = None,
        engine: o.Engine = None,
        python: o.EnginePython = None,
        schema_file: o.SchemaFile = None,
    ) -> None:
        from physicsformer.pipeline.presets import resolve

        body(*resolve(preset, folder, file, _with_flags(settings, engine, python, schema_file)))

    return body


@stage
def run(target: "Run", config: "RunConfig") -> None:
    """Simulate, pretrain, align and evaluate. Running it again resumes it."""
    from physicsformer.pipeline import stages
    from physicsformer.report.tables import pretraining_tables

    stages.check_ahead(target, config)
    stages.simulate(config)
    print(pretraining_tables(stages.pretrain(target, config)), end="\n\n", flush=True)
    stages.align(target, config)
    evaluate(folder=target.folder)


@stage
def simulate(target: "Run", config: "RunConfig") -> None:
    """Make a run's episodes, on all cores, and cache them."""
    from physicsformer.pipeline import stages

    stages.simulate(config)


@stage
def pretrain(target: "Run", config: "RunConfig") -> None:
    """Train PhysicsFormer on simulated episodes, and report what it learned."""
    from physicsformer.pipeline import stages
    from physicsformer.report.tables import pretraining_tables

    print(pretraining_tables(stages.pretrain(target, config)))


@stage
def align(target: "Run", config: "RunConfig") -> None:
    """Couple a run's encoder to the language model, on simulated questions."""
    from physicsformer.pipeline import stages

    stages.align(target, config)


@app.command("eval")
def evaluate(
    data: Annotated[Path | None, Argument(metavar="[DATA]", help=f"{o.DATA_HELP}  [default: simulated scenes]")] = None,
    model: o.Model = None,
    protocol: o.Protocol = "clip",
    split: Annotated[Literal["heldout", "all"], Option(help="heldout is CLEVRER's scenes 14499-14999.")] = "all",
    out: Annotated[Path | None, Option(metavar="DIR", help="[default: RUN/eval/NAME, or runs/eval/NAME]")] = None,
    preset: o.Preset = None,
    folder: o.RunFolder = None,
    file: o.ConfigFile = None,
    settings: o.Settings = None,
    engine: o.Engine = None,
    python: o.EnginePython = None,
    schema_file: o.SchemaFile = None,
    frame_time: o.FrameTime = None,
    object_size: o.ObjectSize = None,
    view: o.View = "clevrer",
) -> None:
    """Print a model's accuracy, and write the results and a per-question log."""
    from physicsformer.pipeline import evaluation
    from physicsformer.report.tables import accuracy_table

    subject = evaluation.choose_subject(model, preset, folder, file, _with_flags(settings, engine, python, schema_file))
    results, out = evaluation.evaluate_into(subject, data, _recording(frame_time, object_size, view), split, out)
    print(accuracy_table(results))
    log.info("The results and the per-question log are in %s", out)


@app.command()
def predict(
    data: Annotated[Path, Argument(metavar="DATA", help=o.DATA_HELP)],
    out: Annotated[Path, Option(metavar="FILE", help="Where to write the predictions.")],
    model: o.Model = None,
    protocol: o.Protocol = "clip",
    frame_time: o.FrameTime = None,
    object_size: o.ObjectSize = None,
    view: o.View = "clevrer",
) -> None:
    """Answer every question of DATA, in CLEVRER's submission format. It needs no labels."""
    from physicsformer.pipeline import evaluation

    evaluation.predict(model, data, _recording(frame_time, object_size, view), out)
    log.info("The predictions are in %s", out)


@app.command()
def ask(
    source: o.SceneSource,
    question: Annotated[str, Argument(metavar="QUESTION", help="Such as: What will happen next?")],
    choice: Annotated[list[str] | None, Option(metavar="TEXT", help="An event to judge; repeatable.")] = None,
    model: o.Model = None,
    scene_index: o.SceneIndex = None,
    as_json: Annotated[bool, Option("--json", help="Print the answer as JSON.")] = False,
    frame_time: o.FrameTime = None,
    object_size: o.ObjectSize = None,
    view: o.View = "clevrer",
) -> None:
    """Answer one question on one scene, and show the evidence."""
    from physicsformer.pipeline.scenes import find_scene

    scene = find_scene(source, scene_index, _recording(frame_time, object_size, view))  # refused before torch loads

    from physicsformer.adapter.saving import find_model, load_model
    from physicsformer.cli.printing import answer_json, answer_text
    from physicsformer.pipeline import asking

    inquiry = asking.screen(scene, question, choice or ())
    answer = asking.ask(load_model(find_model(model)), inquiry)
    for warning in answer.warnings:
        log.warning("warning: %s", warning)
    print(answer_json(answer) if as_json else answer_text(answer))


@app.command()
def show(
    source: o.SceneSource,
    out: Annotated[Path, Option(metavar="FILE", help="A .png or a .gif.")],
    without: Annotated[
        str | None, Option(metavar="OBJECT", help="Add the world without it, such as 'red cube'.")
    ] = None,
    model: o.Model = None,
    scene_index: o.SceneIndex = None,
    frame_time: o.FrameTime = None,
    object_size: o.ObjectSize = None,
    view: o.View = "clevrer",
    schema_file: o.SchemaFile = None,
    engine: o.Engine = None,
    python: o.EnginePython = None,
) -> None:
    """Draw a scene from above, with its predicted future and a counterfactual world; or a schema's episode."""
    from physicsformer.data.schemas.catalog import curriculum
    from physicsformer.pipeline import drawing, scenes

    if schema := next((schema for schema in curriculum(schema_file or "") if schema.name == source), None):
        drawing.show_schema(schema, scene_index, without, _engine(engine, python), out)
    else:
        if engine or python:
            raise UserError(f"{source}: --engine is for the curriculum's schemas")
        scene = scenes.find_scene(source, scene_index, _recording(frame_time, object_size, view))

        from physicsformer.pipeline import showing

        showing.show(scene, model, without, out)
    log.info("The picture is in %s", out)


@app.command()
def schemas(
    schema_file: o.SchemaFile = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Also draw the curriculum, as one PNG.")] = None,
    engine: o.Engine = None,
    python: o.EnginePython = None,
) -> None:
    """List the schemas by level."""
    from physicsformer.data.schemas.catalog import TABLETOP, curriculum
    from physicsformer.report.text import schema_table

    print(schema_table([TABLETOP, *curriculum(schema_file or "")]))
    if out:
        from physicsformer.pipeline.drawing import show_gallery

        show_gallery(curriculum(schema_file or ""), _engine(engine, python), out)


@app.command()
def check_engine(engine: o.Engine = None, python: o.EnginePython = None) -> None:
    """Compare an engine with closed forms. A miss gives a non-zero exit."""
    from physicsformer.data.engines import checks, choice
    from physicsformer.report.text import check_table

    results = list(checks.check_engine(choice.start_engine(_engine(engine, python))))
    print(check_table(results))
    if missed := [check.name for check in results if not check.passed]:
        raise UserError(f"{engine or 'sapien'} missed: {', '.join(missed)}")


def _with_flags(
    settings: list[str] | None, engine: str | None, python: str | None, schema_file: str | None
) -> list[str]:
    flags = {"engine.name": engine, "engine.python": python, "pretrain.schema_file": schema_file}
    return [*(settings or ()), *(f"{key}={value}" for key, value in flags.items() if value)]


def _engine(name: str | None, python: str | None) -> "EngineConfig":
    from physicsformer.data.engines.choice import EngineConfig

    return EngineConfig.model_validate({"name": name or "sapien", "python": python or ""})


def _recording(
    frame_time: float | None, object_size: float | None, view: Literal["clevrer", "overhead"]
) -> "Recording":
    from physicsformer.data.clevrer.tracks import Recording

    return Recording(
        frame_time=Recording.frame_time if frame_time is None else frame_time, object_size=object_size, view=view
    )


def main() -> None:
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        app(prog_name="physicsformer")
    except UserError as error:
        sys.exit(f"error: {error}")
