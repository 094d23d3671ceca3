"""A job's batches through Ray Data: one task reads them, a pool of actors answers them.

A Ray row is one numbered batch, pickled. An error that the user must see takes the place of a batch, so that it
arrives in its turn and without a traceback.
"""

import logging
import os
import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import ray
from ray.data import ActorPoolStrategy, DataContext

from ddxkit.errors import InputError, MissingExtraError
from ddxkit.jobs.job import Job, Part

Block = dict[str, Any]

_USERS_ERRORS = (InputError, MissingExtraError, OSError)
_QUEUED_BYTES_A_WORKER = 20_000_000


def parts_on_ray(job: Job[Any], skip: int) -> Iterator[Part]:
    """Each part once and in order, however Ray delivers them."""
    arrived: dict[int, bytes] = {}
    turn = 0
    try:
        for row in _answers(job, skip).iter_rows():
            if row["number"] >= turn:
                arrived[row["number"]] = row["payload"]
            while turn in arrived:
                part = pickle.loads(arrived.pop(turn))
                if isinstance(part, Exception):
                    raise part
                if part is None:
                    return
                yield part
                turn += 1
    except ray.exceptions.RayError as error:  # Its message could quote a row.
        raise InputError(f"Ray gave up ({type(error).__name__}): its logs say why") from None
    raise InputError(f"Ray ended without batch {turn + 1}")


def _answers(job: Job[Any], skip: int) -> "ray.data.Dataset":
    resources = ray.cluster_resources()
    gpus = int(resources.get("GPU", 0)) * job.can_use_gpu
    workers = gpus or max(int(resources.get("CPU", 0)), 1)
    for handler in logging.getLogger("ray.data").handlers:
        if handler.name == "console":  # Its log files keep everything.
            handler.setLevel(logging.CRITICAL)
    context = DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False
    context.target_max_block_size = 1  # Each batch goes on as soon as it is ready.
    context.execution_options.resource_limits = ray.data.ExecutionResources.for_limits(
        object_store_memory=_QUEUED_BYTES_A_WORKER * workers
    )
    this_node = {"ray.io/node-id": ray.get_runtime_context().get_node_id()}
    return (
        ray.data.from_items([{"number": 0}])
        .map_batches(partial(_read, job, skip, Path.cwd()), batch_size=None, num_cpus=0, label_selector=this_node)
        .map_batches(
            Worker,
            fn_constructor_args=(job, Path.cwd()),
            compute=ActorPoolStrategy(min_size=1, max_size=workers, initial_size=workers),
            batch_size=None,
            num_cpus=1,
            num_gpus=min(gpus, 1),
        )
    )


def _block(number: int, payload: object) -> Block:
    return {"number": [number], "payload": [pickle.dumps(payload)]}


def _read(job: Job[Any], skip: int, folder: Path, _: Block) -> Iterator[Block]:
    """The last batch is None, so that a run which stops short is noticed."""
    os.chdir(folder)
    count = 0
    try:
        for count, batch in enumerate(job.batches(skip), 1):
            yield _block(count - 1, batch)
    except _USERS_ERRORS as error:
        yield _block(count, error)
    else:
        yield _block(count, None)


class Worker:
    def __init__(self, job: Job[Any], folder: Path) -> None:
        self._job = job
        with suppress(FileNotFoundError):  # Another node needs it only for a file that is named by a relative path.
            os.chdir(folder)

    @cached_property
    def _work(self) -> Callable[[list[Any]], Part]:
        return self._job.worker()

    def __call__(self, block: Block) -> Iterator[Block]:
        for number, payload in zip(block["number"], block["payload"], strict=True):
            batch = pickle.loads(payload)
            try:
                yield _block(number, self._work(batch) if isinstance(batch, list) else batch)
            except _USERS_ERRORS as error:
                yield _block(number, error)
