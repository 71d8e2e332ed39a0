"""Burn-in and thinning, from how fast a pilot run forgets its slowest quantities."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.progress import progress_bar
from xytopo_gan.simulation import tempering
from xytopo_gan.simulation.chains import Chains
from xytopo_gan.simulation.groups import core_bonds
from xytopo_gan.simulation.sweeps import angle_sums
from xytopo_gan.simulation.tempering import Ladder

#: Samples are this many decay times apart, which leaves a correlation of 2%.
_DECAY_TIMES = 4
#: More than this correlation between successive samples, beyond its noise, is a failure.
_TOLERATED = 0.05
_RECORDS, _LONGEST_LAG = 48, 6
#: Tempering is given up where rungs × sites × sweeps between records would exceed this.
_TEMPERING_EFFORT = 2**23
#: The gap between a bond and the wall is about T, and much below this no move is small enough.
_COLDEST_WITH_DEFECTS = 1e-3


@dataclass(frozen=True)
class Plan:
    """Chains to copy, the sweeps that the copies make first, and the sweeps between samples."""

    chains: Chains | Ladder
    burn_in: int
    thinning: int


class Monitor:
    """Measures the energy, magnetization, longest waves, currents and bonds around defects."""

    def __init__(self, defects: np.ndarray) -> None:
        self.shape = height, width = defects.shape
        along_x, y, x = np.nonzero(core_bonds(defects))
        self.tails = y * width + x
        self.heads = (y + 1 - along_x) % height * width + (x + along_x) % width

    def __call__(self, ticks: np.ndarray) -> np.ndarray:
        """(k, chains) from (H, W, chains)."""
        flat = ticks.reshape(-1, ticks.shape[2])
        versines, sines = angle_sums(flat, *self.shape).swapaxes(0, 1)
        waves = np.hypot(len(flat) - versines[2:], sines[2:])
        cores = flat[self.heads] - flat[self.tails]
        return np.concatenate([versines[:1] + versines[1], waves, sines[:2], cores])


def autocorrelation(blocks: list[np.ndarray], lags: range) -> np.ndarray:
    """(lags, k) from blocks of (time, k, chains) records.

    Deviations are from the mean of all chains, so chains that disagree never seem to forget.
    """

    def average(terms: list[np.ndarray]) -> np.ndarray:
        count = sum(term.shape[0] * term.shape[2] for term in terms)
        return np.sum([term.sum(axis=(0, 2)) for term in terms], axis=0) / count

    mean = average(blocks)[:, None]
    deviations = [block - mean for block in blocks]
    covariances = [average([part[lag:] * part[:-lag] for part in deviations]) for lag in lags]
    return np.array(covariances) / average([part**2 for part in deviations])


def look_independent(blocks: list[np.ndarray]) -> bool:
    """Whether successive samples are uncorrelated, which also needs the chains to agree."""
    pairs = sum((len(block) - 1) * block.shape[2] for block in blocks)
    if pairs == 0:
        return True
    return bool(np.abs(autocorrelation(blocks, range(1, 2))).max() < _TOLERATED + 5 / pairs**0.5)


def plans(chains: Chains, defects: np.ndarray, progress: bool) -> Iterator[Plan]:
    """Equilibrate, and offer ever more careful plans, until no more effort is reasonable."""
    temperature = float(chains.temperature)
    glassy = defects.any() and temperature < tempering.THAWED
    if glassy and temperature < _COLDEST_WITH_DEFECTS:
        raise InputError(
            f"defects cannot be equilibrated below T = {_COLDEST_WITH_DEFECTS:g}: "
            "ground_state gives the state at zero"
        )
    if glassy:
        tempering.anneal(chains, temperature)
    chains.advance(16)
    if chains.moves.method == "metropolis":
        yield from _pilots(chains, defects, 16 * max(defects.shape) ** 2, progress)
        return
    yield from _pilots(chains, defects, 64 if glassy else 1024, progress)
    if glassy:
        heated = tempering.heated_bonds(defects)
        couplings = tempering.ladder_couplings(heated, temperature)
        if widest := min(256, _TEMPERING_EFFORT // (len(couplings) * defects.size)):
            ladder = Ladder.above(chains, heated, couplings)
            yield from _pilots(ladder, defects, widest, progress)


def _pilots(
    chains: Chains | Ladder, defects: np.ndarray, widest: int, progress: bool
) -> Iterator[Plan]:
    """Record at wider and wider spacings. Each round is the burn-in of the next."""
    monitor, spacing, thinning = Monitor(defects), 1, 0
    while spacing <= widest:
        records = []
        with progress_bar(_RECORDS * spacing, "Equilibrating", progress, "sweeps") as bar:
            for _ in range(_RECORDS):
                chains.advance(spacing)
                records.append(monitor(chains.ticks))
                bar.update(spacing)
        if (decay_time := _decay_time(np.array(records))) is not None:
            thinning = max(2 * thinning, math.ceil(_DECAY_TIMES * decay_time * spacing))
            yield Plan(chains, thinning, thinning)
        spacing *= 4


def _decay_time(records: np.ndarray) -> float | None:
    """Of the slowest quantity, in records; None if the run is too short to show it die out."""
    correlations = autocorrelation([records], range(1, _RECORDS // 2))
    for lag, correlation in enumerate(np.abs(correlations[:_LONGEST_LAG]).max(axis=1), start=1):
        if correlation < 0.2 and correlations[2 * lag :].mean(axis=0).max() < _TOLERATED:
            return lag / -math.log(max(correlation, _TOLERATED))
    return None
