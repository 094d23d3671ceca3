"""The coder that a command's options ask for."""

from pathlib import Path
from typing import TYPE_CHECKING

from ddxkit.errors import InputError

if TYPE_CHECKING:
    from ddxkit.icd.coder import Coder


def chosen_coder(
    overrides: Path | None, retriever: str | None, reranker: str | None, base_url: str | None, encoding: str
) -> "Coder | None":
    """None stands for the bundled coder as it is, which need not be loaded yet."""
    if not (overrides or retriever or reranker):
        return None
    from ddxkit.icd.coder import Coder
    from ddxkit.icd.term_files import read_overrides

    llm = None
    if reranker:
        if not reranker.startswith("llm:"):
            raise InputError(f"name the reranker as llm:{reranker}")
        from ddxkit.icd.llm_reranker import LlmReranker
        from ddxkit.llm.client import LlmClient

        llm = LlmReranker(LlmClient(reranker.removeprefix("llm:"), base_url))
    return Coder(
        overrides=read_overrides(overrides, encoding) if overrides else None, retriever=retriever, reranker=llm
    )
