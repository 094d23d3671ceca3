"""Where torch runs, and in what precision."""

import torch


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def low_precision(device: torch.device) -> torch.dtype | None:
    """The 16-bit type that the hardware has; an emulated one would be slower than 32 bits."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    has_bf16 = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16")
    return torch.bfloat16 if has_bf16 else None


def native_bfloat16(device: str = "cpu") -> torch.autocast:
    """Computes in bfloat16 where the hardware has it."""
    return torch.autocast(device, torch.bfloat16, enabled=low_precision(torch.device(device)) == torch.bfloat16)
