"""Burn-in and thinning, from how fast a pilot run forgets its slowest quantities."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.progress import progress_bar
from xytopo.statistics.autocorrelation import autocovariance
from xytopo_gan.simulation import tempering
from xytopo_gan.simulation.chains import Chains
from xytopo_gan.simulation.monitor import Monitor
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


class Trace(NamedTuple):
    """What is kept of some chains' records of ``k`` quantities."""

    mean: np.ndarray  #: (k,)
    products: np.ndarray  #: (lags, k) sums over pairs of deviations from that mean
    pairs: np.ndarray  #: (lags, 1) how many terms those have

    @classmethod
    def of(cls, records: np.ndarray, lags: int) -> Self:
        """From (chains, time, k) records, for the lags from 0 up to ``lags``."""
        chains, time, k = records.shape
        series, products = records.reshape(-1, k), np.zeros((lags, k))
        mean = series.mean(axis=0)
        products[:time] = autocovariance(series - mean, np.arange(chains * time) // time)[:time][
            :lags
        ]
        return cls(mean, products, chains * (time - np.arange(lags)[:, np.newaxis]).clip(min=0))


def _correlations(traces: list[Trace]) -> np.ndarray:
    """(lags, k) about the mean of all chains, so that chains that disagree never seem to forget."""
    means, products, pairs = map(np.array, zip(*traces, strict=True))
    offsets = means - np.average(means, axis=0, weights=pairs[:, 0, 0])
    covariances = (products + pairs * offsets[:, np.newaxis] ** 2).sum(axis=0) / pairs.sum(axis=0)
    return covariances / covariances[0]


def look_independent(traces: list[Trace]) -> bool:
    """Whether successive samples are uncorrelated, which also needs the chains to agree."""
    pairs = sum(trace.pairs[1, 0] for trace in traces)
    return pairs == 0 or np.abs(_correlations(traces)[1]).max() < _TOLERATED + 5 / pairs**0.5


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
            for ticks in chains.records(_RECORDS, spacing):
                records.append(monitor.series(ticks))
                bar.update(len(ticks) * spacing)
        if (decay_time := _decay_time(np.concatenate(records, axis=1))) is not None:
            thinning = max(2 * thinning, math.ceil(_DECAY_TIMES * decay_time * spacing))
            yield Plan(chains.fork(np.random.default_rng(0)), thinning, thinning)
        spacing *= 4


def _decay_time(records: np.ndarray) -> float | None:
    """Of the slowest quantity, in records; None if the run is too short to show it die out."""
    correlations = _correlations([Trace.of(records, _RECORDS // 2)])[1:]
    for lag, correlation in enumerate(np.abs(correlations[:_LONGEST_LAG]).max(axis=1), start=1):
        if correlation < 0.2 and correlations[2 * lag :].mean(axis=0).max() < _TOLERATED:
            return lag / -math.log(max(correlation, _TOLERATED))
    return None
