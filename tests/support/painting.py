"""A small renderer of films whose truth is known: shaded things with shadows, blur, noise and an unsteady camera."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFilter


@dataclass
class Thing:
    paint: Callable  # from its own coordinates u, v and the distance rolled to a colour and a depth inside its edge
    pose: Callable  # from a time in frames to x, y and angle; NaN where it is gone
    reach: float
    radius: float = 0.0
    name: str = ""  # only things with names are clicked
    shadow: float = 0.0


def ball(color, radius, pose, name="", marking="", shadow=0.25):
    def paint(u, v, rolled):
        up = np.sqrt(np.clip(1 - (u * u + v * v) / radius**2, 0, 1))
        axis = u / radius * np.cos(rolled / radius + 0.6) + up * np.sin(rolled / radius + 0.6)
        white = {"": axis > 2, "spot": np.abs(axis) > 0.93, "stripe": np.abs(axis) > 0.55}[marking]
        light = 0.55 + 0.45 * np.clip(0.85 * up - 0.3 * u / radius - 0.4 * v / radius, 0, 1)
        gleam = 130 * np.exp(-((u / radius + 0.3) ** 2 + (v / radius + 0.4) ** 2) / 0.03)
        colors = np.where(white[..., None], (240, 236, 215), color) * light[..., None] + gleam[..., None]
        return colors, radius - np.hypot(u, v)

    return Thing(paint, pose, radius + 2, radius, name, shadow)


def box(color, half, pose, name="", trim=None, shadow=0.0):
    """`trim` colours its ends and a sticker."""

    def paint(u, v, _):
        trimmed = (np.abs(u) > 0.8 * half[0]) | (np.hypot(u - 0.1 * half[0], v) < 0.4 * min(half))
        colors = np.where(trimmed[..., None], trim or color, color) * (0.9 - 0.1 * v / half[1])[..., None]
        return colors, np.minimum(half[0] - np.abs(u), half[1] - np.abs(v))

    return Thing(paint, pose, np.hypot(*half) + 2, np.sqrt(4 * half[0] * half[1] / np.pi), name, shadow)


def backdrop(size, color, rng, clutter=0):
    picture = Image.new("RGB", size, tuple(map(int, color)))
    pen = ImageDraw.Draw(picture)
    for k in range(clutter):
        corner, sides = rng.uniform(-20, size), rng.uniform(4, 70, 2)
        shade = np.clip(rng.uniform(40, 220) + rng.normal(0, 22, 3), 0, 255)
        (pen.ellipse if k % 5 == 0 else pen.rectangle)([*corner, *(corner + sides)], tuple(shade.astype(int)))
    y, x = np.mgrid[-1 : 1 : size[1] * 1j, -1 : 1 : size[0] * 1j]
    return np.asarray(picture.filter(ImageFilter.GaussianBlur(0.8))) * (1 - 0.12 * (x * x + y * y))[..., None]


def frames(behind, things, times, shutter=0.0, noise=0.0, shake=0.0, seed=0):
    """Images at these times. `shutter` is the share of a frame that each lasts, and `shake` is in pixels."""
    rng = np.random.default_rng(seed)
    grain = noise * rng.standard_normal((behind.shape[0] + 32, *behind.shape[1:]), np.float32)
    for time in times:
        image = behind.astype(np.float32)
        for thing in things:
            _draw(image, thing, time, shutter)
        gain = 1 + 0.006 * shake * np.sin(time / 9)
        image = gain * image + np.roll(grain[rng.integers(32) :][: len(image)], rng.integers(image.shape[1]), axis=1)
        picture = Image.fromarray(image.clip(0, 255).astype(np.uint8))
        if shake:
            x, y, turn = shake * np.sin(time * np.array([0.21, 0.33, 0.15])) * (1, 0.7, 0.002)
            picture = picture.rotate(np.degrees(turn), Image.BILINEAR, translate=(x, y), fillcolor=(90, 90, 90))
        yield np.asarray(picture)


def _draw(image, thing, time, shutter):
    ends = np.array([thing.pose(time + share * shutter) for share in (-0.5, 0.5)])
    if np.isnan(ends).any():
        return
    moments = 1 + int(min(np.ptp(ends[:, :2], axis=0).max(), 24))
    poses = [thing.pose(time + shutter * ((k + 0.5) / moments - 0.5)) for k in range(moments)]
    reach = thing.reach * (1.6 if thing.shadow else 1)
    low = np.clip(ends[:, :2].min(axis=0) - reach, 0, image.shape[1::-1]).astype(int)
    high = np.clip(ends[:, :2].max(axis=0) + reach + 1, 0, image.shape[1::-1]).astype(int)
    y, x = np.mgrid[low[1] : high[1], low[0] : high[0]]
    window, total = image[low[1] : high[1], low[0] : high[0]], 0
    for cx, cy, angle in poses:
        cos, sin = np.cos(angle), np.sin(angle)
        u, v = cos * (x - cx) + sin * (y - cy), cos * (y - cy) - sin * (x - cx)
        colors, depths = thing.paint(u, v, cx + cy)
        lit = window
        if thing.shadow:
            under = thing.paint(u - 0.2 * thing.radius, v - 0.35 * thing.radius, 0)[1]
            lit = window * (1 - thing.shadow * np.clip(0.5 + under / (0.4 * thing.radius), 0, 1))[..., None]
        total = total + lit + np.clip(0.5 + depths / 1.4, 0, 1)[..., None] * (colors - lit)
    window[:] = total / moments
