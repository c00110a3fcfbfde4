"""Columns of text, and the tables that need no model."""

from collections.abc import Iterable, Mapping, Sequence

from physicsformer.data.engines.checks import Check
from physicsformer.data.schemas.catalog import LEVELS, Schema


def aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def schema_table(schemas: Iterable[Schema]) -> str:
    levels = [" - table-top", *(f"{number:2} {name}" for number, name in enumerate(LEVELS, 1))]
    rows = [[levels[s.level], s.name, s.summary] for s in sorted(schemas, key=lambda schema: schema.level)]
    return aligned([["level", "schema", "what happens"], *rows])


def check_table(checks: Iterable[Check]) -> str:
    rows = [
        ["ok" if c.passed else "MISS", c.name, c.quantity, f"{c.measured:.4f}", f"{c.expected:.4f} +- {c.tolerance}"]
        for c in checks
    ]
    return aligned([["", "check", "quantity", "measured", "closed form"], *rows])


def size_table(counts: Mapping[str, tuple[float, float]]) -> str:
    rows = [[part, f"{ours:6.1f}", f"{theirs:4.0f}"] for part, (ours, theirs) in counts.items()]
    return aligned([["parameters, in millions", "this model", "the paper's"], *rows])
