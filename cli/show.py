"""The commands for looking at a scene."""

import logging
import signal
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Option

from physicsformer.cli import options as o
from physicsformer.cli.edit_flags import EditFlags
from physicsformer.cli.track_flags import TrackFlags
from physicsformer.core.errors import UserError, printable

log = logging.getLogger(__name__)


def show(
    source: o.SceneSource,
    out: Annotated[Path, Option(metavar="FILE", help="A .png or a .gif.")],
    changes: EditFlags,
    tracks: TrackFlags,
    engine: o.EngineFlags,
    seconds: Annotated[float | None, Option(help="How long the worlds run on.  [default: the scene's future]")] = None,
    question: Annotated[
        str | None, Option(metavar="TEXT", help="Draw the worlds behind its answer, or the plan that it asks for.")
    ] = None,
    model: o.Model = None,
    scene_index: o.SceneIndex = None,
    schema_file: o.SchemaFile = None,
    device: o.Device = None,
) -> None:
    """Draw a scene with its future and an edited world, and print its inferred physics; or draw a schema's episode."""
    from physicsformer.core.files import require_writable
    from physicsformer.core.outputs import only_writer
    from physicsformer.data.schemas.catalog import curriculum
    from physicsformer.pipeline import gallery, scenes
    from physicsformer.report.canvas import is_animated

    edits = changes.edits()
    if question is not None and (edits or seconds is not None):
        raise UserError("--question takes no edits and no --seconds; say them in the question")
    is_animated(out)
    require_writable(out)
    schema = next((schema for schema in curriculum(schema_file or "") if schema.name == source), None)
    if not schema and engine != o.EngineFlags():
        raise UserError(f"{source}: --engine is for the curriculum's schemas")
    with only_writer(out):
        if schema and not (edits or seconds is not None or question is not None):
            gallery.show_schema(schema, scene_index, engine.engine_config(), out)
        else:
            # It is refused before torch loads.
            scene = scenes.find_scene(
                source, scene_index, tracks.recording(), schema_file or "", engine.engine_config()
            )

            from physicsformer.pipeline.show import show_answer, show_worlds

            if question is None:
                shown = show_worlds(scene, model, device, edits, seconds, out)
            else:
                shown = show_answer(scene, model, device, question, out)
            for warning in shown.warnings:
                log.warning("warning: %s", printable(warning))
            for line in shown.lines:
                print(printable(line))
    log.info("The picture is in %s", out)


def serve(
    port: Annotated[int | None, Option(min=1, max=65535, help="[default: the first free one from 7860]")] = None,
    model: o.Model = None,
    device: o.Device = None,
) -> None:
    """Serve a page on 127.0.0.1, for looking at scenes and asking about them. It needs the extra `web`."""
    if not (find_spec("starlette") and find_spec("uvicorn")):
        raise UserError("the page needs Starlette and Uvicorn: pip install starlette uvicorn, or the extra `web`")

    from physicsformer.adapter.folders import find_model
    from physicsformer.adapter.saving import read_record
    from physicsformer.pipeline.api import Model
    from physicsformer.web.server import run_server

    def announce(address: str) -> None:
        print(f"The page is at {address}; Ctrl-C stops it.", flush=True)

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that uploads are deleted then too
    # The shipped models and a `scene` model answer 3-D scenes too, on the other route.
    knows_3d = model is None or read_record(find_model(model)).adapter.scene.fact_width
    run_server(Model(model, device, None if knows_3d else "query"), port, announce)
