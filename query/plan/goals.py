"""Whether a plan's goal comes true in one world, and how far it is from doing so."""

import math

from physicsformer.query.execute import facts
from physicsformer.query.execute.groups import OBJECTS, members, others_of
from physicsformer.query.execute.happenings import FalsePremise
from physicsformer.query.execute.history import History
from physicsformer.query.language.syntax import Fact

MEETINGS = ("hit", "enter", "inside", "push", "leave", "stick", "touching")


def holds(goal: Fact, history: History) -> bool:
    try:
        return facts.is_true(goal, history)
    except FalsePremise:
        return False


def shortfall(goal: Fact, history: History) -> float:
    """How far a meeting that `goal` wants is from happening, in the user's units; 0 if it holds, and else positive."""
    if holds(goal, history):
        return 0.0
    least = history.radius(history.names.objects[0]) / 100
    if goal.never or goal.other is None or goal.verb not in MEETINGS:
        return least
    subjects, others = members(goal.subject, OBJECTS, history), others_of(goal, history)
    gaps = [history.nearest(subject, other)[0] for subject in subjects for other in others if other != subject]
    return max(min(gaps, default=math.inf), least)
