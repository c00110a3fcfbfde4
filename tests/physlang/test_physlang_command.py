"""`physlang`, as a user meets it."""

import json
import os
import signal
import subprocess
import time

import pandas as pd
import pytest

from physicsformer.physlang import benchmark
from tests.conftest import COMMAND, blocks

SMOKE = "physlang", "--preset", "smoke", "--processes", "1"


def table(folder, name):
    return pd.read_csv(folder / "physlang" / "tables" / f"{name}.csv", index_col="model")


def test_every_model_and_the_docs_own_runs_on_both_variants_and_none_runs_twice(cli, refusal, tmp_path, monkeypatch):
    [example] = [block for block in blocks("python") if "MODELS" in block]
    (tmp_path / "mine.py").write_text(example)
    printed, run = cli(*SMOKE, "--model-file", "mine.py"), tmp_path / "runs" / "smoke"
    assert all(f"As {variant}. Table {n}" in printed for variant in ("published", "repaired") for n in (2, 3, 4, 5))
    assert (table(run, "repaired_obedience").loc[["mlp", "ballistic"], ["heldout", "compositional"]] == 50).all(
        axis=None
    )
    errors = table(run, "published_errors")
    assert len(errors) == 7 + 2 + 1 + 6  # models, baselines, the user's and the paper's
    assert errors.loc["lstm, paper", "compositional"] == 1.066
    kept = [json.loads(file.read_text()) for file in run.glob("physlang/published/nudge-*/seed*/scores.json")]
    assert errors.loc["nudge", "heldout"] == pytest.approx(
        pd.Series([error for scores in kept for error in scores["marks"]["heldout"]["errors"]]).mean()
    )
    assert (run / "physlang" / "report.html").read_text().count("<img") == 5 + 6

    asked = []
    monkeypatch.setattr(benchmark, "in_workers", lambda jobs, workers: asked.extend(jobs) or [])
    assert cli(*SMOKE) == printed
    assert "started with another epochs (1, now 2)" in refusal(*SMOKE, "--set", "epochs=2")
    assert not asked
    (tmp_path / "mine.py").write_text(example + "\n")
    refusal(*SMOKE)  # nothing trained the edited model
    assert [job.func.__self__.model for job in asked] == ["nudge"] * 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--set models=gru,lsmt", "the nearest is 'lstm'"),
        ("--set variants=repared", "the nearest is 'repaired'"),
        ("--set seeds=1,x", "--set: seeds=1,x: Input should be a valid integer"),
        ("--set epoch=3", "the nearest is 'epochs'"),
        ("--model-file absent.py", "absent.py: no such model file"),
        ("--set reader.name=.", "cannot load reader.name=."),
    ],
)
def test_a_mistake_gets_one_line(refusal, arguments, message):
    assert message in refusal(*SMOKE, *arguments.split())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = 1", "must set MODELS"),
        ("MODELS = {'gru': print}", "the name 'gru' is taken"),
        ("MODELS = {'../up': print}", "is not made of letters"),
        ("def f(features, width):\n    1 / 0\nMODELS = {'f': f}", "mine.py, line 2: ZeroDivisionError"),
        ("MODELS = {'f': lambda *sizes: lambda context, words: context}", "(12, 10, 6, 9), but gave (12, 20, 6, 9)"),
    ],
)
def test_a_faulty_model_file_is_refused_before_any_training(refusal, tmp_path, text, message):
    (tmp_path / "mine.py").write_text(text)
    assert message in refusal(*SMOKE, "--model-file", "mine.py")
    assert not list(tmp_path.rglob("seed*"))


@pytest.mark.verify
def test_a_run_stopped_by_ctrl_c_ends_as_an_unbroken_one(tmp_path):
    settings = "models=gru", "variants=repaired", "epochs=150"
    command = [*COMMAND, "physlang", "--preset", "smoke", *(f"--set={setting}" for setting in settings), "--run"]
    subprocess.run([*command, tmp_path / "whole", "--processes", "2"], check=True)
    first, second = (tmp_path / "cut/physlang/repaired/gru" / seed for seed in ("seed42", "seed123"))
    process = subprocess.Popen(
        [*command, tmp_path / "cut", "--processes", "1"],
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    while not (first / "scores.json").exists():
        assert process.poll() is None
        time.sleep(0.05)
    time.sleep(3)
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait() == 130
    assert (second / "training" / "checkpoint.safetensors").exists()
    assert not (second / "scores.json").exists()
    subprocess.run([*command, tmp_path / "cut"], check=True)
    assert table(tmp_path / "cut", "repaired_errors").equals(table(tmp_path / "whole", "repaired_errors"))


@pytest.mark.verify
def test_physicsformer_obeys_on_held_out_pairs_and_beats_the_baselines(cli, tmp_path):
    cli("physlang", "--set", "variants=repaired", "--set", "models=physicsformer,mlp,constant-velocity,ballistic")
    obeyed, errors = (table(tmp_path / "runs" / "quick", f"repaired_{name}") for name in ("obedience", "errors"))
    assert obeyed.loc["physicsformer", "heldout"] >= 90
    assert obeyed.loc["physicsformer", "compositional"] >= 80
    assert errors.heldout.idxmin() == errors.compositional.idxmin() == "physicsformer"
