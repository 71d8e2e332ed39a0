"""Every measurement of a comparison, for one ensemble or one frame."""

import numpy as np
from numpy.typing import ArrayLike

from xytopo.core.parallel import Workers
from xytopo.hamiltonians import HamiltonianLike
from xytopo.measures.features import Features
from xytopo.measures.measuring import opened
from xytopo.physics.conditions import split_conditions
from xytopo.statistics.weights import unweighted
from xytopo.topology.filtration import PlaquetteRule
from xytopo.validation.checks import check_ensemble
from xytopo.validation.decorrelation import decorrelate
from xytopo.validation.direction import Preference
from xytopo.validation.large import census_notes, whole_checks
from xytopo.validation.repeats import is_discrete
from xytopo.validation.results import Analysis, ConditionAnalysis
from xytopo.validation.sides import Ensemble, held, measuring_for, unpacked
from xytopo.validation.summarising import Summariser, label, source


def analyze(
    spins: Ensemble,
    temperature: float | np.ndarray | None = None,
    features: Features | None = None,
    plaquette: PlaquetteRule | None = None,
    thresholds: int | ArrayLike | None = None,
    *,
    hamiltonian: HamiltonianLike | None = None,
    diameter_samples: int | None = None,
    workers: Workers = None,
    progress: bool = False,
) -> Analysis:
    """Measure observables, correlations, the persistence image and all curves, by condition.

    All samples are used, and errors allow for autocorrelation. The arguments are those of
    `compare`.

    Examples
    --------
    >>> analyze(np.zeros((4, 4))).table[["measure", "value"]].head(2)
             measure  value
    0         energy   -2.0
    1  magnetization    1.0
    """
    spins, earlier = unpacked(spins)
    whole = opened(spins, temperature, hamiltonian)
    measuring = measuring_for(
        [whole],
        [earlier],
        features,
        workers,
        progress,
        plaquette=plaquette,
        thresholds=thresholds,
        diameter_samples=diameter_samples,
        hamiltonian=hamiltonian,
    )
    measured = measuring.survey(held(whole, earlier, measuring))
    spins = measured.spins
    groups = split_conditions(spins)
    members, series = [group.members[0] for group in groups], decorrelate([measured], groups)
    if spins.log_weights is not None:  # images and curves take samples of equal weight
        members = [each[unweighted(spins.log_weights[each])] for each in members]
    summariser = Summariser.of(
        [measured], [measuring.topology(measured, members)], [members], measuring.setup
    )
    conditions = tuple(
        ConditionAnalysis(label(group.condition), *summariser.summaries(i, group.condition, each))
        for i, (group, each) in enumerate(zip(groups, series, strict=True))
    )
    discrete = is_discrete(spins)
    (preference,) = Preference.of_sides(series, spins.planar, discrete)
    checks = check_ensemble(spins, [each for (each,) in series], "", discrete, preference)
    notes = (*census_notes([measured], [""]), *summariser.notes())
    return Analysis(
        conditions,
        whole_checks(checks, [measured], series, discrete),
        source(spins, len(measured)),
        summariser.settings(),
        notes,
    )
