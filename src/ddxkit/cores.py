"""One pool of threads, a thread a core, for the work that releases the interpreter's lock."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import chain
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_THREAD_NAME = "ddxkit-core"


def core_count() -> int:
    """`OMP_NUM_THREADS`, which Ray and job schedulers set, or else the cores that this process may use."""
    if (limit := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(limit):
        return int(limit)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(core_count(), _THREAD_NAME)


def start_each(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Start `work` on every item and return at once. The results come in order."""
    if len(items) < 2 or core_count() == 1 or threading.current_thread().name.startswith(_THREAD_NAME):
        return map(work, items)
    try:
        return _pool(os.getpid()).map(work, items)
    except RuntimeError:  # Pools take no work once the main thread has ended.
        return map(work, items)


def spread(
    work: Callable[[Sequence[Item]], list[Result]], items: Sequence[Item], *, least: int, most: int = 128
) -> list[Result]:
    """Give each core chunks of `least` to `most` items, and join the results in order."""
    size = min(max(-(-len(items) // core_count()), least), most)
    return list(chain.from_iterable(start_each(work, [items[at : at + size] for at in range(0, len(items), size)])))
