"""Angles and random numbers for sixteen chains at once, one in each lane of a vector.

Angles are int32 *ticks*, 2³² to a turn. The difference of two wraps by itself, so a bond is always
in [−π, π), and no rounding error builds up. Functions are polynomials, good to about 1e-7.
"""

from collections.abc import Callable

import numpy as np

from xytopo.core.simd import (
    Vector,
    bits_to_float,
    greatest,
    inlined,
    least,
    load,
    rint,
    store,
    to_float,
    to_int,
    where,
)

#: The lanes of a vector of float32 or int32.
WIDTH = 16
TICK = 2 * np.pi / 2**32

#: A complex number in each lane, such as a spin or a local field.
Pair = tuple[Vector, Vector]


def _series(function: Callable[[np.ndarray], np.ndarray], limit: float, terms: int) -> tuple:
    """An even function on [−limit, limit] as a polynomial in x², highest power first."""
    fit = np.polynomial.Chebyshev.interpolate(
        lambda square: function(np.sqrt(square)), terms - 1, domain=[0, limit**2]
    )
    return tuple(map(float, fit.convert(kind=np.polynomial.Polynomial).coef[::-1]))


_SINE = _series(lambda x: np.sin(x) / x, np.pi, 6)
_VERSINE = _series(lambda x: (1 - np.cos(x)) / x**2, np.pi, 6)
_ARCTANGENT = _series(lambda x: np.arctan(x) / x, 1, 8)
_EXPONENTIAL = (1 / 720, 1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0, 1.0)


@inlined
def _polynomial(coefficients: tuple, x: Vector) -> Vector:
    total = coefficients[0] * x + coefficients[1]
    for power in range(2, len(coefficients)):
        total = total * x + coefficients[power]
    return total


@inlined
def versin_sin(angle: Vector) -> Pair:
    """1 − cos and sin in [−π, π]. The first keeps its precision in a cold lattice."""
    square = angle * angle
    return square * _polynomial(_VERSINE, square), angle * _polynomial(_SINE, square)


@inlined
def unit(angle: Vector) -> Pair:
    """The spin with this angle in [−π, π]."""
    versine, sine = versin_sin(angle)
    return 1 - versine, sine


@inlined
def angle_of(z: Pair) -> Vector:
    """arctan2(y, x)."""
    x, y = abs(z[0]), abs(z[1])
    ratio = least(x, y) / greatest(x, y)
    angle = ratio * _polynomial(_ARCTANGENT, ratio * ratio)
    angle = where(y > x, np.pi / 2 - angle, angle)
    angle = where(z[0] < 0, np.pi - angle, angle)
    return where(z[1] < 0, -angle, angle)


@inlined
def plus(a: Pair, b: Pair) -> Pair:
    """The sum of complex numbers."""
    return a[0] + b[0], a[1] + b[1]


@inlined
def times(a: Pair, b: Pair) -> Pair:
    """The product of complex numbers, which adds their angles."""
    return a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]


@inlined
def seen_from(a: Pair, b: Pair) -> Pair:
    """``b`` times the conjugate of ``a``: its parts along and across the spin ``a``."""
    return a[0] * b[0] + a[1] * b[1], a[0] * b[1] - a[1] * b[0]


@inlined
def exp(x: Vector) -> Vector:
    """exp(x), with x held within ±80."""
    x = least(greatest(x, -80), 80)
    doublings = rint(x * (1 / np.log(2)))
    power_of_two = bits_to_float((to_int(doublings) + 127) << 23)
    return power_of_two * _polynomial(_EXPONENTIAL, x - doublings * np.log(2))


@inlined
def radians(ticks: Vector) -> Vector:
    """Ticks as radians in [−π, π]."""
    return to_float(ticks) * TICK


@inlined
def to_ticks(angle: Vector) -> Vector:
    """Radians in [−π, π] as ticks. Going by half keeps π itself from overflowing."""
    return to_int(angle * (0.5 / TICK)) << 1


@inlined
def folded(angle: Vector) -> Vector:
    """Any angle, brought into [−π, π]."""
    return angle - 2 * np.pi * rint(angle * (0.5 / np.pi))


@inlined
def random_bits(state: np.ndarray) -> Vector:
    """xoshiro128++ (Blackman and Vigna), with a stream for each lane of a (4, 16) int32 state."""
    a, b = load(state, 0), load(state, WIDTH)
    c, d = load(state, 2 * WIDTH) ^ a, load(state, 3 * WIDTH)
    total, d = a + d, d ^ b
    store(state, 0, a ^ d)
    store(state, WIDTH, b ^ c)
    store(state, 2 * WIDTH, c ^ (b << 9))
    store(state, 3 * WIDTH, (d << 11) | (d >> 21))
    return ((total << 7) | (total >> 25)) + a


@inlined
def uniform(state: np.ndarray) -> Vector:
    """Random numbers in (−1, 1), symmetric about 0 and never 0."""
    return (to_float(random_bits(state) >> 8) - (2**23 - 0.5)) * 2.0**-23


@inlined
def random_below(state: np.ndarray, count: int) -> int:
    """One random whole number for all lanes."""
    random_bits(state)
    return (state[0, 0] & 0xFFFFFFFF) * count >> 32


@inlined
def get(pairs: np.ndarray, index: int) -> Pair:
    """An entry of an (entries, 2, 16) array."""
    return load(pairs, 2 * WIDTH * index), load(pairs, 2 * WIDTH * index + WIDTH)


@inlined
def put(pairs: np.ndarray, index: int, pair: Pair) -> None:
    """Write an entry of an (entries, 2, 16) array."""
    store(pairs, 2 * WIDTH * index, pair[0])
    store(pairs, 2 * WIDTH * index + WIDTH, pair[1])


@inlined
def accepts(cost: Vector, state: np.ndarray) -> Vector:
    """True with the probability exp(−cost), or always if that is above 1."""
    return (to_float(random_bits(state) >> 1) + 0.5) * exp(cost) < 2.0**31
