"""What a run did, as `training.json` and as a model card. Neither holds a note or a local path."""

import json
from pathlib import Path

from pydantic import BaseModel

from ddxkit import __version__
from ddxkit.schema import DISCLAIMER

_TITLES = {"f1": "F1", "top1": "True disease first", "top5": "In the first five"}


class Validation(BaseModel):
    step: int
    n: int
    scores: dict[str, float]


class Summary(BaseModel):
    """The seconds are those spent in training steps. `onnx_difference` is null where the export failed."""

    encoder: str
    recipe: str
    labels: list[str]
    examples: int
    is_ddxplus: bool
    steps: int
    batch_size: int
    learning_rate: float
    precision: str
    device: str
    processes: int
    seed: int
    seconds: float
    cpu_seconds: float
    validations: list[Validation]
    onnx_difference: float | None
    version: str = __version__


def describe(scores: dict[str, float]) -> str:
    return ", ".join(f"{_TITLES[name]} {100 * value:.1f}" for name, value in scores.items())


def write_card(summary: Summary, folder: Path) -> None:
    last = summary.validations[-1]
    base = f"base_model: {json.dumps(summary.encoder)}\n" if "/" in summary.encoder else ""
    data = (
        "synthetic patients of DDXPlus (Fansi Tchango et al., 2022; CC BY 4.0), rendered as text"
        if summary.is_ddxplus
        else "labelled notes. A model can leak what it was trained on, so share it as carefully as the notes"
    )
    card = f"""---
library_name: transformers
pipeline_tag: text-classification
{base}tags: [medical, multi-label-classification, differential-diagnosis]
---

# Differential diagnosis classifier

`{summary.encoder}`, fine-tuned with ddxkit {summary.version} to give each of {len(summary.labels)} diagnoses
its chance of belonging to a patient's differential. {DISCLAIMER}

## Use

```python
from transformers import pipeline

pipeline("text-classification", model="PATH", top_k=None)("A 40-year-old man with a fever and a cough.")
```

`ddx diagnose --model PATH` also windows long notes, codes the labels, and declines a text without symptoms.

## Training

{summary.examples:,} {data}.

Recipe `{summary.recipe}`: {summary.steps:,} steps of {summary.batch_size},
AdamW with a top rate of {summary.learning_rate:g}, {summary.precision} on {summary.device}, seed {summary.seed}.

On {last.n:,} validation cases, in percent: {describe(last.scores)}.

## Limits

It knows only the labels in `config.json`, and scores any text whatever. Expect lower figures on notes unlike those it
was trained on: `ddx checklist` measures how much.
"""
    (folder / "README.md").write_text(card, encoding="utf-8")
    (folder / "training.json").write_text(summary.model_dump_json(indent=2) + "\n", encoding="utf-8")
