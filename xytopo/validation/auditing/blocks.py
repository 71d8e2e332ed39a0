"""The excesses of an ensemble, summed over blocks of samples that are independent of each other.

Sums waste no sample of a Markov chain, and their number bounds the test's time and memory.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from xytopo.core.parallel import Workers, chunks, run
from xytopo.core.progress import progress_bar
from xytopo.core.spins import Spins
from xytopo.core.tables import Table
from xytopo.physics.balance.excesses import Excesses, Identities
from xytopo.physics.balance.fit import Scores
from xytopo.statistics.thinning import thin
from xytopo.statistics.weights import relative_weights
from xytopo.validation.decorrelation import Series
from xytopo.validation.storage import with_noise

#: The most blocks of one stratum. More would add no power.
BLOCKS = 256
#: Conditions with fewer samples than this are tested together.
ALONE = 64
#: The entries of one map over all blocks, for which a large lattice has fewer.
_MAP_ENTRIES = 2**21
#: The sites of a chunk: its dozens of temporary arrays then stay in the cache.
_CHUNK_SITES = 2**15
_MAPS = "far", "cosines", "sines"
_AS_THEY_ARE = [
    "terms",
    "far",
    "cosines",
    "skew",
    "harmonics",
    "gauge",
    "twists",
    "turns",
    "currents",
    "vortices",
]


@dataclass(frozen=True, eq=False)
class Stratum:
    """Samples that are tested together: one condition, or all the small ones.

    Attributes
    ----------
    conditions : tuple of int
        Their positions among the ensemble's conditions.
    samples, block : (n,)
        In the order of their chains, and the block of each, ascending.
    weights : (n,)
        With a mean of 1.
    deviations : (n,)
        Each sample's H/T, less the mean of the others of its condition; NaN if they are few.
    independent : int
        How many of the samples lie far enough apart to count as independent.
    """

    conditions: tuple[int, ...]
    samples: np.ndarray
    block: np.ndarray
    weights: np.ndarray
    deviations: np.ndarray
    independent: int

    @property
    def correlated(self) -> bool:
        """Whether the samples are autocorrelated."""
        return self.independent < len(self.samples)

    @property
    def worth(self) -> float:
        """How many independent samples of equal weight they are worth."""
        return self.independent / float(np.mean(self.weights**2))

    @property
    def unseen(self) -> float:
        """What one more sample of the largest weight would add to a z.

        Weights have a tail, and where that is not drawn, both a mean and its error are off.
        """
        return float((self.weights.max() - 1) / np.linalg.norm(self.weights))

    @property
    def blocks(self) -> int:
        """Their number."""
        return int(self.block[-1]) + 1


def stratify(spins: Spins, conditions: Sequence[Series]) -> list[Stratum]:
    """The strata of an ensemble with temperatures, whose conditions ascend in temperature."""
    large = [(i,) for i, series in enumerate(conditions) if len(series) >= ALONE]
    small = tuple(i for i, series in enumerate(conditions) if len(series) < ALONE)
    return [_stratum(spins, conditions, positions) for positions in [*large, small] if positions]


def _stratum(spins: Spins, conditions: Sequence[Series], positions: tuple[int, ...]) -> Stratum:
    assert spins.temperature is not None
    parts = [conditions[i] for i in positions]
    orders = [np.argsort(series.chain, kind="stable") for series in parts]
    orders = [order[~series.burn_in[order]] for series, order in zip(parts, orders, strict=True)]
    samples = np.concatenate([s.members[order] for s, order in zip(parts, orders, strict=True)])
    energy = np.concatenate([s.values["energy"][o] for s, o in zip(parts, orders, strict=True)])
    energy = energy * spins.n_sites / spins.temperature[samples]
    logs = np.zeros(len(spins)) if spins.log_weights is None else spins.log_weights
    condition = np.repeat(np.arange(len(parts)), list(map(len, orders)))
    weights = relative_weights(logs[samples])

    total, moment = (np.bincount(condition, weights * x)[condition] for x in (1, energy))
    others = total - weights
    enough = (others > 1e-6 * total) & (np.bincount(condition)[condition] >= 10)
    mean = np.divide(
        moment - weights * energy, others, out=np.full(len(energy), np.nan), where=enough
    )

    # Kept samples lie two autocorrelation times apart. Neighbouring blocks need twice that.
    kept = sum(len(thin(s.chain[order], s.time)) for s, order in zip(parts, orders, strict=True))
    n = len(samples)
    chains = min(kept, len(np.unique(parts[0].chain)))
    most = int(np.clip(_MAP_ENTRIES // spins.n_sites, ALONE, BLOCKS))
    blocks = min(most, n if kept == n else max(kept // 2, chains))
    block = np.arange(n) * blocks // n
    return Stratum(positions, samples, block, weights, energy - mean, kept)


def summed_excesses(
    spins: Spins,
    stratum: Stratum,
    identities: Identities,
    rounding: float,
    seed: tuple[int, ...],
    workers: Workers,
    progress: bool,
) -> tuple[Table, Scores]:
    """The weighted sum over each block of all that is tested, and the scores of each sample.

    ``rounding`` is the step to which the spins were rounded for storage, or 0.
    """
    height, width = spins.lattice
    parts = chunks(len(stratum.samples), height * width, _CHUNK_SITES)
    by_sample = stratum.block, stratum.weights, stratum.deviations
    tasks = (
        (spins[stratum.samples[part]], *(each[part] for each in by_sample), (*seed, number))
        for number, part in enumerate(parts)
    )
    sums: Table = {}
    scores = []
    with progress_bar(len(stratum.samples), "identities", progress) as bar:
        results = run(partial(_sum_chunk, identities, rounding), tasks, workers)
        for part, (table, score) in zip(parts, results, strict=True):
            first = stratum.block[part.start]
            for name, rows in table.items():
                if name not in sums:
                    sums[name] = np.zeros((stratum.blocks, *rows.shape[1:]), rows.dtype)
                sums[name][first : first + len(rows)] += rows
            scores.append(score)
            bar.update(part.stop - part.start)
    return sums, Scores.join(scores)


def pooled(strata: Sequence[Table]) -> Table:
    """The sums of all strata, block by block.

    Conditions that were made with one seed err alike, and so their first blocks go together.
    """
    blocks = max(len(sums["count"]) for sums in strata)
    total = {name: np.zeros((blocks, *x.shape[1:]), x.dtype) for name, x in strata[0].items()}
    for sums in strata:
        own = len(sums["count"])
        for name, rows in sums.items():
            total[name][np.arange(own) * blocks // own] += rows
    return total


def _sum_chunk(identities: Identities, rounding: float, task: tuple) -> tuple[Table, Scores]:
    spins, block, weights, deviations, seed = task
    found = identities(spins, np.random.default_rng(seed))
    each, scores = dict(_linear(spins, found, deviations)), found.scores
    if rounding:  # it adds to each excess what as much noise again adds
        noisy = with_noise(spins, rounding / np.sqrt(12), [*seed, 1])
        found = identities(noisy, np.random.default_rng(seed))
        each = {name: 2 * each[name] - more for name, more in _linear(spins, found, deviations)}
        scores = replace(scores, gradient=2 * scores.gradient - found.scores.gradient)
    summing = (block == np.arange(block[0], block[-1] + 1)[:, None]) * weights
    table = {}
    for name, values in each.items():
        rows = np.tensordot(summing, values, 1)
        table[name] = rows.astype(np.float32) if name in _MAPS else rows
    return table, scores


def _linear(
    spins: Spins, found: Excesses, deviations: np.ndarray
) -> Iterator[tuple[str, np.ndarray]]:
    """The values of each sample, by name, whose sums are all that the tests and plots need."""
    assert spins.temperature is not None
    heat = found.heat.sum(axis=(1, 2))
    yield "count", np.ones(len(spins))
    yield "log_temperature", np.log(spins.temperature)
    yield "heat", heat
    yield "spread", np.nan_to_num(2 * deviations * heat - found.noise)  # the excess of (H − ⟨H⟩)²
    yield "curvature", found.scores.curvature
    yield "measured", found.power[0]
    yield "expected", found.power[1]
    yield "sines", found.sines.swapaxes(0, 1)
    for name in _AS_THEY_ARE:
        if (values := getattr(found, name)) is not None:
            yield name, values
    if spins.defects is not None and spins.planar:
        yield "cores", _cores(spins.defects, found)


def _cores(defects: np.ndarray, found: Excesses) -> np.ndarray:
    """(n, 3) over the target defects: the heat of their corners, and their bonds' cos and sin."""
    height, width = found.heat.shape[1:]
    sample, y, x = np.nonzero(defects)
    above, right = (y + 1) % height, (x + 1) % width
    corners = [(y, x), (y, right), (above, x), (above, right)]
    bonds = [(1, y, x), (0, y, right), (1, above, x), (0, y, x)]
    sines = [found.sines[0][sample, *bond] for bond in bonds]
    each = [
        sum(found.heat[sample, *corner] for corner in corners),
        sum(found.cosines[sample, *bond] for bond in bonds),
        np.sign(defects[sample, y, x]) * (sines[0] + sines[1] - sines[2] - sines[3]),
    ]
    return np.column_stack([np.bincount(sample, values, len(defects)) for values in each])
