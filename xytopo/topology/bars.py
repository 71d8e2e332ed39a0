"""The bars of one dimension for a whole ensemble, in flat arrays."""

from dataclasses import dataclass

import numpy as np
from numpy import uint32, uint64

from xytopo.jit import kernel, step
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

    @classmethod
    def unfilled(cls, n: int, capacity: int) -> "Bars":
        """Room for ``capacity`` bars a sample. Memory that is never written costs nothing."""
        shape = (n * capacity, 2)
        return cls(np.empty(shape), np.empty(shape, np.int32), np.zeros(n + 1, np.int64))

    @property
    def samples(self) -> np.ndarray:
        """(M,) the sample that each bar belongs to."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))

    def rows(self, start: int, stop: int) -> slice:
        """The rows of the samples from ``start`` up to ``stop``."""
        return slice(self.offsets[start], self.offsets[stop])

    def trimmed(self) -> "Bars":
        """Without the room that was not filled."""
        return Bars(self.values[: self.offsets[-1]], self.cells[: self.offsets[-1]], self.offsets)

    def take(self, samples: np.ndarray) -> "Bars":
        """The bars of these samples."""
        starts = self.offsets[samples]
        counts = self.offsets[samples + 1] - starts
        offsets = np.concatenate([[0], np.cumsum(counts)])
        rows = np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], counts)
        return Bars(self.values[rows], self.cells[rows], offsets)


def room_for_bars(n: int, sites: int) -> tuple[Bars, ...]:
    """Unfilled H0, H1 and H2: a bar for each site, each plaquette and winding, and the torus."""
    return Bars.unfilled(n, sites), Bars.unfilled(n, sites + 2), Bars.unfilled(n, 1)


def collect_bars(cells: Filtration, pairing: Pairing, bars: tuple[Bars, ...], start: int) -> None:
    """Append the pairs of positive length to H0, H1 and H2, which hold ``start`` samples so far."""
    n, _, sites = pairing.partners.shape
    edges = cells.edge_values.reshape(n, 2 * sites)
    plaquettes = cells.plaquette_values.reshape(n, sites)
    h0, h1, h2 = [(each.values.ravel(), each.cells.ravel(), each.offsets[start:]) for each in bars]
    _collect_clusters(edges, cells.sites.flatten(), pairing.partners, *h0)
    _collect_loops(edges, plaquettes, pairing.partners, pairing.windings, *h1, *h2)


# Both kernels write every pair, and move on only if it has a length. That needs no branch.
# ``values`` and ``cells`` are flat, and ``at`` is the place of a birth in them.


@kernel(_nrt=False)
def _collect_clusters(
    edges: np.ndarray,
    valid: np.ndarray,
    partners: np.ndarray,
    values: np.ndarray,
    cells: np.ndarray,
    offsets: np.ndarray,
) -> None:
    at, one = uint64(2 * offsets[0]), uint64(1)
    for i in range(len(edges)):
        for site in range(len(valid)):
            edge = partners[i, 0, site]
            death = np.inf if edge == NO_CELL else edges[i, uint32(edge)]
            values[at], values[at + one] = 0.0, death
            cells[at], cells[at + one] = site, edge if death < np.inf else NO_CELL
            at += uint64(2 * ((death > 0) & valid[site]))
        offsets[i + 1] = at >> one


@kernel(_nrt=False)
def _collect_loops(
    edges: np.ndarray,
    plaquettes: np.ndarray,
    partners: np.ndarray,
    windings: np.ndarray,
    values: np.ndarray,
    cells: np.ndarray,
    offsets: np.ndarray,
    torus_values: np.ndarray,
    torus_cells: np.ndarray,
    torus_offsets: np.ndarray,
) -> None:
    at, one = uint64(2 * offsets[0]), uint64(1)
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
        offsets[i + 1], at = row, uint64(2 * row)
        torus_offsets[i + 1] = _add_essential(
            plaquettes[i, last], np.int32(last), torus_values, torus_cells, torus_offsets[i]
        )


@step
def _add_essential(
    birth: float, creator: np.int32, values: np.ndarray, cells: np.ndarray, row: int
) -> int:
    values[2 * row], values[2 * row + 1] = birth, np.inf
    cells[2 * row], cells[2 * row + 1] = creator, NO_CELL
    return row + (birth < np.inf)
