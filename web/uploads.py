"""What the page sends: a file as a request's whole body, or a little JSON."""

import shutil
from pathlib import Path, PureWindowsPath
from tempfile import mkdtemp
from typing import TypeVar

from starlette.requests import ClientDisconnect, Request

from physicsformer.core.errors import UserError, printable
from physicsformer.core.files import parse_json, validate
from physicsformer.video.film import MAX_VIDEO_BYTES

T = TypeVar("T")

MOST_BYTES = MAX_VIDEO_BYTES  # a film's limit is the highest, and each reader applies its own


async def receive(request: Request, parent: Path) -> Path:
    """Under its own name, in a folder of its own. Of one that is too large, the page sends only the size."""
    name = printable(PureWindowsPath(request.query_params.get("name", "")).name)
    size = validate(name, request.query_params.get("size"), int, at="size")
    if size > MOST_BYTES:
        raise UserError(f"{name}: the file is over the limit of {MOST_BYTES >> 20} MiB")
    folder = Path(mkdtemp(dir=parent))
    try:
        with (folder / name).open("wb") as file:
            async for chunk in request.stream():
                if file.write(chunk) and file.tell() > size:
                    break
            if file.tell() != size:
                raise ClientDisconnect
    except (OSError, ClientDisconnect) as error:
        shutil.rmtree(folder, ignore_errors=True)
        cause = error.strerror if isinstance(error, OSError) else "it did not arrive whole"
        raise UserError(f"{name}: cannot be stored: {cause}") from error
    return folder / name


async def content(request: Request, shape: type[T]) -> T:
    return validate("the request", parse_json(Path("the request"), await request.body()), shape)
