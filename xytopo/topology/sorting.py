"""The edges that have no local pair, in the order of the filtration.

A radix sort on the leading bits leaves a few neighbours for an insertion sort to swap. Both keep
ties in the order of the lattice. NumPy's vectorised sort of packed keys took twice as long.
"""

import numpy as np
from numpy import uint32, uint64

from xytopo.core.jit import step
from xytopo.core.simd import spliced

#: Digits are read from the bit patterns between 2⁻¹⁴ and 4, so that cold fields spread out too.
_LOWEST = int(np.float64(2.0**-14).view(np.int64))
_SPAN_BITS = uint64(56)
_HIGHEST = _LOWEST + 2 ** int(_SPAN_BITS) - 1
#: A key is two digits and then the edge's number.
_EDGE_BITS = uint64(32)
#: Beyond this many swaps for each edge, insertion is given up.
_PATIENCE = 8


def digit_bits(n_edges: int) -> int:
    """The width of a digit, for which ``slots`` must have room."""
    return min(n_edges.bit_length() // 2 + 2, 16)


@spliced
def sort_unpaired(
    edges: np.ndarray,
    unpaired: np.ndarray,
    bits: int,
    keys: np.ndarray,
    slots: np.ndarray,
    queue: np.ndarray,
) -> int:
    """Put one sample's unpaired edges at the start of ``queue``, and return their number.

    ``edges`` are (2N,) bits. ``keys``, (2, 2N) uint64, and ``slots``, (2, 2 ** bits) uint32, are
    scratch.
    """
    count = _list_unpaired(unpaired, queue)
    _sort_by_leading_bits(edges, queue, count, uint64(bits), keys, slots)
    if not _insert_in_order(edges, queue, count):
        _sort_by_all_bits(edges, queue, count, keys[0])
    return count


@step
def _list_unpaired(unpaired: np.ndarray, queue: np.ndarray) -> int:
    """Site by site, which is how ties are ordered. Return their number."""
    sites, count = len(queue) // 2, 0
    for site in range(sites):
        queue[uint64(count)] = site
        count += unpaired[site]
        queue[uint64(count)] = sites + site
        count += unpaired[uint64(sites + site)]
    return count


@step
def _sort_by_leading_bits(
    edges: np.ndarray,
    queue: np.ndarray,
    count: int,
    bits: uint64,
    keys: np.ndarray,
    slots: np.ndarray,
) -> None:
    """Two counting sorts, by a low and a high digit. ``slots`` has each digit's next free place."""
    low_digit, dropped = uint64(slots.shape[1] - 1), _SPAN_BITS - bits - bits
    for digit in range(slots.shape[1]):
        slots[0, digit] = slots[1, digit] = 0
    for j in range(count):
        value = edges[queue[j]]
        value = value if value > _LOWEST else _LOWEST
        digits = uint64((value if value < _HIGHEST else _HIGHEST) - _LOWEST) >> dropped
        keys[0, j] = digits << _EDGE_BITS | queue[j]
        slots[0, digits & low_digit] += 1
        slots[1, digits >> bits] += 1
    low_place = high_place = 0
    for digit in range(slots.shape[1]):
        slots[0, digit], low_place = low_place, low_place + slots[0, digit]
        slots[1, digit], high_place = high_place, high_place + slots[1, digit]
    for j in range(count):
        low = keys[0, j] >> _EDGE_BITS & low_digit
        place = slots[0, low]
        slots[0, low], keys[1, place] = place + 1, keys[0, j]
    for j in range(count):
        high = keys[1, j] >> _EDGE_BITS >> bits
        place = slots[1, high]
        slots[1, high], queue[place] = place + 1, uint32(keys[1, j])


@step
def _sort_by_all_bits(edges: np.ndarray, queue: np.ndarray, count: int, spare: np.ndarray) -> None:
    """For many values that share their leading bits: a stable split by each bit, lowest first."""
    for bit in range(63):
        zeros = ones = uint64(0)
        for j in range(count):
            edge = queue[j]
            queue[zeros] = spare[ones] = edge
            one = uint64(edges[edge] >> bit & 1)
            zeros, ones = zeros + (one ^ uint64(1)), ones + one
        for k in range(ones):
            queue[zeros + k] = spare[k]


@step
def _insert_in_order(edges: np.ndarray, queue: np.ndarray, count: int) -> bool:
    """Finish a nearly sorted queue, and tell whether that took few enough swaps."""
    swaps_left, highest = _PATIENCE * count, 0
    for j in range(count):
        edge = queue[j]
        if edges[edge] >= highest:
            highest = edges[edge]
            continue
        place = j
        while place > 0 and edges[queue[place - 1]] > edges[edge]:
            queue[place] = queue[place - 1]
            place -= 1
        queue[place] = edge
        swaps_left -= j - place
        if swaps_left < 0:
            return False
    return True
