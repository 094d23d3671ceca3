"""The fingerprints of the DDXPlus patients that a model was trained on, kept beside its weights."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

PATIENTS_FILE = "patients.safetensors"


def save_seen(fingerprints: Iterable[int], folder: Path) -> None:
    save_file({"fingerprints": np.unique(np.fromiter(fingerprints, np.uint64))}, folder / PATIENTS_FILE)


class SeenPatients:
    def __init__(self, folder: Path) -> None:
        path = folder / PATIENTS_FILE
        self._sorted = load_file(path)["fingerprints"] if path.exists() else np.zeros(0, np.uint64)

    def __contains__(self, fingerprint: int) -> bool:
        place = np.searchsorted(self._sorted, np.uint64(fingerprint % 2**64))
        return bool(place < len(self._sorted) and self._sorted[place] == fingerprint)
