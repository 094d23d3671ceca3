import os
import random
import subprocess
import sys

import pytest

import ddxkit
from ddxkit.knowledge.markup import parse
from ddxkit.reading.memory import SentenceMemory
from ddxkit.training.reader.labelled_notes import labelled_notes

PRELUDE = """import atexit, multiprocessing, ddxkit
def first(_=None):
    return ddxkit.diagnose("Age 2. A barking cough. There is stridor when he cries.").differential[0].name
first()
"""


@pytest.mark.parametrize(
    "script",
    ["atexit.register(lambda: print(first()))", "print(*multiprocessing.get_context('fork').Pool(1).map(first, [1]))"],
    ids=["after the main thread", "after a fork"],
)
def test_diagnosing_needs_no_living_pool(script):
    environment = os.environ | {"OMP_NUM_THREADS": "2"}
    assert subprocess.check_output([sys.executable, "-c", PRELUDE + script], env=environment, timeout=60) == b"Croup\n"


@pytest.mark.parametrize("name", ["general", "ddxplus"])
def test_steps_threads_and_remembered_sentences_change_no_answer(name):
    rng, model = random.Random(0), ddxkit.load(name)
    texts = [parse(note.marked)[0] for note in rng.sample(list(labelled_notes()), 60)]
    # The same sentences at other ages, where a pulse means something else.
    cases = [ddxkit.Case(text=f"{text} Pulse 130.", age=age) for age in (0.5, 4, 60) for text in texts]
    alone = [model.assess([case])[0] for case in cases]
    assert model.assess(cases) == alone
    for most in (5, 5000):
        with SentenceMemory(most).shared():
            assert model.assess(cases[:50]) + model.assess(cases[50:]) == alone
