"""Real processes: two at once, killed, and interrupted."""

import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial

import pytest
import torch

from physicsformer.data.clevrer.export import write_folder
from physicsformer.training.weights import read_tensors
from tests.conftest import COMMAND, ROOT

LAUNCH = [
    sys.executable,
    "-m",
    "accelerate.commands.launch",
    "--multi_gpu",
    "--num_processes=2",
    "--main_process_port=0",
]


def launch(folder, *arguments):
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    return subprocess.run(
        [*LAUNCH, *map(str, arguments)], cwd=folder, env=environment, capture_output=True, text=True, timeout=900
    )


def logs(run):
    return {
        path.parent.name: list(map(json.loads, path.read_text().splitlines())) for path in run.glob("*/*/losses.jsonl")
    }


@pytest.mark.verify
@pytest.mark.parametrize("adapter", ["grounded", "pooled"])
def test_two_processes_train_as_one_does_through_every_level_and_phase(cli, tiny_lm, tmp_path, adapter):
    idle = "--set=align.phase3.batch=1"  # one of the two has no part there
    flags = "--preset", "smoke", "--lm", tiny_lm, "--adapter", adapter, idle
    cli("run", "--run", "one", *flags)
    done = launch(tmp_path, "-m", "physicsformer.cli", "run", "--run", "two", *flags)
    assert done.returncode == 0, done.stderr[-3000:]
    assert done.stdout.count("Data: simulated") == 1
    assert done.stderr.count("Training on cpu, in 2 processes") == 1
    assert [json.loads((tmp_path / name / "run.json").read_text())["processes"] for name in ("one", "two")] == [1, 2]
    one, two = logs(tmp_path / "one"), logs(tmp_path / "two")
    assert one.keys() == two.keys() > {"level01", "level13", "phase1", "phase2", "phase3"}
    for stage in one:
        for ours, theirs in zip(one[stage], two[stage], strict=True):
            assert (ours["step"], ours["rate"]) == (theirs["step"], theirs["rate"])
            assert ours["losses"] == pytest.approx(theirs["losses"], rel=5e-3, abs=1e-4), stage


@pytest.mark.verify
@pytest.mark.parametrize("flags", ["--adapter=pooled --set=align.tune_all=true", "--adapter=grounded"])
def test_a_new_process_rebuilds_the_model_from_each_phases_checkpoint(cli, tiny_saved, tiny_lm, tmp_path, flags):
    cli("align", "--preset", "smoke", "--encoder", tiny_saved, "--lm", tiny_lm, *flags.split())
    model = tmp_path / "runs" / "smoke" / "model"
    trained = read_tensors(model.rename(tmp_path / "trained") / "model.safetensors")
    subprocess.run([*COMMAND, "align", "--preset", "smoke"], cwd=tmp_path, check=True, capture_output=True)
    torch.testing.assert_close(read_tensors(model / "model.safetensors"), trained)


SCORE_EACH = """
import os, sys
from pathlib import Path
from physicsformer import UserError
from physicsformer.cli.app import app
for count in sys.argv[2:]:
    app(["eval", count, "--model", sys.argv[1], "--out", f"{count}/two"], standalone_mode=False)

# As on two nodes, each with a disk of its own.
rank = os.environ["RANK"]
try:
    app(["pretrain", "--preset", "smoke", "--run", f"disk{rank}/run"], standalone_mode=False)
except UserError as error:
    Path(f"refused{rank}").write_text(str(error))
"""


def test_two_processes_count_each_question_once_and_train_only_on_a_shared_disk(cli, tiny_saved, quizzes, tmp_path):
    for count in (1, 7, 8):
        write_folder(tmp_path / str(count), [replace(quiz, questions=quiz.questions[:1]) for quiz in quizzes[:count]])
        cli("eval", count, "--model", tiny_saved, "--out", f"{count}/one")
    (tmp_path / "score.py").write_text(SCORE_EACH)
    done = launch(tmp_path, "score.py", tiny_saved, 1, 7, 8)
    assert done.returncode == 0, done.stderr[-3000:]
    for rank in (0, 1):
        assert "process 1 does not see what process 0 writes" in (tmp_path / f"refused{rank}").read_text()
    for count in (1, 7, 8):
        one, two = (
            list(map(json.loads, (tmp_path / str(count) / name / "questions.jsonl").read_text().splitlines()))
            for name in ("one", "two")
        )
        assert [line["scene_index"] for line in two] == list(range(count))
        assert [c["score"] for q in two for c in q["choices"]] == pytest.approx(
            [c["score"] for q in one for c in q["choices"]], abs=1e-4
        )


SLOW_THEN_FAILING = """
import time
from pathlib import Path
from physicsformer.training.distributed import accelerator, is_main, on_main

on_main(lambda: (time.sleep(3), Path("prepared").touch()))
Path(f"saw-{Path('prepared').exists()}-{accelerator().process_index}").touch()
accelerator().wait_for_everyone()
if not is_main():
    raise SystemExit(3)
time.sleep(3600)
"""


@pytest.mark.verify
def test_one_process_waits_for_a_slow_one_and_a_failed_one_ends_both(tmp_path):
    (tmp_path / "work.py").write_text(SLOW_THEN_FAILING)
    assert launch(tmp_path, "work.py").returncode != 0
    assert sorted(path.name for path in tmp_path.glob("saw-*")) == ["saw-True-0", "saw-True-1"]


def stopped(folder, command, at, how):
    """Runs `command` until a file matches `at`, and then sends it a signal."""
    hearing = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job inherits a deaf ear
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, preexec_fn=hearing
    ) as process:
        while not any(folder.glob(at)):
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.02)
        process.send_signal(how)
        return process.stderr.read(), process.wait()


@pytest.mark.verify
def test_a_run_that_is_killed_three_times_and_interrupted_ends_as_an_unbroken_one(tiny_lm, tmp_path):
    command = [*COMMAND, "run", "--preset", "smoke", "--lm", tiny_lm, "--run"]
    subprocess.run([*command, "whole"], cwd=tmp_path, check=True, capture_output=True)
    for at in ("pretraining/level07", "alignment/warmup", "alignment/phase2"):
        assert stopped(tmp_path, [*command, "broken"], f"broken/{at}", signal.SIGKILL)[1] == -signal.SIGKILL
        if at == "pretraining/level07":
            said, status = stopped(tmp_path, [*command, "broken"], "broken/pretraining/level12", signal.SIGINT)
            assert status == 130
            assert said.endswith("run the same command again to go on.\n")
    subprocess.run([*command, "broken"], cwd=tmp_path, check=True, capture_output=True)
    for part in ("encoder", "model"):
        whole, broken = ((tmp_path / run / part / "model.safetensors").read_bytes() for run in ("whole", "broken"))
        assert whole == broken


def test_make_launches_as_many_processes_as_asked():
    def planned(*arguments):
        return subprocess.run(
            ["make", "-n", "-o", ".venv/.ready", *arguments], cwd=ROOT, capture_output=True, text=True, check=True
        ).stdout

    assert "--multi_gpu --num_processes 2" in planned("align", "PROCESSES=2")
    assert '.venv/bin/physicsformer align "my data" --preset paper' in planned("align", "DATA=my data", "PRESET=paper")
