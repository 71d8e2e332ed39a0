"""What is known of one ensemble: the parts that comparisons and analyses are made of."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from xytopo.core.estimate import Estimate
from xytopo.core.spins import Spins
from xytopo.physics.densities import Densities


@dataclass(frozen=True, eq=False, repr=False)
class Band:
    """The mean of a function over the samples. All four arrays have one length.

    ``x`` holds thresholds in radians or distances in sites, ``error`` is the standard error of
    the mean, and ``spread`` the standard deviation of single samples (both NaN for one sample).
    """

    x: np.ndarray
    mean: np.ndarray
    error: np.ndarray
    spread: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class Histogram:
    """``density`` (k,) between ``edges`` (k + 1,). The two sides of a condition share edges."""

    edges: np.ndarray
    density: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class MeanImage:
    """The mean H1 persistence image: ``values[birth, lifetime]``, both axes from 0 radians."""

    values: np.ndarray
    pixel: float


@dataclass(frozen=True, eq=False)
class Summary:
    """One ensemble under one condition.

    Attributes
    ----------
    n : int
        Samples given. Observables, the correlation function and histograms use all of them.
    n_effective : float
        How many independent samples they are worth, for the slowest measure.
    n_independent : int
        Samples kept after thinning. In a comparison, all else uses only these.
    observables : mapping of str to Estimate
        Those of `xytopo.observables` that have a meaning here.
    correlation : Band
        Eq. 8 against distance.
    curves : mapping of str to Band
        By the names of `xytopo.descriptors`. Diameter and radius may be absent.
    image : MeanImage
    histograms : mapping of str to Histogram
        Energy, magnetization, and the user's scalar features.
    examples : Spins
        Up to three samples, evenly spaced, with their labels.
    densities : Densities or None
        What ``log_q`` tells. None without it, and for the real side.
    reweighted : mapping of str to Estimate
        The observables with the weights that ``log_q`` gives; empty without densities.
    """

    n: int
    n_effective: float
    n_independent: int
    observables: Mapping[str, Estimate] = field(repr=False)
    correlation: Band = field(repr=False)
    curves: Mapping[str, Band] = field(repr=False)
    image: MeanImage = field(repr=False)
    histograms: Mapping[str, Histogram] = field(repr=False)
    examples: Spins = field(repr=False)
    densities: Densities | None = field(default=None, repr=False)
    reweighted: Mapping[str, Estimate] = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class Label:
    """A condition: its unique ``name``, and whichever of its labels are known.

    ``distance`` is the pair distance of the target defects, 0 for a vortex-free target.
    """

    name: str
    temperature: float | None = None
    distance: float | None = None
    defect_count: int | None = None


@dataclass(frozen=True)
class Check:
    """A look for one fault that generators are known to have.

    Attributes
    ----------
    name : "repeats", "copies", "outliers", "lengths", "defects" or "global_angle"
    side : "real", "generated", or "" in an analysis
    passed : bool
    value : float
        The share of samples at fault; for "global_angle" the length of the mean direction.
    text : str
        A sentence that says what was found.
    samples : tuple of int
        The indices of the samples at fault, if it failed.
    """

    name: str
    side: str
    passed: bool
    value: float
    text: str
    samples: tuple[int, ...] = field(default=(), repr=False)


@dataclass(frozen=True)
class Source:
    """An input: its file ``name`` ("" for an array), and how it was read.

    ``description`` is like "1000 samples of 16×16, polar, torus"; ``reading`` holds sentences.
    """

    name: str
    n: int
    description: str
    reading: tuple[str, ...]
    provenance: Mapping[str, Any]
