"""The errors that users are meant to see."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Unusable input. The message names the cause and the remedy, and never quotes a note."""


class MissingExtraError(ImportError):
    """A feature needs an optional dependency."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap the imports of an optional feature, so that a failure gives the install command."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"this needs the '{extra}' extra ({error.name} is missing): "
            f"run `pip install '.[{extra}]'` in the ddxkit folder"
        ) from error
