"""A zip's members, read in place."""

import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from physicsformer.core.errors import UserError, first_line
from physicsformer.core.files import require_small


@dataclass(frozen=True)
class Member:
    archive: zipfile.ZipFile
    info: zipfile.ZipInfo

    def __str__(self) -> str:
        return f"{self.archive.filename}/{self.info.filename}"

    @property
    def name(self) -> str:
        return PurePosixPath(self.info.filename).name

    def read_bytes(self) -> bytes:
        require_small(self, self.info.file_size)
        try:
            return self.archive.read(self.info)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise UserError(f"{self}: cannot be unzipped ({first_line(error)}); download it again") from error


def members(path: Path) -> list[Member]:
    try:
        archive = zipfile.ZipFile(path)
    except (OSError, zipfile.BadZipFile) as error:
        raise UserError(
            f"{path}: not a whole zip file ({first_line(error)}); delete it, or download it again"
        ) from error
    return [Member(archive, info) for info in archive.infolist()]
