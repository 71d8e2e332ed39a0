"""Let workers fill the parts of one large array."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from xytopo.core.parallel import Result, Task, Workers, run


def fill(
    function: Callable[[Task, np.ndarray], Result],
    tasks: Sequence[Task],
    places: Sequence[Any],
    workers: Workers = None,
) -> Iterator[Result]:
    """Yield ``function(task, place)`` for each task, where the function writes into ``place``.

    Threads write in place, so neither a copy nor the faults of fresh pages fall to the caller. On
    a cluster the function gets an empty array, whose contents come back.

    >>> values = np.empty((2, 3))
    >>> _ = list(fill(lambda task, place: place.fill(task), [1, 2], list(values)))
    >>> values[:, 0]
    array([1., 2.])
    """
    pairs = list(zip(tasks, places, strict=True))
    if workers is None or isinstance(workers, Integral):
        yield from run(lambda pair: function(*pair), pairs, workers)
        return
    orders = [(task, place.shape, place.dtype) for task, place in pairs]
    filled = run(partial(_fill_anew, function), orders, workers)
    for place, (contents, result) in zip(places, filled, strict=True):
        place[...] = contents
        yield result


def _fill_anew(
    function: Callable[[Task, np.ndarray], Result], order: tuple[Task, tuple[int, ...], np.dtype]
) -> tuple[np.ndarray, Result]:
    task, shape, dtype = order
    place = np.empty(shape, dtype)
    return place, function(task, place)
