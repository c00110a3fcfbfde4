"""Fetching CLEVRER's official files. A file gets its name only once it is whole."""

import json
import logging
import zipfile
import zlib
from http import HTTPStatus
from pathlib import Path

import requests

from physicsformer.core.errors import UserError, first_line
from physicsformer.core.outputs import only_writer
from physicsformer.core.progress import progress

log = logging.getLogger(__name__)

OFFICIAL_URL = "http://data.csail.mit.edu/clevrer/"
TIMEOUT = 60
CHUNK = 2**16


def download(folder: Path, url: str = OFFICIAL_URL, train: bool = False, masks: bool = False) -> None:
    """The validation files, which are all that the paper uses; with `train`, the training files too.

    With `masks`, the detector's masks of every scene take the annotations' place, and the test questions come too.
    """
    names = []
    for part in ("validation", "train") if train else ("validation",):
        names += [f"questions/{part}.json", *[f"annotations/{part}/annotation_{part}.zip"] * (not masks)]
    with only_writer(folder):
        for name in names + ["questions/test.json", "derender_proposals.zip"] * masks:
            if not (folder / name).exists():
                _fetch(f"{url.rstrip('/')}/{name}", folder / name)
            log.info("%s is there", folder / name)


def _fetch(url: str, path: Path) -> None:
    partial = path.with_name(f"{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        have = partial.stat().st_size if partial.exists() else 0
        headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
        with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT) as reply:
            if reply.status_code != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:  # which says that we have it all
                reply.raise_for_status()
                _receive(reply, partial, have if reply.status_code == HTTPStatus.PARTIAL_CONTENT else 0)
    except requests.HTTPError as error:
        raise UserError(f"{url}: the server says {reply.status_code} {reply.reason}; --url names a mirror") from error
    except requests.RequestException as error:
        raise UserError(f"{url}: no whole answer ({type(error).__name__}); run the command again to go on") from error
    except OSError as error:
        raise UserError(f"{partial}: cannot be written: {error.strerror}") from error
    if fault := _fault(partial, path.suffix):
        partial.unlink()
        raise UserError(f"{url}: what arrived is not a whole {path.suffix} file ({fault}); run the command again")
    partial.replace(path)


def _receive(reply: requests.Response, partial: Path, have: int) -> None:
    total = have + int(reply.headers.get("Content-Length", 0))
    bar = progress(None, partial.stem, initial=have, total=total, unit="B", unit_scale=True)
    with partial.open("ab" if have else "wb") as file, bar:
        for chunk in reply.iter_content(CHUNK):
            bar.update(file.write(chunk))


def _fault(path: Path, suffix: str) -> str | None:
    try:
        if suffix == ".json":
            json.loads(path.read_bytes())
            return None
        with zipfile.ZipFile(path) as archive:
            return (damaged := archive.testzip()) and f"{damaged} is damaged"
    except (ValueError, RecursionError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        return first_line(error)
