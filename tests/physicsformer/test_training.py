"""The training loop, configs and run folders."""

import json
import signal

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from physicsformer import UserError
from physicsformer.core.config import override
from physicsformer.core.files import atomic
from physicsformer.pipeline.train.presets import smoke
from physicsformer.pipeline.train.run_config import claimed, resolve
from physicsformer.training import checkpoint, muon
from physicsformer.training.muon import Muon
from physicsformer.training.schedule import Plateau, Schedule
from physicsformer.training.seeding import shuffled
from physicsformer.training.trainer import Optimization, Trainer
from physicsformer.training.weights import read_tensors


class Regression(torch.nn.Module):
    def __init__(self, dropout=0.1):
        super().__init__()
        torch.manual_seed(0)
        self.net = torch.nn.Sequential(torch.nn.Linear(3, 8), torch.nn.Dropout(dropout), torch.nn.Linear(8, 1))

    def forward(self, x):
        return {"fit": (self.net(x)[:, 0] - x.sum(dim=1)).square().mean()}


def draw(rng, numbers):
    return torch.tensor(rng.normal(size=(len(numbers), 3)), dtype=torch.float)


def failing_after(calls, fault):
    remaining = iter(range(calls))
    return lambda rng, numbers: draw(rng, numbers) if next(remaining, None) is not None else fault()


SCHEDULE = Schedule(steps=70, batch=16, rate=0.05)


def train(folder, source=draw, schedule=SCHEDULE, tracker=""):
    Trainer(folder, 0, tracker).train("stage", Regression(), source, schedule)
    return [json.loads(line)["losses"]["fit"] for line in (folder / "stage" / "losses.jsonl").read_text().splitlines()]


def saved(folder):
    return [(folder / "stage" / name).read_bytes() for name in ("checkpoint.safetensors", "losses.jsonl")]


def crash():
    raise SystemError


def test_a_stage_resumed_inside_its_second_epoch_ends_as_an_unbroken_one(tmp_path, monkeypatch):
    examples, seen = draw(np.random.default_rng(0), range(500)), []

    def by_epoch(rng, numbers):
        if len(seen) == 47 * 16:
            seen.append(None)
            crash()
        seen.extend(picks := shuffled(numbers, 500, 0, "stage"))
        return examples[picks]

    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN", 0)
    monkeypatch.setattr(checkpoint, "MOST_TIME_SPENT", 1e9)
    with pytest.raises(SystemError):
        train(tmp_path / "broken", by_epoch)
    train(tmp_path / "broken", by_epoch)
    seen.remove(None)
    assert len(seen) == 70 * 16  # no step was taken twice
    assert sorted(seen[:500]) == sorted(seen[500:1000]) == list(range(500))
    assert seen[:500] != seen[500:1000]
    losses = train(tmp_path / "whole", by_epoch)
    assert saved(tmp_path / "broken") == saved(tmp_path / "whole")
    assert losses[-1] < losses[0] / 5


def test_a_stage_with_muon_resumes_as_an_unbroken_one(tmp_path, monkeypatch):
    def trained(name, source=draw, muon=True):
        objective = Regression()
        objective.net.add_module("lora_A", torch.nn.Linear(1, 1, bias=False))
        Trainer(tmp_path / name, 0).train("stage", objective, source, SCHEDULE.model_copy(update={"muon": muon}))
        return saved(tmp_path / name)

    with monkeypatch.context() as patch, pytest.raises(SystemError):
        patch.setattr(checkpoint, "SECONDS_BETWEEN", 0)
        patch.setattr(checkpoint, "MOST_TIME_SPENT", 1e9)
        trained("broken", failing_after(5, crash))
    assert trained("broken", failing_after(65, crash)) == trained("whole") != trained("adamw", muon=False)


def test_muon_takes_pytorchs_step_and_rounds_to_bfloat16_only_where_that_is_fast(monkeypatch):
    def update(kind, **how):
        weight = torch.nn.Parameter(torch.zeros(8, 64))
        weight.grad = torch.randn(8, 64, generator=torch.Generator().manual_seed(0))
        kind([weight], lr=1, weight_decay=0, **how).step()
        return weight.detach()

    theirs = update(torch.optim.Muon, adjust_lr_fn="match_rms_adamw")
    for fast in (True, False):
        monkeypatch.setattr(muon, "has_bf16", lambda device, fast=fast: fast)
        assert (update(Muon) - theirs).norm() < 0.05 * theirs.norm()
        assert muon.orthogonalize(torch.ones(1, 2, 3)).dtype == (torch.bfloat16 if fast else torch.float32)


def test_ctrl_c_finishes_the_step_and_saves_it(tmp_path):
    def pressing(rng, numbers):
        if numbers.start == 26 * 16:
            signal.raise_signal(signal.SIGINT)
        return draw(rng, numbers)

    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "stopped", pressing)
    train(tmp_path / "stopped", failing_after(70 - 27, crash))
    train(tmp_path / "whole")
    assert saved(tmp_path / "stopped") == saved(tmp_path / "whole")


def test_micro_batches_add_up_to_the_whole_batch():
    examples, gradients = draw(np.random.default_rng(0), range(16)), []
    for micro_batch in (0, 5):
        schedule = Schedule(steps=1, batch=16, micro_batch=micro_batch, rate=0.05, clip=1e9)
        run = Optimization(Regression(dropout=0), lambda rng, numbers: examples[list(numbers)], schedule, 0, "stage")
        gradients.append([run.step(0), [held["exp_avg"] for held in run.optimizers[0].state.values()]])
    torch.testing.assert_close(*gradients, atol=1e-6, rtol=1e-5)


def test_a_stage_with_a_plateau_ends_there_and_stays_ended(tmp_path):
    capped = Schedule(steps=2000, batch=16, rate=0.05, plateau=Plateau(window=20))
    *earlier, before_last, last = train(tmp_path, schedule=capped)
    assert 1 <= len(earlier) < 20
    assert earlier[-1] * 0.98 >= before_last < last / 0.98
    assert train(tmp_path, failing_after(0, crash), capped) == [*earlier, before_last, last]


def test_a_non_finite_loss_stops_training_and_keeps_the_last_good_checkpoint(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN", 0)
    monkeypatch.setattr(checkpoint, "MOST_TIME_SPENT", 1e9)
    with pytest.raises(UserError, match="not finite at step 25"):
        train(tmp_path, failing_after(25, lambda: torch.full((4, 3), torch.nan)))
    tensors = read_tensors(tmp_path / "stage" / "checkpoint.safetensors")
    assert tensors["step"] == 25
    assert all(tensor.isfinite().all() for tensor in tensors.values())


def test_tensorboard_gets_the_logged_losses(tmp_path):
    losses = train(tmp_path, tracker="tensorboard")
    events = EventAccumulator(str(tmp_path / "stage")).Reload().Scalars("fit")
    assert [event.step for event in events] == [20, 40, 60, 70]
    assert [event.value for event in events] == pytest.approx(losses)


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
        ("adapter.kind=poled", "adapter.kind=poled: .*; the nearest is 'pooled'"),
        ("tracker=tensorbord", "the nearest is 'tensorboard'"),
    ],
)
def test_a_bad_setting_is_refused_by_name(setting, message, tmp_path):
    with pytest.raises(UserError, match=message):
        resolve("smoke", tmp_path, settings=[setting])


def test_a_run_has_one_writer_and_keeps_what_its_started_stages_used(tmp_path):
    run, config = resolve("smoke", tmp_path, settings=["seed=3"])
    with claimed(run, config):
        run.pretraining.mkdir()
        with pytest.raises(UserError, match="another process is writing"), claimed(run, config):
            pass
    with claimed(*resolve(None, tmp_path, settings=["align.questions=5"])):
        assert (resolve(None, tmp_path)[1].seed, resolve(None, tmp_path)[1].align.questions) == (3, 5)
    with (
        pytest.raises(UserError, match=r"another seed \(3, now 4\)"),
        claimed(*resolve(None, tmp_path, None, ["seed=4"])),
    ):
        pass


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "f").write_text("old")
    with pytest.raises(RuntimeError), atomic(tmp_path / "f") as scratch:
        scratch.write_text("half")
        raise RuntimeError
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("f", "old")]


def test_the_other_adapter_brings_its_own_recipe_under_the_users_changes(tmp_path):
    config = resolve("quick", tmp_path, settings=["adapter.kind=pooled", "align.phase2.steps=7"])[1]
    assert (config.protocol, config.align.phase2.batch, config.align.phase2.steps) == ("frame", 8, 7)
