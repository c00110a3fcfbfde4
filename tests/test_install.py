"""The package works installed, away from the checkout, beside a user's own `data.py` and `eval.py`."""

import json
import re
import shlex
import subprocess
import sys

import pytest
from conftest import ROOT


@pytest.mark.verify
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_fresh_install(source, tmp_path, tracks_folder):
    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-2000:]
        return done.stdout

    for name in ("data.py", "eval.py"):
        (tmp_path / name).write_text("raise SystemExit('the wrong module was imported')")
    target = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run("git", "clone", ROOT, "clone")
        run(sys.executable, "-m", "build", "--wheel", "--outdir", "dist", "clone")
        [target] = (tmp_path / "dist").glob("*.whl")
    run(sys.executable, "-m", "venv", "env")
    run("env/bin/pip", "install", "--quiet", "--no-compile", "--constraint", ROOT / "constraints.txt", target)

    command, answer = re.search(r"\$ physicsformer (ask .*)\n(\w+)", (ROOT / "README.md").read_text()).groups()
    assert run("env/bin/physicsformer", *shlex.split(command)).startswith(answer)
    run("env/bin/python", "-m", "physicsformer.cli", "predict", tracks_folder, "--out", "out.json")
    assert len(json.loads((tmp_path / "out.json").read_text())) == 5
    assert "Data: simulated" in run("env/bin/python", "-m", "physicsformer.cli", "run", "--preset", "smoke")
