"""Which device computes, and how many processes there are. Asking sets no global state."""

import os

import torch
from accelerate.utils import parse_flag_from_env

from physicsformer.core.errors import UserError

Device = str | torch.device | None


def processes() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def gpus() -> tuple[str, int]:
    """Their kind, and how many there are."""
    gpu = torch.accelerator.current_accelerator(check_available=True)
    return (gpu.type, torch.accelerator.device_count()) if gpu else ("cpu", 0)


def find_device(device: Device = None) -> torch.device:
    """By default the GPU if there is one, and among several processes this one's own."""
    kind, count = gpus()
    if device is None:
        # No backend joins processes on Apple's GPU. The flag is `accelerate launch --cpu`.
        if not count or (kind == "mps" and processes() > 1) or parse_flag_from_env("ACCELERATE_USE_CPU"):
            return torch.device("cpu")
        return torch.device(f"{kind}:{int(os.environ.get('LOCAL_RANK', 0)) % count}" if processes() > 1 else kind)
    known = dict.fromkeys(["cpu", kind, *(f"{kind}:{k}" for k in range(count))])
    if str(device) not in known:
        raise UserError(f"device {device}: there is none such here; choose from {', '.join(known)}")
    return torch.device(device)
