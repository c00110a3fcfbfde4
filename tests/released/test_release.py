"""The second promise: what users stored with a release opens whole. The release's own code, from git, stores it."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch

from physicsformer.data.clevrer.export import write_folder
from physicsformer.pipeline.study import reporting
from physicsformer.pipeline.study.study import Study
from physicsformer.training.weights import read_tensors
from tests.cli.test_processes import logs
from tests.conftest import ROOT

pytestmark = pytest.mark.verify

RELEASE = "552d898"
FOLDERS = ["core", "data", "adapter", "eval", "report", "physlang", "pipeline", "cli", "checkpoints"]
ANALYSES = ("--only", "ablations", "--only", "controls")
STOPS = {"grounded": ("level13", "phase2"), "pooled": ("phase2",)}

# One process runs all of the release's commands, since each start takes ten seconds.
AS_A_USER = """
import json, shutil, signal, sys
from physicsformer import checkpoint
from physicsformer.cli.app import app
from physicsformer.pipeline import reporting

def add(self, losses, add=checkpoint.Checkpoint.add):
    add(self, losses)
    if self.folder.name == stop and self.step == 1:  # the next step is then finished and saved
        signal.raise_signal(signal.SIGINT)

checkpoint.Checkpoint.add, reporting.MOST_WRONG = add, 1
signal.signal(signal.SIGINT, signal.default_int_handler)
for command, stop, copy in json.loads(sys.argv[1]):
    assert app(command, standalone_mode=False) == (130 if stop else None), command
    if copy:
        shutil.copytree(*copy)
"""


@pytest.fixture(scope="module")
def stored(tmp_path_factory, tiny_lm, quizzes):
    """A folder in which the release has scored, reported, and stopped its runs with Ctrl-C before finishing them."""
    home = tmp_path_factory.mktemp("release")
    archive = subprocess.run(["git", "-C", ROOT, "archive", RELEASE], capture_output=True)
    if archive.returncode:
        pytest.skip(f"this copy's git history lacks the release, {RELEASE}")
    subprocess.run(["tar", "-x", "-C", home], input=archive.stdout, check=True)
    (home / "installed").mkdir()
    package = (home / "physicsformer").rename(home / "installed" / "physicsformer")
    for folder in FOLDERS:
        (home / folder).rename(package / folder)
    shutil.copytree(package / "checkpoints" / "base", home / "model")
    write_folder(home / "tracks", quizzes[:4])

    commands = [(["eval", "tracks", "--protocol", p, "--out", p], None, None) for p in ("clip", "frame")]
    commands.append((["report", "tracks", "--model", "trained", *ANALYSES, "--out", "study"], None, None))
    training = []
    for adapter, stops in STOPS.items():
        run = ["run", "--preset", "smoke", "--adapter", adapter, "--lm", str(tiny_lm), "--run", adapter]
        run += ["--set", "heldout_episodes=2", *(["--encoder", str(home / "model")] * (adapter == "pooled"))]
        training += [(run, stop, (adapter, f"{adapter}-{stop}")) for stop in stops]
        training.append((run, None, ("grounded/model", "trained") if adapter == "grounded" else None))
    done = subprocess.run(
        [sys.executable, "-P", "-c", AS_A_USER, json.dumps(training + commands)],
        cwd=home,
        env=os.environ | {"PYTHONPATH": str(package.parent)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return home


def scores(folder):
    lines = map(json.loads, (folder / "questions.jsonl").read_text().splitlines())
    return [choice["score"] for line in lines for choice in line["choices"]]


@pytest.mark.parametrize("protocol", ["clip", "frame"])
def test_its_shipped_model_gives_the_same_scores_and_its_results_open(cli, stored, tmp_path, protocol):
    cli("eval", stored / "tracks", "--model", stored / "model", "--protocol", protocol, "--out", "today")
    assert len(scores(stored / protocol)) > 40
    assert scores(tmp_path / "today") == pytest.approx(scores(stored / protocol), abs=1e-4)
    rows = [line for line in cli("compare", stored / protocol, "today").splitlines() if line.startswith("overall")]
    assert [" 0.0 [0.0, 0.0]" in row for row in rows] == [True] * 3


@pytest.mark.parametrize(("adapter", "stop"), [(adapter, stop) for adapter in STOPS for stop in STOPS[adapter]])
def test_a_run_that_it_left_half_done_ends_as_it_would_have(cli, stored, adapter, stop):
    run = stored / f"{adapter}-{stop}"
    [checkpoint] = run.glob(f"*/{stop}/checkpoint.safetensors")
    assert (read_tensors(checkpoint)["step"], (run / "model").exists()) == (2, False)
    assert "Data: simulated" in cli("run", "--run", run)
    ours, theirs = logs(run), logs(stored / adapter)
    assert ours.keys() == theirs.keys()
    for stage in theirs:
        assert [line["losses"] for line in ours[stage]] == [pytest.approx(t["losses"], rel=5e-3) for t in theirs[stage]]
    finished, expected = (read_tensors(each / "model" / "model.safetensors") for each in (run, stored / adapter))
    torch.testing.assert_close(finished, expected, atol=1e-3, rtol=0)


def test_its_findings_make_the_same_report_and_none_is_computed_again(cli, stored, monkeypatch):
    table = stored / "study" / "tables" / "per_option.csv"
    theirs = pd.read_csv(table, index_col="condition").to_numpy()
    table.unlink()
    monkeypatch.setattr(Study, "answers", None)
    monkeypatch.setattr(reporting, "MOST_WRONG", 1)
    cli("report", stored / "tracks", "--model", stored / "trained", *ANALYSES, "--out", stored / "study")
    np.testing.assert_array_equal(pd.read_csv(table, index_col="condition").to_numpy(), theirs)
