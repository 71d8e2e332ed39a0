"""Measuring samples chunk by chunk, on threads or on a cluster.

A first pass takes the cheap thermodynamic measures of every sample. Images and curves follow for
the samples that are needed, one condition at a time, so that only one is ever held in memory.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import TypeVar

import numpy as np

from xytopo.comparison.catalogue import PIXELS, Table, binned, tested_pixels
from xytopo.comparison.summaries import MeanImage
from xytopo.core.parallel import Workers, chunks, run
from xytopo.core.progress import progress_bar
from xytopo.core.spins import Spins
from xytopo.geometry.curves import COUNT_NAMES, NAMES, PATH_NAMES
from xytopo.geometry.descriptors import descriptors
from xytopo.physics.correlation import Shells, sample_correlations
from xytopo.physics.measures import sample_measures
from xytopo.topology.filtration import PlaquetteRule, filter_chunk
from xytopo.topology.images import mean_image, persistence_images
from xytopo.topology.persistence import persistence

Result = TypeVar("Result")

#: The width of the Gaussians in the images (Eq. 11), in radians.
SIGMA = 0.1
#: Less than this in a tested pixel is only the far tail of a Gaussian.
_FAINT = 1e-7
#: Below this angle, in radians, edges and bars show how the spins were rounded for storage.
_STORAGE = 1e-3


@dataclass(frozen=True, eq=False)
class Selection:
    """Samples of an ensemble, of which ``paths`` (evenly spaced) get a diameter and a radius."""

    spins: Spins
    indices: np.ndarray
    paths: int = 0


@dataclass(frozen=True, eq=False)
class Shapes:
    """The topology and geometry of some samples.

    Attributes
    ----------
    values : mapping of str to arrays
        The tested pixels under "image", and each curve; a row for each sample that has them.
    image : MeanImage
        Weighted with the largest possible distance as τ_ref, like the tested pixels.
    longest : float
        The longest finite lifetime in H1.
    """

    values: Table
    image: MeanImage
    longest: float

    def reduce_to_columns(self, thresholds: np.ndarray) -> None:
        """Replace each curve by its tested ranges. In place: curves take most of the memory."""
        for name in self.values:
            if name != "image":
                self.values[name][:, thresholds < _STORAGE] = 0
                self.values[name] = binned(self.values[name])


def survey(
    selections: Sequence[Selection], shells: Shells, workers: Workers, progress: bool
) -> Iterator[Table]:
    """For each selection, `sample_measures` and "correlation"."""
    measure = partial(_survey_chunk, shells=shells)
    for n, parts in _in_chunks(measure, selections, 1, workers, "thermodynamics", progress):
        rows = _Rows(n)
        for part in parts:
            rows.extend(part)
        yield rows.hand_over(list(rows.arrays))


def measure_shapes(
    selections: Sequence[Selection],
    plaquette: PlaquetteRule,
    thresholds: np.ndarray,
    workers: Workers,
    progress: bool,
) -> Iterator[Shapes]:
    """For each selection, its images and curves."""
    measure = partial(_shapes_chunk, plaquette=plaquette, thresholds=thresholds)
    for n, parts in _in_chunks(measure, selections, len(thresholds), workers, "topology", progress):
        rows, image, longest = _Rows(n), np.zeros(()), 0.0
        for part in parts:
            rows.extend(part.values)
            image = image + part.image.values * (len(part.values["image"]) / n)
            longest = max(longest, part.longest)
        yield Shapes(rows.hand_over(["image", *NAMES]), MeanImage(image, part.image.pixel), longest)


def _survey_chunk(task: tuple[Spins, np.ndarray], shells: Shells) -> Table:
    spins, _ = task
    return sample_measures(spins) | {"correlation": sample_correlations(spins, shells)}


def _shapes_chunk(
    task: tuple[Spins, np.ndarray], plaquette: PlaquetteRule, thresholds: np.ndarray
) -> Shapes:
    spins, with_paths = task
    cells = filter_chunk(spins, plaquette)
    if with_paths.all():
        curves = dict(descriptors(cells, thresholds, workers=1).values)
    else:
        curves = dict(descriptors(cells, thresholds, COUNT_NAMES, workers=1).values)
        if with_paths.any():
            curves |= descriptors(cells[with_paths], thresholds, PATH_NAMES, workers=1).values
    count = np.int16 if 2 * spins.n_sites < 2**15 else np.int32
    values = {k: v.astype(np.float32 if v.dtype.kind == "f" else count) for k, v in curves.items()}

    diagrams = persistence(cells, workers=1)
    loops = [bars[bars[:, 1] - bars[:, 0] > _STORAGE] for bars in diagrams.finite(1)]
    limit = spins.max_distance
    coarse = persistence_images(loops, 1, SIGMA, limit / PIXELS, tau_ref=limit, workers=1)
    pixels = coarse.values[:, *tested_pixels().T]
    values["image"] = np.where(pixels > _FAINT, pixels, 0).astype(np.float32)
    fine = mean_image(diagrams, 1, SIGMA, workers=1)
    return Shapes(values, MeanImage(fine.values[0], fine.pixel), diagrams.longest_lifetime(1))


def _in_chunks(
    function: Callable[[tuple[Spins, np.ndarray]], Result],
    selections: Sequence[Selection],
    outputs: int,
    workers: Workers,
    label: str,
    progress: bool,
) -> Iterator[tuple[int, Iterator[Result]]]:
    """For each selection its size and its chunks' results. All share one stream of tasks.

    ``outputs`` is the length of a sample's results, which on a small lattice limits a chunk.
    """
    height, width = selections[0].spins.lattice
    sizes = [len(selection.indices) for selection in selections]
    plan = [chunks(n, max(height * width, outputs)) for n in sizes]

    def tasks() -> Iterator[tuple[Spins, np.ndarray]]:
        for selection, n, parts in zip(selections, sizes, plan, strict=True):
            with_paths = np.zeros(n, bool)
            with_paths[np.linspace(0, n - 1, min(n, selection.paths)).round().astype(int)] = True
            for part in parts:
                yield selection.spins[selection.indices[part]], with_paths[part]

    def counted(parts: list[slice]) -> Iterator[Result]:
        for part, result in zip(parts, islice(results, len(parts)), strict=True):
            bar.update(part.stop - part.start)
            yield result

    results = run(function, tasks(), workers)
    with progress_bar(sum(sizes), label, progress) as bar:
        yield from zip(sizes, map(counted, plan), strict=True)


class _Rows:
    """A table of up to ``n`` rows, filled in place so that no chunk is held twice."""

    def __init__(self, n: int) -> None:
        self.n = n
        self.arrays: Table = {}
        self.filled: dict[str, int] = {}

    def extend(self, part: Table) -> None:
        for name, values in part.items():
            if name not in self.arrays:
                self.arrays[name] = np.empty((self.n, *values.shape[1:]), values.dtype)
            start = self.filled.get(name, 0)
            self.arrays[name][start : start + len(values)] = values
            self.filled[name] = start + len(values)

    def hand_over(self, names: Sequence[str]) -> Table:
        """Those of the arrays that exist, in this order. No reference to them stays here."""
        return {k: self.arrays.pop(k)[: self.filled[k]] for k in names if k in self.filled}
