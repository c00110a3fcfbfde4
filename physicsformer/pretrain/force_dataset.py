"""What the force heads train on: single steps of the engine, in free flight or with one pair in contact.

Each example is in its episode's own units: object widths, and the time that its fastest object takes to cross one.

Shapes: B examples, T frames, N bodies.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from physicsformer.core.progress import progress
from physicsformer.data import state
from physicsformer.data.episode import Setup
from physicsformer.data.flat_episodes import FlatEpisode, corners, headings
from physicsformer.data.scene import Place
from physicsformer.mechanics.engine import geometry
from physicsformer.mechanics.engine.geometry import GAP, NORMAL_X, NORMAL_Y, POINT_X, POINT_Y
from physicsformer.model.heads.forces import ContactBatch, ForceHeads

POINTS = 2  # at which two convex shapes can touch
FLIGHTS, RESTS = 60, 25  # taken from each episode; its hits are all taken
FRICTION_REACH = 0.003  # metres; the engine leaves friction out of a hit whose step began further apart
SPHERE_INERTIA = 0.4  # on the plane, the engine has spheres for discs


class FlightBatch(NamedTuple):
    """Each rate of change is to be the heads' curves at `speed`, weighted by `strengths`."""

    speed: Tensor  # [B]
    strengths: Tensor  # [B, 5]
    rate: Tensor  # [B]


class ForceObjective(nn.Module):
    def __init__(self, heads: ForceHeads) -> None:
        super().__init__()
        self.heads = heads

    def forward(self, batch: tuple[FlightBatch, ContactBatch]) -> dict[str, Tensor]:
        """Errors are relative and unsquared, so the engine's own stumbles do not drag the fit."""
        flights, contacts = batch
        rate = (self.heads.curves(flights.speed) * flights.strengths).sum(dim=-1)
        mass = torch.where(contacts.inverse_mass > 0, 1 / contacts.inverse_mass, 0)
        miss, change = (
            ((v - contacts.after) ** 2 * mass).sum(dim=-1) + 1e-14 for v in (self.heads(contacts), contacts.before)
        )
        return {
            "flight": (rate / flights.rate).log().abs().mean(),
            "contact": (5 * (miss / (change + 1e-6)).sqrt()).log1p().mean() / 5,
        }


class ForceDataset:
    def __init__(self, episodes: Sequence[FlatEpisode], rng: np.random.Generator) -> None:
        flights, contacts = [], []
        for flat in progress(episodes, "cut", unit="episode"):
            flights += _flights(flat, rng)
            contacts += _contacts(flat, rng) if flat.setup.planar else []
        self.flights, self.contacts = (
            [torch.tensor(np.array(column), dtype=torch.float32) for column in zip(*rows, strict=True)]
            for rows in (flights, contacts)
        )

    def draw(self, rng: np.random.Generator, numbers: range) -> tuple[FlightBatch, ContactBatch]:
        flights, contacts = (rng.integers(len(part[0]), size=len(numbers)) for part in (self.flights, self.contacts))
        return FlightBatch(*(c[flights] for c in self.flights)), ContactBatch(*(c[contacts] for c in self.contacts))


def own_units(flat: FlatEpisode) -> tuple[float, float]:
    """An episode's width in metres, and its top speed in metres a second."""
    scene = flat.episode.scene
    speeds = np.linalg.norm(scene.motion[..., state.FLOOR_VELOCITY], axis=-1)
    return 2 * float(np.mean([scene.bodies[i].extents[0] for i in scene.movable])), float(speeds.max())


def floor_grip(setup: Setup) -> float:
    """The deceleration of a ball that skids. The floor is the last body."""
    return (
        0.0 if setup.planar else -setup.forces.gravity[2] * (setup.bodies[-1].friction + setup.bodies[-2].friction) / 2
    )


def _flights(flat: FlatEpisode, rng: np.random.Generator) -> list[tuple[float, np.ndarray, float]]:
    setup, scene, (width, top) = flat.setup, flat.episode.scene, own_units(flat)
    forces, hits = setup.forces, flat.episode.contacts
    busy = {(t, i) for t, *pair in hits.tolist() if setup.planar or pair[1] < len(scene.bodies) - 1 for i in pair}
    examples = []
    # Early frames are drawn more often, since balls skid only at first.
    for t, i in zip((scene.frames - 2) * rng.random(FLIGHTS) ** 3 + 1, rng.choice(scene.movable, FLIGHTS), strict=True):
        if forces.gravity[1] or (int(t) + 1, i) in busy:
            continue
        motion, unit = scene.motion[int(t) : int(t) + 2, i].astype(float), top * rng.lognormal(0, 1)
        velocity = motion[:, state.FLOOR_VELOCITY] @ [1, 1j]
        roll = motion[:, state.SPIN] @ [-1j, 1, 0] * scene.bodies[i].extents[0]
        to_rate = width / unit**2 / scene.frame_time
        if setup.planar and abs(velocity).min() > 1e-3 * top:
            strengths = [forces.floor_drag * width / unit**2, forces.drag * width / unit, forces.drag * width, 0, 0]
            examples.append((abs(velocity).mean() / unit, np.array(strengths), -np.diff(abs(velocity))[0] * to_rate))
        elif not setup.planar and abs(slip := velocity - roll).min() > 0.02 * top and abs(roll[0]) > 0:
            resisted = roll[0] / np.linalg.norm(motion[0, state.SPIN]) * forces.spin_drag[1] * scene.frame_time
            for curve, change in ((3, velocity[0] - velocity[1]), (4, roll[1] - roll[0] + resisted)):
                strengths = np.eye(5)[curve] * floor_grip(setup) * width / unit**2
                examples.append((abs(slip).mean() / unit, strengths, (change / slip[0] * abs(slip[0])).real * to_rate))
    return [example for example in examples if example[2] > 0]


def _contacts(flat: FlatEpisode, rng: np.random.Generator) -> list[tuple[np.ndarray | float, ...]]:
    setup, scene, hits, (width, top) = flat.setup, flat.episode.scene, flat.episode.contacts, own_units(flat)
    bodies, moves = scene.bodies, np.array([not body.fixed for body in scene.bodies])
    partners = np.zeros(scene.motion.shape[:2], int)
    np.add.at(partners, (hits[:, :1], hits[:, 1:]), moves[hits[:, 1:]])
    alone = hits[partners[hits[:, :1], hits[:, 1:]].max(axis=1) == 1]
    lasting = (partners[alone[:, :1] - 1, alone[:, 1:]].max(axis=1) > 0) & (rng.random(len(alone)) * len(alone) > RESTS)

    outlines = [
        Place(name="", points=corners(b) or ((0, 0),), radius=0 if corners(b) else b.extents[0]) for b in bodies
    ]
    shapes = geometry.pack_shapes(outlines, [])
    placed, found = shapes.corners.copy(), np.zeros((8, geometry.CONTACT_SIZE))
    gyration = [
        (b.extents[0] ** 2 + b.extents[1] ** 2) / 3 if corners(b) else SPHERE_INERTIA * b.extents[0] ** 2
        for b in bodies
    ]
    inverse_mass = (
        np.c_[np.ones((len(bodies), 2)), width**2 / np.array(gyration)] * (moves / [b.mass for b in bodies])[:, None]
    )
    velocities = (
        np.dstack([scene.motion[..., state.FLOOR_VELOCITY], width * scene.motion[..., state.SPIN][..., 2]]) / top
    )
    kick, step = np.array([*setup.forces.gravity[:2], 0]) * scene.frame_time / top, scene.frame_time * top / width

    examples: list[tuple[np.ndarray | float, ...]] = []
    for t, *pair in alone[~lasting].tolist():
        centres = scene.motion[t - 1, pair][:, state.FLOOR_POSITION].astype(float)
        for i, centre in zip(pair, centres, strict=True):
            angle = float(headings(scene.motion[t - 1, i]))
            geometry.place_corners(placed, shapes.corners, shapes.counts[i], i, centre[0], centre[1], angle)
        i, j = pair
        count = geometry.touch_points(placed, shapes.counts, shapes.radii, i, j, (np.nan, np.nan), width / 3, found, 0)
        before = (velocities[t - 1, pair] + kick * moves[pair, None]).ravel()
        normals, tangents = (_jacobian(found[:count], centres, width, turn) for turn in (1, 1j))
        closing, gaps = -normals @ before, found[:count, GAP] / width
        acts = gaps < np.maximum(closing * step, 2e-4)
        # The engine lets a slow hit first close its gap, and pushes overlapping bodies apart. Neither is a force.
        muddled = (gaps > 2e-4) & (closing * top < setup.bounce_threshold) | (gaps < -1e-3)
        muddled |= (gaps * width > FRICTION_REACH) & (bodies[pair[0]].friction > 0)
        if 0 < acts.sum() <= POINTS and not (muddled & acts).any():
            padding = (0, POINTS - acts.sum()), (0, 0)
            examples.append(
                (
                    before,
                    velocities[t, pair].ravel(),
                    inverse_mass[pair].ravel() / inverse_mass[pair, 0].sum(),
                    np.pad(normals[acts], padding),
                    np.pad(tangents[acts], padding),
                    float(np.mean([bodies[i].restitution for i in pair])),
                    float(np.mean([bodies[i].friction for i in pair])),
                    setup.bounce_threshold / top,
                )
            )
    return examples


def _jacobian(contacts: np.ndarray, centres: np.ndarray, width: float, turn: complex) -> np.ndarray:
    """[C, 6], for the contacts' normals turned by `turn`."""
    axis = (contacts[:, NORMAL_X] + 1j * contacts[:, NORMAL_Y]) * turn
    arms = ((contacts[:, POINT_X] + 1j * contacts[:, POINT_Y])[:, None] - centres @ [1, 1j]) / width
    first, second = (np.c_[axis.real, axis.imag, (arm.conj() * axis).imag] for arm in arms.T)
    return np.c_[first, -second]
