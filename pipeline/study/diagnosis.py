"""Two analyses that need a simulation's truth: other uses than CLEVRER's, and where errors come from."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from physicsformer.data.questions.generate import Style
from physicsformer.data.questions.question import Quiz
from physicsformer.data.schemas.catalog import CROWDED, TABLETOP
from physicsformer.eval.analysis import oracles
from physicsformer.eval.analysis.findings import Log
from physicsformer.inference.observation import observe
from physicsformer.inference.worlds import Worlds, worlds_of
from physicsformer.pipeline.question_sets import heldout_episodes, simulated_questions
from physicsformer.pipeline.study.parts import adapter_alone
from physicsformer.pipeline.study.study import Study, marked

SCENES = 150
USES: dict[str, dict[str, Any]] = {
    "as-in-clevrer": {},
    "held-out-wording": {"style": Style(wording="held-out")},
    "yes-no-questions": {"style": Style(wording="varied", yes_no=True)},
    "choices-about-exits": {"style": Style(exits=True)},
    "clips-of-64-frames": {"frames": 64},
    "clips-of-96-frames": {"frames": 96},
    "overhead-view": {"view": "overhead"},
    "exact-states": {"view": "exact"},
    "7-to-15-objects": {},
}


def uses(study: Study) -> None:
    config, protocol = study.subject.config, study.question_set.protocol

    def answers(name: str) -> Log:
        schema, count = (CROWDED, SCENES // 2) if name.endswith("objects") else (TABLETOP, SCENES)
        episodes = heldout_episodes(config, schema, min(count, config.heldout_episodes))
        return study.answers(simulated_questions(episodes, config.seed, protocol, **USES[name]))

    for name in USES:
        if protocol == "clip" or "frames" not in USES[name]:
            study.part(f"uses/{name}", Log, partial(answers, name))


def stages(study: Study) -> None:
    """True values go in for one more stage each time, so the errors that vanish were that stage's."""
    config, encoder = study.subject.config, study.encoder
    episodes = heldout_episodes(config)
    exact = simulated_questions(episodes, config.seed, "clip", view="exact")

    def with_contacts(quizzes: Sequence[Quiz]) -> list[Worlds]:
        detected = (oracles.true_contacts(episodes[quiz.scene_index]) for quiz in quizzes)
        return worlds_of(
            encoder, [observe(encoder, q.scene, "clip", s) for q, s in zip(quizzes, detected, strict=True)]
        )

    def with_worlds(quizzes: Sequence[Quiz]) -> list[Worlds]:
        return [
            oracles.true_worlds(w, episodes[q.scene_index])
            for w, q in zip(with_contacts(quizzes), quizzes, strict=True)
        ]

    def without_language_model() -> Log:
        quizzes = list(exact)
        return marked(map(partial(adapter_alone, study.subject.model), quizzes, with_worlds(quizzes)))

    study.part("stages/1-tracks", Log, lambda: study.answers(exact))
    study.part("stages/2-observed-contacts", Log, lambda: study.answers(exact, with_contacts))
    study.part("stages/3-rollouts", Log, lambda: study.answers(exact, with_worlds))
    study.part("stages/4-language-model", Log, without_language_model)
