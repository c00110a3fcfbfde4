"""A 3-D scene's imagined worlds for people: as a picture, and as trajectories in the scene's own units."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from physicsformer.core.errors import UserError
from physicsformer.data import state
from physicsformer.data.limits import MAX_3D_SECONDS
from physicsformer.data.scene import Scene
from physicsformer.data.schemas.layout import FRAME_TIME
from physicsformer.data.spatial import claims as c
from physicsformer.data.spatial.claims import World
from physicsformer.data.spatial.facts import APART, SETTLED
from physicsformer.data.spatial.mentions import Mentions
from physicsformer.data.spatial.modelled import as_modelled, similarity
from physicsformer.data.spatial.trials import possible_worlds
from physicsformer.inference.spatial.rollout import Run
from physicsformer.inference.spatial.worlds import SpatialWorlds
from physicsformer.mechanics.worlds.edits import Edit, Laws
from physicsformer.mechanics.worlds.trajectories import Contact, Event, Trajectories
from physicsformer.pipeline.routes.parts import Parts
from physicsformer.query.explain.answer import Answer
from physicsformer.report.spatial import SpatialPanel, SpatialPicture

CHANGED = {
    "heavier": "five times as heavy",
    "lighter": "a fifth as heavy",
    "faster": "twice as fast",
    "slower": "half as fast",
}
EDITS: dict[c.Change, Edit] = {
    "removed": Edit("", remove=True),
    **{change: Edit("", mass_factor=c.MASS_FACTORS[change]) for change in ("heavier", "lighter")},
    **{change: Edit("", speed_factor=c.SPEED_FACTORS[change]) for change in ("faster", "slower")},
}


def change_in_words(scene: Scene, world: World) -> str:
    name = scene.bodies[world.changed].name
    return f"without the {name}" if world.change == "removed" else f"with the {name} {CHANGED[str(world.change)]}"


def picture(scene: Scene, worlds: SpatialWorlds, world: World = c.WHOLE) -> SpatialPicture:
    clip = worlds.clip
    observed = SpatialPanel("Observed", clip.motion, clip.frames)
    real = SpatialPanel("Observed, and then predicted (dashed)", worlds.runs[c.WHOLE].motion, clip.frames - 1)
    if not world.change:
        return SpatialPicture(clip, (observed,) if world == c.CLIP else (observed, real))
    title = change_in_words(scene, world)
    return SpatialPicture(clip, (real, SpatialPanel(title[0].upper() + title[1:], worlds.runs[world].motion, 0)))


def world_of(scene: Scene, edits: Sequence[Edit | Laws]) -> World:
    if not edits:
        return c.WHOLE
    edit = edits[0] if len(edits) == 1 and isinstance(edits[0], Edit) else None
    change = next((change for change, known in EDITS.items() if edit and replace(edit, object="") == known), None)
    if not edit or not change:
        raise UserError("a 3-D scene takes one edit: a removal, a mass times 5 or 0.2, or a speed times 2 or 0.5")
    if (world := World("whole", change, Mentions(scene).find(edit.object))) not in possible_worlds(as_modelled(scene)):
        raise UserError(f"the {scene.bodies[world.changed].name} is fixed in place, or has no speed to change")
    return world


def running_on(scene: Scene, seconds: float | None) -> Scene:
    if seconds is not None and not 0 <= seconds <= MAX_3D_SECONDS - scene.duration:
        raise UserError(f"a 3-D scene runs on until {MAX_3D_SECONDS} s at most, and not for {seconds} s")
    return scene if seconds is None else replace(scene, future=seconds)


def roll_out(parts: Parts, scene: Scene, edits: Sequence[Edit | Laws], seconds: float | None) -> Trajectories:
    world, worlds = world_of(scene, edits), parts.spatial_worlds(running_on(scene, seconds))
    run, names = worlds.runs[world], tuple(body.name for body in scene.bodies)
    times = step_times(scene, worlds)
    positions = run.motion[:, :-1, state.POSITION].astype(float) * scene.scale / similarity(scene)[0]
    events, contacts = [], dict[tuple[int, int], Contact]()
    for step, i, j in hits_in(run):
        x, y, _ = positions[step, [i] if scene.bodies[j].fixed else [i, j]].mean(axis=0).tolist()
        i, j = (j, i) if scene.bodies[i].fixed else (i, j)
        kind, frame = "contact" if scene.bodies[j].fixed else "collision", scene.frame_at(times[step] - scene.duration)
        events.append(Event(float(times[step]), frame, kind, names[i], names[j], (x, y)))
        if kind == "collision":
            contacts.setdefault((i, j), Contact((names[i], names[j]), frame, (x, y)))
    return Trajectories(
        objects=names[:-1],
        frames=(scene.frame_at(0) + (times - scene.duration) / scene.frame_time).round(3),
        positions=positions,
        contacts=tuple(contacts.values()),
        removed=names[world.changed] if world.change == "removed" else None,
        times=times,
        events=tuple(events),
        edits=(replace(EDITS[world.change], object=names[world.changed]),) if world.change else (),
        warnings=scene.warnings,
    ).pictured(lambda: picture(scene, worlds, world).png())


def step_times(scene: Scene, worlds: SpatialWorlds) -> np.ndarray:
    """Of each frame of a run, in the scene's own seconds."""
    steps = np.arange(len(worlds.runs[c.WHOLE].motion)) - (worlds.clip.frames - 1)
    return scene.duration + steps * FRAME_TIME / similarity(scene)[1]


def hits_in(run: Run) -> list[tuple[int, int, int]]:
    """Each one's step and its two bodies, in order of time."""
    touching = np.triu(run.touching)
    return [
        (t, i, j)
        for t, i, j in np.argwhere(touching).tolist()
        if t >= SETTLED and not touching[max(t - APART, 0) : t, i, j].any()
    ]


def suggested(scene: Scene, worlds: SpatialWorlds, ask: Callable[[str], Answer]) -> Iterator[Answer]:
    """A few questions that suit the scene, answered."""
    names, floor = [f"the {body.name}" for body in scene.bodies], len(scene.bodies) - 1
    questions = ["What hit what?", "What will happen next?", "Which object goes furthest?"]
    if hits := [(i, j) for _, i, j in hits_in(worlds.runs[c.WHOLE]) if j != floor]:
        first = max(hits[0], key=lambda k: np.linalg.norm(worlds.clip.motion[0, k, state.VELOCITY]))
        questions += [
            f"What would move without {names[first]}?",
            f"If {names[first]} were half as fast, what would it hit?",
        ]
    for question in questions:
        with suppress(UserError):
            yield ask(question)
