"""What keeps a command's output safe: it has one writer at a time, and a folder of files appears whole."""

import glob
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from physicsformer.core.errors import UserError
from physicsformer.core.files import writing

UNFINISHED = ".unfinished"  # stands in a folder while its files are being replaced


@contextmanager
def only_writer(path: Path) -> Iterator[None]:
    """Refuse at once if this file or folder, which need not exist yet, is being written. A kill frees it."""
    with ExitStack() as held:
        with writing(path):
            place = path.resolve()
            place.parent.mkdir(parents=True, exist_ok=True)
            # A folder's own lock is the one that counts where it is mounted under several parents.
            locks = [place / ".lock"] * place.is_dir()
            if not locks or (place.name and os.access(place.parent, os.W_OK)):
                locks.append(place.with_name(f".{place.name}.lock"))
            for lock in locks:
                try:
                    held.enter_context(FileLock(lock, blocking=False))
                except Timeout as error:
                    raise UserError(f"{path}: another process is writing here; wait for it, or name another") from error
                held.callback(_remove, lock)
            for left in place.parent.glob(f".{glob.escape(place.stem)}.[0-9]*.part{glob.escape(place.suffix)}"):
                _remove(left)  # by `atomic`, in a writer that was killed
        yield


def _remove(file: Path) -> None:
    with suppress(OSError):
        file.unlink()


@contextmanager
def whole_folder(folder: Path, mark: str, stale: Iterable[str] = ()) -> Iterator[Path]:
    """Yield an empty folder, whose files become those of `folder` if the block succeeds. Hold `only_writer` first.

    A new folder appears by one rename. One that exists keeps its other files, but for those named `stale`. Readers
    take the file `mark` to mean that it is whole, so that one goes first and comes back last.
    """
    place = folder.resolve()
    scratch = place / ".part" if place.exists() else place.with_name(f".{place.name}.part")
    try:
        with writing(folder):
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir(parents=True)
            yield scratch
            if place.exists():
                _replace_files(scratch, place, mark, stale)
            else:
                scratch.rename(place)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _replace_files(source: Path, folder: Path, mark: str, stale: Iterable[str]) -> None:
    (folder / UNFINISHED).touch()
    for name in (mark, *stale):
        (folder / name).unlink(missing_ok=True)
    for file in sorted(source.iterdir(), key=lambda file: file.name == mark):
        file.replace(folder / file.name)
    (folder / UNFINISHED).unlink()


def is_unfinished(folder: Path) -> bool:
    """Whether `whole_folder` was killed here. The files that it left are no one's, and may be replaced."""
    return (folder / UNFINISHED).exists()
