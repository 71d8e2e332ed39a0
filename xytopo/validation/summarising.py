"""From the measurements of one condition's samples to the `Summary` of each side."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from xytopo.core.estimate import Estimate
from xytopo.core.spins import Spins
from xytopo.measures import axes
from xytopo.measures.catalogue import SIGMA, catalogue
from xytopo.measures.chunk import EXACT_DISTANCES, Setup
from xytopo.measures.measure import Stage
from xytopo.measures.measurements import Measurements
from xytopo.physics.conditions import Condition
from xytopo.physics.observables import estimates
from xytopo.statistics.columns import ROUNDING, mean_and_spread
from xytopo.statistics.weights import relative_weights, weighted_mean
from xytopo.topology.images import FINEST_DEFAULT_PIXEL, mean_image
from xytopo.validation.decorrelation import Series
from xytopo.validation.densities import from_densities
from xytopo.validation.large import whole_summary
from xytopo.validation.summaries import Band, Histogram, Label, MeanImage, Source, Summary

_EXAMPLES = 3


@dataclass(frozen=True, eq=False)
class Summariser:
    """Summarises ensembles whose topology has been measured for the ``chosen`` samples.

    ``chosen`` is indexed ``[ensemble][condition]``. Images and curves are those of the ``tested``
    ensembles, which may have been made alike.
    """

    sides: Sequence[Measurements]
    tested: Sequence[Measurements]
    chosen: Sequence[Sequence[np.ndarray]]
    setup: Setup
    tau_ref: float

    @classmethod
    def of(
        cls,
        sides: Sequence[Measurements],
        tested: Sequence[Measurements],
        chosen: Sequence[Sequence[np.ndarray]],
        setup: Setup,
    ) -> "Summariser":
        """With the longest lifetime of all these samples as τ_ref, as in the paper."""
        longest = 0.0
        for side, conditions in zip(tested, chosen, strict=True):
            for samples in conditions:
                loops = side.parts[Stage.TOPOLOGY].rows(samples, "loop_bars")["loop_bars"]
                longest = max(longest, np.max(loops[..., 1] - loops[..., 0]))
        return cls(sides, tested, chosen, setup, float(longest))

    @property
    def image_factor(self) -> float:
        """What brings an image from the largest possible distance as τ_ref to `tau_ref`."""
        return self.setup.max_distance / self.tau_ref if self.tau_ref else 1.0

    def summaries(
        self, index: int, condition: Condition, series: Sequence[Series]
    ) -> Iterator[Summary]:
        """Each ensemble under one condition."""
        measures = catalogue(self.setup.settings.features)
        own = [name for name in self.setup.settings.features if series[0].values[name].ndim == 1]
        edges = {
            name: _edges([each.values[name] for each in series], name in own)
            for name in ("energy", "magnetization", *own)
        }
        real = (self.sides[0].spins, series[0]) if len(series) > 1 else None
        judged = from_densities(condition, self.sides[-1].spins, series[-1], real)
        for side, tested, chosen, each in zip(
            self.sides, self.tested, self.chosen, series, strict=True
        ):
            values, worth, members = each.values, each.n_effective, each.members
            weights = None if each.log_weights is None else relative_weights(each.log_weights)
            observables = estimates(values, condition, side.spins.n_sites, each.chain, weights)
            for name in own:
                mean, error = weighted_mean(values[name], weights, each.chain)
                observables[name] = Estimate(float(mean), float(error))
            topology = tested.rows(chosen[index], Stage.TOPOLOGY, Stage.DIAMETERS)
            examples = np.linspace(0, len(members) - 1, min(_EXAMPLES, len(members))).astype(int)
            densities, reweighted = judged if each is series[-1] else (None, {})
            summary = Summary(
                n=len(each),
                n_effective=worth,
                n_independent=len(each.kept),
                observables=observables,
                correlation=_band(
                    self.setup.shells.distances, values["correlation"], worth, weights
                ),
                curves={
                    name: _band(self.setup.thresholds, topology[name], worth)
                    for name, measure in measures.items()
                    if measure.axis is axes.THRESHOLDS and name in topology
                },
                image=self._image(topology["loop_bars"]),
                histograms={name: _histogram(values[name], edges[name], weights) for name in edges},
                examples=side.spins[members[examples]],
                densities=densities,
                reweighted=reweighted,
            )
            yield whole_summary(summary, side, each, condition)

    def settings(self) -> dict[str, Any]:
        """How the energy, the images and the curves were measured."""
        return {
            "hamiltonian": str(self.setup.settings.hamiltonian),
            "plaquette": self.setup.settings.plaquette,
            "thresholds": len(self.setup.thresholds),
            "diameter_samples": max((used for used, _ in self._counts(Stage.DIAMETERS)), default=0),
            "sigma": SIGMA,
            "pixel": self._pixel,
            "tau_ref": self.tau_ref,
        }

    def notes(self) -> Iterator[str]:
        """A sentence on everything that was averaged, subsampled or left out."""
        if len(distances := self.setup.shells.distances) > EXACT_DISTANCES:
            yield (
                f"Beyond a distance of {distances[EXACT_DISTANCES]:.0f}, the correlation function "
                "is averaged over rings one site wide."
            )
        short = [used for used, wanted in self._counts(Stage.DIAMETERS) if used < wanted]
        if short:
            extent = (
                f"use at most {max(short):,} evenly spaced sample{'s' * (max(short) > 1)} of each "
                "ensemble and condition"
            )
            reason = "as diameter_samples asks"
            if self.setup.settings.diameter_samples is None:
                reason = "to save time; diameter_samples (--diameter-samples) sets their number"
            yield f"Diameter and radius {extent if max(short) else 'are left out'}, {reason}."

    @property
    def _pixel(self) -> float:
        return max(1 / max(self.sides[0].spins.lattice), FINEST_DEFAULT_PIXEL)

    def _counts(self, stage: Stage) -> list[tuple[int, int]]:
        """For each ensemble and condition, the samples that a stage measured and all chosen."""
        return [
            (int(side.parts[stage].has(samples).sum()), len(samples))
            for side, conditions in zip(self.tested, self.chosen, strict=True)
            for samples in conditions
        ]

    def _image(self, loops: np.ndarray) -> MeanImage:
        limit, pixel = self.setup.max_distance, self._pixel
        bars = loops[loops[..., 1] > 0]
        total = mean_image(bars, 1, SIGMA, pixel, self.tau_ref or limit, workers=1).values[0]
        size = math.ceil(limit / pixel)  # plain bars get a grid up to π, directors too
        return MeanImage(total[:size, :size] / len(loops), pixel)


def label(condition: Condition) -> Label:
    """A condition as results name it."""
    return Label(condition.label, condition.temperature, condition.distance, condition.n_defects)


def source(spins: Spins, n: int) -> Source:
    """An ensemble of ``n`` samples, of which these are some or all, as results name it."""
    height, width = spins.lattice
    description = f"{n:,} sample{'s' * (n > 1)} of {height}×{width}, {spins.kind}"
    return Source(spins.source, n, description, spins.reading, spins.provenance)


def _band(
    x: np.ndarray, values: np.ndarray, n_effective: float, weights: np.ndarray | None = None
) -> Band:
    mean, spread = mean_and_spread(values)
    if weights is not None:
        mean = weights @ values / len(values)
        spread = np.sqrt(weights @ (values - mean) ** 2 / len(values))
    return Band(x, mean, spread / np.sqrt(min(len(values), n_effective)), spread)


def _edges(sides: list[np.ndarray], any_scale: bool) -> np.ndarray:
    low, high = min(map(np.min, sides)), max(map(np.max, sides))
    if high - low <= (1e-12 * abs(high) if any_scale else ROUNDING):
        margin = 0.05 * (abs(high) if any_scale and high else 1)
        return np.linspace(low - margin, high + margin, 6)
    return np.linspace(low, high, 1 + int(np.clip(np.sqrt(min(map(len, sides))), 5, 40)))


def _histogram(values: np.ndarray, edges: np.ndarray, weights: np.ndarray | None) -> Histogram:
    return Histogram(edges, np.histogram(values, edges, density=True, weights=weights)[0])
