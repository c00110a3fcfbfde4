"""Benchmarks of whole commands, each in a fresh process as a user would run it."""

import json
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from physicsformer.adapter import saving
from physicsformer.data.store import fill
from physicsformer.pipeline.bench.timing import Ratio, Spent, installed_in, interleaved, require_same, spend
from physicsformer.pipeline.bench.workload import Workload
from physicsformer.pipeline.train import stores

COMMAND = (sys.executable, "-P", "-m", "physicsformer.cli")
EPISODES = 600
SCALE = 10
QUESTION = "What will happen next?"
ASKING = (*COMMAND, "ask", "example", QUESTION)
WARMING = (*COMMAND, "ask", "example", "What would happen without the ball?")  # which needs all of the engine
RELEASE = "the release, with its own model"
FOLLOW_UPS = (  # each is new, and all but the first need a world that no earlier one did
    "Did the ball hit the brown cylinder?",
    "Would the ball hit the green cylinder without the brown one?",
    "What would happen without the ball?",
    "Without the green cylinder, would the ball hit the cube?",
)

# The command, which then prints the seconds that it spent in the language model.
CLOCKED = """
import atexit, time
from physicsformer.adapter.language.model import LanguageModel
from physicsformer.cli.app import main

def forward(*arguments, inner=LanguageModel.forward, spent=(total := [])):
    started = time.perf_counter()
    hidden = inner(*arguments)
    hidden.sum().item()
    spent.append(time.perf_counter() - started)
    return hidden

LanguageModel.forward = forward
atexit.register(lambda: print(sum(total)))
main()
"""
# Prints the mean seconds of the questions after the first.
FOLLOWING = """
import sys, time
from physicsformer import Model, read_scene

folder, first, *later = sys.argv[1:]
model, scene = Model.from_pretrained(folder), read_scene("example")
model.ask(scene, first)
started = time.perf_counter()
for question in later:
    model.ask(scene, question)
print((time.perf_counter() - started) / len(later))
"""
LOADING = """
import sys, torch, transformers
for kind in (transformers.AutoTokenizer, transformers.AutoModelForCausalLM):
    kind.from_pretrained(sys.argv[1], revision=sys.argv[2])
"""


def predict(work: Workload) -> Iterator[Ratio]:
    """On the model's default route. The two sides answer in different ways, so only their questions must agree."""
    out = work.scratch / "all.json"

    def run(*flags: object, environment: Mapping[str, str] | None = None) -> tuple[Spent, list[tuple[int, int]]]:
        spent = spend([*COMMAND, "predict", work.folder, *flags, "--out", out], environment)
        scenes = json.loads(out.read_text())
        return spent, [(s["scene_index"], q["question_id"]) for s in scenes for q in s["questions"] if q["choices"]]

    def once() -> tuple[Spent, Spent]:
        ours, answered = run("--model", work.model)
        theirs, expected = (
            run(environment=installed_in(work.release))
            if work.release
            else run("--model", work.model, "--route", "prefix")
        )
        require_same(answered, expected)
        return ours, theirs

    _warm_up(work)
    runs, baseline = [once() for _ in range(work.repeats)], RELEASE if work.release else "the prefix route"
    yield Ratio(f"`predict` on {len(work.question_set)} scenes", baseline, "s", *_sides(runs, "seconds"), least=1.5)
    yield Ratio("its processor time", baseline, "s", *_sides(runs, "processor"))


def _sides(runs: Sequence[tuple[Spent, ...]], field: str) -> tuple[list[float], list[float]]:
    return [getattr(run[0], field) for run in runs], [getattr(run[1], field) for run in runs]


def prefix_predict(work: Workload) -> Iterator[Ratio]:
    flags = "--model", work.model, "--route", "prefix", "--out", work.scratch / "all.json"
    runs = [spend([sys.executable, "-c", CLOCKED, "predict", work.folder, *flags]) for _ in range(work.repeats)]
    whole, inside = [run.seconds for run in runs], [float(run.output) for run in runs]
    yield Ratio("`predict --route prefix`", "its time in the language model", "s", whole, inside, gain=False, most=1.6)


def ask(work: Workload) -> Iterator[Ratio]:
    language = saving.read_record(work.model).language
    loading = sys.executable, "-c", LOADING, language.name, language.revision
    following = sys.executable, "-c", FOLLOWING, work.model, QUESTION, *FOLLOW_UPS

    def once() -> tuple[float, ...]:
        theirs = spend(ASKING, installed_in(work.release)) if work.release else spend(loading)
        return spend([*ASKING, "--model", work.model]).seconds, theirs.seconds, float(spend(following).output)

    _warm_up(work)
    cold, theirs, warm = map(list, zip(*(once() for _ in range(work.repeats)), strict=True))
    baseline, most = (RELEASE, 1.0) if work.release else ("importing and loading the language model", 1.4)
    yield Ratio("a cold `ask`", baseline, "s", cold, theirs, gain=False, most=most)
    yield Ratio("a follow-up question", "a cold `ask`", "s", warm, cold, least=20)


def _warm_up(work: Workload) -> None:
    """The first use of each version compiles its physics, and fills the disk's cache."""
    spend([*WARMING, "--model", work.model])
    if work.release:
        spend(WARMING, installed_in(work.release))


def cores(work: Workload) -> Iterator[Ratio]:
    def simulate(workers: int, repeat: int) -> list[bytes]:
        store = replace(
            stores.store(work.config, "pretrain", EPISODES), cache=work.scratch / f"cores-{workers}-{repeat}"
        )
        fill([store], workers)
        return [shard.read_bytes() for shard in store.shards()]

    seconds = interleaved(partial(simulate, 2), partial(simulate, 1), work.repeats)
    yield Ratio(f"simulating {EPISODES} episodes on 2 cores", "one core", "s", *seconds, least=1.8)


def predict_scale(work: Workload) -> Iterator[Ratio]:
    quizzes = list(work.question_set[: work.scenes])
    folders = [work.written(f"times-{n}", quizzes, n * work.scenes) for n in (1, SCALE)]

    def scores(folder: Path) -> list[float]:
        return [
            c["score"]
            for s in json.loads((folder / "out.json").read_text())
            for q in s["questions"]
            for c in q["choices"]
        ]

    def run(folder: Path) -> Spent:
        return spend([*COMMAND, "predict", folder, "--model", work.model, "--out", folder / "out.json"])

    runs = [tuple(map(run, folders)) for _ in range(work.repeats)]
    usual = scores(folders[0])
    require_same(scores(folders[1])[: len(usual)], usual, tolerance=0.01)
    yield from scaled("`predict`", f"{work.scenes} scenes", runs)


def simulate_scale(work: Workload) -> Iterator[Ratio]:
    def run(times: int, repeat: int) -> Spent:
        settings = (
            "--preset",
            "smoke",
            "--run",
            work.scratch / "none",
            "--set",
            f"pretrain.tabletop_episodes={times * work.scenes}",
        )
        return spend(
            [*COMMAND, "simulate", *settings],
            os.environ | {"PHYSICSFORMER_CACHE": str(work.scratch / f"cache-{times}-{repeat}")},
        )

    runs = [(run(1, k), run(SCALE, k)) for k in range(work.repeats)]
    small, large = (
        {f.relative_to(c): f.read_bytes() for f in c.rglob("*.arrow")}
        for c in (work.scratch / f"cache-{n}-0" for n in (1, SCALE))
    )
    require_same([small[name] for name in small if name in large], [large[name] for name in small if name in large])
    yield from scaled("`simulate`", f"{work.scenes} table-top episodes", runs)


def scaled(command: str, usual: str, runs: Sequence[tuple[Spent, ...]]) -> Iterator[Ratio]:
    for field, unit, most in (("seconds", "s", SCALE + 1), ("gigabytes", "GB", 1.5)):
        small, large = _sides(runs, field)
        yield Ratio(f"{command} on ten times as many", usual, unit, large, small, gain=False, most=most)
