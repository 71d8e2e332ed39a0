"""The measurements that `compare` and `analyze` share."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from xytopo.comparison.arguments import Features, check_count, evaluate
from xytopo.comparison.budget import check_curves, merge_far_shells, path_samples
from xytopo.comparison.catalogue import BUILT_IN, ROUNDING
from xytopo.comparison.differences import mean_and_spread
from xytopo.comparison.measuring import SIGMA, Selection, Shapes, measure_shapes, survey
from xytopo.comparison.repeats import is_discrete
from xytopo.comparison.screening import Series, screen
from xytopo.comparison.summaries import Band, Histogram, Label, Source, Summary
from xytopo.core.estimate import Estimate
from xytopo.core.parallel import Workers
from xytopo.core.spins import Spins
from xytopo.geometry.descriptors import threshold_grid
from xytopo.physics.conditions import Condition, Group
from xytopo.physics.correlation import distance_shells
from xytopo.physics.observables import estimates
from xytopo.statistics.autocorrelation import standard_error
from xytopo.topology.filtration import PlaquetteRule, filter_chunk

_EXAMPLES = 3


class Study:
    """Ensembles on one lattice, surveyed and screened under the conditions that all of them have.

    Attributes
    ----------
    screened : list of tuples of Screened
        Indexed ``[condition][ensemble]``.
    """

    def __init__(
        self,
        ensembles: tuple[Spins, ...],
        groups: Sequence[Group],
        features: Features,
        plaquette: PlaquetteRule,
        thresholds: int | ArrayLike | None,
        diameter_samples: int | None,
        workers: Workers,
        progress: bool,
    ) -> None:
        lattice = ensembles[0]
        check_count("diameter_samples", diameter_samples)
        filter_chunk(lattice[:0], plaquette)  # refuses an unknown rule before the work starts
        grid = threshold_grid(thresholds, lattice.max_distance)
        self.thresholds = np.unique(np.nan_to_num(grid, posinf=lattice.max_distance, neginf=0))
        largest = max((sum(map(len, group.members)) for group in groups), default=0)
        check_curves(len(self.thresholds), largest)
        self.ensembles, self.groups, self.plaquette = ensembles, groups, plaquette
        self.diameter_samples, self.workers, self.progress = diameter_samples, workers, progress
        self.discrete = all(map(is_discrete, ensembles))
        self.shells, self.notes = merge_far_shells(distance_shells(lattice))
        self.screened = screen(self._survey(features)) if groups else []
        self.longest = 0.0
        self.pixel: float | None = None

    def shapes(self, thinned: bool) -> Iterator[tuple[Shapes, ...]]:
        """Measure images and curves, one condition after the other."""
        chosen = [
            (spins, members[series.kept] if thinned else members)
            for group, sides in zip(self.groups, self.screened, strict=True)
            for spins, members, series in zip(self.ensembles, group.members, sides, strict=True)
        ]
        if not chosen:
            return
        sizes, lattice = [len(indices) for _, indices in chosen], self.ensembles[0].lattice
        paths, notes = path_samples(self.diameter_samples, sizes, lattice, len(self.thresholds))
        self.diameter_samples, self.notes = paths, self.notes + notes
        selections = [Selection(spins, indices, paths) for spins, indices in chosen]
        stream = measure_shapes(
            selections, self.plaquette, self.thresholds, self.workers, self.progress
        )
        while shapes := tuple(islice(stream, len(self.ensembles))):
            self.longest = max(self.longest, *(each.longest for each in shapes))
            self.pixel = shapes[0].image.pixel
            yield shapes

    def summaries(self, index: int, shapes: tuple[Shapes, ...]) -> tuple[Summary, ...]:
        """Each ensemble under one condition. The images still need `rescaled`."""
        group, sides = self.groups[index], self.screened[index]
        scalars = [name for name, values in sides[0].values.items() if values.ndim == 1]
        own = [name for name in scalars if name not in BUILT_IN]
        edges = {
            name: _edges([side.values[name] for side in sides], name in own)
            for name in ("energy", "magnetization", *own)
        }
        summaries = []
        for spins, members, series, shape in zip(
            self.ensembles, group.members, sides, shapes, strict=True
        ):
            values, worth = series.values, series.n_effective
            observables = estimates(values, group.condition, spins.n_sites, series.chain)
            for name in own:
                error = standard_error(values[name], series.chain)
                observables[name] = Estimate(float(values[name].mean()), float(error))
            curves = {name: curve for name, curve in shape.values.items() if name != "image"}
            examples = np.linspace(0, len(members) - 1, min(_EXAMPLES, len(members))).astype(int)
            summary = Summary(
                n=len(series),
                n_effective=worth,
                n_independent=len(series.kept),
                observables=observables,
                correlation=_band(self.shells.distances, values["correlation"], worth),
                curves={name: _band(self.thresholds, v, worth) for name, v in curves.items()},
                image=shape.image,
                histograms={name: _histogram(values[name], edges[name]) for name in edges},
                examples=spins[members[examples]],
            )
            summaries.append(summary)
        return tuple(summaries)

    @property
    def image_factor(self) -> float:
        """What makes the longest lifetime of all samples τ_ref, once all have been measured."""
        return self.ensembles[0].max_distance / self.longest if self.longest else 1.0

    def rescaled(self, summary: Summary) -> Summary:
        """With the image weighted by the paper's τ_ref."""
        image = replace(summary.image, values=summary.image.values * self.image_factor)
        return replace(summary, image=image)

    def settings(self) -> dict[str, Any]:
        """How images and curves were measured."""
        return {
            "plaquette": self.plaquette,
            "thresholds": len(self.thresholds),
            "diameter_samples": self.diameter_samples,
            "sigma": SIGMA,
            "pixel": self.pixel,
            "tau_ref": self.longest,
        }

    def _survey(self, features: Features) -> list[list[Series]]:
        ensembles = list(zip(self.ensembles, evaluate(features, self.ensembles), strict=True))
        selections = [
            Selection(spins, members)
            for group in self.groups
            for spins, members in zip(self.ensembles, group.members, strict=True)
        ]
        tables = iter(list(survey(selections, self.shells, self.workers, self.progress)))
        return [
            [
                Series(
                    next(tables) | {name: values[members] for name, values in own.items()},
                    None if spins.chain is None else spins.chain[members],
                )
                for (spins, own), members in zip(ensembles, group.members, strict=True)
            ]
            for group in self.groups
        ]


def label(condition: Condition) -> Label:
    """A condition as results name it."""
    return Label(condition.label, condition.temperature, condition.distance, condition.n_defects)


def source(spins: Spins) -> Source:
    """An ensemble as results name it."""
    n, (height, width) = len(spins), spins.lattice
    description = f"{n:,} sample{'s' * (n > 1)} of {height}×{width}, {spins.kind}"
    return Source(spins.source, n, description, spins.reading, spins.provenance)


def _band(x: np.ndarray, values: np.ndarray, n_effective: float) -> Band:
    mean, spread = mean_and_spread(values)
    return Band(x, mean, spread / np.sqrt(min(len(values), n_effective)), spread)


def _edges(sides: list[np.ndarray], any_scale: bool) -> np.ndarray:
    low, high = min(map(np.min, sides)), max(map(np.max, sides))
    if high - low <= (1e-12 * abs(high) if any_scale else ROUNDING):
        margin = 0.05 * (abs(high) if any_scale and high else 1)
        return np.linspace(low - margin, high + margin, 6)
    return np.linspace(low, high, 1 + int(np.clip(np.sqrt(min(map(len, sides))), 5, 40)))


def _histogram(values: np.ndarray, edges: np.ndarray) -> Histogram:
    return Histogram(edges, np.histogram(values, edges, density=True)[0])
