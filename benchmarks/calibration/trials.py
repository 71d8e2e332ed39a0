"""Trials: the test of `compare`, run on draws from pools."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.calibration.pools import Draw
from xytopo.comparison.catalogue import MEASURES
from xytopo.comparison.columns import tested_columns
from xytopo.comparison.results import Verdict
from xytopo.comparison.screening import screen
from xytopo.comparison.verdict import decide, frozen_conditions, independent_samples, start_test

ALPHA = 0.05
TRIALS = 200

#: A name, and for each condition a real and a generated draw.
Case = tuple[str, Sequence[Sequence[Draw]]]
Row = dict[str, object]


@dataclass(frozen=True)
class Outcome:
    """A verdict, its p-value, and the measures that it names."""

    verdict: Verdict
    p_value: float
    named: frozenset[str]


def trial(conditions: Sequence[Sequence[Draw]], seed: int) -> Outcome:
    """Test the real against the generated draw of each condition."""
    screened = screen([[side.series() for side in sides] for sides in conditions])
    test = start_test(MEASURES, ALPHA, 0.0, seed)
    for draws, sides in zip(conditions, screened, strict=True):
        shapes = tuple(
            draw.pool.shapes(draw.indices[side.kept])
            for draw, side in zip(draws, sides, strict=True)
        )
        test.add(*tested_columns(sides, shapes, discrete=False, variances=True))
    test.finish()
    named = frozenset(
        name
        for measures in (*test.evidence, test.common)
        for name, evidence in measures.items()
        if test.adjusted(evidence).min() <= ALPHA
    )
    complete = not frozen_conditions(screened)
    verdict = decide(test.p_value, ALPHA, independent_samples(screened), complete)
    return Outcome(verdict, test.p_value, named)


def repeat(
    cases: Callable[[np.random.Generator], Iterator[Case]], trials: int = TRIALS
) -> dict[str, list[Outcome]]:
    """The outcomes of each case, drawn anew for every trial."""
    outcomes = defaultdict(list)
    for seed in range(trials):
        for name, conditions in cases(np.random.default_rng([0, seed])):
            outcomes[name].append(trial(conditions, seed))
    return outcomes


def share(events: Iterable[bool]) -> str:
    """Such as ``"4.5%"``."""
    return f"{np.mean(list(events)):.1%}"
