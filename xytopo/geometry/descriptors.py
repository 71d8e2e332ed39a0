"""Geometric and topological descriptors of a filtration, as curves over the threshold."""

import logging
from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from xytopo.core.errors import InputError
from xytopo.core.limits import check_memory
from xytopo.core.parallel import Workers, chunks, run
from xytopo.core.progress import progress_bar
from xytopo.core.spins import Spins
from xytopo.core.tables import Table, stacked
from xytopo.geometry.curves import NAMES, PATH_NAMES, Curves
from xytopo.geometry.measures import Measures, path_seconds
from xytopo.io.arrays import SpinsLike
from xytopo.topology.filtration import Filtration, PlaquetteRule, as_source, filter_chunk, split

DEFAULT_THRESHOLDS = 128
MAX_THRESHOLDS = 2**20
#: For each site of the sample that is being measured.
_WORKING_BYTES = 160
#: Longer work on shortest paths is announced.
_PATIENCE_SECONDS = 600


def descriptors(
    spins: SpinsLike | Filtration,
    thresholds: int | ArrayLike | None = None,
    names: str | Iterable[str] | None = None,
    plaquette: PlaquetteRule = "corners",
    isolated_vertices: bool = False,
    workers: Workers = None,
    progress: bool = False,
) -> Curves:
    """Measure the cells whose value is at most Θ, for each threshold Θ (Eqs. 13 to 17).

    Parameters
    ----------
    spins : Spins, Filtration, or anything that `as_spins` takes
    thresholds : int, array or None
        How many, evenly spaced from 0 to the largest possible distance (128 by default), or their
        values in radians, in any order.
    names : str, sequence of str or None
        The curves to compute; by default all of ``area``, ``perimeter``, ``euler_plaquettes``,
        ``euler_complex``, ``euler_graph``, ``diameter``, ``radius``, ``edge_clusters``,
        ``plaquette_clusters``, ``betti0`` and ``betti1``. On large lattices ``diameter`` and
        ``radius`` take nearly all of the time.
    plaquette : "corners" or "edges"
        As for `filtration`. A Filtration keeps the rule that it was made with.
    isolated_vertices : bool
        Whether a site without edges is a cluster of the edge graph. This changes
        ``euler_graph``, ``diameter``, ``radius`` and ``edge_clusters``.
    workers : int, Dask client or None
        By default, every core at hand.
    progress : bool
        Show a progress bar on a terminal.

    Returns
    -------
    Curves
        An (n, thresholds) array under each name.

    Examples
    --------
    >>> stripes = np.array([[0.3, 0.3, 1.4, 1.4]] * 4)
    >>> curves = descriptors(stripes, thresholds=[0.5, 1.5])
    >>> curves["edge_clusters"], curves["area"], curves["diameter"]
    (array([[2, 1]]), array([[ 8, 16]]), array([[3., 4.]]))
    """
    source = as_source(spins)
    grid = threshold_grid(thresholds, source.max_distance)
    names = checked_names(names)
    n_sites = source.lattice[0] * source.lattice[1]
    size = 8 * len(source) * len(grid) * len(names) + _WORKING_BYTES * n_sites
    check_memory(size, "pass fewer thresholds, names or samples")
    work = n_sites
    if set(names) & set(PATH_NAMES):
        work = path_weight(n_sites)
        _announce(len(source) * path_seconds(source.lattice, len(grid)))
    parts = chunks(len(source), max(work, len(grid)))
    measure = partial(_measure, grid, names, plaquette, isolated_vertices)
    results = run(measure, split(source, parts), workers)
    return Curves(grid, next(results) if len(parts) == 1 else _joined(parts, results, progress))


def threshold_grid(thresholds: int | ArrayLike | None, max_distance: float) -> np.ndarray:
    """The thresholds, in radians, that the ``thresholds`` argument of `descriptors` stands for."""
    wanted = f"thresholds must be a count from 2 to {MAX_THRESHOLDS:,}, or a list of radians"
    if thresholds is None:
        thresholds = DEFAULT_THRESHOLDS
    if isinstance(thresholds, int | np.integer):
        if not 2 <= thresholds <= MAX_THRESHOLDS:
            raise InputError(f"{wanted}, not {thresholds}")
        return np.linspace(0, max_distance, thresholds)
    try:
        grid = np.array(thresholds, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{wanted}: {error}") from error
    if grid.ndim != 1 or not 1 <= len(grid) <= MAX_THRESHOLDS:
        found = f"the single value {grid}" if grid.ndim == 0 else f"an array of shape {grid.shape}"
        raise InputError(f"{wanted}, not {found}")
    if np.isnan(grid).any():
        raise InputError(f"{wanted} without NaN")
    return grid


def rising_thresholds(thresholds: np.ndarray, max_distance: float) -> tuple[np.ndarray, np.ndarray]:
    """The distinct thresholds within the range of distances, and where each given one is."""
    return np.unique(thresholds.clip(0, max_distance), return_inverse=True)


def path_weight(n_sites: int) -> int:
    """The sites that a sample counts for in a chunk: work on paths grows about as their square."""
    return n_sites * (1 + n_sites // 256)


def checked_names(names: str | Iterable[str] | None) -> tuple[str, ...]:
    """The curves that the ``names`` argument of `descriptors` stands for."""
    if names is None:
        return NAMES
    chosen = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    unknown = [name for name in chosen if name not in NAMES]
    if unknown or not chosen:
        cause = f"there is no curve {unknown[0]!r}" if unknown else "names is empty"
        raise InputError(f"{cause}: choose from {', '.join(NAMES)}")
    return tuple(dict.fromkeys(chosen))


def _announce(seconds: float) -> None:
    if seconds > _PATIENCE_SECONDS:
        logging.getLogger("xytopo").warning(
            "Exact diameters and radii may take %.0f minutes of processor time here. "
            "names= leaves them out.",
            seconds / 60,
        )


def _measure(
    thresholds: np.ndarray,
    names: tuple[str, ...],
    plaquette: PlaquetteRule,
    isolated_vertices: bool,
    source: Spins | Filtration,
) -> Table:
    cells = filter_chunk(source, plaquette)
    rising, place = rising_thresholds(thresholds, cells.max_distance)
    measures = Measures(cells, rising, isolated_vertices)
    if np.array_equal(rising, thresholds):
        return {name: getattr(measures, name) for name in names}
    # Below 0 not even the vertices are present.
    return {name: np.where(thresholds < 0, 0, getattr(measures, name)[:, place]) for name in names}


def _joined(parts: list[slice], results: Iterable[Table], progress: bool) -> Table:
    with progress_bar(parts[-1].stop, "curves", progress) as bar:

        def counted() -> Iterator[Table]:
            for part, result in zip(parts, results, strict=True):
                bar.update(part.stop - part.start)
                yield result

        return stacked(counted(), parts[-1].stop)
