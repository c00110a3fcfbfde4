"""The benchmarks run and compare results. Their times are never judged here."""

import json

import pytest

from physicsformer import UserError
from physicsformer.core.config import override
from physicsformer.pipeline.bench import full_size, steps
from physicsformer.pipeline.bench.timing import Ratio, interleaved
from physicsformer.pipeline.train.presets import paper


def test_sides_take_turns_and_must_agree():
    order = []
    interleaved(lambda k: order.append("ours"), lambda k: order.append("theirs"), repeats=2)
    assert order == ["theirs", "ours", "ours", "theirs"]
    with pytest.raises(UserError, match="different results"):
        interleaved(lambda k: [1.0], lambda k: [1.1], repeats=1, tolerance=0.01)


def test_a_ratio_is_held_to_its_bound():
    assert [Ratio("", "", "s", [1, 1, 1], [3, 5, 9], least=least).holds for least in (5, 6)] == [True, False]
    assert [Ratio("", "", "s", [3], [2], gain=False, most=most).holds for most in (1.4, 1.6)] == [False, True]


def test_the_plain_baselines_give_our_results(cli, tiny_saved, tracks_folder, tmp_path, monkeypatch):
    for name in ("SCENES", "PRETRAINING_STEPS", "TABLE_EPISODES"):
        monkeypatch.setattr(steps, name, 3)
    monkeypatch.setattr("physicsformer.pipeline.bench.arithmetic.MATRIX", 3)
    printed = cli(
        "bench",
        tracks_folder,
        "--model",
        tiny_saved,
        "--only",
        "scoring",
        "--only",
        "alignment",
        "--only",
        "pretraining",
        "--repeats",
        2,
    )
    ratios = json.loads((tmp_path / "runs" / "bench.json").read_text())["ratios"]
    assert [(len(r["ours"]), len(r["theirs"])) for r in ratios] == [(2, 2)] * 4
    assert "plain transformers with peft" in printed


def test_the_gpu_benchmark_needs_no_network_or_engine(tmp_path, monkeypatch):
    """At a small size, on whatever device there is."""
    monkeypatch.setattr(
        full_size,
        "DISTILGPT2",
        {"n_layer": 1, "n_embd": 16, "n_head": 2, "vocab_size": 99, "bos_token_id": 0, "eos_token_id": 0},
    )
    monkeypatch.setattr(full_size, "MATRIX", 64)
    small = ["width=16", "heads=2", "layers=1", "hidden=16", "pair_width=8"]
    settings = [
        *(f"encoder.trunk.{s}" for s in small),
        "encoder.context=3",
        "adapter.pooled_width=8",
        "pretrain.last_level.batch=8",
    ]
    ratios = list(full_size.full_size(override(paper(), settings=settings), tmp_path, repeats=1))
    assert [r.unit for r in ratios] == ["s", "TFLOP/s", "s", "TFLOP/s", "hours"]
    assert all(value > 0 for r in ratios for value in (*r.ours, *r.theirs))
