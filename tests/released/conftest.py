"""Each release's own code, from git, stores what its users would have: models, runs, results and findings."""

import json
import os
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from physicsformer.data.clevrer.export import write_folder
from tests.conftest import ROOT

FIRST, SECOND = RELEASES = "552d898", "81891eb"
ANALYSES = ("--only", "ablations", "--only", "controls")
PHYSLANG = (
    "physlang",
    "--preset",
    "smoke",
    "--processes",
    "1",
    "--set",
    "models=gru,physicsformer",
    "--set",
    "seeds=1",
)
STOPS = {  # the stages in which a run of each adapter is stopped
    FIRST: {"grounded": ("level13", "phase2"), "pooled": ("phase2",)},
    SECOND: {"grounded": ("level13", "forces", "phase2", "reader"), "pooled": ("phase2",)},
}
ON_THE_POOL_TABLE = {
    "What did the red ball hit?": ["blue ball", "cue ball"],
    "How many collisions were there?": "2",
    "When did the red ball hit the blue ball?": 0.85,
    "Would the eight ball go into a pocket without the red ball?": "yes",
    "Would the blue ball still drop into a pocket without the cue ball?": "no",
    "What set the blue ball moving?": "red ball",
    "Did the green ball hit the red ball?": None,
}

# One process runs all of a release's commands, since each start takes ten seconds.
AS_A_USER = """
import importlib, json, shutil, signal, sys
from physicsformer.cli.app import app
from physicsformer.eval.results import JudgedScene

def module(*names):
    for name in names:
        try:
            return importlib.import_module(f"physicsformer.{name}")
        except ModuleNotFoundError:
            pass

def stopping(owner, name, when):
    def call(*arguments, inner=getattr(owner, name)):
        result = inner(*arguments)
        if when(*arguments):
            signal.raise_signal(signal.SIGINT)
        return result
    setattr(owner, name, call)

checkpoints = module("training.checkpoint", "checkpoint").Checkpoint
stopping(checkpoints, "add", lambda self, _: self.folder.name == stop and self.step == 1)  # the next step is saved
if adapting := module("pipeline.adapting"):
    stopping(JudgedScene, "submission", lambda self: stop == "predict" and self.scene_index == 2)
    stopping(adapting, "pooled", lambda *_: stop == "adapt")
module("pipeline.study.reporting", "pipeline.reporting").MOST_WRONG = 1
signal.signal(signal.SIGINT, signal.default_int_handler)
for command, stop, copy in json.loads(sys.argv[1]):
    assert app(command, standalone_mode=False) == (130 if stop else None), command
    if copy:
        shutil.copytree(*copy)
"""


def git(*arguments):
    done = subprocess.run(["git", "-C", ROOT, *arguments], capture_output=True)
    if done.returncode:
        pytest.skip("this copy's git history lacks the releases")
    return done.stdout


def install(release, home):
    (source := home / "source").mkdir()
    subprocess.run(["tar", "-x", "-C", source], input=git("archive", release), check=True)
    (home / "installed").mkdir()
    package = (source / "physicsformer").rename(home / "installed" / "physicsformer")
    for marker in list(source.glob("*/__init__.py")):
        marker.parent.rename(package / marker.parent.name)
    return package


def write_pool_shots(package, folder):
    """Five copies of the example, which is the least that `adapt` takes whole, with questions on the first."""
    shutil.copytree(package / "data" / "examples" / "pool", folder)
    tracks = pd.read_csv(folder / "tracks.csv")
    pd.concat(tracks.assign(scene=k) for k in range(5)).to_csv(folder / "tracks.csv", index=False)
    asked = enumerate(ON_THE_POOL_TABLE.items())
    questions = [{"question_id": k, "question": text, "answer": label} for k, (text, label) in asked]
    (folder / "questions.json").write_text(json.dumps([{"scene_index": 0, "questions": questions}]))


def commands(release, home):
    """Each with where it is stopped by Ctrl-C, and a folder to copy when it has ended."""
    for adapter, stops in STOPS[release].items():
        run = ["run", "--preset", "smoke", "--adapter", adapter, "--lm", str(home / "lm"), "--run", adapter]
        run += ["--set", "heldout_episodes=2", *(["--encoder", str(home / "model")] * (adapter == "pooled"))]
        run += ["--set", "flat.episodes=6", "--set", "flat.training.steps=3"] * ("forces" in stops)
        yield from ((run, stop, (adapter, f"{adapter}-{stop}")) for stop in stops)
        yield run, None, None
    prefix = ["--route", "prefix"] * (release != FIRST)
    for protocol in ("clip", "frame"):
        yield ["eval", "tracks", "--protocol", protocol, *prefix, "--out", protocol], None, None
    yield ["report", "tracks", "--model", "grounded/model", *prefix, *ANALYSES, "--out", "study"], None, None
    yield [*PHYSLANG, "--run", "words"], None, None
    if release != FIRST:
        yield ["predict", "tracks", "--model", "model", "--out", "cut/out.json"], "predict", None
        yield ["adapt", "pool", "--out", "adapted"], "adapt", ("adapted", "half-adapted")
        yield ["adapt", "pool", "--out", "adapted"], None, None
        for model, data in (("model", "tracks"), ("model", "pool"), ("adapted", "pool")):
            yield ["eval", data, "--model", model, "--out", f"{model}-on-{data}"], None, None


@pytest.fixture(scope="session")
def stored_by(request, tmp_path_factory):
    """Gives the folder in which a release has worked. Tests copy what they change, so `--releases DIR` can keep it."""
    root = request.config.getoption("--releases") or tmp_path_factory.mktemp("releases")

    def stored(release):
        if not ((home := root.resolve() / release) / "done").exists():
            shutil.rmtree(home, ignore_errors=True)
            home.mkdir(parents=True)
            package = install(release, home)
            shutil.copytree(package / "checkpoints" / "base", home / "model")
            shutil.copytree(request.getfixturevalue("tiny_lm"), home / "lm")
            write_folder(home / "tracks", request.getfixturevalue("quizzes")[:4])
            if release != FIRST:
                write_pool_shots(package, home / "pool")
            done = subprocess.run(
                [sys.executable, "-P", "-c", AS_A_USER, json.dumps(list(commands(release, home)))],
                cwd=home,
                env=os.environ | {"PYTHONPATH": str(package.parent), "PHYSICSFORMER_CACHE": str(home / "cache")},
                capture_output=True,
                text=True,
            )
            assert done.returncode == 0, done.stderr[-3000:]
            (home / "done").touch()
        return home

    return stored
