"""The levels of multigrid Monte Carlo (Edwards, Goodman and Sokal 1991).

Turning 2×2 blocks of spins rigidly is again an XY model, on a coarser lattice and with complex
couplings. Whatever leaves that model in equilibrium leaves the true one in equilibrium too.

The levels' sites are numbered one after another. Bond ``2 * site`` leads to the next site along y,
and ``2 * site + 1`` along x. Its energy is −Re(conj(spin) · coupling · next spin).
"""

from typing import NamedTuple, Self

import numpy as np

from xytopo.core.simd import Vector, aligned_zeros, greatest, inlined, least, load, store
from xytopo_gan.simulation.lanes import WIDTH, Pair, get, plus, put, radians, seen_from, times

#: The number of a level's first site, its height and its width.
Level = tuple[int, int, int]
#: A bond as one of its ends sees it: its number, the other end, and whether it leads there.
Link = tuple[int, int, bool]

#: No longer side is halved. Two reflections reach across it.
_COARSEST = 8


def levels_of(shape: tuple[int, ...]) -> list[Level]:
    """From the lattice itself to the coarsest. No side gets so short that a site meets itself."""
    levels = [(0, shape[0], shape[1])]
    while max(levels[-1][1:]) > _COARSEST:
        first, height, width = levels[-1]
        halved = [side // 2 if side >= 4 else side for side in (height, width)]
        levels.append((first + height * width, halved[0], halved[1]))
    return levels


class Hierarchy(NamedTuple):
    """Sixteen chains on all levels. Each array but ``strengths`` ends in an axis of lanes."""

    spins: np.ndarray  #: (sites, 2) float32 unit vectors
    couplings: np.ndarray  #: (bonds, 2) float32 complex numbers, on the coarse levels
    strengths: np.ndarray  #: (bonds,) float32 J, on the lattice itself
    ticks: np.ndarray  #: (sites,) int32 angles of the spins. Only walls need them
    spans: np.ndarray  #: (bonds, 2) int32 least and greatest true bond within a coarse one
    noise: np.ndarray  #: (4,) int32 random streams
    beta: np.ndarray  #: float32 1/T
    wall: float  #: no move takes a bond past ±wall. Infinite for free chains

    @classmethod
    def empty(cls, levels: list[Level], strengths: np.ndarray, wall: float) -> Self:
        """Room for these levels. Memory that is never written costs nothing."""
        sites = sum(height * width for _, height, width in levels)
        spins, couplings = (aligned_zeros((k * sites, 2, WIDTH), np.float32) for k in (1, 2))
        ticks, spans = (aligned_zeros((k * sites, WIDTH), np.int32) for k in (1, 4))
        noise, beta = aligned_zeros((4, WIDTH), np.int32), aligned_zeros((WIDTH,), np.float32)
        return cls(spins, couplings, strengths, ticks, spans, noise, beta, wall)


@inlined
def pull(state: Hierarchy, fine: bool, link: Link) -> Pair:
    """A neighbour's share of the local field."""
    bond, other, forward = link
    spin = get(state.spins, other)
    if fine:
        strength = state.strengths[np.uint64(bond)]
        return strength * spin[0], strength * spin[1]
    coupling = get(state.couplings, bond)
    return times(coupling, spin) if forward else seen_from(coupling, spin)


@inlined
def widened(span: Pair, state: Hierarchy, fine: bool, site: int, link: Link) -> Pair:
    """A least and a greatest angle in ticks, with those of the true bonds along one more link."""
    bond, other, forward = link
    low = high = load(state.ticks, other * WIDTH) - load(state.ticks, site * WIDTH)
    if not fine:
        first, second = get(state.spans, bond)
        low, high = (low + first, high + second) if forward else (low - second, high - first)
    return least(span[0], low), greatest(span[1], high)


@inlined
def no_bonds(state: Hierarchy) -> tuple[Pair, Pair]:
    """The field and the span to which bonds are added."""
    zero, no_ticks = 0 * load(state.beta, 0), 0 * load(state.noise, 0)
    return (zero, zero), (no_ticks + (2**31 - 1), no_ticks - 2**31)


@inlined
def clears(turn: Vector, span: Pair, wall: float) -> Vector:
    """Whether a turn keeps every bond inside the wall, and so the charges and the sector."""
    return (radians(span[1]) - wall < turn) & (turn < radians(span[0]) + wall)


@inlined
def turn_site(state: Hierarchy, site: int, rotation: Pair, ticks: Vector) -> None:
    """Turn a spin by an angle that is given in both forms."""
    put(state.spins, site, times(get(state.spins, site), rotation))
    if state.wall < np.inf:
        store(state.ticks, site * WIDTH, load(state.ticks, site * WIDTH) + ticks)


@inlined
def coarsen(state: Hierarchy, level: Level, coarse: Level, shift: tuple[int, int]) -> None:
    """Set up the model of the blocks' turns, which all start at zero."""
    fine, pinned = level[0] == 0, state.wall < np.inf
    for row in range(coarse[1]):
        bottom, top = _block(row, coarse[1], level[1], shift[0])
        for column in range(coarse[2]):
            left, right = _block(column, coarse[2], level[2], shift[1])
            block = coarse[0] + row * coarse[2] + column
            store(state.spins, 2 * block * WIDTH, 1)
            store(state.spins, (2 * block + 1) * WIDTH, 0)
            for axis in range(2):
                coupling, span = no_bonds(state)
                for along in range(bottom if axis else left, top if axis else right):
                    y, x = (along, right - 1) if axis else (top - 1, along)
                    site = _site(level, y, x)
                    link = 2 * site + axis, _site(level, y + 1 - axis, x + axis), True
                    share = seen_from(get(state.spins, site), pull(state, fine, link))
                    coupling = plus(coupling, share)
                    if pinned:
                        span = widened(span, state, fine, site, link)
                put(state.couplings, 2 * block + axis, coupling)
                if pinned:
                    put(state.spans, 2 * block + axis, span)
                    store(state.ticks, block * WIDTH, 0)


@inlined
def turn_blocks(state: Hierarchy, level: Level, coarse: Level, shift: tuple[int, int]) -> None:
    """Turn the spins of each block as far as its site on the coarse level has turned."""
    for row in range(coarse[1]):
        bottom, top = _block(row, coarse[1], level[1], shift[0])
        for column in range(coarse[2]):
            left, right = _block(column, coarse[2], level[2], shift[1])
            block = coarse[0] + row * coarse[2] + column
            cos, sin = get(state.spins, block)
            scale = 1.5 - 0.5 * (cos * cos + sin * sin)  # to unit length, or errors would add up
            ticks = load(state.ticks, block * WIDTH if state.wall < np.inf else 0)
            for y in range(bottom, top):
                for x in range(left, right):
                    turn_site(state, _site(level, y, x), (scale * cos, scale * sin), ticks)


@inlined
def _block(index: int, count: int, length: int, shift: int) -> tuple[int, int]:
    """Where a block begins and ends along one axis. The last takes a site that is left over."""
    side = 2 if count < length else 1
    return shift + index * side, shift + (length if index + 1 == count else (index + 1) * side)


@inlined
def _site(level: Level, y: int, x: int) -> int:
    first, height, width = level
    return first + (y if y < height else y - height) * width + (x if x < width else x - width)
