"""Mixed precision."""

from typing import Literal

import torch

Precision = Literal["float32", "bf16", "auto"]  # `auto` is bf16 where the device has instructions for it


def has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def is_bf16(device: torch.device, precision: Precision) -> bool:
    return precision == "bf16" or (precision == "auto" and has_bf16(device))


def autocast(device: torch.device, precision: Precision) -> torch.autocast:
    """Matrix products at `precision`. Weights stay in float32, so that small updates and merges are not lost."""
    return torch.autocast("cpu" if device.type == "meta" else device.type, torch.bfloat16, is_bf16(device, precision))
