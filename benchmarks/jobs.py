"""Work for `benchmarks.release`. Each function prepares its input, and returns what is timed."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import xytopo as xt
import xytopo_gan as xg

Work = Callable[[], Any]

_SPINMC = """
[grid]
dimensions = [{side}, {side}, 1]
sublattices = 1
spin_magnitudes = [1.0]
periodic_boundary = [true, true, false]
[simulation]
initial_state = "x"
boltzmann_constant = 1
model = "xy"
equilibration_steps = {clusters}
measurement_steps = 1
algorithm = "wolff"
num_threads = 1
temperatures = [{temperature}]
[output]
savefile = "{path}"
energy = true
[[exchange]]
from_sublattice = 0
to_sublattice = 0
offsets = [[0, -1, 0], [0, 1, 0], [-1, 0, 0], [1, 0, 0]]
strength = 1.0
"""


def compare(real: np.ndarray, fake: np.ndarray, temperature: float, saved: bool = False) -> Work:
    """The p-value. With ``saved``, the reference is measured beforehand if this version can."""
    reference, other = (xt.as_spins(angles, temperature=temperature) for angles in (real, fake))
    ready = xt.measure(reference, workers=1) if saved and hasattr(xt, "measure") else reference
    return lambda: xt.compare(ready, other, workers=1).p_value


def images(name: str, angles: np.ndarray, from_diagrams: bool) -> Work:
    """The first image that a function of this name makes."""
    spins = xt.as_spins(angles, periodic=True)
    source = xt.persistence(spins, workers=1) if from_diagrams else spins
    return lambda: getattr(xt, name)(source, workers=1).values[0]


def simulate(side: int, temperature: float, n: int, offset: tuple[int, int] | None) -> Work:
    """The whole call: pilot run, burn-in and check."""
    defects = None if offset is None else xg.vortex_pair(side, offset)
    return lambda: xg.simulate(side, temperature, n, defects, seed=0, workers=1)


def summary(result: Any) -> Any:
    """What is sent back. Samples become their chains and (n, 2) energies and magnetizations."""
    if not isinstance(result, xt.Spins):
        return result
    series = np.empty((len(result), 2))
    for row, sample in zip(series, result.angles, strict=True):
        angles = sample.astype(np.float32)
        bonds = sum(np.cos(angles - np.roll(angles, 1, axis)).mean() for axis in (0, 1))
        row[:] = -bonds, np.hypot(np.cos(angles).mean(), np.sin(angles).mean())
    return result.chain, series


def spinmc(side: int, temperature: float, clusters: int) -> Work:
    """So many of Wolff's flips in the Rust package, and the energy after the last."""
    from spinmc._spinmc import run_from_py

    def work() -> float:
        with tempfile.TemporaryDirectory() as folder:
            path = (Path(folder) / "result.txt").as_posix()
            run_from_py(
                _SPINMC.format(side=side, temperature=temperature, clusters=clusters, path=path)
            )
            return float(np.loadtxt(path)[1])

    return work
