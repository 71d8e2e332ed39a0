"""Persistent homology of spin lattices."""

from functools import partial
from typing import Literal

from xytopo.core.errors import InputError
from xytopo.core.limits import check_memory
from xytopo.core.parallel import Workers, chunks, run
from xytopo.core.spins import Spins
from xytopo.io.arrays import SpinsLike
from xytopo.topology import reduction, union_find
from xytopo.topology.bars import BarCollector
from xytopo.topology.diagrams import Diagrams
from xytopo.topology.filtration import Filtration, PlaquetteRule, as_source, filter_chunk, split
from xytopo.topology.pairing import Pairing

Method = Literal["union-find", "elz"]

#: Bytes for each site: while a sample is paired, and afterwards for its cycles.
_BYTES = {"union-find": (64, 0), "elz": (560, 80)}


def persistence(
    spins: SpinsLike | Filtration,
    plaquette: PlaquetteRule = "corners",
    method: Method = "union-find",
    workers: Workers = None,
) -> Diagrams:
    """The bars of H0 (clusters), H1 (loops) and H2 (the torus) of each configuration.

    Births and deaths are exact values of the `filtration`, in radians. Bars of length zero are
    left out. Essential bars stay, with the death ``inf``.

    Parameters
    ----------
    spins : Spins, anything that `as_spins` takes, or a Filtration
    plaquette : "corners" or "edges"
        See `filtration`. A Filtration keeps the rule that it was made with.
    method : "union-find" or "elz"
        Both give the same pairs of cells. The matrix reduction of Edelsbrunner, Letscher and
        Zomorodian is slower, and also finds a cycle for each bar of H1 (`Diagram.cycle`).
    workers : int, Dask client or None
        By default, every core at hand.

    Examples
    --------
    The loop around a vortex closes at π/2 and is filled at π.

    >>> import numpy as np
    >>> vortex = Spins(np.pi / 2 * np.array([[[0.0, 1], [3, 2]]]), periodic=(False, False))
    >>> diagram = persistence(vortex)[0]
    >>> diagram[1] / np.pi
    array([[0.5, 1. ]])
    >>> diagram.destructors(1)
    array([[0.5, 0.5]])
    """
    if method not in ("union-find", "elz"):
        raise InputError(f'method must be "union-find" or "elz", not {method!r}')
    source = as_source(spins)
    n, lattice = len(source), source.lattice
    sites, (working, kept) = lattice[0] * lattice[1], _BYTES[method]
    check_memory(sites * (working + n * (BarCollector.BYTES + kept)))
    collector = BarCollector(n, sites)
    all_cycles: list[reduction.Cycles] = []
    task = partial(_pair, plaquette=plaquette, method=method)
    parts = [source] if n == 1 else split(source, chunks(n, sites))
    for cells, pairing, cycles in run(task, parts, workers):
        collector.add(cells, pairing)
        all_cycles += cycles
    return Diagrams(collector.bars(), lattice, source.max_distance, tuple(all_cycles) or None)


def _pair(
    spins: Spins | Filtration, plaquette: PlaquetteRule, method: Method
) -> tuple[Filtration, Pairing, tuple[reduction.Cycles, ...]]:
    cells = filter_chunk(spins, plaquette)
    if method == "elz":
        return cells, *reduction.pair(cells)
    return cells, union_find.pair(cells), ()
