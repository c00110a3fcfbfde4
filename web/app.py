"""The page's addresses. Those that change a workspace answer with its new state."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from pydantic import NonNegativeInt
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from physicsformer.core.errors import UserError
from physicsformer.data.limits import MAX_TEXT
from physicsformer.web import downloads, uploads, views
from physicsformer.web.guard import GUARDS
from physicsformer.web.host import EXAMPLES, SCHEMAS, Host
from physicsformer.web.source import Source
from physicsformer.web.workspace import Workspace

Endpoint = Callable[[Request], Awaitable[Response]]


def build_app(host: Host) -> Starlette:
    def find(request: Request) -> Workspace:
        if (workspace := host.find(request.path_params["workspace"])) is None:
            raise HTTPException(404)
        return workspace

    def changing(change: Callable[[Workspace, Request], Awaitable[None]]) -> Endpoint:
        async def endpoint(request: Request) -> Response:
            await change(workspace := find(request), request)
            host.suggest(workspace.fit)
            return JSONResponse(views.state(workspace))

        return endpoint

    def fetching(fetch: Callable[..., Response]) -> Endpoint:
        async def endpoint(request: Request) -> Response:
            named = {name: value for name, value in request.path_params.items() if name != "workspace"}
            return await run_in_threadpool(fetch, find(request), **named)

        return endpoint

    async def create(request: Request) -> Response:
        folder, example = host.new_folder(), (EXAMPLES | SCHEMAS).get(request.query_params.get("example", ""))
        workspace = host.add(folder, example or Source(await uploads.receive(request, folder)))
        if workspace.source.is_film:
            await run_in_threadpool(workspace.look_at_film)
        if example:
            workspace.open()
        return JSONResponse(views.state(workspace))

    async def remove(request: Request) -> Response:
        host.remove(find(request))
        return JSONResponse(None)

    site = {
        "examples": list(EXAMPLES),
        "schemas": list(SCHEMAS),
        "most_bytes": uploads.MOST_BYTES,
        "most_letters": MAX_TEXT,
    }
    of_workspace = [
        Route("/state", changing(_leave_as_it_is)),
        Route("/marks", changing(_mark), methods=["PUT"]),
        Route("/options", changing(_set_options), methods=["PUT"]),
        Route("/scene-file", changing(_set_scene_file), methods=["PUT", "DELETE"]),
        Route("/open", changing(_open), methods=["POST"]),
        Route("/stop", changing(_stop), methods=["POST"]),
        Route("/ask", changing(_ask), methods=["POST"]),
        Route("/frames/{frame:int}", fetching(downloads.frame)),
        Route("/pictures/{kind}-{number:int}.{suffix}", fetching(downloads.picture)),
        Route("/tracks.json", fetching(downloads.drawn_tracks)),
        Route("/tracks.csv", fetching(downloads.tracks)),
        Route("/scene.yaml", fetching(downloads.scene_file)),
        Route("/answers.json", fetching(downloads.answers)),
    ]
    routes = [
        Route("/site", lambda _: JSONResponse(site)),
        Route("/workspaces", create, methods=["POST"]),
        Route("/workspaces/{workspace}", remove, methods=["DELETE"]),
        Mount("/workspaces/{workspace}", routes=of_workspace),
        Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
    ]
    return Starlette(routes=routes, middleware=GUARDS, exception_handlers={UserError: _refuse})


async def _leave_as_it_is(workspace: Workspace, request: Request) -> None:
    pass


async def _mark(workspace: Workspace, request: Request) -> None:
    workspace.mark(await uploads.content(request, dict[str, Any]))


async def _set_options(workspace: Workspace, request: Request) -> None:
    workspace.set_options(await uploads.content(request, dict[str, str]))


async def _set_scene_file(workspace: Workspace, request: Request) -> None:
    path = await uploads.receive(request, workspace.folder) if request.method == "PUT" else None
    await run_in_threadpool(workspace.set_scene_file, path)


async def _open(workspace: Workspace, request: Request) -> None:
    workspace.open()


async def _stop(workspace: Workspace, request: Request) -> None:
    workspace.stop()


async def _ask(workspace: Workspace, request: Request) -> None:
    workspace.ask(*await uploads.content(request, tuple[str, NonNegativeInt | None]))


def _refuse(request: Request, error: Exception) -> Response:
    return PlainTextResponse(str(error), 400)
