"""The stages of a run, in order. Each resumes where it stopped, and does nothing once it is done."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from physicsformer.adapter import saving
from physicsformer.adapter.folders import CONFIG, find_encoder
from physicsformer.adapter.grounded.model import GroundedLM
from physicsformer.adapter.grounded.training import align_grounded
from physicsformer.adapter.language.checks import load_checked
from physicsformer.adapter.language.model import LanguageModel
from physicsformer.adapter.pooled.examples import prepare_examples
from physicsformer.adapter.pooled.model import PooledLM
from physicsformer.adapter.pooled.training import align_pooled
from physicsformer.adapter.prefix_lm import PrefixLM
from physicsformer.adapter.reader.saving import has_reader
from physicsformer.adapter.reader.training import train_reader
from physicsformer.adapter.scene.model import SceneLM
from physicsformer.adapter.scene.training import align_scene
from physicsformer.adapter.training_scenes import prepare_scenes
from physicsformer.core.errors import UserError
from physicsformer.core.files import Format, validate
from physicsformer.core.progress import in_batches
from physicsformer.core.provenance import provenance
from physicsformer.core.runs import Run
from physicsformer.data.questions.question import Quiz
from physicsformer.data.scene import Scene
from physicsformer.data.schemas.catalog import CROWDED, TABLETOP
from physicsformer.data.store import Store, fill
from physicsformer.eval.pretraining import PretrainReport, assess
from physicsformer.eval.sizes import parameter_counts
from physicsformer.inference.distribution_shift import shift_warnings
from physicsformer.inference.worlds import SCENES_PER_BATCH
from physicsformer.mechanics.identify.physics import has_physics
from physicsformer.mechanics.identify.priors import usual_physics
from physicsformer.model.encoder import PhysicsFormer
from physicsformer.pipeline.question_sets import QuestionSet, folder_questions, pooled_quizzes
from physicsformer.pipeline.train import fine_tune, spatial, stores
from physicsformer.pipeline.train.presets import RunConfig
from physicsformer.pipeline.train.run_config import claimed
from physicsformer.pretrain import stages as pretraining
from physicsformer.pretrain.curriculum import CurriculumDataset
from physicsformer.report.text import size_table
from physicsformer.training.curves import save_curves
from physicsformer.training.distributed import accelerator, on_main
from physicsformer.training.seeding import seed_torch, stream
from physicsformer.training.trainer import Trainer

log = logging.getLogger(__name__)

REPORT = Format("physicsformer-pretraining-report", 1)

OwnEncoder = Callable[[Scene], Any] | None  # the `encode` of a user's `SceneEncoder`


def simulate(config: RunConfig) -> None:
    needed: list[Store[Any]] = [] if config.encoder_from else list(stores.for_pretraining(config).values())
    needed += [*stores.for_alignment(config), stores.store(config, "heldout", config.heldout_episodes)]
    if config.adapter.scene.fact_width and config.align.spatial.reading.steps:
        needed += [
            *(store for store in spatial.impulse_stores(config) if store not in needed),
            *spatial.trial_stores(config),
        ]
    on_main(lambda: fill(needed))
    log.info("%d episodes are in %s", sum(each.count for each in needed), needed[0].cache)


def pretrain(run: Run, config: RunConfig) -> PretrainReport | None:
    """An encoder that is reused comes with no report."""
    with claimed(run, config):
        if not (run.encoder / CONFIG).exists():
            (_reuse_encoder if config.encoder_from else _pretrain)(run, config)
    log.info("The encoder is in %s", run.encoder)
    return validate(run.report, REPORT.read(run.report), PretrainReport) if run.report.exists() else None


def _reuse_encoder(run: Run, config: RunConfig) -> None:
    encoder = saving.load_encoder(find_encoder(Path(config.encoder_from)))
    spatial.add_impulses(encoder, config, Trainer(run.pretraining, config.seed, config.tracker))
    on_main(lambda: saving.save_encoder(encoder, run.encoder))


def pretraining_data(config: RunConfig) -> pretraining.PretrainingData:
    needed = stores.for_pretraining(config)
    made = dict(zip(needed, stores.load(list(needed.values())), strict=True))
    tabletop, crowded = made.pop(TABLETOP), made.pop(CROWDED)
    return pretraining.PretrainingData(
        CurriculumDataset(made, config.pretrain.questions, stream(config.seed, "questions")), tabletop, crowded
    )


def _pretrain(run: Run, config: RunConfig) -> None:
    if not config.pretrain.curriculum and not config.pretrain.tabletop_episodes:
        raise UserError("pretrain.curriculum is off and pretrain.tabletop_episodes is 0, which leaves nothing to learn")
    material, trainer = pretraining_data(config), Trainer(run.pretraining, config.seed, config.tracker)
    encoder = pretraining.pretrain(
        config.encoder.model_copy(update={"impulse_width": 0}), config.pretrain, material, trainer
    )
    spatial.add_impulses(encoder, config, trainer)

    def save() -> None:
        about = {"data": "simulated", "seed": config.seed, "config": config.model_dump(), **asdict(provenance())}
        REPORT.write(run.report, asdict(assess(encoder, material.dataset)) | about)
        saving.save_encoder(encoder, run.encoder)

    on_main(save)


def align(run: Run, config: RunConfig, language: LanguageModel | None = None, own_encoder: OwnEncoder = None) -> None:
    """`language` is what `check_ahead` returned, if it was called."""
    if config.encoder_from:
        pretrain(run, config)
    if not (run.encoder / CONFIG).exists():
        raise UserError(f"{run.encoder}: no encoder yet; {run.command('pretrain', config.preset)} makes it")
    with claimed(run, config):
        trainer = Trainer(run.alignment, config.seed, config.tracker)
        if not (run.model / CONFIG).exists():
            _make_model(run, config, language, own_encoder, trainer)
        if config.reader.training.steps and not has_reader(run.model):
            on_main(lambda: None if has_physics(run.model) else usual_physics().save(run.model))
            language_used, start = saving.read_record(run.model).language, fine_tune.reader_from(config)
            train_reader(language_used, config.reader, trainer, run.model, config.align.precision, start)
    log.info("The model is in %s", run.model)


def _make_model(
    run: Run, config: RunConfig, language: LanguageModel | None, own_encoder: OwnEncoder, trainer: Trainer
) -> None:
    real, encoder = _real_questions(config), saving.load_encoder(run.encoder)
    _require_table(config, bool(encoder.knows_table))
    _warn_of_tracks(real)
    model = fine_tune.reopen(config) if config.model_from else build_model(config, encoder, language)
    if isinstance(model, SceneLM):
        model.own_encoder = own_encoder
    model.to(accelerator().device)
    log.info("%s", size_table(parameter_counts(model)))
    _align(model, config, real, trainer)
    labelled = sorted({*(real.indices if real else ()), *fine_tune.labelled_before(config)})
    on_main(lambda: save_curves(run))
    on_main(lambda: fine_tune.keep_query_route(config, run.model))
    on_main(lambda: saving.save_model(model, run.model, config, labelled))


def build_model(config: RunConfig, encoder: PhysicsFormer, language: LanguageModel | None = None) -> PrefixLM[Any]:
    language = language or load_checked(config.language)
    seed_torch(stream(config.seed, "adapter"))
    return saving.build_model(encoder, config.adapter, language)


def _align(model: PrefixLM[Any], config: RunConfig, real: QuestionSet | None, trainer: Trainer) -> None:
    episodes = [episode for part in stores.load(stores.for_alignment(config)) for episode in part]
    if isinstance(model, PooledLM):
        quizzes = real or pooled_quizzes(config, episodes)
        align_pooled(model, config.align, prepare_examples(model, quizzes, config.protocol), trainer)
        return

    def encoded(part: Sequence[Quiz]) -> Any:
        encodings = model.encode_scenes([quiz.scene for quiz in part], config.protocol)
        return zip(encodings, (quiz.questions for quiz in part), strict=True)

    with torch.no_grad():
        labelled = list(in_batches(encoded, real or [], SCENES_PER_BATCH, "read"))
    scenes = prepare_scenes(model, episodes, config.seed)
    if isinstance(model, GroundedLM):
        align_grounded(model, config.align, scenes, labelled, trainer)
    elif isinstance(model, SceneLM):
        align_scene(model, config.align, scenes, labelled, trainer)
        spatial.align_spatial(model, config, trainer)


def _real_questions(config: RunConfig) -> QuestionSet | None:
    data, recording = config.align.data, config.align.tracks.recording()
    real = folder_questions(Path(data), recording, "train", config.protocol, labelled=True) if data else None
    if real and real.is_3d:
        raise UserError(
            f"{data}: these scenes are in 3-D; a model learns such scenes from --schema-file, and not from labels"
        )
    return real


def _warn_of_tracks(real: QuestionSet | None) -> None:
    """Wrong units show in any scene, so the first few are enough."""
    for quiz in real[:SCENES_PER_BATCH] if real and real.data == "tracks" else ():
        if found := [*quiz.scene.warnings, *shift_warnings(quiz.scene)]:
            log.warning("warning: scene %d: %s", quiz.scene_index, found[0])
            return


def _require_table(config: RunConfig, knows_table: bool) -> None:
    if config.adapter.scene.fact_width and not (
        config.model_from or (config.encoder.impulse_width and config.align.spatial.reading.steps)
    ):
        raise UserError("adapter.scene.fact_width needs an encoder.impulse_width, and align.spatial.reading.steps")
    if config.adapter.kind != "pooled" and not knows_table:
        raise UserError(
            f"`{config.adapter.kind}` needs an encoder trained on the table, and pretrain.tabletop_episodes is 0 for it"
        )


def check_ahead(run: Run, config: RunConfig) -> LanguageModel | None:
    """If alignment is bound to fail, say so now and not after pretraining. Returns the language model that it tried."""
    _require_table(config, bool(config.encoder_from or config.pretrain.tabletop_episodes))
    with claimed(run, config):
        if (run.model / CONFIG).exists():
            return None
        _real_questions(config)
        return load_checked(config.language)
