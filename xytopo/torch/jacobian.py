"""How births and deaths change with the angles.

Each is the value of a cell, which is the angle between two spins. A small turn of the spins leaves
the pairing of cells as it is, so the derivative is +1 by one of them and −1 by the other.
"""

from dataclasses import dataclass

import numpy as np
from numpy import uint32

from xytopo.core.jit import kernel, step
from xytopo.core.spins import Spins
from xytopo.topology.bars import Bars
from xytopo.topology.filtration import PlaquetteRule
from xytopo.topology.pairing import NO_CELL

#: Two sites, and the signed angle from the second's spin to the first's.
Pair = tuple[uint32, uint32, float]


@dataclass(frozen=True)
class Jacobian:
    """The derivatives of the (M, 2) values of one dimension's bars by the (n, H W) angles."""

    spins: Spins
    bars: Bars
    dim: int
    plaquette: PlaquetteRule

    def times(self, vector: np.ndarray, transposed: bool) -> np.ndarray:
        """From turns of the spins to shifts of the bars or, ``transposed``, the other way."""
        spins, cells = self.spins, self.bars.cells
        angles = spins.values.reshape(len(spins), -1)
        product = np.zeros(angles.shape if transposed else cells.shape, vector.dtype)
        sites = np.arange(angles.shape[1], dtype=uint32).reshape(spins.lattice)
        neighbours = np.stack([np.roll(sites, -1, axis).ravel() for axis in (0, 1)])
        lattice = angles, neighbours, spins.max_distance, self.plaquette == "corners"
        on_sites, on_bars = (product, vector) if transposed else (vector, product)
        _multiply(*lattice, cells, self.bars.offsets, self.dim, on_sites, on_bars, transposed)
        return product


@kernel(_nrt=False)
def _multiply(
    angles: np.ndarray,
    neighbours: np.ndarray,
    limit: float,
    diagonals: bool,
    cells: np.ndarray,
    offsets: np.ndarray,
    dim: int,
    on_sites: np.ndarray,
    on_bars: np.ndarray,
    transposed: bool,
) -> None:
    n, n_sites = angles.shape
    for sample in range(n):
        spins = angles[sample]
        for end in range(dim == 0, 2):  # a site has no angle to change
            for bar in range(offsets[sample], offsets[sample + 1]):
                cell = cells[bar, end]
                if cell == NO_CELL:
                    continue
                if dim + end == 1:
                    axis = uint32(cell >= n_sites)
                    site = uint32(cell - n_sites * np.int64(axis))
                    a, b, turn = _pair(spins, site, neighbours[axis, site], limit)
                else:
                    a, b, turn = _widest_pair(spins, neighbours, uint32(cell), limit, diagonals)
                sign = np.int64(turn > 0) - np.int64(turn < 0)
                if transposed:
                    on_sites[sample, a] += sign * on_bars[bar, end]
                    on_sites[sample, b] -= sign * on_bars[bar, end]
                else:
                    on_bars[bar, end] = sign * (on_sites[sample, a] - on_sites[sample, b])


@step
def _widest_pair(
    spins: np.ndarray, neighbours: np.ndarray, site: uint32, limit: float, diagonals: bool
) -> Pair:
    above, right = neighbours[0, site], neighbours[1, site]
    opposite = neighbours[0, right]
    along_y = _wider(_pair(spins, site, above, limit), _pair(spins, right, opposite, limit))
    along_x = _wider(_pair(spins, site, right, limit), _pair(spins, above, opposite, limit))
    across = _wider(_pair(spins, site, opposite, limit), _pair(spins, above, right, limit))
    return _wider(_wider(along_y, along_x), across if diagonals else along_x)


@step
def _pair(spins: np.ndarray, a: uint32, b: uint32, limit: float) -> Pair:
    """For spins that repeat after twice ``limit``."""
    turn = spins[a] - spins[b]
    return a, b, turn - np.rint(turn * (0.5 / limit)) * (2 * limit)


@step
def _wider(first: Pair, second: Pair) -> Pair:
    return second if abs(second[2]) > abs(first[2]) else first
