"""A study on 3-D scenes as tables. They count the yes/no questions, which are balanced."""

from physicsformer.eval.analysis.findings import Findings, Log
from physicsformer.eval.metrics import OVERALL, accuracies
from physicsformer.eval.statistics import compare
from physicsformer.report import evidence, query_evidence
from physicsformer.report.sheets import Cell, Estimate, Table

IMAGINED = ("predictive", "counterfactual")


def tables(findings: Findings) -> list[Table]:
    logs = {name: [q for q in log if q.label in ("yes", "no")] for name, log in evidence.conditions(findings).items()}
    if not logs["full"]:
        return query_evidence.tables(findings)
    return [
        table for table in (_accuracy(logs), _gains(logs), query_evidence.calibration_table(logs["full"])) if table.rows
    ]


def _accuracy(logs: dict[str, Log]) -> Table:
    figures = {name: accuracies(log, of_open=True) for name, log in logs.items()}
    groups = list(figures["full"])
    rows: list[list[Cell]] = [
        [
            evidence.CONDITIONS[name],
            *(Estimate(f.percent, f.low, f.high) for f in (own[group]["right"] for group in groups)),
        ]
        for name, own in figures.items()
    ]
    counts = ", ".join(f"{figures['full'][group]['right'].n:,} {group}" for group in groups if group != OVERALL)
    return Table("right", "Yes/no questions right, %", f"With Wilson 95% intervals, on {counts}.", ["", *groups], rows)


def _gains(logs: dict[str, Log]) -> Table:
    imagined = [question for question in logs["full"] if question.question_type in IMAGINED]
    found = {name: compare(imagined, log, "right") for name, log in logs.items() if name != "full"}
    rows: list[list[Cell]] = [
        [evidence.CONDITIONS[name], Estimate(d.points, d.low, d.high), d.n] for name, d in found.items() if d
    ]
    note = "On predictive and counterfactual questions, paired. The 95% interval is from resampling scenes."
    return Table("differences", "The model's lead, in points", note, ["over", "lead", "n"], rows)
