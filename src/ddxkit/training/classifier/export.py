"""The ONNX export, checked against PyTorch."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx  # noqa: F401 - torch needs it only once training is over, which is late to find it missing
import torch
from torch import Tensor, nn

from ddxkit.encoder import MODEL_FILE
from ddxkit.models.classifier.backends import onnx_backend
from ddxkit.training.classifier.network import Classifier

_TOLERANCE = 0.01


class _Unpadded(nn.Module):
    """Windows are run in batches of one length, so the graph needs no attention mask."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: Tensor) -> Tensor:
        logits: Tensor = self.model(input_ids=input_ids).logits
        return logits


def export(classifier: Classifier, folder: Path, texts: Sequence[str]) -> float | None:
    """Give the largest difference of a logit on `texts`. If the export fails, give None and leave no file."""
    sample = torch.tensor(classifier.windows.of(["I have a cough."])[0] * 2)
    try:
        with warnings.catch_warnings(action="ignore"):
            # The tracing exporter needs no further package, and takes a second where the newer one takes a minute.
            torch.onnx.export(
                _Unpadded(classifier.cpu().model).eval(),
                (sample,),
                str(folder / MODEL_FILE),
                input_names=["input_ids"],
                output_names=["logits"],
                dynamic_axes={"input_ids": {0: "batch", 1: "tokens"}, "logits": {0: "batch"}},
                dynamo=False,
            )
        difference = float(
            np.abs(onnx_backend(folder, classifier.windows.size)(texts) - classifier.predict(texts)).max()
        )
    except Exception:  # Whatever an unusual architecture raises, it must not cost the trained weights.
        difference = np.inf
    if difference <= _TOLERANCE:
        return difference
    (folder / MODEL_FILE).unlink(missing_ok=True)
    return None
