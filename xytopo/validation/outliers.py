"""Samples that do not belong with the others: scattered ones, bad runs, and a chain's burn-in."""

from collections.abc import Iterator, Sequence

import numpy as np

from xytopo.core.lattice import Lattice
from xytopo.core.tables import Table
from xytopo.statistics import outliers
from xytopo.statistics.columns import ROUNDING

#: Fewer samples than this say too little about their tails. Small conditions join their neighbours.
_ENOUGH = 30
#: How many honest samples may lie beyond the outer fence, and beyond the inner one.
_EXPECTED = np.array([1e-4, 0.03])
#: Beyond the inner fence, it takes so many separate samples on one side and none on the other.
_SEVERAL = 3


def quantum(grid: Lattice, discrete: bool) -> float:
    """The smallest step of the energy per site: with few states, that of an Ising flip."""
    return 8 / grid.n_sites if discrete else ROUNDING


def far_out(conditions: Sequence[Sequence[Table]], least_spread: float) -> list[list[np.ndarray]]:
    """Whether each sample is far from the bulk of every side; indexed ``[condition][ensemble]``.

    ``least_spread`` is the `quantum`.
    """
    found: list[list[np.ndarray]] = []
    sizes = [[len(table["energy"]) for table in each] for each in conditions]
    chances = _EXPECTED / np.sum(sizes, axis=0).max()
    for block in _blocks(conditions):
        sides = [
            np.concatenate([_gauges(table, least_spread > ROUNDING) for table in side])
            for side in zip(*block, strict=True)
        ]
        wild = _beyond_fences(sides, least_spread, chances)
        ends = np.cumsum([[len(table["energy"]) for table in each] for each in block], axis=0).T
        split = (np.split(flags, stops[:-1]) for flags, stops in zip(wild, ends, strict=True))
        found += map(list, zip(*split, strict=True))
    return found


def bad_runs(values: Table, order: np.ndarray, least_spread: float) -> np.ndarray:
    """For the samples in this order, whether they are in a run that is off, if this is no chain."""
    # The magnetization is slow in any chain, and so is the sector, which raises the energy.
    gauges = _in_usual_sector(_gauges(values)[:, 1:], values)[order].T
    return np.any([outliers.shifted_runs(each, least_spread) for each in gauges], axis=0)


def burn_in(energy: np.ndarray, wild: np.ndarray, chain: np.ndarray, slow: bool) -> np.ndarray:
    """Which wild samples, in chain order, are a chain's way to equilibrium.

    Those are few, die away, and begin a chain. In a ``slow`` series, an unlabelled chain may begin
    anywhere.
    """
    found, deviations = np.zeros(len(wild), bool), energy - np.median(energy)
    begins = np.diff(chain, prepend=chain[0] - 1) != 0
    for start, stop in outliers.runs(wild):
        if stop - start > 1:
            dies_away = outliers.relaxes(deviations[start:stop])
        else:
            dies_away = begins[start] or deviations[stop % len(wild)] / deviations[start] > 0.3
        found[start:stop] = dies_away and (begins[start] or slow)
    return found & (found.mean() < 0.5)


def _beyond_fences(
    sides: Sequence[np.ndarray], least_spread: float, chances: np.ndarray
) -> list[np.ndarray]:
    judges = [side for side in sides if len(side) >= _ENOUGH]
    if not judges:
        return [np.zeros(len(side), bool) for side in sides]
    bounds = np.array(
        [[outliers.fences(g, least_spread, chances) for g in side.T] for side in judges]
    )
    low, high = bounds[:, :, 0].min(axis=0), bounds[:, :, 1].max(axis=0)
    beyond = [(side[..., None] < low) | (side[..., None] > high) for side in sides]
    # An honest sample's magnetization is far out now and then.
    wild = [each[:, 1:, 0].any(axis=1) for each in beyond]
    for gauge, fence in [(0, 0), (1, 1), (2, 1)] * (len(sides) > 1):
        real, fake = (each[:, gauge, fence] for each in beyond)
        if len(outliers.runs(fake)) >= _SEVERAL and not real.any():
            wild[1] |= fake
    return wild


def _gauges(values: Table, discrete: bool = True) -> np.ndarray:
    """(n, k): the magnetization, two sums over all bonds, and two extremes of continuous spins."""
    magnetization = _in_usual_sector(values["magnetization"][:, None], values)
    columns = [magnetization, values["energy"], values["bond_anisotropy"][:, 0]]
    # As an amplitude: the largest of many powers has a longer tail than the fences allow for.
    extremes = [] if discrete else [np.sqrt(values["loudest_short_wave"]), values["stillest_line"]]
    return np.column_stack(columns + extremes)


def _in_usual_sector(gauges: np.ndarray, values: Table) -> np.ndarray:
    """(n, k) gauges, with their medians for samples that wind otherwise: that is another fault."""
    if (turns := values.get("torus_winding")) is None:
        return gauges
    usual = (turns == np.median(turns, axis=0)).all(axis=1, keepdims=True)
    return np.where(usual, gauges, np.median(gauges, axis=0))


def _blocks(conditions: Sequence[Sequence[Table]]) -> Iterator[Sequence[Sequence[Table]]]:
    """Runs of conditions with enough samples on the first side, if there are that many left."""
    sizes = np.array([len(tables[0]["energy"]) for tables in conditions])
    start = count = 0
    for stop, left in enumerate(sizes.sum() - sizes.cumsum(), start=1):
        count += sizes[stop - 1]
        if not left or min(count, left) >= _ENOUGH:
            yield conditions[start:stop]
            start, count = stop, 0
