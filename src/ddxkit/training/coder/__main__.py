"""Rebuilds the coder's weights: about 30 minutes on two cores."""

from pathlib import Path
from typing import Annotated

import torch
import typer

from ddxkit.icd import retrieval
from ddxkit.icd.tree import load_tree
from ddxkit.icd.wording import fingerprint
from ddxkit.training.coder.export import export
from ddxkit.training.coder.labels import Labels
from ddxkit.training.coder.reranker import train_reranker
from ddxkit.training.coder.retriever import Retriever, fit, initialise
from ddxkit.training.coder.terms import own_terms, public_terms
from ddxkit.training.encoder import load_tokenizer


def main(
    term_files: Annotated[Path, typer.Argument(help="Folder of the Index and the other term files.")],
    out: Annotated[Path, typer.Option(help="Folder to write.")],
    share: Annotated[float, typer.Option(min=0, help="Share of the usual amount of training.")] = 1.0,
) -> None:
    """Train the coder's retriever and reranker."""
    torch.manual_seed(0)
    labels, tokenizer = Labels(load_tree()), load_tokenizer()
    public, own = labels.settle(public_terms(term_files)), labels.settle(own_terms())
    # The reranker must learn how the retriever does on new names, so a quarter of ours wait until it has.
    unseen = [term for term in own if fingerprint(term.wordings[0]) % 4 == 0]
    seen = [term for term in own if fingerprint(term.wordings[0]) % 4 != 0]

    model = Retriever(labels)
    initialise(model, public, labels, tokenizer)
    fit(model, public, labels, tokenizer, int(560_000 * share), 4e-4)
    public = [term._replace(weight=0.6 * term.weight) for term in public]
    fit(model, public + seen, labels, tokenizer, int(160_000 * share), 2.5e-4)
    export(model, public + seen, labels, tokenizer, out)
    train_reranker(retrieval.Retriever(out), unseen, labels, out)
    fit(model, public + own + unseen, labels, tokenizer, int(130_000 * share), 1.5e-4)
    export(model, public + own, labels, tokenizer, out)


if __name__ == "__main__":
    typer.run(main)
