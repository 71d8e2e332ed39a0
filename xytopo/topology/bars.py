"""The bars of one dimension for a whole ensemble, in flat arrays."""

from dataclasses import dataclass

import numpy as np
from numpy import uint32, uint64

from xytopo.core.jit import kernel, step
from xytopo.topology.filtration import Filtration
from xytopo.topology.pairing import NO_CELL, Pairing


@dataclass(frozen=True, eq=False)
class Bars:
    """The ``M`` bars of ``n`` samples, one sample after the other.

    Attributes
    ----------
    values : (M, 2) float64
        Births and deaths in radians. An essential bar dies at ``inf``.
    cells : (M, 2) int32
        The numbers of the cells that create and destroy each bar (see `xytopo.topology.pairing`).
    offsets : (n + 1,) int64
        Sample i has the rows from ``offsets[i]`` up to ``offsets[i + 1]``.
    """

    values: np.ndarray
    cells: np.ndarray
    offsets: np.ndarray

    @property
    def samples(self) -> np.ndarray:
        """(M,) the sample that each bar belongs to."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))

    def rows(self, start: int, stop: int) -> slice:
        """The rows of the samples from ``start`` up to ``stop``."""
        return slice(self.offsets[start], self.offsets[stop])

    def take(self, samples: np.ndarray) -> "Bars":
        """The bars of these samples."""
        starts = self.offsets[samples]
        counts = self.offsets[samples + 1] - starts
        offsets = np.concatenate([[0], np.cumsum(counts)])
        rows = np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], counts)
        return Bars(self.values[rows], self.cells[rows], offsets)


class BarCollector:
    """Gathers H0, H1 and H2 of ``n`` samples, a few at a time."""

    #: At most, for each site.
    BYTES = 48

    def __init__(self, n: int, sites: int):
        # A bar for each site, for each plaquette and winding, and for the torus. Memory that is
        # never written costs nothing.
        self._starts = 0, n * sites, n * (2 * sites + 2)
        rows = n * (2 * sites + 3)
        self._values, self._cells = np.empty((rows, 2)), np.empty((rows, 2), np.int32)
        self._offsets = np.zeros((3, n + 1), np.int64)
        self._samples = 0

    def add(self, cells: Filtration, pairing: Pairing) -> None:
        """Append the pairs of positive length."""
        n, _, sites = pairing.partners.shape
        edges, plaquettes = cells.edge_values.reshape(n, -1), cells.plaquette_values.reshape(n, -1)
        masked = np.zeros(sites, bool) if cells.valid is None else ~cells.valid.ravel()
        place = self._values.ravel(), self._cells.ravel(), self._offsets, self._samples
        _collect(edges, plaquettes, masked, pairing.partners, pairing.windings, *place)
        self._samples += n

    def bars(self) -> tuple[Bars, ...]:
        """H0, H1 and H2, once all samples are in."""
        found = []
        for dim, start in enumerate(self._starts):
            stop = start + self._offsets.item(dim, -1)
            found.append(
                Bars(self._values[start:stop], self._cells[start:stop], self._offsets[dim])
            )
        return tuple(found)


@kernel(_nrt=False)
def _collect(
    edges: np.ndarray,
    plaquettes: np.ndarray,
    masked: np.ndarray,
    partners: np.ndarray,
    windings: np.ndarray,
    values: np.ndarray,
    cells: np.ndarray,
    offsets: np.ndarray,
    first: int,
) -> None:
    n, sites = offsets.shape[1] - 1, len(masked)
    h1, h2 = 2 * n * sites, 2 * n * (2 * sites + 2)
    _collect_clusters(edges, masked, partners, values, cells, offsets, first)
    loops, tori = (values[h1:], cells[h1:]), (values[h2:], cells[h2:])
    _collect_loops(edges, plaquettes, partners, windings, *loops, *tori, offsets, first)


# Both steps write every pair, and move on only if it has a length. That needs no branch.
# ``values`` and ``cells`` are flat, and ``at`` is the place of a birth in them.


@step
def _collect_clusters(
    edges: np.ndarray,
    masked: np.ndarray,
    partners: np.ndarray,
    values: np.ndarray,
    cells: np.ndarray,
    offsets: np.ndarray,
    first: int,
) -> None:
    at, one = uint64(2 * offsets[0, first]), uint64(1)
    for i in range(len(edges)):
        for site in range(len(masked)):
            edge = partners[i, 0, site]
            death = np.inf if edge == NO_CELL else edges[i, uint32(edge)]
            values[at], values[at + one] = 0.0, death
            cells[at], cells[at + one] = site, edge if death < np.inf else NO_CELL
            at += uint64(2 * ((death > 0) & ~masked[site]))
        offsets[0, first + i + 1] = at >> one


@step
def _collect_loops(
    edges: np.ndarray,
    plaquettes: np.ndarray,
    partners: np.ndarray,
    windings: np.ndarray,
    values: np.ndarray,
    cells: np.ndarray,
    torus_values: np.ndarray,
    torus_cells: np.ndarray,
    offsets: np.ndarray,
    first: int,
) -> None:
    at, one = uint64(2 * offsets[1, first]), uint64(1)
    for i in range(len(edges)):
        last = 0
        for plaquette in range(plaquettes.shape[1]):
            edge = partners[i, 1, plaquette]
            if edge == NO_CELL:
                last = plaquette
                continue
            birth, death = edges[i, uint32(edge)], plaquettes[i, plaquette]
            values[at], values[at + one] = birth, death
            cells[at], cells[at + one] = edge, plaquette if death < np.inf else NO_CELL
            at += uint64(2 * (birth < death))
        row = np.int64(at >> one)
        for k in range(2):
            row = _add_essential(edges[i, windings[i, k]], windings[i, k], values, cells, row)
        offsets[1, first + i + 1], at = row, uint64(2 * row)
        offsets[2, first + i + 1] = _add_essential(
            plaquettes[i, last], np.int32(last), torus_values, torus_cells, offsets[2, first + i]
        )


@step
def _add_essential(
    birth: float, creator: np.int32, values: np.ndarray, cells: np.ndarray, row: np.int64
) -> np.int64:
    values[2 * row], values[2 * row + 1] = birth, np.inf
    cells[2 * row], cells[2 * row + 1] = creator, NO_CELL
    return row + (birth < np.inf)
