"""Flat worlds: rollouts beside a plain engine, long clips beside short ones, and a plan beside loading the model."""

import json
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from importlib import resources
from pathlib import Path

import numpy as np
import yaml

from physicsformer.data.limits import MAX_CORNERS, MAX_PLACES
from physicsformer.eval.baselines.plain_engine import RATE, play
from physicsformer.eval.unseen_worlds import Layout, layout, pendulums, recorded, stack
from physicsformer.mechanics.identify.physics import load_physics
from physicsformer.mechanics.worlds.edits import Edit
from physicsformer.mechanics.worlds.world_model import WorldModel
from physicsformer.pipeline.bench.timing import Ratio, installed_in, interleaved, spend, timed
from physicsformer.pipeline.bench.workload import Workload
from physicsformer.pipeline.scenes import read_scene
from physicsformer.query.language.parser import parse
from physicsformer.query.names.matcher import Names
from physicsformer.query.plan.search import plan

WORLDS, SAMPLES = 6, 16
CLIP, AHEAD = 1.0, 4.0  # seconds
POOL = Path(str(resources.files("physicsformer.data"))) / "examples" / "pool"
RELEASED_KEYS = ("view", "future", "objects", "fixed")  # of its scene file
TIMING = """
import sys, timeit
from physicsformer import Model, read_scene

folder, statement, repeats = sys.argv[1:]
model, question = Model.from_pretrained(folder or None), "What would happen without the red ball?"
model.ask(read_scene("example-pool"), question)
print(timeit.repeat(statement, number=1, repeat=int(repeats), globals=globals()))
"""


def rollouts(work: Workload) -> Iterator[Ratio]:
    for name, cases, most in (
        ("side-view", [layout("side_view", seed) for seed in range(WORLDS)], 1),
        ("table", [layout(table, seed) for table in ("smooth_table", "rough_table") for seed in range(WORLDS // 2)], 1),
        ("stack", [stack()], 1.5),
        ("pendulum", [pendulums()], 1.5),
    ):
        seconds, baseline = _beside_pymunk(work, cases), f"pymunk, {RATE} steps a second"
        yield Ratio(f"{len(cases) * SAMPLES} {name} rollouts", baseline, "s", *seconds, gain=False, most=most)


def _beside_pymunk(work: Workload, cases: list[Layout]) -> tuple[list[float], list[float]]:
    """Both run each world from its start, with every object driven, and both find what touches."""
    models = [WorldModel(load_physics(work.model), recorded(case, CLIP).scene) for case in cases]

    def ours(_: int) -> None:
        for model in models:
            nudged = {i: Edit(body.name, speed_factor=1.001) for i, body in enumerate(model.scene.bodies)}
            for sample in range(SAMPLES):
                model.imagine(nudged, AHEAD, sample)

    def theirs(_: int) -> None:
        for case in cases * SAMPLES:
            play(*case, CLIP + AHEAD, every=RATE)

    return interleaved(ours, theirs, work.repeats, warm_up=1)


def identification(work: Workload) -> Iterator[Ratio]:
    """From the tracks to the properties and their intervals."""
    physics = load_physics(work.model)
    pool = _timed_in_process(work, work.release, "model.properties(read_scene('example-pool'))")
    for name, case in (("a falling stack", stack()), ("two pendulums", pendulums())):
        models = [WorldModel(physics, recorded(case, 2 * CLIP).scene) for _ in range(1 + work.repeats)]
        ours = [timed(partial(getattr, model, "properties"))[0] for model in models][1:]
        baseline = "the pool example" + " in the release" * bool(work.release)
        yield Ratio(f"identifying {name}", baseline, "s", ours, pool, gain=False, most=3)


def many_walls(work: Workload) -> Iterator[Ratio]:
    """The pool example within a ring of as many fixed bodies, with as many corners, as the limits allow."""
    described = yaml.safe_load((POOL / "scenes.yaml").read_text())
    posts = 0.65 + 0.35j + np.exp(2j * np.pi * np.arange(MAX_PLACES - 1) / MAX_PLACES)
    outlines = posts[:, None] + 0.01 * np.exp(2j * np.pi * np.arange(MAX_CORNERS) / MAX_CORNERS)
    described["fixed"] += [{"name": "post", "outline": np.c_[own.real, own.imag].tolist()} for own in outlines]
    (file := work.scratch / "posts.json").write_text(json.dumps({key: described[key] for key in RELEASED_KEYS}))
    asking = f"model.ask(read_scene({str(POOL / 'tracks.csv')!r}, scene_file={str(file)!r}), question)"
    ours = _timed_in_process(work, None, asking)
    if work.release:
        theirs = _timed_in_process(work, work.release, asking)
        yield Ratio(f"a question among {MAX_PLACES} fixed bodies", "the release", "s", ours, theirs, least=10)
    else:
        plain = _timed_in_process(work, None, "model.ask(read_scene('example-pool'), question)")
        yield Ratio(f"a question among {MAX_PLACES} fixed bodies", "among one", "s", ours, plain, gain=False)


def _timed_in_process(work: Workload, release: Path | None, statement: str) -> list[float]:
    """In a process of its own, with this version or the `release`, once that has answered a question."""
    command = [sys.executable, "-P", "-c", TIMING, "" if release else work.model, statement, work.repeats]
    return json.loads(spend(command, installed_in(release) if release else None).output)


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
