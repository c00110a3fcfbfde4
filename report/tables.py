"""Results as text."""

from typing import TYPE_CHECKING

from physicsformer.data.schemas.catalog import LEVELS
from physicsformer.eval.metrics import METRICS, OPEN_METRICS, SURE, Accuracies, Calibration, Figure
from physicsformer.report.text import aligned

if TYPE_CHECKING:  # these import torch, which `score` has no use for
    from physicsformer.eval.pretraining import PretrainReport
    from physicsformer.eval.results import Results


def accuracy_table(results: "Results") -> str:
    scorer = f"Adapter: {results.adapter}, with the {results.scorer} scorer."
    lines = [
        f"Accuracy in %, with Wilson 95% intervals. Data: {results.data} ({results.source}), "
        f"split {results.split}, {results.scenes} scenes. Protocol: {results.protocol}. "
        f"Route: {results.route}. {scorer * (results.route == 'prefix')}".strip()
    ]
    calibration = results.calibration if results.route == "query" else None  # `pooled` gives no probabilities
    lines += figure_lines(results.accuracy, results.open_accuracy, calibration)
    if results.protocol == "frame" and results.data != "official":
        lines.append("The states at frame 64 are estimated from whole tracks, and stand in for annotations.")
    if written := [q for q in results.questions if q.generated is not None]:
        unmatched = sum(not any(choice.verdict for choice in q.choices) for q in written)
        lines.append(f"{unmatched} of {len(written)} generated answers match no choice, and count as wrong.")
    if results.scenes_trained_on:
        lines.append(
            f"NOT HELD OUT: the model was trained on the labels of {results.scenes_trained_on} of these scenes."
        )
    return "\n".join(lines)


def figure_lines(accuracy: Accuracies, open_accuracy: Accuracies, calibration: Calibration | None) -> list[str]:
    lines = []
    for title, metrics, groups in (("", METRICS, accuracy), ("open", OPEN_METRICS, open_accuracy)):
        rows = [[title, *(metric.replace("pick_", "pick-").replace("_", " ") for metric in metrics)]]
        rows += [[group, *(_cell(figures.get(metric)) for metric in metrics)] for group, figures in groups.items()]
        lines += [aligned(rows)] * bool(groups)
    if calibration:
        wrong = _cell(calibration.sure_and_wrong).strip()
        lines.append(f"Calibration error: {calibration.error:.3f}. Wrong at a probability of {SURE} or more: {wrong}")
    return lines


def pretraining_tables(report: "PretrainReport") -> str:
    names = dict(enumerate(LEVELS, 1))
    rollouts = [["level", "model", "ballistic", "frozen", "episodes"]]
    for level, e in report.rollouts.items():
        rollouts.append(
            [f"{level:2} {names[level]}", *(f"{m:.3f}" for m in (e.model, e.ballistic, e.frozen)), str(e.episodes)]
        )
    questions = [["question type", "model", "majority answer"]]
    questions += [
        [name, _cell(score.model), f"{score.majority.percent:5.1f}"] for name, score in report.questions.items()
    ]
    return "\n".join(
        [
            "On held-out simulated episodes of the curriculum. Accuracy in %, with Wilson 95% intervals.",
            aligned(questions),
            f"\nSchema named: {_cell(report.schema).strip()}",
            "\nMean distance from the true path, in metres, over a rollout from frame 7 to the end.",
            aligned(rollouts),
        ]
    )


def _cell(figure: Figure | None) -> str:
    return f"{figure.percent:5.1f} [{figure.low:.1f}, {figure.high:.1f}] n={figure.n}" if figure else "    -"
