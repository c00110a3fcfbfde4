"""The package works installed, away from the checkout, beside a user's own `data.py` and `eval.py`."""

import configparser
import json
import re
import shlex
import subprocess
import sys

import pytest

from tests.conftest import ROOT


@pytest.mark.verify
def test_a_fresh_install_from_a_wheel_and_from_git(tmp_path, tracks_folder):
    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-2000:]
        return done.stdout

    def installed():
        [package] = tmp_path.glob("env/lib/*/site-packages/physicsformer")
        files = [*package.rglob("*.*"), *package.parent.glob("physicsformer-*/METADATA")]
        return {file: file.read_bytes() for file in files}

    for name in ("data.py", "eval.py"):
        (tmp_path / name).write_text("raise SystemExit('the wrong module was imported')")
    run("git", "clone", ROOT, "clone")
    run(sys.executable, "-m", "build", "--wheel", "--outdir", "dist", "clone")
    run(sys.executable, "-m", "venv", "env")
    install = "env/bin/pip", "install", "--quiet", "--no-compile", "--constraint", ROOT / "constraints.txt"
    run(*install, f"git+{(tmp_path / 'clone').as_uri()}")
    from_git = installed()
    run(*install, "--force-reinstall", "--no-deps", *(tmp_path / "dist").glob("*.whl"))
    assert len(from_git) > 100
    assert installed() == from_git  # so what holds of one holds of both

    command, answer = re.search(r"\$ physicsformer (ask .*)\n(\w+)", (ROOT / "README.md").read_text()).groups()
    assert run("env/bin/physicsformer", *shlex.split(command)).startswith(answer)
    run("env/bin/python", "-m", "physicsformer.cli", "predict", tracks_folder, "--out", "out.json")
    assert len(json.loads((tmp_path / "out.json").read_text())) == 5
    assert "Data: simulated" in run("env/bin/python", "-m", "physicsformer.cli", "run", "--preset", "smoke")


@pytest.mark.verify
def test_the_extras_resolve_together_with_the_versions_that_we_test(tmp_path):
    (setup := configparser.ConfigParser()).read(ROOT / "setup.cfg")
    extras = ",".join(setup["options.extras_require"])
    command = [sys.executable, "-m", "pip", "install", "--dry-run", "--constraint", ROOT / "constraints.txt"]
    done = subprocess.run([*command, f"{ROOT}[{extras}]"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    assert "ovphysx" in done.stdout
