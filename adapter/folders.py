"""What a saved model's folder holds, and finding one: on disk, in a run, on the Hugging Face Hub, or shipped."""

import re
from importlib import resources
from pathlib import Path
from typing import Any

import huggingface_hub

from physicsformer.adapter.language.loading import quiet_hub
from physicsformer.core.errors import UserError, first_line
from physicsformer.core.files import validate
from physicsformer.core.runs import RUN, USUAL_PRESET, Run
from physicsformer.training import curves

SHIPPED = ("base", "scene")  # the first is the default. A user's own model of such a name comes before it
FOR_3D = "scene"  # the default for a 3-D scene
CONFIG, WEIGHTS, CARD = "config.json", "model.safetensors", "README.md"
# The config is last, because it marks a folder as whole. Only it and the weights are in every model.
FILES = (WEIGHTS, "flat.json", "reader.safetensors", "reader.json", curves.FILE, CARD, CONFIG)


def model_of(run: Run, preset: str) -> Path:
    if not (run.model / CONFIG).exists():
        raise UserError(f"{run.model}: no model yet; {run.command('align', preset)} makes it")
    return run.model


def find_model(source: str | Path | None) -> Path:
    """The folder of a saved model, of a run's model, of one on the Hugging Face Hub, or of a shipped one."""
    if source is None or (
        source in SHIPPED and not (Path(source) / CONFIG).exists() and not Run(Path(source)).record.exists()
    ):
        return Path(str(resources.files("physicsformer.checkpoints"))) / (source or SHIPPED[0])
    folder = Path(source)
    if (run := Run(folder)).record.exists():
        config = validate(run.record, RUN.read(run.record).get("config"), dict[str, Any], at="config")
        return model_of(run, config.get("preset", USUAL_PRESET))
    if (folder / CONFIG).exists():
        return folder
    if folder.exists():
        raise UserError(f"{folder}: neither a run folder (with run.json) nor a saved model (with {CONFIG})")
    if isinstance(source, Path) or folder.parent.exists() or not re.fullmatch(r"\w[\w.-]*/[\w.-]+", source):
        raise UserError(f"{folder}: no such model folder")
    try:
        with quiet_hub():
            return Path(huggingface_hub.snapshot_download(source, allow_patterns=list(FILES)))
    except (OSError, ValueError) as error:
        raise UserError(f"{source}: no such folder, nor can the Hub supply it ({first_line(error)})") from error


def shipped_for(is_3d: bool) -> Path:
    """The model that answers when none is named."""
    return find_model(None).with_name(FOR_3D) if is_3d else find_model(None)


def find_encoder(folder: Path) -> Path:
    """The folder of a saved encoder, of a run's, or of a saved or shipped model, which holds one."""
    if str(folder) in SHIPPED and not Run(folder).record.exists():
        return find_model(str(folder))
    folder = Run(folder).encoder if Run(folder).record.exists() else folder
    if not (folder / CONFIG).exists():
        raise UserError(f"{folder}: no encoder there; name a run that is pretrained, its encoder/, or a saved model")
    return folder
