"""What each curve means, in terms of counts of cells and clusters."""

import numpy as np

from xytopo.core.lazy import lazy
from xytopo.geometry import distance_table, searches
from xytopo.geometry.clusters import count_merges
from xytopo.geometry.levels import Extents, Links, count_present, levels_of, sort_links
from xytopo.topology.filtration import Filtration

#: Lattices up to this many sites keep a table of all distances, which stays in the cache.
TABLE_SITES = 640


def path_seconds(shape: tuple[int, int], n_thresholds: int = 128) -> float:
    """About how long the ``diameter`` and ``radius`` curves of one configuration take on one core.

    It is an estimate for hot and critical tori, the slowest kinds. `affordable_paths` has a bound.

    >>> path_seconds((16, 16)) < 0.001 < path_seconds((64, 64)) < 1 < path_seconds((512, 512))
    True
    """
    n_sites = shape[0] * shape[1]
    if n_sites <= TABLE_SITES:
        return 2e-4 * (n_sites / 256) ** 2.5 + 2e-5
    return n_sites * (1e-8 * min(n_thresholds, 2 * n_sites) + 1e-7 * max(shape))


class Measures:
    """The curves of a few samples, each an (n, thresholds) attribute computed on first use.

    ``thresholds`` are finite, not negative and rising. Cells that do not exist have a level that
    is never reached, so masks and open edges need no cases of their own.
    Diameters and radii are right for the first samples whose `path_work` fits into ``work_limit``.
    """

    def __init__(
        self,
        cells: Filtration,
        thresholds: np.ndarray,
        isolated_vertices: bool,
        work_limit: float = np.inf,
    ):
        self._cells = cells
        self._thresholds = thresholds
        self._isolated_vertices = isolated_vertices
        self._work_limit = work_limit
        self._n_sites = np.count_nonzero(cells.sites)

    @lazy
    def area(self) -> np.ndarray:
        return self._count(self._plaquette_levels)

    @property
    def perimeter(self) -> np.ndarray:
        """Of the plaquettes' four sides each, those that they do not share."""
        return 4 * self.area - 2 * self._shared_sides.present

    @property
    def euler_plaquettes(self) -> np.ndarray:
        """Eq. 14. A vertex counts once the first of its four plaquettes is present."""
        rows = np.minimum(self._plaquette_levels, np.roll(self._plaquette_levels, 1, axis=1))
        vertices = self._count(np.minimum(rows, np.roll(rows, 1, axis=2)))
        return vertices - (4 * self.area - self._shared_sides.present) + self.area

    @property
    def plaquette_clusters(self) -> np.ndarray:
        return self.area - count_merges(self._shared_sides)

    @lazy
    def euler_complex(self) -> np.ndarray:
        """Eq. 13."""
        return self._n_sites - self._edges.present + self.area

    @lazy
    def betti0(self) -> np.ndarray:
        return self._n_sites - count_merges(self._edges)

    @property
    def betti1(self) -> np.ndarray:
        """From χ = β0 − β1 + β2. Only a torus without holes has all H W plaquettes, and β2 = 1."""
        betti2 = self.area == self._cells.sites.size
        return self.betti0 + betti2 - self.euler_complex

    @lazy
    def edge_clusters(self) -> np.ndarray:
        return self.betti0 - self._left_out

    @property
    def euler_graph(self) -> np.ndarray:
        """Eq. 17."""
        return self._per_cluster(self.euler_complex - self._left_out)

    @property
    def diameter(self) -> np.ndarray:
        """Eq. 15."""
        return self._per_cluster(self._extents.sums[0])

    @property
    def radius(self) -> np.ndarray:
        """Eq. 16."""
        return self._per_cluster(self._extents.sums[1])

    @property
    def path_work(self) -> np.ndarray:
        """(n,) what each sample's diameter and radius took."""
        return self._extents.work

    @lazy
    def _edge_levels(self) -> np.ndarray:
        return levels_of(self._cells.edge_values, self._thresholds)

    @lazy
    def _plaquette_levels(self) -> np.ndarray:
        return levels_of(self._cells.plaquette_values, self._thresholds)

    @lazy
    def _edges(self) -> Links:
        return sort_links(self._edge_levels, len(self._thresholds))

    @lazy
    def _shared_sides(self) -> Links:
        """Two neighbouring plaquettes are linked once both are present."""
        levels = self._plaquette_levels
        both = [np.maximum(levels, np.roll(levels, -1, axis)) for axis in (1, 2)]
        return sort_links(np.stack(both, axis=1), len(self._thresholds))

    @lazy
    def _left_out(self) -> np.ndarray | int:
        """The isolated vertices that do not count as clusters of the edge graph."""
        if self._isolated_vertices:
            return 0
        up, right = self._edge_levels[:, 0], self._edge_levels[:, 1]
        down, left = np.roll(up, 1, axis=1), np.roll(right, 1, axis=2)
        first_edge = np.minimum(np.minimum(up, down), np.minimum(left, right))
        return self._n_sites - self._count(first_edge)

    @lazy
    def _extents(self) -> Extents:
        if self._cells.sites.size <= TABLE_SITES:
            return distance_table.summed_extents(self._edges)
        return searches.summed_extents(self._edges, self._cells.periodic, self._work_limit)

    def _count(self, levels: np.ndarray) -> np.ndarray:
        return count_present(levels, len(self._thresholds))

    def _per_cluster(self, total: np.ndarray) -> np.ndarray:
        return total / np.maximum(self.edge_clusters, 1)
