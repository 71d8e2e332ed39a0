"""Wolff's cluster move (1989) for free chains, on sixteen lattices at once.

Turning blocks leaves vortices where they are, and a wide pair takes a time of order L² to diffuse
shut. Mirroring a cluster can remove it at once.

A *word* has a bit for each of 32 sites in a row, so a cluster spreads along many bonds in one step.
"""

from typing import NamedTuple, Self

import numpy as np

from xytopo.core.simd import Vector, aligned_zeros, any_of, inlined, load, spliced, store, where
from xytopo_gan.simulation import lanes
from xytopo_gan.simulation.lanes import WIDTH, Pair, get, put

_BITS = 32


class Words(NamedTuple):
    """(H, words, 16) int32 bits: the frozen bonds along y and along x, and the sites to mirror."""

    along_y: np.ndarray
    along_x: np.ndarray
    inside: np.ndarray
    stale: np.ndarray  #: (H, words) bool, where a neighbouring word has changed

    @classmethod
    def empty(cls, height: int, width: int) -> Self:
        """Room for one lattice in each lane."""
        shape = height, -(-width // _BITS)
        along_y, along_x, inside = aligned_zeros((3, *shape, WIDTH), np.int32)
        return cls(along_y, along_x, inside, np.zeros(shape, bool))


@inlined
def flip_clusters(
    spins: np.ndarray,
    height: int,
    width: int,
    seeds: int,
    beta: np.ndarray,
    noise: np.ndarray,
    words: Words,
) -> None:
    """Mirror the clusters that hold any of a few random sites, in one random line."""
    normal = lanes.unit(np.pi * lanes.uniform(noise))
    _freeze_bonds(spins, width, normal, load(beta, 0), noise, words)
    for _ in range(seeds):
        y, x = lanes.random_below(noise, height), lanes.random_below(noise, width)
        place = (y * words.stale.shape[1] + x // _BITS) * WIDTH
        store(words.inside, place, load(words.inside, place) | (1 << x % _BITS))
    _spread(width, words)
    scale = 2 / (normal[0] * normal[0] + normal[1] * normal[1])
    for y in range(height):
        for x in range(width):
            inside = load(words.inside, (y * words.stale.shape[1] + x // _BITS) * WIDTH)
            spin = get(spins, y * width + x)
            change = where((inside << (~x & 31)) < 0, scale * _along(normal, spin), 0)
            put(spins, y * width + x, (spin[0] - change * normal[0], spin[1] - change * normal[1]))


@inlined
def _along(normal: Pair, spin: Pair) -> Vector:
    return normal[0] * spin[0] + normal[1] * spin[1]


@inlined
def _freeze_bonds(
    spins: np.ndarray, width: int, normal: Pair, beta: Vector, noise: np.ndarray, words: Words
) -> None:
    """A bond freezes with the probability 1 − exp(−cost of mirroring one of its ends)."""
    height, count = words.stale.shape
    for y in range(height):
        row, above = y * width, (y + 1) * width if y + 1 < height else 0
        for word in range(count):
            place = (y * count + word) * WIDTH
            store(words.inside, place, 0)
            along_y = along_x = load(words.inside, place)
            for x in range(word * _BITS, min(width, (word + 1) * _BITS)):
                pull, bit = 2 * beta * _along(normal, get(spins, row + x)), 1 << x % _BITS
                cost_y = pull * _along(normal, get(spins, above + x))
                cost_x = pull * _along(normal, get(spins, row + (x + 1 if x + 1 < width else 0)))
                along_y = where(lanes.accepts(cost_y, noise), along_y, along_y | bit)
                along_x = where(lanes.accepts(cost_x, noise), along_x, along_x | bit)
            store(words.along_y, place, along_y)
            store(words.along_x, place, along_x)
            words.stale[y, word] = True


@spliced
def _spread(width: int, words: Words) -> None:
    """Grow the clusters up and down the lattice in turn, until no word changes."""
    height, count = words.stale.shape
    changed, upwards = True, True
    while changed:
        changed, upwards = False, not upwards
        for row in range(height):
            y = row if upwards else height - 1 - row
            for column in range(count):
                word = column if upwards else count - 1 - column
                if words.stale[y, word]:
                    changed |= _grow(width, y, word, words)


@inlined
def _grow(width: int, y: int, word: int, words: Words) -> bool:
    """Add to a word the sites that frozen bonds reach from its neighbours and from its own."""
    (height, count), (along_y, along_x, inside, stale) = words.stale.shape, words
    above, below = y + 1 if y + 1 < height else 0, y - 1 if y > 0 else height - 1
    right, left = word + 1 if word + 1 < count else 0, word - 1 if word > 0 else count - 1
    last = _BITS - 1 if right else (width - 1) % _BITS
    last_left = _BITS - 1 if word else (width - 1) % _BITS
    here, under = (y * count + word) * WIDTH, (below * count + word) * WIDTH
    behind = (y * count + left) * WIDTH
    old, frozen = load(inside, here), load(along_x, here)
    new = old | (load(inside, (above * count + word) * WIDTH) & load(along_y, here))
    new |= load(inside, under) & load(along_y, under)
    new |= (load(inside, behind) & load(along_x, behind)) >> last_left
    new |= ((load(inside, (y * count + right) * WIDTH) & 1) << last) & frozen
    frozen &= (1 << last) - 1
    for doubling in range(5):  # a bit of ``frozen`` then stands for 1, 2, 4, ... bonds in a row
        reach = 1 << doubling
        new |= ((new & frozen) << reach) | ((new >> reach) & frozen)
        frozen &= frozen >> reach
    stale[y, word] = False
    if not any_of(new ^ old):
        return False
    store(inside, here, new)
    stale[above, word] = stale[below, word] = stale[y, right] = stale[y, left] = True
    return True
