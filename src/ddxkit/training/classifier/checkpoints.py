"""The output folder: what may be written there, and the checkpoint that lets a killed run go on."""

import os
import shutil
import time
from pathlib import Path
from typing import Any

import torch

from ddxkit.encoder import MODEL_FILE
from ddxkit.errors import InputError
from ddxkit.models.classifier.folder import CHECKPOINT_FOLDER, CONFIG_FILE

_LEAST_SECONDS_APART = 30
_WORK_A_SAVE = 50  # Saving takes at most a fiftieth of the time.


def check_out(out: Path, overwrite: bool) -> None:
    """Refuse a folder that holds anything but a checkpoint."""
    if out.exists() and not out.is_dir():
        raise InputError(f"--out {out} is a file: name a folder")
    if not overwrite and out.is_dir() and any(path.name != CHECKPOINT_FOLDER for path in out.iterdir()):
        raise InputError(f"{out} already has files in it: choose another --out, or pass --overwrite")
    if not os.access(next(folder for folder in (out, *out.parents) if folder.exists()), os.W_OK):
        raise InputError(f"cannot write to {out}: choose another --out")


class Checkpoints:
    """`run` names the data and the settings. Only a checkpoint of the same run is taken up."""

    def __init__(self, out: Path, run: str, every: int | None) -> None:
        self._out, self._folder, self._every = out, out / CHECKPOINT_FOLDER, every
        self._file = self._folder / f"ddx-{run}.pt"
        self._due = time.monotonic() + _LEAST_SECONDS_APART
        self.staging = self._folder / "ddx-model"

    def latest(self, overwrite: bool) -> dict[str, Any] | None:
        if self._file.exists():
            try:
                return dict(torch.load(self._file, map_location="cpu", weights_only=True))
            except Exception as error:  # A damaged file fails in the archive reader or in the unpickler.
                raise InputError(f"{self._file} is damaged: delete it to start afresh") from error
        if not overwrite and any(self._folder.glob("ddx-*.pt")):
            raise InputError(
                f"{self._out} holds an unfinished run with other data or settings: repeat its command to resume it, "
                "choose another --out, or pass --overwrite"
            )
        return None

    def is_due(self, step: int) -> bool:
        return step % self._every == 0 if self._every else time.monotonic() >= self._due

    def save(self, state: dict[str, Any]) -> None:
        started = time.monotonic()
        self._folder.mkdir(parents=True, exist_ok=True)
        partial = self._folder / "ddx-partial"
        torch.save(state, partial)
        partial.replace(self._file)
        self._due = time.monotonic() + max(_LEAST_SECONDS_APART, _WORK_A_SAVE * (time.monotonic() - started))

    def publish(self) -> None:
        """Move the staged model in. The configuration goes last, so a half-moved folder is never loaded."""
        for stale in (CONFIG_FILE, MODEL_FILE):
            (self._out / stale).unlink(missing_ok=True)
        for path in sorted(self.staging.iterdir(), key=lambda path: path.name == CONFIG_FILE):
            shutil.copymode(self.staging / CONFIG_FILE, path)  # safetensors makes files that only their owner reads.
            path.replace(self._out / path.name)
        shutil.rmtree(self.staging)
        for path in self._folder.glob("ddx-*"):
            path.unlink()
        if not any(self._folder.iterdir()):
            self._folder.rmdir()
