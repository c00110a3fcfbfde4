import os
import shutil
import socket
import subprocess
from contextlib import closing

import pytest

from tests.conftest import COMMAND

PATIENCE_MS = int(os.environ.get("PAGE_MS", 180_000))  # the engine may have to be compiled first
DESKTOP = {"width": 1280, "height": 900}


@pytest.fixture
def address(tmp_path):
    """Of `serve`, behind a proxy that never answers. Once it has stopped, it must have left no upload or traceback."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (scratch := tmp_path / "scratch").mkdir()
    with closing(socket.create_server(("127.0.0.1", 0))) as proxy, (tmp_path / "log").open("w") as log:
        proxies = dict.fromkeys(["HTTP_PROXY", "http_proxy"], f"http://127.0.0.1:{proxy.getsockname()[1]}")
        environment = os.environ | proxies | {"NO_PROXY": "", "no_proxy": "", "TMPDIR": str(scratch)}
        command = [*COMMAND, "serve", "--port", str(port)]
        server = subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, stderr=log)
        try:
            assert f"http://127.0.0.1:{port}/" in server.stdout.readline().decode(), (tmp_path / "log").read_text()
            yield f"http://127.0.0.1:{port}/"
        finally:
            server.terminate()
            server.communicate(timeout=120)
    assert not list(scratch.glob("physicsformer-*"))
    assert "Traceback" not in (tmp_path / "log").read_text()


@pytest.fixture
def page():
    """A tab in Chromium. It must have met no fault of a script, and have fetched from one origin alone."""
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("the page's test needs Chromium on the PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        page, faults, origins = browser.new_page(viewport=DESKTOP, reduced_motion="reduce"), [], set()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda request: origins.add(request.url.split("/")[2]))
        yield page
    assert (faults, len(origins)) == ([], 1)
