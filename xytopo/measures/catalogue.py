"""Every built-in measure. One more line in `MEASURES` is measured, saved, tested and reported."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from xytopo.core.spins import Spins
from xytopo.core.tables import Table
from xytopo.geometry.curves import CAPTIONS, PATH_NAMES
from xytopo.measures import axes
from xytopo.measures.chunk import Chunk, Setup
from xytopo.measures.measure import Measure, Stage
from xytopo.measures.structure import DIRECTION, STRUCTURE
from xytopo.physics.correlation import correlations_of
from xytopo.physics.spectra import fingerprints
from xytopo.topology.images import persistence_images

#: The width of the Gaussians in the persistence images (Eq. 11), in radians.
SIGMA = 0.1
#: Less than this in a tested pixel is only the far tail of a Gaussian.
_FAINT = 1e-7


def _thermodynamic(name: str, title: str = "", **rest: Any) -> Measure:
    return Measure(name, title, lambda chunk: chunk.thermodynamics.get(name), **rest)


def variance(of: str, noun: str, weight: float = 1, axis: axes.Axis = axes.VARIANCE) -> Measure:
    """The variance of another measure."""
    return Measure(f"{of}_variance", f"Variance of {noun}", of=of, axis=axis, weight=weight)


def _distribution(of: str) -> Measure:
    title = f"Distribution of the {of}"
    return Measure(f"{of}_distribution", title, of=of, axis=axes.DISTRIBUTION, weight=0.5)


def _curve(name: str, meaning: str) -> Measure:
    def compute(chunk: Chunk) -> np.ndarray:
        values = chunk.curves[name]
        count = np.int16 if 2 * chunk.spins.n_sites < 2**15 else np.int32
        return values.astype(np.float32 if values.dtype.kind == "f" else count)

    caption, paths = CAPTIONS[name], name in PATH_NAMES
    return Measure(
        name,
        caption.label,
        None if paths else compute,  # shortest paths keep to a budget of their own
        axis=axes.THRESHOLDS,
        unit=caption.unit,
        meaning=meaning,
        stage=Stage.DIAMETERS if paths else Stage.TOPOLOGY,
    )


def _tested_pixels(chunk: Chunk) -> np.ndarray:
    limit = chunk.spins.max_distance
    images = persistence_images(
        chunk.diagrams, 1, SIGMA, limit / axes.PIXELS, limit, workers=1, min_lifetime=axes.STORAGE
    )
    pixels = images.values[:, *axes.TESTED_PIXELS.T]
    return np.where(pixels > _FAINT, pixels, 0).astype(np.float32)


def _loops(chunk: Chunk) -> np.ndarray:
    """(n, most, 2) births and deaths of each sample's finite bars in H1, and then zeros."""
    bars = chunk.diagrams.of_dimension(1)
    counts = np.diff(bars.offsets)
    loops = np.zeros((len(counts), max(1, counts.max()), 2))
    loops[np.arange(loops.shape[1]) < counts[:, None]] = bars.values
    loops[np.isinf(loops[..., 1])] = 0
    return loops


MEASURES = [
    # The energy responds to nearly every fault, and so it gets the largest share.
    _thermodynamic("energy", "Energy", unit="J per site", weight=7, fault="temperature"),
    replace(variance("energy", "the energy", weight=2), fault="temperature"),
    _distribution("energy"),
    _thermodynamic("magnetization", "Magnetization", unit="per site", weight=2),
    variance("magnetization", "the magnetization"),
    _distribution("magnetization"),
    _thermodynamic("helicity", "Helicity modulus", unit="J"),
    _thermodynamic("current_squared", "Squared spin current", slow=True, unless="helicity"),
    _thermodynamic("vortex_density", "Vortex density", unit="per plaquette", slow=True),
    _thermodynamic("skyrmion_number", "Skyrmion number", slow=True, fault="sectors"),
    variance("skyrmion_number", "the skyrmion number"),
    _thermodynamic("defect_error", "Defect error", unit="per site"),
    Measure(
        "repeats", "Share of repeated samples", axis=axes.share_that("samples occur repeatedly")
    ),
    Measure(
        "wild_samples", "Share of outliers", axis=axes.share_that("samples are outliers"), weight=2
    ),
    Measure(
        "fingerprint", "", lambda c: fingerprints(c.structure_factor, c.spins.lattice), weight=0
    ),
    *STRUCTURE,
    Measure(
        "correlation",
        "Correlation function",
        lambda chunk: correlations_of(chunk.power, chunk.setup.shells),
        axis=axes.DISTANCES,
        meaning="How well two spins at a distance are aligned.",
    ),
    Measure(
        "image",
        "Persistence image",
        _tested_pixels,
        axis=axes.IMAGE,
        meaning="When loops are born, and how long they live.",
        stage=Stage.TOPOLOGY,
    ),
    Measure("loop_bars", compute=_loops, weight=0, stage=Stage.TOPOLOGY),
    _curve("area", "Plaquettes whose spins differ by at most Θ."),
    _curve("perimeter", "The boundary of the plaquettes within Θ."),
    _curve("euler_plaquettes", "Patches minus holes within Θ."),
    _curve("euler_complex", "Sites − edges + plaquettes within Θ."),
    _curve("euler_graph", "Sites − edges + plaquettes of a cluster."),
    _curve("diameter", "The longest shortest path within Θ."),
    _curve("radius", "A cluster's reach from its centre."),
    _curve("edge_clusters", "Connected groups of edges within Θ."),
    _curve("plaquette_clusters", "Connected groups of plaquettes within Θ."),
    _curve("betti0", "Groups of sites joined by edges within Θ."),
    _curve("betti1", "Loops of edges within Θ that are not yet filled."),
]


def catalogue(features: Iterable[str] = (), direction: bool = False) -> dict[str, Measure]:
    """By name: the built-in measures, and those of the user's features.

    The global direction is tested only if ``direction`` says that it matters.
    """
    measures, axis = list(MEASURES), axes.Axis("feature")
    if direction:
        measures.append(replace(DIRECTION, weight=1, slow=True))
    for name in features:
        measures.append(Measure(name, name, axis=axis, stage=Stage.FEATURES, slow=True))
        measures.append(variance(name, name, axis=axes.Variance(of=axis)))
    return {measure.name: measure for measure in measures}


def measure_chunk(stage: Stage, setup: Setup, spins: Spins) -> Table:
    """Every measure of this stage that these spins have."""
    chunk = Chunk(spins, setup)
    found = {
        each.name: each.compute(chunk)
        for each in MEASURES
        if each.compute and each.stage == stage and spins.space in each.spaces
    }
    return {name: values for name, values in found.items() if values is not None}
