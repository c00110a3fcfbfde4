"""The main commands on a mock GPU, and the launches that are refused."""

import json

import pytest
import torch
import torch.nn.functional as F

from physicsformer import UserError
from physicsformer.training import devices, distributed
from tests.conftest import ROOT
from tests.support.mock_device import DEVICE, DeviceFault, only_gpu


@pytest.mark.parametrize(
    "fault",
    [
        lambda there: there + torch.ones(2, 2),
        lambda there: torch.cat([there, there.cpu()]),
        lambda there: torch.ones(3)[there.long()],
        lambda there: there.sigmoid()[0].numpy(),
        lambda there: there.double(),
        lambda there: F.scaled_dot_product_attention(there, there, there, there.T),
    ],
)
def test_the_mock_device_fails_where_a_real_one_would(fault):
    with only_gpu():
        there = torch.ones(2, 2).to(devices.find_device())
        assert (there * torch.tensor(2))[torch.tensor([0])].device == DEVICE
        assert there.cpu().double().numpy().sum() == 4
        with pytest.raises(DeviceFault):
            fault(there)


@pytest.mark.parametrize(
    ("model", "flags"),
    [
        ("tiny_saved", "--protocol clip"),
        ("tiny_saved", "--protocol frame"),
        ("pooled_saved", "--scorer generate"),
        ("pooled_saved", "--scorer likelihood"),
    ],
)
def test_predictions_on_the_device_are_those_of_the_cpu(cli, request, tracks_folder, tmp_path, model, flags):
    def scores():
        cli("predict", tracks_folder, "--model", folder, *flags.split(), "--out", "out.json")
        scenes = json.loads((tmp_path / "out.json").read_text())
        return [c["score"] for scene in scenes for q in scene["questions"] for c in q["choices"]]

    folder = request.getfixturevalue(model)
    expected = scores()
    with only_gpu() as device:
        assert scores() == pytest.approx(expected, abs=1e-3)
    assert device.operations > 100


@pytest.mark.parametrize("route", ["query", pytest.param("prefix", marks=pytest.mark.verify)])
def test_the_shipped_model_answers_and_draws_on_the_device(cli, route):
    question = "Would the ball hit the green cylinder without the brown one?"
    with only_gpu() as device:
        assert cli("ask", "example", question, "--route", route).lower().startswith("yes")
        cli("show", "example", "--without", "brown cylinder", "--out", "example.png")
    assert device.operations > 100


@pytest.mark.verify
@pytest.mark.parametrize("adapter", ["grounded", "pooled"])
def test_a_run_and_its_ablations_stay_on_the_device(cli, tiny_lm, adapter):
    stages = ("pretrain.last_level", "pretrain.detector", "pretrain.frame_head", "align.warmup")
    flags = ["--lm", tiny_lm, "--adapter", adapter, "--set=heldout_episodes=2", "--set=pretrain.level.steps=1"]
    flags += [f"--set={stage}.steps=2" for stage in stages]
    reused = ("--encoder", ROOT / "checkpoints" / "base") * (adapter == "pooled")
    analyses = ("ablations", "saliency", "crowds", *["parts"] * (adapter == "grounded"))
    with only_gpu() as device:
        cli("run", "--preset", "smoke", *flags, *reused)
        cli("ablate", "--preset", "smoke", *(f"--only={name}" for name in analyses))
    assert device.operations > 1000


@pytest.mark.parametrize(
    ("gpus", "launch", "expected"),
    [
        (("mps", 1), {}, "mps"),
        (("mps", 1), {"WORLD_SIZE": "2", "LOCAL_RANK": "1"}, "cpu"),
        (("cuda", 4), {"WORLD_SIZE": "8", "LOCAL_RANK": "3"}, "cuda:3"),
        (("cuda", 4), {"ACCELERATE_USE_CPU": "true"}, "cpu"),
    ],
)
def test_each_process_takes_its_own_gpu_or_else_the_cpu(monkeypatch, gpus, launch, expected):
    monkeypatch.setattr(devices, "gpus", lambda: gpus)
    for name, value in launch.items():
        monkeypatch.setenv(name, value)
    assert str(devices.find_device()) == expected


def test_deepspeed_is_refused(monkeypatch):
    monkeypatch.setenv("ACCELERATE_USE_DEEPSPEED", "true")
    with pytest.raises(UserError, match="DeepSpeed is not supported"):
        distributed.accelerator.__wrapped__()
