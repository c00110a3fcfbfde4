"""What all visitors share: the model, the one worker that uses it, the examples, and the folder of uploads."""

import logging
import secrets
import shutil
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from importlib import resources
from pathlib import Path

from physicsformer.core.errors import UserError
from physicsformer.data.schemas.catalog import curriculum
from physicsformer.pipeline.api import Model
from physicsformer.web.fit import Fit, fit_of
from physicsformer.web.source import Source
from physicsformer.web.workspace import Workspace

log = logging.getLogger(__name__)

MOST_WORKSPACES = 50  # the one that was used longest ago makes room
DATA = Path(str(resources.files("physicsformer.data")))


def _example(folder: str, name: str) -> Source:
    return Source(DATA / "examples" / folder / name, DATA / "examples" / folder / "scenes.yaml")


EXAMPLES = {
    "Pool": _example("pool", "tracks.csv"),
    "Ramp": _example("ramp", "tracks.csv"),
    "A film": _example("film", "shot.mp4"),
    "CLEVRER's table": Source(DATA / "example.csv"),
}
SCHEMAS = {schema.name: Source(Path(schema.name), is_schema=True) for schema in curriculum()}


class Host:
    def __init__(self, model: Model, uploads: Path) -> None:
        self._model, self._uploads = model, uploads
        self._worker = ThreadPoolExecutor(1, "model")
        self._workspaces = OrderedDict[str, Workspace]()
        self._examples = dict[Path, Fit]()
        first = next(iter(EXAMPLES.values()))
        self._suggesting = self._warming = self.submit(lambda: self.fit(first).suggest())

    @property
    def is_warm(self) -> bool:
        """Whether it has answered one question, which loads the reader and compiles the engine."""
        return self._warming.done()

    def submit(self, step: Callable[[], None]) -> Future[None]:
        future = self._worker.submit(step)
        future.add_done_callback(_log_failure)
        return future

    def fit(self, source: Source) -> Fit:
        """On the worker. An example is fitted once for everyone."""
        if source not in EXAMPLES.values():
            return fit_of(self._model, source.read())
        if source.path not in self._examples:
            self._examples[source.path] = fit_of(self._model, source.read())
        return self._examples[source.path]

    def suggest(self, fit: Fit | None) -> None:
        """Suggestions are found only while somebody looks at their scene."""
        if fit and fit.is_suggesting and self._suggesting.done():
            self._suggesting = self.submit(fit.suggest)

    def new_folder(self) -> Path:
        """Its name is its workspace's, and cannot be guessed."""
        (folder := self._uploads / secrets.token_urlsafe()).mkdir()
        return folder

    def add(self, folder: Path, source: Source) -> Workspace:
        self._workspaces[folder.name] = workspace = Workspace(self, folder, source)
        if len(self._workspaces) > MOST_WORKSPACES:
            self.remove(next(iter(self._workspaces.values())))
        return workspace

    def find(self, name: str) -> Workspace | None:
        with suppress(KeyError):
            self._workspaces.move_to_end(name)
        return self._workspaces.get(name)

    def remove(self, workspace: Workspace) -> None:
        workspace.stop()
        self._workspaces.pop(workspace.folder.name, None)
        shutil.rmtree(workspace.folder, ignore_errors=True)

    def close(self) -> None:
        self._worker.shutdown(wait=False, cancel_futures=True)
        for workspace in list(self._workspaces.values()):
            self.remove(workspace)


def _log_failure(future: Future[None]) -> None:
    if not future.cancelled() and (error := future.exception()) and not isinstance(error, UserError):
        log.error("A step of the page failed", exc_info=error)
