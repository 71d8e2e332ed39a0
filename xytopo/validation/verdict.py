"""The settings of the test, and the verdict that it gives."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from xytopo.core.errors import InputError
from xytopo.measures.measure import Measure
from xytopo.measures.settings import check_count
from xytopo.statistics.permutation import PermutationTest
from xytopo.validation.decorrelation import Series
from xytopo.validation.results import Verdict

#: With fewer independent samples than this on a side, finding nothing means little.
ENOUGH = 20
#: A condition is frozen if enough samples of a side are thinned to no more than this.
FROZEN = 3
#: The permutations, and so the time, grow as 1/alpha.
SMALLEST_ALPHA = 1e-4
#: The kinds of measure in which errors that vary with the label are looked for.
_TRENDING = ("scalar", "profile", "map", "feature")


def check_test(alpha: Any, tolerance: Any, seed: Any) -> None:
    """Refuse settings with which no test can run."""
    if not isinstance(alpha, Real) or not SMALLEST_ALPHA <= float(alpha) < 1:
        raise InputError(f"alpha must be from {SMALLEST_ALPHA:g} to under 1, not {alpha!r}")
    if not isinstance(tolerance, Real) or not 0 <= float(tolerance) < np.inf:
        raise InputError(f"tolerance must be 0 or more standard deviations, not {tolerance!r}")
    check_count("seed", seed)


def start_test(
    measures: Mapping[str, Measure], alpha: float, tolerance: float, seed: int | None
) -> PermutationTest:
    """A test with enough permutations to resolve ``alpha``."""
    weights = {name: measure.weight for name, measure in measures.items()}
    permutations = max(1000, math.ceil(5 / alpha)) - 1
    trending = {name for name, each in measures.items() if each.axis.kind in _TRENDING}
    return PermutationTest(weights, tolerance, permutations, np.random.default_rng(seed), trending)


def independent_samples(conditions: Sequence[Sequence[Series]]) -> list[int]:
    """Their number on each side, over all conditions."""
    return [sum(len(sides[side].kept) for sides in conditions) for side in (0, 1)]


def frozen_conditions(conditions: Sequence[Sequence[Series]]) -> list[int]:
    """The conditions in which a chain hardly moved, which the others must not vouch for."""
    return [
        index
        for index, sides in enumerate(conditions)
        if any(len(side) >= ENOUGH and len(side.kept) <= FROZEN for side in sides)
    ]


def decide(p_value: float, alpha: float, independent: Sequence[int], complete: bool) -> Verdict:
    """The verdict. ``complete`` says that nothing else speaks against the samples."""
    if p_value <= alpha:
        return "different"
    return "consistent" if complete and min(independent) >= ENOUGH else "inconclusive"
