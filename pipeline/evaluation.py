"""What `predict` and `eval` do: choose the model and the scenes, and write the outcome."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from physicsformer.adapter import saving
from physicsformer.core.config import override
from physicsformer.core.errors import UserError
from physicsformer.core.files import require_writable, validate
from physicsformer.data.clevrer.folder import Split
from physicsformer.data.clevrer.tracks import Recording
from physicsformer.eval.results import Results, write_submission
from physicsformer.pipeline.presets import RunConfig, resolve
from physicsformer.pipeline.scoring import evaluate, folder_exam, judge, simulated_exam
from physicsformer.pipeline.stages import trained_model


def predict(model: str | None, data: Path, recording: Recording, out: Path) -> None:
    exam = folder_exam(data, recording)
    if out.exists() and any(out.samefile(file) for file in exam.inputs):
        raise UserError(f"{out}: one of the input files, which the predictions would replace")
    require_writable(out)
    write_submission(out, judge(saving.load_model(saving.find_model(model)), exam))


@dataclass(frozen=True)
class Subject:
    """The model that `eval` is to score."""

    model: Path
    config: RunConfig  # says which simulated scenes are held out
    home: Path  # results go below it


def choose_subject(
    model: str | None, preset: str | None, folder: Path | None, file: Path | None, settings: Sequence[str]
) -> Subject:
    """With a preset or a run folder it is that run's model, and never the shipped one."""
    if model and (preset or folder):
        raise UserError("--model names one model, and --preset or --run another; pass one or the other")
    run, own = resolve(preset, folder, file, settings) if preset or folder else (None, None)
    saved = trained_model(run, own) if run and own else saving.find_model(model)
    trained = validate(saved / saving.CONFIG, saving.read_record(saved).run, RunConfig)
    # A saved model may come from anyone, so it does not get to name a program to run.
    config = own or override(override(trained, settings=["engine.python="]), file, settings)
    if config.model_copy(update={"heldout_episodes": trained.heldout_episodes, "engine": trained.engine}) != trained:
        raise UserError(f"{saved}: the model is trained already, so only heldout_episodes and engine can be set")
    return Subject(saved, config, run.folder if run else Path("runs"))


def evaluate_into(
    subject: Subject, data: Path | None, recording: Recording, split: Split, out: Path | None
) -> tuple[Results, Path]:
    exam = folder_exam(data, recording, split, labelled=True) if data else simulated_exam(subject.config)
    out = out or subject.home / "eval" / (f"{data.resolve().name}-{split}" if data else "simulated")
    require_writable(out / "results.json")
    results = evaluate(saving.load_model(subject.model), saving.read_record(subject.model), exam)
    results.save(out)
    return results, out
