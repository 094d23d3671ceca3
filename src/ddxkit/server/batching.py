"""Requests that arrive while a model is busy are assessed together, which is faster than one by one."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from ddxkit.errors import InputError
from ddxkit.models.protocol import Model
from ddxkit.schema import Assessment, Case
from ddxkit.server import limits
from ddxkit.server.problems import Refusal

# While one worker is in Python the other is in the encoder, and one long request leaves a worker for the rest.
WORKERS = 2
_CHARACTERS_A_BATCH = 50_000
_LEAST_CHARACTERS = 500  # A case without text still takes time.


@dataclass(eq=False)
class _Job:
    cases: Sequence[Case]
    options: tuple[int | None, float]
    size: int
    answer: asyncio.Future[list[Assessment]]


class Batcher:
    """A lone request starts at once. Used from the event loop only."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._threads = ThreadPoolExecutor(WORKERS)
        self._workers: set[asyncio.Task[None]] = set()
        self._waiting: list[_Job] = []

    async def assess(self, cases: Sequence[Case], top: int | None = None, threshold: float = 0.5) -> list[Assessment]:
        size = sum(max(len(case.text), _LEAST_CHARACTERS) for case in cases)
        if self._waiting and size + sum(job.size for job in self._waiting) > limits.WAITING_CHARACTERS:
            raise Refusal(503, "too many notes are waiting: try again shortly")
        job = _Job(cases, (top, threshold), size, asyncio.get_running_loop().create_future())
        self._waiting.append(job)
        self._workers = {worker for worker in self._workers if not worker.done()}
        if len(self._workers) < WORKERS:
            self._workers.add(asyncio.create_task(self._work()))
        return await asyncio.shield(job.answer)

    async def _work(self) -> None:
        while self._waiting:
            batch, size = [self._waiting[0]], self._waiting[0].size
            for job in self._waiting[1:]:
                if job.options == batch[0].options and size + job.size <= _CHARACTERS_A_BATCH:
                    batch.append(job)
                    size += job.size
            self._waiting = [job for job in self._waiting if job not in batch]
            await self._run(batch)

    async def _run(self, batch: list[_Job]) -> None:
        cases, (top, threshold) = [case for job in batch for case in job.cases], batch[0].options
        try:
            assessments = await asyncio.get_running_loop().run_in_executor(
                self._threads, lambda: self.model.assess(cases, top=top, threshold=threshold)
            )
        except InputError as error:  # A fault of the model's own, such as an LLM that cannot be reached.
            for job in batch:
                job.answer.set_exception(Refusal(502, str(error)))
        except Exception as error:
            if len(batch) == 1:
                batch[0].answer.set_exception(error)
                return
            for job in batch:  # One client's case must not fail another's.
                await self._run([job])
        else:
            for job in batch:
                job.answer.set_result(assessments[: len(job.cases)])
                del assessments[: len(job.cases)]
