"""Which worlds the picture of a scene, of edits, of an answer or of a plan shows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from physicsformer.data.scene import Scene
from physicsformer.mechanics.worlds.edits import Edit
from physicsformer.mechanics.worlds.trajectories import Event, Trajectories, named, trajectories_of
from physicsformer.mechanics.worlds.world_model import WorldModel
from physicsformer.pipeline.rollouts import by_index
from physicsformer.query.execute.happenings import occurrences
from physicsformer.query.execute.history import History
from physicsformer.query.execute.scenario import Scenario
from physicsformer.query.explain.answer import Answer
from physicsformer.query.explain.response import as_search
from physicsformer.query.language.syntax import HAPPENINGS, Causation, Goal, Query, Things
from physicsformer.query.names.matcher import Names
from physicsformer.report.worlds.panel import Panel, frames_of, title_of, tracked, with_article
from physicsformer.report.worlds.picture import Picture

SAMPLES = 24
AFTERMATH = 0.04  # of a plan's time
SAMPLED = f"The likeliest of {SAMPLES} sampled worlds; the others are faint"


def of_clip(model: WorldModel) -> Picture:
    return _picture(model, [_observed(model)])


def of_worlds(model: WorldModel, edits: Mapping[int, Edit], seconds: float, apart: bool = False) -> Picture:
    """The real world, and the edited one if there are edits. `apart` gives the clip and its future a panel each."""
    scene, panels = model.scene, [_observed(model)]
    if seconds and apart:
        panels.append(replace(_sampled(model, {}, seconds, "Predicted"), since=scene.duration))
    elif seconds:
        caption = f"Observed for {scene.duration:.3g} s (solid), then predicted (dashed)"
        panels = [replace(_sampled(model, {}, seconds, "What happens"), caption=caption)]
    if edits:
        panels.append(_sampled(model, edits, seconds, title_of(list(edits.values()))))
    return _picture(model, panels)


def of_plan(model: WorldModel, query: Query, edit: Edit | None, probability: float) -> Picture:
    """The world left alone beside those that follow the plan, until a moment after the goal is reached."""
    scene, names = model.scene, Names(model.scene)
    seconds = Scenario(query, model, names).seconds if query.setting.duration else model.horizon
    alone = _sampled(model, {}, seconds, "Left alone")
    if edit is None:
        return _picture(model, [alone])
    edits, since = by_index([edit], scene), scene.duration * (edit.when == "now")
    title = f"Push {with_article(edit.object)}" if edit.velocity else title_of([edit])
    planned = _sampled(model, edits, seconds, title)
    caption = f"It works with a probability of {probability:.2f}. The faint paths are other samples"
    reached = _reached(query, History(names, model.sample(edits, seconds, 1)[0], since))
    until = reached[0].time + AFTERMATH * seconds if reached else math.inf
    panels = alone, replace(planned, caption=caption, stressed=reached)
    return _picture(model, [replace(panel, since=since, until=until) for panel in panels])


def of_answer(model: WorldModel, answer: Answer) -> Picture:
    """The worlds that the question is about. For a cause, that is the world without it."""
    assert answer.query
    query, names = as_search(answer.query), Names(model.scene)
    if query.ask == "plan":
        return of_plan(model, query, answer.value, answer.probability)
    scenario = Scenario(query, model, names)
    edits, seconds = scenario.edits, scenario.seconds
    if not edits and (cause := _cause(query, answer.value, names)) is not None:
        edits, seconds = {cause: Edit(model.scene.bodies[cause].name, remove=True)}, max(seconds, model.horizon)
    picture = of_worlds(model, edits, seconds)
    return replace(picture, panels=[replace(panel, stressed=answer.events) for panel in picture.panels])


def of_world(scene: Scene, world: Trajectories, model: WorldModel | None) -> Picture:
    caption = "The likeliest world: as observed (solid), and as imagined (dashed)"
    panel = Panel(title_of(world.edits) if world.edits else "What happens", caption, world)
    return _picture(model, [panel]) if model else Picture(scene, [panel])


def of_rollouts(scene: Scene, real: Trajectories, without: Trajectories | None) -> Picture:
    """The prefix route's worlds: the clip, its future, and the clip without one object."""
    caption = "As the encoder rolls it out"
    observed = Panel("Observed", frames_of(scene), replace(tracked(scene), events=real.events))
    panels = [observed, Panel("Predicted", caption, real, since=scene.duration)]
    return Picture(scene, [*panels, Panel(title_of(without.edits), caption, without)] if without else panels)


def _reached(plan: Query, history: History) -> list[Event]:
    assert isinstance(plan.about, Goal)
    goal = plan.about.outcome
    found = occurrences(goal, history) if goal.verb in HAPPENINGS and not (goal.never or goal.ordinal) else []
    return [named(each.event(), history.world, history.names.scene) for each in found[goal.again :][:1]]


def _cause(query: Query, value: object, names: Names) -> int | None:
    """The object that the question proposes as a cause, or the first that its answer names as one."""
    if not isinstance(query.about, Causation) or not isinstance(cause := query.about.cause, Things):
        return None
    answered = value if isinstance(value, list) else [value]
    for phrase in answered if cause.quantifier else cause.phrases:
        if isinstance(phrase, str) and (match := names.match(phrase)):
            return next((thing.number for thing in match.things if thing.kind == "object"), None)
    return None


def _observed(model: WorldModel) -> Panel:
    return Panel("Observed", frames_of(model.scene), trajectories_of(model.clip, model.scene))


def _sampled(model: WorldModel, edits: Mapping[int, Edit], seconds: float, title: str) -> Panel:
    likeliest, *others = model.sample(edits, seconds, SAMPLES)
    return Panel(title, SAMPLED, trajectories_of(likeliest, model.scene, list(edits.values())), others)


def _picture(model: WorldModel, panels: Sequence[Panel]) -> Picture:
    gravity = model.properties.get("gravity") if model.scene.view == "side" else None
    return Picture(model.scene, panels, y_down=gravity is not None and gravity.value > 0)
