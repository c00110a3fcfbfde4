"""The commands on one scene, and on the schemas and engines that make scenes."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from physicsformer.cli import options as o
from physicsformer.cli.track_flags import TrackFlags
from physicsformer.core.errors import UserError

log = logging.getLogger(__name__)


def ask(
    source: o.SceneSource,
    question: Annotated[str, Argument(metavar="QUESTION", help="Such as: What will happen next?")],
    tracks: TrackFlags,
    choice: Annotated[list[str] | None, Option(metavar="TEXT", help="An event to judge; repeatable.")] = None,
    model: o.Model = None,
    scene_index: o.SceneIndex = None,
    as_json: Annotated[bool, Option("--json", help="Print the answer as JSON.")] = False,
) -> None:
    """Answer one question on one scene, and show the evidence."""
    from physicsformer.pipeline.scenes import find_scene

    scene = find_scene(source, scene_index, tracks.recording())  # refused before torch loads

    from physicsformer.adapter.saving import find_model, load_model
    from physicsformer.cli.printing import answer_json, answer_text
    from physicsformer.pipeline import asking

    inquiry = asking.screen(scene, question, choice or ())
    answer = asking.ask(load_model(find_model(model)), inquiry)
    for warning in answer.warnings:
        log.warning("warning: %s", warning)
    print(answer_json(answer) if as_json else answer_text(answer))


def show(
    source: o.SceneSource,
    out: Annotated[Path, Option(metavar="FILE", help="A .png or a .gif.")],
    tracks: TrackFlags,
    engine: o.EngineFlags,
    without: Annotated[
        str | None, Option(metavar="OBJECT", help="Add the world without it, such as 'red cube'.")
    ] = None,
    model: o.Model = None,
    scene_index: o.SceneIndex = None,
    schema_file: o.SchemaFile = None,
) -> None:
    """Draw a scene from above, with its predicted future and a counterfactual world; or a schema's episode."""
    from physicsformer.data.schemas.catalog import curriculum
    from physicsformer.pipeline import drawing, scenes

    if schema := next((schema for schema in curriculum(schema_file or "") if schema.name == source), None):
        drawing.show_schema(schema, scene_index, without, engine.engine_config(), out)
    else:
        if engine != o.EngineFlags():
            raise UserError(f"{source}: --engine is for the curriculum's schemas")
        scene = scenes.find_scene(source, scene_index, tracks.recording())

        from physicsformer.pipeline import showing

        showing.show(scene, model, without, out)
    log.info("The picture is in %s", out)


def schemas(
    engine: o.EngineFlags,
    schema_file: o.SchemaFile = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Also draw the curriculum, as one PNG.")] = None,
) -> None:
    """List the schemas by level."""
    from physicsformer.data.schemas.catalog import by_name, curriculum
    from physicsformer.report.text import schema_table

    print(schema_table(by_name(schema_file or "").values()))
    if out:
        from physicsformer.pipeline.drawing import show_gallery

        show_gallery(curriculum(schema_file or ""), engine.engine_config(), out)


def check_engine(engine: o.EngineFlags) -> None:
    """Compare an engine with closed forms. A miss gives a non-zero exit."""
    from physicsformer.data.engines import checks, choice
    from physicsformer.report.text import check_table

    results = list(checks.check_engine(choice.start_engine(engine.engine_config())))
    print(check_table(results))
    if missed := [check.name for check in results if not check.passed]:
        raise UserError(f"{engine.engine_config().name} missed: {', '.join(missed)}")
