"""One file on the page, with all that belongs to it: its marks and options, its scene, and its questions.

Requests change the source and queue steps. The steps run on the host's worker, and the page polls for what they leave.
"""

from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from physicsformer.core.errors import UserError, first_line
from physicsformer.pipeline.films import find_moving
from physicsformer.query.explain.answer import Answer
from physicsformer.video.film import Film
from physicsformer.video.tracks import FilmTracks
from physicsformer.web.fit import Drawn, Fit
from physicsformer.web.source import OPTIONS, Marks, Source

if TYPE_CHECKING:
    from physicsformer.web.host import Host

NO_SCENE = "no scene is loaded. Put right what is listed beside the file, or choose an example"


class Work(NamedTuple):
    label: str
    share: float | None = None  # that is done, of work that can be stopped


@dataclass
class Exchange:
    """A question, and what has come of it so far."""

    question: str
    fit: Fit | None = None
    answer: Answer | None = None
    refusal: UserError | None = None
    picture: Drawn | None = None


class Workspace:
    def __init__(self, host: "Host", folder: Path, source: Source) -> None:
        self._host, self.folder, self.source = host, folder, source
        self.revision = 0  # goes up when the marks change by anything but the visitor's own edits
        self.opened = 0  # how many times
        self.film: Film | None = None
        self.tracks: FilmTracks | None = None
        self.fit: Fit | None = None
        self.problems: list[str] = []
        self.exchanges: list[Exchange] = []
        self._fitted: Source | None = None
        self._last: Future[None] | None = None
        self._doing: Work | None = None
        self._is_stopped = False

    @property
    def is_changed(self) -> bool:
        return self.source != self._fitted

    @property
    def work(self) -> Work | None:
        if self._last is None or self._last.done():
            return None
        return self._doing or Work("Waiting for the model" if self._host.is_warm else "Starting the model")

    def look_at_film(self) -> None:
        """It needs no model, so objects can be clicked while that starts."""
        try:
            self.film = Film.open(self.source.path)
        except UserError as error:
            self.problems = self.source.problems(error)

    def mark(self, marks: Marks) -> None:
        """An emptied list is no mark: `fixed: []` would take a table's cushions away."""
        self.source = replace(self.source, edited={key: value for key, value in marks.items() if value != []})

    def set_options(self, options: Mapping[str, str]) -> None:
        given = {name: text for name in OPTIONS if (text := options.get(name, "").strip())}
        self._revise(replace(self.source, options=given))

    def set_scene_file(self, path: Path | None) -> None:
        self._revise(replace(self.source, scene_file=path, edited=None))

    def open(self) -> None:
        self._is_stopped = False
        self._queue(self._open, self._refuse_source)

    def stop(self) -> None:
        self._is_stopped = True

    def ask(self, question: str, after: int | None) -> None:
        """It follows up the exchange numbered `after`; by default, the last one that has an answer."""
        earlier = self.exchanges[: None if after is None else after + 1]
        self.exchanges.append(exchange := Exchange(question))
        if self.is_changed:
            self.open()
        self._queue(lambda: self._answer(exchange, earlier), lambda error: setattr(exchange, "refusal", error))

    def _revise(self, source: Source) -> None:
        before, self.source = self.source, source
        self.revision += source.marks != before.marks

    def _queue(self, step: Callable[[], None], refuse: Callable[[UserError], None]) -> None:
        def run() -> None:
            try:
                step()
            except UserError as error:
                refuse(error)
            except Exception as error:
                refuse(UserError(f"PhysicsFormer failed on this ({first_line(error)}); its terminal has the details"))
                raise
            finally:
                self._doing = None

        self._last = self._host.submit(run)

    def _refuse_source(self, error: UserError) -> None:
        self.problems = self.source.problems(error)

    def _open(self) -> None:
        if not self.is_changed:
            return
        self.fit, self._fitted, self.problems = None, None, []
        if self.source.is_film and not self.source.marks.get("objects") and self.source.is_described:
            self._doing = Work("Finding what moves")
            found = find_moving(self.source.path)
            self._revise(replace(self.source, edited={**self.source.marks, "objects": found}))
        source = self.source
        if source.is_film:
            self._report_tracking(0)
            self.tracks = source.track(self._report_tracking)
            self.opened += 1
        self._doing = Work("Fitting the physics")
        fit = self._host.fit(source)
        self.opened += 1
        self.fit, self._fitted = fit, source

    def _report_tracking(self, share: float) -> None:
        if self._is_stopped:
            raise UserError("tracking was stopped")
        self._doing = Work("Tracking", share)

    def _answer(self, exchange: Exchange, earlier: list[Exchange]) -> None:
        if (fit := self.fit) is None:
            raise UserError(NO_SCENE)
        self._doing, exchange.fit = Work("Answering"), fit
        after = next((each.answer for each in reversed(earlier) if each.answer and each.fit is fit), None)
        exchange.answer = fit.ask(exchange.question, after)
        self._doing = Work("Drawing the worlds")
        exchange.picture = fit.picture_of(exchange.answer)
