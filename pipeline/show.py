"""What `show` does. Only a question needs the language model."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from physicsformer.adapter.folders import find_model
from physicsformer.adapter.reader.saving import has_reader
from physicsformer.core.errors import UserError
from physicsformer.core.files import atomic
from physicsformer.data.scene import Scene
from physicsformer.data.spatial.screening import Screen
from physicsformer.inference.distribution_shift import shift_warnings
from physicsformer.inference.worlds import imagine
from physicsformer.mechanics.identify.physics import has_physics
from physicsformer.mechanics.measures.summary import measures_of
from physicsformer.mechanics.worlds.edits import Edit, Laws
from physicsformer.model.encoder import PhysicsFormer
from physicsformer.pipeline import panels, rollouts, spatial_worlds
from physicsformer.pipeline.api import Model
from physicsformer.pipeline.routes.parts import Parts
from physicsformer.report.canvas import is_animated
from physicsformer.report.properties import property_lines


class Shown(NamedTuple):
    """What to say beside the picture."""

    lines: Sequence[str]
    warnings: Sequence[str]


def show_worlds(
    scene: Scene, source: str | None, device: str | None, edits: Sequence[Edit | Laws], seconds: float | None, out: Path
) -> Shown:
    if scene.is_3d:
        changed, running = spatial_worlds.world_of(scene, edits), spatial_worlds.running_on(scene, seconds)
        spatial_worlds.picture(scene, Model(source, device).spatial_worlds(running), changed).save(out)
        return Shown([], scene.warnings)
    (indexed, laws), parts = rollouts.split_edits(edits, scene), Parts(find_model(source), device)
    if not has_physics(parts.folder):
        return _show_by_encoder(parts.encoder, scene, edits, seconds, out)
    model = parts.world_model(scene)
    world = rollouts.by_world_model(model, edits, seconds)
    ahead = model.horizon if seconds is None else seconds
    picture = panels.of_worlds(model, indexed, ahead, laws, apart=not is_animated(out))
    replace(picture, fitted=panels.of_fit(model).fitted).save(out)
    return Shown([*property_lines(model.properties | measures_of(model), model.scene), *model.notes], world.warnings)


def show_answer(scene: Scene, source: str | None, device: str | None, question: str, out: Path) -> Shown:
    """The worlds behind it; or, where it has none, what the language model attended to."""
    model = Model(source, device, "query" if has_reader(find_model(source)) and not scene.is_3d else None)
    answer = model.ask(scene, question)
    if scene.is_3d:
        spatial_worlds.picture(scene, model.spatial_worlds(scene), Screen(scene)(question).world).save(out)
    elif answer.query:
        panels.of_answer(model.world_model(scene), answer).save(out)
    elif not is_animated(out) and (png := answer._repr_png_()):
        with atomic(out) as scratch:
            scratch.write_bytes(png)
    else:
        raise UserError(f"{out}: on the prefix route, only a `scene` model draws its answers, and only as a .png")
    return Shown([each.text for each in (answer, *answer.also) if each.text] or answer.correct, answer.warnings)


def _show_by_encoder(
    encoder: PhysicsFormer, scene: Scene, edits: Sequence[Edit | Laws], seconds: float | None, out: Path
) -> Shown:
    """A model without physics for flat worlds has one world for each removal, on CLEVRER's table."""
    real = rollouts.by_encoder(encoder, scene, (), seconds)
    panels.of_rollouts(scene, real, rollouts.by_encoder(encoder, scene, edits, None) if edits else None).save(out)
    return Shown([], [*scene.warnings, *shift_warnings(scene, imagine(encoder, [scene])[0])])
