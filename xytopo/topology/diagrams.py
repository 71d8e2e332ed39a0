"""Persistence diagrams: of an ensemble, and of one configuration."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from numbers import Integral
from typing import TYPE_CHECKING, overload

import numpy as np
from numpy.typing import ArrayLike

from xytopo.core.errors import InputError
from xytopo.topology.bars import Bars
from xytopo.topology.pairing import NO_CELL, edge_ends
from xytopo.topology.reduction import Cycles

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Diagrams:
    """The persistence diagrams of ``n`` configurations, as `persistence` returns them.

    ``diagrams[i]`` is a `Diagram`, and ``diagrams[i][dim]`` an (m, 2) array of births and deaths.
    A slice or an array of indices selects `Diagrams`.

    Attributes
    ----------
    bars : (Bars, Bars, Bars)
        H0, H1 and H2 of all samples in flat arrays, for work without a loop over samples.
    lattice : (int, int)
        The lattice's height and width.
    max_distance : float
        The largest possible finite birth or death.
    cycles : tuple or None
        What `Diagram.cycle` reads. Only ``method="elz"`` finds cycles.
    """

    bars: tuple[Bars, ...]
    lattice: tuple[int, int]
    max_distance: float
    cycles: tuple[Cycles, ...] | None = None

    def __len__(self) -> int:
        return len(self.bars[0].offsets) - 1

    @overload
    def __getitem__(self, index: int) -> "Diagram": ...
    @overload
    def __getitem__(self, index: slice | np.ndarray | list[int]) -> "Diagrams": ...
    def __getitem__(self, index: int | slice | np.ndarray | list[int]) -> "Diagram | Diagrams":
        if isinstance(index, int | np.integer):
            return Diagram(self, range(len(self))[index])
        samples = np.arange(len(self))[index]
        cycles = self.cycles and tuple(self.cycles[i] for i in samples)
        return replace(self, bars=tuple(bars.take(samples) for bars in self.bars), cycles=cycles)

    def __iter__(self) -> Iterator["Diagram"]:
        return (Diagram(self, i) for i in range(len(self)))

    def __repr__(self) -> str:
        counts = ", ".join(f"{len(bars.values)} in H{dim}" for dim, bars in enumerate(self.bars))
        return f"Diagrams({len(self)} × {self.lattice[0]}×{self.lattice[1]}, bars: {counts})"

    def of_dimension(self, dim: int) -> Bars:
        """All samples' bars in H0, H1 or H2."""
        if not isinstance(dim, Integral) or not 0 <= dim <= 2:
            raise InputError(f"dim must be 0, 1 or 2, not {dim!r}")
        return self.bars[dim]

    def finite(self, dim: int) -> list[np.ndarray]:
        """Each sample's (m, 2) bars without the essential ones, as GUDHI and persim take them."""
        bars = self.of_dimension(dim)
        essential = np.flatnonzero(np.isinf(bars.values[:, 1]))
        offsets = (bars.offsets - np.searchsorted(essential, bars.offsets)).tolist()
        kept = np.ones(len(bars.values), bool)
        kept[essential] = False
        values = bars.values.compress(kept, axis=0)
        return [values[start:stop] for start, stop in pairwise(offsets)]

    def longest_lifetime(self, dim: int) -> float:
        """The longest finite lifetime in any sample, or 0: the paper's τ_ref."""
        return longest_lifetime(self.of_dimension(dim).values)

    def to_frame(self) -> "pd.DataFrame":
        """A row for each bar: sample, dim, birth, death, lifetime, and where its cells lie."""
        import pandas as pd

        tables = []
        for dim, bars in enumerate(self.bars):
            births, deaths = bars.values.T
            columns = {"sample": bars.samples, "dim": dim, "birth": births, "death": deaths}
            columns["lifetime"] = deaths - births
            for end, role in enumerate(("creator", "destructor")):
                centres = _centres(bars.cells[:, end], dim + end, self.lattice)
                columns[f"{role}_y"], columns[f"{role}_x"] = centres.T
            tables.append(pd.DataFrame(columns))
        return pd.concat(tables).sort_values("sample", kind="stable", ignore_index=True)


@dataclass(frozen=True, eq=False, repr=False)
class Diagram:
    """The bars of one configuration. ``diagram[dim]`` is an (m, 2) array of births and deaths.

    Bars stand in the order of the lattice, not of their length.
    """

    ensemble: Diagrams
    sample: int

    def __len__(self) -> int:
        return len(self.ensemble.bars)

    def __getitem__(self, dim: int) -> np.ndarray:
        bars = self.ensemble.of_dimension(dim)
        return bars.values[bars.rows(self.sample, self.sample + 1)]

    def __iter__(self) -> Iterator[np.ndarray]:
        return (self[dim] for dim in range(len(self)))

    def __repr__(self) -> str:
        counts = ", ".join(f"{len(bars)} in H{dim}" for dim, bars in enumerate(self))
        return f"Diagram(bars: {counts})"

    def creators(self, dim: int) -> np.ndarray:
        """(m, 2) centres (y, x) of the sites (H0), edges (H1) or plaquettes that create the bars.

        Sites have whole coordinates, an edge's centre has one half, and a plaquette's two.
        """
        return _centres(self._cells(dim)[:, 0], dim, self.ensemble.lattice)

    def destructors(self, dim: int) -> np.ndarray:
        """(m, 2) centres (y, x) of the edges (H0) or plaquettes (H1) that destroy the bars.

        An essential bar has NaN.
        """
        return _centres(self._cells(dim)[:, 1], dim + 1, self.ensemble.lattice)

    def cycle(self, bar: int) -> np.ndarray:
        """A loop of edges that stands for the bar ``diagram[1][bar]``. It needs ``method="elz"``.

        Returns
        -------
        (k, 2, 2) int
            The two ends (y, x) of each edge. An edge that wraps around ends at y = H or x = W.
        """
        if self.ensemble.cycles is None:
            raise InputError('only the matrix reduction finds cycles: pass method="elz"')
        creators = self._cells(1)[:, 0]
        if not isinstance(bar, Integral) or not -len(creators) <= bar < len(creators):
            raise InputError(f"there is no bar {bar!r}: this diagram has {len(creators)} in H1")
        edges = self.ensemble.cycles[self.sample].created_by(creators[bar])
        return edge_ends(edges, self.ensemble.lattice)

    def _cells(self, dim: int) -> np.ndarray:
        bars = self.ensemble.of_dimension(dim)
        return bars.cells[bars.rows(self.sample, self.sample + 1)]


def plain_bars(values: ArrayLike) -> np.ndarray:
    """Check (m, 2) births and deaths that come from elsewhere."""
    bars = np.asarray(values)
    if bars.shape[1:] != (2,) or bars.dtype.kind not in "iuf":
        raise InputError("expected a diagram, or an (m, 2) array of births and deaths")
    if not np.all(np.isfinite(bars[:, 0]) & (bars[:, 0] <= bars[:, 1])):
        raise InputError("each bar must be a finite birth and then a death that is no earlier")
    return np.ascontiguousarray(bars, dtype=np.float64)


def longest_lifetime(bars: np.ndarray) -> float:
    """The longest finite lifetime among (m, 2) births and deaths, or 0."""
    lifetimes = bars[:, 1] - bars[:, 0]
    return float(lifetimes.max(initial=0.0, where=np.isfinite(lifetimes)))


def _centres(cells: np.ndarray, cell_dim: int, shape: tuple[int, int]) -> np.ndarray:
    if cell_dim == 1:
        centres = edge_ends(cells, shape).mean(axis=1)
    else:
        centres = np.stack(np.divmod(cells, shape[1]), axis=-1) + (0.5 if cell_dim else 0.0)
    centres[cells == NO_CELL] = np.nan
    return centres
