"""A submission, written scene by scene. Memory does not grow with the scenes, and a killed run goes on where it was."""

import hashlib
import json
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from physicsformer.adapter.folders import WEIGHTS
from physicsformer.core.errors import UserError
from physicsformer.core.files import Format, atomic, writing
from physicsformer.data.readers import listing
from physicsformer.data.readers.folder import SCENE_FILES
from physicsformer.eval.results import JudgedScene
from physicsformer.training.distributed import from_all, is_main, on_main

log = logging.getLogger(__name__)

JOURNAL = Format("physicsformer-partial-predictions", 2)  # version 1 has no units or intervals


def require_harmless(out: Path, data: Path, inputs: Sequence[Path], model: Path) -> None:
    target = out.resolve()
    if out.exists() and any(out.samefile(file) for file in inputs):
        raise UserError(f"{out}: one of the input files, which the predictions would replace")
    if out.parent.resolve().is_relative_to(data.resolve()) and _is_data(out.name.lower()):
        raise UserError(f"{out}: the next run would read a file of this name as part of {data}; choose another")
    own = any(target == file.resolve() for file in model.iterdir())  # the Hub's cache holds links
    if own or (target.parent / WEIGHTS).exists() or target.suffix == ".safetensors" or target.name == "run.json":
        raise UserError(f"{out}: the predictions could replace a file of a saved model or a run; write them elsewhere")


def _is_data(name: str) -> bool:
    forms = listing.ANNOTATION, listing.ANNOTATION_ZIP, listing.MASKS, listing.MASKS_ZIP
    return name in (*listing.QUESTION_FILES, *listing.TRACK_FILES, *SCENE_FILES) or any(
        f.fullmatch(name) for f in forms
    )


def fingerprint(files: Iterable[Path], *settings: object) -> str:
    """Of all that the answers depend on."""
    stamps = [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in sorted(files)]
    return hashlib.sha256(repr((stamps, settings)).encode()).hexdigest()


def write_predictions(out: Path, key: str, answer_from: Callable[[int], Iterable[JudgedScene]]) -> None:
    """`answer_from(k)` gives the scenes after the first k. They gather in a journal beside `out`, a line each.

    The caller is the only writer of `out`.
    """
    journal = out.with_name(f".{out.name}.partial")
    with writing(out):
        done = from_all(_reopen(journal, key) if is_main() else 0)[0]
        if done:
            log.info("Going on after the %d scenes that were answered before", done)
        for scene in answer_from(done):
            if is_main():
                with journal.open("a") as file:
                    file.write(json.dumps(scene.submission(), allow_nan=False) + "\n")
    on_main(lambda: _finish(journal, key, out))


def _reopen(journal: Path, key: str) -> int:
    """Keep the whole lines of a journal of this very job, and count them."""
    kept = 0
    with atomic(journal) as scratch, scratch.open("w") as file:
        file.write(_header(key, JOURNAL.version))
        for line in _entries(journal, key):
            file.write(line)
            kept += 1
    return kept


def _header(key: str, version: int) -> str:
    return json.dumps(Format(JOURNAL.name, version).stamp({"of": key})) + "\n"


def _entries(journal: Path, key: str) -> Iterator[str]:
    if journal.exists():
        with journal.open(errors="replace") as file:
            if file.readline() in (_header(key, version) for version in range(1, JOURNAL.version + 1)):
                yield from (line for line in file if line.endswith("\n"))


def _finish(journal: Path, key: str, out: Path) -> None:
    with atomic(out) as scratch, scratch.open("w") as file:
        file.write("[")
        for k, line in enumerate(_entries(journal, key)):
            file.write(f"{',' * (k > 0)}\n{line.rstrip()}")
        file.write("\n]\n")
    journal.unlink()
