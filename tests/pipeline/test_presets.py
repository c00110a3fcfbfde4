"""The paper's recipe at its own sizes, and another language model."""

import json
import subprocess

import pytest
import transformers

from physicsformer.adapter.language.model import LanguageConfig
from physicsformer.eval.metrics import accuracies
from physicsformer.pipeline.train.presets import paper
from tests.conftest import COMMAND, ROOT, stored_log


def test_the_paper_presets_phases_are_the_papers():
    align = paper().align
    phases = [phase.for_examples(19_380) for phase in (align.phase1, align.phase2, align.phase3)]
    assert [(p.rate, round(p.steps * p.batch / 19_380), p.batch) for p in phases] == [
        (1e-4, 20, 8),
        (5e-5, 15, 8),
        (2e-5, 10, 8),
    ]


@pytest.mark.verify
def test_paper_takes_two_steps_of_every_stage_in_micro_batches(tmp_path):
    stages = ["pretrain.level", "pretrain.last_level", "align.phase1", "align.phase2", "align.phase3"]
    settings = [f"{stage}.{setting}" for stage in stages for setting in ("steps=2", "batch=2", "micro_batch=1")]
    settings += ["pretrain.episodes=2", "pretrain.questions=400", "align.episodes=4", "heldout_episodes=2"]
    settings += ["pretrain.level.batch=1"]  # the last level shows accumulation, and twelve more would only take longer
    command = [*COMMAND, "run", "--preset", "paper", *(f"--set={setting}" for setting in settings)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    print(done.stderr[done.stderr.index("parameters") :][:220])
    steps = {
        path.parent.name: json.loads(path.read_text())["step"] for path in tmp_path.glob("runs/paper/*/*/losses.jsonl")
    }
    assert steps == dict.fromkeys([*(f"level{level:02d}" for level in range(1, 14)), "phase1", "phase2", "phase3"], 2)
    assert "Protocol: frame. Route: prefix. Adapter: pooled" in done.stdout


@pytest.mark.verify
def test_smoke_runs_on_smollm2(cli, tmp_path):
    flags = "--preset", "smoke", "--encoder", ROOT / "checkpoints" / "base", "--set", "heldout_episodes=2"
    assert "Data: simulated" in cli("run", *flags, "--lm", "HuggingFaceTB/SmolLM2-135M-Instruct")
    assert json.loads((tmp_path / "runs/smoke/model/config.json").read_text())["language"]["name"].endswith("Instruct")


SHORT_RUN = """
pretrain:
  curriculum: false
  tabletop_episodes: 300
  last_level: {steps: 200, batch: 24, micro_batch: 0}
  detector: {steps: 300, batch: 64, micro_batch: 0}
  frame_head: {steps: 0}
align:
  episodes: 150
  warmup: {steps: 500, batch: 32, micro_batch: 0, rate: 0.004}
  phase1: {steps: 30, micro_batch: 0, rate: 0.003}
  phase2: {steps: 600, micro_batch: 0, rate: 0.002, warmup: 10}
  phase3: {rate: 0.0002}
  questions: 8
reader.training.steps: 0
heldout_episodes: 30
"""


@pytest.mark.verify
def test_a_fresh_short_run_learns_to_answer_from_the_tracks(cli, tmp_path):
    """No shipped weight takes part. "Not" takes hundreds of steps, so the language model is cut to two layers."""
    name = LanguageConfig().name
    transformers.AutoModelForCausalLM.from_pretrained(name, n_layer=2).save_pretrained(tmp_path / "lm")
    transformers.AutoTokenizer.from_pretrained(name).save_pretrained(tmp_path / "lm")
    (tmp_path / "short.yaml").write_text(SHORT_RUN)
    cli("run", "--preset", "smoke", "--lm", tmp_path / "lm", "--config", "short.yaml")
    cli("ablate", "--preset", "smoke", "--only", "controls", "--out", "found")
    logs = (stored_log(tmp_path / "found", f"conditions/{name}") for name in ("full", "swapped-tracks"))
    full, swapped = (accuracies(log)["overall"]["per_option"] for log in logs)
    print(f"per option: {full}; with swapped tracks: {swapped}")
    assert full.low > 70
    assert full.low > swapped.high + 10
