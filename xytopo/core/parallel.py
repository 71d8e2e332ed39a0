"""Run one function over many chunks of work, on threads or on a Dask cluster."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from numbers import Integral
from typing import Protocol, Self, TypeVar

from xytopo.core.cluster import Cluster, on_cluster
from xytopo.core.errors import InputError
from xytopo.core.resources import cores

Task = TypeVar("Task")
Result = TypeVar("Result")
Samples = TypeVar("Samples", bound="OnLattice")

#: Lattice sites in one chunk: a few milliseconds of work, on arrays that stay in the cache.
CHUNK_SITES = 2**16

_thread = threading.local()


class OnLattice(Protocol):
    """Samples that can be cut into chunks, such as `Spins`."""

    @property
    def lattice(self) -> tuple[int, int]: ...
    def __len__(self) -> int: ...
    def __getitem__(self, index: slice, /) -> Self: ...


#: A number of threads, a ``dask.distributed.Client``, or None for every core at hand.
Workers = int | Cluster | None


def chunks(n: int, sites: int, chunk_sites: int = CHUNK_SITES) -> list[slice]:
    """Cut ``n`` samples of ``sites`` sites each into slices, the same for any number of workers.

    >>> chunks(5, 100, chunk_sites=200)
    [slice(0, 2, None), slice(2, 4, None), slice(4, 5, None)]
    """
    size = max(1, chunk_sites // sites)
    return [slice(start, min(start + size, n)) for start in range(0, n, size)]


def run(
    function: Callable[[Task], Result], tasks: Iterable[Task], workers: Workers = None
) -> Iterator[Result]:
    """Yield ``function(task)`` for each task, in order.

    Only a few tasks are under way at a time, so memory stays bounded and Ctrl-C stops promptly.
    For a cluster, ``function`` must pickle and return its result, not write to shared arrays.
    """
    if workers is not None and not (isinstance(workers, int | Integral) and workers >= 1):
        if isinstance(workers, Cluster):
            return on_cluster(workers, function, tasks)
        raise InputError(f"workers must be 1 or more, or a Dask client, not {workers!r}")
    alone = isinstance(tasks, list) and len(tasks) == 1
    threads = 1 if alone else cores() if workers is None else int(workers)
    return map(function, tasks) if threads == 1 else _on_threads(threads, function, tasks)


def checkpoint() -> None:
    """In a long task: give up if the `run` that started it has been left, as after Ctrl-C."""
    if hasattr(_thread, "abandoned") and _thread.abandoned.is_set():
        raise CancelledError


def over_samples(
    function: Callable[[Samples], Result], spins: Samples, workers: Workers = None
) -> Iterator[Result]:
    """`run` a function on an ensemble, chunk by chunk."""
    height, width = spins.lattice
    return run(function, [spins[part] for part in chunks(len(spins), height * width)], workers)


def _on_threads(
    threads: int, function: Callable[[Task], Result], tasks: Iterable[Task]
) -> Iterator[Result]:
    abandoned = threading.Event()
    pool = ThreadPoolExecutor(threads, initializer=lambda: setattr(_thread, "abandoned", abandoned))
    pending: deque[Future[Result]] = deque()
    try:
        for task in tasks:
            pending.append(pool.submit(function, task))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        abandoned.set()
        pool.shutdown(wait=False, cancel_futures=True)
