"""Rendered films, each with something that makes tracking hard. A seed deals their colours, sizes and speeds."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from physicsformer.data.readers.description import ObjectEntry
from physicsformer.video.film import write_film
from tests.support.painting import backdrop, ball, box, frames

SIZE = (480, 320)
COLORS = [(215, 40, 40), (240, 200, 40), (40, 70, 200), (240, 130, 30), (30, 130, 60), (120, 50, 150), (30, 30, 34)]
WHITE, SKIN, GONE = (245, 240, 220), (205, 150, 120), (np.nan,) * 3


@dataclass
class Shot:
    behind: np.ndarray
    things: list
    length: int
    shutter: float = 0.3
    clicked: int = 0
    dusk: float = 0.0  # how much darker the right of the picture is

    @property
    def named(self):
        return [thing for thing in self.things if thing.name]

    def truth(self, times=None):
        """[T, N, 3] x, y and angle."""
        return np.array([[thing.pose(t) for thing in self.named] for t in times or range(self.length)], float)

    def objects(self):
        """Clicks that miss the middle, as people's do."""
        return [
            ObjectEntry(object=thing.name, at=tuple(at + np.array([0.2, -0.15]) * thing.radius), frame=self.clicked)
            for thing, at in zip(self.named, self.truth()[self.clicked, :, :2], strict=True)
        ]

    def images(self, times=None, **camera):
        images = frames(self.behind, self.things, times or range(self.length), self.shutter, **{"noise": 3} | camera)
        light = np.interp(np.arange(self.behind.shape[1]), (220, 280), (1, 1 - self.dusk))[:, None]
        return ((image * light).astype(np.uint8) if self.dusk else image for image in images)

    def write(self, path, quality=26, **camera):
        write_film(path, self.images(**camera), np.arange(self.length) / 30, quality)
        return path


def fixed(x, y, angle=0.0):
    return lambda t: (x, y, angle)


def rolled(starts, velocities, radius, length, walls, pockets=(), drag=0.012, wait=0):
    """The poses of equal balls on a table, whose `walls` are left, top, right and bottom. They set off after `wait`."""
    at, speed, steps = np.array(starts, float), np.array(velocities, float), 40
    low, high, history = np.array(walls[:2]) + radius, np.array(walls[2:]) - radius, []
    for _ in range(length * steps):
        history.append(at.copy())
        at, speed = at + speed / steps, speed * (1 - drag / steps)
        speed = np.where((at < low) & (speed < 0) | (at > high) & (speed > 0), -0.8 * speed, speed)
        for a, b in combinations(range(len(at)), 2):
            if (apart := np.hypot(*(at[b] - at[a]))) < 2 * radius:
                normal = (at[b] - at[a]) / apart
                push = 0.97 * max((speed[a] - speed[b]) @ normal, 0) * normal
                speed[a], speed[b] = speed[a] - push, speed[b] + push
        for *center, size in pockets:
            at[np.hypot(*(at - center).T) < size] = np.nan
    times, history = wait + np.arange(len(history)) / steps, np.array(history)

    def pose(own):
        return lambda t: (np.interp(t, times, own[:, 0]), np.interp(t, times, own[:, 1]), 0.0)

    return [pose(history[:, i].copy()) for i in range(len(at))]


def toss(rng):
    """Several widths a frame, blurred, from a hand and over clutter."""
    radius, fall = rng.uniform(4.5, 7), rng.uniform(7, 9)
    flight = ball(
        COLORS[rng.integers(4)], radius, lambda t: (60 + 27 * t, 270 - 6.5 * fall * t + fall * t * t / 2.2, 0)
    )
    flight.name, flight.shadow = "ball", 0
    hand = box(SKIN, (45, 9), lambda t: (20, 287 + 3 * min(t, 6), -0.2))
    return Shot(backdrop(SIZE, rng.uniform(60, 200, 3), rng, 50), [hand, flight], 14, rng.uniform(0.1, 0.5))


def pool(rng):
    """A cue, spots and stripes, a ball that is potted, one that rests, and look-alikes that are not clicked."""
    radius, behind = rng.uniform(6.5, 10), backdrop(SIZE, (70, 45, 30), rng, 60)
    behind[30:290, 30:450] = backdrop((420, 260), [(40, 140, 200), (30, 120, 70)][rng.integers(2)], rng)
    behind[np.hypot(*np.mgrid[-32:288, -448:32]) < 24] = 15
    target, aim = np.array([330.0, 110]), np.array([118, -78]) / np.hypot(118, 78)
    heading = (heading := target - 2 * radius * aim - (110, 170)) / np.hypot(*heading)
    starts = [(110, 170), target, (200, 250), (400, 110), (380, 240), (150, 70)]
    velocities = [heading * rng.uniform(14, 32), *[(0, 0)] * 5]
    poses = rolled(starts, velocities, radius, 60, (30, 30, 450, 290), [(448, 32, 22)], 0.03, wait=6)
    red, other = (COLORS[k] for k in rng.permutation([0, 1, 3, 5, 6])[:2])
    looks = [(WHITE, ""), (red, "spot"), (other, "stripe"), (red, "spot"), (red, "stripe"), (other, "spot")]
    names = ["cue ball", "potted ball", "striped ball", "", "", ""]
    things = [ball(c, radius, pose, name, mark) for (c, mark), pose, name in zip(looks, poses, names, strict=True)]
    tip = lambda t: (110, 170) - heading * (radius + 70 + 3 * abs(min(t, 20) - 6))  # noqa: E731
    cue = box((225, 200, 150), (70, 2), lambda t: (*tip(t), np.arctan2(*heading[::-1])))
    return Shot(behind, [*things, cue], 60)


def twins(rng):
    """Three balls that look the same, of which two are clicked, meet nearly head on."""
    radius, color = rng.uniform(8, 16), COLORS[rng.integers(7)]
    starts = [(60, 160), (200, 160 + rng.uniform(-2, 2)), (320, 160 + rng.uniform(-8, 8))]
    poses = rolled(starts, [(rng.uniform(8, 26), 0), (0, 0), (0, 0)], radius, 45, (10, 10, 470, 310))
    things = [ball(color, radius, pose, name) for pose, name in zip(poses, ["first", "", "last"], strict=True)]
    return Shot(backdrop(SIZE, (190, 185, 170), rng, 12), things, 45)


def hiding(rng):
    """A ball bounces behind a post, with a look-alike going the other way. It is clicked half way through."""
    radius, color = rng.uniform(7, 12), COLORS[rng.integers(6)]
    bouncing = ball(color, radius, lambda t: (30 + 8.5 * t, 280 - 170 * (1 - (t / 14 % 2 - 1) ** 2), 0), "ball")
    other = ball(color, radius, lambda t: (440 - 7 * t, 60 + t / 2, 0))
    posts = [box((110, 90, 70), (rng.uniform(18, 30), 170), fixed(x, 160)) for x in (130, 370)]
    return Shot(backdrop(SIZE, rng.uniform(120, 220, 3), rng, 30), [bouncing, other, *posts], 48, clicked=22)


def cart(rng):
    """A long cart swings to and fro on a slope, never far from where it began. A hand lets go of it."""
    half, slope, swing = rng.uniform((35, 11), (55, 16)), rng.uniform(-0.2, 0.2), rng.uniform(30, 110)
    along = lambda s, up: (240 + s * np.cos(slope) + up * np.sin(slope), 190 + s * np.sin(slope) - up * np.cos(slope))  # noqa: E731
    colors = [COLORS[k] for k in rng.permutation(7)[:2]]
    body = box(colors[0], half, lambda t: (*along(swing * np.cos(t / 5), half[1] + 4), slope), "cart", colors[1])
    rail = box((70, 70, 75), (230, 4), fixed(240, 190, slope))
    hand = box(SKIN, (7, 90), lambda t: (*along(swing, 2 * half[1] + 94 + 12 * t), slope))
    return Shot(backdrop(SIZE, rng.uniform(130, 220, 3), rng, 25), [rail, body, hand], 45)


def pendulum(rng):
    radius, swing = rng.uniform(7, 15), rng.uniform(0.08, 0.6)

    def down(length):
        return lambda t: (240 - length * np.sin(a := swing * np.cos(t / 6)), 20 + length * np.cos(a), a)

    things = [box((225, 225, 225), (1.2, 115), down(115)), ball(COLORS[rng.integers(7)], radius, down(235), "bob")]
    return Shot(backdrop(SIZE, rng.uniform(90, 200, 3), rng, 40), things, 45)


def tumble(rng):
    """A thrown block spins."""
    half, spin = rng.uniform((18, 7), (30, 13)), rng.uniform(0.1, 0.3)
    flight = lambda t: (60 + 11 * t, 240 - 20 * t + 0.62 * t * t, 0.2 + spin * t)  # noqa: E731
    return Shot(backdrop(SIZE, (200, 200, 195), rng, 30), [box(COLORS[rng.integers(7)], half, flight, "block")], 32)


def faint(rng):
    """A small steel ball on a rail, before much that is grey too, at three widths a frame. Somebody walks about."""
    steel = ball((150, 150, 155), rng.uniform(4.5, 6), lambda t: (50 + 30 * t - 0.35 * t * t, 200, 0), "steel ball")
    person = box((70, 80, 70), (22, 80), lambda t: (130 + 12 * t, 150 + 4 * np.sin(t), 0.05 * np.sin(t)), trim=SKIN)
    rail = box((215, 215, 215), (220, 3), fixed(240, 203 + steel.radius))
    return Shot(backdrop(SIZE, (110, 100, 100), rng, 160), [person, rail, steel], 15, 0.05, clicked=2)


def settling(rng):
    """A cart with dark ends and a body much like the wall bounces off a stop, and spends most of the film near it."""
    wall, half, slope = rng.uniform(120, 200, 3), rng.uniform((38, 12), (55, 17)), rng.uniform(-0.2, -0.1)
    along = lambda s, up: (110 + s * np.cos(slope) + up * np.sin(slope), 240 + s * np.sin(slope) - up * np.cos(slope))  # noqa: E731
    hop = lambda t: 280 * np.exp(-t / 12) * abs(np.cos(t / 6))  # noqa: E731
    body = box(tuple(0.8 * wall), half, lambda t: (*along(hop(t), half[1] + 4), slope), "cart", (30, 32, 30))
    return Shot(backdrop(SIZE, wall, rng, 4), [box((70, 70, 75), (400, 4), fixed(110, 240, slope)), body], 70)


def potting(rng):
    """A reddish ball drops from view for good, while a player's fist and fingers move about nearby."""
    radius, speed = rng.uniform(7, 11), rng.uniform(5, 16)
    path = lambda t: (x, 120 + 0.4 * x, 0) if (x := 200 + speed * max(t - 4, 0)) < 380 else GONE  # noqa: E731
    potted = ball([(215, 40, 40), (170, 80, 40)][rng.integers(2)], radius, path, "ball", "spot")
    fist = lambda t, dx=0, dy=0: (330 + dx + 60 * np.sin(t / 11), 90 + dy + 2 * t, 0.5 * np.sin(t / 7))  # noqa: E731
    fingers = [ball(SKIN, 0.8 * radius, lambda t, k=k: fist(t, 22, 13 * k)) for k in (-1, 0, 1)]
    body = box((40, 40, 45), (60, 30), lambda t: fist(t, -75), trim=WHITE)
    things = [potted, body, ball(SKIN, 20, fist), *fingers]
    return Shot(backdrop(SIZE, (40, 140, 200), rng, 6), things, 60)


def shade(rng):
    """A ball waits behind an arm for two seconds, then rolls away into a shadow."""
    rolling = ball(COLORS[rng.integers(5)], rng.uniform(7, 14), lambda t: (90 + 9 * max(t - 72, 0), 170, 0), "ball")
    arm = box(SKIN, (25, 120), lambda t: (90, 90 - 30 * max(abs(t - 36) - 28, 0), 0.1))
    return Shot(backdrop(SIZE, rng.uniform(120, 220, 3), rng, 15), [rolling, arm], 105, dusk=0.5)


KINDS = (toss, pool, twins, hiding, cart, pendulum, tumble, faint, settling, potting, shade)
SHOTS = {shot.__name__: shot for shot in KINDS}
