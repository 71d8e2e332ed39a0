"""Are two ensembles the same physics, and if not, where do they differ?"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from xytopo.core.errors import InputError
from xytopo.core.estimate import Estimate
from xytopo.core.parallel import Workers
from xytopo.hamiltonians import HamiltonianLike, parse
from xytopo.io.pairs import as_pair
from xytopo.measures.catalogue import catalogue
from xytopo.measures.features import Features
from xytopo.measures.measurements import Measurements
from xytopo.physics.conditions import Group
from xytopo.topology.filtration import PlaquetteRule
from xytopo.validation.clues import clues_in
from xytopo.validation.diagnoses import clearest, unexplained
from xytopo.validation.differences import Reading
from xytopo.validation.explanation import explain
from xytopo.validation.inspection import Direction, Inspection
from xytopo.validation.large import census_notes
from xytopo.validation.matching import SIDES, match
from xytopo.validation.notes import shuffling, thinning_notes
from xytopo.validation.pair_distances import distance_scores
from xytopo.validation.results import Comparison, ConditionComparison, Unmatched
from xytopo.validation.sides import (
    Ensemble,
    as_tested,
    held,
    known_fingerprints,
    measuring_for,
    unpacked,
)
from xytopo.validation.sightings import Case
from xytopo.validation.summaries import Summary
from xytopo.validation.summarising import Summariser, label, source
from xytopo.validation.testing import Tested, Tester
from xytopo.validation.verdict import (
    check_test,
    decide,
    frozen_conditions,
    independent_samples,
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
    direction: Direction = None,
    train: Ensemble | None = None,
    hamiltonian: HamiltonianLike | None = None,
    diameter_samples: int | None = None,
    workers: Workers = None,
    progress: bool = False,
) -> Comparison:
    """Test whether two ensembles differ, in thermodynamics, topology or geometry.

    Either may be a raw Markov chain, and may hold many conditions, which are matched by their
    labels. ``result.diagnoses`` says what is wrong, and where.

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
    direction : "ignore", "test" or None
        Whether the global direction of a sample matters. By default it is tested if the Hamiltonian
        has a field or an easy axis. Otherwise it is ignored, but a preference of the real side that
        the other does not share makes the verdict "inconclusive".
    train : as ``real``, optional
        More samples that the generator may have memorised.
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
    if direction not in (None, "ignore", "test"):
        raise InputError(f'direction must be "ignore", "test" or None, not {direction!r}')
    (real, earlier_real), (fake, earlier_fake) = unpacked(real), unpacked(fake)
    wholes = as_pair(real, fake, temperature, in_parts=True, hamiltonian=hamiltonian)
    earlier = earlier_real, earlier_fake
    measuring = measuring_for(
        wholes,
        earlier,
        features,
        workers,
        progress,
        plaquette=plaquette,
        thresholds=thresholds,
        diameter_samples=diameter_samples,
        hamiltonian=hamiltonian,
    )
    sides = [held(*side, measuring) for side in zip(wholes, earlier, strict=True)]
    ensembles, groups, notes = match(sides[0].spins, sides[1].spins)
    sides = list(map(measuring.survey, map(Measurements.restated, sides, ensembles)))
    setup = measuring.setup
    if direction is None and parse(setup.settings.hamiltonian).direction_matters(setup.grid):
        direction = "test"
    memorised = known_fingerprints(sides[0], train, measuring)
    matched = [group for group in groups if all(map(len, group.members))]
    measures = catalogue(setup.settings.features, direction == "test")
    seen = Inspection.of(sides, matched, measures, direction)
    tested_sides, rounding = as_tested(sides, matched, seen.chosen, measuring)

    tester = Tester.of(tested_sides, seen, measures, measuring, alpha, tolerance, seed)
    test, tested = tester.test, tester.run(matched)
    summariser = Summariser.of(sides, tested_sides, seen.chosen, setup)
    reading = Reading(test, alpha, measures, setup, summariser.image_factor)
    conditions = tuple(
        _condition(reading, i, group, tested[i], *summariser.summaries(i, group.condition, pair))
        for i, (group, pair) in enumerate(zip(matched, seen.series, strict=True))
    )
    findings = reading.findings(conditions)

    checks = seen.checks(memorised, findings)
    diagnoses, clues = seen.diagnoses(checks, findings), seen.direction_clues()
    doubts = [each.fault for each in diagnoses if each.fault != "repeats"]
    doubts += ["direction"] if seen.direction_is_in_doubt else []
    if test.p_value <= alpha:
        clues += clues_in(Case(reading, tested, conditions))
        clues += [] if diagnoses else shuffling([s.spins for s in tested_sides], seen.series)
    diagnoses += unexplained(clearest(clues), diagnoses)

    unmatched, independent = _unmatched(groups), independent_samples(seen.series)
    frozen = [conditions[index].label.name for index in frozen_conditions(seen.series)]
    verdict = decide(test.p_value, alpha, independent, not (unmatched or frozen or doubts))
    settings = {"alpha": alpha, "tolerance": tolerance, "seed": seed, "direction": direction}
    return Comparison(
        verdict=verdict,
        p_value=test.p_value,
        explanation=explain(
            verdict, findings, conditions, unmatched, frozen, doubts, independent, tolerance
        ),
        diagnoses=tuple(diagnoses),
        distance=_distance(tested),
        measures=findings,
        conditions=conditions,
        distance_scores=tuple(distance_scores(conditions)),
        checks=checks,
        unmatched=unmatched,
        real=source(sides[0].spins, len(sides[0])),
        fake=source(sides[1].spins, len(sides[1])),
        settings=settings | {"permutations": test.permutations} | summariser.settings(),
        notes=(
            *notes,
            *census_notes(sides, SIDES),
            *rounding,
            *thinning_notes(seen.series),
            *summariser.notes(),
        ),
    )


def _condition(
    reading: Reading, index: int, group: Group, tested: Tested, real: Summary, fake: Summary
) -> ConditionComparison:
    evidence, no_score = reading.test.evidence[index], (np.nan, np.nan)
    differences = {
        name: reading.difference(name, moments, tested.scores.get(name, no_score), evidence[name])
        for name, moments in tested.moments.items()
    }
    observables = {
        name: Estimate(theirs.value - ours.value, float(np.hypot(ours.error, theirs.error)))
        for name, ours in real.observables.items()
        if (theirs := fake.observables.get(name))
    }
    p_value = min(row.p_value for row in differences.values())
    return ConditionComparison(
        label(group.condition), real, fake, p_value, differences, observables
    )


def _distance(conditions: Sequence[Tested]) -> Estimate:
    """The mean over the conditions that are large enough to have one."""
    known = np.array([each.distance for each in conditions if np.isfinite(each.distance[0])])
    if not len(known):
        return Estimate(np.nan, np.nan)
    return Estimate(float(known[:, 0].mean()), float(np.sqrt(known[:, 1].sum()) / len(known)))


def _unmatched(groups: Sequence[Group]) -> tuple[Unmatched, ...]:
    return tuple(
        Unmatched(label(group.condition), side, len(members))
        for group in groups
        for side, members, others in zip(SIDES, group.members, group.members[::-1], strict=True)
        if not len(others)
    )
