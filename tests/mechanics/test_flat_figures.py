"""The floors of the shipped physics, on worlds that it never trained on. The tests print the documented figures.

Without `--whole`, the larger data sets are sampled.
"""

import gzip
import json
import subprocess
import sys
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from physicsformer import Edit
from physicsformer.data.flat_episodes import tracked
from physicsformer.data.readers.folder import DataFolder
from physicsformer.data.readers.recording import Recording
from physicsformer.data.scene import Place
from physicsformer.data.schemas import flat
from physicsformer.data.simulation import run_setup
from physicsformer.eval.baselines.plain_engine import Constants, play
from physicsformer.mechanics.engine.geometry import signed_distance
from physicsformer.mechanics.worlds.world_model import WorldModel
from physicsformer.query.language.parser import parse
from physicsformer.query.plan.search import plan
from tests.conftest import COMMAND, ROOT
from tests.support.flat_worlds import PHYSICS, played

pytestmark = pytest.mark.verify


@pytest.fixture(scope="module")
def worlds():
    if not (folder := ROOT.parent / "shared" / "worlds").is_dir():
        pytest.skip("these benchmarks are not part of the project, and ../shared/worlds is absent")
    return folder


@pytest.fixture
def whole(request):
    return request.config.getoption("--whole")


def output_of(*command):
    printed = subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout
    print(printed)
    return printed


def shares(tallies):
    print(*(f"{name}: {100 * np.mean(own):.1f}% of {len(own)}" for name, own in tallies.items()), sep="\n")
    return {name: np.mean(own) for name, own in tallies.items()}


def test_billiards_untuned(worlds, whole):
    printed = output_of(sys.executable, worlds / "forecast.py", worlds / "billiards", "--first", 0 if whole else 80)
    assert json.loads(printed)["model"] <= 0.15


def test_billiards_after_adapting(worlds, tmp_path):
    tracks = pd.read_csv(worlds / "billiards" / "tracks.csv.gz")
    (tmp_path / "shots").mkdir()
    tracks[tracks.scene < 80].to_csv(tmp_path / "shots" / "tracks.csv", index=False)
    table = worlds / "billiards" / "scenes.json"
    output_of(*COMMAND, "adapt", tmp_path / "shots", "--scene-file", table, "--out", tmp_path / "tuned")
    printed = output_of(
        sys.executable, worlds / "forecast.py", table.parent, "--first", 80, "--model", tmp_path / "tuned"
    )
    assert json.loads(printed)["model"] <= 0.11


def happenings(world, scene):
    """As the benchmark's own events name them."""
    names = [body.name for body in scene.bodies]
    others = {"collision": scene.bodies, "contact": scene.fixed, "enter": scene.regions}
    found = [event for event in world.events if event.kind in others and event.other >= 0]
    return {(kind == "enter", *sorted((names[i], others[kind][k].name))) for _, kind, i, k, *_ in found}


def in_a_plain_engine(model, absent):
    """From the model's own first states and gravity, with a guess of the other constants."""
    scene, first = model.scene, model.observed.tracks.states[0]
    width, time, basket = model.observed.units.width, model.observed.units.time, scene.regions[0]
    start = np.c_[scene.tracks[0], first[:, 2], first[:, 3:] * [width, width, 1] / time]
    constants = Constants(bounce=0.4, friction=0.4, gravity=model.properties["gravity"].value / scene.scale)
    states, pairs = play(scene, start, constants, scene.duration, absent=[absent], every=6)
    names = [each.name for each in (*scene.bodies, *scene.fixed)]
    gaps = [
        signed_distance(states[:, i, :2], basket).min() - body.extents[0] / 2 for i, body in enumerate(scene.bodies)
    ]
    entered = {(True, name, "basket") for name, gap in zip(names, gaps, strict=False) if gap < 0}
    return entered | {(False, *sorted((names[i], names[j]))) for i, j in pairs}


def test_craft_contacts_and_removals(worlds, whole):
    folder, tallies = DataFolder(worlds / "craft", Recording()), defaultdict(list)
    with gzip.open(worlds / "craft" / "events.jsonl.gz") as lines:
        truths = list(map(json.loads, lines))[:: 1 if whole else 6]

    def as_set(events):
        return {(kind == "enter", *sorted(pair)) for _, kind, *pair in events}

    for truth in truths:
        scene = folder.scene(truth["scene_index"])
        model, guessing = WorldModel(PHYSICS, scene), WorldModel(PHYSICS.guessing(), scene)
        names, seen, found = [body.name for body in scene.bodies], as_set(truth["clip"]), happenings(model.clip, scene)
        tallies["pairs found"] += [pair in found for pair in seen if pair[2] in names]
        tallies["false pairs"] += [pair not in seen for pair in found if pair[2] in names]
        for removed, events in truth["without"].items():
            edits, true = {(i := names.index(removed)): Edit(removed, remove=True)}, as_set(events)
            sampled = [happenings(world, scene) for world in model.sample(edits, 0.0, 15)]
            systems = {
                "model": sampled,
                "no sampling": sampled[:1],
                "no identification, no sampling": [happenings(guessing.imagine(edits, 0.0), scene)],
                "plain engine": [in_a_plain_engine(model, i)],
            }
            outcomes = [(enters, name, "basket" if enters else "ground") for name in names for enters in (False, True)]
            for outcome in (outcome for outcome in outcomes if outcome[1] != removed):
                kind = "unchanged" if (outcome in true) == (outcome in seen) else "changed"
                for system, votes in systems.items():
                    says = np.mean([outcome in vote for vote in votes]) > 0.5
                    tallies[f"{system}, {kind}"].append(says == (outcome in true))
    found = shares(tallies)
    assert found["pairs found"] >= 0.97 and found["false pairs"] <= 0.03
    assert found["model, changed"] >= 0.75 and found["model, unchanged"] >= 0.97


def test_mass_ratios_and_their_intervals(whole):
    errors, guesses, covered = [], [], []
    for schema in flat.SCHEMAS:
        for index in range(50 if whole else 20):
            episode = run_setup(flat.SCHEMAS[schema](np.random.default_rng([index, 31])))
            truth, moving = episode.scene, episode.scene.movable
            model = WorldModel(PHYSICS, tracked(truth, np.random.default_rng(index)))
            true = np.log([truth.bodies[i].mass for i in moving])
            drawn, by_area = np.log(model.mass_draws) - true, np.log(model.observed.inertia[:, 0]) - true
            for i, j in (map(moving.index, pair) for pair in episode.collisions() if {*pair} <= {*moving}):
                low, middle, high = np.quantile(drawn[:, i] - drawn[:, j], [0.1, 0.5, 0.9])
                errors.append(abs(middle)), guesses.append(abs(by_area[i] - by_area[j])), covered.append(low < 0 < high)
    error, guess = np.expm1(np.median([errors, guesses], axis=1))
    print(f"median error of a ratio: {error:.1%}, and {guess:.1%} if all had one density")
    assert 0.7 <= shares({"covered": covered})["covered"] <= 0.9 and error <= 0.15


def test_unknown_laws_draw_the_warning(whole):
    def warned(schema, law=""):
        seeds = range(1000, 1060 if whole else 1030)
        return [bool(WorldModel(PHYSICS, played(schema, seed, law).scene).warnings) for seed in seeds]

    magnets = warned("smooth_table", "magnets")
    ordinary = [each for schema in ("smooth_table", "rough_table", "side_view") for each in warned(schema)]
    found = shares({"magnets": magnets, "ordinary": ordinary})
    assert found["magnets"] >= 0.8 and found["ordinary"] <= 0.05


def test_plans_on_tables(worlds):
    found = json.loads(output_of(sys.executable, worlds / "plans.py"))
    assert found["worked"] >= 70 and abs(found["promised"] - found["worked"]) <= 10


def side_view_task(seed, seconds):
    """The goal lies where a random push sends some object, and far from where that object goes when left alone."""
    truth, rng = played("side_view", seed, seconds=2.0), np.random.default_rng(seed)
    scene, last = truth.scene, truth.states[-1]
    width, pushed = 2 * np.mean([body.extents[0] for body in scene.bodies]), int(rng.integers(len(last)))
    limit = np.sqrt(12 * abs(truth.constants.gravity) * width)

    def paths(velocity):
        start = last.copy()
        start[pushed, 3:] = (*velocity, 0) if velocity is not None else last[pushed, 3:]
        return play(scene, start, truth.constants, seconds).states[..., :2]

    def random_push():
        heading = rng.uniform(0, 2 * np.pi)
        return limit * np.sqrt(rng.random()) * np.array([np.cos(heading), np.sin(heading)])

    alone = paths(None)
    for _ in range(20):
        ends = paths(random_push())[-1]
        far = np.linalg.norm(alone - ends, axis=-1).min(axis=0) > 2.5 * width
        if far.any():
            target = max(np.flatnonzero(far), key=lambda i: i != pushed)  # rather one that must be knocked there
            break
    else:
        return None

    def works(velocity):
        reach = width / 2 + scene.bodies[target].extents[0]
        return velocity is not None and np.linalg.norm(paths(velocity)[:, target] - ends[target], axis=-1).min() < reach

    goal = Place(name="goal", points=(tuple(ends[target]),), radius=width / 2)
    return replace(scene, regions=(goal,)), pushed, target, limit, works, works(random_push())


def test_plans_in_side_views(whole):
    tallies, tasks = defaultdict(list), filter(None, (side_view_task(seed, 1.5) for seed in range(2000, 3000)))
    for _ in range(100 if whole else 25):
        scene, pushed, target, limit, works, by_chance = next(tasks)
        goal = parse(f"whether [{scene.bodies[target].name}] enter [goal] next 1.5 s")
        found = plan(WorldModel(PHYSICS, scene), goal, "push", pushed, 1.5, limit)
        tallies["worked"].append(works(found.velocity))
        tallies["promised"].append(found.probability)
        tallies["a random push"].append(by_chance)
        tallies["another object must be knocked there"].append(target != pushed)
    assert shares(tallies)["worked"] >= 0.7
