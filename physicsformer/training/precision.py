"""Mixed precision."""

from typing import Literal

import torch

Precision = Literal["float32", "bf16"]


def autocast(device: torch.device, precision: Precision) -> torch.autocast:
    """Matrix products at `precision`. Weights stay in float32, so that small updates and merges are not lost."""
    return torch.autocast("cpu" if device.type == "meta" else device.type, torch.bfloat16, precision == "bf16")
