"""The worlds behind the pool and ramp examples, on pymunk. Run this file to write their tracks again."""

from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pymunk
import yaml

FOLDER = Path(__file__).parents[2] / "data" / "examples"
STEP = 1 / 1200


@dataclass(frozen=True)
class Example:
    name: str
    seconds: float
    frame_rate: int
    starts: dict  # each object's place and velocity
    bounce: float
    friction: float
    noise: float
    masses: dict = field(default_factory=dict)
    gravity: float = 0.0
    braking: float = 0.0


POOL = Example(
    name="pool",
    seconds=1.3,
    frame_rate=50,
    starts={
        "cue ball": ((0.2, 0.2), (0.85, 0.374)),
        "red ball": ((0.55, 0.312), (0, 0)),
        "blue ball": ((0.887, 0.194), (0, 0)),
        "yellow ball": ((0.3, 0.55), (0, 0)),
        "eight ball": ((1.15, 0.618), (0, 0)),
    },
    bounce=0.9,
    friction=0.0,
    noise=0.0003,
    braking=0.08,
)
RAMP = Example(
    name="ramp",
    seconds=2.0,
    frame_rate=60,
    starts={
        "red ball": ((0.12, 1.19), (0, 0)),
        "green box": ((1.03, 0.805), (0, 0)),
        "blue ball": ((2.15, 1.0), (0, 0)),
    },
    masses={"red ball": 1.6},
    bounce=0.3,
    friction=0.4,
    noise=0.0003,
    gravity=9.81,
)


def play(example, seconds, without=(), pushes=None):
    """The rows, and the time at which each pair of names first met. `pushes` set velocities at the clip's end."""
    scene = yaml.safe_load((FOLDER / example.name / "scenes.yaml").read_text())
    space, bodies, met, rows = pymunk.Space(), {}, {}, []
    space.gravity, space.collision_slop = (0, -example.gravity), 2e-4

    def add(name, shape):
        shape.name, shape.elasticity, shape.friction = name, example.bounce**0.5, example.friction**0.5
        space.add(shape)
        return shape

    def form(body, entry):
        if "outline" in entry:
            return pymunk.Poly(body, entry["outline"])
        return pymunk.Circle(body, entry["radius"], entry.get("center", (0, 0)))

    for entry in scene["fixed"]:
        for ends in pairwise(entry["line"]):
            add(entry["name"], pymunk.Segment(space.static_body, *ends, entry.get("radius", 0)))
    for entry in scene["regions"]:
        add(f"in {entry['name']}", form(space.static_body, entry)).sensor = True
    for entry in scene["objects"]:
        if (name := entry["object"]) not in without:
            space.add(bodies.setdefault(name, pymunk.Body()))
            add(name, form(bodies[name], entry)).mass = example.masses.get(name, 1.0)
            bodies[name].position, bodies[name].velocity = example.starts[name]
    space.on_collision(begin=lambda hit, *_: met.setdefault(frozenset(s.name for s in hit.shapes), step * STEP))
    for step in range(round(seconds / STEP) + 1):
        for name, body in bodies.items():
            if step % round(1 / example.frame_rate / STEP) == 0:
                rows.append((step * STEP, name, *body.position, body.angle))
            if step == round(example.seconds / STEP):
                body.velocity = (pushes or {}).get(name, body.velocity)
            body.velocity *= max(1 - example.braking * STEP / (body.velocity.length + 1e-12), 0)
        space.step(STEP)
    return pd.DataFrame(rows, columns=["time", "object", "x", "y", "angle"]), met


def tracked(example):
    """As a tracker would have it: a little off, and with no angle for a ball."""
    rows = play(example, example.seconds)[0]
    rows[["x", "y"]] += np.random.default_rng(0).normal(0, example.noise, (len(rows), 2))
    rows["angle"] = rows.angle.where(~rows.object.str.endswith("ball"))
    return rows.dropna(axis=1, how="all").round(4)


if __name__ == "__main__":
    for each in (POOL, RAMP):
        tracked(each).to_csv(FOLDER / each.name / "tracks.csv", index=False)
