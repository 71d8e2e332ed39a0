"""Putting the independent samples of each condition to the permutation test."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.parallel import Workers
from xytopo.core.spins import Spins
from xytopo.core.tables import Table
from xytopo.measures.chunk import Setup
from xytopo.measures.maps import Maps, batch_maps, batch_size
from xytopo.measures.measure import Measure, Stage
from xytopo.measures.measurements import Measurements
from xytopo.measures.measuring import Measuring
from xytopo.physics.conditions import Group
from xytopo.statistics.columns import Moments, residual_z
from xytopo.statistics.distance import Peak, squared_distance
from xytopo.statistics.permutation import Evidence, PermutationTest
from xytopo.statistics.scores import wasserstein_scores
from xytopo.statistics.wide import standardised
from xytopo.validation import placement
from xytopo.validation.decorrelation import Series, repeated
from xytopo.validation.inspection import Inspection
from xytopo.validation.large import batch_tables
from xytopo.validation.verdict import start_test

#: The smooth functions of the temperature, and of the pair distance, that errors are matched with.
_TRENDS = {"temperature": 3, "distance": 2}


@dataclass(frozen=True, eq=False)
class Tested:
    """All that is kept of one condition's samples, beside the test's evidence.

    Attributes
    ----------
    moments : mapping of str to Moments
        By measure, for the columns that its evidence keeps.
    scores : mapping of str to (float, float)
        The agreement score, and that of exact samples, of the measures that have one.
    maps : mapping of str to (channels, H, W)
        Generated minus real, for the source of each measure that is a map.
    pattern : array or None
        The defects, in the frame of the maps that have them in one place.
    distance : (float, float)
        See `squared_distance`.
    roughness : float
        By how many standard errors the short waves are stronger than the energy alone explains.
    size : float
        The number of samples that the difference of two means is as precise as.
    """

    moments: Mapping[str, Moments]
    scores: Mapping[str, tuple[float, float]]
    maps: Table
    pattern: np.ndarray | None
    distance: tuple[float, float]
    roughness: float
    size: float


@dataclass(frozen=True, eq=False)
class Tester:
    """Adds the conditions of two ensembles to a test."""

    test: PermutationTest
    measures: Mapping[str, Measure]
    sides: Sequence[Measurements]
    seen: Inspection
    setup: Setup
    workers: Workers

    @classmethod
    def of(
        cls,
        sides: Sequence[Measurements],
        seen: Inspection,
        measures: Mapping[str, Measure],
        measuring: Measuring,
        alpha: float,
        tolerance: float,
        seed: int | None,
    ) -> "Tester":
        """With those of the measures that can be tested here."""
        measures = {name: each for name, each in measures.items() if each.weight}
        if not seen.spins_are_comparable or any(each.exists for each in seen.preferences[:1]):
            del measures["spin_harmonics"]
        test = start_test(measures, alpha, tolerance, seed)
        return cls(test, measures, sides, seen, measuring.setup, measuring.workers)

    def run(self, groups: Sequence[Group]) -> list[Tested]:
        """Test all conditions, and finish the test."""
        series = self.seen.series
        sizes = np.array([1 / sum(1 / len(each.kept) for each in pair) for pair in series])
        tested = list(map(self._add, groups, series, sizes, _trends(groups, sizes)))
        self.test.finish()
        return tested

    def _add(
        self, group: Group, series: Sequence[Series], size: float, trends: np.ndarray
    ) -> Tested:
        whole, whole_batch = batch_tables(self.sides, series, self.seen.spins_are_comparable)
        samples = [each.members[each.kept] for each in series]
        batch = batch_size(list(map(len, samples)), self.sides[0].spins.n_sites)
        tables, pattern = self._maps(group, samples, batch, lattice_frame=not whole[0])
        repeats = repeated(series[0], series[1], self.seen.discrete)
        for table, side, each, repeat in zip(tables, self.sides, series, repeats, strict=True):
            table |= side.rows(each.members[each.kept], *Stage)
            table |= {"repeats": 1.0 * repeat, "wild_samples": 1.0 * each.wild[each.kept]}
        if series[0].wild.any() != series[1].wild.any():  # no chain explains these: count them all
            for table, each in zip(tables, series, strict=True):
                table["wild_samples"] = np.random.default_rng(0).permutation(1.0 * each.wild)

        shared, in_whole = (pair[0].keys() & pair[1].keys() for pair in (tables, whole))
        narrow, scores = self._columns(tables, group.condition.pooled)
        moments = {name: Moments.of(*columns) for name, columns in narrow.items()}
        of_samples = dict(narrow)
        wide, maps, batches = {}, {}, {}
        for name, measure in self.measures.items():
            axis, of_all = measure.axis, measure.source in in_whole
            if not (of_all or measure.source in shared):
                continue
            values = [table[measure.source] for table in (whole if of_all else tables)]
            if isinstance(axis, Maps) and len(axis.places_on(self.setup)):
                maps[measure.source] = values[1].mean(axis=3) - values[0].mean(axis=3)
                blocks, n = axis.blocks(values, self.setup), values[0].shape[3]
                each_of = whole_batch if of_all else batch
                wide[name], moments[name] = standardised(blocks, n, each_of, self.test.tolerance)
            elif of_all and axis.linear and name in narrow:
                narrow[name], batches[name] = axis.columns(values, self.setup), whole_batch
                moments[name] = replace(Moments.of(*narrow[name]), spread=moments[name].spread)

        real, fake = ({name: pair[side] for name, pair in narrow.items()} for side in (0, 1))
        evidence = self.test.add(real, fake, wide, trends, batches)
        named = (name for name in self.measures if name in moments)
        moments = {name: moments[name].of_columns(evidence[name].columns) for name in named}
        peaks = [_peak(self.measures[k], evidence[k], moments[k]) for k in wide]
        distance = self._distance(of_samples, peaks)
        return Tested(moments, scores, maps, pattern, distance, _roughness(of_samples), size)

    def _columns(
        self, tables: Sequence[Table], pooled: bool
    ) -> tuple[dict[str, list[np.ndarray]], dict[str, tuple[float, float]]]:
        """Both sides' columns of every measure that is no map, and its scores if it has any."""
        shared, found, scores = tables[0].keys() & tables[1].keys(), {}, {}
        for name, measure in self.measures.items():
            axis = measure.axis
            if measure.source not in shared or measure.unless in shared or isinstance(axis, Maps):
                continue
            values = [table[measure.source] for table in tables]
            if values[0].shape[1:] != values[1].shape[1:]:
                raise InputError(f"feature {name!r} must give as many values on each side")
            if (axis.suits_pools or not pooled) and (columns := axis.columns(values, self.setup)):
                found[name], (ours, theirs) = columns, map(axis.scored, values, columns)
                if ours is not None and theirs is not None:
                    scores[name] = wasserstein_scores(ours, theirs)
        return found, scores

    def _distance(
        self, columns: Mapping[str, Sequence[np.ndarray]], peaks: Sequence[Peak]
    ) -> tuple[float, float]:
        """Without repeats, outliers and diameters, which depend on the number of samples."""
        measures = (self.measures[name] for name in columns)
        counted = [each for each in measures if each.compute or each.of or each.slow]
        families = [(columns[each.name][0], columns[each.name][1]) for each in counted]
        return squared_distance(families, [each.weight for each in counted], peaks)

    def _maps(
        self, group: Group, samples: Sequence[np.ndarray], batch: int, lattice_frame: bool
    ) -> tuple[list[Table], np.ndarray | None]:
        """Each side's maps by the names that measures know them by, and the defects' pattern."""

        def maps(spins: Spins, chosen: np.ndarray) -> Table:
            return batch_maps(spins, chosen, batch, self.seen.spins_are_comparable, self.workers)

        pairs = [(side.spins, chosen) for side, chosen in zip(self.sides, samples, strict=True)]
        tables = [maps(*pair) if lattice_frame else {} for pair in pairs]
        if not placement.has_pattern(group):
            return tables, None
        aligned, pattern = placement.in_one_frame([spins[chosen] for spins, chosen in pairs])
        for table, spins in zip(tables, aligned, strict=False):
            table["aligned_maps"] = maps(spins, np.arange(len(spins)))["bond_maps"]
        return tables, pattern


def _peak(measure: Measure, evidence: Evidence, strongest: Moments) -> Peak:
    """With the test's error, which is that of both sides together and so holds for rare events."""
    difference = float(strongest.fake[0] - strongest.real[0])
    error = abs(difference / evidence.z[0]) if evidence.z[0] else np.inf
    return Peak(measure.weight, evidence.size, difference, error, float(strongest.spread[0]))


def _roughness(columns: Mapping[str, Sequence[np.ndarray]]) -> float:
    """A temperature moves every mean along its regression on the energy. Noise and blur do not."""
    short = [rings[:, -2:].sum(axis=1, keepdims=True) for rings in columns["structure_rings"]]
    return float(residual_z(short, columns["energy"])[0])


def _trends(groups: Sequence[Group], sizes: np.ndarray) -> np.ndarray:
    """(conditions, trends) cosines of each label's rank, whose weighted means are 0."""
    columns = [np.zeros((len(groups), 0))]
    for label, most in _TRENDS.items():
        values = [getattr(group.condition, label) or 0 for group in groups]
        columns.append(rank_waves(np.array(values), sizes, most))
    return np.hstack(columns)


def rank_waves(values: np.ndarray, sizes: np.ndarray, most: int) -> np.ndarray:
    """(n, up to ``most``) cosines of the values' ranks, whose means by ``sizes`` are 0."""
    levels, level = np.unique(values, return_inverse=True)
    shares = np.bincount(level, sizes) / sizes.sum()
    rank = (np.cumsum(shares) - shares / 2)[level]
    waves = np.cos(np.pi * np.outer(rank, np.arange(1, min(most + 1, len(levels)))))
    return waves - sizes @ waves / sizes.sum()
