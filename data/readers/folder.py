"""A DATA folder: questions, with the tracks, annotations, masks or videos of their scenes."""

import logging
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from physicsformer.core.errors import UserError
from physicsformer.core.files import read_bytes
from physicsformer.data.clevrer.annotations import read_annotation
from physicsformer.data.clevrer.archive import Member
from physicsformer.data.masks.cache import read_masks
from physicsformer.data.questions.question import Question
from physicsformer.data.readers import listing
from physicsformer.data.readers.description import Description
from physicsformer.data.readers.listing import QUESTION_FILES, TRACK_FILES, Copies, Listing
from physicsformer.data.readers.questions import read_questions
from physicsformer.data.readers.recording import Recording, Source
from physicsformer.data.readers.scene_file import SceneFile
from physicsformer.data.readers.tracks import Tracks
from physicsformer.data.scene import Scene

log = logging.getLogger(__name__)

SCENE_FILES = ("scenes.json", "scenes.yaml", "scenes.yml")
TRAINING, HELD_OUT = range(10000, 14499), range(14499, 15000)  # the paper's split of the validation scenes
SPANS = {"heldout": HELD_OUT, "validation": range(10000, 15000), "test": range(15000, 20000)}
WANTED = {
    "tracks": "tracks.csv[.gz]",
    "annotations": "annotation_NNNNN.json or annotation_*.zip",
    "masks": "derender_proposals.zip or its sim_NNNNN.json",
}
FILMS = "a scenes.json or scenes.yaml that names each `video`"

Split = Literal["train", "heldout", "validation", "test", "all"]
Kind = Literal["tracks", "official", "masks", "videos"]
FilmReader = Callable[[Path, Description, Recording], Scene]


@dataclass(frozen=True)
class Asked:
    """A scene's questions, and the file they came from."""

    file: Path
    questions: tuple[Question, ...]


class DataFolder:
    """A scene is read when it is wanted. Masks are read only on request, or where there is nothing else.

    So are the videos that a scene file names, which `read_film` tracks.
    """

    def __init__(self, folder: Path, recording: Recording, read_film: FilmReader | None = None) -> None:
        self.read_film = read_film
        self.folder, self.recording, self.listing = folder, recording, Listing.of(folder)
        self.question_files = self.listing.named(QUESTION_FILES)
        self.sources: dict[Source, list[Path]] = {
            "tracks": self.listing.named(TRACK_FILES),
            "annotations": self.listing.like(listing.ANNOTATION, listing.ANNOTATION_ZIP),
            "masks": self.listing.like(listing.MASKS, listing.MASKS_ZIP),
        }
        self.source = recording.scenes_from or next((name for name, files in self.sources.items() if files), "tracks")
        tracks, annotations = self.sources["tracks"], self.sources["annotations"]
        if tracks and annotations and not recording.scenes_from:
            raise UserError(f"{folder}: both {tracks[0]} and {annotations[0]} hold scenes; choose with --scenes-from")
        if self.source == "tracks" and len(tracks) > 1:
            raise UserError(f"{folder}: both {tracks[0]} and {tracks[1]} hold scenes; name a folder with one of them")
        if self.source != "tracks" and self.sources[self.source]:
            recording.require_default(str(folder), f"CLEVRER's {self.source}")

    @property
    def kind(self) -> Kind:
        if self._films:
            return "videos"
        return "official" if self.source == "annotations" else self.source

    @property
    def files(self) -> list[Path]:
        scenes = [path for files in self.sources.values() for path in files]
        named = [Path(own)] if isinstance(own := self.recording.scene_file, str | Path) else []
        scenes += [each.video for each in self._films.values() if each.video]
        return [*self.question_files, *scenes, *self.listing.named(SCENE_FILES), *named]

    @cached_property
    def is_3d(self) -> bool:
        """Whether its first scene is."""
        tracked = self.source == "tracks" and self.sources["tracks"] and "z" in self._tracks.columns
        return bool(tracked) and self._tracks[min(self._tracks)].is_3d

    def has_test_scenes(self) -> bool:
        return self._copies.keys() >= set(HELD_OUT)

    def scene_indices(self) -> list[int]:
        if self._films:
            return sorted(self._films)
        if self.source == "tracks" and self.sources["tracks"]:
            return sorted(self._tracks)
        if self.listing.is_clevr and not self._copies:
            raise UserError(f"{self.folder}: these are CLEVR's files, on images; CLEVRER's, on videos, are needed")
        if not self._copies:
            wanted = WANTED[self.source] if self.recording.scenes_from else ", nor ".join([*WANTED.values(), FILMS])
            raise UserError(f"{self.folder}: no scenes: found no {wanted}")
        return sorted(self._copies)

    def scene(self, index: int, only_frame: int | None = None) -> Scene:
        """Tracks and masks always come whole, since a state at one frame has to be estimated from the rest."""

        def read(file: Path | Member) -> Scene:
            return read_masks(file) if self.source == "masks" else read_annotation(file, only_frame)

        if self.read_film and (film := self._films.get(index)) and film.video:
            return self.read_film(film.video, film, self.recording)
        if self.source == "tracks":
            return self._tracks[index]
        first, *others = self._copies[index]
        scene = read(first)
        for other in others:
            if read_bytes(other) != read_bytes(first) and not _alike(scene, read(other)):
                raise UserError(f"{first}: {other} is scene {index} too, and differs; delete one of them")
        return scene

    def questions(self, split: Split = "all", labelled: bool = False, open_questions: bool = False) -> dict[int, Asked]:
        """The questions of each scene in `split`, once it is clear that every such scene is here."""
        present, found = set(self.scene_indices()), dict[int, Asked]()
        if not self.question_files:
            raise UserError(f"{self.folder}: no questions: found none of {', '.join(QUESTION_FILES)}")
        read = ((file, read_questions(file, open_questions)) for file in self.question_files)
        files = {file: own for file, questions in read if (own := _of_span(questions, split))}
        for file, own in _usable(files, present, labelled).items():
            for index, questions in own.items():
                if index in found:
                    raise UserError(f"{file}, scene {index}: {found[index].file} has questions on this scene too")
                found[index] = Asked(file, questions)
        if not found and split in SPANS:
            name, span = split.replace("heldout", "held-out"), SPANS[split]
            raise UserError(f"{self.folder}: no {name} scene ({span[0]}-{span[-1]}) has questions; use --split all")
        if not found:
            wanted_kind = "" if open_questions else " with choices; only the query route answers open ones"
            raise UserError(f"{self.question_files[0]}: holds no question{wanted_kind}")
        if split == "train":
            wanted = found.keys() & TRAINING or found.keys() - HELD_OUT
            if not (found := {index: found[index] for index in wanted}):
                raise UserError(f"{self.folder}: nothing to train on: scenes {HELD_OUT[0]}-{HELD_OUT[-1]} are held out")
        if absent := sorted(found.keys() - present):
            others = f" (nor have {len(absent) - 1} more)" if len(absent) > 1 else ""
            raise UserError(
                f"{found[absent[0]].file}, scene {absent[0]}: the scene has {self._lack(absent[0], others)}"
            )
        return dict(sorted(found.items()))

    def _lack(self, index: int, others: str) -> str:
        if self._films:
            return f"no `video` in the scene file{others}"
        if self.source == "tracks":
            return f"no rows in {self.sources['tracks'][0]}{others}"
        if self.source == "masks":
            return f"no file of masks{others}"
        remedy = (
            "pass --scenes-from masks" if self.sources["masks"] else "`download --masks` has the test split's masks"
        )
        return f"no annotation file{others}" + f"; {remedy}" * (index in SPANS["test"] or bool(self.sources["masks"]))

    @cached_property
    def _tracks(self) -> Tracks:
        [file] = self.sources["tracks"]
        return Tracks(file, with_scene_file(file, self.recording))

    @cached_property
    def _films(self) -> dict[int, Description]:
        if not self.read_film or self.recording.scenes_from or any(self.sources.values()):
            return {}
        own = self.listing.named(SCENE_FILES)
        if len(own) > 1 and self.recording.scene_file is None:
            raise UserError(f"{self.folder}: holds both {own[0]} and {own[1]}; choose with --scene-file")
        source = self.recording.scene_file or next(iter(own), None)
        return {} if source is None else SceneFile(source).films()

    @property
    def _copies(self) -> Copies:
        return {} if self.source == "tracks" else getattr(self.listing, self.source)


def with_scene_file(tracks: Path, recording: Recording) -> Recording:
    """Unless another is named, the scene file is the one beside a DATA folder's tracks."""
    if recording.scene_file is not None or tracks.name.lower() not in TRACK_FILES:
        return recording
    beside = sorted(path for path in tracks.parent.iterdir() if path.name.lower() in SCENE_FILES)
    if len(beside) > 1:
        raise UserError(f"{tracks.parent}: holds both {beside[0].name} and {beside[1].name}; choose with --scene-file")
    return replace(recording, scene_file=next(iter(beside), None))


Questions = dict[int, tuple[Question, ...]]


def _of_span(questions: Questions, split: Split) -> Questions:
    return {index: own for index, own in questions.items() if index in SPANS[split]} if split in SPANS else questions


def _usable(files: dict[Path, Questions], present: Collection[int], labelled: bool) -> dict[Path, Questions]:
    """A file such as `test.json`, with none of its scenes or no labels, does not stop the use of those beside it."""

    def fault(own: Questions) -> str | None:
        if own.keys().isdisjoint(present):
            return "none of its scenes is here"
        unlabelled = labelled and not any(question.labelled for questions in own.values() for question in questions)
        return "it has no labels" if unlabelled else None

    faults = {file: cause for file, own in files.items() if (cause := fault(own))}
    if len(faults) == len(files):
        return files
    for file, cause in faults.items():
        log.warning("warning: %s is left out, since %s", file, cause)
    return {file: own for file, own in files.items() if file not in faults}


def _alike(a: Scene, b: Scene) -> bool:
    names = [[body.name for body in scene.bodies] for scene in (a, b)]
    return names[0] == names[1] and np.array_equal(a.motion, b.motion, equal_nan=True)
