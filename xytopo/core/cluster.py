"""Tasks on a Dask cluster, whose scheduler may die and whose workers may be late."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any, Protocol, TypeVar, runtime_checkable

from xytopo.core.errors import ClusterError
from xytopo.version import __version__

Task = TypeVar("Task")
Result = TypeVar("Result")

#: The scheduler is asked for its workers so often, and must answer within `PATIENCE_SECONDS`.
POLL_SECONDS = 1.0
PATIENCE_SECONDS = 120.0


@runtime_checkable
class Cluster(Protocol):
    """What is used of a ``dask.distributed.Client``."""

    status: str

    def submit(self, func: Any, *args: Any, **kwargs: Any) -> Any: ...
    def nthreads(self, **kwargs: Any) -> Any: ...


def on_cluster(
    client: Cluster, function: Callable[[Task], Result], tasks: Iterable[Task]
) -> Iterator[Result]:
    """Yield the results in order, with two tasks under way for each thread that there is now."""
    watch = _Watch(client)
    pending: deque[Any] = deque()
    try:
        for task in tasks:
            with watch.connected():
                pending.append(client.submit(_call, __version__, function, task, pure=False))
            while len(pending) > 2 * watch.threads():
                yield from watch.collect(pending)
        while pending:
            yield from watch.collect(pending)
    finally:
        pending.clear()  # Dask drops a task that nothing refers to. To cancel it could block.


def _call(version: str, function: Callable[[Task], Result], task: Task) -> Result:
    if version != __version__:
        raise ClusterError(f"a Dask worker has xytopo {__version__}: install {version} there")
    return function(task)


class _Watch:
    """Waits for results, and looks after the scheduler meanwhile."""

    def __init__(self, client: Cluster) -> None:
        self._client = client
        self._address = getattr(getattr(client, "scheduler", None), "address", "its address")
        self._threads, self._next_poll = -1, 0.0

    def threads(self) -> int:
        """Those of all workers, as of the last poll."""
        if time.monotonic() >= self._next_poll:
            with self.connected():
                threads = sum(self._client.nthreads(callback_timeout=PATIENCE_SECONDS).values())
            if threads == 0 != self._threads:
                logging.getLogger("xytopo").warning(
                    "Waiting for a Dask worker to join the scheduler at %s...", self._address
                )
            self._threads, self._next_poll = threads, time.monotonic() + POLL_SECONDS
        return self._threads

    def collect(self, pending: deque[Any]) -> Iterator[Any]:
        """Take off the first task and yield its result, if it ends before the next poll."""
        from distributed import KilledWorker

        self.threads()
        results, error = [], None
        with self.connected(), suppress(TimeoutError):
            if (error := pending[0].exception(timeout=POLL_SECONDS)) is None:
                results.append(pending[0].result(timeout=PATIENCE_SECONDS))
                pending.popleft()
        if isinstance(error, KilledWorker):
            raise ClusterError(
                "Dask workers keep dying on one task: see their logs, and their limit on memory"
            ) from error
        if error is not None:
            raise error
        yield from results

    @contextmanager
    def connected(self) -> Iterator[None]:
        """Dask has many errors for a lost scheduler, and waits for ever where it has none."""
        lost = ClusterError(f"the Dask scheduler at {self._address} no longer answers")
        if self._client.status != "running":
            raise lost
        try:
            yield
        except Exception as error:
            if isinstance(error, OSError | CancelledError) or self._client.status != "running":
                raise lost from error
            raise
