"""How an episode begins: blocks are dropped, as published, or slide towards a hit, as repaired."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation

from physicsformer.data.engines.choice import Engine
from physicsformer.physlang.rules import COLORS, FRICTION, GRAVITIES, Rule, gravity_at
from physicsformer.physlang.world import (
    CONTEXT,
    FRAME_TIME,
    HORIZON,
    MOST_BLOCKS,
    ROOM,
    ROOM_CENTRE,
    RuledEpisode,
    World,
    start_of,
)

EDGES = 0.08, 0.35
FRAMES = 250  # the paper's 500 steps
ONSETS = 5, 50  # its steps 10 to 100


def dropped(rng: np.random.Generator, rules: Sequence[Rule], engine: Engine) -> RuledEpisode:
    """Three to six blocks are thrown from the air, over an open floor. At least one has the rule's colour."""
    rule, count = rules[int(rng.integers(len(rules)))], int(rng.integers(3, MOST_BLOCKS + 1))
    while pdist(positions := rng.uniform([-2.5, -2.5, 1.5], [2.5, 2.5, 5], (count, 3))).min() < 3**0.5 * EDGES[1]:
        pass
    world = World(
        colors=tuple(rng.permutation([rule.color, *rng.choice(COLORS, count - 1)]).tolist()),
        edges=rng.uniform(*EDGES, count),
        start=start_of(positions, rng.uniform(-1, 1, (count, 3)) * [2, 2, 1], Rotation.random(count, rng)),
        gravity=str(rng.choice(list(GRAVITIES))),
        walled=False,
    )
    return RuledEpisode.played(world, rule, int(rng.integers(*ONSETS, endpoint=True)), FRAMES, engine)


def twin(rng: np.random.Generator, rules: Sequence[Rule], which: int, engine: Engine) -> RuledEpisode:
    """The first or second of two episodes that differ only in their rule, which starts where the context ends.

    Both rules name a block of the coming hit. They are drawn last, so nothing else in the scene tells of them.
    """
    gravity, count = str(rng.choice(list(GRAVITIES))), int(rng.integers(3, MOST_BLOCKS + 1))
    hitting = rng.choice(COLORS, 2, replace=False).tolist()
    colors = [*hitting, *rng.choice(COLORS, count - 2).tolist()]
    while True:
        world = _sliding(rng, colors, gravity)
        if world and not _hits_early(world, engine):
            break
    fitting = [rule for rule in rules if rule.color in hitting]
    rule = fitting[rng.choice(len(fitting), 2, replace=False)[which]]
    return RuledEpisode.played(world, rule, CONTEXT - 1, CONTEXT + HORIZON, engine)


def _sliding(rng: np.random.Generator, colors: list[str], gravity: str) -> World | None:
    """Blocks slide on the face of the room that gravity presses them to, and the first two meet after the context.

    Their places and velocities are chosen for the context's end, and traced back. None if one would meet a wall.
    """
    count, time = len(colors), (CONTEXT - 1) * FRAME_TIME
    edges, headings = rng.uniform(*EDGES, count), _directions(rng.uniform(0, 2 * np.pi, count))
    speeds = rng.uniform(1, 3, count) * (rng.random(count) < [1, 1, *[0.6] * (count - 2)])
    places, velocities = rng.uniform(-1.5, 1.5, (count, 2)), speeds[:, None] * headings
    closing = velocities[0] - velocities[1]
    if np.linalg.norm(closing) < 1.5:
        return None
    aim = _directions(np.arctan2(closing[1], closing[0]) + rng.uniform(-0.5, 0.5))
    places[1] = places[0] + closing * rng.uniform(0.03, 0.08) + aim * edges[:2].mean()

    pull = np.array(gravity_at(gravity, time / 2))
    slowing = FRICTION * np.linalg.norm(pull) * (speeds > 0)[:, None] * headings
    starts, ends = places - time * (velocities + slowing * time / 2), places + velocities * HORIZON * FRAME_TIME
    if np.abs([starts, ends]).max() > ROOM - EDGES[1] or pdist(starts).min() < 2**0.5 * EDGES[1]:
        return None
    down = pull / np.linalg.norm(pull)
    along = np.eye(3)[down == 0]
    positions = ROOM_CENTRE + starts @ along + np.outer(ROOM - edges / 2, down)
    turns = Rotation.from_rotvec(np.outer(rng.uniform(0, np.pi / 2, count), down))
    start, order = start_of(positions, (velocities + slowing * time) @ along, turns), rng.permutation(count)
    return World(
        colors=tuple(colors[i] for i in order), edges=edges[order], start=start[order], gravity=gravity, walled=True
    )


def _hits_early(world: World, engine: Engine) -> bool:
    _, contacts = world.play(None, 0, CONTEXT, engine)
    return bool((contacts[:, 2] < len(world.colors)).any())


def _directions(angles: np.ndarray) -> np.ndarray:
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1)
