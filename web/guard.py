"""Keeping other sites out. Any page in the user's browser can send requests to 127.0.0.1."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

ADDRESS = "127.0.0.1"
HEADERS = {
    "content-security-policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
}


class SameOrigin:
    """Refuses a request that another site's page sent, and forbids our own page to fetch from anywhere else."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            for name, value in HEADERS.items() if message["type"] == "http.response.start" else ():
                MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        headers = Headers(raw=scope.get("headers", []))
        is_own = headers.get("origin") in (None, f"http://{headers.get('host')}")
        app = self.app if is_own else PlainTextResponse("This page answers no other site.", 403)
        await app(scope, receive, send_with_headers)


# The first stops a foreign name that was made to resolve to this machine. Any port may be forwarded to ours.
GUARDS = [Middleware(TrustedHostMiddleware, allowed_hosts=[ADDRESS, "localhost"]), Middleware(SameOrigin)]
