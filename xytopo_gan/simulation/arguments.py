"""Checks of the numbers that describe a simulation, made before any work starts."""

from numbers import Integral, Real
from typing import Any

import numpy as np

from xytopo.core import limits
from xytopo.core.errors import InputError
from xytopo.core.spins import Spins

#: A side, or (height, width).
Size = int | tuple[int, int]

MAX_SIDE = 4096
#: With as many sites as this square, a pilot run takes a quarter of a minute.
MAX_SIMULATED_SIDE = 1024
#: Bytes for each site, for the chains of a pilot run and of a few blocks.
WORKING_BYTES = 2000
COLDEST, HOTTEST = 1e-6, 1e6


def whole_number(name: str, value: Any, least: int = 1) -> int:
    """``value`` as an int, if it is one and at least ``least``."""
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number, {least} or more, not {value!r}")
    return int(value)


def integer_pair(name: str, value: Any) -> tuple[int, int]:
    """``value`` as two ints, for y and x."""
    pair = tuple(value) if np.iterable(value) else ()
    if len(pair) != 2 or not all(isinstance(item, Integral) for item in pair):
        raise InputError(f"{name} must be two whole numbers, for y and x, not {value!r}")
    return int(pair[0]), int(pair[1])


def lattice_shape(size: Size) -> tuple[int, int]:
    """The height and width of a periodic lattice."""
    shape = integer_pair("size", size) if np.iterable(size) else (whole_number("size", size),) * 2
    if min(shape) < 3 or max(shape) > MAX_SIDE:
        raise InputError(f"each side must be from 3 to {MAX_SIDE}, not {shape[0]}×{shape[1]}")
    return shape


def simulated_shape(size: Size) -> tuple[int, int]:
    """`lattice_shape`, if the lattice can be equilibrated in a reasonable time."""
    height, width = lattice_shape(size)
    if height * width > MAX_SIMULATED_SIDE**2:
        raise InputError(
            f"{height}×{width} would take too long to equilibrate: "
            f"the simulator goes up to {MAX_SIMULATED_SIDE}×{MAX_SIMULATED_SIDE} sites"
        )
    limits.check_memory(WORKING_BYTES * height * width, "simulate a smaller lattice")
    return height, width


def checked_temperature(value: Any) -> float:
    """One temperature, in units of J/k_B."""
    if not isinstance(value, Real) or not COLDEST <= float(value) <= HOTTEST:
        raise InputError(
            f"the temperature must be a positive number, from {COLDEST:g} to {HOTTEST:g}, "
            f"not {value!r}; ground_state gives the state at zero"
        )
    return float(value)


def check_xy_torus(spins: Spins, job: str) -> None:
    """Refuse any other kind of spin or lattice than the one that this package models."""
    if spins.kind != "polar, torus" or spins.valid is not None:
        raise InputError(f"{job} needs polar XY spins on a whole torus, with no mask, not {spins}")


def chosen_seed(seed: int | None) -> int:
    """The seed as given, or a fresh one that the provenance can record."""
    if seed is None:
        return int(np.random.default_rng().integers(2**53))
    return whole_number("seed", seed, least=0)


def check_memory(n: int, shape: tuple[int, int]) -> None:
    """Refuse an ensemble that cannot be held."""
    limits.check_memory(8 * n * shape[0] * shape[1], "make them in parts, with different seeds")
