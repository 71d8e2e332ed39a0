"""From the thermodynamics of all samples to the independent ones, which the tests may use."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xytopo.core.tables import Table
from xytopo.measures.catalogue import catalogue
from xytopo.measures.measure import Stage
from xytopo.measures.measurements import Measurements
from xytopo.physics.conditions import Group
from xytopo.statistics import thinning
from xytopo.statistics.columns import binned, steady
from xytopo.validation import repeats

#: Energy, magnetization and two correlations, which every kind of spin has, lead the probes.
_GENERAL_PROBES = 4


@dataclass(frozen=True, eq=False)
class Series:
    """One ensemble under one condition, and what its order and its repeats tell.

    Attributes
    ----------
    members : (n,)
        The samples' indices in the ensemble. All else counts within these.
    values : mapping of str to (n, ...) arrays
        The thermodynamics and the features.
    chain : (n,)
        As labelled, or as found.
    time : float
        The integrated autocorrelation time of the slowest measure.
    kept : (k,)
        The positions of independent samples.
    identity, episode : (n,)
        See `repeats.identities` and `repeats.episodes`.
    """

    members: np.ndarray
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


def decorrelate(sides: Sequence[Measurements], groups: Sequence[Group]) -> list[tuple[Series, ...]]:
    """The series of each ensemble under each condition, indexed ``[condition][ensemble]``."""
    members = [[group.members[side] for group in groups] for side in range(len(sides))]
    tables = [
        [side.rows(samples, Stage.THERMODYNAMICS, Stage.FEATURES) for samples in conditions]
        for side, conditions in zip(sides, members, strict=True)
    ]
    identities = []
    for alike in zip(*tables, strict=True):
        correlations = [table["correlation"] for table in alike]
        ends = np.cumsum(list(map(len, correlations)))[:-1]
        identities.append(np.split(repeats.identities(np.concatenate(correlations)), ends))
    by_side = map(_decorrelate_side, sides, members, tables, zip(*identities, strict=True))
    return list(zip(*by_side, strict=True))


def repeated(real: Series, fake: Series, discrete: bool) -> tuple[np.ndarray, np.ndarray]:
    """For the kept samples of each side, whether they are repeats."""
    if not discrete:
        return real.recurs[real.kept], fake.recurs[fake.kept]
    # Chance repeats grow with the number of samples, so both sides must look in the same pool.
    identity = np.concatenate([real.identity[real.kept], fake.identity[fake.kept]])
    episode = np.concatenate([real.episode[real.kept], len(real) + fake.episode[fake.kept]])
    found = repeats.recurs(identity, episode)
    return found[: len(real.kept)], found[len(real.kept) :]


def _decorrelate_side(
    side: Measurements,
    conditions: Sequence[np.ndarray],
    tables: Sequence[Table],
    identities: Sequence[np.ndarray],
) -> list[Series]:
    labels = side.spins.chain
    ordered = [
        _in_chain_order(_probes(values, side), None if labels is None else labels[members])
        for members, values in zip(conditions, tables, strict=True)
    ]
    short_time = thinning.shared_time(
        [probes[:, :2] for _, _, probes in ordered if len(probes) < thinning.SHORT]
    )
    results = []
    for members, values, identity, (chain, order, probes) in zip(
        conditions, tables, identities, ordered, strict=True
    ):
        if labels is None:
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
        results.append(Series(members, values, chain, time, kept, identity, episode))
    return results


def _in_chain_order(
    probes: np.ndarray, chain: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The chain labels, the order that puts chain after chain, and the probes in that order."""
    if chain is None:
        chain = thinning.find_chains(probes[:, :_GENERAL_PROBES])
    order = np.argsort(chain, kind="stable")
    return chain, order, probes[order]


def _probes(values: Table, side: Measurements) -> np.ndarray:
    """(n, k) standardised measures that may be slow. None of them sees a global rotation."""
    correlation = values["correlation"]
    distances = correlation[:, [correlation.shape[1] // 4, -1]]
    columns = [steady(column) for column in (values["energy"], values["magnetization"], distances)]
    for name, measure in catalogue(side.settings.features).items():
        if measure.slow and name in values:
            own_scale = measure.stage == Stage.FEATURES
            columns.append(binned(values[name] if own_scale else steady(values[name])))
    probes = np.column_stack(columns)
    probes = probes - probes[0]  # a constant must come out as exactly 0
    probes -= probes.mean(axis=0)
    spread = probes.std(axis=0)
    return probes / np.where(spread > 0, spread, 1)
