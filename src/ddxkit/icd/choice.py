"""The coder that a command's options ask for."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ddxkit.errors import InputError

if TYPE_CHECKING:
    from ddxkit.icd.coder import Coder


class CoderChoice(NamedTuple):
    overrides: Path | None
    retriever: str | None
    reranker: str | None
    base_url: str | None
    encoding: str

    def own(self) -> "Coder | None":
        """None stands for the bundled coder as it is, which need not be loaded yet."""
        return self.load() if self.overrides or self.retriever or self.reranker else None

    def load(self) -> "Coder":
        from ddxkit.icd.coder import Coder
        from ddxkit.icd.term_files import read_overrides

        llm = None
        if self.reranker:
            if not self.reranker.startswith("llm:"):
                raise InputError(f"name the reranker as llm:{self.reranker}")
            from ddxkit.icd.llm_reranker import LlmReranker
            from ddxkit.llm.client import LlmClient

            llm = LlmReranker(LlmClient(self.reranker.removeprefix("llm:"), self.base_url))
        overrides = read_overrides(self.overrides, self.encoding) if self.overrides else None
        return Coder(overrides=overrides, retriever=self.retriever, reranker=llm)
