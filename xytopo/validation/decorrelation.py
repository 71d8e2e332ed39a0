"""From the thermodynamics of all samples to the independent ones, which the tests may use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from xytopo.core.lazy import lazy
from xytopo.core.tables import Table
from xytopo.measures.catalogue import catalogue
from xytopo.measures.measure import Measure, Stage
from xytopo.measures.measurements import Measurements
from xytopo.physics.conditions import Group
from xytopo.statistics import thinning
from xytopo.statistics.columns import binned, steady
from xytopo.statistics.weights import effective_share, unweighted
from xytopo.validation import outliers, repeats, twins

#: Energy, magnetization and two correlations, which every kind of spin has, lead the probes.
_GENERAL_PROBES = 4


@dataclass(frozen=True, eq=False)
class Series:
    """One ensemble under one condition, and what its order, its repeats and its outliers tell.

    Attributes
    ----------
    members : (n,)
        The samples' indices in the ensemble. All else counts within these.
    values : mapping of str to (n, ...) arrays
        The thermodynamics and the features.
    chain : (n,)
        As labelled, or as found.
    log_weights : (n,) or None
    identity, episode : (n,)
        See `repeats.identities` and `repeats.episodes`.
    spacing : (n,)
        See `twins.spacings`.
    twin_square : float
        Samples whose spacing is at most this are twins.
    drifts : bool
        Whether this is a chain so slow that its steps are twins.
    wild, burn_in : (n,) bool
        Outliers; and those that are only a chain's way to equilibrium.
    time : float
        The integrated autocorrelation time of the slowest measure.
    kept : (k,)
        The positions of samples that are independent, and of equal weight.
    """

    members: np.ndarray
    values: Table
    chain: np.ndarray
    log_weights: np.ndarray | None
    identity: np.ndarray
    episode: np.ndarray
    spacing: np.ndarray
    twin_square: float
    drifts: bool
    wild: np.ndarray
    burn_in: np.ndarray
    time: float
    kept: np.ndarray

    def __len__(self) -> int:
        return len(self.members)

    @property
    def n_effective(self) -> float:
        """How many independent samples the series is worth."""
        share = 1 if self.log_weights is None else effective_share(self.log_weights)
        return max(share * len(self) / self.time, len(self.kept))

    @lazy
    def recurs(self) -> np.ndarray:
        """(n,) whether a sample occurs again exactly, other than by a rejected move."""
        return repeats.recurs(self.identity, self.episode)

    @property
    def has_twin(self) -> np.ndarray:
        """(n,) whether a sample occurs again with some noise, and not by a chain's short step."""
        return (self.spacing <= self.twin_square) & (not self.drifts)


def decorrelate(
    sides: Sequence[Measurements],
    groups: Sequence[Group],
    measures: Mapping[str, Measure] | None = None,
) -> list[tuple[Series, ...]]:
    """The series of each ensemble under each condition, indexed ``[condition][ensemble]``.

    The ``measures`` are those that will be tested, by default the usual ones.
    """
    if not groups:
        return []
    slow = [m for m in (measures or catalogue(sides[0].settings.features)).values() if m.slow]
    discrete = all(repeats.is_discrete(side.spins) for side in sides)
    quantum = outliers.quantum(sides[0].spins.grid, discrete)
    tables = [
        [
            side.rows(members, Stage.THERMODYNAMICS, Stage.FEATURES)
            for side, members in zip(sides, group.members, strict=True)
        ]
        for group in groups
    ]
    wild = outliers.far_out(tables, quantum)
    pairs = sum(sum(map(len, group.members)) ** 2 for group in groups)
    references = [each[0]["fingerprint"][~far[0]] for each, far in zip(tables, wild, strict=True)]
    conditions = []
    for group, alike, far, scale in zip(
        groups, tables, wild, twins.scales(references, pairs), strict=True
    ):
        identity = repeats.identities(np.concatenate([table["correlation"] for table in alike]))
        identities = np.split(identity, np.cumsum(list(map(len, group.members)))[:-1])
        parts = zip(sides, group.members, alike, far, identities, strict=True)
        conditions.append([_unthinned(*part, scale, slow) for part in parts])
    thinned = (_thinned(side, slow, quantum, discrete) for side in zip(*conditions, strict=True))
    return list(zip(*thinned, strict=True))


def repeated(real: Series, fake: Series, discrete: bool) -> list[np.ndarray]:
    """For the kept samples of each side, whether they are repeats."""
    if not discrete:
        return [(side.recurs | side.has_twin)[side.kept] for side in (real, fake)]
    # Chance repeats grow with the number of samples, so both sides must look in the same pool.
    identity = np.concatenate([real.identity[real.kept], fake.identity[fake.kept]])
    episode = np.concatenate([real.episode[real.kept], len(real) + fake.episode[fake.kept]])
    return np.split(repeats.recurs(identity, episode), [len(real.kept)])


def _unthinned(
    side: Measurements,
    members: np.ndarray,
    values: Table,
    wild: np.ndarray,
    identity: np.ndarray,
    scale: tuple[float, float],
    slow: Sequence[Measure],
) -> Series:
    """A series with its chains and repeats, whose ``kept`` puts chain after chain."""
    labels, prints = side.spins.labels, values["fingerprint"]
    if "chain" in labels:
        chain = labels["chain"][members]
    else:
        probes = _probes(values, slow, wild)[:, :_GENERAL_PROBES]
        chain = thinning.find_chains(probes)
        if not chain.any():  # short chains are best told apart by where they point
            chain = thinning.find_chains(
                _standardised(steady(values["global_direction"][:, :2]), wild)
            )
    order = np.argsort(chain, kind="stable")
    episode = np.empty_like(order)
    episode[order] = repeats.episodes(identity[order])
    return Series(
        members,
        values,
        chain,
        log_weights=labels["log_weights"][members] if "log_weights" in labels else None,
        identity=identity,
        episode=episode,
        spacing=twins.spacings(prints, identity),
        twin_square=scale[0],
        drifts=twins.drifts(prints[order], scale[1]),
        wild=wild,
        burn_in=np.zeros_like(wild),
        time=1.0,
        kept=order,
    )


def _thinned(
    conditions: Sequence[Series], slow: Sequence[Measure], quantum: float, discrete: bool
) -> list[Series]:
    """One ensemble's series with their times, their bad runs and their independent samples."""
    short = [each for each in conditions if 2 < len(each) < thinning.SHORT]
    short_time = thinning.shared_time(
        [_calm_probes(each, slow, each.wild)[0][:, :2] for each in short]
    )
    results = []
    for series in conditions:
        order, wild = series.kept, series.wild.copy()
        if _has_collapsed(series, discrete):
            time = 1.0  # thinning would explain that away
        elif len(series) - wild.sum() < thinning.SHORT:
            time = short_time
        else:
            time = thinning.slowest_time(*_calm_probes(series, slow, wild))
            calm, suspects = order[~wild[order]], wild.copy()
            if not discrete:  # rejected moves give a floor, also where the estimate is noisy
                time = max(time, repeats.mean_stay(series.episode[calm]))
            suspects[calm] = outliers.bad_runs(series.values, calm, quantum)
            if suspects[calm].any() and _is_independent(series, slow, suspects):
                time, wild = 1.0, suspects
        burn_in = np.zeros_like(wild)
        if wild.any():
            in_order = series.values["energy"][order], wild[order], series.chain[order]
            burn_in[order] = outliers.burn_in(*in_order, slow=time > 2)
        order = order[~burn_in[order]]
        kept = order[thinning.thin(series.chain[order], time)]
        if (outlying := wild[kept]).any():  # in a row, they would pass for autocorrelation
            places = np.random.default_rng(0).integers(1 + np.sum(~outlying), size=outlying.sum())
            kept = np.insert(kept[~outlying], places, kept[outlying])
        if series.log_weights is not None:
            kept = kept[unweighted(series.log_weights[kept])]
        results.append(replace(series, wild=wild & ~burn_in, burn_in=burn_in, time=time, kept=kept))
    return results


def _has_collapsed(series: Series, discrete: bool) -> bool:
    """Whether repeats that are no rejected moves follow each other, or noisy ones prevail."""
    in_a_row = np.any(np.diff(series.identity[series.kept]) == 0)
    noisy = not discrete and series.has_twin.mean() > 0.5
    return bool(noisy or (in_a_row and series.episode.max() == len(series) - 1))


def _is_independent(series: Series, slow: Sequence[Measure], without: np.ndarray) -> bool:
    enough = without.mean() <= 0.5
    return enough and thinning.slowest_time(*_calm_probes(series, slow, without)) < 1.3


def _calm_probes(
    series: Series, slow: Sequence[Measure], wild: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The probes and the chain labels in chain order, without the wild samples."""
    calm = series.kept[~wild[series.kept]]
    return _probes(series.values, slow, wild)[calm], series.chain[calm]


def _probes(values: Table, slow: Sequence[Measure], wild: np.ndarray) -> np.ndarray:
    """(n, k) standardised measures that may be slow; 0 for the wild samples."""
    correlation = values["correlation"]
    distances = correlation[:, [correlation.shape[1] // 4, -1]]
    columns = [steady(column) for column in (values["energy"], values["magnetization"], distances)]
    for measure in slow:
        if (column := values.get(measure.name)) is not None:
            columns.append(binned(column if measure.stage == Stage.FEATURES else steady(column)))
    return _standardised(np.column_stack(columns), wild)


def _standardised(values: np.ndarray, wild: np.ndarray) -> np.ndarray:
    probes, calm = np.zeros(values.shape), values[~wild].astype(float, copy=False)
    if len(calm):
        calm -= calm[0].copy()  # a constant must come out as exactly 0
        calm -= calm.mean(axis=0)
        spread = calm.std(axis=0)
        probes[~wild] = calm / np.where(spread > 0, spread, 1)
    return probes
