"""A sentence-transformers model that a user names as the coder's retriever. It runs on torch, so it lives here."""

import sys
from collections.abc import Sequence

import numpy as np
from safetensors.numpy import load_file, save_file
from sentence_transformers import SentenceTransformer

from ddxkit.errors import InputError
from ddxkit.icd.tables import Floats
from ddxkit.llm.cache import default_cache_path, request_key


class SentenceModel:
    def __init__(self, name: str) -> None:
        try:
            self._model = SentenceTransformer(name)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot load the retriever '{name}': {str(error).splitlines()[0]}") from error

    def embed(self, texts: Sequence[str]) -> Floats:
        return np.asarray(self._model.encode(list(texts), batch_size=64), np.float32)

    def embed_once(self, texts: list[str]) -> Floats:
        """As `embed`, but kept on disk. The key holds a sample vector, so that a retrained model is not mistaken."""
        key = request_key([texts, self.embed(texts[:1]).round(3).tolist()])
        path = default_cache_path().parent / f"titles-{key[:24]}.safetensors"
        if not path.exists():
            print(f"ddx: embedding {len(texts):,} code titles, once for this retriever", file=sys.stderr)
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_suffix(".partial")
            save_file({"vectors": self.embed(texts).astype(np.float16)}, partial)
            partial.replace(path)
        return load_file(path)["vectors"].astype(np.float32)
