"""A clip of a schema's episode, with the truth in its real world and in some changed ones.

Each world is simulated again from jittered starts, and a fact is known only if they all agree on it.

Shapes: W worlds, P predicates, N objects.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from physicsformer.core.errors import UserError
from physicsformer.data import rows, state
from physicsformer.data.conventions import PLAIN
from physicsformer.data.engines.choice import Engine
from physicsformer.data.episode import Episode, Setup
from physicsformer.data.scene import Body, Scene
from physicsformer.data.schemas import catalog
from physicsformer.data.schemas.layout import FLOOR
from physicsformer.data.simulation import Split, episode_stream, run_without
from physicsformer.data.spatial import claims as c
from physicsformer.data.spatial import facts
from physicsformer.data.spatial.claims import World
from physicsformer.data.spatial.names import told_apart
from physicsformer.data.store import Store

CLIP_FRAMES = (20, 70)
CHANGED_WORLDS = {"removed": 3, "heavier": 1, "lighter": 1, "faster": 1, "slower": 1}  # in a trial, at most
JITTERS = 3
# Standard deviations: of a place on the floor, in metres; and as shares, of velocity and spin, and of the properties.
PLACE_JITTER, MOTION_JITTER, PROPERTY_JITTER = 0.002, 0.02, 0.03
AT_REST = 0.05  # m/s; an object that starts slower has no speed to change


@dataclass(frozen=True, eq=False)
class Trial:
    clip: Scene
    worlds: tuple[World, ...]  # the real one's spans, and then the changed ones
    truth: np.ndarray  # [W, P, N, N]: 1 or -1; or 0 where it is unclear, or makes no sense

    def answer(self, claim: c.Claim) -> bool | None:
        table = self.truth[self.worlds.index(claim.world)]
        known = [table[entry] for entry in claim.entries(len(table[0]))]
        verdict = (min if claim.is_contest else max)(known, default=0)
        return None if verdict == 0 else bool(verdict > 0)


def staged(schema: catalog.Schema, rng: np.random.Generator) -> tuple[Setup, int]:
    """A setup as a 3-D scene has it, with objects told apart and in name order; and the frames of its clip."""
    setup, frames = schema.setup(rng), int(rng.integers(*CLIP_FRAMES))
    others = [k for k in range(len(setup.bodies)) if k != FLOOR]
    bodies = dict(zip(others, told_apart([setup.bodies[k] for k in others]), strict=True))
    order = sorted(others, key=lambda k: bodies[k].name)
    floor = replace(setup.bodies[FLOOR], label="floor", color="", material="")
    arranged = replace(setup, bodies=(*(bodies[k] for k in order), floor), start=setup.start[[*order, FLOOR]])
    return replace(arranged, frames=frames + facts.future_frames(setup.scene())), frames


def as_3d(scene: Scene) -> Scene:
    return replace(scene, view="3d", conventions=PLAIN, unit="m", metres=1.0)


def make_trial(schema: catalog.Schema, rng: np.random.Generator, engine: Engine, jitters: int = JITTERS) -> Trial:
    setup, frames = staged(schema, rng)
    motion, _ = engine(replace(setup, frames=frames))
    if not np.isfinite(motion).all():
        raise UserError(f"{schema.file}: an episode of {schema.name} reached a state that is not finite")
    clip, possible = as_3d(setup.scene(motion)), possible_worlds(setup.scene())
    shuffled = [possible[k] for k in rng.permutation(len(possible))]
    changed = [w for change, most in CHANGED_WORLDS.items() for w in [w for w in shuffled if w.change == change][:most]]
    worlds, starts = (*c.REAL, *changed), [jittered(setup, rng) for _ in range(jitters)]
    own, *others = (true_margins(clip, start, worlds, engine) for start in (setup, *starts))
    agreed = (np.abs(own) >= 1) & np.all([other * own > 0 for other in others], axis=0)
    return Trial(clip, worlds, np.where(agreed, np.sign(own), 0).astype(np.int8))


def true_margins(clip: Scene, setup: Setup, worlds: Sequence[World], engine: Engine) -> np.ndarray:
    """[W, P, N, N]."""
    runs = {each: simulate(setup, each, engine) for each in {replace(world, span="whole") for world in worlds}}
    found = ((runs[replace(world, span="whole")], facts.window(world.span, clip.frames)) for world in worlds)
    return np.concatenate(
        [facts.margins(clip, motion[None], touching[None], span) for (motion, touching), span in found]
    )


def possible_worlds(scene: Scene) -> list[World]:
    """The changed ones. A fixed body can only be removed, and only what moves at the start can be faster or slower."""
    speeds = np.linalg.norm(np.nan_to_num(scene.motion[0, :, state.VELOCITY]), axis=-1)
    return [
        world
        for world in c.all_worlds(len(scene.bodies) - 1)
        if world.change == "removed" or (world.change and not scene.bodies[world.changed].fixed)
        if world.change not in c.SPEED_FACTORS or speeds[world.changed] > AT_REST
    ]


def simulate(setup: Setup, world: World, engine: Engine) -> tuple[np.ndarray, np.ndarray]:
    """The motion [T, 1 + N, 13], and which bodies touch [T, 1 + N, 1 + N]."""
    bodies, start, k = list(setup.bodies), setup.start.copy(), world.changed
    bodies[k] = replace(bodies[k], mass=bodies[k].mass * c.MASS_FACTORS.get(str(world.change), 1))
    for part in (state.VELOCITY, state.SPIN):
        start[k, part] *= c.SPEED_FACTORS.get(str(world.change), 1)
    changed = replace(setup, bodies=tuple(bodies), start=start)
    if world.change != "removed":
        motion, contacts = engine(changed)
    elif setup.scene().movable == [k]:  # an engine needs something to move
        motion, contacts = np.repeat(start[None], setup.frames, axis=0), np.zeros((0, 3), int)
        motion[:, k] = np.nan
    else:
        motion, contacts = run_without(setup, k, engine)
    touching = np.zeros((*motion.shape[:2], len(bodies)), bool)
    touching[*contacts.T] = True
    return motion, touching | touching.mT


def jittered(setup: Setup, rng: np.random.Generator) -> Setup:
    def vary(body: Body) -> Body:
        mass, friction, restitution = np.exp(rng.normal(0, PROPERTY_JITTER, 3)).tolist()
        return replace(
            body,
            mass=body.mass * mass,
            friction=body.friction * friction,
            restitution=min(body.restitution * restitution, 1),
        )

    start, movable = setup.start.copy(), setup.scene().movable
    start[movable, state.FLOOR_POSITION] += rng.normal(0, PLACE_JITTER, (len(movable), 2))
    factors = rng.normal(1, MOTION_JITTER, (len(start), 1))
    start[:, state.VELOCITY] *= factors
    start[:, state.SPIN] *= factors
    return replace(setup, bodies=tuple(map(vary, setup.bodies)), start=start)


@dataclass(frozen=True, kw_only=True)
class TrialStore(Store[Trial]):
    """Of one schema in one split."""

    split: Split
    schema: str
    schema_file: str = ""
    jitters: int = JITTERS

    def generator(self) -> tuple[str, list[Path]]:
        own = [Path(__file__).with_name(f"{name}.py") for name in ("claims", "facts", "names", "trials")]
        return f"{self.schema}-{self.split}-trials{self.jitters}", [self._schema().file, *own]

    def make_row(self, index: int, engine: Engine) -> dict[str, Any]:
        schema = self._schema()
        trial = make_trial(schema, episode_stream(self.seed, self.split, index, schema), engine, self.jitters)
        worlds = [world.index(len(trial.clip.bodies) - 1) for world in trial.worlds]
        clip = rows.to_row(Episode(scene=trial.clip, contacts=np.zeros((0, 3), int)))
        return clip | {"worlds": worlds, "truth": trial.truth.ravel()}

    def read_row(self, row: dict[str, Any]) -> Trial:
        scene = rows.from_row(row).scene
        count, worlds = len(scene.bodies) - 1, c.all_worlds(len(scene.bodies) - 1)
        truth = row["truth"].astype(np.int8).reshape(-1, len(c.PREDICATES), count, count)
        return Trial(as_3d(scene), tuple(worlds[k] for k in row["worlds"]), truth)

    def _schema(self) -> catalog.Schema:
        return catalog.by_name(self.schema_file)[self.schema]
