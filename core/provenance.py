"""Which code made a result."""

import platform
import shutil
import subprocess
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

PACKAGES = ("physicsformer", "torch", "transformers", "peft", "accelerate", "datasets", "numpy")


@dataclass(frozen=True)
class Provenance:
    commit: str | None  # None outside a git checkout; ends in "-dirty" with uncommitted changes
    versions: dict[str, str]


def provenance() -> Provenance:
    checkout = Path(__file__).resolve().parents[1]
    commit = None
    if (checkout / ".git").exists() and shutil.which("git"):
        describe = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        commit = subprocess.run(describe, cwd=checkout, capture_output=True, text=True).stdout.strip() or None
    return Provenance(commit, {"python": platform.python_version()} | {name: version(name) for name in PACKAGES})
