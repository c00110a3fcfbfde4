"""What `simulate --out` does: a DATA folder of 3-D clips that no model trains on, with questions on them."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from physicsformer.core.errors import UserError
from physicsformer.core.outputs import is_unfinished, only_writer, whole_folder
from physicsformer.data.engines.choice import EngineConfig
from physicsformer.data.questions.question import Quiz
from physicsformer.data.schemas.catalog import curriculum
from physicsformer.data.spatial.export import QUESTIONS, write_3d_folder
from physicsformer.data.spatial.questions import KINDS, questions_on
from physicsformer.data.spatial.trials import Trial, TrialStore
from physicsformer.data.store import fill
from physicsformer.training.seeding import stream

log = logging.getLogger(__name__)

CLIPS = 200


def simulate_folder(out: Path, clips: int, seed: int, schema_file: str, engine: EngineConfig) -> None:
    """The clips are shared among the curriculum's schemas, or else among those of `schema_file`."""
    schemas = curriculum(schema_file)[len(curriculum()) * bool(schema_file) :]
    if not schemas:
        raise UserError(f"{schema_file}: SCHEMAS is empty")
    with only_writer(out):
        if out.is_file() or (any(out.glob("[!.]*")) and not is_unfinished(out)):
            raise UserError(f"{out}: holds something already; name a new folder")
        counts = Counter(
            schemas[k].name
            for k in stream(seed, "schemas").permutation(len(schemas))[[n % len(schemas) for n in range(clips)]]
        )
        stores = [
            TrialStore(seed=seed, split="heldout", count=count, schema=name, schema_file=schema_file, engine=engine)
            for name, count in counts.items()
        ]
        fill(stores)
        quizzes = quizzes_on({store.schema: store.load() for store in stores}, seed)
        with whole_folder(out, mark=QUESTIONS) as scratch:
            write_3d_folder(scratch, quizzes)
    asked = [question for quiz in quizzes for question in quiz.questions]
    yes_no = Counter(question.type for question in asked if question.label in ("yes", "no"))
    kinds = ", ".join(f"{yes_no[kind]:,} {kind}" for kind in KINDS)
    log.info("%s has %d clips and %s questions; those for yes or no are %s", out, clips, f"{len(asked):,}", kinds)


def quizzes_on(trials: Mapping[str, Sequence[Trial]], seed: int) -> list[Quiz]:
    """`trials` are by schema. They are shuffled, so that a scene's number says nothing of that."""
    asked = [
        (trial.clip, questions)
        for name, own in trials.items()
        for trial, questions in zip(own, questions_on(own, stream(seed, f"{name} questions")), strict=True)
    ]
    return [Quiz(index, *asked[k]) for index, k in enumerate(stream(seed, "order").permutation(len(asked)))]
