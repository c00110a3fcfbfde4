"""The page's parts as HTML. The templates escape all that they are given, so a user's text stays text."""

import io
from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from jinja2 import Environment, PackageLoader
from PIL import Image

from physicsformer.mechanics.identify.estimates import Estimate
from physicsformer.query.explain.answer import Answer
from physicsformer.report.properties import NOTE, property_rows
from physicsformer.report.worlds.picture import Picture

ZOOM = 1.25

_macros: Any = (
    Environment(loader=PackageLoader("physicsformer.web", ""), autoescape=True).get_template("cards.html").module
)


def problem(line: str) -> str:
    return str(_macros.problem(line))


def cautions(warnings: Sequence[str]) -> str:
    return str(_macros.cautions(warnings))


def reply(answer: Answer) -> str:
    return str(_macros.reply(answer)) + cautions(answer.warnings)


def physics(properties: Mapping[str, Estimate]) -> str:
    return str(_macros.physics(property_rows(properties), NOTE))


def worlds(picture: Picture) -> Iterator[str]:
    """First still, which is quick, and then playing. The pictures are in the HTML, so no file holds them."""
    titles, png = [panel.title for panel in picture.panels], picture.png()
    width, height = Image.open(io.BytesIO(png)).size
    shape, still = width / len(titles) / height, b64encode(png).decode()
    yield str(_macros.worlds(titles, shape, still, None))
    yield str(_macros.worlds(titles, shape, still, b64encode(picture.gif(ZOOM)).decode()))
