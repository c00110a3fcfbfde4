"""The first promise: the programs that a release's docs show still run. They are read from git."""

import re
import shlex
from pathlib import Path

import pytest
import typer

from physicsformer.cli.app import app
from physicsformer.data.schemas.catalog import by_name
from physicsformer.pipeline.train.run_config import resolve
from tests.released.conftest import RELEASES, git

each_release = pytest.mark.parametrize("release", RELEASES)
VERDICTS = ("yes", "no", "correct", "wrong")


def blocks(release, language):
    pages = git("ls-tree", "-r", "--name-only", release, "README.md", "docs").decode().split()
    text = git("show", *(f"{release}:{page}" for page in pages if page.endswith(".md"))).decode()
    return [block.replace("\\\n", "") for block in re.findall(rf"```{language}\n(.*?)```", text, re.S)]


@each_release
def test_its_shell_commands_are_still_understood(release):
    """Those in square brackets are a synopsis, whose flags `test_surface.py` checks."""
    lines = [line for block in blocks(release, "sh") for line in block.splitlines() if "[" not in line]
    commands = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("physicsformer ")]
    assert len(commands) > 10
    for name, *arguments in commands:
        typer.main.get_command(app).commands[name].make_context(name, arguments)


@each_release
def test_the_config_keys_that_it_sets_are_still_there(release):
    lines = [line for block in blocks(release, "sh") for line in block.splitlines() if "physlang" not in line]
    settings = re.findall(r"--set ([\w.]+=[\w.-]+)", "\n".join(lines))
    assert len(settings) > 1
    resolve("base", Path("nowhere"), settings=settings)


@pytest.mark.verify
@each_release
def test_its_python_examples_run(release, tracks_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tracks_folder.rename("my-data")
    names = {}
    for example in blocks(release, "python"):
        exec(example, names)
        if "SCHEMAS" in example:
            Path("my_schemas.py").write_text(example)
    assert "rain" in by_name("my_schemas.py")
    assert Path("my-results/results.json").exists()


@pytest.mark.verify
@each_release
def test_its_sessions_reach_the_same_verdicts_and_its_pictures_are_drawn(release, cli):
    def verdicts(printed):
        return [word for line in printed.splitlines() if (word := line.split(" ")[0].lower()) in VERDICTS]

    sessions = [part.split("\n", 1) for block in blocks(release, "console") for part in block.split("$ ")[1:]]
    assert len(sessions) >= 4
    for command, printed in sessions:
        assert verdicts(cli(*shlex.split(command)[1:])) == verdicts(printed), command
    for line in (line for block in blocks(release, "sh") for line in block.splitlines()):
        if line.startswith("physicsformer show example"):
            cli(*(arguments := shlex.split(line, comments=True)[1:]))
            assert Path(arguments[arguments.index("--out") + 1]).stat().st_size > 1000
