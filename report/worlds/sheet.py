"""Panels side by side, each with a title, a clock, a stage and a list of its events."""

import textwrap
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.transforms import Bbox
from PIL import Image

from physicsformer.data.scene import Scene
from physicsformer.report.worlds import palette as p
from physicsformer.report.worlds.axes import moment_text
from physicsformer.report.worlds.backdrop import empty_frame, on_stage
from physicsformer.report.worlds.painter import Painter
from physicsformer.report.worlds.panel import LETTERS, Panel, sentence
from physicsformer.report.worlds.pen import Pen, rectangle, shortened, text_width
from physicsformer.report.worlds.stage import Stage

LEFT, RIGHT, HEAD, AXIS, ROW, FOOT = 34, 14, 48, 20, 16, 4  # dots around a stage
CLOCK = 66  # its width


def frames(
    scene: Scene, panels: Sequence[Panel], y_down: bool, times: Sequence[float], zoom: float
) -> Iterator[Image.Image]:
    film = empty_frame(scene)
    stage = Stage.around(scene, panels, y_down, film.size if film else None)
    rows = min(max(len(panel.events) for panel in panels), len(LETTERS))
    width, floor = round(LEFT + stage.box.width + RIGHT), FOOT + rows * ROW + AXIS
    page = Bbox([(0, 0), (width * len(panels), floor + stage.box.height + HEAD)])
    pen = Pen((int(page.width), int(page.height)), zoom)
    pen.draw(rectangle(page), p.PAPER)
    painters = [Painter(pen, stage.moved(k * width + LEFT, floor), scene, panel) for k, panel in enumerate(panels)]
    for painter in painters:
        pen.clip(page)
        painter.stage.draw_axes(pen, scene)
        _write_title(painter)
        pen.clip(painter.stage.box)
        if film:
            pen.paste(on_stage(film, scene, stage, zoom), painter.stage.box.min)
        painter.draw_backdrop()
    backdrop = pen.save()
    for time in times:
        pen.restore(backdrop)
        for painter in painters:
            pen.clip(painter.stage.box)
            painter.draw_moment(time)
            pen.clip(page)
            _write_clock(painter, time)
            _list_events(painter, time)
        yield pen.image()


def _write_title(painter: Painter) -> None:
    """One that is too long for its line runs on in the caption's place."""
    pen, box, title = painter.pen, painter.stage.box, painter.panel.title
    room = box.width - CLOCK
    size = float(np.clip(room / text_width(title, 1, bold=True) - 0.01, 11.5, 14))
    first, *rest = textwrap.wrap(title, int(len(title) * room / text_width(title, size, bold=True)))
    pen.write((box.x0, box.y1 + 31), shortened(first, size, room + 10, bold=True), p.TEXT, size, bold=True)
    if rest:
        pen.write((box.x0, box.y1 + 14), shortened(" ".join(rest), size, box.width, bold=True), p.TEXT, size, bold=True)
    else:
        pen.write((box.x0, box.y1 + 12), shortened(painter.panel.caption, 10.5, box.width), p.FAINT_TEXT, 10.5)


def _write_clock(painter: Painter, time: float) -> None:
    box, panel = painter.stage.box, painter.panel
    now = moment_text(painter.scene, float(np.clip(time, panel.since, panel.end)), panel.end)
    painter.pen.write((box.x1, box.y1 + 30), now, p.FAINT_TEXT, 12, 1)


def _list_events(painter: Painter, time: float) -> None:
    pen, box, panel, scene = painter.pen, painter.stage.box, painter.panel, painter.scene
    heights = box.y0 - AXIS - ROW * (np.arange(len(LETTERS)) + 0.5)
    for k, event in enumerate(event for event in panel.listed if event.time <= time):
        when = moment_text(scene, event.time, panel.end)
        bold = panel.is_stressed(event)
        pen.write((box.x0, heights[k]), LETTERS[k], p.TEXT, 11, bold=True)
        painter.draw_mark(event, np.array([box.x0 + 18, heights[k]]), 4.5)
        words = shortened(sentence(event), 11.5, box.width - 38 - text_width(when, 10), bold)
        pen.write((box.x0 + 30, heights[k]), words, p.TEXT, 11.5, bold=bold)
        pen.write((box.x1, heights[k]), when, p.FAINT_TEXT, 10, 1)
    if more := sum(event.time <= time and event not in panel.listed for event in panel.events):
        pen.write((box.x0 + 30, heights[-1]), f"and {more} more, marked by smaller dots", p.FAINT_TEXT, 10.5)
