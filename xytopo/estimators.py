"""scikit-learn transformers that turn spin configurations into rows of features."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from xytopo.core.errors import InputError
from xytopo.core.parallel import Workers
from xytopo.core.spaces import Symmetry
from xytopo.core.spins import Spins
from xytopo.geometry.descriptors import checked_names, descriptors, threshold_grid
from xytopo.io.arrays import SpinsLike, as_spins
from xytopo.topology.diagrams import Diagrams
from xytopo.topology.filtration import PlaquetteRule
from xytopo.topology.images import TauRef, image_grid, persistence_images
from xytopo.topology.persistence import persistence


@dataclass(eq=False, repr=False, kw_only=True)
class _SpinTransformer(TransformerMixin, BaseEstimator):
    """The parameters that say how ``X`` is read and filtered."""

    plaquette: PlaquetteRule = "corners"
    units: str | float | None = None
    symmetry: Symmetry | None = None
    layout: str | None = None
    shape: tuple[int, int] | None = None
    periodic: bool | tuple[bool, bool] | None = None
    valid: Any = None
    workers: Workers = None

    def _read(self, X: SpinsLike) -> Spins:
        stated = self.units, self.symmetry, self.layout, self.shape, self.periodic, self.valid
        return as_spins(X, *stated)


@dataclass(eq=False, repr=False)
class PersistenceImages(_SpinTransformer):
    """A flattened persistence image for each configuration.

    Parameters
    ----------
    dim, sigma, pixel, tau_ref
        As for `xytopo.persistence_images`. With ``tau_ref="max"``, `fit` learns the longest
        lifetime, and `transform` gives any longer bar the weight 1.
    plaquette, workers
        As for `xytopo.persistence`.
    units, symmetry, layout, shape, periodic, valid
        How ``X`` is read, as for `xytopo.as_spins`.

    Attributes
    ----------
    grid_ : xytopo.Images
        The pixel, σ and τ_ref that `fit` settled on. They serve lattices of any size.

    Examples
    --------
    >>> angles = np.random.default_rng(0).normal(size=(5, 8, 8))
    >>> PersistenceImages(pixel=0.5).fit_transform(angles).shape
    (5, 49)
    """

    dim: int = 1
    sigma: float = 0.1
    pixel: float | None = None
    tau_ref: TauRef = "max"

    @property
    def tau_ref_(self) -> float:
        """The lifetime from which a bar has its full weight."""
        return self.grid_.tau_ref

    def fit(self, X: SpinsLike, y: Any = None) -> Self:
        """Settle the grid and τ_ref."""
        self._settle(self._diagrams(X))
        return self

    def transform(self, X: SpinsLike) -> np.ndarray:
        """(n, pixels²) images, with the lifetime running fastest."""
        check_is_fitted(self)
        return self._paint(self._diagrams(X))

    def fit_transform(self, X: SpinsLike, y: Any = None) -> np.ndarray:
        """`fit` and `transform`, with the diagrams computed once."""
        diagrams = self._diagrams(X)
        self._settle(diagrams)
        return self._paint(diagrams)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Each pixel by its centre in radians, such as ``H1_birth=0.25_lifetime=0.75``."""
        check_is_fitted(self)
        centres = (np.arange(self.grid_.values.shape[-1]) + 0.5) * self.grid_.pixel
        pixels = product(centres, repeat=2)
        return np.array([f"H{self.dim}_birth={b:g}_lifetime={t:g}" for b, t in pixels], object)

    def _diagrams(self, X: SpinsLike) -> Diagrams:
        return persistence(self._read(X), self.plaquette, workers=self.workers)

    def _settle(self, diagrams: Diagrams) -> None:
        self.grid_ = image_grid(diagrams, self.dim, self.sigma, self.pixel, self.tau_ref)

    def _paint(self, diagrams: Diagrams) -> np.ndarray:
        grid = self.grid_
        settings = self.dim, grid.sigma, grid.pixel, grid.tau_ref
        images = persistence_images(diagrams, *settings, workers=self.workers)
        if images.extent != grid.extent:
            raise InputError("these spins have another symmetry than those that were fitted")
        return images.values.reshape(len(images), -1)


@dataclass(eq=False, repr=False)
class DescriptorCurves(_SpinTransformer):
    """The curves over the threshold, end to end, for each configuration.

    Parameters
    ----------
    thresholds, names, isolated_vertices, plaquette, workers
        As for `xytopo.descriptors`.
    units, symmetry, layout, shape, periodic, valid
        How ``X`` is read, as for `xytopo.as_spins`.

    Attributes
    ----------
    thresholds_ : (thresholds,) radians
    names_ : tuple of str

    Examples
    --------
    >>> curves = DescriptorCurves(thresholds=[0.1, 3.0], names=["area"])
    >>> curves.fit_transform(np.zeros((1, 4, 4))), curves.get_feature_names_out().tolist()
    (array([[16., 16.]]), ['area_at=0.1', 'area_at=3'])
    """

    thresholds: int | ArrayLike | None = None
    names: str | Sequence[str] | None = None
    isolated_vertices: bool = False

    def fit(self, X: SpinsLike, y: Any = None) -> Self:
        """Settle the thresholds, which depend only on the kind of spin."""
        self.names_ = checked_names(self.names)
        self.thresholds_ = threshold_grid(self.thresholds, self._read(X).max_distance)
        return self

    def transform(self, X: SpinsLike) -> np.ndarray:
        """(n, names × thresholds) raw values, with the threshold running fastest."""
        check_is_fitted(self)
        settings = self.thresholds_, self.names_, self.plaquette, self.isolated_vertices
        curves = descriptors(self._read(X), *settings, workers=self.workers)
        return np.concatenate([curves[name] for name in self.names_], axis=1, dtype=float)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Each curve and threshold, such as ``perimeter_at=0.5``."""
        check_is_fitted(self)
        points = product(self.names_, self.thresholds_)
        return np.array([f"{name}_at={threshold:g}" for name, threshold in points], object)
