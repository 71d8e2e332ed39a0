"""Arrays by name with a row for each sample, and how those of chunks are joined."""

from collections.abc import Iterable, Mapping

import numpy as np

Table = dict[str, np.ndarray]


def stacked(parts: Iterable[Mapping[str, np.ndarray]], n: int) -> Table:
    """Join tables of ``n`` rows in all. Each is copied as it arrives, so none is held twice.

    Rows that are shorter than others end in zeros.

    >>> stacked([{"a": np.array([[1]])}, {"a": np.array([[2, 3]])}], 2)["a"].tolist()
    [[1, 0], [2, 3]]
    """
    whole: Table = {}
    start = stop = 0
    for part in parts:
        for name, rows in part.items():
            if name not in whole:
                whole[name] = np.zeros((n, *rows.shape[1:]), rows.dtype)
            elif rows.shape[1:] > whole[name].shape[1:]:
                earlier, whole[name] = whole[name], np.zeros((n, *rows.shape[1:]), rows.dtype)
                whole[name][:start, : earlier.shape[1]] = earlier[:start]
            stop = start + len(rows)
            whole[name][slice(start, stop), *map(slice, rows.shape[1:])] = rows
        start = stop
    return whole
