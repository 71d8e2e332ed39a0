"""The fast sampler's kernels: many chains side by side, one in each lane of a vector register.

Angles are int32 *ticks*, 2³² to a turn, in an (H, W, chains) array. The difference of two wraps
by itself, so a bond is always in [−π, π), and no rounding error builds up. The loops over chains
have no branch and call no library, so the compiler vectorizes them for whatever CPU it finds.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numpy import float32, int32, uint64

from xytopo.jit import kernel

inline = numba.njit(
    error_model="numpy",
    no_cpython_wrapper=True,
    no_cfunc_wrapper=True,
    forceinline=True,
    fastmath={"contract"},
)

TICK = 2 * np.pi / 2**32

#: Metropolis proposals at each visit to a site. They share the local field, which is most of the
#: work of one, and together come close to a heat bath.
HITS = 3


def _series(function: Callable[[np.ndarray], np.ndarray], limit: float, terms: int) -> tuple:
    """An even function on [−limit, limit] as a polynomial in x², highest power first."""
    fit = np.polynomial.Chebyshev.interpolate(
        lambda square: function(np.sqrt(square)), terms - 1, domain=[0, limit**2]
    )
    return tuple(float32(fit.convert(kind=np.polynomial.Polynomial).coef[::-1]))


# Each is good to about 1e-7, the precision of float32.
_SINE = _series(lambda x: np.sin(x) / x, np.pi, 6)
_VERSINE = _series(lambda x: (1 - np.cos(x)) / x**2, np.pi, 6)
_ARCTANGENT = _series(lambda x: np.arctan(x) / x, 1, 8)
_EXPONENTIAL = tuple(float32([1 / 720, 1 / 120, 1 / 24, 1 / 6, 1 / 2, 1, 1]))


@inline
def _polynomial(coefficients: tuple, x: Any) -> Any:
    total = coefficients[0]
    for power in range(1, len(coefficients)):
        total = total * x + coefficients[power]
    return total


@inline
def _sin(x: Any) -> Any:
    return x * _polynomial(_SINE, x * x)


@inline
def _versin(x: Any) -> Any:
    """1 − cos x, which keeps its precision for the small angles of a cold lattice."""
    return x * x * _polynomial(_VERSINE, x * x)


@inline
def _slope_angle(y: Any, x: Any) -> Any:
    """arctan(y / x)."""
    ratio = min(abs(x), abs(y)) / max(abs(x), abs(y))
    angle = ratio * _polynomial(_ARCTANGENT, ratio * ratio)
    angle = float32(np.pi / 2) - angle if abs(y) > abs(x) else angle
    return -angle if x * y < float32(0) else angle


@inline
def _exp(x: Any) -> Any:
    """exp(x) for x ≥ 0, as the sixteenth power of a Taylor series."""
    power = _polynomial(_EXPONENTIAL, x * float32(1 / 16))
    for _ in range(4):
        power *= power
    return power


@inline
def _radians(ticks: Any) -> Any:
    return float32(int32(ticks)) * float32(TICK)


@inline
def _folded(angle: Any) -> Any:
    return angle - float32(2 * np.pi) * np.rint(angle * float32(0.5 / np.pi))


@inline
def _ticks(radians: Any) -> Any:
    return int32(radians * float32(1 / TICK))


@inline
def _fill_randomly(words: np.ndarray, counter: Any) -> Any:
    """SplitMix64 (Steele, Lea and Flood 2014). It hashes a counter, so it vectorizes too."""
    for i in range(len(words)):
        counter += uint64(0x9E3779B97F4A7C15)
        word = (counter ^ (counter >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
        word = (word ^ (word >> uint64(27))) * uint64(0x94D049BB133111EB)
        words[i] = word ^ (word >> uint64(31))
    return counter


@inline
def _surroundings(ticks: np.ndarray, site: Any, around: Any, chain: Any, wall: Any) -> tuple:
    """The local field along and across a spin, and how far the spin may turn either way.

    The charges and the sector stay the same as long as no bond passes the wall at ±π.
    """
    own = ticks[site, chain]
    a = _radians(ticks[around[0], chain] - own)
    b = _radians(ticks[around[1], chain] - own)
    c = _radians(ticks[around[2], chain] - own)
    d = _radians(ticks[around[3], chain] - own)
    along = float32(4) - (_versin(a) + _versin(b) + _versin(c) + _versin(d))
    across = _sin(a) + _sin(b) + _sin(c) + _sin(d)
    return along, across, max(a, b, c, d) - wall, min(a, b, c, d) + wall


@inline
def _reflect(ticks: np.ndarray, site: Any, around: Any, wall: Any) -> None:
    """Over-relaxation: mirror a spin in its local field, which costs no energy."""
    for chain in range(ticks.shape[1]):
        along, across, lowest, highest = _surroundings(ticks, site, around, chain, wall)
        half = _slope_angle(across, along)
        allowed = (lowest < half + half) & (half + half < highest)
        ticks[site, chain] += 2 * _ticks(half if allowed else float32(0))


@inline
def _heat(
    ticks: np.ndarray,
    site: Any,
    around: Any,
    wall: Any,
    beta: np.ndarray,
    step: np.ndarray,
    noise: np.ndarray,
) -> None:
    """Metropolis: propose turns of up to ±step. Half a random word proposes, half decides."""
    for chain in range(ticks.shape[1]):
        along, across, lowest, highest = _surroundings(ticks, site, around, chain, wall)
        turn, energy = float32(0), float32(0)
        for hit in range(HITS):
            trial = turn + step[chain] * float32(noise[2 * hit, chain]) * float32(2**-31)
            uniform = abs(float32(noise[2 * hit + 1, chain]) + float32(0.5)) * float32(2**-31)
            folded = _folded(trial)
            trial_energy = along * _versin(folded) - across * _sin(folded)
            cost = max(beta[chain] * (trial_energy - energy), float32(0))
            accept = (uniform * _exp(cost) < float32(1)) & (lowest < trial) & (trial < highest)
            turn, energy = (trial, trial_energy) if accept else (turn, energy)
        ticks[site, chain] += 2 * _ticks(_folded(turn) * float32(0.5))


@kernel(fastmath={"contract"})
def mixed_sweeps(
    ticks: np.ndarray,
    visits: np.ndarray,
    wall: Any,
    beta: np.ndarray,
    step: np.ndarray,
    reflections: np.ndarray,
    seed: Any,
) -> None:
    noise = np.empty((2 * HITS, ticks.shape[1]), int32)
    words = noise.reshape(-1).view(uint64)
    for count in reflections:
        for i in range(len(visits)):
            seed = _fill_randomly(words, seed)
            around = visits[i, 1], visits[i, 2], visits[i, 3], visits[i, 4]
            _heat(ticks, visits[i, 0], around, wall, beta, step, noise)
        for _ in range(count):
            for i in range(len(visits)):
                around = visits[i, 1], visits[i, 2], visits[i, 3], visits[i, 4]
                _reflect(ticks, visits[i, 0], around, wall)
