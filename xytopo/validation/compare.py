"""Are two ensembles the same physics, and if not, where do they differ?"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from xytopo.core.errors import InputError
from xytopo.core.estimate import Estimate
from xytopo.core.parallel import Workers
from xytopo.core.tables import Table
from xytopo.hamiltonians import HamiltonianLike
from xytopo.io.pairs import as_pair
from xytopo.measures.catalogue import catalogue
from xytopo.measures.chunk import Setup
from xytopo.measures.features import Features
from xytopo.measures.measure import Measure, Stage
from xytopo.measures.measurements import Measurements
from xytopo.physics.conditions import Condition
from xytopo.statistics.permutation import PermutationTest
from xytopo.statistics.scores import wasserstein_scores
from xytopo.topology.filtration import PlaquetteRule
from xytopo.validation.checks import check_copies, check_ensemble
from xytopo.validation.decorrelation import Series, decorrelate, repeated
from xytopo.validation.differences import Contrast, Reading
from xytopo.validation.explanation import explain, thinning_notes
from xytopo.validation.matching import SIDES, match
from xytopo.validation.pair_distances import distance_scores
from xytopo.validation.repeats import is_discrete
from xytopo.validation.results import Comparison, ConditionComparison, Finding, Unmatched
from xytopo.validation.sides import Ensemble, surveyed, unpacked
from xytopo.validation.summaries import Check, Summary
from xytopo.validation.summarising import Summariser, label, source
from xytopo.validation.verdict import (
    check_test,
    decide,
    frozen_conditions,
    independent_samples,
    start_test,
)


def compare(
    real: Ensemble,
    fake: Ensemble,
    temperature: float | None = None,
    alpha: float = 0.05,
    tolerance: float = 0.0,
    seed: int | None = 0,
    features: Features | None = None,
    plaquette: PlaquetteRule | None = None,
    thresholds: int | ArrayLike | None = None,
    *,
    hamiltonian: HamiltonianLike | None = None,
    diameter_samples: int | None = None,
    workers: Workers = None,
    progress: bool = False,
) -> Comparison:
    """Test whether two ensembles differ, in thermodynamics, topology or geometry.

    Either may be a raw Markov chain, and may hold many conditions, which are matched by their
    labels. A global rotation of a sample changes nothing.

    Parameters
    ----------
    real, fake : Spins, Measurements, or anything that `as_spins` takes
        The reference, and the ensemble that is judged. ``fake`` takes an unset symmetry, boundary
        and mask from ``real``. `Measurements` must have been made with this call's settings.
    temperature : float, optional
        Fills in a missing label.
    alpha : float
        The chance of "different" for equal ensembles, over all measures and conditions together.
    tolerance : float
        Count only differences that are significantly larger than this many standard deviations
        of the real ensemble.
    seed : int or None
        For the permutations.
    features : mapping of str to function, optional
        More measures. Each function takes the `Spins` of one side, and returns (n,) or (n, k)
        numbers.
    plaquette : "corners" or "edges"
        As for `filtration`; "corners" by default.
    thresholds : int, array or None
        As for `descriptors`.
    hamiltonian : Hamiltonian or str, optional
        For the energy of both sides. By default the stored one, or else plain exchange with J = 1.
    diameter_samples : int, optional
        The most samples of a side and condition that get a diameter and a radius; 0 leaves both
        out. By default as many as take about as long as all other measures.
    workers : int, Dask client or None
        By default, every core at hand. The result does not depend on it.
    progress : bool
        Show progress bars on a terminal.

    Examples
    --------
    >>> noise = np.random.default_rng(1).normal(size=(3, 100, 8, 8))
    >>> compare(0.3 * noise[0], 0.3 * noise[1]).verdict
    'consistent'
    >>> compare(0.3 * noise[0], 0.4 * noise[2]).verdict
    'different'
    """
    check_test(alpha, tolerance, seed)
    alpha, tolerance = float(alpha), float(tolerance)
    (real, earlier_real), (fake, earlier_fake) = unpacked(real), unpacked(fake)
    ensembles, groups, notes = match(*as_pair(real, fake, temperature))
    sides, measuring = surveyed(
        ensembles,
        (earlier_real, earlier_fake),
        features,
        workers,
        progress,
        plaquette=plaquette,
        thresholds=thresholds,
        diameter_samples=diameter_samples,
        hamiltonian=hamiltonian,
    )
    matched = [group for group in groups if all(map(len, group.members))]
    unmatched = tuple(
        Unmatched(label(group.condition), side, len(members))
        for group in groups
        for side, members, others in zip(SIDES, group.members, group.members[::-1], strict=True)
        if not len(others)
    )
    series = decorrelate(sides, matched)
    chosen = [[each[side].members[each[side].kept] for each in series] for side in (0, 1)]
    if matched:
        sides = list(map(measuring.topology, sides, chosen))

    setup, discrete = measuring.setup, all(map(is_discrete, ensembles))
    measures = catalogue(setup.settings.features)
    test = start_test(measures, alpha, tolerance, seed)
    contrasts = [
        _add_condition(test, measures, setup, group.condition, _tables(sides, pair, discrete))
        for group, pair in zip(matched, series, strict=True)
    ]
    test.finish()

    summariser = Summariser.of(sides, chosen, setup)
    reading = Reading(test, alpha, measures, setup, summariser.image_factor)
    conditions = tuple(
        _condition(
            reading,
            i,
            group.condition,
            contrasts[i],
            *summariser.summaries(i, group.condition, series[i]),
        )
        for i, group in enumerate(matched)
    )
    findings = reading.findings(conditions)
    independent = independent_samples(series)
    frozen = [conditions[index].label.name for index in frozen_conditions(series)]
    verdict = decide(test.p_value, alpha, independent, complete=not (unmatched or frozen))
    settings = {"alpha": alpha, "tolerance": tolerance, "seed": seed}
    return Comparison(
        verdict=verdict,
        p_value=test.p_value,
        explanation=explain(
            verdict, findings, conditions, unmatched, frozen, independent, tolerance
        ),
        measures=findings,
        conditions=conditions,
        distance_scores=tuple(distance_scores(conditions)),
        checks=_checks(sides, series, discrete, findings),
        unmatched=unmatched,
        real=source(ensembles[0]),
        fake=source(ensembles[1]),
        settings=settings | {"permutations": test.permutations} | summariser.settings(),
        notes=(*notes, *thinning_notes(conditions), *summariser.notes()),
    )


def _tables(sides: Sequence[Measurements], series: Sequence[Series], discrete: bool) -> list[Table]:
    """All that is known of the independent samples of one condition, on each side."""
    repeats = repeated(series[0], series[1], discrete)
    return [
        side.rows(each.members[each.kept], *Stage) | {"repeats": repeat.astype(float)}
        for side, each, repeat in zip(sides, series, repeats, strict=True)
    ]


def _add_condition(
    test: PermutationTest,
    measures: Mapping[str, Measure],
    setup: Setup,
    condition: Condition,
    tables: Sequence[Table],
) -> dict[str, Contrast]:
    """Test one condition, and keep what its samples say about each measure."""
    shared = tables[0].keys() & tables[1].keys()
    real, fake, contrasts = {}, {}, {}
    for name, measure in measures.items():
        axis = measure.axis
        if not measure.weight or measure.source not in shared or measure.unless in shared:
            continue
        values = [table[measure.source] for table in tables]
        if values[0].shape[1:] != values[1].shape[1:]:
            raise InputError(f"feature {name!r} must give as many values for a sample on each side")
        if (axis.suits_pools or not condition.pooled) and (columns := axis.columns(values, setup)):
            real[name], fake[name] = columns
            ours, theirs = map(axis.scored, values, columns)
            scores = np.nan, np.nan
            if ours is not None and theirs is not None:
                scores = wasserstein_scores(ours, theirs)
            contrasts[name] = Contrast.of(real[name], fake[name], scores)
    test.add(real, fake)
    return contrasts


def _condition(
    reading: Reading,
    index: int,
    condition: Condition,
    contrasts: dict[str, Contrast],
    real: Summary,
    fake: Summary,
) -> ConditionComparison:
    evidence = reading.test.evidence[index]
    differences = {
        name: reading.difference(name, contrast, evidence[name])
        for name, contrast in contrasts.items()
    }
    observables = {
        name: Estimate(theirs.value - ours.value, float(np.hypot(ours.error, theirs.error)))
        for name, ours in real.observables.items()
        if (theirs := fake.observables.get(name))
    }
    p_value = min(row.p_value for row in differences.values())
    return ConditionComparison(label(condition), real, fake, p_value, differences, observables)


def _checks(
    sides: Sequence[Measurements],
    series: Sequence[tuple[Series, ...]],
    discrete: bool,
    findings: Sequence[Finding],
) -> tuple[Check, ...]:
    if not series:
        return ()
    by_chance = discrete and not any(f.differs for f in findings if f.measure == "repeats")
    checks = [check_copies(series, discrete)]
    for side in (1, 0):
        own = [pair[side] for pair in series]
        checks += check_ensemble(sides[side].spins, own, SIDES[side], by_chance)
    return tuple(checks)
