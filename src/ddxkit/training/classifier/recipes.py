"""The two recipes, and the encoders' short names."""

from dataclasses import dataclass

ENCODERS = {
    "bert": "google-bert/bert-base-uncased",
    "distilbert": "distilbert/distilbert-base-uncased",
    "roberta": "FacebookAI/roberta-base",
    "bds-bert": "emilyalsentzer/Bio_Discharge_Summary_BERT",
    "minilm": "sentence-transformers/all-MiniLM-L6-v2",
}
_WARM_UP = 0.06


@dataclass(frozen=True)
class Recipe:
    """A missing `batch_size` is chosen by the device, and a missing `learning_rate` by the encoder's size."""

    name: str
    epochs: int = 10
    batch_size: int | None = None
    learning_rate: float | None = None
    weight_decay: float = 0.01
    head_rate: float = 1  # times the learning rate, for the layers above the encoder
    decays: bool = False
    clip: float | None = None
    rank_weight: float = 0
    starts_at_priors: bool = False
    writes_notes: bool = False
    batches_by_length: bool = False
    mixed_precision: bool = False

    def rate_share(self, step: int, steps: int) -> float:
        """Of the full learning rate: all of it, or a linear rise and a linear fall."""
        warm_up = max(1, round(_WARM_UP * steps))
        return min((step + 1) / warm_up, (steps - step) / (steps - warm_up + 1)) if self.decays else 1


RECIPES = {
    "paper": Recipe("paper", batch_size=16, learning_rate=2e-5),
    "default": Recipe(
        "default",
        head_rate=5,
        decays=True,
        clip=1,
        rank_weight=0.1,
        starts_at_priors=True,
        writes_notes=True,
        batches_by_length=True,
        mixed_precision=True,
    ),
}


def rate_for(width: int, layers: int) -> float:
    """3e-4 for MiniLM and 7.5e-5 for BERT-base: larger encoders diverge at rates that small ones need."""
    return min(3e-4 * 384 * 6 / (width * layers), 1e-3)
