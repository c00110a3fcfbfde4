"""Other models on a study's questions: a language model that is told the scene, or a run trained with one change."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from physicsformer.adapter import saving
from physicsformer.core.config import override
from physicsformer.core.errors import UserError
from physicsformer.core.runs import Run
from physicsformer.data.store import cache_folder
from physicsformer.eval.analysis.findings import Baseline, Log
from physicsformer.eval.baselines import chat_models, prompted
from physicsformer.inference.observation import observe
from physicsformer.pipeline.evaluation import Subject
from physicsformer.pipeline.study.spatial_analyses import with_other_encoder
from physicsformer.pipeline.study.study import Study
from physicsformer.pipeline.train import stages
from physicsformer.pipeline.train.presets import RunConfig
from physicsformer.training.seeding import stream

Pool = Literal["mixed", "predictive", "crowded"]

# What `--without` can name, and the settings that take it out; for an adapter's part, after the adapter.
OF_ENCODER = {"physics-bias": "encoder.trunk.physics_bias=false", "curriculum": "pretrain.curriculum=false"}
OF_ADAPTER = {
    "prefix": ("pooled", ["adapter.pooled_tokens=0", "align.phase1.steps=0"]),  # phase 1 would have nothing to train
    "structure": ("scene", ["adapter.scene.pooled=true"]),
    "contrast": ("scene", ["align.usage_weight=0"]),
    "role-probes": ("scene", ["align.aids.roles=0"]),
    "attention-loss": ("scene", ["align.aids.attention=0"]),
    "holds-probe": ("scene", ["align.aids.holds=0"]),
    "lm-pretraining": ("scene", ["language.pretrained=false"]),
}
CROWD = 15


@dataclass(frozen=True)
class Prompting:
    model: str
    endpoint: str | None
    pool: Pool
    questions: int


def language_baseline(study: Study, how: Prompting) -> None:
    if study.question_set.is_3d:
        raise UserError("--baseline tells a language model a scene on CLEVRER's table, and these are in 3-D")
    precision = study.subject.scoring.precision
    chat_model = (
        chat_models.hosted(how.model, how.endpoint) if how.endpoint else chat_models.local(how.model, precision)
    )

    def compute() -> Baseline:
        items = _pool(study, how)
        identity = how.model, how.endpoint or precision
        replies = chat_models.cached_replies(
            chat_model, identity, [item.prompt for item in items], cache_folder() / "replies"
        )
        return Baseline(how.model, how.pool, [item.marked(reply) for item, reply in zip(items, replies, strict=True)])

    name = re.sub(r"\W+", "-", f"{how.model} {how.endpoint or ''} {how.pool} {how.questions}").strip("-")
    study.part(f"baselines/{name[-200:]}", Baseline, compute)


def _pool(study: Study, how: Prompting) -> list[prompted.Item]:
    """A smaller pool is the start of a larger one, so its replies are used again."""
    offered = [
        (quiz, question.id)
        for quiz in study.question_set
        for question in quiz.questions
        if prompted.is_fit(question) and (how.pool != "predictive" or question.type == "predictive")
    ]
    drawn = [offered[k] for k in stream(0, "pool").permutation(len(offered))[: how.questions]]
    quizzes = list({quiz.scene_index: quiz for quiz, _ in drawn}.values())
    items = []
    for quiz in study.crowded(quizzes, CROWD) if how.pool == "crowded" else quizzes:
        at_frame, wanted = (
            observe(study.encoder, quiz.scene, "frame"),
            {n for q, n in drawn if q.scene_index == quiz.scene_index},
        )
        items += [
            prompted.make_item(quiz.scene_index, quiz.scene.bodies, at_frame, q)
            for q in quiz.questions
            if q.id in wanted
        ]
    if not items:
        raise UserError(f"{study.question_set.source}: no question for the {how.pool} pool has a correct choice")
    return items


def training_ablation(study: Study, part: str) -> None:
    """The model's own recipe and seed, without one thing. It resumes like any run.

    `grounded` and `scene` read any encoder's worlds, so with another encoder they stay, and only the physics differs.
    """
    if study.question_set.is_3d:
        with_other_encoder(study, part)
        return
    if part == "pretraining":
        raise UserError("--without pretraining is for 3-D scenes, which `simulate --out DATA` makes")
    subject = study.subject
    config = _aligned_without(subject, part) if part in OF_ADAPTER else _pretrained_without(subject, part)
    run = Run((subject.run.folder if subject.run else study.findings.folder) / f"without-{part}")
    aligns = part in OF_ADAPTER or config.adapter.kind == "pooled"

    def compute() -> Log:
        stages.pretrain(run, config)
        if aligns:
            stages.align(run, config)
        other = replace(subject, folder=run.model if aligns else subject.folder)
        other.model.encoder = other.parts.encoder = saving.load_encoder(run.encoder).to(other.model.device)
        return replace(study, subject=other).answers()

    study.part(f"conditions/without-{part}", Log, compute)


def _pretrained_without(subject: Subject, part: str) -> RunConfig:
    if source := subject.config.encoder_from:
        raise UserError(f"{subject.folder}: its encoder was reused, so train this ablation on {source}")
    return override(subject.config, settings=[OF_ENCODER[part]])


def _aligned_without(subject: Subject, part: str) -> RunConfig:
    (kind, settings), own = OF_ADAPTER[part], subject.config.adapter.kind
    if own != kind:
        raise UserError(f"{subject.folder}: --without {part} is for `{kind}` models, and this one is `{own}`")
    config = override(subject.config, settings=settings)
    return config.model_copy(update={"encoder_from": str(subject.folder), "model_from": ""})
