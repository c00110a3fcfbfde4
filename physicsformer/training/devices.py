"""Which device computes."""

import os

import torch

from physicsformer.core.errors import UserError

Device = str | torch.device | None


def find_device(device: Device = None) -> torch.device:
    """By default the GPU if there is one, and among several processes this one's own. No global state is set."""
    gpu = torch.accelerator.current_accelerator(check_available=True)
    count = torch.accelerator.device_count() if gpu else 0
    if device is None:
        return torch.device(gpu.type, int(os.environ.get("LOCAL_RANK", 0)) % count) if gpu else torch.device("cpu")
    known = ["cpu", *(name for k in range(count) if gpu for name in (gpu.type, f"{gpu.type}:{k}"))]
    if str(device) not in known:
        raise UserError(f"device {device}: there is none such here; choose from {', '.join(dict.fromkeys(known))}")
    return torch.device(device)
