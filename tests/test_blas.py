import numpy  # noqa: F401 - loads the BLAS that is limited
from threadpoolctl import threadpool_info, threadpool_limits

from ddxkit.blas import one_blas_thread


def numpy_threads():
    return {pool["num_threads"] for pool in threadpool_info() if "numpy" in pool["filepath"]}


def test_the_callers_setting_returns_when_the_last_user_leaves():
    with threadpool_limits(2, "blas"):
        before, first, second = numpy_threads(), one_blas_thread(), one_blas_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert numpy_threads() <= {1}
        second.__exit__(None, None, None)
        assert numpy_threads() == before
