"""Serving the page to this machine alone. It asks nothing of the network, and reports to no one."""

import socket
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import uvicorn

from physicsformer.core.errors import UserError
from physicsformer.pipeline.api import Model
from physicsformer.web.app import build_app
from physicsformer.web.guard import ADDRESS
from physicsformer.web.host import Host

USUAL_PORTS = range(7860, 7960)


def run_server(model: Model, port: int | None, announce: Callable[[str], None]) -> None:
    """Until it is interrupted. Uploads lie in a private folder, which goes when the server does."""
    with (
        _listen(port) as listener,
        TemporaryDirectory(prefix="physicsformer-", ignore_cleanup_errors=True) as uploads,
        closing(Host(model, Path(uploads))) as host,
        suppress(KeyboardInterrupt),
    ):
        config = uvicorn.Config(build_app(host), log_level="warning", ws="none", timeout_graceful_shutdown=2)
        announce(f"http://{ADDRESS}:{listener.getsockname()[1]}/")
        uvicorn.Server(config).run([listener])


def _listen(port: int | None) -> socket.socket:
    for each in [port] if port else USUAL_PORTS:
        with suppress(OSError):
            return socket.create_server((ADDRESS, each))
    raise UserError(f"port {port or USUAL_PORTS[0]} of {ADDRESS} is not free; choose another with --port")
