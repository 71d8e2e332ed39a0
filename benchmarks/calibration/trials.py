"""Pools of samples that are measured once, and trials that run the test of `compare` on them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xytopo.comparison.catalogue import MEASURES, Table
from xytopo.comparison.columns import tested_columns
from xytopo.comparison.measuring import Selection, measure_shapes, survey
from xytopo.comparison.results import Verdict
from xytopo.comparison.screening import Series, screen
from xytopo.comparison.verdict import decide, independent_samples, start_test
from xytopo.geometry.descriptors import threshold_grid
from xytopo.physics.correlation import distance_shells
from xytopo.spins import Spins

ALPHA = 0.05


class Pool:
    """Angles without labels, and their measures. Images and curves are taken when first needed."""

    def __init__(self, angles: np.ndarray) -> None:
        self.spins = Spins(angles)
        everything = Selection(self.spins, np.arange(len(angles)))
        (self.values,) = survey([everything], distance_shells(self.spins), 1, False)
        self._shapes: Table = {}
        self._measured = np.zeros(len(angles), bool)

    def __len__(self) -> int:
        return len(self.spins)

    def draw(self, rng: np.random.Generator, *sizes: int) -> list["Draw"]:
        """Random samples, none of them twice."""
        chosen = rng.choice(len(self), sum(sizes), replace=False)
        return [Draw(self, part) for part in np.split(chosen, np.cumsum(sizes)[:-1])]

    def shapes(self, indices: np.ndarray) -> Table:
        """The tested pixels and the curves of some samples."""
        new = np.unique(indices[~self._measured[indices]])
        if len(new):
            selection = Selection(self.spins, new, paths=len(new))
            (shapes,) = measure_shapes(
                [selection], "corners", threshold_grid(None, np.pi), 1, False
            )
            for name, values in shapes.values.items():
                if name not in self._shapes:
                    self._shapes[name] = np.empty((len(self), values.shape[1]), values.dtype)
                self._shapes[name][new] = values
            self._measured[new] = True
        return {name: values[indices] for name, values in self._shapes.items()}


@dataclass(frozen=True)
class Draw:
    """Samples of a pool, in the order in which a file would hold them."""

    pool: Pool
    indices: np.ndarray

    def series(self) -> Series:
        """Their thermodynamic measures."""
        return Series({name: values[self.indices] for name, values in self.pool.values.items()})


@dataclass(frozen=True)
class Outcome:
    """A verdict, and the measures that it names."""

    verdict: Verdict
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
    return Outcome(decide(test.p_value, ALPHA, independent_samples(screened), True), named)
