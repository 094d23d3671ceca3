"""The models behind one protocol."""

from pathlib import Path

from ddxkit.errors import InputError
from ddxkit.models.protocol import Model

DEFAULT_MODEL = "general"


def is_classifier(name: str) -> bool:
    return name not in ("general", "ddxplus") and not name.startswith("llm:")


def load(
    name: str | Path = DEFAULT_MODEL, *, conditions: str | Path | None = None, base_url: str | None = None
) -> Model:
    """Load `general`, `ddxplus`, `llm:NAME`, or a classifier's folder or Hugging Face name.

    `conditions` is a file that adds to or overrides the general model's. `base_url` is the server of an LLM.
    """
    if name == "general":
        from ddxkit.models.general.model import GeneralModel

        return GeneralModel(Path(conditions) if conditions else None)
    if conditions:
        raise InputError("a file of conditions works only with the general model")
    if name == "ddxplus":
        from ddxkit.models.ddxplus.model import DdxplusModel

        return DdxplusModel()
    if isinstance(name, str) and name.startswith("llm:"):
        from ddxkit.llm.client import LlmClient
        from ddxkit.models.llm import LlmModel

        return LlmModel(LlmClient(name.removeprefix("llm:"), base_url))
    from ddxkit.models.classifier.model import ClassifierModel

    return ClassifierModel(name)
