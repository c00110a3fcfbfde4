"""No output has two writers, and no folder is ever half written."""

import errno
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from physicsformer.core.errors import UserError
from physicsformer.core.files import write_text
from physicsformer.core.outputs import is_unfinished, only_writer, whole_folder

HOLDING = """
import pathlib, time
from physicsformer.core.files import atomic
from physicsformer.core.outputs import only_writer
with only_writer(out := pathlib.Path("out.json")), atomic(out) as scratch:
    scratch.write_text("half")
    print(flush=True)
    time.sleep(600)
"""


def contents(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_a_second_writer_is_refused_until_the_first_is_killed_and_nothing_is_left_behind(tmp_path):
    with subprocess.Popen([sys.executable, "-c", HOLDING], cwd=tmp_path, stdout=subprocess.PIPE) as first:
        try:
            first.stdout.readline()
            with pytest.raises(UserError, match="another process is writing"), only_writer(tmp_path / "out.json"):
                pass
        finally:
            first.send_signal(signal.SIGKILL)
    with only_writer(tmp_path / "out.json"), only_writer(tmp_path / "other.json"):
        pass
    assert contents(tmp_path) == {}


def test_a_folder_has_one_writer_by_any_name_and_before_it_exists(tmp_path):
    (tmp_path / "link").symlink_to("run")
    with only_writer(tmp_path / "run"):
        (tmp_path / "run").mkdir()
        for name in ("run", "link", "run/../run"):
            with pytest.raises(UserError, match="another process"), only_writer(tmp_path / name):
                pass


def write_model(folder, text):
    with whole_folder(folder, "config", stale=["reader"]) as scratch:
        for name in ("config", "card", "weights"):
            write_text(scratch / name, text)


@pytest.mark.parametrize("before", [None, {"config": "old", "weights": "old", "reader": "old", "notes": "mine"}])
def test_a_full_disk_changes_nothing_and_a_second_try_goes_through(tmp_path, monkeypatch, before):
    def full_at_the_weights(path, text, write=Path.write_text, **options):
        write(path, text[:1], **options)
        if "weights" in path.name:
            raise OSError(errno.ENOSPC, "No space left on device")

    for name, text in (before or {}).items():
        write_text(tmp_path / "model" / name, text)
    with monkeypatch.context() as disk:
        disk.setattr(Path, "write_text", full_at_the_weights)
        with pytest.raises(UserError, match=r"model: cannot be written: No space left on device$"):
            write_model(tmp_path / "model", "new")
    assert contents(tmp_path) == {f"model/{name}": text for name, text in (before or {}).items()}
    assert (tmp_path / "model").exists() == bool(before)

    write_model(tmp_path / "model", "new")
    kept = {"notes": "mine"} if before else {}
    assert contents(tmp_path / "model") == dict.fromkeys(("config", "card", "weights"), "new") | kept


@pytest.mark.parametrize("moved", range(3))
def test_a_folder_that_is_stopped_halfway_through_its_replacement_is_not_taken_for_whole(tmp_path, monkeypatch, moved):
    def stopping(path, target, move=Path.replace, done=[]):  # noqa: B006
        if target.parent == tmp_path:
            if len(done) == moved:
                raise KeyboardInterrupt
            done.append(target)
        return move(path, target)

    write_model(tmp_path, "old")
    with monkeypatch.context() as system:
        system.setattr(Path, "replace", stopping)
        with pytest.raises(KeyboardInterrupt):
            write_model(tmp_path, "new")
    assert (is_unfinished(tmp_path), (tmp_path / "config").exists()) == (True, False)
    write_model(tmp_path, "new")
    assert contents(tmp_path) == dict.fromkeys(("config", "card", "weights"), "new")
