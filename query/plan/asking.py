"""From a query that asks for a plan to the search for one."""

import math
from dataclasses import replace

from physicsformer.mechanics.worlds.world_model import WorldModel
from physicsformer.query.execute.scenario import Imagination, Scenario
from physicsformer.query.language import amounts
from physicsformer.query.language.refusal import Refusal
from physicsformer.query.language.syntax import Causation, Goal, Query, Things
from physicsformer.query.names.matcher import Names
from physicsformer.query.plan import search

STRIKERS = {"cue", "striker"}  # an object that has such a name is the one that a player may push
CLIPS_AHEAD = 2  # how long a plan has, where neither the question nor the scene says


def plan(query: Query, model: WorldModel, names: Names, max_speed: float | None = None) -> search.Plan:
    """A push comes at the clip's end, so only what follows counts. A change of mass or speed is from the start."""
    goal, wanted = query.about, wanted_of(query, model)
    assert isinstance(goal, Goal)
    scenario = Scenario(wanted, model, names)
    if scenario.has_variants:
        raise Refusal("each removal has its own plan; name one object")
    seconds = max(scenario.seconds, model.horizon * (not query.setting.duration))
    if seconds == math.inf:
        seconds = min(CLIPS_AHEAD * model.scene.duration, amounts.LONGEST)
    subject = _subject(goal, names)
    return search.plan(model, wanted, goal.means, subject, seconds, max_speed, (scenario.edits, scenario.laws))


def wanted_of(query: Query, model: Imagination) -> Query:
    """A plan's goal. Where the scene's `future` is 0, it has as long as the clip lasted."""
    goal, setting, scene = query.about, query.setting, model.scene
    assert isinstance(goal, Goal)
    if not (setting.next or goal.means == "push"):
        return Query("whether", goal.outcome, setting)
    duration = setting.duration or f"{scene.duration / scene.frame_time:f} frames" * (not model.horizon)
    changes = tuple(replace(change, now=True) for change in setting.changes)  # the objects are where they really are
    now = replace(setting, without=None, remove=setting.remove or setting.without, changes=changes)
    return Query("whether", goal.outcome, replace(now, next=True, duration=duration))


def as_search(query: Query) -> Query:
    """What could have been removed so that something happens? Each object that prevents it."""
    goal = query.about
    if isinstance(goal, Goal) and goal.means == "remove" and not query.setting.next:
        wanted = replace(goal.subject or Things(), quantifier="?")
        return Query("which", Causation(wanted, "prevent", goal.outcome), query.setting)
    return query


def _subject(goal: Goal, names: Names) -> int | None:
    if goal.means == "remove":
        return None
    if goal.subject and goal.subject.phrases:
        return names.object(" ".join(goal.subject.phrases))
    strikers = [i for i, body in enumerate(names.scene.bodies) if STRIKERS.intersection(body.name.casefold().split())]
    return strikers[0] if len(strikers) == 1 and goal.means == "push" and not goal.outcome.never else None
