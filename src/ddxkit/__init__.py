"""Differential diagnosis from free text, ICD-10-CM coding and hierarchical scoring."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ddxkit.diagnosis import diagnose
    from ddxkit.errors import InputError
    from ddxkit.evaluation import evaluate
    from ddxkit.icd.coder import code
    from ddxkit.models import load
    from ddxkit.models.protocol import Model
    from ddxkit.schema import Assessment, Case, Diagnosis, Finding
    from ddxkit.scoring.api import score

__version__ = "0.1.0"
__all__ = [
    "Assessment",
    "Case",
    "Diagnosis",
    "Finding",
    "InputError",
    "Model",
    "code",
    "diagnose",
    "evaluate",
    "load",
    "score",
]

# Each name is imported on first use, so that the command line starts quickly.
_HOMES = {
    "diagnose": "diagnosis",
    "InputError": "errors",
    "evaluate": "evaluation",
    "code": "icd.coder",
    "load": "models",
    "Model": "models.protocol",
    "score": "scoring.api",
} | dict.fromkeys(("Assessment", "Case", "Diagnosis", "Finding"), "schema")


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'ddxkit' has no attribute '{name}'")
    return getattr(import_module(f"ddxkit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
