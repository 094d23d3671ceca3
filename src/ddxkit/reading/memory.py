"""Sentences that were read already. Templates and forms repeat theirs from note to note."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ddxkit.reading.statements import Tagged

_shared: ContextVar["SentenceMemory"] = ContextVar("sentence_memory")


class SentenceMemory:
    """Lasts for one call of the reader, unless the owner of a stream of cases shares one between its calls."""

    def __init__(self, most: int = 5000) -> None:
        self._most = most
        self._by_reader: dict[object, dict[str, Tagged]] = {}

    @classmethod
    def current(cls) -> "SentenceMemory":
        return _shared.get(None) or cls()

    @contextmanager
    def shared(self) -> Iterator[None]:
        token = _shared.set(self)
        try:
            yield
        except BaseException:
            self._by_reader.clear()  # It may hold sentences whose tagging never finished.
            raise
        finally:
            _shared.reset(token)

    def of(self, reader: object) -> dict[str, Tagged]:
        """What this reader has read, to add to. It starts afresh when full."""
        if reader not in self._by_reader or len(self._by_reader[reader]) > self._most:
            self._by_reader[reader] = {}
        return self._by_reader[reader]
