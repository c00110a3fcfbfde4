"""A plan in words."""

import math
from dataclasses import replace

from physicsformer.mechanics.measures.dimensions import SPEED
from physicsformer.mechanics.worlds.edits import Edit
from physicsformer.query.execute.history import History
from physicsformer.query.explain.explanation import sentence
from physicsformer.query.explain.figures import amount
from physicsformer.query.explain.sentences import Narrator
from physicsformer.query.language.syntax import Fact, Query
from physicsformer.query.language.words import Means
from physicsformer.query.names.matcher import Names, Thing

CHANGES = {"push": "push", "remove": "single removal", "faster": "change of speed", "slower": "change of speed"}


def advice(subject: int, edit: Edit, probability: float, wanted: Query, history: History) -> tuple[str, set[float]]:
    """What to do, and what follows in a world where it works; with the times of the events that this tells."""
    goal, scene = wanted.about, history.names.scene
    assert isinstance(goal, Fact)
    narrator = Narrator(scene, history.names)
    name, now = narrator.words.thing(Thing("object", subject)), edit.when == "now"
    if edit.velocity:
        x, y = edit.velocity
        heading = f"{math.degrees(math.atan2(y, x)) % 360:.1f}° from +x towards +y"
        action = f"push {name} at {amount(math.hypot(x, y), SPEED, scene)}, heading {heading}"
    elif edit.remove:
        action = f"take {name} away now" if now else f"leave {name} out"
    else:
        change = (
            f"{edit.speed_factor:g} times as fast" if edit.mass_factor == 1 else f"{edit.mass_factor:g} times as heavy"
        )
        action = f"make {name} {change} now" if now else f"{name} would have had to be {change}"
    action = f"{narrator.words.setting(replace(wanted.setting, next=False))}, {action}".removeprefix(", ")
    hits = [each for each in history.everything if history.counts(each) and each.verb == "hit" and edit.velocity]
    lead = [each for each in hits if Thing("object", subject) in each.objects][:1]
    outcome = narrator.case(goal, history)
    reached = min((each.time for each in narrator.told), default=math.inf)
    steps = [narrator.event(each) for each in lead if each.time < reached]
    text = f"{sentence(f'{action} ({probability:.2f})')} {sentence('then ' + ', and '.join([*steps, outcome]))}"
    return text, {each.time for each in narrator.told}


def nothing_works(goal: Fact, means: Means, names: Names) -> str:
    wanted = Narrator(names.scene, names).words.fact(goal)
    return f"No {CHANGES.get(means, 'change of mass')} was found after which {wanted}."
