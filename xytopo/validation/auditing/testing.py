"""Putting the identities to the test that `compare` uses."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from xytopo.core.tables import Table
from xytopo.measures.chunk import Setup
from xytopo.measures.maps import as_channels
from xytopo.physics.balance.excesses import Identities
from xytopo.statistics.permutation import Evidence, PermutationTest
from xytopo.statistics.permuted import Permuted
from xytopo.statistics.sign_flips import flipped, random_signs
from xytopo.validation.auditing.blocks import BLOCKS, Stratum, pooled
from xytopo.validation.auditing.families import COUNTS, FAMILIES, TREND, Family
from xytopo.validation.testing import rank_waves
from xytopo.validation.verdict import start_test

#: The smooth functions of the temperature that its error is matched with.
_TRENDS = 3
#: The largest weights go with extreme energies, whose squares lie this much further out again.
_SQUARED = 2


@dataclass(frozen=True, eq=False)
class Scope:
    """Samples whose identities are tested together: all, or those of one stratum.

    Attributes
    ----------
    stratum : int or None
        None for all samples.
    sums : mapping of str to (blocks, ...) arrays
    worth : float
        In independent samples.
    correlated, unseen
        See `Stratum`.
    """

    stratum: int | None
    sums: Table
    worth: float
    correlated: bool
    unseen: float


@dataclass(frozen=True, eq=False)
class Outcome:
    """What one family shows in one scope, at the column where it shows most.

    Attributes
    ----------
    column : int
    t : float
        The excess in standard errors, beyond what is tolerated.
    typical : float
        The median of that, without its sign, over all columns.
    p_value : float
        Adjusted for all that was tested.
    detectable : float
        The excess, in standard deviations of one sample, that is found nine times out of ten.
    maps : (channels, H, W) or None
        The mean excesses that a filter was applied to.
    """

    family: Family
    scope: Scope
    column: int
    t: float
    typical: float
    p_value: float
    detectable: float
    maps: np.ndarray | None


class Testing:
    """One test of all families, in all samples together and in each stratum.

    Attributes
    ----------
    test : PermutationTest
    scopes : list of Scope
        That of all samples first.
    outcomes : list of Outcome
    """

    def __init__(
        self,
        strata: Sequence[Stratum],
        sums: Sequence[Table],
        counts: Mapping[str, int],
        identities: Identities,
        setup: Setup,
        alpha: float,
        tolerance: float,
        seed: int | None,
    ) -> None:
        self.identities, self.setup = identities, setup
        self.test: PermutationTest = start_test({}, alpha, tolerance, seed)
        self._signs = random_signs(BLOCKS, self.test.permutations + 1, self.test.rng)
        several = len(strata) > 1
        worth, correlated = sum(s.worth for s in strata), any(s.correlated for s in strata)
        everything = Scope(
            None,
            pooled(sums) if several else sums[0],
            worth,
            correlated,
            max(s.unseen for s in strata),
        )
        self.scopes = [everything]
        if several:
            pairs = enumerate(zip(strata, sums, strict=True))
            self.scopes += [Scope(i, own, s.worth, s.correlated, s.unseen) for i, (s, own) in pairs]

        self._found: list[tuple[Family, Scope, Evidence, float, float, np.ndarray | None]] = []
        for scope in self.scopes:
            self._add_scope(scope, 1 if scope is everything else 1 / (2 * len(strata)))
        if (trends := _trends(sums)) is not None:
            self._add(TREND, everything, 1, *self._flipped([trends.T], everything))
        for family in COUNTS:
            if count := counts.get(family.name):
                permuted, _ = flipped([np.ones((1, count))], None, worth)
                self._add(family, everything, 1, permuted, permuted.z[0])
        self.test.finish()
        self.outcomes = list(self._outcomes(alpha))

    def _add_scope(self, scope: Scope, share: float) -> None:
        sums = scope.sums
        cos, sin = sums["cosines"].swapaxes(0, 1), sums["sines"].transpose(2, 1, 0, 3, 4)
        grid, far = self.setup.grid, np.moveaxis(sums["far"], 0, -1)
        on_bonds = np.moveaxis(np.concatenate(as_channels(cos, sin, grid)), 1, -1)
        on_sites = (far - far.sum(axis=(0, 1)) / grid.n_sites)[None] * grid.sites[..., None]
        bonds, stray = ((m, m.sum(axis=3) / sums["count"].sum()) for m in (on_bonds, on_sites))
        for family in FAMILIES:
            if family.maps and len(family.maps.places_on(self.setup)):
                maps, means = stray if family.name == "stray_spins" else bonds
                found = self._flipped(family.maps.blocks([maps], self.setup), scope, wide=True)
                self._add(family, scope, share, *found, means)
            elif family.columns and (columns := family.columns(sums, self.identities)) is not None:
                allowed = sums["gauge"].sum(axis=0) if family.name == "harmonics" else 0
                if family.name == "energy_spread":
                    allowed = _SQUARED * scope.unseen * np.linalg.norm(columns)
                self._add(family, scope, share, *self._flipped([columns.T], scope, allowed))

    def _flipped(
        self,
        parts: Iterable[np.ndarray],
        scope: Scope,
        allowed: float | np.ndarray = 0,
        wide: bool = False,
    ) -> tuple[Permuted, np.ndarray]:
        signs = None if wide else self._signs
        tolerance = self.test.tolerance + scope.unseen / np.sqrt(scope.worth)
        return flipped(parts, signs, scope.worth, tolerance, allowed, scope.correlated)

    def _add(
        self,
        family: Family,
        scope: Scope,
        share: float,
        permuted: Permuted,
        t: np.ndarray,
        maps: np.ndarray | None = None,
    ) -> None:
        if not permuted.used.any():
            return
        evidence = self.test.weigh(permuted, family.weight * share)
        column = int(evidence.columns[evidence.strongest])
        typical = float(np.median(np.abs(t[permuted.used])))
        self._found.append((family, scope, evidence, float(t[column]), typical, maps))

    def _outcomes(self, alpha: float) -> Iterator[Outcome]:
        for family, scope, evidence, t, typical, maps in self._found:
            column, p_value = (
                evidence.columns[evidence.strongest],
                self.test.adjusted(evidence).min(),
            )
            detectable = self.test.detectable(evidence, alpha)
            yield Outcome(family, scope, int(column), t, typical, float(p_value), detectable, maps)


def _trends(strata: Sequence[Table]) -> np.ndarray | None:
    """(blocks, trends) the heat of each block, times cosines of the rank of its temperature."""
    count = np.concatenate([sums["count"] for sums in strata])
    logs = np.concatenate([sums["log_temperature"] for sums in strata]) / np.maximum(count, 1e-300)
    if np.ptp(logs[count > 0]) < 1e-4:
        return None
    waves = rank_waves(logs.round(5), count, _TRENDS)
    parts = np.split(waves, np.cumsum([len(sums["count"]) for sums in strata])[:-1])
    tables = [
        {"count": sums["count"], "trends": sums["heat"][:, None] * part}
        for sums, part in zip(strata, parts, strict=True)
    ]
    return pooled(tables)["trends"]
