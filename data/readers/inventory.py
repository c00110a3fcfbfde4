"""What a DATA folder holds, and what it lacks."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from physicsformer.core.errors import UserError
from physicsformer.core.progress import progress
from physicsformer.data.questions.question import Question
from physicsformer.data.readers.folder import HELD_OUT, SPANS, TRAINING, DataFolder
from physicsformer.data.readers.listing import QUESTION_FILES
from physicsformer.data.readers.questions import read_questions


@dataclass
class Inventory:
    found: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)  # each would stop `align`, `eval` or `predict`


def take_inventory(folder: DataFolder) -> Inventory:
    """Reads every file, and goes on past a bad one."""
    inventory, asked = Inventory(), dict[int, tuple[Question, ...]]()
    scenes = _scenes(folder, inventory)
    if not folder.question_files:
        inventory.faults.append(f"no questions: found none of {', '.join(QUESTION_FILES)}")
    for file in folder.question_files:
        try:
            own = read_questions(file, open_questions=True)
        except UserError as error:
            inventory.faults.append(str(error))
            continue
        questions = [question for scene in own.values() for question in scene]
        types = ", ".join(f"{n:,} {name}" for name, n in Counter(q.type or "untyped" for q in questions).most_common())
        labelled = sum(question.labelled for question in questions)
        inventory.found.append(
            f"{file}: {len(questions):,} questions on {len(own):,} scenes ({types}); {labelled:,} labelled"
        )
        if own and own.keys() <= set(SPANS["test"]) and folder.source == "annotations":
            inventory.found.append(f"{file}: the test split has no annotations, and is answered from masks")
        elif absent := own.keys() - scenes:
            inventory.faults.append(f"{file}: asks about {_some(absent)} that cannot be read here")
        if twice := own.keys() & asked.keys():
            inventory.faults.append(f"{file}: asks about {_some(twice)} that another file asks about too")
        asked |= own
    for name, span in (("training", TRAINING), ("held-out", HELD_OUT)):
        usable = asked.keys() & scenes & set(span)
        if not usable and folder.source == "tracks":
            continue
        counts = (
            f"{len(usable):,} of {len(span):,} are here with questions, {sum(len(asked[i]) for i in usable):,} in all"
        )
        inventory.found.append(f"the paper's {name} scenes, {span[0]}-{span[-1]}: {counts}")
    return inventory


def _scenes(folder: DataFolder, inventory: Inventory) -> set[int]:
    readable, faults, doubts = set(), [], []
    try:
        indices = folder.scene_indices()
    except UserError as error:
        indices, faults = [], [str(error)]
    for index in progress(indices, "read", unit="scene"):
        try:
            doubts += [f"scene {index}: {warning}" for warning in folder.scene(index).warnings[:1]]
            readable.add(index)
        except UserError as error:
            faults.append(str(error))
    inventory.faults += faults[:5] + [f"and {len(faults) - 5:,} more scenes that cannot be read"] * (len(faults) > 5)
    if readable:
        inventory.found.append(f"{folder.source if folder.kind == 'official' else folder.kind} of {_some(readable)}")
    inventory.found += [f"{len(doubts):,} of them with a warning, first {doubts[0]}"] if doubts else []
    for source, files in folder.sources.items():
        if files and source != folder.source:
            inventory.found.append(f"{source} too, which were not read; --scenes-from {source} reads them")
    return readable


def _some(indices: Collection[int]) -> str:
    low, high = min(indices), max(indices)
    return f"scene {low}" if low == high else f"{len(indices):,} scenes, from {low} to {high}"
