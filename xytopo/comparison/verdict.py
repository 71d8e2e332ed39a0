"""The test as `compare` and the calibration run it, and the verdict that it gives."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from xytopo.comparison.catalogue import Measure
from xytopo.comparison.permutation import PermutationTest
from xytopo.comparison.results import Verdict
from xytopo.comparison.screening import Screened

#: With fewer independent samples than this on a side, finding nothing means little.
ENOUGH = 20
#: A condition is frozen if enough samples of a side are thinned to no more than this.
FROZEN = 3


def start_test(
    measures: Mapping[str, Measure], alpha: float, tolerance: float, seed: int | None
) -> PermutationTest:
    """A test with enough permutations to resolve ``alpha``."""
    weights = {name: measure.weight for name, measure in measures.items()}
    permutations = max(1000, math.ceil(5 / alpha)) - 1
    return PermutationTest(weights, tolerance, permutations, np.random.default_rng(seed))


def independent_samples(conditions: Sequence[tuple[Screened, ...]]) -> list[int]:
    """Their number on each side, over all conditions."""
    return [sum(len(sides[side].kept) for sides in conditions) for side in (0, 1)]


def frozen_conditions(conditions: Sequence[tuple[Screened, ...]]) -> list[int]:
    """The conditions in which a chain hardly moved, which the others must not vouch for."""
    return [
        index
        for index, sides in enumerate(conditions)
        if any(len(side) >= ENOUGH and len(side.kept) <= FROZEN for side in sides)
    ]


def decide(p_value: float, alpha: float, independent: Sequence[int], complete: bool) -> Verdict:
    """The verdict. ``complete`` says that no condition is unmatched or frozen."""
    if p_value <= alpha:
        return "different"
    return "consistent" if complete and min(independent) >= ENOUGH else "inconclusive"
