"""Every measurement of a comparison, for one ensemble or one frame."""

import numpy as np
from numpy.typing import ArrayLike

from xytopo.comparison.arguments import Features, checked_features
from xytopo.comparison.checks import check_ensemble
from xytopo.comparison.results import Analysis, ConditionAnalysis
from xytopo.comparison.study import Study, label, source
from xytopo.core.parallel import Workers
from xytopo.io.arrays import SpinsLike, as_spins
from xytopo.physics.conditions import split_conditions
from xytopo.topology.filtration import PlaquetteRule


def analyze(
    spins: SpinsLike,
    temperature: float | np.ndarray | None = None,
    features: Features | None = None,
    plaquette: PlaquetteRule = "corners",
    thresholds: int | ArrayLike | None = None,
    *,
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
    features = checked_features(features)
    spins = as_spins(spins, temperature=temperature)
    groups = split_conditions(spins)
    study = Study(
        (spins,), groups, features, plaquette, thresholds, diameter_samples, workers, progress
    )
    summaries = [study.summaries(*each)[0] for each in enumerate(study.shapes(thinned=False))]
    conditions = tuple(
        ConditionAnalysis(label(group.condition), study.rescaled(summary))
        for group, summary in zip(groups, summaries, strict=True)
    )
    checks = check_ensemble(spins, [each for (each,) in study.screened], "", study.discrete)
    return Analysis(conditions, tuple(checks), source(spins), study.settings(), tuple(study.notes))
