"""From the thermodynamic measures of all samples to the samples that the tests may use."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xytopo.comparison import repeats, thinning
from xytopo.comparison.catalogue import BUILT_IN, Table, binned, steady

#: Energy, magnetization and two correlations, which every kind of spin has, lead the probes.
_GENERAL_PROBES = 4


@dataclass(frozen=True, eq=False)
class Series:
    """One ensemble under one condition: `survey` values and the user's, and any chain labels."""

    values: Table
    chain: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.values["energy"])


@dataclass(frozen=True, eq=False)
class Screened:
    """A series, and what its order and its repeats tell.

    Attributes
    ----------
    values : mapping of str to (n, ...) arrays
    chain : (n,)
        As labelled, or as found.
    time : float
        The integrated autocorrelation time of the slowest measure.
    kept : (k,)
        The positions of independent samples.
    identity, episode : (n,)
        See `repeats.identities` and `repeats.episodes`.
    """

    values: Table
    chain: np.ndarray
    time: float
    kept: np.ndarray
    identity: np.ndarray
    episode: np.ndarray

    def __len__(self) -> int:
        return len(self.chain)

    @property
    def n_effective(self) -> float:
        """How many independent samples the series is worth."""
        return max(len(self) / self.time, min(len(self.kept), len(self)))

    @property
    def recurs(self) -> np.ndarray:
        """(n,) whether a sample occurs again, other than by a rejected move."""
        return repeats.recurs(self.identity, self.episode)


def screen(conditions: Sequence[Sequence[Series]]) -> list[tuple[Screened, ...]]:
    """Screen each ensemble under each condition; indexed ``[condition][ensemble]``."""
    identities = []
    for sides in conditions:
        together = repeats.identities(np.concatenate([s.values["correlation"] for s in sides]))
        identities.append(
            np.split(together, np.cumsum([len(side) for side in sides[:-1]], dtype=int))
        )
    by_ensemble = zip(zip(*conditions, strict=True), zip(*identities, strict=True), strict=True)
    return list(zip(*(_screen_ensemble(*ensemble) for ensemble in by_ensemble), strict=True))


def repeated(real: Screened, fake: Screened, discrete: bool) -> tuple[np.ndarray, np.ndarray]:
    """For the kept samples of each side, whether they are repeats."""
    if not discrete:
        return real.recurs[real.kept], fake.recurs[fake.kept]
    # Chance repeats grow with the number of samples, so both sides must look in the same pool.
    identity = np.concatenate([real.identity[real.kept], fake.identity[fake.kept]])
    episode = np.concatenate([real.episode[real.kept], len(real) + fake.episode[fake.kept]])
    found = repeats.recurs(identity, episode)
    return found[: len(real.kept)], found[len(real.kept) :]


def _screen_ensemble(
    conditions: Sequence[Series], identities: Sequence[np.ndarray]
) -> list[Screened]:
    ordered = [_in_chain_order(series) for series in conditions]
    short_time = thinning.shared_time(
        [probes[:, :2] for _, _, probes in ordered if len(probes) < thinning.SHORT]
    )
    results = []
    for series, identity, (chain, order, probes) in zip(
        conditions, identities, ordered, strict=True
    ):
        if series.chain is None:
            as_given = probes[np.argsort(order), :_GENERAL_PROBES]
            identity = repeats.with_cycles(identity, chain, as_given)
        episode = np.empty_like(order)
        episode[order] = repeats.episodes(identity[order])
        repeated_in_a_row = np.any(np.diff(identity[order]) == 0)
        if repeated_in_a_row and episode.max() == len(order) - 1:
            time = 1.0  # a collapse of variety, which thinning would explain away
        elif len(order) < thinning.SHORT:
            time = short_time
        else:
            time = thinning.slowest_time(probes, chain[order])
        kept = order[thinning.thin(chain[order], time)]
        results.append(Screened(series.values, chain, time, kept, identity, episode))
    return results


def _in_chain_order(series: Series) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The chain labels, the order that puts chain after chain, and the probes in that order."""
    probes = _probes(series.values)
    chain = series.chain
    if chain is None:
        chain = thinning.find_chains(probes[:, :_GENERAL_PROBES])
    order = np.argsort(chain, kind="stable")
    return chain, order, probes[order]


def _probes(values: Table) -> np.ndarray:
    """(n, k) standardised measures that may be slow. None of them sees a global rotation."""
    correlation = values["correlation"]
    distances = correlation[:, [correlation.shape[1] // 4, -1]]
    others = [values.get(name) for name in ("current_squared", "vortex_density", "skyrmion_number")]
    ours = [values["energy"], values["magnetization"], distances, *others]
    columns = [steady(column) for column in ours if column is not None]
    columns += [binned(column) for name, column in values.items() if name not in BUILT_IN]
    probes = np.column_stack(columns)
    probes = probes - probes[0]  # a constant must come out as exactly 0
    probes -= probes.mean(axis=0)
    spread = probes.std(axis=0)
    return probes / np.where(spread > 0, spread, 1)
