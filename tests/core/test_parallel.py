import os
import threading
import time
from concurrent.futures import CancelledError

import pytest

import xytopo as xt
from xytopo.core.parallel import checkpoint, run


def test_results_keep_their_order_and_tasks_are_drawn_lazily():
    tasks = iter(range(1000))
    results = run(lambda i: time.sleep(0.01 * (i == 0)) or i, tasks, workers=2)
    assert [next(results) for _ in range(3)] == [0, 1, 2]
    assert next(tasks) < 20


def test_a_long_task_gives_up_when_its_run_is_left():
    started, gave_up = threading.Event(), threading.Event()

    def task(index):
        if index == 0:
            started.wait(10)
            raise KeyboardInterrupt
        started.set()
        try:
            for _ in range(1000):
                time.sleep(0.01)
                checkpoint()
        except CancelledError:
            gave_up.set()

    with pytest.raises(KeyboardInterrupt):
        list(run(task, [0, 1], workers=2))
    assert gave_up.wait(10)


@pytest.mark.parametrize("workers", [0, -1, 1.5, "two"])
def test_bad_workers_are_refused(workers):
    with pytest.raises(xt.InputError, match="workers"):
        run(abs, [1, 2], workers)


def test_the_library_loads_no_heavy_package_it_does_not_need(python):
    code = (
        "import sys, xytopo as xt, xytopo_gan as xg; xt.compare, xg.simulate; print(*sys.modules)"
    )
    assert not {"torch", "matplotlib", "sklearn"} & set(python(code).stdout.split())


FILTER = "import xytopo as xt; print(xt.filtration([[0.5] * 3] * 3).edge_values.sum())"


def test_kernels_say_that_they_compile_but_only_once(python, tmp_path):
    first, second = (python(FILTER, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2))
    assert first.stderr.count("Compiling") == 1
    assert not second.stderr


def test_kernels_work_where_no_cache_can_be_written(python):
    # Leave numba only the user's folder, and make that one impossible to create.
    only_there = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator"}
    done = python(FILTER, NUMBA_CACHE_DIR=f"{os.devnull}/cache", **only_there)
    assert done.stdout == "0.0\n"
    assert "Compiling" in done.stderr


def test_torch_keeps_its_thread_count(python):
    code = (
        "import numpy as np, torch, xytopo as xt; torch.set_num_threads(3);"
        "xt.compare(*np.random.default_rng(0).normal(size=(2, 30, 4, 4)));"
        "print(torch.get_num_threads())"
    )
    assert python(code).stdout == "3\n"
