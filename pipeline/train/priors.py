"""A run's priors for flat worlds."""

from pathlib import Path

from physicsformer.mechanics.identify.physics import has_physics, load_physics
from physicsformer.mechanics.identify.priors import usual_physics


def save_priors(folder: Path, source: str = "") -> None:
    """A run that goes on from the model or the run in `source` keeps its priors, which `adapt` may have tuned."""
    kept = [own for own in (Path(source), Path(source) / "model") if source and has_physics(own)]
    (load_physics(kept[0]) if kept else usual_physics()).save(folder)
