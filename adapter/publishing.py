"""A copy of a saved model, with a card, in a folder that can go on the Hugging Face Hub as it is."""

import logging
import re
import shutil
from pathlib import Path

import yaml

from physicsformer.adapter.folders import CARD, CONFIG, FILES
from physicsformer.adapter.saving import ModelRecord, read_record
from physicsformer.core.errors import UserError
from physicsformer.core.files import read_bytes, write_text
from physicsformer.core.outputs import is_unfinished, only_writer, whole_folder

log = logging.getLogger(__name__)

USAGE = """
## Use

```python
from physicsformer import Model

model = Model.from_pretrained("OWNER/NAME")  # this repository, or its folder
results = model.evaluate("DATA")  # a folder of tracks and labelled questions
```
"""


def save_pretrained(source: Path, folder: Path) -> None:
    """A model that is already in `folder` is replaced. Nothing else there is touched."""
    with only_writer(folder):
        check_replaceable(folder)
        with whole_folder(folder, CONFIG, stale=FILES) as scratch:
            copy_model(source, scratch)


def check_replaceable(folder: Path) -> None:
    taken = [name for name in FILES if (folder / name).exists()]
    if taken and not is_unfinished(folder) and not _holds_a_model(folder):
        raise UserError(f"{folder / taken[0]}: not part of a saved model, and would be replaced; name another folder")


def copy_model(source: Path, folder: Path) -> None:
    record = read_record(source)
    if Path(record.language.name).is_dir():
        log.warning("warning: the language model is the folder %s, which other machines lack", record.language.name)
    write_text(folder / CARD, _card(source, record))
    for name in FILES:
        if name != CARD and (source / name).exists():
            shutil.copyfile(source / name, folder / name)


def _holds_a_model(folder: Path) -> bool:
    try:
        return bool(read_record(folder))
    except UserError:
        return False


def _card(source: Path, record: ModelRecord) -> str:
    """The model's own card or else a new one, under the Hub's metadata. Links into our repository become text."""
    own = read_bytes(source / CARD).decode(errors="replace") if (source / CARD).exists() else _new_card(source, record)
    if own.startswith("---"):
        return own
    about = {"library_name": "physicsformer", "language": "en", "tags": ["physics", "causal-reasoning"]}
    about |= {} if Path(record.language.name).is_dir() else {"base_model": record.language.name}
    text = re.sub(r"!?\[([^]]*)\]\((?!https?:|#)[^)]*\)", r"\1", own)
    return f"---\n{yaml.safe_dump(about)}---\n\n{text}{USAGE}"


def _new_card(source: Path, record: ModelRecord) -> str:
    real = len(record.labelled_scenes)
    facts = {
        "preset": f"`{record.run.get('preset')}`, with seed {record.run.get('seed')}",
        "adapter": f"`{record.adapter.kind}`",
        "language model": f"`{record.language.name}`, " + ("with all weights tuned" if record.tuned else "with LoRAs"),
        "labels": f"those of {real:,} scenes that were not simulated by this package" if real else "simulated",
        "files": ", ".join(f"`{name}`" for name in FILES if (source / name).exists()),
    }
    rows = "".join(f"| {name} | {fact} |\n" for name, fact in facts.items())
    return (
        "# A PhysicsFormer model\n\nIt answers causal questions about physical scenes, from objects' tracks.\n\n"
        f"| part | what it is |\n|---|---|\n{rows}\n`{CONFIG}` holds the whole recipe. This card gives no scores: "
        "`physicsformer eval DATA --model FOLDER` measures them.\n"
    )
