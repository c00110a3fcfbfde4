"""The training loop, configs and run folders."""

import json

import pytest
import torch
from physicsformer.core.config import override
from physicsformer.core.files import atomic
from physicsformer.pipeline import stages
from physicsformer.pipeline.presets import resolve, smoke

from physicsformer import UserError, training


class Regression(torch.nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.net = torch.nn.Sequential(torch.nn.Linear(3, 8), torch.nn.Dropout(0.1), torch.nn.Linear(8, 1))

    def forward(self, x):
        return {"fit": (self.net(x)[:, 0] - x.sum(dim=1)).square().mean()}


def draw(rng, size):
    return torch.tensor(rng.normal(size=(size, 3)), dtype=torch.float)


def failing_after(calls, fault):
    remaining = iter(range(calls))
    return lambda rng, size: draw(rng, size) if next(remaining, None) is not None else fault()


SCHEDULE = training.Schedule(steps=70, batch=16, rate=0.05)


def test_a_stage_resumed_after_a_stop_ends_as_an_unbroken_one(tmp_path, monkeypatch):
    def stop():
        raise KeyboardInterrupt

    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    whole, broken = tmp_path / "a" / "stage", tmp_path / "b" / "stage"
    training.train(Regression(), draw, SCHEDULE, whole, seed=0)
    with pytest.raises(KeyboardInterrupt):
        training.train(Regression(), failing_after(47, stop), SCHEDULE, broken, seed=0)
    training.train(Regression(), failing_after(30, stop), SCHEDULE, broken, seed=0)  # only steps 40-69 are left

    for name in ("checkpoint.safetensors", "losses.jsonl"):
        assert (broken / name).read_bytes() == (whole / name).read_bytes()
    losses = [json.loads(line)["losses"]["fit"] for line in (whole / "losses.jsonl").read_text().splitlines()]
    assert losses[-1] < losses[0] / 5


def test_a_stage_with_a_plateau_ends_there_and_stays_ended(tmp_path):
    capped = SCHEDULE.model_copy(update={"steps": 2000, "plateau": training.Plateau(window=20)})
    training.train(Regression(), draw, capped, tmp_path, seed=0)
    log = (tmp_path / "losses.jsonl").read_text()
    *earlier, before_last, last = [json.loads(line)["losses"]["fit"] for line in log.splitlines()]
    assert 1 <= len(earlier) < 20
    assert earlier[-1] * 0.98 >= before_last < last / 0.98
    training.train(Regression(), draw, capped, tmp_path, seed=0)
    assert (tmp_path / "losses.jsonl").read_text() == log


def test_a_non_finite_loss_stops_training_and_keeps_the_last_good_checkpoint(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(UserError, match="not finite at step 25"):
        training.train(
            Regression(), failing_after(25, lambda: torch.full((4, 3), torch.nan)), SCHEDULE, tmp_path, seed=0
        )
    saved = training.read_tensors(tmp_path / "checkpoint.safetensors")
    assert saved["step"] == 20
    assert all(tensor.isfinite().all() for tensor in saved.values())


def test_set_applies_over_a_config_file(tmp_path):
    (tmp_path / "c.yaml").write_text("seed: 4\nalign:\n  phase2: {rate: 1e-5, steps: 7}\n")
    config = override(smoke(), tmp_path / "c.yaml", ["align.phase2.steps=9"])
    assert (config.seed, config.align.phase2.rate, config.align.phase2.steps) == (4, 1e-5, 9)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("encoder.trunk.widht=8", "no key 'encoder.trunk.widht'; the nearest is 'encoder.trunk.width'"),
        ("seed=many", "seed=many: Input should be a valid integer"),
        ("align.phase1.rate=-1", "align.phase1.rate=-1: Input should be greater than 0"),
        ("encoder.trunk.heads=5", "width must be a multiple of twice heads"),
        ("seed", "expected key=value"),
    ],
)
def test_a_bad_setting_is_refused_by_name(setting, message):
    with pytest.raises(UserError, match=message):
        override(smoke(), settings=[setting])


def test_a_run_has_one_writer_and_keeps_what_its_started_stages_used(tmp_path):
    run, config = resolve("smoke", tmp_path, settings=["seed=3"])
    with stages.claimed(run, config):
        run.pretraining.mkdir()
        with pytest.raises(UserError, match="another process is writing"), stages.claimed(run, config):
            pass
    with stages.claimed(*resolve(None, tmp_path, settings=["align.questions=5"])):
        assert (resolve(None, tmp_path)[1].seed, resolve(None, tmp_path)[1].align.questions) == (3, 5)
    with (
        pytest.raises(UserError, match=r"another seed \(3, now 4\)"),
        stages.claimed(*resolve(None, tmp_path, None, ["seed=4"])),
    ):
        pass


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "f").write_text("old")
    with pytest.raises(RuntimeError), atomic(tmp_path / "f") as scratch:
        scratch.write_text("half")
        raise RuntimeError
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("f", "old")]
