"""Breadth-first search from 64 sites at once, one bit for each.

Every step sweeps the whole lattice, in a loop without branches that the compiler turns into vector
instructions. That beats 64 separate searches where a cluster fills the lattice and paths are short.
"""

import numpy as np

from xytopo.jit import kernel, step

SOURCES = 64


def flood(neighbours: np.ndarray, shape: tuple[int, int], sources: np.ndarray):
    height, width = shape
    own = np.arange(height * width, dtype=np.uint32)
    doors = np.zeros((height + 2, width + 2), np.uint8)
    reached = np.zeros((2, doors.size), np.uint64)
    farthest = np.zeros(doors.shape, np.int32)
    eccentricities = np.zeros(len(sources), np.int32)
    _flood(
        neighbours,
        sources,
        height,
        width,
        doors.ravel(),
        reached[0],
        reached[1],
        farthest.ravel(),
        eccentricities,
    )
    return eccentricities, farthest[1:-1, 1:-1].ravel()


@kernel
def _flood(neighbours, sources, height, width, doors, reached, spare, farthest, eccentricities):
    stride = width + 2
    for y in range(height):
        for x in range(width):
            site = y * width + x
            bits = 0
            for side in range(4):
                bits |= (neighbours[site, side] != site) << side
            doors[(y + 1) * stride + x + 1] = bits
    for bit in range(len(sources)):
        y, x = divmod(np.int64(sources[bit]), width)
        reached[(y + 1) * stride + x + 1] = np.uint64(1) << np.uint64(bit)
    distance = 0
    growing = ~np.uint64(0)
    while growing:
        distance += 1
        _wrap(reached, height, width)
        before = growing
        growing = _spread(doors, reached, spare, farthest, np.uint64(stride), np.int32(distance))
        reached, spare = spare, reached
        if before != growing:
            for bit in range(len(sources)):
                if (before ^ growing) >> np.uint64(bit) & np.uint64(1):
                    eccentricities[bit] = distance - 1


@step
def _wrap(reached, height, width):
    stride = width + 2
    for row in range(stride, (height + 1) * stride, stride):
        reached[np.uint64(row)] = reached[np.uint64(row + width)]
        reached[np.uint64(row + width + 1)] = reached[np.uint64(row + 1)]
    for x in range(stride):
        reached[np.uint64(x)] = reached[np.uint64(height * stride + x)]
        reached[np.uint64((height + 1) * stride + x)] = reached[np.uint64(stride + x)]


@step
def _spread(doors, reached, result, farthest, stride, distance):
    one, nothing = np.uint64(1), np.uint64(0)
    growing = nothing
    for site in range(stride, np.uint64(len(doors)) - stride):
        door, old = doors[site], reached[site]
        up, right, down, left = (
            reached[site + stride],
            reached[site + one],
            reached[site - stride],
            reached[site - one],
        )
        new = old | (up if door & 1 else nothing) | (right if door & 2 else nothing)
        new |= (down if door & 4 else nothing) | (left if door & 8 else nothing)
        result[site] = new
        growing |= new ^ old
        farthest[site] = max(farthest[site], np.int32(distance * (new != old)))
    return growing
