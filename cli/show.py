"""The commands for looking at a scene."""

import logging
import signal
import time
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from physicsformer.cli import options as o
from physicsformer.cli.track_flags import TrackFlags
from physicsformer.core.errors import UserError, printable

if TYPE_CHECKING:
    from physicsformer.mechanics.worlds.edits import Edit

log = logging.getLogger(__name__)

Texts = list[str] | None


@dataclass
class EditFlags:
    """Each is repeatable, and together they make one more world."""

    without: Annotated[Texts, Option(metavar="OBJECT", help="Add the world without it, such as 'red cube'.")] = None
    move: Annotated[Texts, Option(metavar="OBJECT=X,Y", help="...or with it in another place.")] = None
    push: Annotated[Texts, Option(metavar="OBJECT=VX,VY", help="...or with another velocity, a second.")] = None
    speed: Annotated[Texts, Option(metavar="OBJECT=FACTOR", help="...or faster or slower.")] = None
    mass: Annotated[Texts, Option(metavar="OBJECT=FACTOR", help="...or heavier or lighter.")] = None
    now: Annotated[bool, Option("--now", help="Make those edits at the clip's end, and not at its start.")] = False

    def edits(self) -> "list[Edit]":
        from physicsformer.mechanics.worlds.edits import Edit

        changes: dict[str, dict[str, Any]] = {name.strip(): {"remove": True} for name in self.without or ()}
        for flag, (field, example) in FIELDS.items():
            for text in getattr(self, flag) or ():
                name, value = _assignment(flag, text, example)
                changes.setdefault(name, {})[field] = value
        if self.now and not changes:
            raise UserError("--now needs an edit: --without, --move, --push, --speed or --mass")
        return [Edit(name, when="now" if self.now else "start", **fields) for name, fields in changes.items()]


FIELDS = {
    "move": ("position", "0.4,0.2"),
    "push": ("velocity", "1,-0.5"),
    "speed": ("speed_factor", "2"),
    "mass": ("mass_factor", "2"),
}


def _assignment(flag: str, text: str, example: str) -> tuple[str, float | tuple[float, ...]]:
    name, _, value = text.rpartition("=")
    try:
        numbers = tuple(map(float, value.strip(" ()[]").split(",")))
    except ValueError:
        numbers = ()
    if not name.strip() or len(numbers) != len(example.split(",")):
        raise UserError(f"--{flag} {text!r}: write it as in 'cue ball={example}'")
    return name.strip(), numbers if len(numbers) > 1 else numbers[0]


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
    from physicsformer.data.schemas.catalog import curriculum
    from physicsformer.pipeline import gallery, scenes
    from physicsformer.report.canvas import is_animated

    edits = changes.edits()
    if question is not None and (edits or seconds is not None):
        raise UserError("--question takes no edits and no --seconds; say them in the question")
    is_animated(out)
    require_writable(out)
    if schema := next((schema for schema in curriculum(schema_file or "") if schema.name == source), None):
        if edits or seconds is not None or question is not None:
            raise UserError(
                f"{schema.name}: --without and the other edits, --seconds and --question are for flat scenes"
            )
        gallery.show_schema(schema, scene_index, engine.engine_config(), out)
    else:
        if engine != o.EngineFlags():
            raise UserError(f"{source}: --engine is for the curriculum's schemas")
        scene = scenes.find_scene(source, scene_index, tracks.recording())  # refused before torch loads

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
    if find_spec("gradio") is None:
        raise UserError("the page needs Gradio: pip install 'gradio>=6.34,<7', or install with the extra `web`")
    log.info("Loading the model...")

    from physicsformer.pipeline.api import Model
    from physicsformer.web.server import serving

    with serving(Model(model, device, "query"), port) as address, suppress(KeyboardInterrupt):
        print(f"The page is at {address}; Ctrl-C stops it.", flush=True)
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that uploads are deleted then too
        while True:
            time.sleep(3600)
