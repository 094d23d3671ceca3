"""From texts to logits: through PyTorch on a GPU, and on a CPU through the ONNX export where there is one."""

import os
import platform
import shutil
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ddxkit.encoder import MODEL_FILE, TextEncoder
from ddxkit.errors import InputError, needs_extra
from ddxkit.models.classifier.folder import Config
from ddxkit.models.classifier.inputs import Windows

Logits = Callable[[Sequence[str]], NDArray[np.float32]]

_DRIVER_TOOLS = ("nvidia-smi", "rocm-smi", "amd-smi", "xpu-smi")
_LIBRARIES = ("torch", "transformers")


def open_backend(folder: Path, name: str, config: Config) -> Logits:
    """A label's logit is its highest in any window of the text."""
    choice = os.environ.get("DDX_CLASSIFIER_BACKEND", "")
    if choice not in ("", "torch", "onnx"):
        raise InputError("DDX_CLASSIFIER_BACKEND must be torch or onnx, or not set")
    if config.ddxkit is None or not (folder / MODEL_FILE).exists() or choice == "torch" or (not choice and _has_gpu()):
        with needs_extra("train"):
            from ddxkit.training.classifier.network import Classifier
        return Classifier.trained(str(folder) if Path(name).expanduser().is_dir() else name).predict
    return onnx_backend(folder, config.ddxkit.window)


def _has_gpu() -> bool:
    """Importing PyTorch takes seconds, so it is asked only on a machine with a GPU's driver."""
    is_apple_silicon = (platform.system(), platform.machine()) == ("Darwin", "arm64")
    if not (is_apple_silicon or any(map(shutil.which, _DRIVER_TOOLS))) or not all(map(find_spec, _LIBRARIES)):
        return False
    from ddxkit.training.device import best_device

    return best_device().type != "cpu"


def onnx_backend(folder: Path, window: int) -> Logits:
    try:
        encoder = TextEncoder(folder, large=True)
    except Exception as error:  # Neither library raises anything narrower.
        raise InputError(f"{folder} has a damaged or missing {MODEL_FILE} or tokenizer: copy it again") from error
    windows = Windows(encoder.tokenizer, window)

    def logits(texts: Sequence[str]) -> NDArray[np.float32]:
        notes = windows.of(texts)
        rows = iter(encoder.run([ids for note in notes for ids in note]))
        return np.array([np.max([next(rows)[0] for _ in note], axis=0) for note in notes])

    return logits
