"""Wolff's single-cluster algorithm for the free XY model, as fast as we can make it."""

import time

import numba
import numpy as np
from numpy import float32, uint64

#: Flips between two records, which are then a few to an autocorrelation time.
CLUSTERS = 8
#: A bond joins if its cost exceeds an exponential variate, which is looked up instead of computed.
_VARIATES = -np.log((np.arange(2**16) + 0.5) / 2**16).astype(np.float32)


@numba.njit(cache=True, fastmath=True)
def _flip_clusters(
    spins: np.ndarray, side: int, beta: float, draws: np.ndarray, variates: np.ndarray
) -> int:
    """Flip a cluster for each row of ``draws``, and count the spins. The side is a power of 2.

    A flipped spin points away from the cluster and is never added again, so none is marked.
    """
    sites, flipped = uint64(side * side), 0
    across, up, one = uint64(side - 1), uint64(side), uint64(1)
    queue, pulls = np.empty(sites + one, np.uint32), np.empty(sites + one, np.float32)
    for first, direction, seed in draws:
        x, y = float32(np.cos(2 * np.pi * direction)), float32(np.sin(2 * np.pi * direction))
        site, bits = uint64(first * sites), uint64(seed * 2.0**63) | one
        along = spins[site, 0] * x + spins[site, 1] * y
        spins[site, 0] -= float32(2) * along * x
        spins[site, 1] -= float32(2) * along * y
        queue[0], pulls[0], done, count = site, along, uint64(0), one
        while done < count:
            site, pull = uint64(queue[done]), float32(2 * beta) * pulls[done]
            done += one
            bits ^= bits << uint64(13)
            bits ^= bits >> uint64(7)
            bits ^= bits << uint64(17)
            row, noise = site & ~across, bits
            left, right = row | (site - one) & across, row | (site + one) & across
            for other in (left, right, (site + up) & (sites - one), (site - up) & (sites - one)):
                along = spins[other, 0] * x + spins[other, 1] * y
                joins = pull * along > variates[noise & uint64(0xFFFF)]
                noise >>= uint64(16)
                change = float32(2) * along * float32(joins)  # a branch would be mispredicted
                spins[other, 0] -= change * x
                spins[other, 1] -= change * y
                queue[count], pulls[count] = other, along
                count += uint64(joins)
        flipped += int(np.int64(count))
    return flipped


def run(side: int, temperature: float, records: int) -> tuple[np.ndarray, float]:
    """(records, 2) energy and magnetization of one chain, and the seconds for each record.

    Only the flips are timed: neither the burn-in nor the measuring.
    """
    rng, spins = np.random.default_rng(0), np.zeros((side * side, 2), np.float32)
    spins[:, 0] = 1
    field = spins.view(np.complex64).reshape(side, side)
    _flip_clusters(spins, side, 1 / temperature, rng.random((400, 3)), _VARIATES)
    series, seconds = np.empty((records, 2)), 0.0
    for record, draws in zip(series, rng.random((records, CLUSTERS, 3)), strict=True):
        began = time.process_time()
        _flip_clusters(spins, side, 1 / temperature, draws, _VARIATES)
        seconds += time.process_time() - began
        field /= np.abs(field)
        bonds = field.conj() * (np.roll(field, 1, 0) + np.roll(field, 1, 1))
        record[:] = -bonds.real.mean(dtype=float), abs(field.mean(dtype=complex))
    return series, seconds / records
