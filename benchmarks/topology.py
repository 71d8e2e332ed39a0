"""Persistence against GUDHI and Cubical Ripser, and images against persim."""

from functools import partial

import cripser
import gudhi
import numpy as np
import persim
from gudhi.sklearn.cubical_persistence import CubicalPersistence

import xytopo as xt
from benchmarks.harness import Race

#: For each sample, the (m, 2) bars of each dimension.
PeerDiagrams = list[list[np.ndarray]]

#: The peers' grids keep rounding errors between equal distances, which make bars this short.
ROUNDING_ERROR = 1e-12


def distance(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    difference = a - b
    difference -= 2 * np.pi * np.rint(difference / (2 * np.pi))
    return np.abs(difference, out=difference)


def doubled_grids(angles: np.ndarray, periodic: bool) -> np.ndarray:
    """The values of vertices, edges and plaquettes, interleaved as cubical software takes them."""
    if periodic:
        wrapped = np.pad(angles, [(0, 0), (0, 1), (0, 1)], mode="wrap")
        return doubled_grids(wrapped, periodic=False)[:, :-1, :-1]
    n, height, width = angles.shape
    along_y = distance(angles[:, 1:], angles[:, :-1])
    along_x = distance(angles[:, :, 1:], angles[:, :, :-1])
    largest = distance(angles[:, 1:, 1:], angles[:, :-1, :-1])
    falling = distance(angles[:, 1:, :-1], angles[:, :-1, 1:])
    for other in (falling, along_y[:, :, 1:], along_y[:, :, :-1], along_x[:, 1:], along_x[:, :-1]):
        np.maximum(largest, other, out=largest)
    grids = np.zeros((n, 2 * height - 1, 2 * width - 1))
    grids[:, 1::2, ::2], grids[:, ::2, 1::2], grids[:, 1::2, 1::2] = along_y, along_x, largest
    return grids


def gudhi_torus(angles: np.ndarray) -> PeerDiagrams:
    diagrams = []
    for grid in doubled_grids(angles, periodic=True):
        cells = gudhi.PeriodicCubicalComplex(vertices=grid, periodic_dimensions=[True, True])
        cells.compute_persistence(homology_coeff_field=2)
        diagrams.append([cells.persistence_intervals_in_dimension(dim) for dim in range(3)])
    return diagrams


def gudhi_open(angles: np.ndarray) -> PeerDiagrams:
    """Only as top-dimensional cells, the default, does the grid reach GUDHI's fast 2D routine."""
    return CubicalPersistence([0, 1]).fit_transform(doubled_grids(angles, periodic=False))


def cripser_open(angles: np.ndarray) -> PeerDiagrams:
    tables = [cripser.computePH(grid, maxdim=1) for grid in doubled_grids(angles, periodic=False)]
    return [[table[table[:, 0] == dim, 1:3] for dim in range(2)] for table in tables]


def persim_images(angles: np.ndarray) -> list[np.ndarray]:
    """persim gets its bars from xytopo, so that a slow peer for those does not count twice."""
    return persim_transform(our_diagrams(angles, periodic=True).finite(1), angles.shape[-1])


def persim_transform(loops: list[np.ndarray], size: int) -> list[np.ndarray]:
    pixel = 1 / size
    side = (0.0, np.ceil(np.pi / pixel) * pixel)
    imager = persim.PersistenceImager(
        birth_range=side,
        pers_range=side,
        pixel_size=pixel,
        weight=lambda _birth, lifetime: lifetime / np.pi,
        weight_params={},
        kernel_params={"sigma": 0.1**2},
    )
    return [imager.transform(bars) for bars in loops]


def our_diagrams(angles: np.ndarray, periodic: bool) -> xt.Diagrams:
    return xt.persistence(xt.as_spins(angles, periodic=periodic), workers=1)


def our_images(angles: np.ndarray) -> xt.Images:
    return xt.persistence_images(our_diagrams(angles, periodic=True), workers=1)


def in_order(bars: np.ndarray) -> np.ndarray:
    """The bars that are longer than rounding error, sorted so that it cannot swap two of them."""
    bars = np.minimum(bars.reshape(-1, 2), 4.0)  # essential bars: cripser has 1.8e308 for inf
    bars = bars[bars[:, 1] - bars[:, 0] > ROUNDING_ERROR]
    return bars[np.argsort(bars @ [1, np.e])]


def check_diagrams(ours: xt.Diagrams, theirs: PeerDiagrams) -> None:
    for our_diagram, their_diagram in zip(ours, theirs, strict=True):
        for dim, bars in enumerate(their_diagram):
            expected = in_order(bars)
            np.testing.assert_allclose(in_order(our_diagram[dim]), expected, 0, ROUNDING_ERROR)


def check_images(ours: xt.Images, theirs: list[np.ndarray]) -> None:
    np.testing.assert_allclose(ours.values, theirs, rtol=0, atol=1e-6 * np.max(theirs))


def races() -> list[Race]:
    """Each job at each size, and one call on one small configuration."""
    torus, patch = (partial(our_diagrams, periodic=periodic) for periodic in (True, False))
    on_torus = partial(
        Race, peer="GUDHI periodic", ours=torus, theirs=gudhi_torus, check=check_diagrams
    )
    on_patch = partial(Race, peer="GUDHI 2D", ours=patch, theirs=gudhi_open, check=check_diagrams)
    on_images = partial(
        Race, "Images", "persim", ours=our_images, theirs=persim_images, check=check_images
    )
    # For each size: our samples, and those of a slow peer.
    sizes = [(16, 1024, 16), (64, 64, 1), (512, 1, 1)]
    return [
        *(
            on_torus("Persistence, torus", size=size, samples=n, peer_samples=few, target=100)
            for size, n, few in sizes
        ),
        *(
            on_patch("Persistence, open", size=size, samples=n, peer_samples=n // 4 or 1, target=4)
            for size, n, _ in sizes
        ),
        *(
            Race("Persistence, open", "cripser", size, n, few, patch, cripser_open, check_diagrams)
            for size, n, few in sizes
        ),
        *(
            on_images(size=size, samples=n, peer_samples=few, target=50)
            for size, n, few in sizes[:2]
        ),
        on_torus("One call, torus", size=16, samples=1, peer_samples=1, target=1),
        on_patch("One call, open", size=16, samples=1, peer_samples=1, target=1),
        Race("One call, image", "persim", 16, 1, 1, our_images, persim_images, check_images, 1),
    ]
