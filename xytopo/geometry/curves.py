"""Curves over the threshold, and their names."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Caption:
    """How a curve is named to a reader. ``unit`` is empty for a pure number."""

    label: str
    unit: str = ""

    def __str__(self) -> str:
        return f"{self.label} ({self.unit})" if self.unit else self.label


#: Every curve, in the order in which results hold them.
CAPTIONS = {
    "area": Caption("Area", "plaquettes"),
    "perimeter": Caption("Perimeter", "edges"),
    "euler_plaquettes": Caption("Euler characteristic of the plaquettes"),
    "euler_complex": Caption("Euler characteristic of the complex"),
    "euler_graph": Caption("Euler characteristic per edge cluster"),
    "diameter": Caption("Mean cluster diameter", "edges"),
    "radius": Caption("Mean cluster radius", "edges"),
    "edge_clusters": Caption("Edge clusters"),
    "plaquette_clusters": Caption("Plaquette clusters"),
    "betti0": Caption("Betti number β₀", "components"),
    "betti1": Caption("Betti number β₁", "loops"),
}
NAMES = tuple(CAPTIONS)
#: The curves that need shortest paths, and most of the time.
PATH_NAMES = ("diameter", "radius")
#: The other nine, whose cost is proportional to the number of sites.
COUNT_NAMES = tuple(name for name in NAMES if name not in PATH_NAMES)


@dataclass(frozen=True, eq=False, repr=False)
class Curves:
    """Curves of ``n`` configurations. ``curves["area"]`` is an (n, thresholds) array.

    Counts are int64, and the means over clusters (``euler_graph``, ``diameter``, ``radius``)
    are float64.

    Attributes
    ----------
    thresholds : (thresholds,) float64
        Radians.
    values : mapping from names to (n, thresholds) arrays
    """

    thresholds: np.ndarray
    values: Mapping[str, np.ndarray]

    @property
    def names(self) -> tuple[str, ...]:
        """The curves that were computed."""
        return tuple(self.values)

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self.values:
            raise KeyError(f"no curve {name!r} here, only {', '.join(self.names)}")
        return self.values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.values)

    def to_frame(self) -> "pd.DataFrame":
        """A row for each sample and threshold; columns ``sample``, ``threshold`` and the names."""
        import pandas as pd

        n, n_thresholds = self[self.names[0]].shape
        index = {
            "sample": np.repeat(np.arange(n), n_thresholds),
            "threshold": np.tile(self.thresholds, n),
        }
        return pd.DataFrame(index | {name: curve.ravel() for name, curve in self.values.items()})

    def __repr__(self) -> str:
        n, n_thresholds = self[self.names[0]].shape
        return f"Curves({n} × {n_thresholds} thresholds: {', '.join(self.names)})"
