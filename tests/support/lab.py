"""The school experiments of ../shared/worlds/lab, with each question's query written by rule from its `meaning`.

That leaves the reader out. `python -m tests.support.lab [MEANING or EXPERIMENT or SCENE ...]` prints what is missed.
"""

import json
import re
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from physicsformer import Query
from physicsformer.data.readers.folder import DataFolder
from physicsformer.data.readers.recording import Recording
from physicsformer.mechanics.worlds.world_model import WorldModel
from physicsformer.query.explain import response
from physicsformer.query.language.refusal import Refusal
from physicsformer.query.names.matcher import Names

LAB = Path(__file__).parents[3] / "shared" / "worlds" / "lab"
SURE = 0.9
QUERIES = {
    "speed_at": "speed {A} at {T} s",
    "velocity_x_at": "velocity x {A} at {T} s",
    "velocity_y_at": "velocity y {A} at {T} s",
    "position_at": "where x {A} at {T} s",
    "height_at": "height {A} at {T} s",
    "speed_before_hit": "speed {A} before {A} hit {B}",
    "speed_after_hit": "speed {A} after {A} hit {B}",
    "speed_before_bounce": "speed {A} before {N} {A} bounce",
    "speed_after_bounce": "speed {A} after {N} {A} bounce",
    "top_speed": "greatest speed {A}",
    "average_speed": "average speed {A}",
    "distance": "distance {A}",
    "acceleration": "acceleration {A}",
    "momentum_at": "momentum {A} at {T} s",
    "total_momentum": "momentum all at {T} s",
    "energy_at": "energy {A} at {T} s",
    "total_energy": "energy all at {T} s",
    "energy_lost": "relative loss energy {A} and {B}",
    "restitution_hit": "restitution {A} to {B}",
    "restitution_bounce": "restitution {A}",
    "mass": "mass {A}",
    "mass_ratio": "mass {A} to {B}",
    "gravity": "gravity",
    "friction": "friction {A}",
    "incline_angle": "steepness {A}",
    "period": "period {A}",
    "amplitude": "amplitude {A}",
    "swing_angle": "greatest angle {A}",
    "string_length": "length {A}",
    "spring_constant": "stiffness {A}",
    "range": "range {A}",
    "flight_time": "flight {A}",
    "greatest_height": "greatest height {A}",
    "bounce_height": "greatest height {A} after {N} {A} bounce",
    "bounce_count": "times {A} bounce",
    "angle_after": "direction {A} to {B} after {A} hit {B}",
    "momentum_conserved": "whether conserved momentum {A} and {B}",
    "elastic": "whether conserved energy {A} and {B}",
    "stuck": "whether {A} stick {B}",
    "period_on": "period {A} with gravity {G}",
    "range_on": "range {A} with gravity {G}",
    "flight_time_on": "flight {A} with gravity {G}",
    "acceleration_frictionless": "acceleration {A} with friction zero",
    "speed_if_elastic": "speed {A} after {A} hit {B} with {A} and {B} elastic",
    "period_if_longer": "period {A} with {A} length {K}",
    "period_if_heavier": "period {A} with {A} mass {K}",
    "range_if_faster": "range {A} with {A} speed {K}",
    "bounce_if_higher": "greatest height {A} after {A} bounce with {A} height {K}",
    "will_hit": "whether {A} hit {B} next",
    "will_pot": "whether {A} enter {R} next",
    "stop_time": "when {A} stop next",
    "slide_further": "distance {A} next",
    "landing_place": "where x {A} at {A} land next",
    "landing_time": "when {A} land next",
    "potted": "whether {A} enter {R}",
    "which_potted": "which ? enter any",
    "potted_without": "whether {A} enter {R} without {C}",
    "fell": "whether {A} fall",
    "which_fell": "which ? fall",
    "fell_without": "whether {A} fall without {C}",
    "falls_if_removed": "whether {A} fall remove {B}",
}
METRIC = re.compile(r"\b([ck]?m|(centi)?met(re|er)s?)\b")  # with no scale, a question that says so has no answer
THING = r"(?:the |an? )?(?P<{}>\w+(?: \w+){{0,2}}?)"
SLOTS = dict.fromkeys("ABCRG", THING) | dict.fromkeys("TK", r"(?P<{}>[\d.]+)") | {"N": r"(?P<{}>\w+)"}


class Mark(NamedTuple):
    scene: int
    question: dict
    query: str
    value: object  # None where it is refused
    probability: float
    interval: tuple | None
    refusal: str

    @property
    def right(self):
        label, value = self.question["answer"], self.value
        if label is None or value is None:
            return label is value
        if isinstance(label, list):
            return isinstance(value, list) and sorted(value) == sorted(label)
        if isinstance(label, str):
            return label == (("yes" if value else "no") if isinstance(value, bool) else str(value))
        return abs(value - label) <= self.question.get("within", 0.1)

    @property
    def sure_and_wrong(self):
        return not self.right and self.value is not None and self.probability >= SURE

    @property
    def covers(self):
        """None where there is no interval, or no label."""
        label = self.question["answer"]
        return None if not self.interval or label is None else bool(self.interval[0] <= label <= self.interval[1])

    def __str__(self):
        got = self.refusal or f"{self.value} ({self.probability:.2f}) {self.interval or ''}"
        return f"{self.scene} {self.question['experiment']}: {self.query} = {self.question['answer']}, not {got}"


@cache
def _patterns(meaning):
    lines = (line.split(" | ", 1) for line in (LAB / "wordings.txt").read_text().splitlines() if " | " in line)
    patterns = []
    for wording in (wording for own, wording in lines if own == meaning):
        pattern = re.escape(wording)
        for slot, group in SLOTS.items():
            mark = re.escape(f"{{{slot}}}")
            pattern = pattern.replace(mark, group.format(slot), 1).replace(mark, f"(?:the |an? )?(?P={slot})")
        patterns.append(re.compile(pattern, re.I))
    return patterns


def query_of(question, scene):
    """The question's own wording says which objects and numbers fill the rule."""
    names = {body.name.casefold() for body in scene.bodies}
    matches = (pattern.fullmatch(question["question"]) for pattern in _patterns(question["meaning"]))
    found = (match.groupdict() for match in matches if match)
    slots = next(own for own in found if all(own[slot].casefold() in names for slot in "ABC" if slot in own))
    slots |= {slot: f"[{slots[slot]}]" for slot in "ABCR" if slot in slots}
    query = QUERIES[question["meaning"]].format(**slots).replace("[pocket]", "any")
    return query + " unit SI" * (Query.parse(query).ask == "measure" and bool(METRIC.search(question["question"])))


def marks(model_of, only=()):
    """`only` has meanings, experiments and scenes' numbers; a question must fit one of each kind that is there."""
    folder, only = DataFolder(LAB, Recording()), set(map(str, only))
    kinds = [{each for each in only if each.isdigit()}, only & QUERIES.keys()]
    kinds = [kind for kind in (*kinds, only.difference(*kinds)) if kind]
    for entry in json.loads((LAB / "questions.json").read_text()):
        index = entry["scene_index"]
        asked = [q for q in entry["questions"] if all(k & {str(index), q["meaning"], q["experiment"]} for k in kinds)]
        model = asked and model_of(index, folder.scene(index))
        for question in asked:
            text = query_of(question, model.scene)
            try:
                found = response.decide(response.Read(text, Query.parse(text)), (), model, Names(model.scene))
                yield Mark(index, question, text, found.value, found.probability, found.interval, "")
            except Refusal as refusal:
                yield Mark(index, question, text, None, 0.0, None, str(refusal))


def figures(marked):
    """Percentages: right by kind of question, sure and wrong, and of intervals that cover their labels."""
    tallies = defaultdict(list)
    for mark in marked:
        tallies[mark.question["question_type"]].append(mark.right)
        tallies["sure and wrong"].append(mark.sure_and_wrong)
        tallies["covered"] += [mark.covers] * (mark.covers is not None)
    print(*(f"{name}: {100 * np.mean(own):.1f}% of {len(own)}" for name, own in tallies.items() if own), sep="\n")
    return {name: 100 * np.mean(own) for name, own in tallies.items() if own}


def with_shipped_physics(_, scene):
    from tests.support.flat_worlds import PHYSICS

    return WorldModel(PHYSICS, scene)


if __name__ == "__main__":
    every = []
    for each in marks(with_shipped_physics, sys.argv[1:]):
        every.append(each)
        if not each.right:
            print(each, flush=True)
    figures(every)
