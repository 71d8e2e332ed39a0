"""Distances between diagrams, and bridges to GUDHI and networkx from the ``tda`` extra."""

import math
from importlib import import_module
from multiprocessing.pool import ThreadPool
from numbers import Real
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from xytopo.core.errors import InputError
from xytopo.io.arrays import SpinsLike
from xytopo.topology.diagrams import Diagram, Diagrams, plain_bars
from xytopo.topology.filtration import Filtration, PlaquetteRule, as_source, filter_chunk
from xytopo.topology.pairing import edge_ends

if TYPE_CHECKING:
    import gudhi
    import networkx

#: One configuration's diagram, or (m, 2) births and deaths.
DiagramLike = Diagram | Diagrams | np.ndarray


def to_gudhi(
    spins: SpinsLike | Filtration, plaquette: PlaquetteRule = "corners"
) -> "gudhi.PeriodicCubicalComplex":
    """One configuration's filtration as a GUDHI complex with the same bars.

    The cell whose centre is (y, x) becomes GUDHI's vertex [2y, 2x]. Masked cells have the value
    ``inf``, so GUDHI may also list classes that are born at ``inf``.

    Examples
    --------
    >>> cubes = to_gudhi(np.zeros((4, 4)))
    >>> cubes.compute_persistence()
    >>> cubes.betti_numbers()
    [1, 2, 1]
    """
    cells = _one_filtration(spins, plaquette)
    grid = np.empty((2 * cells.lattice[0], 2 * cells.lattice[1]))
    grid[::2, ::2] = np.where(cells.sites, 0.0, np.inf)
    grid[1::2, ::2], grid[::2, 1::2] = cells.edge_values[0]
    grid[1::2, 1::2] = cells.plaquette_values[0]
    grid = grid[tuple(slice(None if wraps else -1) for wraps in cells.periodic)]
    return _require("gudhi").PeriodicCubicalComplex(
        vertices=grid, periodic_dimensions=cells.periodic
    )


def to_networkx(
    spins: SpinsLike | Filtration, threshold: float, isolated_vertices: bool = False
) -> "networkx.Graph":
    """One configuration's edge graph: the edges whose value is at most ``threshold`` radians.

    Nodes are the sites ``(y, x)``, and each edge has its angle as the attribute ``value``. Sites
    without an edge are left out, as in `descriptors`, unless ``isolated_vertices`` is set.

    Examples
    --------
    >>> print(to_networkx(np.zeros((4, 4)), threshold=0.1))
    Graph with 16 nodes and 32 edges
    """
    if not isinstance(threshold, Real) or math.isnan(threshold):
        raise InputError(f"threshold must be one number of radians, not {threshold!r}")
    cells = _one_filtration(spins, "corners")
    values = cells.edge_values.ravel()
    edges = np.flatnonzero(values <= min(threshold, cells.max_distance))
    ends = edge_ends(edges, cells.lattice) % cells.lattice
    starts, stops = (map(tuple, ends[:, end].tolist()) for end in range(2))
    graph = _require("networkx").Graph()
    if isolated_vertices:
        graph.add_nodes_from(map(tuple, np.argwhere(cells.sites).tolist()))
    graph.add_weighted_edges_from(zip(starts, stops, values[edges].tolist(), strict=True), "value")
    return graph


def bottleneck_distance(first: DiagramLike, second: DiagramLike, dim: int = 1) -> float:
    """The largest shift of a birth or death in the best matching of two diagrams, in radians.

    It is exact to rounding. A bar may be matched to the diagonal. Essential bars are matched to
    each other, so the distance is ``inf`` where their numbers differ.

    Examples
    --------
    >>> bottleneck_distance(np.array([[0.0, 1.0]]), np.array([[0.0, 1.25], [0.5, 0.75]]))
    0.25
    """
    bars = _bars(first, dim), _bars(second, dim)
    solve = _require("gudhi").bottleneck_distance
    # Large frames can take minutes, in which GUDHI does not hear Ctrl-C. A waiting thread does.
    with ThreadPool(1) as pool:
        distance = pool.apply(solve, bars)
    return distance if distance > 1e-300 else 0.0  # its bisection stops just short of 0


def wasserstein_distance(
    first: DiagramLike,
    second: DiagramLike,
    dim: int = 1,
    order: float = 1.0,
    relative_error: float = 0.01,
) -> float:
    """The ``order``-norm of the shifts in the best matching of two diagrams, in radians.

    A bar's shift is the larger of those of its birth and its death, and bars are matched as in
    `bottleneck_distance`. The result is exact for diagrams of up to about 1000 bars each. For
    larger ones it exceeds the true distance by ``relative_error`` at most.

    Examples
    --------
    >>> wasserstein_distance(np.array([[0.0, 1.0]]), np.array([[0.0, 1.25], [0.5, 0.75]]))
    0.375
    """
    if not isinstance(order, Real) or not 1 <= order < math.inf:
        raise InputError(
            f"order must be finite and 1 or more, not {order!r}; for inf, use bottleneck_distance"
        )
    if not isinstance(relative_error, Real) or not relative_error > 0:
        raise InputError(f"relative_error must be a positive number, not {relative_error!r}")
    from xytopo.topology.wasserstein import wasserstein  # SciPy's solver is slow to import

    return wasserstein(_bars(first, dim), _bars(second, dim), float(order), float(relative_error))


def _require(module: str) -> ModuleType:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(f'this needs {module}: pip install "xytopo[tda]"') from error


def _check_one(samples: Any) -> None:
    if len(samples) != 1:
        raise InputError(f"this takes one configuration, not {len(samples)}: select one with [i]")


def _one_filtration(spins: SpinsLike | Filtration, plaquette: PlaquetteRule) -> Filtration:
    source = as_source(spins)
    _check_one(source)
    return filter_chunk(source, plaquette)


def _bars(diagram: DiagramLike, dim: int) -> np.ndarray:
    if isinstance(diagram, Diagrams):
        _check_one(diagram)
        diagram = diagram[0]
    return diagram[dim] if isinstance(diagram, Diagram) else plain_bars(diagram)
