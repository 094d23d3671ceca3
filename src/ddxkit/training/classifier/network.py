"""A Hugging Face sequence classifier that reads notes of any length."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from torch import Tensor, nn

from ddxkit.errors import InputError
from ddxkit.models.classifier.inputs import MAX_TOKENS, Windows
from ddxkit.training.device import best_device

Note = list[list[int]]

_TOKENS_A_GPU_PASS = 4096
_SHAPES_APART = 8  # Few distinct lengths let the matrix kernels be reused.
_OFFSET_POSITIONS = ("roberta", "xlm-roberta", "camembert", "mpnet", "longformer")


class Classifier(nn.Module):
    def __init__(self, name: str, **settings: Any) -> None:
        super().__init__()
        transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        try:
            self.model = transformers.AutoModelForSequenceClassification.from_pretrained(
                name, dtype=torch.float32, trust_remote_code=False, **settings
            )
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        except Exception as error:  # Hub, HTTP, file and format errors have no common base.
            cause = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0][:200]}"
            raise InputError(
                f"cannot load '{name}' ({cause}): check the name and the connection, or download it and name its folder"
            ) from error
        if not self.tokenizer.is_fast or self.tokenizer.pad_token_id is None:
            raise InputError(f"'{name}' has no fast tokenizer with a padding token: use an encoder such as bert")
        if len(self.tokenizer) <= len(self.tokenizer.all_special_ids):
            raise InputError(f"'{name}' has no tokenizer files: save its tokenizer beside its weights")
        config = self.model.config
        positions = getattr(config, "max_position_embeddings", MAX_TOKENS) - 2 * (
            config.model_type in _OFFSET_POSITIONS
        )
        self.windows = Windows(self.tokenizer.backend_tokenizer, min(positions, MAX_TOKENS))

    @classmethod
    def trained(cls, name: str) -> "Classifier":
        return cls(name).to(best_device())

    @classmethod
    def untrained(cls, encoder: str, labels: Sequence[str]) -> "Classifier":
        return cls(
            encoder,
            problem_type="multi_label_classification",
            id2label=dict(enumerate(labels)),
            label2id={label: place for place, label in enumerate(labels)},
            ignore_mismatched_sizes=True,
        )

    def forward(self, notes: Sequence[Note]) -> Tensor:
        """Each label's highest logit in any of a note's windows."""
        windows = [ids for note in notes for ids in note]
        lengths = np.array([len(ids) for ids in windows])
        width = self._width(lengths.max())
        mask = np.arange(width) < lengths[:, None]
        padded = np.full(mask.shape, self.tokenizer.pad_token_id)
        padded[mask] = np.concatenate(windows)
        ids, attended = (torch.from_numpy(array).long().to(self.model.device) for array in (padded, mask))
        logits: Tensor = self.model(input_ids=ids, attention_mask=attended).logits.float()
        if len(windows) == len(notes):
            return logits
        return torch.stack([rows.amax(0) for rows in torch.split(logits, [len(note) for note in notes])])

    def predict(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Rounding varies with the shape of a pass, so that shape depends on a window's own length alone."""
        notes = self.windows.of(texts)
        by_width = defaultdict(list)
        for place, note in enumerate(notes):
            for ids in note:
                by_width[self._width(len(ids))].append((ids, place))
        logits = np.full((len(notes), self.model.config.num_labels), -np.inf, np.float32)
        self.eval()
        with torch.inference_mode():
            for width, windows in by_width.items():
                size = self._windows_a_pass(width)
                # Beyond a lone window, a pass ends with a padded filler: without padding, another kernel would run.
                for start in range(0, len(windows), max(size - 1, 1)):
                    batch = windows[start : start + max(size - 1, 1)]
                    fillers = [[batch[0][0][:1]]] * (size - len(batch))
                    rows = self([*([ids] for ids, _ in batch), *fillers])[: len(batch)].cpu().numpy()
                    np.maximum.at(logits, [place for _, place in batch], rows)
        return logits

    def _width(self, length: int) -> int:
        return min(length + -length % _SHAPES_APART, self.windows.size)

    def _windows_a_pass(self, width: int) -> int:
        return 1 if self.model.device.type == "cpu" else _TOKENS_A_GPU_PASS // width

    def head_parameters(self) -> Iterator[nn.Parameter]:
        """Those above the encoder's last layer."""
        inside = f"{self.model.base_model_prefix}."
        return (p for name, p in self.model.named_parameters() if not name.startswith(inside) or ".pooler." in name)

    def start_at(self, priors: NDArray[np.float64]) -> None:
        """Begin by predicting each label's frequency, which would otherwise take the first few hundred steps."""
        linears = [module for module in self.model.modules() if isinstance(module, nn.Linear)]
        if linears[-1].out_features == len(priors) and linears[-1].bias is not None:
            linears[-1].bias.data.copy_(torch.from_numpy(priors).logit(eps=1e-3))

    def without_dropout(self) -> None:
        for module in self.modules():
            if isinstance(module, nn.Dropout):
                module.p = 0

    def save(self, folder: Path) -> None:
        self.tokenizer.model_max_length = self.windows.size
        self.tokenizer.backend_tokenizer.no_truncation()
        self.tokenizer.backend_tokenizer.no_padding()
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
