"""`physicsformer serve`, driven in Chromium."""

import io
import os
import shutil
import socket
import subprocess
import sys
from base64 import b64decode

import numpy as np
import pytest
import requests
from PIL import Image

from tests.conftest import ROOT

POOL = ROOT / "data" / "examples" / "pool"
ODD_NAME = "<b>${1+1}{{2}}</b>"
PATIENCE_MS = 120_000


def test_without_the_extra_serve_says_what_to_install(refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "gradio", None)
    assert "needs Gradio" in refusal("serve")


@pytest.fixture
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("the page's test needs Chromium on the PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def address(tmp_path):
    """Once the server has stopped, it must have left no upload and no traceback."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (scratch := tmp_path / "scratch").mkdir()
    command = [sys.executable, "-m", "physicsformer.cli", "serve", "--port", str(port)]
    with (tmp_path / "log").open("w") as log:
        server = subprocess.Popen(
            command, cwd=tmp_path, env=os.environ | {"TMPDIR": str(scratch)}, stdout=subprocess.PIPE, stderr=log
        )
    try:
        assert f"http://127.0.0.1:{port}/" in server.stdout.readline().decode(), (tmp_path / "log").read_text()
        yield f"http://127.0.0.1:{port}/"
    finally:
        server.terminate()
        server.communicate(timeout=60)
    assert not list(scratch.rglob("*.csv"))
    assert "Traceback" not in (tmp_path / "log").read_text()


def upload(page, field, name, content):
    for clear in page.locator(field).get_by_label("Clear").all()[:1]:
        clear.click()
    page.locator(f"{field} input[type=file]").set_input_files({"name": name, "mimeType": "text/csv", "buffer": content})


def ask(page, question):
    page.locator("#question input").fill(question)
    page.get_by_role("button", name="Ask", exact=True).click()


def red_pixels(image):
    return (np.abs(np.asarray(image.convert("RGB"), int) - [0xD6, 0x27, 0x28]).sum(axis=-1) < 40).sum()


@pytest.mark.verify
def test_a_visit(browser, address, tmp_path):
    from playwright.sync_api import expect

    fetched = []

    def visitor(width):
        page = browser.new_page(viewport={"width": width, "height": 800})
        page.set_default_timeout(PATIENCE_MS)
        page.on("request", lambda request: fetched.append(request.url))
        page.emulate_media(reduced_motion="reduce")  # playing films would slow the test
        page.goto(address)
        expect(page.get_by_alt_text("Observed", exact=True)).to_be_visible()
        expect(page.locator("#physics")).to_contain_text("mass of yellow ball")
        return page

    page = visitor(1366)
    page.get_by_text("Your own scene").click()

    # Bad files
    upload(page, "#tracks", "huge.csv", b"0" * (21 << 20))
    expect(page.get_by_text("exceed the maximum allowed size")).to_be_visible()
    upload(page, "#tracks", "bad.csv", b"time,object,x\n0,ball,1\n")
    expect(page.locator("#tracks").get_by_label("Clear")).to_be_visible()
    page.get_by_role("button", name="Open", exact=True).click()
    expect(page.locator(".problem")).to_contain_text("bad.csv")
    assert page.locator(".problem").inner_text().startswith("bad.csv")

    # An upload, whose names stay text
    for field, name in (("#tracks", "tracks.csv"), ("#scene-file", "scenes.yaml")):
        text = (POOL / name).read_text().replace("yellow ball", f'"{ODD_NAME}"').replace("eight ball", "marble")
        upload(page, field, name, text.encode())
        expect(page.locator(field)).to_contain_text(name.split(".")[0])
        expect(page.locator(field).get_by_label("Clear")).to_be_visible()
    page.get_by_role("button", name="Open", exact=True).click()
    expect(page.locator("#physics")).to_contain_text(f"mass of {ODD_NAME}")
    [stored] = (tmp_path / "scratch").rglob("tracks.csv")
    assert requests.get(f"{address}gradio_api/file={stored}", timeout=60).status_code == 403

    # A counterfactual, and its picture
    ask(page, "Would the marble go into the top pocket without the red ball?")
    expect(page.locator(".answer .text")).to_contain_text("Yes")
    expect(page.locator(".answer .reading")).to_contain_text("without the red ball")
    source = page.get_by_alt_text("Without the red ball, playing").get_attribute("src")
    film = Image.open(io.BytesIO(b64decode(source.partition(",")[2])))
    film.seek(30)
    real, imagined = (film.crop((x, 0, x + film.width // 2, film.height)) for x in (0, film.width // 2))
    assert red_pixels(real) > 4 * red_pixels(imagined)
    left, right = (world.bounding_box() for world in page.locator(".world").all())
    assert left["y"] == right["y"]

    # A second visitor, on a phone, has the example still: a refusal, and a suggested plan
    phone = visitor(390)
    ask(phone, "Did the cue ball hit the marble?")
    expect(phone.locator(".problem")).to_contain_text("marble")
    phone.get_by_role("button", name="How should I hit").click()
    expect(phone.get_by_alt_text("Push the cue ball", exact=True)).to_be_visible()
    upper, lower = (world.bounding_box() for world in phone.locator(".world").all())
    assert upper["x"] == lower["x"]
    assert phone.evaluate("document.documentElement.scrollWidth") <= 390

    assert [url for url in fetched if not url.startswith((address, "data:", "blob:"))] == []
