"""From edits and changed laws to what a rollout takes: its dynamics, and what is done to each object's state.

Shapes: N objects, K = N + the fixed bodies, E edits.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from physicsformer.core.errors import UserError
from physicsformer.mechanics.engine import state as s
from physicsformer.mechanics.engine.geometry import GAP, NORMAL_Y, SECOND
from physicsformer.mechanics.engine.probes import contacts_of
from physicsformer.mechanics.identify.clip import Clip
from physicsformer.mechanics.identify.outlines import ENDLESS
from physicsformer.mechanics.identify.record import doubt_in_steps
from physicsformer.mechanics.identify.tracks import Contacts, Record
from physicsformer.mechanics.worlds.edits import EARTH, Edit, Laws, When

NOWHERE = (math.nan, math.nan)


class Changed(NamedTuple):
    during: s.Dynamics  # the clip
    after: s.Dynamics
    rows: np.ndarray  # [E, 12], as `unroll` takes them


def changed(
    clip: Clip, record: Record, contacts: Contacts, usual: s.Dynamics, edits: Mapping[int, Edit], laws: Laws
) -> Changed:
    phases, rows = [usual], []
    for when in ("start", "now"):
        own, lawful = {i: edit for i, edit in edits.items() if edit.when == when}, bool(laws) and laws.when == when
        if not own and not lawful:
            phases.append(phases[-1])
            continue
        editor = _Editor(clip, record, contacts, phases[-1], when)
        if lawful:
            editor.change_laws(laws)
        for i, edit in own.items():
            editor.change_object(i, edit)
        if when == "start":
            editor.keep_amplitudes()
        phases.append(editor.dynamics)
        rows += editor.rows
    return Changed(phases[1], phases[2], np.array(rows, float).reshape(-1, 12))


class _Editor:
    def __init__(self, clip: Clip, record: Record, contacts: Contacts, before: s.Dynamics, when: When) -> None:
        self.clip, self.record, self.contacts, self.before, self.when = clip, record, contacts, before, when
        self.dynamics = before._replace(
            law=before.law.copy(), bodies=before.bodies.copy(), links=before.links.copy(), pairs=before.pairs.copy()
        )
        self.objects, self.steps, self.rows = len(clip.free), len(clip.tracks.times), list[tuple[float, ...]]()

    def change_laws(self, laws: Laws) -> None:
        _, law, bodies, _, pairs, _ = self.dynamics
        if any(not 0 <= k < self.objects for pair in laws.pairs | laws.ghosts for k in pair):
            raise UserError(f"a pair in the laws is two numbers below {self.objects}, which count the scene's objects")
        factor = laws.gravity_factor * (1 if laws.gravity is None else laws.gravity / self._gravity())
        law[[s.FALL, s.TILT_X, s.TILT_Y, s.SKID]] *= factor
        bodies[:, s.DECELERATION] *= factor  # a table brakes an object by its weight
        everything, hit = np.ones(pairs.shape[:2], bool), np.zeros(pairs.shape[:2], bool)
        for i, j in laws.pairs:
            hit[i, j] = hit[j, i] = True
        self._change_surfaces(laws, list(range(self.objects)), everything, hit if laws.pairs else everything)
        for i, j in laws.ghosts:
            pairs[[i, j], [j, i], s.SURFACE] = s.GHOST
            self._add(i)
        for i in range(self.objects) if factor != 1 else ():
            self._add(i, released=self.record.free[i] < self.steps)

    def change_object(self, i: int, edit: Edit) -> None:
        _, _, bodies, links, pairs, _ = self.dynamics
        scene, units, length = self.clip.scene, self.clip.units, self.clip.units.width * self.clip.scene.scale
        if edit.remove:
            self._add(i, step=0 if self.when == "start" else None, removed=True)
            return
        if edit.friction_factor != 1 or edit.bounce is not None or edit.sticks:
            own = np.zeros(pairs.shape[:2], bool)
            own[i] = own[:, i] = True
            self._change_surfaces(edit, [i], own, own)
        bodies[i, [s.INVERSE_MASS, s.INVERSE_INERTIA, s.INVERSE_ROLL]] *= 0 if edit.fixed else 1 / edit.mass_factor
        kind, shift = links[i, s.LINK], np.divide(edit.shift or (0, 0), length)
        if edit.stiffness_factor != 1 and kind != s.SPRING:
            raise UserError(f"{edit.object} is on no spring; declare one under `links` in the scene file")
        links[i, s.STIFFNESS] *= edit.stiffness_factor / edit.mass_factor
        if edit.length_factor != 1:
            if kind not in (s.STRING, s.ROD):
                raise UserError(f"{edit.object} is on no string or rod; declare one under `links` in the scene file")
            links[i, s.LENGTH] *= edit.length_factor
            shift += (edit.length_factor - 1) * (self._state(i)[i, :2] - links[i, s.ANCHOR_X : s.ANCHOR_Y + 1])
        if edit.height_factor != 1:
            shift[1] += (edit.height_factor - 1) * self._height(i, edit.object)
        place = units.points(np.subtract(edit.position, scene.origin) / scene.scale) if edit.position else NOWHERE
        velocity = np.multiply(edit.velocity, units.time / length) if edit.velocity else NOWHERE
        speed = edit.speed_factor * (not edit.fixed)
        moved = bool(edit.position or edit.velocity or edit.turn or shift.any() or speed != 1)
        released = moved or (kind == s.SPRING and links[i, s.STIFFNESS] != self.before.links[i, s.STIFFNESS])
        self._add(i, released=released, state=(speed, edit.turn, *shift, *place, *velocity))

    def keep_amplitudes(self) -> None:
        """The same experiment: a pendulum swings as wide, and a spring goes as far from where it would now rest."""
        for i, tether in self.clip.findings.tethers.items():
            (old, fall), (new, new_fall) = ((own.links[i], own.law[s.FALL]) for own in (self.before, self.dynamics))
            if tether.kind == "spring":
                sag = new_fall / new[s.STIFFNESS] - fall / old[s.STIFFNESS]
                ratio, shift = new[s.STIFFNESS] / old[s.STIFFNESS], sag * tether.axis[1] * tether.axis
            else:
                ratio, shift = new[s.LENGTH] / old[s.LENGTH] * (new_fall / fall if fall else 1), np.zeros(2)
            sent = any(row[0] == i and not math.isnan(row[-1]) for row in self.rows)
            if ratio != 1 or shift.any():
                self._add(i, released=True, state=(1 if sent else math.sqrt(ratio), 0, *shift, *NOWHERE, *NOWHERE))

    def _change_surfaces(self, change: Edit | Laws, objects: list[int], rubbed: np.ndarray, hit: np.ndarray) -> None:
        """`rubbed` and `hit` [N, K] are the pairs whose friction and whose bounce it is about."""
        _, _, bodies, _, pairs, _ = self.dynamics
        between = hit & (np.arange(pairs.shape[1]) < self.objects) & (pairs[..., s.SURFACE] != s.GHOST)
        if change.friction_factor != 1:
            pairs[rubbed, s.COULOMB] *= change.friction_factor
            bodies[objects, s.DECELERATION :] *= change.friction_factor
            for i in objects:
                self._add(i, released=self.record.free[i] < self.steps)
        if change.bounce is not None:
            pairs[hit, s.RESTITUTION] = change.bounce
            pairs[hit & (pairs[..., s.SURFACE] == s.STICKY), s.SURFACE] = s.PLAIN
            pairs[between, s.COULOMB] *= change.bounce < 1  # or a glancing hit would still lose energy
            for i in objects if self.when == "start" else ():
                self._release_before_hit(i, hit[i, self.objects :])
        pairs[between & change.sticks, s.SURFACE] = s.STICKY
        for i in objects if change.bounce is not None or change.sticks else ():
            if hit[i].any():
                self._add(i)

    def _release_before_hit(self, i: int, fixed: np.ndarray) -> None:
        steps = np.flatnonzero((self.contacts.touching[:, i, self.objects :][:, fixed] == s.HITTING).any(axis=1))
        if len(steps):
            early = min([steps[0], *(during.start for own, during, _ in self.clip.soft_steps if own == [i])])
            self._add(i, step=max(early - doubt_in_steps(self.clip) - 1, self._step(i)), released=True)

    def _add(
        self,
        i: int,
        step: int | None = None,
        removed: bool = False,
        released: bool = False,
        state: tuple[float, ...] = (1, 0, 0, 0, *NOWHERE, *NOWHERE),
    ) -> None:
        """An object that is neither removed nor released keeps to its track until it meets another."""
        self.rows.append((i, self._step(i) if step is None else step, removed, released, *state))

    def _step(self, i: int) -> int:
        free = self.record.free[i]
        return self.steps - 1 if self.when == "now" else int(free if free < self.steps else self.record.spans[i, 0])

    def _state(self, i: int) -> np.ndarray:
        return self.record.states[self._step(i)]

    def _gravity(self) -> float:
        """The clip's, in m/s^2."""
        scene, units, fall = self.clip.scene, self.clip.units, abs(self.before.law[s.FALL])
        if fall and scene.metres and scene.has_clock and not scene.gravity:
            return fall * units.width * scene.scale * scene.metres / units.time**2
        return scene.gravity or EARTH

    def _height(self, i: int, name: str) -> float:
        """The y of its lowest point, from the fixed body below it."""
        states, down = self._state(i), np.sign(self.before.law[s.FALL])
        for margin in (4.0, 32.0, ENDLESS):
            found = contacts_of(self.clip.shapes, states, i, margin)
            if len(found := found[(found[:, SECOND] >= self.objects) & (found[:, NORMAL_Y] * down < -0.7)]):
                nearest = found[found[:, GAP].argmin()]
                return max(nearest[GAP], 0) / nearest[NORMAL_Y]
        raise UserError(f"{name} has no height, as nothing lies below it; give a side view's floor in the scene file")
