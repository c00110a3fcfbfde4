"""From noisy tracks to states. Cleaning yields no contacts and nothing after the clip.

Each track is fitted, robustly, as one unbroken path of free flights that may bend at the frames given.
"""

from dataclasses import replace

import numpy as np

from physicsformer.core.errors import UserError
from physicsformer.data import camera, state
from physicsformer.data.flight import glide
from physicsformer.data.limits import MAX_FRAMES
from physicsformer.data.scene import Body, Forces, Scene, motion_from_tracks

NOISE = 0.012  # a typical error of position; larger ones count for less and less
KICK = 1.0  # a typical change of velocity at a contact: all that is known of a flight with no rows
DOUBTFUL_SHIFT = 0.05  # a row that occlusion moved this far counts half
NUDGE = 0.05  # of speed, for derivatives; a body too slow to slide has none at its own speed
ITERATIONS = 4
SPIN_FRAMES, LEAST_SPIN = 6, 0.5  # over so many frames, a slower spin is within the noise of a mask's yaw


def resample(scene: Scene, frame_time: float) -> Scene:
    """The same clip at another frame time, ending at the same moment. A frame with no row near it stays unknown."""
    if scene.times is None and np.isclose(scene.frame_time, frame_time):
        return scene
    if scene.duration > (longest := MAX_FRAMES * frame_time):
        raise UserError(f"the clip lasts {scene.duration:.0f} s, over the prefix route's limit of {longest:.0f} s")
    old = (np.arange(scene.frames) + 1 - scene.frames) * scene.frame_time
    old = old if scene.times is None else scene.times - scene.duration
    new = np.arange(-int(1e-6 - old[0] / frame_time), 1) * frame_time
    tracks = np.full((len(new), len(scene.bodies), 2), np.nan)
    for i, track in enumerate(scene.tracks.swapaxes(0, 1)):
        if (seen := ~np.isnan(track[:, 0])).any():
            near = np.abs(new[:, None] - old[seen]).min(axis=1) < 0.51 * frame_time
            tracks[near, i] = np.stack([np.interp(new[near], old[seen], axis) for axis in track[seen].T], axis=-1)
    motion = motion_from_tracks(tracks, scene.bodies)
    return replace(scene, motion=motion, frame_time=frame_time, times=None, angles=None)


def clean(scene: Scene, bends: list[list[int]]) -> Scene:
    """Positions and velocities at every frame, for each object that was seen at all."""
    if scene.view == "exact":
        return scene
    raw = scene.tracks.astype(np.float64)
    tracks, trust, positions = raw, np.ones(raw.shape[:2]), raw
    fits = [_Fit(body, scene.forces, scene.frame_time, raw[:, i], bends[i]) for i, body in enumerate(scene.bodies)]
    for _ in range(ITERATIONS):
        if scene.view == "clevrer":
            tracks, trust = _undo_occlusion(raw, positions, scene.bodies)
        positions = np.stack([fit.improve(tracks[:, i], trust[:, i]) for i, fit in enumerate(fits)], axis=1)
    motion = motion_from_tracks(positions, scene.bodies)
    motion[..., state.VELOCITY] = np.pad(np.stack([fit.velocities() for fit in fits], axis=1), [(0, 0), (0, 0), (0, 1)])
    if scene.view == "masks" and scene.angles is not None:
        for i, body in enumerate(scene.bodies):
            yaws = scene.angles[:, i] if body.shape == "cube" else np.zeros(scene.frames)
            motion[:, i, state.ORIENTATION], motion[:, i, state.SPIN] = _turning(yaws, scene.frame_time)
    return replace(scene, motion=motion)


def _turning(yaws: np.ndarray, frame_time: float) -> tuple[np.ndarray, np.ndarray]:
    """The orientation [T, 4] and spin [T, 3] at every frame. Spin is read backwards, so no later hit shows in it."""
    frames, known = np.arange(len(yaws)), ~np.isnan(yaws)
    if not known.any():
        return np.full(4, np.nan), np.full(3, np.nan)
    yaws, earlier = (np.interp(frames - lag, frames[known], yaws[known]) for lag in (0, SPIN_FRAMES))
    spins = (yaws - earlier) / (SPIN_FRAMES * frame_time)
    orientations = np.outer(np.cos(yaws / 2), [1, 0, 0, 0]) + np.outer(np.sin(yaws / 2), [0, 0, 0, 1])
    return orientations, np.outer(spins * (np.abs(spins) > LEAST_SPIN), [0, 0, 1])


def _undo_occlusion(raw: np.ndarray, positions: np.ndarray, bodies: tuple[Body, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Take out the shift that the camera would give objects at `positions`, and trust shifted rows less."""
    shift = camera.project(positions, bodies).shift
    return raw - shift, 1 / (1 + (shift**2).sum(axis=-1) / DOUBTFUL_SHIFT**2)


class _Fit:
    """One object's path: a position at its first row, and a velocity at the start of each flight."""

    def __init__(self, body: Body, forces: Forces, frame_time: float, track: np.ndarray, bends: list[int]) -> None:
        self.body, self.forces = body, forces
        self.seen = ~np.isnan(track[:, 0])
        first = int(self.seen.argmax())
        # A contact found at a frame happened, on average, half a frame earlier.
        starts = np.array([first, *sorted({bend - 0.5 for bend in bends if bend > first})])
        elapsed = np.arange(len(track))[:, None] - starts
        self.flight = np.maximum((elapsed >= 0).sum(axis=1) - 1, 0)
        earliest, latest = np.r_[-np.inf, np.zeros(len(starts) - 1)], np.r_[np.diff(starts), np.inf]
        self.elapsed = np.clip(elapsed, earliest, latest) * frame_time  # [T, flights], time spent in each so far
        self.origin, self.launches = np.zeros(2), np.zeros((len(starts), 2))
        changes = np.kron(np.diff(np.eye(len(starts)), axis=0), np.eye(2))
        self.prior = (NOISE / KICK) ** 2 * (changes.T @ changes + 0.1 * np.eye(2 * len(starts)))
        self.fitted = False

    def improve(self, track: np.ndarray, trust: np.ndarray) -> np.ndarray:
        """Take a reweighted Gauss-Newton step, and return the positions [T, 2]."""
        if not self.seen.any():
            return track
        if not self.fitted:
            self._solve(track, trust, self.elapsed[..., None, None] * np.eye(2), np.zeros_like(track))
            self.fitted = True
        offsets, slopes = self._offsets()
        errors = ((track - self.origin - offsets) ** 2).sum(axis=-1)
        self._solve(track, trust / np.sqrt(1 + errors / NOISE**2), slopes, offsets)
        speeds, headings = self._polar()
        return self.origin + glide(self.body, self.forces, speeds, self.elapsed)[0] @ headings

    def velocities(self) -> np.ndarray:
        speeds, headings = self._polar()
        velocities = glide(self.body, self.forces, speeds, self.elapsed)[1][..., None] * headings
        return velocities[np.arange(len(self.flight)), self.flight] if self.fitted else velocities[:, 0] * np.nan

    def _polar(self) -> tuple[np.ndarray, np.ndarray]:
        speeds = np.maximum(np.linalg.norm(self.launches, axis=-1), 1e-4)
        return speeds, self.launches / speeds[:, None]

    def _offsets(self) -> tuple[np.ndarray, np.ndarray]:
        """The path [T, 2] from the origin, and its derivative [T, flights, 2, 2] by each flight's velocity."""
        speeds, headings = self._polar()
        distance, further = glide(self.body, self.forces, np.stack([[speeds], [speeds + NUDGE]]), self.elapsed)[0]
        along = headings[:, :, None] * headings[:, None]
        lengthwise = (further - distance) / NUDGE
        sideways = np.where(speeds > NUDGE, distance / speeds, lengthwise)
        slopes = lengthwise[..., None, None] * along + sideways[..., None, None] * (np.eye(2) - along)
        return distance @ headings, slopes

    def _solve(self, track: np.ndarray, weights: np.ndarray, slopes: np.ndarray, offsets: np.ndarray) -> None:
        count, flights = int(self.seen.sum()), len(self.launches)
        by_velocity = slopes[self.seen].transpose(0, 2, 1, 3).reshape(count, 2, 2 * flights)
        design = np.concatenate([np.broadcast_to(np.eye(2), (count, 2, 2)), by_velocity], axis=-1).reshape(
            2 * count, -1
        )
        weighted = design.T * np.repeat(weights[self.seen], 2)
        curvature, pull = weighted @ design, weighted @ (track - self.origin - offsets)[self.seen].ravel()
        curvature[2:, 2:] += self.prior
        pull[2:] -= self.prior @ self.launches.ravel()
        step = np.linalg.solve(curvature, pull)
        self.origin, self.launches = self.origin + step[:2], self.launches + step[2:].reshape(-1, 2)
