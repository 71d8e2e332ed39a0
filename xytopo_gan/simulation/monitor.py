"""The slowest quantities of a chain, by which its decorrelation is judged."""

import numpy as np

from xytopo.core.jit import kernel
from xytopo.core.simd import inlined, load, store
from xytopo_gan.simulation.groups import core_bonds
from xytopo_gan.simulation.lanes import WIDTH, Pair, plus, radians, versin_sin


class Monitor:
    """Measures the energy, magnetization, longest waves, currents and bonds around defects."""

    def __init__(self, defects: np.ndarray) -> None:
        height, width = defects.shape
        along_x, y, x = np.nonzero(core_bonds(defects))
        self.tails = y * width + x
        self.heads = (y + 1 - along_x) % height * width + (x + along_x) % width
        self.ramp_y, self.ramp_x = [(np.arange(side) << 32) // side for side in defects.shape]

    def __call__(self, ticks: np.ndarray) -> np.ndarray:
        """(k, chains) from (H, W, chains) ticks."""
        return self.series(ticks[np.newaxis])[:, 0].T

    def series(self, records: np.ndarray) -> np.ndarray:
        """(chains, time, k) from (time, H, W, chains) ticks."""
        time, height, width, count = records.shape
        flat = records.reshape(time, height * width, -1)
        sums = np.zeros((count, time, 5, 2))
        _add_angles(flat, self.ramp_y, self.ramp_x, np.empty((5, 2, WIDTH), np.float32), sums)
        versines, sines = sums[..., 0], sums[..., 1]
        waves = np.hypot(height * width - versines[..., 2:], sines[..., 2:])
        energy = versines[..., :1] + versines[..., 1:2]
        cores = (flat[:, self.heads] - flat[:, self.tails]).transpose(2, 0, 1)
        return np.concatenate([energy, waves, sines[..., :2], cores], axis=2)


@kernel(_nrt=False)
def _add_angles(
    ticks: np.ndarray,
    ramp_y: np.ndarray,
    ramp_x: np.ndarray,
    row_sums: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add up 1 − cos and sin over the lattice, for five angles.

    They are the bonds along y and along x, the spins, and the spins with a whole turn added
    along y and along x. Spins are measured from the first one.
    """
    height, width, chains = len(ramp_y), len(ramp_x), ticks.shape[2]
    for time in range(len(ticks)):
        for first in range(0, chains, WIDTH):
            origin = time * height * width * chains + first
            for y in range(height):
                row = origin + y * width * chains
                above = row + width * chains if y + 1 < height else origin
                up = right = spins = wave_y = wave_x = versin_sin(0 * radians(load(ticks, row)))
                for x in range(width):
                    here, beside = load(ticks, row + x * chains), x + 1 if x + 1 < width else 0
                    angle = here - load(ticks, origin)
                    up = _with(up, load(ticks, above + x * chains) - here)
                    right = _with(right, load(ticks, row + beside * chains) - here)
                    spins = _with(spins, angle)
                    wave_y, wave_x = (
                        _with(wave_y, angle + ramp_y[y]),
                        _with(wave_x, angle + ramp_x[x]),
                    )
                for k, (versine, sine) in enumerate((up, right, spins, wave_y, wave_x)):
                    store(row_sums, 2 * k * WIDTH, versine)
                    store(row_sums, (2 * k + 1) * WIDTH, sine)
                    for lane in range(WIDTH):
                        sums[first + lane, time, k, 0] += row_sums[k, 0, lane]
                        sums[first + lane, time, k, 1] += row_sums[k, 1, lane]


@inlined
def _with(sums: Pair, ticks: np.ndarray) -> Pair:
    return plus(sums, versin_sin(radians(ticks)))
