"""A video file, decoded as a stream of upright RGB images with square pixels."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Self

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from physicsformer.core.errors import UserError
from physicsformer.core.files import atomic, looking_at
from physicsformer.data.limits import MAX_FRAMES

VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".webm", ".mkv", ".avi")
MAX_VIDEO_BYTES = 2 * 2**30
MAX_SIDE = 4096
MIN_SIDE = 32
# FFmpeg goes by content, and would follow a playlist that is named like a film to other files.
ONLY_FILMS = {"format_whitelist": "mov,matroska,avi", "protocol_whitelist": "file"}
TICK = Fraction(1, 90000)


@dataclass(frozen=True, kw_only=True, eq=False)
class Film:
    path: Path
    width: int
    height: int
    times: np.ndarray  # seconds from the first frame to each
    stamps: np.ndarray | None  # the stream's own times; None in AVI, whose frames can only be counted
    quarter_turns: int

    @classmethod
    def open(cls, path: Path | str) -> Self:
        """Reads the index and one frame, so that a broken or too long film is refused at once."""
        path = Path(path)
        with looking_at(path):
            if path.stat().st_size > MAX_VIDEO_BYTES:
                raise UserError(f"{path}: the file is over the limit of {MAX_VIDEO_BYTES >> 30} GiB; trim the film")
        with _reading(path) as (container, stream):
            if not MIN_SIDE <= min(stream.width, stream.height) <= max(stream.width, stream.height) <= MAX_SIDE:
                sides = f"each side must be from {MIN_SIDE} to {MAX_SIDE}"
                raise UserError(f"{path}: the picture is {stream.width} by {stream.height} pixels; {sides}")
            stamps, counted = _stamps(path, container, stream), container.format.name == "avi"
            times = (stamps - stamps[0]) * float(stream.time_base or TICK)
            size = round(stream.width * (stream.sample_aspect_ratio or 1)), stream.height
        with _reading(path) as (container, stream):
            if (first := next(container.decode(stream), None)) is None:
                raise UserError(f"{path}: the film is broken: none of its frames can be decoded")
        turns = round(first.rotation / 90) % 4
        width, height = size[::-1] if turns % 2 else size
        return cls(
            path=path, width=width, height=height, times=times, stamps=None if counted else stamps, quarter_turns=turns
        )

    @property
    def frames(self) -> int:
        return len(self.times)

    def image(self, frame: int, shrink: int = 1) -> np.ndarray:
        """[height, width, 3], with each side divided by `shrink`."""
        if not 0 <= frame < self.frames:
            raise UserError(f"{self.path}: has frames 0 to {self.frames - 1}, and no frame {frame}")
        for _, image in self.numbered([frame], shrink):
            return image
        raise UserError(f"{self.path}: the film is broken: frame {frame} cannot be decoded")

    def images(self) -> Iterator[np.ndarray]:
        return (image for _, image in self.numbered(range(self.frames)))

    def numbered(self, frames: Iterable[int], shrink: int = 1) -> Iterator[tuple[int, np.ndarray]]:
        """These frames in order, each with its number. Those that the decoder drops are left out."""
        wanted, converter = set(frames), VideoReformatter()
        first, last = min(wanted), max(wanted)
        width, height = self.width // shrink, self.height // shrink
        size = (height, width) if self.quarter_turns % 2 else (width, height)
        with _reading(self.path) as (container, stream):
            stream.thread_type = "AUTO"
            if first and self.stamps is not None:
                container.seek(int(self.stamps[max(first - 8, 0)]), stream=stream)  # key frames are stored early
            for count, frame in enumerate(container.decode(stream)):
                number = count if self.stamps is None else int(np.searchsorted(self.stamps, frame.pts or 0))
                if number in wanted:
                    method = "AREA" if shrink > 1 else "BILINEAR"
                    image = converter.reformat(frame, *size, "rgb24", interpolation=method).to_ndarray()
                    yield number, np.ascontiguousarray(np.rot90(image, self.quarter_turns))
                if number >= last:
                    return


def write_film(path: Path, images: Iterable[np.ndarray], times: Iterable[float], quality: int = 20) -> None:
    """H.264, which takes even sides. A lower `quality` is finer."""
    with atomic(path) as scratch, av.open(str(scratch), "w", format="mp4") as container:
        stream = container.add_stream("libx264", options={"crf": str(quality), "preset": "veryfast"})
        stream.time_base = stream.codec_context.time_base = TICK
        for count, (image, time) in enumerate(zip(images, times, strict=False)):
            height, width = (side // 2 * 2 for side in image.shape[:2])
            if not count:
                stream.width, stream.height = width, height
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image[:height, :width]), "rgb24")
            frame.pts, frame.time_base = round(time / TICK), TICK
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


@contextmanager
def _reading(path: Path) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    try:
        with av.open(str(path.absolute()), container_options=ONLY_FILMS, metadata_errors="ignore") as container:
            if not container.streams.video:
                raise UserError(f"{path}: the file holds no video")
            if (stream := container.streams.video[0]).codec_context is None:
                raise UserError(f"{path}: its codec cannot be decoded; save the film as H.264 or HEVC")
            yield container, stream
    except av.FFmpegError as error:
        cause = error.strerror if isinstance(error, OSError) else "it is broken, or not MP4, MOV, WebM or AVI"
        raise UserError(f"{path}: cannot be read as a film: {cause}") from error


def _stamps(path: Path, container: InputContainer, stream: av.VideoStream) -> np.ndarray:
    stamps, stored, counted = set(), 0, container.format.name == "avi"
    for packet in container.demux(stream):
        stamp = packet.dts if counted else packet.pts
        stored += bool(packet.size) and not packet.is_corrupt
        if packet.size and stamp is not None and not packet.is_discard:
            stamps.add(stamp)
        if len(stamps) > MAX_FRAMES:
            raise UserError(
                f"{path}: the film is over the limit of {MAX_FRAMES} frames; trim it to the part that matters"
            )
    if len(stamps) < 2:
        raise UserError(f"{path}: the film has fewer than two frames, so no motion can be read")
    ordered = np.array(sorted(stamps))
    lasts = float((ordered[-1] - ordered[0] + np.diff(ordered).max()) * (stream.time_base or TICK))
    promised = float(stream.duration * (stream.time_base or TICK)) if stream.duration else 0
    if stored < stream.frames and lasts < promised - 0.25:  # a trimmed film, too, may list frames that it leaves out
        raise UserError(f"{path}: the film is cut short: it has {stored} of its {stream.frames} frames")
    return ordered
