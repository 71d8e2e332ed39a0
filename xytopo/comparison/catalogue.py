"""The measures that are tested: their names, titles and shares of alpha, and their axes."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from xytopo.geometry.curves import CAPTIONS

#: Values by name, with a row for each sample.
Table = dict[str, np.ndarray]

#: A curve is tested in at most this many ranges, which are narrowest at its start.
BINS = 40
#: The image is tested on this many pixels a side.
PIXELS = 16
#: Measures of order 1 that vary less than this vary by rounding alone.
ROUNDING = 1e-6


@dataclass(frozen=True)
class Measure:
    """A family of tested columns. ``kind`` is as in `Difference`."""

    title: str
    kind: str
    weight: float = 1


# The energy responds to nearly every fault, and so it gets the largest share.
MEASURES = {
    "energy": Measure("Energy", "scalar", 5),
    "energy_variance": Measure("Variance of the energy", "distribution", 2),
    "energy_distribution": Measure("Distribution of the energy", "distribution", 0.5),
    "magnetization": Measure("Magnetization", "scalar", 2),
    "magnetization_variance": Measure("Variance of the magnetization", "distribution"),
    "magnetization_distribution": Measure("Distribution of the magnetization", "distribution", 0.5),
    "helicity": Measure("Helicity modulus", "scalar"),
    "current_squared": Measure("Squared spin current", "scalar"),
    "vortex_density": Measure("Vortex density", "scalar"),
    "skyrmion_number": Measure("Skyrmion number", "scalar"),
    "skyrmion_number_variance": Measure("Variance of the skyrmion number", "distribution"),
    "defect_error": Measure("Defect error", "scalar"),
    "repeats": Measure("Share of repeated samples", "distribution"),
    "correlation": Measure("Correlation function", "correlation"),
    "image": Measure("Persistence image", "image"),
} | {name: Measure(caption.label, "curve") for name, caption in CAPTIONS.items()}

#: Names that a feature of the user's cannot take.
BUILT_IN = {*MEASURES, "global_angle", "bond_stiffness", "binder", "specific_heat"}
BUILT_IN |= {"susceptibility", "connected_susceptibility"}


def with_features(names: Iterable[str]) -> dict[str, Measure]:
    """The built-in measures and the user's."""
    measures = dict(MEASURES)
    for name in names:
        measures[name] = Measure(name, "feature")
        measures[f"{name}_variance"] = Measure(f"Variance of {name}", "distribution")
    return measures


def bin_starts(length: int) -> np.ndarray:
    """Where each range of an axis begins. Cold ensembles live at the lowest thresholds."""
    if length <= BINS:
        return np.arange(length)
    return np.unique((length * np.linspace(0, 1, BINS, endpoint=False) ** 1.5).astype(int))


def binned(values: np.ndarray) -> np.ndarray:
    """(n,) or (n, k) values as (n, ranges) means."""
    values = values.reshape(len(values), -1)
    starts = bin_starts(values.shape[1])
    sums = np.add.reduceat(values, starts, axis=1, dtype=np.result_type(values, np.float32))
    sums /= np.diff(starts, append=values.shape[1])
    return sums


def bin_bounds(axis: np.ndarray) -> np.ndarray:
    """(ranges, 2): the first and last place of each range."""
    starts = bin_starts(len(axis))
    return np.column_stack([axis[starts], axis[np.append(starts[1:], len(axis)) - 1]])


def tested_pixels() -> np.ndarray:
    """(pixels, 2) birth and lifetime indices. No bar dies after the largest possible distance."""
    return np.argwhere(np.add.outer(np.arange(PIXELS), np.arange(PIXELS)) <= PIXELS)


def steady(values: np.ndarray) -> np.ndarray:
    """The values, with columns that vary by rounding alone made constant."""
    return np.where(np.ptp(values, axis=0) < ROUNDING, values[0], values)
