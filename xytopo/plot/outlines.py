"""A cycle for one finite bar of H1, in time proportional to the lattice.

The matrix reduction finds the cycles of all bars, but takes seconds at 512×512 and grows faster
than the lattice. A few cycles are cheaper one by one: at its birth, a loop is the rim of the
plaquettes that can be reached from its destructor without crossing a present edge.
"""

import numpy as np

from xytopo.core.jit import kernel


def outline(edge_values: np.ndarray, birth: float, destructor: np.ndarray) -> np.ndarray:
    """The (k, 2, 2) edges of a loop, as `Diagram.cycle` has them.

    ``edge_values`` (2, H, W) are one sample's, and ``destructor`` is a plaquette's centre (y, x).
    """
    inside = _flood(edge_values > birth, int(destructor[0]), int(destructor[1]))
    return edges_of(np.stack([inside != np.roll(inside, 1, axis) for axis in (1, 0)]))


def edges_of(present: np.ndarray) -> np.ndarray:
    """(k, 2, 2) ends of the edges that are True in a (2, H, W) array."""
    axis, *start = np.nonzero(present)
    starts = np.column_stack(start)
    return np.stack([starts, starts + np.eye(2, dtype=int)[axis]], axis=1)


@kernel
def _flood(absent: np.ndarray, y: int, x: int) -> np.ndarray:
    _, height, width = absent.shape
    inside = np.zeros((height, width), np.bool_)
    inside[y, x] = True
    waiting = [(y, x)]
    while waiting:
        y, x = waiting.pop()
        above, right = (y + 1) % height, (x + 1) % width
        for next_y, next_x, passable in (
            (y, (x - 1) % width, absent[0, y, x]),
            (y, right, absent[0, y, right]),
            ((y - 1) % height, x, absent[1, y, x]),
            (above, x, absent[1, above, x]),
        ):
            if passable and not inside[next_y, next_x]:
                inside[next_y, next_x] = True
                waiting.append((next_y, next_x))
    return inside
