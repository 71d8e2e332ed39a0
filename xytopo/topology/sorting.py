"""The edges that have no local pair, in the order of the filtration.

A radix sort on the leading bits leaves a few neighbours for an insertion sort to swap. Both keep
ties in the order of the lattice. NumPy's vectorised sort of packed keys took twice as long.
"""

import numpy as np
from numpy import uint32, uint64

from xytopo.jit import kernel, step

#: The keys follow the bits of the values from 2⁻¹⁴ to 4, so that cold fields spread out too.
_LOWEST = int(np.float64(2.0**-14).view(np.int64))
_KEY_BITS = 56
#: Beyond this many swaps for each edge, insertion is given up.
_PATIENCE = 8


def unpaired_in_order(edges: np.ndarray, unpaired: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sample i's unpaired edges are ``queues[i, :counts[i]]``. ``edges`` are (n, 2N) bits."""
    n, n_edges = edges.shape
    queues, counts = np.empty((n, n_edges), np.uint32), np.empty(n, np.int64)
    digit_bits = n_edges.bit_length() // 2 + 2
    keys, slots = np.empty((2, n_edges), np.uint64), np.empty((2, 1 << digit_bits), np.uint32)
    if not _sort(edges, unpaired, digit_bits, keys, slots, queues, counts):
        for values, queue, count in zip(edges, queues, counts, strict=True):
            queue[:count] = queue[np.argsort(values[queue[:count]], kind="stable")]
    return queues, counts


@kernel(_nrt=False)
def _sort(
    edges: np.ndarray,
    unpaired: np.ndarray,
    digit_bits: int,
    keys: np.ndarray,
    slots: np.ndarray,
    queues: np.ndarray,
    counts: np.ndarray,
) -> bool:
    """Whether all queues are in order. They are not if many values share their leading bits."""
    done = True
    for i in range(len(edges)):
        counts[i] = count = _list_unpaired(unpaired[i], queues[i])
        _sort_by_leading_bits(edges[i], queues[i], count, uint64(digit_bits), keys, slots)
        done = done and _insert_in_order(edges[i], queues[i], count)
    return done


@step
def _list_unpaired(unpaired: np.ndarray, queue: np.ndarray) -> int:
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
    low, shift, half = (
        uint64(slots.shape[1] - 1),
        uint64(_KEY_BITS - 2 * np.int64(bits)),
        uint64(32),
    )
    for digit in range(slots.shape[1]):
        slots[0, digit] = slots[1, digit] = 0
    for j in range(count):
        key = uint64(min(max(edges[queue[j]] - _LOWEST, 0), 2**_KEY_BITS - 1)) >> shift
        keys[0, j] = key << half | queue[j]
        slots[0, key & low] += 1
        slots[1, key >> bits] += 1
    low_place = high_place = 0
    for digit in range(slots.shape[1]):
        slots[0, digit], low_place = low_place, low_place + slots[0, digit]
        slots[1, digit], high_place = high_place, high_place + slots[1, digit]
    for j in range(count):
        key = keys[0, j]
        place = slots[0, key >> half & low]
        slots[0, key >> half & low], keys[1, place] = place + 1, key
    for j in range(count):
        key = keys[1, j]
        place = slots[1, key >> half >> bits]
        slots[1, key >> half >> bits], queue[place] = place + 1, uint32(key)


@step
def _insert_in_order(edges: np.ndarray, queue: np.ndarray, count: int) -> bool:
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
