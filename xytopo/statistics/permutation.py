"""One permutation test over all measures and conditions.

A measure is a family of columns, with a value for each independent sample. It counts with its
largest \\|z\\|, turned into a *significance* of about −ln p, so that one scalar and 150 pixels
stand on one scale. The test statistic is the largest significance of all, and its distribution over
random permutations of the samples adjusts every p-value (Westfall and Young's max-T).
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from xytopo.statistics.permuted import CommonShift, Permuted, permute
from xytopo.statistics.wide import exceeded_square, normal_score

#: Columns by measure: (samples, k).
Columns = Mapping[str, np.ndarray]

#: How far a true z must lie above the critical one to be found nine times out of ten.
POWER_MARGIN = 1.2816

#: The shares of permutations at which a family's tail is anchored, and then probed.
_TAIL = np.array([0.1, 0.03, 0.01, 0.004])


@dataclass(frozen=True, eq=False)
class Evidence:
    """What the columns of one measure show, under one condition or under all together.

    Attributes
    ----------
    size : int
        The number of columns.
    columns : (k,)
        Those that are kept here: all, or the strongest of a family that is too wide to permute.
    z : (k,)
        Generated minus real, in standard errors; 0 for a constant column.
    excess : (k,)
        How far \\|z\\| lies beyond the tolerance.
    resolution : (k,)
        One standard error, in standard deviations of real samples; NaN for a constant column.
    inflation : (k,)
        The factor in it for samples that are not quite independent.
    offset, scale : float
        The significance of a z is (z² − offset) / scale.
    """

    size: int
    columns: np.ndarray
    z: np.ndarray
    excess: np.ndarray
    resolution: np.ndarray
    inflation: np.ndarray
    offset: float
    scale: float

    @property
    def strongest(self) -> int:
        """The column with the best evidence."""
        return int(np.argmax(self.excess if self.excess.any() else np.abs(self.z)))

    @property
    def significance(self) -> np.ndarray:
        """(k,)"""
        return _significance(self.excess**2, self.offset, self.scale)


class PermutationTest:
    """Takes one condition after the other, and keeps only the evidence.

    Parameters
    ----------
    weights : mapping of str to float
        Each measure's share of alpha, 1 where it is not named.
    tolerance : float
        In standard deviations of the real ensemble.
    permutations : int
    trending : collection of str
        The measures in which shifts that vary over the conditions are looked for.

    Attributes
    ----------
    evidence : list of mappings of str to Evidence
        For each condition.
    common : mapping of str to Evidence
        For a shift that several conditions share; there after `finish`.
    trends : mapping of str to Evidence
        For the clearest shift that varies over the conditions; likewise.
    """

    def __init__(
        self,
        weights: Mapping[str, float],
        tolerance: float,
        permutations: int,
        rng: np.random.Generator,
        trending: Collection[str] = (),
    ) -> None:
        self.weights, self.tolerance, self.rng = weights, tolerance, rng
        self.permutations, self.trending = permutations, trending
        self.evidence: list[dict[str, Evidence]] = []
        self.common: dict[str, Evidence] = {}
        self.trends: dict[str, Evidence] = {}
        self._sums: dict[str, list[CommonShift]] = {}
        # The largest significance so far in each permutation. The first is the observed one.
        self._largest = np.full(permutations + 1, -np.inf)

    def add(
        self,
        real: Columns,
        fake: Columns,
        ready: Mapping[str, Permuted] | None = None,
        trends: Sequence[float] | np.ndarray = (),
        batches: Mapping[str, float] | None = None,
    ) -> dict[str, Evidence]:
        """Add a condition, and return its evidence.

        ``ready`` holds further measures, whose z is known. ``trends`` are this condition's values
        of the functions that a varying shift is matched with. ``batches`` gives, for measures whose
        rows are means, the samples in each.
        """
        by_size = defaultdict(list)  # a costly measure may have been taken on fewer samples
        for name in real:
            by_size[len(real[name]), len(fake[name])].append(name)
        results: dict[str, Permuted] = {}
        for names in by_size.values():
            families = [(real[name], fake[name]) for name in names]
            permuted = permute(families, len(self._largest), self.tolerance, self.rng)
            results |= zip(names, permuted, strict=True)
        for name, size in (batches or {}).items():
            slack, resolution = results[name].slack, results[name].resolution
            results[name] = replace(
                results[name], slack=slack * size**0.5, resolution=resolution / size**0.5
            )
        found = {}
        for name, each in {**results, **(ready or {})}.items():
            found[name] = self.weigh(each, self.weights.get(name, 1))
            factors = [1, *trends] if name in self.trending else [1]
            if name not in self._sums:
                self._sums[name] = [CommonShift(each) for _ in factors]
            for shift, factor in zip(self._sums[name], factors, strict=True):
                if abs(factor) > 1e-9:
                    shift.add(each, factor)
        self.evidence.append(found)
        return found

    def finish(self) -> None:
        """Add the tests of sums over conditions.

        A common shift gets as much of alpha as all single conditions, and the trends half of that.
        """
        for name, (common, *trends) in self._sums.items():
            if common.conditions < 2:
                continue
            weight = self.weights.get(name, 1) * common.conditions
            self.common[name] = self.weigh(common.total(), weight)
            if trends:
                found = [self.weigh(each.total(), weight / (2 * len(trends))) for each in trends]
                self.trends[name] = max(found, key=lambda each: each.significance.max())
        self._largest[1:].sort()

    @property
    def p_value(self) -> float:
        """For all measures and conditions together."""
        return float(self._adjust(self._largest[0]))

    def adjusted(self, evidence: Evidence) -> np.ndarray:
        """(k,) p-values, adjusted for everything that was tested."""
        return self._adjust(evidence.significance)

    def detectable(self, evidence: Evidence, alpha: float) -> float:
        """The difference, in standard deviations, that is found nine times out of ten."""
        critical = self._largest[-int(alpha * len(self._largest))]
        z = np.sqrt(max(0, evidence.offset + evidence.scale * critical))
        return float(self.tolerance + (z + POWER_MARGIN) * evidence.resolution[evidence.strongest])

    def _adjust(self, significance: np.ndarray) -> np.ndarray:
        # A permutation that equals the observed one must tie with it, rounding or not.
        smaller = np.searchsorted(self._largest[1:], significance - 1e-3)
        return (len(self._largest) - smaller) / len(self._largest)

    def weigh(self, permuted: Permuted, weight: float) -> Evidence:
        """Fit the tail of a family's largest z², and enter its significance in each permutation."""
        z, used = permuted.z, permuted.used
        observed, excess = np.zeros((2, len(used)))
        resolution, inflation = np.full(len(used), np.nan), np.ones(len(used))
        observed[used], inflation[used] = z[:, 0], permuted.inflation
        resolution[used] = permuted.resolution * permuted.inflation / permuted.spread
        excess[used] = np.maximum(np.abs(z[:, 0]) - permuted.slack, 0)
        columns = np.arange(len(used))
        if permuted.cumulants is None:
            largest, anchor, scale = _fitted_tail(z)
        else:
            beyond = np.copysign(excess[used], z[:, 0])
            excess[used] = np.abs(normal_score(beyond, permuted.cumulants))
            columns = np.array([np.argmax(excess if excess.any() else np.abs(observed))])
            # As if all columns were independent, and independent of the other measures too.
            anchor, scale = exceeded_square(len(z), _TAIL[0]), 2.0
            draws = self.rng.exponential(size=len(self._largest)) + np.log(_TAIL[0])
            largest = (anchor + scale * draws) * used.any()
        offset = anchor - scale * np.log(weight)
        largest[0] = excess.max() ** 2
        np.maximum(self._largest, _significance(largest, offset, scale), out=self._largest)
        observed, excess = observed[columns], excess[columns]
        resolution, inflation = resolution[columns], inflation[columns]
        return Evidence(len(used), columns, observed, excess, resolution, inflation, offset, scale)


def _fitted_tail(z: np.ndarray) -> tuple[np.ndarray, float, float]:
    """The largest z² of each permutation, where its tail is anchored, and how slowly it falls.

    The fit treats all permutations alike, so the test is exact however poor the fit is. The tail
    of a normal z² falls as exp(−z²/2), and that of rare events more slowly.
    """
    largest = np.abs(z).max(axis=0, initial=0).astype(float) ** 2
    ranks = np.ceil(_TAIL * len(largest)).astype(int).clip(min=2)
    anchor, *probes = np.sort(largest)[-ranks]
    return largest, anchor, max(2.0, np.max((probes - anchor) / np.log(_TAIL[0] / _TAIL[1:])))


def _significance(squares: np.ndarray, offset: float, scale: float) -> np.ndarray:
    return np.where(squares > 0, (squares - offset) / scale, -np.inf)
