"""What both pairing methods return, and the total order of cells that makes them agree.

Site (y, x) has the number ``y * W + x``, and so has the plaquette above and to the right of it.
Its edges along y and along x have the numbers ``site`` and ``N + site``, as in a `Filtration`.

Edges are ordered by value, then site, then axis, and plaquettes by value, then site. Vertices all
enter at 0, so their order is free. We order them by their first edge, that edge's own site first:
of two clusters that meet, the one that began to form later ends.

Absent cells take part with the value ``inf``. So every lattice is paired as a whole torus, and a
bar that only an absent cell destroys is essential.
"""

from dataclasses import dataclass

import numpy as np

#: In place of a cell's number, where there is no such cell.
NO_CELL = -1


@dataclass(frozen=True, eq=False)
class Pairing:
    """The persistence pairs of ``n`` configurations of ``N`` sites, with those of length zero.

    Attributes
    ----------
    partners : (n, 2, N) int32
        ``[:, 0, v]`` is the edge that destroys the cluster of vertex v, and ``[:, 1, p]`` the edge
        that creates the loop which plaquette p destroys. The first vertex and the last plaquette
        have `NO_CELL`.
    windings : (n, 2) int32
        The edges that close the two loops around the torus, in their order.
    """

    partners: np.ndarray
    windings: np.ndarray


def edge_ends(edges: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """(k, 2 ends, 2) coordinates (y, x) of k numbered edges. One that wraps ends at H or W."""
    axes, sites = np.divmod(edges, shape[0] * shape[1])
    start = np.stack(np.divmod(sites, shape[1]), axis=-1)
    return np.stack([start, start + np.eye(2, dtype=int)[axes]], axis=1)
