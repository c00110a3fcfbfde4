"""Which of the files that we know lie in a DATA folder, at any depth, zipped or not."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from physicsformer.core.errors import UserError
from physicsformer.core.files import looking_at
from physicsformer.data.clevrer.archive import Member, members

QUESTION_FILES = ("questions.json", "train.json", "validation.json", "test.json")
TRACK_FILES = ("tracks.csv", "tracks.csv.gz", "tracks.parquet")
ANNOTATION, ANNOTATION_ZIP = re.compile(r"annotation_(\d{1,9})\.json"), re.compile(r"annotation.*\.zip")
MASKS, MASKS_ZIP = re.compile(r"(?:sim|proposal)_(\d{1,9})\.json"), re.compile(r"(?:derender|.*proposals).*\.zip")

Copies = dict[int, list[Path | Member]]  # the files that have each scene's number, the unzipped ones first


@dataclass(frozen=True)
class Listing:
    """A zip is opened only when what it holds is wanted."""

    files: list[Path]

    @classmethod
    def of(cls, folder: Path) -> "Listing":
        """Links are followed, but no folder is entered twice. One that may not be entered is passed over."""
        with looking_at(folder):
            if not folder.is_dir():
                cause = "a file, not a folder" if folder.exists() else "no such folder"
                raise UserError(f"{folder}: {cause}; DATA holds CLEVRER's files, or tracks.csv beside questions.json")
            next(folder.iterdir(), None)
        files, entered = [], set()
        for root, folders, names in os.walk(folder, followlinks=True):
            is_new = (real := os.path.realpath(root)) not in entered
            entered.add(real)
            folders[:] = sorted(folders) if is_new else []
            files += [Path(root, name) for name in names if is_new]
        return cls(sorted(files))

    def named(self, names: tuple[str, ...]) -> list[Path]:
        return [path for path in self.files if path.name.lower() in names]

    def like(self, *forms: re.Pattern[str]) -> list[Path]:
        return [path for path in self.files if any(form.fullmatch(path.name.lower()) for form in forms)]

    @cached_property
    def annotations(self) -> Copies:
        return self._numbered(ANNOTATION, ANNOTATION_ZIP)

    @cached_property
    def masks(self) -> Copies:
        return self._numbered(MASKS, MASKS_ZIP)

    @property
    def is_clevr(self) -> bool:
        return any(path.name.startswith("CLEVR_") for path in self.files)

    def _numbered(self, form: re.Pattern[str], archive: re.Pattern[str]) -> Copies:
        copies: Copies = defaultdict(list)
        files: list[Path | Member] = [*self.files, *(each for path in self.like(archive) for each in members(path))]
        for file in files:
            if match := form.fullmatch(file.name.lower()):
                copies[int(match[1])].append(file)
        return dict(copies)
