"""Are two ensembles the same physics, and if not, where do they differ?"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from xytopo.comparison.arguments import Features, check_test, checked_features
from xytopo.comparison.catalogue import PIXELS, with_features
from xytopo.comparison.checks import check_copies, check_ensemble
from xytopo.comparison.columns import tested_columns
from xytopo.comparison.differences import Contrast, Reading
from xytopo.comparison.distances import distance_scores
from xytopo.comparison.explanation import explain, thinning_notes
from xytopo.comparison.matching import SIDES, match
from xytopo.comparison.measuring import Shapes
from xytopo.comparison.permutation import PermutationTest
from xytopo.comparison.results import Comparison, ConditionComparison, Finding, Unmatched
from xytopo.comparison.scores import wasserstein_scores
from xytopo.comparison.study import Study, label, source
from xytopo.comparison.summaries import Check, Summary
from xytopo.comparison.verdict import decide, frozen_conditions, independent_samples, start_test
from xytopo.core.estimate import Estimate
from xytopo.core.parallel import Workers
from xytopo.io.arrays import SpinsLike
from xytopo.io.pairs import as_pair
from xytopo.topology.filtration import PlaquetteRule


def compare(
    real: SpinsLike,
    fake: SpinsLike,
    temperature: float | None = None,
    alpha: float = 0.05,
    tolerance: float = 0.0,
    seed: int | None = 0,
    features: Features | None = None,
    plaquette: PlaquetteRule = "corners",
    thresholds: int | ArrayLike | None = None,
    *,
    diameter_samples: int | None = None,
    workers: Workers = None,
    progress: bool = False,
) -> Comparison:
    """Test whether two ensembles differ, in thermodynamics, topology or geometry.

    Either may be a raw Markov chain, and may hold many conditions, which are matched by their
    labels. A global rotation of a sample changes nothing.

    Parameters
    ----------
    real, fake : Spins, or anything that `as_spins` takes
        The reference, and the ensemble that is judged. ``fake`` takes an unset symmetry, boundary
        and mask from ``real``.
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
        As for `filtration`.
    thresholds : int, array or None
        As for `descriptors`.
    diameter_samples : int, optional
        The most samples of a side and condition that get a diameter and a radius; 0 leaves both
        out. By default as many as take about 15 s of processor time.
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
    features = checked_features(features)
    ensembles, groups, notes = match(*as_pair(real, fake, temperature))
    matched = [group for group in groups if all(map(len, group.members))]
    unmatched = tuple(
        Unmatched(label(group.condition), side, len(members))
        for group in groups
        for side, members, others in zip(SIDES, group.members, group.members[::-1], strict=True)
        if not len(others)
    )
    study = Study(
        ensembles, matched, features, plaquette, thresholds, diameter_samples, workers, progress
    )
    measures = with_features(features)
    test = start_test(measures, alpha, tolerance, seed)
    measured = [
        _add_condition(test, study, index, shapes)
        for index, shapes in enumerate(study.shapes(thinned=True))
    ]
    test.finish()

    pixel = ensembles[0].max_distance / PIXELS
    reading = Reading(
        test, alpha, measures, study.thresholds, study.shells.distances, pixel, study.image_factor
    )
    conditions = tuple(_condition(study, reading, i, *each) for i, each in enumerate(measured))
    findings = reading.findings(conditions)
    independent = independent_samples(study.screened)
    frozen = [conditions[index].label.name for index in frozen_conditions(study.screened)]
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
        checks=_checks(study, findings),
        unmatched=unmatched,
        real=source(ensembles[0]),
        fake=source(ensembles[1]),
        settings=settings | {"permutations": test.permutations} | study.settings(),
        notes=(*notes, *thinning_notes(conditions), *study.notes),
    )


def _add_condition(
    test: PermutationTest, study: Study, index: int, shapes: tuple[Shapes, ...]
) -> tuple[dict[str, Contrast], tuple[Summary, ...]]:
    """Test one condition, and keep what its samples say about each measure and each side."""
    sides, summaries = study.screened[index], study.summaries(index, shapes)
    tables = tuple(each.values for each in shapes)
    scores = {name: wasserstein_scores(tables[0][name], tables[1][name]) for name in tables[0]}
    for each in shapes:
        each.reduce_to_columns(study.thresholds)
    variances = not study.groups[index].condition.pooled
    real, fake = tested_columns(sides, tables, study.discrete, variances)
    test.add(real, fake)
    # A variance or a quantile is no property of single samples, and has no score.
    scores |= {k: wasserstein_scores(real[k], fake[k]) for k in real if k in sides[0].values}
    contrasts = {
        name: Contrast.of(real[name], fake[name], scores.get(name, (np.nan, np.nan)))
        for name in real
    }
    return contrasts, summaries


def _condition(
    study: Study,
    reading: Reading,
    index: int,
    contrasts: dict[str, Contrast],
    summaries: tuple[Summary, ...],
) -> ConditionComparison:
    real, fake = map(study.rescaled, summaries)
    evidence = reading.test.evidence[index]
    differences = {
        name: reading.difference(name, contrasts[name], evidence[name])
        for name in reading.measures
        if name in contrasts
    }
    observables = {
        name: Estimate(theirs.value - ours.value, float(np.hypot(ours.error, theirs.error)))
        for name, ours in real.observables.items()
        if (theirs := fake.observables.get(name))
    }
    p_value = min(row.p_value for row in differences.values())
    name = label(study.groups[index].condition)
    return ConditionComparison(name, real, fake, p_value, differences, observables)


def _checks(study: Study, findings: Sequence[Finding]) -> tuple[Check, ...]:
    if not study.screened:
        return ()
    by_chance = study.discrete and not any(f.differs for f in findings if f.measure == "repeats")
    checks = [check_copies(study.screened, study.discrete)]
    for position in (1, 0):
        screened = [sides[position] for sides in study.screened]
        checks += check_ensemble(study.ensembles[position], screened, SIDES[position], by_chance)
    return tuple(checks)
