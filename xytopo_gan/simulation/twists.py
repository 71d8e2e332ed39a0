"""A whole turn along a free rectangle, which in the cold no local move ever makes."""

import numpy as np

from xytopo.core.simd import inlined, load, where
from xytopo_gan.simulation import lanes
from xytopo_gan.simulation.lanes import get, plus, put, seen_from, times
from xytopo_gan.simulation.levels import Hierarchy, no_bonds


def twists_matter(shape: tuple[int, ...], temperature: float) -> bool:
    """Whether a turn along the long side, which costs 2π²·short/long, has any weight."""
    short, long = sorted(shape)
    return short < long and 2 * np.pi**2 * short / long < 20 * temperature


@inlined
def twist(state: Hierarchy, height: int, width: int) -> None:
    """Propose to add 2π/length, of either sign, to every bond along the long side."""
    length, stride = (height, width) if height > width else (width, 1)
    rows, row_stride = (width, 1) if height > width else (height, width)
    bonds, _ = no_bonds(state)
    for k in range(length):
        across, _ = no_bonds(state)  # sums in two stages, to keep the precision of float32
        for row in range(rows):
            site = row * row_stride + k * stride
            other = site + stride if k + 1 < length else row * row_stride
            across = plus(across, seen_from(get(state.spins, site), get(state.spins, other)))
        bonds = plus(bonds, across)
    zero = 0 * bonds[0]
    sign = where(lanes.uniform(state.noise) < 0, zero - 1, 1)
    versine, sine = lanes.versin_sin(sign * (2 * np.pi / length))
    cost = load(state.beta, 0) * (bonds[0] * versine + bonds[1] * sine)
    sign = where(lanes.accepts(cost, state.noise), sign, 0)
    for k in range(length):
        rotation = lanes.unit(sign * (2 * np.pi / length * (k if 2 * k < length else k - length)))
        for row in range(rows):
            site = row * row_stride + k * stride
            put(state.spins, site, times(get(state.spins, site), rotation))
