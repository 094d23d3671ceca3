"""A list or an object that a program wrote into a cell: as JSON, as Python prints it, or as NumPy does."""

import ast
import re
import warnings

from pydantic_core import from_json

_MISSING_COMMA = re.compile(r"(?<=[^\s,\[]')\s+(?='[^\s,\]])")


def parse_literal(text: str) -> object:
    """The value, or None if the text is not a literal."""
    # Nearly all that Python prints is JSON but for its quotes, and is read many times faster so.
    as_json = text if '"' in text or "\\" in text else text.replace("'", '"')
    try:
        return from_json(as_json.encode())
    except ValueError:
        pass
    try:
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(_MISSING_COMMA.sub(", ", text.strip()))
        repr(value)  # Fails for a hexadecimal number too long to be shown.
    except (ValueError, TypeError, SyntaxError, OverflowError, MemoryError, RecursionError):
        return None
    return value
