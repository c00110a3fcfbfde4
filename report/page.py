"""One self-contained HTML page, with its tables also as CSV and LaTeX. It has no script, and fetches nothing."""

import base64
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

import jinja2
from matplotlib.figure import Figure

from physicsformer.core.files import write_text
from physicsformer.eval.metrics import MarkedQuestion
from physicsformer.report.sheets import Table


@dataclass(frozen=True)
class Picture:
    title: str
    source: str  # a data URL

    @classmethod
    def of(cls, title: str, figure: Figure) -> "Picture":
        png = io.BytesIO()
        figure.savefig(png, format="png")
        return cls.of_png(title, png.getvalue())

    @classmethod
    def of_png(cls, title: str, png: bytes) -> "Picture":
        return cls(title, f"data:image/png;base64,{base64.b64encode(png).decode()}")


@dataclass(frozen=True)
class Wrong:
    question: MarkedQuestion
    picture: Picture
    cause: str | None = None


def write_page(
    folder: Path,
    title: str,
    summary: str,
    tables: Sequence[Table],
    pictures: Mapping[str, Picture],
    wrong: Sequence[Wrong] = (),
    wrong_in_all: int = 0,
) -> Path:
    """A picture stands under the table whose name is its key; the others come after all the tables."""
    for table in tables:
        write_text(folder / "tables" / f"{table.name}.csv", table.csv())
        write_text(folder / "tables" / f"{table.name}.tex", table.latex())
    source = resources.files("physicsformer.report").joinpath("page.html").read_text(encoding="utf-8")
    template = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined).from_string(
        source
    )
    further = {name: picture for name, picture in pictures.items() if name not in [table.name for table in tables]}
    page = template.render(
        title=title,
        summary=summary,
        tables=tables,
        pictures=pictures,
        further=further,
        wrong=wrong,
        wrong_in_all=wrong_in_all,
    )
    write_text(folder / "report.html", page)
    return folder / "report.html"
