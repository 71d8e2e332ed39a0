"""The measures that tell one place or direction from another, and those of the defects."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from xytopo.measures import filters
from xytopo.measures.axes import Named, PerDefect, Unexplained
from xytopo.measures.chunk import Chunk, Setup
from xytopo.measures.maps import Maps
from xytopo.measures.measure import PLANAR, Measure
from xytopo.physics import bonds, spectra
from xytopo.physics.defects import torus_windings
from xytopo.physics.harmonics import harmonic_orders, harmonics

#: Each of these looks for faults that leave a clear trace, and so needs little of alpha.
_WEIGHT = 0.5


def _directions(setup: Setup) -> list[str]:
    far = max(1, min(setup.grid.shape) // 4)
    axes = [f"the correlation along x minus y at distance {distance}" for distance in (1, 2, far)]
    return [*axes, "the correlation along the rising minus the falling diagonal"]


def _flows(setup: Setup) -> list[str]:
    parts = [f" ({axis} component)" for axis in "xyz"] if setup.space.shape else [""]
    flows = "along y", "along x", "around the centre", "away from the centre"
    return [f"the bonds {flow}{part}" for flow in flows for part in parts]


def _wavelengths(setup: Setup) -> list[str]:
    lengths = max(setup.grid.shape) / spectra.ring_edges(setup.grid.shape)
    return [
        f"wavelength {lengths[0]:.3g}",
        *(f"wavelengths {b:.3g}–{a:.3g}" for a, b in pairwise(lengths)),
    ]


def _harmonics(setup: Setup) -> list[str]:
    orders = harmonic_orders(3 if setup.space.shape else 2).reshape(2, -1)
    nouns = "the magnetization's direction", "the spins"
    return [f"harmonic {k} of {noun}" for noun, row in zip(nouns, orders, strict=True) for k in row]


def _separations(setup: Setup) -> list[str]:
    return [f"distances {a:.3g} to {b:.3g}" for a, b in pairwise(setup.pair_edges)]


def _turns(chunk: Chunk) -> np.ndarray | None:
    """Without their sense, which the current has."""
    if not any(chunk.spins.periodic):
        return None
    return np.abs(torus_windings(chunk.spins, workers=1)).astype(np.float32)


def _pairs(kind: str, column: int) -> Measure:
    def compute(chunk: Chunk) -> np.ndarray | None:
        return chunk.pairs[:, column] if len(chunk.setup.pair_edges) > 1 else None

    return _profile(
        f"{kind}_pairs", f"Pairs of {kind} charges", compute, _separations, spaces=PLANAR
    )


def _profile(
    name: str,
    title: str,
    compute: Callable[[Chunk], np.ndarray | None],
    names: Callable[[Setup], list[str]],
    fault: str = "",
    **rest: tuple,
) -> Measure:
    axis = Named(names=names)
    return Measure(name, title, compute, axis=axis, weight=_WEIGHT, fault=fault, **rest)  # type: ignore[arg-type]


def _map(
    name: str, title: str, kind: type[filters.Filter], fault: str, of: str = "bond_maps"
) -> Measure:
    return Measure(name, title, of=of, axis=Maps(filter=kind), weight=_WEIGHT, fault=fault)


_SURROUNDINGS = (
    "the mean cosine of the bonds around a core",
    "the mean squared cosine of the bonds around a core",
    "the mean cosine of the bonds that leave a core",
    "the mean cosine of the bonds two steps from a core",
)

DIRECTION = Measure(
    "global_direction",
    "Global direction",
    lambda chunk: harmonics(chunk.field, chunk.spins.grid.sites),
    axis=Named(names=_harmonics),
    weight=0,
)

STRUCTURE = [
    _profile(
        "bond_anisotropy",
        "Anisotropy",
        lambda chunk: bonds.anisotropy(chunk.field, chunk.spins.grid),
        _directions,
        "anisotropy",
    ),
    _profile(
        "mean_current",
        "Mean spin current",
        lambda chunk: bonds.currents(chunk.bonds[1], chunk.spins.grid),
        _flows,
        "current",
    ),
    _profile(
        "torus_winding",
        "Winding around the torus",
        _turns,
        lambda _: ["the turns along y", "the turns along x"],
        "sectors",
        spaces=PLANAR,
    ),
    _profile(
        "structure_rings",
        "Structure factor by wavelength",
        lambda chunk: spectra.in_rings(chunk.structure_factor, chunk.spins.lattice),
        _wavelengths,
        "long_waves",
    ),
    Measure(
        "defect_surroundings",
        "Surroundings of defects",
        lambda chunk: bonds.surroundings(chunk.bonds[0], chunk.charges, chunk.spins.grid),
        axis=PerDefect(names=lambda _: _SURROUNDINGS),
        weight=_WEIGHT,
        spaces=PLANAR,
        fault="core",
    ),
    _pairs("like", 0),
    _pairs("unlike", 1),
    DIRECTION,
    # These two serve to find samples that are wrong in a part alone.
    Measure(
        "loudest_short_wave",
        "",
        lambda c: spectra.loudest_short_wave(c.structure_factor, c.spins.lattice),
        weight=0,
    ),
    Measure("stillest_line", "", lambda c: bonds.stillest_line(c.bonds[0], c.spins.grid), weight=0),
    # A turn of the whole sample changes both kinds of harmonics alike, and a saturation does not.
    Measure(
        "spin_harmonics",
        "Directions of single spins",
        of="global_direction",
        axis=Unexplained(names=lambda setup: _harmonics(setup)[len(_harmonics(setup)) // 2 :]),
        weight=_WEIGHT,
    ),
    _map("bond_patches", "Bonds by site and patch", filters.Patches, "local"),
    _map("bond_bumps", "Bonds by smooth bump", filters.Bumps, "local"),
    _map("bond_lines", "Bonds by line", filters.Lines, "local"),
    _map("bond_seams", "Bonds at the wrap-around", filters.Seams, "seam"),
    _map("bond_cells", "Bonds by sublattice", filters.Cells, "periodic_pattern"),
    _map("bond_waves", "Bonds by Fourier mode", filters.Waves, "periodic_pattern"),
    _map(
        "structure_modes",
        "Structure factor by mode",
        filters.Modes,
        "periodic_pattern",
        "power_maps",
    ),
    _map(
        "pattern_patches", "Bonds in the defects' frame", filters.Patches, "local", "aligned_maps"
    ),
]
