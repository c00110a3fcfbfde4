"""Which parts of a model each stage of its training changes."""

import torch

from physicsformer.training.trainer import Trainer


def watch_stages(model, monkeypatch, depth):
    """Fills the dict that it returns. A part is the word at `depth` in a weight's name, or a LoRA."""
    changed, train = {}, Trainer.train

    def watch(trainer, stage, *arguments):
        before = {name: weight.clone() for name, weight in model.state_dict().items()}
        train(trainer, stage, *arguments)
        moved = [name for name, weight in model.state_dict().items() if not torch.equal(weight, before[name])]
        changed[stage] = {"lora" if "lora_" in name else name.split(".")[depth] for name in moved}

    monkeypatch.setattr(Trainer, "train", watch)
    return changed
