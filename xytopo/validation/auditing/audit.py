"""Is this the Boltzmann distribution of that Hamiltonian, at that temperature?"""

import zlib
from collections.abc import Sequence

import numpy as np

from xytopo.core.estimate import Estimate
from xytopo.core.parallel import Workers
from xytopo.core.spins import Spins
from xytopo.hamiltonians import Hamiltonian, HamiltonianLike
from xytopo.io.arrays import as_spins
from xytopo.measures.catalogue import catalogue
from xytopo.measures.measurements import Measurements
from xytopo.physics.balance.excesses import Identities
from xytopo.physics.balance.fit import Fit, Scores
from xytopo.physics.conditions import split_conditions
from xytopo.validation.auditing import describing
from xytopo.validation.auditing.blocks import Stratum, stratify, summed_excesses
from xytopo.validation.auditing.diagnosing import Diagnosing
from xytopo.validation.auditing.preparing import prepared
from xytopo.validation.auditing.results import Audit
from xytopo.validation.auditing.samples import SampleChecks
from xytopo.validation.auditing.testing import Testing
from xytopo.validation.decorrelation import decorrelate
from xytopo.validation.diagnoses import clearest, unexplained
from xytopo.validation.sides import Ensemble, measuring_for, unpacked
from xytopo.validation.summarising import source
from xytopo.validation.verdict import ENOUGH, FROZEN, check_test, decide


def audit(
    spins: Ensemble,
    temperature: float | np.ndarray | None = None,
    hamiltonian: HamiltonianLike | None = None,
    *,
    alpha: float = 0.05,
    tolerance: float = 0.0,
    seed: int | None = 0,
    workers: Workers = None,
    progress: bool = False,
) -> Audit:
    """Test an ensemble against exact identities of the Boltzmann distribution, with no reference.

    The samples may be raw Markov chains, may be weighted, and may each have their own temperature
    and pinned defects. An audit cannot see a valley of the energy that no sample is near.

    Parameters
    ----------
    spins : Spins, Measurements, or anything that `as_spins` takes
        With ``log_q``, the result has the effective share, ln Z and reweighted observables too.
    temperature : float or (n,), optional
        Fills in a missing label.
    hamiltonian : Hamiltonian or str, optional
        By default the stored one, or else plain exchange with J = 1: XY, Heisenberg or Ising.
    alpha, seed, workers, progress
        As for `compare`.
    tolerance : float
        Count only an excess of significantly more than this many standard deviations of a sample.

    Examples
    --------
    >>> import xytopo_gan as xg
    >>> angles = xg.simulate(8, temperature=0.8, n=300, seed=0).angles
    >>> audit(angles, temperature=0.8).verdict
    'consistent'
    >>> found = audit(angles, temperature=0.7)
    >>> found.diagnoses[0].fault, round(found.fit["temperature"].value, 1)
    ('temperature', 0.8)
    """
    check_test(alpha, tolerance, seed)
    alpha, tolerance = float(alpha), float(tolerance)
    given = unpacked(spins)[1] or spins
    spins, hamiltonian = prepared(as_spins(given, temperature=temperature, hamiltonian=hamiltonian))
    measuring = measuring_for([spins], [None], None, workers, progress)
    measured = measuring.survey(Measurements(spins, measuring.setup.settings, {}))
    groups = split_conditions(spins)
    slow = catalogue(direction=hamiltonian.direction_matters(spins.grid))
    series = [each for (each,) in decorrelate([measured], groups, slow)]
    checked = SampleChecks.of(spins, series, hamiltonian)

    identities, strata = Identities(hamiltonian, spins.grid), stratify(spins, series)
    entropy = _entropy(spins, hamiltonian, seed)
    summed = [
        summed_excesses(spins, each, identities, checked.rounding, (entropy, i), workers, progress)
        for i, each in enumerate(strata)
    ]
    sums, scores = zip(*summed, strict=True)
    testing = Testing(
        strata, sums, checked.counts, identities, measuring.setup, alpha, tolerance, seed
    )
    fit, ratios = _fitted(spins, hamiltonian, strata, scores, workers)

    conditions = [group.condition for group in groups]
    names = [describing.stratum_name(each, conditions) for each in strata]
    named = [(*name, ratio) for name, ratio in zip(names, ratios, strict=True)]
    failed = [outcome for outcome in testing.outcomes if outcome.p_value <= alpha]
    diagnoses = checked.diagnoses({outcome.family.name for outcome in failed})
    doubts = [each.fault for each in diagnoses]
    clues = Diagnosing(spins, identities, measuring.setup, fit, named).clues(failed)
    if not checked.counts["states"]:  # which break every identity
        diagnoses += unexplained(clearest(clues or checked.direction_clues()), diagnoses)

    worth, p_value = testing.scopes[0].worth, testing.test.p_value
    frozen = [
        name
        for (name, _), each in zip(names, strata, strict=True)
        if len(each.samples) >= ENOUGH and each.worth <= FROZEN
    ]
    verdict = decide(p_value, alpha, [round(worth)], not (frozen or doubts))
    measures = describing.measures(testing.outcomes, [name for name, _ in names], alpha)
    audited = describing.conditions(spins, conditions, series, strata, ratios)
    settings = {"hamiltonian": str(hamiltonian), "alpha": alpha, "tolerance": tolerance}
    return Audit(
        verdict=verdict,
        p_value=p_value,
        explanation=describing.explain(verdict, measures, fit, worth, frozen, doubts),
        diagnoses=tuple(diagnoses),
        fit=fit,
        couplings=hamiltonian.couplings,
        measures=measures,
        thermometers=describing.thermometers(testing.scopes[0].sums, identities),
        conditions=audited,
        checks=(*checked.checks, *describing.check_weights(audited, series)),
        source=source(spins, len(spins)),
        settings=settings | {"seed": seed, "sign_flips": testing.test.permutations},
        notes=(*checked.notes(), *describing.notes(spins, strata, audited, failed)),
    )


def _entropy(spins: Spins, hamiltonian: Hamiltonian, seed: int | None) -> int:
    """The seed of the moves that are made at random.

    Cold discrete spins are mostly the ground state. With the same random numbers, every such
    ensemble would make the same moves, and a seed's luck would be a bias in all of its audits.
    """
    entropy = int(np.random.default_rng(seed).integers(2**63))
    if hamiltonian.states is None:
        return entropy
    return entropy ^ zlib.crc32(spins.values[:, spins.grid.sites].tobytes())


def _fitted(
    spins: Spins,
    hamiltonian: Hamiltonian,
    strata: Sequence[Stratum],
    scores: Sequence[Scores],
    workers: Workers,
) -> tuple[dict[str, Estimate], list[Estimate]]:
    """The fit of all samples, and each stratum's fitted temperature over its labelled one."""

    def fit_of(parts: Sequence[Stratum], own: Sequence[Scores]) -> Fit:
        samples = np.concatenate([each.samples for each in parts])
        weights = np.concatenate([each.weights for each in parts])
        in_order = np.array_equal(samples, np.arange(len(spins)))
        chosen = (spins if in_order else spins[samples]).replace(chain=None)
        if spins.log_weights is not None:
            chosen = chosen.replace(log_weights=np.log(np.maximum(weights, 1e-300)))
        return Fit(chosen, hamiltonian, Scores.join(own), workers)

    assert spins.temperature is not None
    whole = fit_of(strata, scores)
    ratio, fit = whole.temperature_ratio(), {}
    if np.ptp(spins.temperature) <= 1e-6 * (labelled := float(spins.temperature[0])):
        fit["temperature"] = Estimate(labelled * ratio.value, labelled * ratio.error)
    fit |= {"temperature_ratio": ratio} | whole.couplings()
    if len(strata) == 1:
        return fit, [ratio]
    return fit, [
        fit_of([s], [own]).temperature_ratio() for s, own in zip(strata, scores, strict=True)
    ]
