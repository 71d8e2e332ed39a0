"""The bars of one dimension for a whole ensemble, in flat arrays."""

from dataclasses import dataclass

import numpy as np
from numba import int64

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

    def fill(self, part: slice, bars: "Bars") -> None:
        """Write the bars of the next few samples."""
        self.offsets[part.start : part.stop + 1] = self.offsets[part.start] + bars.offsets
        rows = self.rows(part.start, part.stop)
        self.values[rows], self.cells[rows] = bars.values, bars.cells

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


def collect_bars(cells: Filtration, pairing: Pairing) -> tuple[Bars, ...]:
    """The pairs of positive length as the bars of H0, H1 and H2."""
    n, _, sites = pairing.partners.shape
    bars = room_for_bars(n, sites)
    _collect(
        cells.edge_values.reshape(n, 2, sites),
        cells.plaquette_values.reshape(n, sites),
        cells.sites.flatten(),
        pairing.partners,
        pairing.windings,
        *((each.values, each.cells, each.offsets) for each in bars),
    )
    return tuple(each.trimmed() for each in bars)


_Arrays = tuple[np.ndarray, np.ndarray, np.ndarray]


@step
def _append(
    bars: _Arrays, row: int, birth: float, death: float, creator: int, destructor: int
) -> int:
    """Write a bar, and move on to the next row only if it has a length: this needs no branch."""
    values, cells, _ = bars
    at = np.uint64(row)
    values[at, 0], values[at, 1] = birth, death
    cells[at, 0], cells[at, 1] = creator, destructor if death < np.inf else NO_CELL
    return row + (birth < death)


@kernel(locals={"none": int64})
def _collect(
    edges: np.ndarray,
    plaquettes: np.ndarray,
    valid: np.ndarray,
    partners: np.ndarray,
    windings: np.ndarray,
    h0: _Arrays,
    h1: _Arrays,
    h2: _Arrays,
) -> None:
    n, sites = plaquettes.shape
    none = NO_CELL
    for i in range(n):
        row = h0[2][i]
        for site in range(sites):
            edge = np.int64(partners[i, 0, site])
            death = np.inf if edge == none else edges[i, edge & 1, np.uint64(edge) >> 1]
            if valid[site]:
                row = _append(h0, row, 0.0, death, site, edge)
        h0[2][i + 1] = row

        row = h1[2][i]
        for plaquette in range(sites):
            edge, value = np.int64(partners[i, 1, plaquette]), plaquettes[i, plaquette]
            if edge == none:
                h2[2][i + 1] = _append(h2, h2[2][i], value, np.inf, plaquette, none)
            else:
                row = _append(
                    h1, row, edges[i, edge & 1, np.uint64(edge) >> 1], value, edge, plaquette
                )
        for k in range(2):
            edge = np.int64(windings[i, k])
            row = _append(h1, row, edges[i, edge & 1, edge >> 1], np.inf, edge, none)
        h1[2][i + 1] = row
