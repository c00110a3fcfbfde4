"""No command writes where another is writing, and a model that `adapt` saves appears whole or not at all."""

import errno
import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from physicsformer import Model
from physicsformer.core.outputs import only_writer
from physicsformer.mechanics.identify.physics import Physics, load_physics
from physicsformer.pipeline.train import adapt
from tests.conftest import ROOT

FILM = ROOT / "data" / "examples" / "film"
BUSY = "another process is writing here"


@pytest.mark.parametrize(
    "command",
    [
        "predict tracks --out out.json",
        "eval tracks --out out",
        "ablate tracks --only accuracy --out out",
        "report tracks --only accuracy --out out",
        "bench tracks --only scoring --out out.json",
        "adapt tracks --out out",
        "schemas --out out.png",
        "track shot.mp4 --out out.csv",
        "track shot.mp4 --overlay out.mp4",
        "pretrain --preset smoke --run out",
    ],
)
def test_a_second_writer_is_refused_and_writes_nothing(refusal, tracks_folder, command):
    shutil.copy(FILM / "shot.mp4", ".")
    with only_writer(out := Path(command.split()[-1])):
        assert f"{out}: {BUSY}" in refusal(*command.split())
    assert not out.exists()


def test_a_second_physlang_is_refused(refusal):
    with only_writer(Path("run/physlang")):
        assert BUSY in refusal("physlang", "--preset", "smoke", "--run", "run")


@pytest.fixture
def tuned(monkeypatch):
    """Tuning takes no time, and leaves a fit in its folder. Gives the physics that it ends with."""
    physics = load_physics(ROOT / "checkpoints" / "base")
    physics = replace(physics, priors=physics.priors[::-1])

    def tuning(before, data, recording, work):
        work.mkdir(exist_ok=True)
        return physics, adapt.Adapted(4, 1, 1, 1.0, {})

    monkeypatch.setattr(adapt, "_tuned", tuning)
    return physics


@pytest.mark.parametrize("exists", [False, True])
def test_adapt_that_is_killed_while_it_saves_leaves_no_model(cli, refusal, tuned, monkeypatch, exists):
    def killed(self, folder):
        shutil.copytree("home", "killed")  # what a kill would leave, as no clean-up has run
        raise KeyboardInterrupt

    Path("home/out" if exists else "home").mkdir(parents=True)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Physics, "save", killed)
        cli("adapt", "shots", "--out", "home/out")
    assert Path("killed/out").exists() == exists
    assert "killed/out" in refusal("ask", "example", "Why?", "--model", "killed/out")
    cli("adapt", "shots", "--out", "killed/out")
    assert load_physics(Path("killed/out")).priors == tuned.priors
    assert [path.name for path in Path("killed").rglob(".*")] == []


def test_adapt_goes_on_once_a_full_disk_is_freed(cli, refusal, tuned, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as disk:
        disk.setattr(Physics, "save", full)
        assert "out: cannot be written: No space left on device" in refusal("adapt", "shots", "--out", "out")
    cli("adapt", "shots", "--out", "out")
    assert Model("out").route == "query"
    assert "would be replaced" in refusal("adapt", "shots", "--out", "out")
