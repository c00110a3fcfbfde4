"""Serving the page to this machine alone. It asks nothing of the network, and reports to no one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import gradio as gr
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.responses import Response
from starlette.routing import Route

from physicsformer.core.errors import UserError
from physicsformer.pipeline.api import Model
from physicsformer.web.page import FIRST_EXAMPLE, MAX_UPLOAD_MB, build_page
from physicsformer.web.visits import Host

ADDRESS = "127.0.0.1"
MOST_VISITORS = 50  # whose scenes are kept
LOCAL_NAMES_ONLY = Middleware(TrustedHostMiddleware, allowed_hosts=[ADDRESS, "localhost"])
# Gradio would serve any upload to anyone, and its `blocked_paths` would hide them from the page's own code too.
NO_FILES = Route("/gradio_api/file{rest:path}", Response(status_code=403))
THEME = gr.themes.Base(
    primary_hue="teal",
    neutral_hue="slate",
    radius_size="lg",
    font=["system-ui", "sans-serif"],
    font_mono=["ui-monospace", "monospace"],
).set(button_primary_background_fill="*primary_700", button_primary_background_fill_hover="*primary_800")


@contextmanager
def serving(model: Model, port: int | None) -> Iterator[str]:
    """Yields the page's address. Uploads lie in a private folder, which is not served, and goes when the page does."""
    with TemporaryDirectory(prefix="physicsformer-") as uploads:
        os.environ |= {"GRADIO_TEMP_DIR": uploads, "GRADIO_ANALYTICS_ENABLED": "False"}
        host = Host(model)
        list(host.example(FIRST_EXAMPLE))  # so that the first visitor does not wait
        page = build_page(host)
        try:
            _, address, _ = page.launch(
                server_name=ADDRESS,
                server_port=port,
                share=False,
                ssr_mode=False,
                mcp_server=False,
                enable_monitoring=False,
                run_history=False,
                app_kwargs={"middleware": [LOCAL_NAMES_ONLY], "routes": [NO_FILES]},
                max_file_size=f"{MAX_UPLOAD_MB}mb",
                state_session_capacity=MOST_VISITORS,
                theme=THEME,
                css_paths=Path(__file__).with_name("page.css"),
                footer_links=[],
                prevent_thread_lock=True,
                quiet=True,
            )
        except OSError as error:
            raise UserError(f"port {port or 7860} of {ADDRESS} is not free; choose another with --port") from error
        try:
            yield address
        finally:
            page.close(verbose=False)
