"""What `ablate` computes on the prefix route, and the choice of analyses on either.

Each part is kept, and is not computed again for the same model and data.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from physicsformer.adapter import saving
from physicsformer.core.errors import UserError, nearest
from physicsformer.core.progress import in_batches, progress
from physicsformer.data import table
from physicsformer.data.questions.question import Question, Quiz
from physicsformer.data.schemas.catalog import curriculum
from physicsformer.eval.analysis import attribution, controls, probes
from physicsformer.eval.analysis.findings import Log
from physicsformer.eval.baselines.straight_lines import straight_lines
from physicsformer.eval.baselines.text_only import text_only
from physicsformer.inference.observation import estimate, middle_frame
from physicsformer.inference.worlds import SCENES_PER_BATCH
from physicsformer.model.encoder import PhysicsFormer
from physicsformer.pipeline.question_sets import folder_questions, pooled_quizzes
from physicsformer.pipeline.study import diagnosis, query_analyses, spatial_analyses
from physicsformer.pipeline.study.parts import parts
from physicsformer.pipeline.study.study import Study, marked
from physicsformer.pipeline.train import stores
from physicsformer.pretrain.curriculum import OPENING
from physicsformer.training.seeding import seed_torch, stream

CROWDS = (9, 15)
SALIENCY_SCENES, COSINE_SCENES, PROBE_SCENES = 60, 200, 2000
PROBE_EPISODES = 20  # of each schema
DONORS = 50  # scenes that are tried for another motion


def accuracy(study: Study) -> None:
    study.part("conditions/full", Log, study.answers)


def ablations(study: Study) -> None:
    """The paper's Table I."""
    study.part("conditions/zero-physics", Log, lambda: study.answers(encode=study.encoding(controls.zero_physics)))
    study.part("conditions/zero-prefix", Log, lambda: study.answers(zero_prefix=True))
    study.part("cosine", float, lambda: _on_sample(study, attribution.prefix_cosine, COSINE_SCENES))


def wrong_physics(study: Study) -> None:
    question_set = study.question_set
    others = study.with_scenes(
        lambda scene, k: controls.other_motion(
            scene, (question_set[(k + n) % len(question_set)].scene for n in range(1, min(len(question_set), DONORS)))
        )
    )
    swapped = study.with_scenes(lambda scene, _: controls.swapped_tracks(scene))

    def next_scenes(quizzes: Sequence[Quiz]) -> list[Any]:
        places = ((question_set.indices.index(quiz.scene_index) + 1) % len(question_set) for quiz in quizzes)
        return study.subject.model.encode([study.observed(question_set[k]) for k in places])

    study.part("conditions/other-prefix", Log, lambda: study.answers(encode=next_scenes))
    study.part("conditions/other-motion", Log, lambda: study.answers(others))
    study.part("conditions/swapped-tracks", Log, lambda: study.answers(swapped))
    study.part("conditions/no-velocity", Log, lambda: study.answers(encode=study.encoding(controls.without_velocity)))


def no_physics(study: Study) -> None:
    def lines() -> Log:
        return marked(straight_lines(quiz, study.observed(quiz)) for quiz in progress(study.question_set, "lines"))

    study.part("conditions/straight-lines", Log, lines)
    study.part(
        "conditions/text-only", Log, lambda: marked(text_only(_training_questions(study), list(study.question_set)))
    )


def _training_questions(study: Study) -> list[Question]:
    """Those of the model's own alignment, in CLEVRER's wording."""
    config = study.subject.config
    if config.align.data:
        recording = config.align.tracks.recording()
        question_set = folder_questions(Path(config.align.data), recording, "train", "frame", labelled=True)
        return [question for quiz in question_set for question in quiz.questions]
    [episodes] = stores.load([stores.store(config, "align", config.align.episodes)])
    return [question for quiz in pooled_quizzes(config, episodes) for question in quiz.questions]


def crowds(study: Study) -> None:
    def at(count: int) -> Log:
        made = in_batches(lambda part: study.crowded(list(part), count), study.question_set, SCENES_PER_BATCH, "crowd")
        quizzes = {quiz.scene_index: quiz for quiz in made if quiz.questions}
        return study.answers(replace(study.question_set, indices=list(quizzes), read=quizzes.__getitem__))

    study.part(
        "objects", dict[int, int], lambda: {quiz.scene_index: len(quiz.scene.bodies) for quiz in study.question_set}
    )
    for count in CROWDS:
        study.part(f"crowds/{count}", Log, partial(at, count))


def saliency(study: Study) -> None:
    study.part("saliency", dict[str, float], lambda: _on_sample(study, attribution.saliency, SALIENCY_SCENES))


def _on_sample(study: Study, analysis: Callable[..., Any], scenes: int) -> Any:
    quizzes = study.sample(scenes)
    return analysis(study.subject.model, quizzes, [study.observed(quiz) for quiz in quizzes])


def linear_probes(study: Study) -> None:
    def compute() -> list[probes.Probed]:
        config, encoder = study.subject.config, saving.load_encoder(study.subject.folder)  # on the CPU
        step = encoder.config.stride(table.FRAME_TIME) * table.FRAME_TIME
        asked = []
        for quiz in study.sample(PROBE_SCENES):
            scene = estimate(encoder, quiz.scene)[0]
            try:
                frame = max(scene.frames + middle_frame(quiz.scene), 0)
            except UserError:
                frame = 0
            asked.append(probes.make_sample(scene, frame, step))
        count = min(PROBE_EPISODES, config.pretrain.episodes)
        made = stores.load([stores.store(config, "heldout", count, schema) for schema in curriculum()])
        taught = [probes.make_sample(episode.scene, OPENING[-1], step) for part in made for episode in part]
        seed_torch(stream(config.seed, "encoder"))
        encoders = {"trained": encoder, "untrained": PhysicsFormer(encoder.config).eval()}
        return probes.probe_all(encoders, {"questions": asked, "curriculum": taught})

    study.part("probes", list[probes.Probed], compute)


ANALYSES: dict[str, Callable[[Study], None]] = {
    "accuracy": accuracy,
    "ablations": ablations,
    "controls": wrong_physics,
    "shortcuts": no_physics,
    "parts": parts,
    "crowds": crowds,
    "saliency": saliency,
    "probes": linear_probes,
    "uses": diagnosis.uses,
    "stages": diagnosis.stages,
}


def choose(names: Sequence[str], study: Study) -> list[str]:
    """By default, all that apply."""
    simulated = study.question_set.data == "simulated"
    rolls_out = study.question_set.protocol == "clip" and study.subject.config.adapter.kind == "grounded"
    lacks = {
        "uses": not simulated and "simulated scenes",
        "parts": not rolls_out and "a `grounded` model under `clip`",
        "stages": not (simulated and rolls_out) and "simulated scenes, and a `grounded` model under `clip`",
    }
    if study.question_set.is_3d:
        lacks = {name: "flat scenes" for name in ANALYSES if name not in spatial_analyses.ANALYSES}
    if study.subject.route == "query":
        lacks = {name: "--route prefix" for name in ANALYSES if name not in query_analyses.ANALYSES}
    for name in names:
        if name not in ANALYSES:
            raise UserError(f"--only {name}: not one of {', '.join(ANALYSES)}; {nearest(name, ANALYSES)}")
        if lacks.get(name):
            raise UserError(f"--only {name}: it needs {lacks[name]}")
    return list(names) or [name for name in ANALYSES if not lacks.get(name)]


def need_prefix(names: Sequence[str]) -> bool:
    return any(name not in query_analyses.ANALYSES for name in names)


def analyse(study: Study, names: Sequence[str]) -> None:
    """The others compare with `accuracy`, so it is always computed."""
    own = query_analyses.ANALYSES if study.subject.route == "query" else ANALYSES
    for name in dict.fromkeys(["accuracy", *names]):
        (spatial_analyses.ANALYSES if study.question_set.is_3d else own)[name](study)
