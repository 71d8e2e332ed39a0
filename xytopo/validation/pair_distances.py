"""Eq. 24 for each observable, across the pair distances at each temperature (Fig. 9)."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from xytopo.statistics.columns import ROUNDING
from xytopo.statistics.scores import rmse_agreement
from xytopo.validation.results import ConditionComparison, DistanceScore


def distance_scores(conditions: Sequence[ConditionComparison]) -> Iterator[DistanceScore]:
    """Score the conditions that have target defects, which must be sorted by temperature."""
    pinned = (each for each in conditions if each.label.distance is not None)
    for temperature, alike in groupby(pinned, lambda each: each.label.temperature):
        series = list(alike)
        names = dict.fromkeys(name for each in series for name in each.observable_differences)
        for name in names:
            if name not in ("defect_error", "vortex_density"):  # the targets fix these
                having = [each for each in series if name in each.observable_differences]
                yield _score(name, temperature, having)


def _score(
    name: str, temperature: float | None, series: list[ConditionComparison]
) -> DistanceScore:
    real = np.array([each.real.observables[name].value for each in series])
    fake = np.array([each.fake.observables[name].value for each in series])
    # Exact samples in place of the generated ones would scatter as the real ones do.
    noise = np.array(
        [
            each.real.observables[name].error
            * np.sqrt(1 + each.real.n_effective / each.fake.n_effective)
            for each in series
        ]
    )
    several = len({each.label.distance for each in series}) > 1
    defined = several and np.ptp(real) > ROUNDING * np.abs(real).max()
    span = np.ptp(real) if defined else np.nan
    return DistanceScore(
        observable=name,
        temperature=temperature,
        score=rmse_agreement(real, fake) if defined else np.nan,
        exact_score=float(1 - np.sqrt(np.mean(noise**2)) / span),
        conditions=tuple(each.label.name for each in series),
        cells=tuple((1 - np.abs(fake - real) / span).tolist()),
        exact_cells=tuple((1 - np.sqrt(2 / np.pi) * noise / span).tolist()),
    )
