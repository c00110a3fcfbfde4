"""School experiments with a known truth, as a tracker would give them. Lengths are in metres."""

import numpy as np
import pandas as pd

from physicsformer import read_scene
from physicsformer.eval.baselines.plain_engine import Constants, play
from physicsformer.eval.unseen_worlds import stack

G, STEP = 9.81, 1e-4
FLOOR = {"name": "floor", "line": [[-2, 0], [2, 0]]}


def scene(paths, seconds, rate=60, noise=3e-4, times=lambda exact: exact, columns=("x", "y"), **described):
    """`paths` gives each object's coordinates as a function of the times."""
    exact, rng = np.arange(round(seconds * rate) + 1) / rate, np.random.default_rng(0)
    tables = []
    for name, path in paths.items():
        own = np.stack(np.broadcast_arrays(exact, *path(exact))[1:], axis=1)[:, : len(columns)]
        table = pd.DataFrame(own + rng.normal(0, noise, own.shape), columns=columns)
        tables.append(table.assign(time=times(exact), object=name).dropna())
    return read_scene(pd.concat(tables), scene_file={"view": "overhead", "scale": "m"} | described)


def integrated(accelerations, places, velocities, seconds):
    """Each coordinate as a function of the times."""
    places, velocities, history = np.array(places, float), np.array(velocities, float), []
    for _ in range(round(seconds / STEP) + 2):
        history.append(places)
        velocities = velocities + STEP * accelerations(places, velocities)
        places = places + STEP * velocities
    clock = STEP * np.arange(len(history))
    return [lambda times, own=own: np.interp(times, clock, own) for own in np.transpose(history)]


def discs(radius, *names, **more):
    return [{"object": name, "radius": radius, **more.get(name.split()[0], {})} for name in names]


def carts(force, **options):
    """A cart of 0.4 kg at 0.7 m/s meets one of 1 kg at rest. `force` takes their gap and how fast that closes."""

    def accelerations(x, v):
        return force(x[1] - x[0] - 0.1, v[0] - v[1]) * np.array([-1 / 0.4, 1.0])

    red, blue = integrated(accelerations, [0, 0.6], [0.7, 0], 1.6)
    paths = {"red cart": lambda t: (red(t), 0), "blue cart": lambda t: (blue(t), 0)}
    return scene(paths, 1.6, **{"objects": discs(0.05, *paths, red={"mass": 0.4})} | options)


def bumper(gap, closing):
    return 400 * max(-gap, 0)


def velcro(gap, closing):
    return (gap < 0.001) * 200 * closing


def magnet(gap, closing):
    return 250 * np.exp(-gap / 0.012)


def hard(gap, closing):
    return 2e5 * max(-gap, 0)


def bouncing(floor=0.0, **options):
    """Dropped from 0.8 m, it keeps 0.7 of its speed."""

    def height(times):
        first = np.sqrt(2 * 0.8 / G)
        flights = 2 * first * 0.7 ** np.arange(12)
        landings = np.cumsum(flights) - first
        k = np.searchsorted(landings, times)
        return G / 2 * (landings[k] - times) * (times - landings[k] + flights[k])

    fixed = [{"name": "floor", "line": [[-1, floor], [1, floor]]}]
    described = {"view": "side", "objects": discs(0.03, "ball"), "fixed": fixed}
    return scene({"ball": lambda t: (0, 0.03 + height(t))}, 1.5, **described | options)


def on_slope(acceleration, shape, slip=0.0, **options):
    """Down a ramp of 20 degrees, with its centre 0.02 m above that. The ramp is drawn `slip` too high."""
    along, up = np.exp(-1j * np.radians(20)) * np.array([1, 1j])
    ends = [[0, 0.5 + slip], [1.3 * along.real, 0.5 + 1.3 * along.imag + slip]]

    def path(times):
        places = 0.5j + 0.02 * up + along * (0.1 + acceleration * times**2 / 2)
        return places.real, places.imag

    described = {"view": "side", "objects": [shape], "fixed": [{"name": "ramp", "line": ends}]}
    return scene({shape["object"]: path}, 0.9, **described | options)


def pendulum(**options):
    """0.6 m long, and let go at 0.25 radians."""
    [angle] = integrated(lambda angles, _: -G / 0.6 * np.sin(angles), [0.25], [0], 4)
    path = lambda t: (0.6 * np.sin(angle(t)), -0.6 * np.cos(angle(t)))  # noqa: E731
    return scene({"bob": path}, 4, view="side", objects=discs(0.02, "bob"), **options)


def spring():
    """0.5 kg on 20 N/m."""
    links, objects = [{"object": "weight", "kind": "spring", "to": [0, 1]}], discs(0.02, "weight", weight={"mass": 0.5})
    paths = {"weight": lambda t: (0, 0.4 + 0.05 * np.cos(np.sqrt(40) * t))}
    return scene(paths, 3, rate=30, noise=1e-3, view="side", objects=objects, links=links)


def thrown():
    """Held still, carried up and forward from 0.5 s, and let go at 0.8 s. It would land at 1.57 s."""

    def path(times):
        pushed, free = (times - 0.5).clip(0, 0.3), (times - 0.8).clip(min=0)
        along = pushed**2 / 2 + 0.3 * free
        return 4 * along, 0.73 + 8 * along - G * free**2 / 2

    return scene({"ball": path}, 1.25, view="side", objects=discs(0.03, "ball"), fixed=[FLOOR])


def tower(thrown=True, **options):
    """Four boxes, 0.06 m high each. A ball is thrown at them, or they only stand."""
    layout = stack()
    start = layout.start.copy()
    if not thrown:
        start[0] = -0.6, 0.04, 0, 0, 0, 0
    states = play(layout.scene, start, Constants(bounce=0.2, friction=0.5, gravity=-G), 1.5, every=3).states
    paths = {body.name: lambda t, own=states[:, i]: own[:, :3].T for i, body in enumerate(layout.scene.bodies)}
    objects = [
        {"object": b.name} | ({"outline": b.outline} if b.outline else {"radius": 0.04}) for b in layout.scene.bodies
    ]
    return scene(paths, 1.5, columns=("x", "y", "angle"), view="side", objects=objects, fixed=[FLOOR], **options)


def row(**options):
    """At 0.3 s the cue ball stops against a row of touching balls, and the last of them rolls into a pocket."""
    paths = {
        "cue ball": lambda t: (np.minimum(t, 0.3), 0),
        "red ball": lambda t: (0.36, 0),
        "green ball": lambda t: (0.42, 0),
        "blue ball": lambda t: (np.where(t < 0.79, 0.48 + np.maximum(t - 0.3, 0), np.nan), 0),
    }
    pocket = {"name": "pocket", "center": [1.02, 0], "radius": 0.06, "swallows": True}
    return scene(paths, 1.2, objects=discs(0.03, *paths), regions=[pocket], **options)
