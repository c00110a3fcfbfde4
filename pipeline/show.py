"""What `show` does. Only a question needs the language model."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from physicsformer.adapter import saving
from physicsformer.data.scene import Scene
from physicsformer.inference.distribution_shift import shift_warnings
from physicsformer.inference.worlds import imagine
from physicsformer.mechanics.identify.physics import has_physics, load_physics
from physicsformer.mechanics.worlds.edits import Edit
from physicsformer.mechanics.worlds.world_model import WorldModel
from physicsformer.model.encoder import PhysicsFormer
from physicsformer.pipeline import panels, rollouts
from physicsformer.pipeline.routes.choice import choose_route
from physicsformer.pipeline.routes.parts import Parts
from physicsformer.pipeline.routes.query import QueryRoute
from physicsformer.pipeline.routes.route import Request
from physicsformer.report.canvas import is_animated
from physicsformer.report.properties import property_lines
from physicsformer.training.devices import find_device


class Shown(NamedTuple):
    """What to say beside the picture."""

    lines: Sequence[str]
    warnings: Sequence[str]


def show_worlds(
    scene: Scene, source: str | None, device: str | None, edits: Sequence[Edit], seconds: float | None, out: Path
) -> Shown:
    indexed, folder = rollouts.by_index(edits, scene), saving.find_model(source)
    encoder = saving.load_encoder(folder).to(find_device(device))
    if not has_physics(folder):
        return _show_by_encoder(encoder, scene, edits, seconds, out)
    model = WorldModel(load_physics(folder), scene, encoder)
    world = rollouts.by_world_model(model, edits, seconds)
    panels.of_worlds(model, indexed, model.horizon if seconds is None else seconds, not is_animated(out)).save(out)
    return Shown(property_lines(model.properties), world.warnings)


def show_answer(scene: Scene, source: str | None, device: str | None, question: str, out: Path) -> Shown:
    route = load_route(source, device)
    answer = route.ask(Request(scene, question))
    panels.of_answer(route.world_model(scene), answer).save(out)
    return Shown([answer.text], answer.warnings)


def load_route(source: str | None, device: str | None) -> QueryRoute:
    parts = Parts(saving.find_model(source), device)
    choose_route(parts, "query", "clip").load()  # refuses a model that lacks its parts
    return QueryRoute(parts, parts.world_model)


def _show_by_encoder(
    encoder: PhysicsFormer, scene: Scene, edits: Sequence[Edit], seconds: float | None, out: Path
) -> Shown:
    """A model without physics for flat worlds has one world for each removal, on CLEVRER's table."""
    real = rollouts.by_encoder(encoder, scene, (), seconds)
    panels.of_rollouts(scene, real, rollouts.by_encoder(encoder, scene, edits, None) if edits else None).save(out)
    return Shown([], [*scene.warnings, *shift_warnings(scene, imagine(encoder, [scene])[0])])
