"""A pool table whose worlds are written out by hand, so that queries can be tested without any physics."""

from dataclasses import dataclass, field, replace
from types import MappingProxyType

import numpy as np

from physicsformer import Query
from physicsformer.data.scene import Body, Forces, Place, Scene, motion_from_tracks
from physicsformer.mechanics.worlds.world import Event, World
from physicsformer.query.explain import response
from physicsformer.query.names.matcher import Names

CUE, RED, EIGHT, BOX = range(4)
TIMES = np.arange(41) / 10  # the clip is the first two seconds


def body(label, color="", shape="", size=""):
    return Body(label=label, color=color, material="", shape=shape, size=size, extents=(0.1, 0.1, 0.1))


def scene_of(bodies, tracks=None, **more):
    motion = motion_from_tracks(np.zeros((21, len(bodies), 2)) if tracks is None else tracks, bodies)
    settings = {"frame_time": 0.1, "forces": Forces(), "view": "overhead", "conventions": "plain"} | more
    return Scene(bodies=bodies, motion=motion, **settings)


def world(paths, events, seconds, masses=(1, 1, 1, 3)):
    """`paths` has each present object's corners, as (time, x, y)."""
    times = TIMES[2 + seconds + 1e-9 >= TIMES]
    positions = np.full((len(TIMES), 4, 2), np.nan)
    for i, corners in paths.items():
        when, *axes = np.array(corners, float).T
        positions[:, i] = np.stack([np.interp(TIMES, when, axis) for axis in axes], axis=-1)
    velocities = np.diff(positions, axis=0, append=positions[-1:])[: len(times)] * 10
    positions, moving = positions[: len(times)], np.linalg.norm(velocities, axis=-1) > 0
    happened = tuple(Event(*event) for event in events if event[0] <= times[-1])
    present = ~np.isnan(positions[..., 0])
    return World(
        times, positions, velocities, 0 * positions[..., 0], moving, present, np.array(masses, float).copy, happened
    )


# The cue ball hits the red ball, which sends the eight ball into the goal. The cue ball meets the wall and the red ball
# again; after the clip it hits the box.
PATHS = {
    CUE: [(0, 0, 0), (0.5, 1, 0), (1.2, 1, 2.9), (1.8, 2, 0.2), (3, 2, -1.8)],
    RED: [(0.5, 1.2, 0), (1, 2, 0)],
    EIGHT: [(1, 2.2, 0), (1.6, 5.5, 0)],
    BOX: [(0, 2, -2)],
}
EVENTS = [
    (0.5, "collision", CUE, RED),
    (0.5, "start", RED),
    (1.0, "collision", RED, EIGHT),
    (1.0, "start", EIGHT),
    (1.0, "stop", RED),
    (1.2, "contact", CUE, 0),
    (1.5, "enter", EIGHT, 0),
    (1.6, "stop", EIGHT),
    (1.8, "collision", CUE, RED),
    (3.0, "collision", CUE, BOX),
]
RESTING = {RED: [(0, 1.2, 0)], EIGHT: [(0, 2.2, 0)], BOX: PATHS[BOX]}
# Without the red ball, the cue ball hits the eight ball softly, and that stops short.
SOFT = {CUE: [(0, 0, 0), (1, 2, 0)], EIGHT: [(1, 2.2, 0), (1.5, 4.4, 0)], BOX: PATHS[BOX]}
SOFT_EVENTS = [(1.0, "collision", CUE, EIGHT), (1.0, "start", EIGHT), (1.5, "stop", EIGHT)]
TABLE = scene_of(
    (body("cue ball", "white"), body("red ball", "red"), body("eight ball", "black"), body("box", "red", "cube")),
    tracks=world(PATHS, EVENTS, 0).positions,
    future=1.5,
    fixed=(Place(name="wall", points=((-1, 3), (9, 3))),),
    regions=(Place(name="goal", points=((5, -1), (6, -1), (6, 1), (5, 1)), closed=True, aliases=("den",)),),
)


@dataclass
class Imagined:
    """In place of a `WorldModel`. In the samples listed as `odd`, the cue ball misses the box."""

    scene: Scene = TABLE
    horizon: float = 1.5
    trust: float = 1.0
    odd: tuple = ()
    warnings: tuple = ()
    doubts: tuple = ()
    mass_draws = np.array([[1.0, 1, 1, 3]])
    gravity, gravity_shown, held = np.zeros(0), False, MappingProxyType({})
    calls: list = field(default_factory=list)

    def sample(self, edits, seconds, samples, laws):
        self.calls.append((dict(edits), seconds, laws, samples))
        gone = {i for i, edit in edits.items() if edit.remove and edit.when == "start"}
        taken = {i for i, edit in edits.items() if edit.remove}
        paths, events = (RESTING, []) if CUE in gone else (SOFT, SOFT_EVENTS) if RED in gone else (PATHS, EVENTS)
        paths = {i: path for i, path in paths.items() if i not in gone}

        def stands(event, sample):
            objects = set(event[2:] if event[1] == "collision" else event[2:3])
            return not objects & (taken if event[0] > 2 else gone) and not (event[0] == 3 and sample in self.odd)

        worlds = (world(paths, [event for event in events if stands(event, k)], seconds) for k in range(samples))
        return [replace(each, doubts=self.doubts, settled=seconds > 1) for each in worlds]


def ask(text, choices=(), model=None, after=None, **changes):
    model = model or Imagined(replace(TABLE, **changes))
    question, *stated = (response.Read(each, Query.parse(each), last=after) for each in (text, *choices))
    return response.answer(question, stated, model, Names(model.scene))
