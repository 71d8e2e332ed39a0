"""Training sets: many patterns of defects, each at every temperature (section IV.2)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from xytopo import InputError, Spins, __version__
from xytopo.core.lattice import Lattice
from xytopo.core.parallel import Workers, chunks, run
from xytopo.core.progress import progress_bar
from xytopo_gan.simulation.arguments import (
    Size,
    checked_temperature,
    chosen_seed,
    simulated_shape,
    whole_number,
)
from xytopo_gan.simulation.patterns import pair_offsets, random_pairs, vortex_pair
from xytopo_gan.simulation.sampling import simulate
from xytopo_gan.simulation.storage import Allocator, Drawn, in_memory

PAPER_TEMPERATURES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
#: Each batch makes a pilot run of its own, so it should not be small.
_BATCH_SITES = 2**22


class _Batch(NamedTuple):
    """One pattern at one temperature, and where to put each sample of it."""

    defects: np.ndarray
    temperature: float
    placements: np.ndarray
    seed: int


def make_dataset(
    size: Size = 16,
    samples: int = 315_000,
    seed: int | None = None,
    *,
    temperatures: Sequence[float] = PAPER_TEMPERATURES,
    pairs: int = 1,
    max_distance: float = 5,
    patterns: int = 128,
    workers: Workers = None,
    progress: bool = False,
) -> Spins:
    """Simulate a training set, by default the paper's.

    A third of the samples are vortex-free. The others have pairs at random places and in random
    directions, and each such placement occurs once at every temperature. The order is random.

    Parameters
    ----------
    size : int or (H, W)
    samples : int
    seed : int, optional
    temperatures : sequence of float
    pairs : int
        Patterns have from 1 to this many pairs, in equal numbers. With 1, every offset is as
        common as every other, up to the lattice's symmetries.
    max_distance : float
        From an antivortex to its vortex.
    patterns : int
        With several pairs: how many random patterns are simulated, to be shifted and mirrored.
    workers : int or dask.distributed.Client, optional
    progress : bool

    Examples
    --------
    >>> data = make_dataset(8, samples=60, seed=0, temperatures=[0.4, 0.8], max_distance=2)
    >>> len(data), int((data.temperature == 0.4).sum()), int(data.defects.any(axis=(1, 2)).sum())
    (60, 30, 40)
    """
    drawn = draw_dataset(
        in_memory,
        size,
        samples,
        seed,
        temperatures=temperatures,
        pairs=pairs,
        max_distance=max_distance,
        patterns=patterns,
        workers=workers,
        progress=progress,
    )
    return drawn.spins()


def draw_dataset(
    allocate: Allocator,
    size: Size,
    samples: int,
    seed: int | None,
    *,
    temperatures: Sequence[float],
    pairs: int,
    max_distance: float,
    patterns: int,
    workers: Workers,
    progress: bool,
) -> Drawn:
    """`make_dataset`, into the room that ``allocate`` gives."""
    shape, seed = simulated_shape(size), chosen_seed(seed)
    samples = whole_number("samples", samples)
    levels = [checked_temperature(level) for level in np.ravel(temperatures)]
    if not levels:
        raise InputError("temperatures is empty: give at least one")
    pairs, patterns = whole_number("pairs", pairs), whole_number("patterns", patterns)
    values, defects = (allocate((samples, *shape), dtype) for dtype in (np.float32, np.int8))

    rng = np.random.default_rng(seed)
    count = -(-samples // len(levels))
    with_defects = count - round(count / 3)
    pool = _pool(shape, pairs, max_distance, min(max(patterns, pairs), with_defects), rng)
    pool.append(np.zeros(shape, np.int8))
    kind = np.full(count, len(pool) - 1)
    kind[:with_defects] = np.resize(rng.permutation(len(pool) - 1), with_defects)
    placements = rng.integers([*shape, len(Lattice(shape).point_group), 2], size=(count, 4))

    slot, batches, slots = rng.permutation(samples), [], []
    for index, pattern in enumerate(pool):
        for level, temperature in enumerate(levels):
            numbers = np.flatnonzero(kind == index) * len(levels) + level
            numbers = numbers[numbers < samples]
            for part in chunks(len(numbers), pattern.size, _BATCH_SITES):
                chosen = placements[numbers[part] // len(levels)]
                batches.append(_Batch(pattern, temperature, chosen, int(rng.integers(2**53))))
                slots.append(slot[numbers[part]])

    labels = np.empty(samples)
    with progress_bar(samples, "Simulating", progress) as bar:
        for batch, where, drawn in zip(batches, slots, run(_draw, batches, workers), strict=True):
            values[where], defects[where] = drawn
            labels[where] = batch.temperature
            bar.update(len(where))
    provenance = {
        "program": "xytopo-gan",
        "version": __version__,
        "method": "overrelaxation",
        "seed": seed,
        "pairs": pairs,
        "max_distance": max_distance,
    }
    return Drawn(values, {"temperature": labels, "defects": defects}, provenance)


def _pool(
    shape: tuple[int, int], pairs: int, max_distance: float, count: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """The patterns to simulate: one pair in every distinct way, or ``count`` random ones."""
    if pairs > 1:
        return [random_pairs(shape, 1 + i % pairs, max_distance, rng) for i in range(count)]
    offsets = pair_offsets(shape, max_distance)
    offsets = np.minimum(offsets, shape - offsets)
    if shape[0] == shape[1]:
        offsets.sort(axis=1)
    return [vortex_pair(shape, offset) for offset in np.unique(offsets, axis=0)]


def _draw(batch: _Batch) -> tuple[np.ndarray, np.ndarray]:
    n, shape = len(batch.placements), batch.defects.shape
    spins = simulate(shape, batch.temperature, n, batch.defects, batch.seed, workers=1)
    return _place(spins.values.astype(np.float32), batch.defects, batch.placements)


def _place(
    angles: np.ndarray, pattern: np.ndarray, placements: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Apply a symmetry of the model to each sample and to its pattern.

    A placement is two shifts, a member of the point group, and whether to negate the angles, which
    reverses the charges.
    """
    shift_y, shift_x, which, negate = placements.T
    moved, charges = np.empty_like(angles), np.empty(angles.shape, np.int8)
    for index, symmetry in enumerate(Lattice(pattern.shape).point_group):
        moved[which == index] = symmetry(angles[which == index])
        # Reversing an axis moves a plaquette's first corner by one site.
        turned = np.roll(symmetry(pattern), [-1] * len(symmetry.flips), symmetry.flips)
        charges[which == index] = -turned if symmetry.mirrors else turned

    def shifted(fields: np.ndarray) -> np.ndarray:
        windows = sliding_window_view(np.tile(fields, (1, 2, 2)), pattern.shape, axis=(1, 2))
        signs = (1 - 2 * negate).astype(fields.dtype)[:, np.newaxis, np.newaxis]
        return signs * windows[np.arange(len(fields)), shift_y, shift_x]

    return shifted(moved), shifted(charges)
