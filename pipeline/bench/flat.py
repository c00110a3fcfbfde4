"""Flat worlds: rollouts beside a plain engine, long clips beside short ones, and a plan beside loading the model."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from physicsformer.eval.baselines.plain_engine import RATE, play
from physicsformer.eval.unseen_worlds import layout, recorded
from physicsformer.mechanics.identify.physics import load_physics
from physicsformer.mechanics.worlds.edits import Edit
from physicsformer.mechanics.worlds.world_model import WorldModel
from physicsformer.pipeline.bench.timing import Ratio, interleaved, spend, timed
from physicsformer.pipeline.bench.workload import Workload
from physicsformer.pipeline.scenes import read_scene
from physicsformer.query.language.parser import parse
from physicsformer.query.names.matcher import Names
from physicsformer.query.plan.search import plan

WORLDS, SAMPLES = 6, 16
CLIP, AHEAD = 1.0, 4.0  # seconds


def rollouts(work: Workload) -> Iterator[Ratio]:
    """Both run each world from its start, with every object driven, and both find what touches."""
    physics, cases = load_physics(work.model), [layout("side_view", seed) for seed in range(WORLDS)]
    models = [WorldModel(physics, recorded(case, CLIP).scene) for case in cases]

    def ours(_: int) -> None:
        for model in models:
            nudged = {i: Edit(body.name, speed_factor=1.001) for i, body in enumerate(model.scene.bodies)}
            for sample in range(SAMPLES):
                model.imagine(nudged, AHEAD, sample)

    def theirs(_: int) -> None:
        for case in cases * SAMPLES:
            play(*case, CLIP + AHEAD, every=RATE)

    seconds = interleaved(ours, theirs, work.repeats, warm_up=1)
    yield Ratio(
        f"{WORLDS * SAMPLES} side-view rollouts", f"pymunk, {RATE} steps a second", "s", *seconds, False, most=3
    )


def clip_scale(work: Workload) -> Iterator[Ratio]:
    """From the tracks to sampled worlds, on tables where nothing comes to rest."""
    physics, tables = load_physics(work.model), [layout("smooth_table", seed) for seed in range(3)]
    lively = [table._replace(constants=replace(table.constants, bounce=0.95, braking=0)) for table in tables]

    def read(seconds: float) -> Callable[[int], None]:
        scenes = [recorded(table, seconds).scene for table in lively]

        def run(_: int) -> None:
            for scene in scenes:
                WorldModel(physics, scene).sample({0: Edit(scene.bodies[0].name, remove=True)}, 1.0, SAMPLES)

        return run

    seconds = interleaved(read(20.0), read(2.0), work.repeats, warm_up=1)
    yield Ratio("flat clips of 20 s", "of 2 s", "s", *seconds, gain=False, most=11)


def planning(work: Workload) -> Iterator[Ratio]:
    """From the tracks, so with identification. Loading is timed in a new process, with its imports."""
    physics, scene = load_physics(work.model), read_scene("example-pool")
    goal, cue = parse("whether [eight ball] enter [pocket] next 2 s"), Names(scene).object("cue ball")
    load = [sys.executable, "-c", f"import physicsformer; physicsformer.Model.from_pretrained({str(work.model)!r})"]
    models = [WorldModel(physics, scene) for _ in range(1 + work.repeats)]  # the first warms up
    ours = [timed(partial(plan, model, goal, "push", cue, 2.0, 1.5))[0] for model in models]
    yield Ratio("a plan", "loading the model", "s", ours[1:], [spend(load).seconds for _ in ours[1:]], False, most=1)
