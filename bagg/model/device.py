"""Where tensors live, and in what precision they are multiplied."""

import torch

from bagg.errors import InputError
from bagg.machine import machine


def choose_device() -> str:
    wanted = machine().device
    if wanted == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    if wanted != "cpu" and not (
        torch.cuda.is_available() and (torch.device(wanted).index or 0) < torch.cuda.device_count()
    ):
        raise InputError(f"BAGG_DEVICE is {wanted}, but torch sees no such GPU.", "Unset it, or set it to cpu.")
    return wanted


def usable_devices() -> list[str]:
    """Every GPU, unless one is named."""
    chosen = choose_device()
    return [f"cuda:{n}" for n in range(torch.cuda.device_count())] if chosen == "cuda" else [chosen]


def describe_device() -> str:
    device = torch.device(choose_device())
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else "CPU"
    return f"{name}, {'bf16' if uses_bf16(device) else 'fp32'}"


def uses_bf16(device: torch.device) -> bool:
    """By default only hardware counts: emulated bf16 is several times slower than fp32."""
    if (wanted := machine().precision) != "auto":
        return wanted == "bf16"
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    capabilities = torch.cpu.get_capabilities()
    return any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))
