"""The fast sampler's kernels: many chains side by side, one in each lane of a vector register.

Angles are int32 *ticks*, 2³² to a turn, in a (sites, lanes) array. The difference of two wraps
by itself, so a bond is always in [−π, π), and no rounding error builds up. The loops over lanes
have no branch and call no library, so the compiler vectorizes them for whatever CPU it finds.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import float32, int32, uint64

from xytopo.core.jit import kernel

Array = np.ndarray

# A loop vectorizes only once every call in it is inlined, which the compiler does not do unasked.
_inlined = kernel(forceinline=True, fastmath={"contract"}, no_cpython_wrapper=True)

TICK = 2 * np.pi / 2**32

#: Metropolis proposals at each visit to a site. They share the local field, which is most of the
#: work of one, and together come close to a heat bath.
HITS = 3

#: Chains that advance together: two registers of AVX-512, or four of AVX2.
LANES = 32

# The rows of the scratch array that describes a Metropolis move, in every lane.
_ALONG, _ACROSS, _LOWEST, _HIGHEST, _TURN, _ENERGY, _TRIAL, _TRIAL_ENERGY = range(
    0, 8 * LANES, LANES
)


def _series(function: Callable[[np.ndarray], np.ndarray], limit: float, terms: int) -> tuple:
    """An even function on [−limit, limit] as a polynomial in x², highest power first."""
    fit = np.polynomial.Chebyshev.interpolate(
        lambda square: function(np.sqrt(square)), terms - 1, domain=[0, limit**2]
    )
    return tuple(map(float32, fit.convert(kind=np.polynomial.Polynomial).coef[::-1]))


# Each is good to about 1e-7, the precision of float32.
_SINE = _series(lambda x: np.sin(x) / x, np.pi, 6)
_VERSINE = _series(lambda x: (1 - np.cos(x)) / x**2, np.pi, 6)
_ARCTANGENT = _series(lambda x: np.arctan(x) / x, 1, 8)
_EXPONENTIAL = tuple(map(float32, [1 / 720, 1 / 120, 1 / 24, 1 / 6, 1 / 2, 1, 1]))


@_inlined
def _polynomial(coefficients: tuple, x: Any) -> Any:
    total = coefficients[0]
    for power in range(1, len(coefficients)):
        total = total * x + coefficients[power]
    return total


@_inlined
def _sin(x: Any) -> Any:
    return x * _polynomial(_SINE, x * x)


@_inlined
def _versin(x: Any) -> Any:
    """1 − cos x, which keeps its precision for the small angles of a cold lattice."""
    return x * x * _polynomial(_VERSINE, x * x)


@_inlined
def _slope_angle(y: Any, x: Any) -> Any:
    """arctan(y / x)."""
    ratio = min(abs(x), abs(y)) / max(abs(x), abs(y))
    angle = ratio * _polynomial(_ARCTANGENT, ratio * ratio)
    angle = float32(np.pi / 2) - angle if abs(y) > abs(x) else angle
    return -angle if x * y < float32(0) else angle


@_inlined
def _exp(x: Any) -> Any:
    """exp(x) for x ≥ 0, as the sixteenth power of a Taylor series."""
    power = _polynomial(_EXPONENTIAL, x * float32(1 / 16))
    for _ in range(4):
        power *= power
    return power


@_inlined
def _radians(ticks: Any) -> Any:
    return float32(int32(ticks)) * float32(TICK)


@_inlined
def _folded(angle: Any) -> Any:
    return angle - float32(2 * np.pi) * np.rint(angle * float32(0.5 / np.pi))


@_inlined
def _ticks(radians: Any) -> Any:
    """Radians in [−π, π] as ticks. Going by half keeps π itself from overflowing."""
    return 2 * int32(radians * float32(0.5 / TICK))


@_inlined
def _signed(bits: Any) -> Any:
    """A random int32 as a uniform number in [−1, 1], never 0."""
    return (float32(bits) + float32(0.5)) * float32(2**-31)


@_inlined
def _fill_randomly(words: np.ndarray, counter: Any) -> Any:
    """SplitMix64 (Steele, Lea and Flood 2014). It hashes a counter, so it vectorizes too."""
    for i in range(len(words)):
        counter += uint64(0x9E3779B97F4A7C15)
        word = (counter ^ (counter >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
        word = (word ^ (word >> uint64(27))) * uint64(0x94D049BB133111EB)
        words[i] = word ^ (word >> uint64(31))
    return counter


@_inlined
def _bond(ticks: Array, inside: Any, outside: Any, coupling: Any, lane: Any) -> tuple:
    """A bond's angle, and its share of the local field along and across the spin inside."""
    bond = _radians(ticks[outside, lane] - ticks[inside, lane])
    return bond, coupling * (float32(1) - _versin(bond)), coupling * _sin(bond)


@_inlined
def _reflection_pass(ticks: Array, rim: Array, couplings: Array, wall: float32) -> None:
    """Over-relaxation: mirror each spin in its local field, which costs no energy."""
    for row in range(0, 4 * len(ticks), 4):
        site = rim[row, 0]
        others = rim[row, 1], rim[row + 1, 1], rim[row + 2, 1], rim[row + 3, 1]
        j = couplings[row], couplings[row + 1], couplings[row + 2], couplings[row + 3]
        for lane in range(LANES):
            a, along_a, across_a = _bond(ticks, site, others[0], j[0], lane)
            b, along_b, across_b = _bond(ticks, site, others[1], j[1], lane)
            c, along_c, across_c = _bond(ticks, site, others[2], j[2], lane)
            d, along_d, across_d = _bond(ticks, site, others[3], j[3], lane)
            along = along_a + along_b + along_c + along_d
            across = across_a + across_b + across_c + across_d
            turn = float32(2) * _slope_angle(across, along)
            allowed = (max(a, b, c, d) - wall < turn) & (turn < min(a, b, c, d) + wall)
            ticks[site, lane] += _ticks(turn if allowed else float32(0))


@_inlined
def _store(move: Array, index: Any, value: Any) -> None:
    """Adding zero keeps the compiler from a masked store, which is far slower on AMD CPUs."""
    move[index] = value + float32(0)


@_inlined
def _begin(move: Array) -> None:
    for lane in range(LANES):
        move[_ALONG + lane] = move[_ACROSS + lane] = move[_TURN + lane] = move[_ENERGY + lane] = 0
        move[_LOWEST + lane], move[_HIGHEST + lane] = -np.inf, np.inf


@_inlined
def _feel(move: Array, ticks: Array, inside: Any, outside: Any, coupling: Any, wall: Any) -> None:
    """Add a bond to a group's local field, and to the limits on how far the group may turn."""
    for lane in range(LANES):
        bond, along, across = _bond(ticks, inside, outside, coupling, lane)
        move[_ALONG + lane] += along
        move[_ACROSS + lane] += across
        _store(move, _LOWEST + lane, max(move[_LOWEST + lane], bond - wall))
        _store(move, _HIGHEST + lane, min(move[_HIGHEST + lane], bond + wall))


@_inlined
def _propose(move: Array, reach: Array, scale: float32, noise: Array) -> None:
    """Try turning the group further, by up to ±reach·scale."""
    for lane in range(LANES):
        trial = move[_TURN + lane] + reach[lane] * scale * _signed(noise[lane])
        folded = _folded(trial)
        energy = move[_ALONG + lane] * _versin(folded) - move[_ACROSS + lane] * _sin(folded)
        move[_TRIAL + lane], move[_TRIAL_ENERGY + lane] = trial, energy


@_inlined
def _decide(move: Array, beta: Array, noise: Array) -> None:
    """Metropolis's rule. In one loop with the proposal it was a fifth slower."""
    for lane in range(LANES):
        turn, energy = move[_TURN + lane], move[_ENERGY + lane]
        trial, trial_energy = move[_TRIAL + lane], move[_TRIAL_ENERGY + lane]
        cost = max(beta[lane] * (trial_energy - energy), float32(0))
        accept = abs(_signed(noise[LANES + lane])) * _exp(cost) < float32(1)
        accept &= (move[_LOWEST + lane] < trial) & (trial < move[_HIGHEST + lane])
        _store(move, _TURN + lane, trial if accept else turn)
        _store(move, _ENERGY + lane, trial_energy if accept else energy)


@_inlined
def _finish(move: Array, ticks: Array, site: Any) -> None:
    for lane in range(LANES):
        ticks[site, lane] += _ticks(_folded(move[_TURN + lane]))


@kernel(fastmath={"contract"})
def mixed_sweeps(
    ticks: Array,
    groups: tuple[Array, Array, Array, Array],
    couplings: Array,
    wall: float32,
    beta: Array,
    reach: Array,
    reflections: Array,
    counter: uint64,
) -> None:
    """For each entry of ``reflections``, make a Metropolis pass and that many reflection passes.

    Parameters
    ----------
    ticks : (N, LANES) int32, changed in place
    groups : the tables of `Groups`
    couplings : float32, J for each row of the rim
    wall : no move takes a bond past ±wall, so charges and sector stay. Infinite for free chains
    beta, reach : (LANES,) float32, 1/T and the largest turn proposed to a lone spin
    counter : where the random stream starts
    """
    members, member_starts, rim, rim_starts = groups
    move, noise = np.empty(8 * LANES, float32), np.empty(2 * LANES, int32)
    words = noise.view(uint64)
    for count in reflections:
        for group in range(len(rim_starts) - 1):
            _begin(move)
            stiffness = float32(0)
            for row in range(rim_starts[group], rim_starts[group + 1]):
                stiffness += couplings[row]
                _feel(move, ticks, rim[row, 0], rim[row, 1], couplings[row], wall)
            for _ in range(HITS):
                counter = _fill_randomly(words, counter)
                _propose(move, reach, float32(2) / np.sqrt(stiffness), noise)
                _decide(move, beta, noise)
            for member in range(member_starts[group], member_starts[group + 1]):
                _finish(move, ticks, members[member])
        for _ in range(count):
            _reflection_pass(ticks, rim, couplings, wall)


@_inlined
def _add_angles(sums: Array, row: int, ticks: Array, site: Any, origin: Any, turn: Any) -> None:
    for lane in range(ticks.shape[1]):
        angle = _radians(ticks[site, lane] - ticks[origin, lane] + turn)
        sums[row, 0, lane] += _versin(angle)
        sums[row, 1, lane] += _sin(angle)


@kernel(fastmath={"contract"})
def angle_sums(ticks: Array, height: int, width: int) -> Array:
    """(5, 2, lanes) the sums over the lattice of 1 − cos and of sin, for five angles.

    They are the bonds along y and along x, the spins, and the spins with a whole turn added
    along y and along x. Spins are measured from the first one.
    """
    sums = np.zeros((5, 2, ticks.shape[1]))
    for y in range(height):
        for x in range(width):
            site = y * width + x
            _add_angles(sums, 0, ticks, (y + 1) % height * width + x, site, 0)
            _add_angles(sums, 1, ticks, y * width + (x + 1) % width, site, 0)
            _add_angles(sums, 2, ticks, site, 0, 0)
            _add_angles(sums, 3, ticks, site, 0, (y << 32) // height)
            _add_angles(sums, 4, ticks, site, 0, (x << 32) // width)
    return sums
