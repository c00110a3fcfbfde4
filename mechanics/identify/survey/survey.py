"""The survey: from a scene as it was given to the scene as its clip bears it out."""

from dataclasses import replace

import numpy as np

from physicsformer.data.scene import Link, Scene
from physicsformer.mechanics.identify.findings import Findings, Gravity, Tether
from physicsformer.mechanics.identify.survey import exceptions, gravity, surfaces
from physicsformer.mechanics.identify.survey.clock import with_even_times
from physicsformer.mechanics.identify.survey.links import tethers_of
from physicsformer.mechanics.identify.survey.meetings import meetings_of, reaches_of
from physicsformer.mechanics.identify.survey.paths import Paths, paths_of
from physicsformer.mechanics.identify.survey.sizes import fitted_sizes
from physicsformer.mechanics.identify.survey.surfaces import Stretch
from physicsformer.mechanics.identify.survey.turns import turns_of


def survey(given: Scene) -> tuple[Paths, Findings, list[Stretch]]:
    paths = paths_of(with_even_times(given))
    tethers = tethers_of(paths, 1 if given.y_down else -1, gravity.known_gravity(paths) or gravity.EVERYDAY)
    flights = gravity.flights_of(paths, tethers) if paths.from_side else []
    down = gravity.down_of(paths, flights, tethers) if paths.from_side else 0
    paths, on_rail = surfaces.with_settled_angles(paths, down)
    turns = [
        turn for turn in turns_of(paths) if turn.object not in tethers or np.linalg.norm(turn.change) > paths.top / 2
    ]
    paths = surfaces.with_floors(paths, down, turns, tethers) if down else paths

    overlapping = exceptions.overlapping_pairs(paths)
    meetings = [own for own in meetings_of(paths, turns) if (min(own[:2]), max(own[:2])) not in overlapping]
    stretches = surfaces.stretches_of(paths, down) if down else []
    sizes = fitted_sizes(paths, meetings, stretches, down, overlapping)
    paths = surfaces.with_rides_on_surfaces(sizes.paths, stretches) if down else sizes.paths
    rides = gravity.rides_of(paths, stretches, down) if down else []
    pull = gravity.gravity_of(paths, down, flights, tethers, rides) if down else None
    held = exceptions.held_objects(paths, down, turns, meetings, flights, tethers)
    scene, swallowed = exceptions.swallowed_objects(paths)

    upright = on_rail | {ride.object for ride in rides if not ride.rolls and paths.round[ride.object]}
    findings = Findings(
        meetings=meetings,
        reaches=reaches_of(paths, meetings),
        tethers=tethers,
        rides=rides,
        gravity=pull,
        upright=frozenset(upright),
        spins=_first_spins(paths, stretches, upright),
        held=held,
        swallowed=swallowed,
        glimpsed=frozenset(i for i, own in paths.pieces.items() if len(own.times) == 1),
        overlapping=overlapping,
        endless=paths.endless,
        sized=sizes.sized,
        mended=sizes.mended,
        notes=_notes(given, scene, tethers, pull, held) + sizes.notes,
    )
    return replace(paths, scene=_completed(paths, scene, tethers, pull)), findings, stretches


def _first_spins(paths: Paths, stretches: list[Stretch], upright: set[int]) -> dict[int, float]:
    """A disc that is first seen moving along a surface is rolling on it."""
    found = {}
    for i, _, _, touch in (own for own in stretches if own.piece == 0):
        if paths.round[i] and not paths.angled[i] and i not in upright:
            vx, vy = paths.at(float(paths.pieces[i].times[0]))[i, 3:5]
            found[i] = float(touch.normal[0] * vy - touch.normal[1] * vx) / paths.shapes.radii[i]
    return found


def _completed(paths: Paths, scene: Scene, tethers: dict[int, Tether], pull: Gravity | None) -> Scene:
    links = tuple(
        Link(body=i, kind=own.kind, anchor=paths.units.scene_points(own.anchor)[0]) for i, own in tethers.items()
    )
    scene = replace(scene, links=links) if links else scene
    if pull and scene.gravity and not scene.metres and scene.has_clock and pull.shown and not pull.starts:
        scene = replace(scene, metres=scene.gravity / paths.in_source_units(pull.size))
    return replace(scene, y_down=pull.down > 0) if pull else scene


def _notes(
    given: Scene, scene: Scene, tethers: dict[int, Tether], pull: Gravity | None, held: dict[int, float]
) -> list[str]:
    names, declared = [body.name for body in scene.bodies], {link.body for link in given.links}
    notes = [
        f"the scene file has no {place.name}, so one was found from the tracks"
        for place in scene.fixed[len(given.fixed) :]
    ]
    notes += [f"{names[i]} moves as if on a {own.kind}" for i, own in tethers.items() if i not in declared]
    notes += [
        f"{name} is taken to swallow what goes into it"
        for name in dict.fromkeys(own.name for own in scene.regions if own not in given.regions)
    ]
    for i, until in held.items():
        notes.append(
            f"{names[i]} is held or pushed by something unseen"
            + (f" until {moment(scene, until)}" if until < np.inf else "")
        )
    if pull and not pull.shown:
        remedy = "it is taken to be the Earth's" if scene.metres else "give `scale` and `gravity` in the scene file"
        notes.append(f"the clip cannot show gravity's size; {remedy}")
    return notes


def moment(scene: Scene, seconds: float) -> str:
    return f"{seconds:.2f} s" if scene.has_clock else f"frame {scene.frame_at(seconds - scene.duration)}"
