"""How a measure's values become tested columns, and what each column stands for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from xytopo.measures.chunk import Setup
from xytopo.statistics.columns import (
    ROUNDING,
    below_quantiles,
    bin_bounds,
    binned,
    steady,
    variance_terms,
)
from xytopo.statistics.outliers import runs

#: Ranges of an axis, or boxes in the image.
Regions = tuple[tuple[float, ...], ...]

#: Below this angle, in radians, edges and bars show how the spins were rounded for storage.
STORAGE = 1e-3
#: The image is tested on this many pixels a side.
PIXELS = 16
#: (pixels, 2) birth and lifetime indices. No bar dies after the largest possible distance.
TESTED_PIXELS = np.argwhere(np.add.outer(np.arange(PIXELS), np.arange(PIXELS)) <= PIXELS)
#: A distribution is compared at these quantiles of both sides together.
QUANTILES = np.array([0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99])
#: Separate ranges of one curve that are spelt out.
_NAMED_RANGES = 3


@dataclass(frozen=True)
class Axis:
    """Columns that are tested as they are.

    Attributes
    ----------
    kind : str
        As in `Difference`.
    sentence : str
        How a difference is told, from the fields of `Difference`, if not in the usual way.
    """

    kind: str = "scalar"
    sentence: str = ""

    #: Whether rare patterns, pooled into one condition, can be tested so.
    suits_pools = True
    #: Whether the columns of a mean over samples are the mean of their columns.
    linear = True
    #: What stands before a place in a sentence.
    preposition = "at"

    def columns(self, sides: Sequence[np.ndarray], setup: Setup) -> list[np.ndarray]:
        """(samples, k) for each side, or nothing if there are too few samples."""
        return [values.reshape(len(values), -1) for values in sides]

    def scored(self, values: np.ndarray, columns: np.ndarray) -> np.ndarray | None:
        """What the agreement score is taken of. Only a property of single samples has one."""
        return None if self.kind == "distribution" else columns

    def places(self, chosen: np.ndarray, setup: Setup) -> tuple[Regions, str]:
        """Some of the columns, as regions and in words."""
        if len(chosen) == 1:
            return (), ""
        return _ranges(chosen, np.indices((len(chosen), 2))[0], "column")


class Scalar(Axis):
    """A number of order 1, which is constant if it varies by rounding alone."""

    def columns(self, sides: Sequence[np.ndarray], setup: Setup) -> list[np.ndarray]:
        return np.split(steady(binned(np.concatenate(sides))), [len(sides[0])])


SCALAR = Scalar()


@dataclass(frozen=True)
class Variance(Axis):
    """The variance of what has the axis ``of``."""

    kind: str = "distribution"
    of: Axis = SCALAR
    suits_pools = linear = False

    def columns(self, sides: Sequence[np.ndarray], setup: Setup) -> list[np.ndarray]:
        fewest = min(map(len, sides))
        if fewest < 2 or sides[0].ndim > 1:
            return []
        return [variance_terms(side, fewest) for side in self.of.columns(sides, setup)]


class Quantiles(Scalar):
    """The shares of samples below `QUANTILES`."""

    linear = False

    def columns(self, sides: Sequence[np.ndarray], setup: Setup) -> list[np.ndarray]:
        pooled = np.concatenate(super().columns(sides, setup))
        return np.split(below_quantiles(pooled, QUANTILES, ROUNDING), [len(sides[0])])

    def places(self, chosen: np.ndarray, setup: Setup) -> tuple[Regions, str]:
        return (), "the " + ", ".join(f"{q:.0%}" for q in QUANTILES[chosen]) + " quantile"


class Distances(Scalar):
    """A function of the distance between two sites, in ranges."""

    def places(self, chosen: np.ndarray, setup: Setup) -> tuple[Regions, str]:
        if len(chosen) == 1:
            return (), ""
        return _ranges(chosen, bin_bounds(setup.shells.distances), "distance")


@dataclass(frozen=True)
class Named(Scalar):
    """A few columns, whose ``names`` follow from the setup."""

    kind: str = "profile"
    names: Callable[[Setup], Sequence[str]] = lambda setup: ()
    preposition = "for"

    def places(self, chosen: np.ndarray, setup: Setup) -> tuple[Regions, str]:
        names = self.names(setup)
        return (), "; ".join(
            dict.fromkeys(names[column] for column in np.flatnonzero(chosen).tolist())
        )


class PerDefect(Named):
    """Means over defects, from each sample's number of them and its sums over them."""

    def columns(self, sides: Sequence[np.ndarray], setup: Setup) -> list[np.ndarray]:
        pooled = np.concatenate(sides)
        counts, sums = pooled[:, :1], pooled[:, 1:]
        usual = counts.mean() or 1
        mean = sums.mean(axis=0) / usual
        # To first order, these have the mean and the error of a side's ratio of sums.
        return np.split(steady(mean + (sums - counts * mean) / usual), [len(sides[0])])


class Unexplained(Named):
    """What a line through the origin leaves of the second half of the columns, given the first."""

    linear = False

    def columns(self, sides: Sequence[np.ndarray], setup: Setup) -> list[np.ndarray]:
        given, values = np.hsplit(np.concatenate(sides, dtype=float), 2)
        slopes = np.sum(given * values, axis=0) / np.maximum(np.sum(given**2, axis=0), ROUNDING)
        return np.split(steady(values - slopes * given), [len(sides[0])])


class Thresholds(Axis):
    """A curve over the threshold, in ranges."""

    def columns(self, sides: Sequence[np.ndarray], setup: Setup) -> list[np.ndarray]:
        return [binned(values * (setup.thresholds >= STORAGE)) for values in sides]

    def scored(self, values: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return values

    def places(self, chosen: np.ndarray, setup: Setup) -> tuple[Regions, str]:
        return _ranges(chosen, bin_bounds(setup.thresholds), "Θ =", " rad")


class Pixels(Axis):
    """The `TESTED_PIXELS` of a persistence image."""

    def places(self, chosen: np.ndarray, setup: Setup) -> tuple[Regions, str]:
        corners = TESTED_PIXELS[chosen].repeat(2, axis=1) + np.array([0, 1, 0, 1])
        boxes = setup.max_distance / PIXELS * corners
        births, lifetimes = (_span(side.min(), side.max()) for side in np.hsplit(boxes, 2))
        return _plain(boxes), f"births {births} and lifetimes {lifetimes} rad"


VARIANCE = Variance()
DISTRIBUTION = Quantiles(
    "distribution", "{fake:.1%} of generated and {real:.1%} of real samples are below {at}."
)
DISTANCES = Distances("correlation")
THRESHOLDS = Thresholds("curve")
IMAGE = Pixels("image")


def share_that(predicate: str) -> Axis:
    """The axis of a yes or no for each sample."""
    return Axis("distribution", f"{{fake:.1%}} of generated and {{real:.1%}} of real {predicate}.")


def _ranges(
    chosen: np.ndarray, bounds: np.ndarray, noun: str, unit: str = ""
) -> tuple[Regions, str]:
    """Runs of chosen columns, each of which reaches between its two ``bounds``."""
    starts, stops = runs(chosen).T
    ranges = np.column_stack([bounds[starts, 0], bounds[stops - 1, 1]])
    spans = [_span(*each) for each in ranges]
    if len(spans) > _NAMED_RANGES:
        spans = [_span(ranges[0, 0], ranges[-1, 1])]
        unit += f" (in {len(ranges)} ranges)"
    return _plain(ranges), f"{noun} {', '.join(spans)}{unit}"


def _span(low: float, high: float) -> str:
    return "–".join(dict.fromkeys(f"{round(end, 2):g}" for end in (low, high)))


def _plain(regions: np.ndarray) -> Regions:
    return tuple(map(tuple, regions.tolist()))
