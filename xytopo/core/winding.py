"""The winding number (Eq. 9) of plain arrays of angles, in integers.

A bond is the difference of two angles, plus the whole turns that bring it within half a turn of 0.
Around any loop the differences cancel, and those *wraps* remain.
"""

import numpy as np

from xytopo.core.jit import kernel

#: A bond this close to half a turn is taken to be exactly half a turn, as in clock models.
TIE = 1e-6


def windings(angles: np.ndarray, period: float = 2 * np.pi) -> np.ndarray:
    """(n, H, W) int8 turns of (n, H, W) angles around each plaquette of a torus, counter-clockwise.

    Examples
    --------
    >>> y, x = np.mgrid[:3, :3]
    >>> windings(np.arctan2(y - 0.5, x - 1.5)[None])[0, :2, :2]
    array([[0, 1],
           [0, 0]], dtype=int8)
    """
    up, right = _wraps(angles, period)
    turns = np.empty_like(up)
    _curl(up, right, turns)
    return turns


def bond_angles(angles: np.ndarray, period: float = 2 * np.pi) -> np.ndarray:
    """(2, n, H, W) angles from each site of a torus to the next along y (0) and along x (1)."""
    reduced = angles - period * np.floor((angles + TIE) * (1 / period))
    differences = np.stack([np.roll(reduced, -1, axis) - reduced for axis in (1, 2)])
    return differences + period * _wraps(angles, period)


def _wraps(angles: np.ndarray, period: float) -> np.ndarray:
    n, height, width = angles.shape
    wraps, reduced = np.empty((2, n, height, width), np.int8), np.empty((height + 1) * width)
    flat = np.ascontiguousarray(angles, np.float64).reshape(n, height * width)
    flat.flags.writeable = False  # one compilation serves arrays of both kinds
    _fill_wraps(flat, period, reduced, *wraps.reshape(2, *flat.shape))
    return wraps


@kernel(_nrt=False)
def _fill_wraps(
    angles: np.ndarray, period: float, reduced: np.ndarray, up: np.ndarray, right: np.ndarray
) -> None:
    """Samples are flat, for long loops. A tie is positive from the smaller angle to the larger."""
    sites = angles.shape[1]
    width, limit = len(reduced) - sites, period / 2 + TIE
    above, beside = reduced[width:], reduced[1:]
    for i in range(len(angles)):
        for s in range(sites):
            reduced[s] = angles[i, s] - period * np.floor((angles[i, s] + TIE) * (1 / period))
        for s in range(width):
            reduced[sites + s] = reduced[s]
        for s in range(sites):
            along_y, along_x = above[s] - reduced[s], beside[s] - reduced[s]
            up[i, s] = (along_y < -limit) - (along_y > limit)
            right[i, s] = (along_x < -limit) - (along_x > limit)
        for s in range(width - 1, sites, width):
            along_x = reduced[s - width + 1] - reduced[s]
            right[i, s] = (along_x < -limit) - (along_x > limit)


@kernel(_nrt=False)
def _curl(up: np.ndarray, right: np.ndarray, turns: np.ndarray) -> None:
    n, height, width = up.shape
    for i in range(n):
        for y in range(height):
            bottom, top, sides, row = right[i, y], right[i, (y + 1) % height], up[i, y], turns[i, y]
            for x in range(width - 1):
                row[x] = bottom[x] + sides[x + 1] - top[x] - sides[x]
            row[-1] = bottom[-1] + sides[0] - top[-1] - sides[-1]
