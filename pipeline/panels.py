"""Which worlds the picture of a scene, of edits, of an answer or of a plan shows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from physicsformer.data.scene import Scene
from physicsformer.mechanics.measures.summary import fitted_tracks
from physicsformer.mechanics.worlds.edits import USUAL, Edit, Laws
from physicsformer.mechanics.worlds.trajectories import Event, Trajectories, trajectories_of
from physicsformer.mechanics.worlds.world import World
from physicsformer.mechanics.worlds.world_model import WorldModel
from physicsformer.query.explain.answer import Answer, Witness
from physicsformer.query.plan.search import Plan
from physicsformer.report.worlds.panel import Panel, frames_of, title_of, tracked, with_article
from physicsformer.report.worlds.picture import Picture

SAMPLES = 24
AFTERMATH = 0.08  # how much longer a picture runs than to the last event that matters
UNSETTLED = 2  # clips' lengths for which a world that never comes to rest is followed
OBSERVED_AND_PREDICTED = "As observed (solid), and then as predicted (dashed)"


def of_clip(model: WorldModel) -> Picture:
    return Picture(model.scene, [_observed(model)])


def of_fit(model: WorldModel) -> Picture:
    """Graphs of the tracks and their fit, with no panel."""
    times, positions = fitted_tracks(model)
    return Picture(model.scene, [], replace(tracked(model.scene), times=times, positions=positions))


def of_worlds(
    model: WorldModel, edits: Mapping[int, Edit], seconds: float, laws: Laws = USUAL, apart: bool = False
) -> Picture:
    """The real world, and the changed one if there is any. `apart` gives the clip and its future a panel each."""
    real, *changed = _real_and_changed(model, Witness(dict(edits), laws, seconds, 0))
    if apart and real.samples:
        future = replace(real, title="Predicted", caption=_caption(0), since=model.scene.duration)
        return Picture(model.scene, [_observed(model), future, *changed])
    return Picture(model.scene, [real, *changed])


def of_answer(model: WorldModel, answer: Answer) -> Picture:
    """The very world that the answer's words tell of, beside the real one if it is another."""
    if answer.witness is None:
        return of_clip(model)
    if isinstance(answer.value, Edit):
        return of_plan(model, Plan(answer.value, answer.probability, "", witness=answer.witness, told=answer.events))
    return Picture(model.scene, _real_and_changed(model, answer.witness, answer.events))


def of_plan(model: WorldModel, plan: Plan) -> Picture:
    """The world left alone, beside one in which the plan works, until it has."""
    if (witness := plan.witness) is None or (edit := plan.edit) is None:
        return of_clip(model)
    world, duration = _world(model, witness), model.scene.duration
    until = _end(world, duration, plan.told)
    ahead, since = until - duration, duration * (edit.when == "now")
    alone = _sampled(model, likeliest := Witness(seconds=ahead), _world(model, likeliest), ahead)
    planned = _sampled(model, witness, world, ahead)
    caption = f"It works with a probability of {plan.probability:.2f}. The faint paths are other samples"
    title = f"Push {with_article(edit.object)}" if edit.velocity else planned.title
    panels = replace(alone, title="Left alone"), replace(planned, title=title, caption=caption, stressed=plan.told)
    return Picture(model.scene, [replace(panel, since=since, until=until) for panel in panels])


def of_world(scene: Scene, world: Trajectories) -> Picture:
    caption = "The likeliest world: as observed (solid), and as imagined (dashed)"
    return Picture(scene, [Panel(title_of(world), caption, world)])


def of_rollouts(scene: Scene, real: Trajectories, without: Trajectories | None) -> Picture:
    """The prefix route's worlds: the clip, its future, and the clip without one object."""
    caption = "As the encoder rolls it out"
    observed = Panel("Observed", frames_of(scene), replace(tracked(scene), events=real.events))
    panels = [observed, Panel("Predicted", caption, real, since=scene.duration)]
    return Picture(scene, [*panels, Panel(title_of(without), caption, without)] if without else panels)


def _real_and_changed(model: WorldModel, witness: Witness, stressed: Sequence[Event] = ()) -> list[Panel]:
    world = _world(model, witness)
    until = _end(world, model.scene.duration, stressed) if math.isinf(witness.seconds) else float(world.times[-1])
    ahead = max(until - model.scene.duration, 0.0)
    told = _sampled(model, witness, world, ahead)
    if not witness.edits and not witness.laws:
        panels = [
            replace(told, caption=OBSERVED_AND_PREDICTED) if ahead else replace(_observed(model), world=told.world)
        ]
    elif ahead:
        unchanged = Witness({}, USUAL, ahead, witness.sample)
        real = _sampled(model, unchanged, _world(model, unchanged), ahead)
        panels = [replace(real, caption=OBSERVED_AND_PREDICTED), told]
    else:
        panels = [_observed(model), told]
    return [replace(panel, until=until, stressed=stressed) for panel in panels]


def _world(model: WorldModel, witness: Witness) -> World:
    return model.imagine(witness.edits, witness.seconds, witness.sample, witness.laws)


def _end(world: World, duration: float, stressed: Sequence[Event]) -> float:
    """Until when a world that ran on for long is worth showing, in seconds from the clip's start."""
    end = float(world.times[-1])
    if last := max((event.time for event in stressed), default=0.0):
        return min(max(last * (1 + AFTERMATH), duration), end)
    return end if world.settled else min((1 + UNSETTLED) * duration, end)


def _observed(model: WorldModel) -> Panel:
    return Panel("Observed", frames_of(model.scene), trajectories_of(model.clip, model.scene))


def _sampled(model: WorldModel, witness: Witness, world: World, ahead: float) -> Panel:
    edits, laws = witness.edits, witness.laws
    named = trajectories_of(world, model.scene, list(edits.values()), laws=laws)
    others = model.sample(edits, ahead, SAMPLES, laws) if ahead or edits or laws else ()
    return Panel(title_of(named), _caption(witness.sample), named, others)


def _caption(sample: int) -> str:
    drawn = "The sampled world that the answer tells of" if sample else f"The likeliest of {SAMPLES} sampled worlds"
    return f"{drawn}; the others are faint"
