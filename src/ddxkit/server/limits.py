"""How much the server takes. A request that is too large gets 413, and one too many gets 503."""

from typing import NamedTuple

MEGABYTE = 1_000_000


class Lane(NamedTuple):
    """What the paths that begin with `prefix` share."""

    prefix: str
    body_bytes: int
    requests_at_once: int


LANES = (Lane("/v1/score", 16 * MEGABYTE, 4), Lane("/v1/code", MEGABYTE, 32), Lane("", 2 * MEGABYTE, 128))
BODY_SECONDS = 30
CASES = 256
FINDINGS = 500
ID_CHARACTERS = 200
TERMS = 1000
NAMES_TO_SCORE = 20_000
PREDICTION_FILES = 20
UNPACKED_BYTES = 64 * MEGABYTE
WAITING_CHARACTERS = 2_000_000
