"""What `report` does: a study's findings, plots and wrong answers on one page."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from physicsformer.core.errors import UserError
from physicsformer.core.progress import progress
from physicsformer.data.questions.screening import screen_question
from physicsformer.eval import paper
from physicsformer.eval.analysis.error_sources import SOURCES, is_wrong
from physicsformer.eval.analysis.findings import Findings, Log
from physicsformer.eval.analysis.probes import TARGETS, Probed
from physicsformer.eval.metrics import METRICS, OVERALL, MarkedQuestion
from physicsformer.inference.worlds import imagine
from physicsformer.pipeline import panels
from physicsformer.pipeline.rollouts import trajectories
from physicsformer.pipeline.study.study import Study
from physicsformer.report import evidence, plots, query_evidence, spatial_evidence
from physicsformer.report.page import Picture, Wrong, write_page
from physicsformer.report.sheets import Table
from physicsformer.report.spatial import SpatialPicture
from physicsformer.report.worlds import picture
from physicsformer.training.curves import read_curves
from physicsformer.training.seeding import stream

MOST_WRONG = 100


def tables_of(findings: Findings) -> list[Table]:
    if findings.about.is_3d:
        return spatial_evidence.tables(findings)
    return (query_evidence if findings.about.route == "query" else evidence).tables(findings)


def summary(findings: Findings) -> str:
    """What `ablate` prints."""
    return "\n\n".join([evidence.describe(findings.about), *(table.text() for table in tables_of(findings))])


def write_report(study: Study) -> Path:
    findings, tables = study.findings, tables_of(study.findings)
    logs, by_prefix = evidence.conditions(findings), findings.about.route == "prefix" and not findings.about.is_3d
    drawn = [_by_condition(logs, by_prefix), *(_plots(findings, {t.name: t for t in tables}) if by_prefix else ())]
    pictures = {name: Picture.of(title, figure) for name, title, figure in drawn}
    if curves := read_curves(study.subject.folder):
        losses = {stage: {"loss": (list(points), list(points.values()))} for stage, points in curves.items()}
        pictures["curves"] = Picture.of("Training curves", plots.lines(losses, "step", "loss"))
    sources = findings.get("error-sources", list[str | None]) or [None] * len(logs["full"])
    missed = [(q, source) for q, source in zip(logs["full"], sources, strict=True) if _is_missed(q)]
    shown = [missed[k] for k in sorted(stream(0, "wrong").permutation(len(missed))[:MOST_WRONG])]
    wrong = [
        Wrong(
            q,
            Picture.of_png(f"Scene {q.scene_index}", _picture(study, q).png(zoom=1)),
            source and f"the {SOURCES[source]} {source}.",
        )
        for q, source in progress(shown, "draw", unit="scene")
    ]
    wrong.sort(key=lambda item: item.question.question_type)
    title = "PhysicsFormer: does the model use physics?"
    return write_page(findings.folder, title, evidence.describe(findings.about), tables, pictures, wrong, len(missed))


def _is_missed(question: MarkedQuestion) -> bool:
    """Generated text makes one pick, and is judged by that."""
    return is_wrong(question) if question.generated is None else 0 in question.marks()["pick_one"]


def _by_condition(logs: dict[str, Log], with_paper: bool) -> tuple[str, str, Figure]:
    metrics = evidence.metrics_of(logs["full"])
    series: dict[str, list[Any]] = {
        name: [evidence.score(log, metric) for log in logs.values()] for metric, name in metrics.items()
    }
    if with_paper:
        series["the paper's pick-one"] = [paper.TABLE_I.get(key, {}).get(OVERALL) for key in logs]
    labels = [evidence.CONDITIONS[key] for key in logs]
    return list(metrics)[-1], "Accuracy by condition", plots.bars(labels, series, "%, all questions")


def _plots(findings: Findings, tables: dict[str, Table]) -> Iterator[tuple[str, str, Figure]]:
    """The prefix route's."""
    logs = evidence.conditions(findings)
    rows = [row for row in tables["baselines"].rows if row[2] is not None]
    yield (
        "baselines",
        "Language models",
        plots.bars([f"{r[0]}, {r[1]}" for r in rows], {"pick-one": [r[2] for r in rows]}, "%, all questions"),
    )

    if "objects" in tables:
        both = zip(("as they are", "with distractors"), evidence.by_object_count(findings, logs["full"]), strict=True)
        groups = {name: by_count for name, by_count in both if by_count}
        by_metric: dict[str, dict[str, Any]] = {
            title: {
                name: (list(by), [evidence.score(log, metric) for log in by.values()]) for name, by in groups.items()
            }
            for metric, title in evidence.METRIC_NAMES.items()
            if metric in METRICS
        }
        by_metric["pick-one"]["the paper's"] = [5, 15], [paper.TABLE_I["full"][OVERALL], paper.AT_15_OBJECTS]
        yield "objects", "Accuracy against object count", plots.lines(by_metric, "objects", "%")
    if "saliency" in tables:
        groups_of, ours, theirs = zip(*tables["saliency"].rows, strict=True)
        yield (
            "saliency",
            "Saliency",
            plots.bars(list(map(str, groups_of)), {"ours": ours, "the paper's": theirs}, "% of the gradient"),
        )
    if probed := [p for p in findings.get("probes", list[Probed]) or [] if p.fitted_on == p.tested_on == "questions"]:
        kinds = {kind: [p for p in probed if p.encoder == kind] for kind in ("trained", "untrained")}
        by_target = {
            t: {k: ([p.layer for p in ps], [p.scores[t] for p in ps]) for k, ps in kinds.items()} for t in TARGETS
        }
        yield "probes", "Linear probes by layer", plots.lines(by_target, "layer", "score")


def _picture(study: Study, question: MarkedQuestion) -> picture.Picture | SpatialPicture:
    """With the model's worlds, if its answer came from rolling the clip out."""
    scene = study.question_set.read(question.scene_index).scene
    if scene.is_3d:
        return SpatialPicture.of_tracks(scene)
    if study.question_set.protocol != "clip" or study.subject.config.adapter.kind == "pooled":
        return picture.Picture.of_tracks(scene)
    try:
        removed = screen_question(question.question, scene.bodies).removed
    except UserError:
        removed = None
    [worlds] = imagine(study.encoder, [scene])
    return panels.of_rollouts(
        scene, trajectories(scene, worlds), None if removed is None else trajectories(scene, worlds, removed)
    )
