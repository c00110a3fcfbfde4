"""A study of the query route as tables."""

from collections import Counter

from physicsformer.eval.analysis.error_sources import SOURCES
from physicsformer.eval.analysis.findings import Findings, Log
from physicsformer.eval.metrics import OVERALL, calibration
from physicsformer.eval.statistics import by_type
from physicsformer.report import evidence
from physicsformer.report.sheets import Cell, Estimate, Table


def tables(findings: Findings) -> list[Table]:
    logs = evidence.conditions(findings)
    every = [
        *evidence.accuracy(logs),
        evidence.differences(logs),
        calibration_table(logs["full"]),
        _error_sources(logs["full"], findings.get("error-sources", list[str | None]) or []),
    ]
    return [table for table in every if table.rows]


def calibration_table(full: Log) -> Table:
    rows: list[list[Cell]] = []
    for group, log in by_type(full).items():
        if found := calibration(log):
            sure = found.sure_and_wrong
            rows.append([group, found.error, Estimate(sure.percent, sure.low, sure.high), sure.n])
    note = "Over all answers and verdicts given, in ten equal bins. Sure is a probability of 0.9 or more."
    header = ["questions", "expected calibration error", "sure and wrong, %", "n"]
    return Table("calibration", "Calibration", note, header, rows)


def _error_sources(full: Log, sources: list[str | None]) -> Table:
    counts = Counter(
        (source, group)
        for question, source in zip(full, sources, strict=False)
        for group in {OVERALL, question.question_type}
    )
    groups = list(by_type(full))
    rows: list[list[Cell]] = []
    for part in ("reader", "physics") if any(sources) else ():
        own = [source for source in SOURCES if SOURCES[source] == part]
        rows.append([part, "all", *(sum(counts[source, group] for source in own) for group in groups)])
        rows += [["", each, *(counts[each, group] for group in groups)] for each in own if counts[each, OVERALL]]
    note = (
        "Counts of wrong questions. The data has no true queries, so this is an estimate: "
        "an error counts as the physics' unless something speaks against the reading."
    )
    return Table("error_sources", "Whose errors", note, ["part", "what it did", *groups], rows)
