"""What turned each track, and what kind of contact that was: hard, soft, at a distance, or sticking."""

import numpy as np

from physicsformer.mechanics.identify.findings import Meeting
from physicsformer.mechanics.identify.survey.paths import Paths, Touch
from physicsformer.mechanics.identify.survey.turns import Turn, bend_of

SLACK = 0.04  # by how many widths a hard hit may seem to miss, besides the tracks' noise
AT_A_DISTANCE = 0.13  # a soft hit that comes no nearer is not a touch, even if the sizes are a tenth too small
FURTHEST, FURTHEST_UNSIZED = 2.0, 12.0  # from which two objects may push each other
MOST_TURNS = 400  # that are looked into


def meetings_of(paths: Paths, turns: list[Turn]) -> list[Meeting]:
    found, taken, turns = [], set[int](), turns[:MOST_TURNS]
    for turn in turns:
        if id(turn) in taken or not (touch := _cause(paths, turn)):
            continue
        i, j = turn.object, touch.other
        twins = (
            [own for own in turns if own.object == j and _are_opposite(paths, turn, own)] if j < paths.objects else []
        )
        if twins and (back := _cause(paths, twins[0])) and back.other == i:
            taken.add(id(twins[0]))
            found.append(_meeting(paths, [turn, twins[0]], touch))
        elif j >= paths.objects and touch.gap < paths.slack(i):
            found.append(_meeting(paths, [turn], touch))
    return [meeting for meeting in found if meeting]


def _cause(paths: Paths, turn: Turn) -> Touch | None:
    """The nearest shape that could have pushed it that way."""
    i, states, push = turn.object, paths.at(turn.time), turn.change / np.linalg.norm(turn.change)
    least = 0.6 if turn.after.any() else 0.15  # friction may stop what lands aslant
    for margin in (paths.slack(i), FURTHEST_UNSIZED if paths.scene.bodies[i].size_guessed else FURTHEST):
        if touches := [touch for touch in paths.near(states, i, margin) if touch.normal @ push > least]:
            return touches[0]
    return None


def _are_opposite(paths: Paths, one: Turn, other: Turn) -> bool:
    if (
        max(one.start - other.stop, other.start - one.stop)
        > 1.5 * paths.interval + (one.stop - one.start + other.stop - other.start) / 2 + 0.3 / paths.top
    ):
        return False
    return bool(one.change @ other.change < -0.8 * np.linalg.norm(one.change) * np.linalg.norm(other.change))


def _meeting(paths: Paths, turns: list[Turn], touch: Touch) -> Meeting | None:
    """Of one turn against a fixed body, or of two against each other."""
    i, j, objects = turns[0].object, touch.other, [turn.object for turn in turns]
    strongest = max(
        turns, key=lambda turn: (turn.start == turn.stop, np.linalg.norm(turn.change) / (turn.error + 1e-9))
    )
    time, duration, touching = strongest.time, 0.0, True
    states, befores, afters = paths.at(time), [turn.before for turn in turns], [turn.after for turn in turns]
    spread = any(turn.stop > turn.start for turn in turns)
    gliding = not paths.from_side or all(k in paths.lines and abs(paths.lines[k].direction[1]) < 0.9 for k in objects)
    if (
        gliding
        and (spread or (j < paths.objects and abs(touch.gap) > SLACK + 3 * paths.noise))
        and (bend := bend_of(paths, turns))
    ):
        time, duration, befores, afters, states = (
            bend.time,
            bend.duration,
            bend.befores,
            bend.afters,
            paths.at(bend.time),
        )
        nearest = gap_between(paths, states, i, j)
        guessed = any(paths.scene.bodies[k].size_guessed for k in objects)
        touching = guessed or not nearest or nearest.gap < AT_A_DISTANCE + 2 * paths.noise
        states[objects, :2] = bend.crossings
    if not (crossed := gap_between(paths, states, i, j)):
        return None

    closing, parting = (own[0] - (own[1] if len(own) > 1 else 0) for own in (befores, afters))
    approach, error = -closing @ crossed.normal, float(np.linalg.norm([turn.error for turn in turns]))
    tumbles = not paths.round[objects].all() and abs(states[objects, 5]).max() > 0.05 * paths.top
    plain = not tumbles and approach > max(0.1 * paths.top, 5 * error)
    changes = [np.linalg.norm(after - before) for before, after in zip(befores, afters, strict=True)]
    if j < paths.objects:
        sticks = gliding and np.linalg.norm(parting) < 0.02 * approach + 3 * error and _stay_together(paths, turns)
    else:  # as in sand
        sticks = (
            paths.from_side
            and paths.round[i]
            and not turns[0].after.any()
            and approach < 0.97 * np.linalg.norm(closing)
        )
    return Meeting(
        object=i,
        other=j,
        time=time,
        duration=duration,
        states=states,
        normal=crossed.normal,
        gap=crossed.gap,
        error=np.inf if tumbles or (spread and not duration) else float(np.hypot(paths.noise, error * paths.interval)),
        touching=bool(touching),
        bounce=float(np.clip(parting @ crossed.normal / approach, 0, 1)) if plain else np.nan,
        mass_ratio=float(changes[0] / changes[1]) if plain and gliding and len(turns) > 1 else np.nan,
        sticks=bool(plain and sticks),
    )


def _stay_together(paths: Paths, turns: list[Turn]) -> bool:
    since = max(turn.stop for turn in turns) + paths.interval
    until = min(min(turn.until, paths.pieces[turn.object].times[-1]) for turn in turns)
    if until < since + 3 * paths.interval:
        return False
    one, other = (paths.pieces[turn.object].at(np.linspace(since, until, 8))[0][:, :2] for turn in turns)
    return bool(np.ptp(np.linalg.norm(one - other, axis=1)[1:]) < 0.03 + 4 * paths.noise)


def gap_between(paths: Paths, states: np.ndarray, i: int, other: int) -> Touch | None:
    for margin in (paths.slack(i), FURTHEST_UNSIZED):
        if touches := [touch for touch in paths.near(states, i, margin) if touch.other == other]:
            return touches[0]
    return None


def reaches_of(paths: Paths, meetings: list[Meeting]) -> dict[tuple[int, int], float]:
    """The gap at which an instant hit would do what a pair's own did, where that is not 0."""
    gaps: dict[tuple[int, int], list[float]] = {}
    for own in meetings:
        is_head_on = own.mass_ratio > 0  # then they did push each other, though the moment may be unclear
        if (np.isfinite(own.error) or is_head_on) and (own.duration or own.other < paths.objects):
            touch, error = gap_between(paths, own.states, own.object, own.other), own.error
            if touch and (own.duration or abs(touch.gap) > 2 * SLACK + 4 * (error if error < np.inf else paths.noise)):
                deepest = (
                    -np.inf
                    if own.other < paths.objects
                    else -0.8 * paths.extent(own.object, own.states[own.object, 2], -own.normal)
                )
                gaps.setdefault((min(own[:2]), max(own[:2])), []).append(max(touch.gap, deepest))
    return {pair: float(np.median(own)) for pair, own in gaps.items()}
