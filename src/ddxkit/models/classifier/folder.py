"""Finding a classifier, on disk or on the Hugging Face Hub, and reading its configuration."""

import json
import re
from pathlib import Path

from pydantic import BaseModel

from ddxkit.ddxplus.seen import PATIENTS_FILE
from ddxkit.encoder import MODEL_FILE, TOKENIZER_FILE
from ddxkit.errors import InputError

CONFIG_FILE, CHECKPOINT_FOLDER = "config.json", "checkpoint"
CHOICES = "general, ddxplus, llm:NAME, a classifier's folder, or a Hugging Face name such as OWNER/MODEL"
_HUB_NAME = re.compile(r"\w[\w-]*/\w[\w.-]*")


class Traits(BaseModel):
    """What `ddx train` adds to the standard configuration.

    With `ranks`, the softmax of the logits was trained as the chance of being the true disease. `readable` says that
    the bundled reader found symptoms in the training notes, so a note in which it finds none can be refused.
    """

    window: int
    ranks: bool
    readable: bool


class Config(BaseModel):
    id2label: dict[int, str] = {}
    architectures: list[str] = []
    problem_type: str | None = None
    ddxkit: Traits | None = None

    @property
    def labels(self) -> list[str]:
        return [self.id2label[place] for place in sorted(self.id2label)]


def is_hub_name(name: str | Path) -> bool:
    """`runs/typo` is a mistyped path, not a name to look up, where there is a folder `runs`."""
    return isinstance(name, str) and bool(_HUB_NAME.fullmatch(name)) and not Path(name).parent.is_dir()


def locate(name: str | Path) -> Path:
    """The folder itself, or a local copy of what is needed to run a Hub model without torch."""
    if str(name) and Path(name).expanduser().is_dir():
        return Path(name).expanduser()
    if not is_hub_name(name):
        raise InputError(f"unknown model '{name}': use {CHOICES}")
    folder = _download(str(name), [CONFIG_FILE])
    if read_config(folder, str(name)).ddxkit is None:
        return folder
    return _download(str(name), [CONFIG_FILE, MODEL_FILE, TOKENIZER_FILE, PATIENTS_FILE])


def _download(name: str, files: list[str]) -> Path:
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name, allow_patterns=files))
    except Exception as error:  # Its errors have no common base: they come from its HTTP client too.
        raise InputError(
            f"'{name}' is not a folder, and cannot be had from Hugging Face ({type(error).__name__}): "
            f"check the name and the connection, or use {CHOICES}"
        ) from error


def read_config(folder: Path, name: str) -> Config:
    try:
        config = Config.model_validate(json.loads((folder / CONFIG_FILE).read_bytes()))
    except FileNotFoundError:
        unfinished = ": its training is unfinished, so run `ddx train` again" * (folder / CHECKPOINT_FOLDER).is_dir()
        raise InputError(f"{name} is not a classifier, since it has no {CONFIG_FILE}{unfinished}") from None
    except ValueError:
        raise InputError(f"{name} has a damaged {CONFIG_FILE}") from None
    if len(config.labels) < 2 or not any(kind.endswith("ForSequenceClassification") for kind in config.architectures):
        raise InputError(f"{name} is not a trained text classifier: make one with `ddx train DATA --encoder {name}`")
    return config
