"""The commands on one scene, and on the schemas and engines that make scenes."""

import json
import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from physicsformer.cli import options as o
from physicsformer.cli.track_flags import TrackFlags
from physicsformer.core.errors import UserError, printable

log = logging.getLogger(__name__)


def ask(
    source: o.SceneSource,
    tracks: TrackFlags,
    question: Annotated[
        str | None, Argument(metavar="[QUESTION]", help="Such as: What will happen next?  [default: a prompt]")
    ] = None,
    choice: Annotated[list[str] | None, Option(metavar="TEXT", help="An event to judge; repeatable.")] = None,
    model: o.Model = None,
    scene_index: o.SceneIndex = None,
    schema_file: o.SchemaFile = None,
    route: o.Route = None,
    device: o.Device = None,
    as_json: Annotated[bool, Option("--json", help="Print the answer as JSON.")] = False,
) -> None:
    """Answer a question on one scene, with the reasons. With no question, it takes one after another."""
    from physicsformer.pipeline.scenes import find_scene

    if choice and question is None:
        raise UserError("--choice needs a QUESTION")
    scene = find_scene(source, scene_index, tracks.recording(), schema_file or "")  # refused before torch loads

    from physicsformer.cli import prompt
    from physicsformer.pipeline.api import Model
    from physicsformer.report.answers import answer_record, answer_text

    loaded, warned = (Model if scene.is_3d else Model.from_pretrained)(model, device, route=route), set[str]()
    last = None  # which the next question may follow up

    def answer(question: str) -> None:
        nonlocal last
        found = last = loaded.ask(scene, question, choice or (), after=last)
        for warning in (warning for each in (found, *found.also) for warning in each.warnings):
            if warning not in warned:
                log.warning("warning: %s", printable(warning))
                warned.add(warning)
        print(json.dumps(answer_record(found), indent=1) if as_json else answer_text(found), flush=True)

    if question is None:
        prompt.converse(answer, printable(f"The scene has: {', '.join(body.name for body in scene.bodies)}."))
    else:
        answer(question)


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
        from physicsformer.core.outputs import only_writer
        from physicsformer.pipeline.gallery import show_gallery

        with only_writer(out):
            show_gallery(curriculum(schema_file or ""), engine.engine_config(), out)


def check_engine(engine: o.EngineFlags) -> None:
    """Compare an engine with closed forms. A miss gives a non-zero exit."""
    from physicsformer.data.engines import checks, choice
    from physicsformer.report.text import check_table

    results = list(checks.check_engine(choice.start_engine(engine.engine_config())))
    print(check_table(results))
    if missed := [check.name for check in results if not check.passed]:
        raise UserError(f"{engine.engine_config().name} missed: {', '.join(missed)}")
