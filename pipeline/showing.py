"""A picture of a scene's worlds. It needs the encoder alone, and no language model."""

import logging
from pathlib import Path

from physicsformer.adapter import saving
from physicsformer.core.errors import UserError
from physicsformer.data.questions.mentions import find_object
from physicsformer.data.scene import Scene
from physicsformer.inference.distribution_shift import shift_warnings
from physicsformer.inference.trajectories import trajectories
from physicsformer.inference.worlds import imagine
from physicsformer.report.pictures import draw_worlds

log = logging.getLogger(__name__)


def show(scene: Scene, model: str | None, without: str | None, out: Path) -> None:
    removed = None if without is None else find_object(without, scene.bodies)
    encoder = saving.load_encoder(saving.find_model(model))
    if not encoder.knows_table:
        raise UserError(f"{model}: its encoder was not trained on the table, so it cannot roll a scene out")
    [worlds] = imagine(encoder, [scene])
    for warning in shift_warnings(scene, worlds):
        log.warning("warning: %s", warning)
    counterfactual = None if removed is None else trajectories(scene, worlds, removed)
    draw_worlds(out, scene, trajectories(scene, worlds), counterfactual)
