"""One panel's stage at any moment: paths, samples, objects, contacts, edits and names.

Shapes: S steps, N objects, K sampled paths.
"""

import cmath
import math

import numpy as np
from matplotlib.path import Path

from physicsformer.data.scene import Body, Place, Scene
from physicsformer.mechanics.worlds.edits import Edit
from physicsformer.mechanics.worlds.trajectories import Event
from physicsformer.report.worlds import palette as p
from physicsformer.report.worlds.axes import speed_text
from physicsformer.report.worlds.labels import Labels, spaced
from physicsformer.report.worlds.links import draw_link
from physicsformer.report.worlds.panel import LETTERS, Panel, called, resampled, state_at, stretch
from physicsformer.report.worlds.pen import Pen, arrowhead, disc, moved, polygon, shortened, text_width
from physicsformer.report.worlds.stage import Stage, reaches

NAME_SIZE, LONGEST_NAME = 11, 190
SMALLEST = 3.0  # radius at which an object is drawn, however small it is
DASHES = (4, 4)
PUSH_LENGTH = 58
MOST_NAMED_REGIONS = 12
SAMPLE_STEPS = 400
STRAY = 2.0  # how far a sample must part from the drawn path to be drawn too
PLACE_COLOURS = {"contact": p.FIXED, "enter": p.REGION_FILL, "leave": p.GROUND}
CLEVRER_SHAPES = ("clevrer", "masks", "exact")  # views whose cubes are squares, though they have no outline


class Painter:
    def __init__(self, pen: Pen, stage: Stage, scene: Scene, panel: Panel) -> None:
        self.pen, self.stage, self.scene, self.panel = pen, stage, scene, panel
        self.colours = p.colours(scene.bodies)
        self.inks = [p.ink(colour) for colour in self.colours]
        self.radii = np.maximum(reaches(scene) * stage.scale, SMALLEST)
        self.paths = stage.place(panel.positions(scene))  # [S, N, 2]
        self.labels, self._letters = Labels(stage.box), dict[Event, np.ndarray]()
        self._strays = self._stray_paths()

    def draw_backdrop(self) -> None:
        """What is the same at every moment. The labels that never move get their places here."""
        scene, panel, labels = self.scene, self.panel, self.labels
        self.stage.draw_places(self.pen, scene)
        for place in (*scene.fixed, *scene.regions):
            labels.avoid_line(self._points(place), 0.6)
        for i, path in enumerate(stretch(panel.times, self.paths, panel.since, panel.end).swapaxes(0, 1)):
            labels.avoid_line(path, 0.25)
            labels.avoid(path[[0, -1]], self.radii[i], 0.5)
            if np.linalg.norm(path[-1] - path[0]) > self.radii[i]:
                start = self._shape(i, path[0], self._angle(i, panel.since))
                self.pen.draw(start, (self.colours[i], 0.25), (self.inks[i], 0.45))
        for event in panel.events:
            labels.avoid(self.stage.place(event.position), 5)
        for edit in panel.world.edits:
            self._mark_edit(edit)
        for k, region in enumerate(scene.regions[:MOST_NAMED_REGIONS]):
            points, radius = self._points(region), region.radius * scene.scale * self.stage.scale
            low, high = points.min(axis=0) - radius, points.max(axis=0) + radius
            self._name(("region", k), region.name, (low + high) / 2, (high - low) / 2, p.REGION, 10)
        self._letters = {
            event: labels.place(event, self.stage.place(event.position), 5, (8, 10)) for event in panel.listed
        }
        labels.avoid(np.array(list(self._letters.values())), 6, 6)
        labels.keep()

    def draw_moment(self, time: float) -> None:
        panel, now = self.panel, float(np.clip(time, self.panel.since, self.panel.end))
        self.labels.next_frame()
        self._draw_samples(now)
        self._draw_paths(now)
        for event in panel.events:
            if event.time <= now and event not in self._letters:
                self.draw_mark(event, self.stage.place(event.position), 2.6)
        for tail, tip in filter(None, map(self._push, panel.world.edits)):
            self.pen.draw(Path([tail, 0.2 * tail + 0.8 * tip]), edge=p.ACCENT, width=4.5)
            self.pen.draw(arrowhead(tip, tip - tail, 17), p.ACCENT)
        self._draw_links(now)
        names = self._draw_bodies(now)
        for letter, (event, at) in zip(LETTERS, self._letters.items(), strict=False):
            if event.time <= now:
                self.draw_mark(event, self.stage.place(event.position), 4.5)
                self.pen.write(at, letter, p.TEXT, 11, 0.5, bold=True, halo=p.GROUND)
        for i, (name, at) in names.items():
            self._name(i, name, at, self.radii[i], p.mixed(self.inks[i], p.TEXT, 0.35))

    def draw_mark(self, event: Event, at: np.ndarray, radius: float) -> None:
        """A dot with one half in the colour of each party."""
        names, half = self.panel.world.objects, Path.unit_circle_righthalf()
        other = PLACE_COLOURS.get(event.kind) or self.colours[names.index(str(event.other))]
        self.pen.draw(disc(at, radius + 1.4), p.PAPER)
        self.pen.draw(disc(at, radius), self.colours[names.index(event.object)])
        self.pen.draw(moved(half, at, radius), other)
        self.pen.draw(disc(at, radius), edge=p.TEXT, width=radius / 6)

    def _stray_paths(self) -> tuple[list[int], np.ndarray, np.ndarray]:
        """The samples' paths, once they part from the drawn one: whose each is, their times and points [S, K, 2]."""
        panel, times = self.panel, np.linspace(self.panel.since, self.panel.end, SAMPLE_STEPS)
        drawn = resampled(panel.times, self.paths, times)[:, None]
        others = [self.stage.place(resampled(world.times, world.positions, times)) for world in panel.samples]
        paths = np.stack(others, axis=1) if others else drawn
        has_parted = np.logical_or.accumulate((np.abs(paths - drawn) > STRAY).any(axis=-1))
        samples, objects = np.nonzero(has_parted[-1])
        return objects.tolist(), times, np.where(has_parted[..., None], paths, np.nan)[:, samples, objects]

    def _draw_samples(self, now: float) -> None:
        objects, times, paths = self._strays
        if now > (since := max(self.panel.since, self.panel.imagined_from(self.scene))):
            for i, path in zip(objects, stretch(times, paths, since, now).swapaxes(0, 1), strict=True):
                self.pen.draw(Path(path), edge=(self.inks[i], 0.13))
                self.pen.draw(disc(path[-1], 2.2), (self.inks[i], 0.3))

    def _draw_paths(self, now: float) -> None:
        """Solid as far as they were observed, and dashed from there on."""
        panel = self.panel
        parting = float(np.clip(panel.imagined_from(self.scene), panel.since, now))
        for since, until, dashes in ((panel.since, parting, None), (parting, now, DASHES)):
            for ink, path in zip(self.inks, stretch(panel.times, self.paths, since, until).swapaxes(0, 1), strict=True):
                if self.scene.video:  # whatever the frame's colour
                    self.pen.draw(Path(path), edge=(p.PAPER, 0.8), width=3.8)
                self.pen.draw(Path(path), edge=ink, width=1.6, dashes=dashes)
                for tip, heading in zip(*spaced(path, 90, most=12), strict=True):
                    if heading.any():
                        self.pen.draw(arrowhead(tip, heading, 7), ink)

    def _draw_links(self, now: float) -> None:
        world, ends = self.panel.world, state_at(self.panel.times, self.paths, now)
        for link in world.links:
            anchor, end = self.stage.place(link.anchor), ends[world.objects.index(link.object)]
            if not np.isnan(end[0]):
                draw_link(self.pen, link.kind, anchor, end, link.length * self.stage.scale)
                self.labels.avoid_line(np.array([anchor, end]), 0.6)

    def _draw_bodies(self, now: float) -> dict[int, tuple[str, np.ndarray]]:
        """Returns each one's name and place. One that is gone, or is past the stage's edge, is hollow."""
        times, box, names = self.panel.times, self.stage.box, {}
        so_far = stretch(times, self.paths, self.panel.since, now)
        headings = so_far[-1] - state_at(times, self.paths, now - 0.01 * times[-1])
        removed = [edit.object for edit in self.panel.world.edits if edit.remove]
        for i, (body, path) in enumerate(zip(self.scene.bodies, so_far.swapaxes(0, 1), strict=True)):
            known, is_gone = path[~np.isnan(path[:, 0])], np.isnan(path[-1, 0])
            if not len(known) or (is_gone and body.name in removed):
                continue
            is_out, edge = not box.contains(*known[-1]), self.radii[i] + 10
            at = known[-1].clip(box.min + edge, box.max - edge) if is_out else known[-1]
            note = self._fate(body, now) if is_gone else ", farther out" * is_out
            names[i] = called(body.name) + note, at
            self._draw_body(i, at, now, is_hollow=bool(note))
            if (speed := np.linalg.norm(headings[i])) > 0.4:
                tip = at + headings[i] / speed * (self.radii[i] + 9)
                self.pen.draw(arrowhead(tip, headings[i], 7), self.inks[i])
                self.labels.avoid(tip, 4)
        return names

    def _fate(self, body: Body, now: float) -> str:
        pockets = [region.name for region in self.scene.regions if region.swallows]
        entered = [e.other for e in self.panel.events if (e.kind, e.object) == ("enter", body.name) and e.time <= now]
        return f", in {entered[-1]}" if entered and entered[-1] in pockets else ", gone"

    def _draw_body(self, i: int, at: np.ndarray, time: float, is_hollow: bool) -> None:
        body, fill = self.scene.bodies[i], p.GROUND if is_hollow else self.colours[i]
        rim = p.TEXT if body.material == "metal" else p.mixed(self.inks[i], p.TEXT, 0.35)
        self.pen.draw(self._shape(i, at, self._angle(i, time)), fill, rim, 1.2)
        if body.shape == "cylinder":
            self.pen.draw(disc(at, self.radii[i] / 2.6), p.PAPER)
        self.labels.avoid(at, self.radii[i], 3)

    def _mark_edit(self, edit: Edit) -> None:
        i, frame = self._edited(edit)
        at = self.stage.place(self.scene.in_source_units(self.scene.tracks[frame, i]))  # as it was
        angle = 0.0 if self.scene.angles is None else self.scene.angles[frame, i]
        step = np.searchsorted(self.panel.times, self.scene.frame_times[frame] + 1e-9 * (edit.when == "now"))
        start = self.paths[min(step, len(self.paths) - 1), i]  # as it is made
        if edit.remove:
            self.pen.draw(self._shape(i, at, angle), edge=self.inks[i], dashes=(1, 3))
            for slant in ((1, 1), (1, -1)):
                self.pen.draw(Path(at + np.outer((-1, 1), slant) * 0.4 * self.radii[i]), edge=p.ACCENT, width=1.8)
            self.labels.avoid(at, self.radii[i])
            self._name(edit, f"no {called(edit.object)}", at, self.radii[i], p.ACCENT, 10)
        elif edit.velocity and (push := self._push(edit)):
            self.labels.avoid_line(np.array(push), 4)
            speed, turn = cmath.polar(complex(*edit.velocity))
            words = f"{speed_text(self.scene, speed)} at {math.degrees(turn) % 360:.1f}°"
            self._name(edit, words, np.mean(push, axis=0), 12, p.ACCENT)
        elif edit.fixed:
            self.pen.draw(disc(start, self.radii[i] + 4), edge=p.ACCENT, width=2.5)
            self._name(edit, "fixed", start, self.radii[i] + 5, p.ACCENT, 10)
        is_moved = edit.position or edit.shift or (edit.height_factor, edit.length_factor) != (1, 1)
        if is_moved and not edit.remove and (distance := np.linalg.norm(start - at)) > 2:
            self.pen.draw(self._shape(i, at, angle), edge=p.ACCENT, dashes=(1, 3))
            tip = start + (at - start) * min(self.radii[i] / distance, 0.5)
            self.pen.draw(Path([at, tip]), edge=p.ACCENT, dashes=(1, 3))
            self.pen.draw(arrowhead(tip, start - at, 7), p.ACCENT)

    def _push(self, edit: Edit) -> tuple[np.ndarray, np.ndarray] | None:
        """The two ends of its arrow."""
        if edit.remove or not edit.velocity or not any(edit.velocity):
            return None
        i, frame = self._edited(edit)
        time = self.scene.duration if edit.when == "now" else self.scene.frame_times[frame]
        at = self.stage.place(edit.position) if edit.position else state_at(self.panel.times, self.paths[:, i], time)
        heading = self.stage.offset(edit.velocity) / self.stage.scale / math.hypot(*edit.velocity)
        return at + (self.radii[i] + 3) * heading, at + (self.radii[i] + PUSH_LENGTH) * heading

    def _edited(self, edit: Edit) -> tuple[int, int]:
        """The object, and the frame in which it was seen nearest to the edit."""
        i = self.panel.world.objects.index(edit.object)
        seen = np.flatnonzero(~np.isnan(self.scene.tracks[:, i, 0])).tolist() or [0]
        return i, seen[-1 if edit.when == "now" else 0]

    def _name(
        self, key: object, text: str, at: np.ndarray, reach: float | np.ndarray, colour: str, size: float = NAME_SIZE
    ) -> None:
        text = shortened(text, size, LONGEST_NAME)
        centre = self.labels.place(key, at, reach, (text_width(text, size) + 4, size + 2))
        self.pen.write(centre, text, colour, size, 0.5, halo=p.GROUND)

    def _shape(self, i: int, at: np.ndarray, angle: float) -> Path:
        if not len(outline := _outline(self.scene.bodies[i], self.scene)):
            return disc(at, self.radii[i])
        turned = outline @ (1, 1j) * np.exp(1j * np.nan_to_num(angle))
        return polygon(at + self.stage.offset(np.c_[turned.real, turned.imag] * self.scene.scale))

    def _angle(self, i: int, time: float) -> float:
        angles = self.panel.world.angles
        return 0.0 if angles is None else angles[np.abs(self.panel.times - time).argmin(), i]

    def _points(self, place: Place) -> np.ndarray:
        return self.stage.place(self.scene.in_source_units(np.array(place.points + place.points[: place.closed])))


def _outline(body: Body, scene: Scene) -> np.ndarray:
    if body.shape == "cube" and not body.outline and scene.view in CLEVRER_SHAPES:
        return body.extents[0] * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    return np.array(body.outline)
