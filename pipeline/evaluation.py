"""What `predict` and `eval` do: choose the model and the scenes, and write the outcome."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from physicsformer.adapter import saving
from physicsformer.adapter.folders import CONFIG, find_model, model_of, shipped_for
from physicsformer.adapter.prefix_lm import Judging, PrefixLM, Scorer
from physicsformer.core.config import override
from physicsformer.core.errors import UserError
from physicsformer.core.files import require_writable, validate
from physicsformer.core.outputs import only_writer
from physicsformer.core.runs import Run
from physicsformer.data.readers.folder import Split
from physicsformer.data.readers.recording import Recording
from physicsformer.eval.question_log import SUMMARY, write_results
from physicsformer.eval.results import Results
from physicsformer.inference.observation import Protocol
from physicsformer.pipeline import predictions
from physicsformer.pipeline.forks import usable_forks
from physicsformer.pipeline.question_sets import QuestionSet, folder_questions, heldout_episodes, simulated_questions
from physicsformer.pipeline.routes.choice import choose_3d_route, choose_route
from physicsformer.pipeline.routes.parts import Parts
from physicsformer.pipeline.routes.route import Route, RouteName
from physicsformer.pipeline.scoring import evaluate, judge
from physicsformer.pipeline.train.presets import RunConfig
from physicsformer.pipeline.train.run_config import resolve
from physicsformer.training.distributed import is_main, on_main
from physicsformer.training.precision import Precision


@dataclass(frozen=True, kw_only=True)
class Scoring:
    """How a model is put to the test. None leaves it to the model."""

    protocol: Protocol | None = None
    scorer: Scorer | None = None
    precision: Precision = "float32"
    route: RouteName | None = None
    device: str | None = None


@dataclass(frozen=True)
class Subject:
    """A saved model, and how to score it."""

    folder: Path
    config: RunConfig  # says which simulated scenes are held out
    run: Run | None  # where its results go
    scoring: Scoring
    is_named: bool = True  # or else it is the shipped one, by default
    is_3d: bool = False  # whether it is put to such scenes

    def __post_init__(self) -> None:
        if self.scoring.scorer and self.config.adapter.kind != "pooled":
            kind = self.config.adapter.kind
            raise UserError(f"{self.folder}: --scorer is for `pooled` models, and this one is `{kind}`")

    @property
    def protocol(self) -> Protocol:
        return self.scoring.protocol or ("clip" if self.scoring.route == "query" else self.config.protocol)

    @cached_property
    def parts(self) -> Parts:
        return Parts(self.folder, self.scoring.device, self.scoring.precision)

    @cached_property
    def answerer(self) -> Route:
        """A scorer is the prefix route's, so naming one chooses that."""
        if self.is_3d:
            return choose_3d_route(self.parts, self.scoring.route, self.protocol)
        name = self.scoring.route or (self.scoring.scorer and "prefix")
        return choose_route(self.parts, name, self.protocol, self.judging)

    @property
    def route(self) -> RouteName:
        return self.answerer.name

    @property
    def forks(self) -> int:
        """The engine uses one core for a scene, whereas a language model's threads use them all."""
        return usable_forks(self.parts.device) if self.route == "query" else 1

    @property
    def judging(self) -> Judging:
        return Judging(scorer=self.scoring.scorer or Judging.scorer)

    @property
    def model(self) -> PrefixLM[Any]:
        return self.parts.network

    def question_set(self, data: Path | None, recording: Recording, split: Split | None) -> QuestionSet:
        if data:
            return folder_questions(data, recording, split, self.protocol, True, self.answerer.answers_open_questions)
        return simulated_questions(heldout_episodes(self.config), self.config.seed, self.protocol)

    def suited_to(self, question_set: QuestionSet) -> "Subject":
        """3-D scenes go to the shipped `scene` model, unless another was named."""
        if not question_set.is_3d:
            return self
        return replace(
            self if self.is_named else choose_subject(str(shipped_for(is_3d=True)), self.scoring), is_3d=True
        )

    def home(self, command: str, question_set: QuestionSet) -> Path:
        """The default folder for what `command` finds on `question_set`."""
        source = (
            "simulated"
            if question_set.data == "simulated"
            else f"{Path(question_set.source).resolve().name}-{question_set.split}"
        )
        variants = ["likelihood"] * (self.scoring.scorer == "likelihood") + ["query"] * (self.route == "query")
        name = "-".join([source, question_set.protocol, *variants])
        return (self.run.folder if self.run else Path("runs")) / command / name


def choose_subject(
    model: str | None,
    scoring: Scoring,
    preset: str | None = None,
    folder: Path | None = None,
    file: Path | None = None,
    settings: Sequence[str] = (),
) -> Subject:
    """With a preset or a run folder it is that run's model, and never the shipped one."""
    if model and (preset or folder):
        raise UserError("--model names one model, and --preset or --run another; pass one or the other")
    run, own = resolve(preset, folder, file, settings) if preset or folder else (None, None)
    saved = model_of(run, own.preset) if run and own else find_model(model)
    trained = validate(saved / CONFIG, saving.read_record(saved).run, RunConfig)
    # A saved model may come from anyone, so it does not get to name a program to run.
    config = own or override(override(trained, settings=["engine.python="]), file, settings)
    if (
        config.model_copy(update={key: getattr(trained, key) for key in ("heldout_episodes", "engine", "tracker")})
        != trained
    ):
        raise UserError(f"{saved}: the model is trained already, so only heldout_episodes and engine can be set")
    return Subject(saved, config, run, scoring, is_named=bool(model or run))


def predict(subject: Subject, data: Path, recording: Recording, out: Path, split: Split = "all") -> None:
    require_writable(out)
    with _claimed(out):
        takes_open = subject.answerer.answers_open_questions
        question_set = folder_questions(data, recording, split, subject.protocol, False, takes_open)
        subject = subject.suited_to(question_set)
        route = subject.answerer
        predictions.require_harmless(out, data, question_set.inputs, subject.folder)
        files = [*question_set.inputs, *subject.folder.glob("[!.]*.*")]
        key = predictions.fingerprint(files, route.name, subject.scoring, recording, list(question_set.indices))
        predictions.write_predictions(out, key, lambda done: judge(route, question_set[done:], subject.forks))


def evaluate_into(subject: Subject, question_set: QuestionSet, out: Path | None) -> tuple[Results, Path]:
    subject = subject.suited_to(question_set)
    folder = out or subject.home("eval", question_set)
    require_writable(folder / SUMMARY)
    with _claimed(folder):
        results = evaluate(subject.answerer, question_set, subject.forks)
        on_main(lambda: write_results(folder, results.summary(), results.questions))
    return results, folder


def _claimed(out: Path) -> AbstractContextManager[None]:
    return only_writer(out) if is_main() else nullcontext()
