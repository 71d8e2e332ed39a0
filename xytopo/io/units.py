"""Signs that angles are not in radians, or that they are directors.

Each check either passes or raises, naming the option that settles the matter. None of them
changes how anything is read.
"""

import math
from typing import Any, NamedTuple, NoReturn

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.numbers import as_numbers
from xytopo.io.options import FULL_TURNS, option

#: What `Spins.reading` calls numbers whose unit nobody has stated.
ASSUMED = "taken as radians"

#: About this many bonds are looked at along each axis.
_BONDS = 2**13

#: A bond over this part of a period is a jump between its ends. The five-state clock has 0.8.
_JUMP = 0.82

#: The other units in which angles usually come, and their names.
_OTHERS: dict[str | int, str] = {"turns": "turns", 2: "angles over π", "degrees": "degrees"}


class Glimpse(NamedTuple):
    """What the checks see of an ensemble."""

    values: np.ndarray  #: (k, H, W), with NaN where a site is absent
    low: float  #: of all its values
    high: float
    corner: np.ndarray  #: one site of successive samples

    @classmethod
    def of(cls, values: np.ndarray) -> "Glimpse":
        """A glimpse of these values alone."""
        return cls(values, float(np.nanmin(values)), float(np.nanmax(values)), values[:, 0, 0])

    def bonds(self) -> np.ndarray:
        """Absolute differences between some neighbours, in whole lines, not wrapped."""
        step = -(-self.values.size // _BONDS)
        step = min(step, max(1, min(self.values.shape[1:]) // 16))
        along = np.diff(self.values[:, ::step]), np.diff(self.values[:, :, ::step], axis=1)
        bonds = np.abs(np.concatenate([each.ravel() for each in along]))
        return bonds[np.isfinite(bonds)]

    def within(self, period: float) -> bool:
        """Whether the values lie in [0, period] or in ±period/2."""
        reach = 1.00015 * period  # π in text with three decimals
        return (self.low >= 0 and self.high <= reach) or max(-self.low, self.high) <= reach / 2

    def wraps(self, period: float) -> bool:
        """Whether the values fill a period, and jump between its ends."""
        if not self.within(period) or self.high - self.low < _JUMP * period:
            return False
        bonds = self.bonds()
        # Very cold fields seldom straddle the ends, but one sample and the next lie anywhere.
        steps = np.concatenate([bonds, np.abs(np.diff(self.corner))])
        jumps = steps[steps > _JUMP * period]
        if not ((bonds > 0) & (bonds < 0.1 * period)).any():
            jumps = jumps[jumps < 0.999 * period]  # Ising and clock angles have both 0 and π
        return len(jumps) >= 3

    def neighbours_are_alike(self) -> bool:
        """Whether they are more so than any two sites of a sample, unlike in white noise."""
        bonds = self.bonds()
        variance = np.nanmean(np.nanvar(self.values, axis=(1, 2)))
        return bool((bonds**2).mean() < 2 * variance * (0.96 - 2 / math.sqrt(bonds.size)))

    def typical_bond(self, turn: float = 2 * math.pi, fold: int = 1) -> float:
        """The median turn between neighbours, in units in which a period is 2π."""
        periods = self.bonds()[:_BONDS] * (fold / turn)
        return (
            2 * math.pi * float(np.median(np.abs(periods - np.rint(periods))))
            if periods.size
            else 0
        )


def in_words(units: str | float | None) -> str:
    """What `Spins.reading` calls numbers in these units."""
    if units is None or isinstance(units, str):
        return units or ASSUMED
    return f"angles with {units:g} to a full turn"


def check_units(seen: Glimpse, fold: int, temperature: Any = None) -> None:
    """Refuse values that look like codes, turns, angles over π or degrees."""
    _, low, high, _ = seen
    if low == high:
        return
    if low.is_integer() and high.is_integer() and not (seen.values % 1 > 0).any():
        raise InputError(
            f"whole numbers from {low:g} to {high:g} have no evident unit: pass the value of one "
            f"full turn, such as {option('units', _likely_turn(low, high, fold))}, "
            f"or {option('units', 'radians')}"
        )
    if -low == high == 0.5 and not (np.abs(seen.values) < 0.5).any():
        raise InputError(
            f"values of ±½ look like Ising spins: pass {option('units', 2)}, which puts them half "
            f"a turn apart, or {option('units', 'radians')}"
        )
    for units in ("turns", 2):
        if seen.wraps(_turn(units) / fold):
            _ask(seen, units, "jump between these ends")
    if high - low > 2.5 * math.pi and max(-low, high) <= 360 and _like_degrees(seen):
        _ask(seen, "degrees", "are rough as radians")
    if temperature is not None and fold == 1:
        given = np.ravel(as_numbers(temperature, "temperature")).real[:_BONDS]
        if given.size and 0 < (usual := float(np.median(given))) < 1.5:
            # Equipartition gives a bond the variance T/2, and anharmonicity a little more.
            expected = 0.6745 * math.sqrt(usual / 2) * (1 + 0.35 * usual)
            check_scale(seen, fold, expected, f"T = {usual:g}")


def check_scale(seen: Glimpse, fold: int, expected: float, evidence: str) -> None:
    """Refuse values whose bonds have the ``expected`` size in another unit, and not in radians."""
    others = [
        u for u in _OTHERS if seen.within(_turn(u)) and (u != "degrees" or seen.high - seen.low > 1)
    ]

    def misfit(turn: float) -> float:
        return abs(math.log((seen.typical_bond(turn, fold) + 1e-12) / expected))

    if expected > 0 and others and misfit(2 * math.pi) > math.log(2):
        best = min(others, key=lambda units: misfit(_turn(units)))
        if misfit(_turn(best)) < math.log(1.4) and seen.neighbours_are_alike():
            _ask(seen, best, f"as radians do not fit {evidence}")


def check_symmetry(seen: Glimpse) -> None:
    """Refuse radians that look like directors."""
    if seen.wraps(math.pi):
        raise InputError(
            "angles that fill half a turn and jump between its ends look like directors: "
            f"pass {option('symmetry', 'nematic')}, or {option('symmetry', 'polar')}"
        )


def _turn(units: str | int) -> float:
    return FULL_TURNS[units] if isinstance(units, str) else units


def _ask(seen: Glimpse, units: Any, sign: str) -> NoReturn:
    raise InputError(
        f"values from {seen.low:.3g} to {seen.high:.3g} that {sign} look like {_OTHERS[units]}: "
        f"pass {option('units', units)}, or {option('units', 'radians')}"
    )


def _likely_turn(low: float, high: float, fold: int) -> int | str:
    """The states of a clock; else degrees, their tenths or hundredths, or a camera's bits."""
    if (states := int(high - low) + 1) <= 64:
        return states * fold
    turns = {181: "degrees", 256: 256 * fold, 361: "degrees", 3601: 3600, 4096: 4096 * fold}
    turns |= {36001: 36000, 65536: 65536 * fold}
    return next((turns[most] for most in turns if max(states, high) <= most), states)  # type: ignore[return-value]


def _like_degrees(seen: Glimpse) -> bool:
    bonds = seen.bonds()
    # Equal neighbours are smooth in any unit, and opposite ones speak for radians.
    bonds = bonds[np.abs(np.sin(bonds)) > 1e-5]
    if bonds.size == 0:
        return False
    noise, wraps = 1 / math.sqrt(bonds.size), seen.wraps(360) or seen.wraps(180)
    if np.cos(bonds).mean() > 0.02 + 2.5 * noise:
        return wraps and bool(np.median(bonds) < math.pi)
    # Hot radians that were never wrapped are also rough, and small as degrees. But they scatter
    # about zero, and neighbours are no more alike than any two sites of a sample.
    means = np.nanmean(seen.values, axis=(1, 2), keepdims=True)
    variance = np.nanmean((seen.values - means) ** 2)
    return bool(wraps or seen.neighbours_are_alike() or (means**2).mean() > 2 * variance)
