import asyncio
from concurrent.futures import ThreadPoolExecutor

from ddxkit import Assessment, Case
from ddxkit.server.batching import Batcher


class FragileModel:
    name, labels = "fragile", None

    def assess(self, cases, *, top=None, threshold=0.5):
        return [Assessment(id=case.id, model=self.name, status="ok", age=1 / int(case.id)) for case in cases]


def test_one_clients_failure_spares_its_batch_mates():
    async def ask():
        batcher = Batcher(FragileModel())
        return await asyncio.gather(*(batcher.assess([Case(id=id_)]) for id_ in "204"), return_exceptions=True)

    with ThreadPoolExecutor(1) as own_thread:  # Playwright may hold this thread's event loop.
        [first], failure, [last] = own_thread.submit(asyncio.run, ask()).result()
    assert (first.age, type(failure), last.age) == (0.5, ZeroDivisionError, 0.25)
