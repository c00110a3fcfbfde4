"""A scene from its masks, tracked once and then kept on disk."""

import hashlib
from contextlib import suppress
from pathlib import Path

import safetensors
import safetensors.numpy

from physicsformer.core.errors import UserError
from physicsformer.core.files import Readable, read_bytes
from physicsformer.data.limits import require_within_limits
from physicsformer.data.masks.detections import read_detections
from physicsformer.data.masks.linking import link
from physicsformer.data.masks.tracking import MaskTracks, track
from physicsformer.data.scene import Scene
from physicsformer.data.track_cache import keep, tracker_folder


def read_masks(path: Readable) -> Scene:
    """The cache goes by the file's content and the tracker's code, so it is never stale. It need not be writable."""
    content = read_bytes(path)
    name = hashlib.sha256(content).hexdigest()[:32]
    kept = tracker_folder("masks", Path(__file__).parent) / name[:2] / f"{name}.safetensors"
    with suppress(OSError, TypeError, safetensors.SafetensorError):
        return MaskTracks(**safetensors.numpy.load(kept.read_bytes())).scene()
    found = read_detections(path, content)
    if not (objects := link(found)):
        raise UserError(f"{path}: no object is detected in more than a few frames")
    require_within_limits(str(path), len(objects), found.length)
    tracks = track(found, objects)
    keep(kept, safetensors.numpy.save(tracks._asdict()))
    return tracks.scene()
