"""Signs that values are not what the defaults say: radians, polar, on a torus.

Each check either passes or raises, naming the option that settles the matter. None of them
changes how anything is read, and each looks at a bounded part of the ensemble.
"""

import math
from functools import lru_cache

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.spins import Spins
from xytopo.io.options import option

#: About this many sites are looked at along each axis.
_SITES = 2**14

#: A bond over this part of a period is a jump between its ends. The five-state clock has 0.8.
_JUMP = 0.82


def check_units(spins: Spins, low: float, high: float) -> None:
    """Refuse values from ``low`` to ``high`` that look like codes, turns or degrees."""
    if low == high:
        return
    if low.is_integer() and high.is_integer():
        values = _spread(spins.values, _SITES // spins.values[0].size).ravel()[: 64 * _SITES]
        if (values == np.rint(values)).all():
            raise InputError(
                f"whole numbers from {low:g} to {high:g} have no evident unit: pass the value of "
                f"one full turn, such as {option('units', _likely_turn(low, high))}, "
                f"or {option('units', 'radians')}"
            )
    turn = 0.5 if spins.symmetry == "nematic" else 1.0
    if _wraps(spins, low, high, turn):
        _ask_units("turns", f"values from {low:.3g} to {high:.3g} that jump between these ends")
    if high - low > 2.001 * math.pi and max(-low, high) <= 360 and _like_degrees(spins, low, high):
        _ask_units("degrees", f"values from {low:.3g} to {high:.3g} that are rough as radians")


def check_symmetry(spins: Spins, low: float, high: float) -> None:
    """Refuse angles from ``low`` to ``high`` radians that look like directors."""
    if _wraps(spins, low, high, math.pi):
        raise InputError(
            "angles that fill half a turn and jump between its ends look like directors: "
            f"pass {option('symmetry', 'nematic')}, or {option('symmetry', 'polar')}"
        )


def check_torus(spins: Spins) -> None:
    """Refuse a field that is far rougher across the wrap-around than inside.

    Most bonds across the seam must be rougher than the two bonds in line with them. The seam
    must also be the roughest cut of the lattice, which a wall that happens to lie there is not.
    """
    height, width = spins.lattice
    if min(height, width) < 8:
        return
    values = _spread(spins.values, _SITES // 4 // (height + width))
    sites = _rim_sites(height, width)
    rim = values.reshape(len(values), height * width, *values.shape[3:]).take(sites, axis=1)
    distances = _distances(spins, rim[:, 1:] - rim[:, :-1])
    before, across, after = distances[0] if len(distances) == 1 else distances.mean(axis=0)
    inside = (before + after) / 2
    factor = 1.25 * math.exp(4 / math.sqrt(len(values) * min(height, width)))
    if spins.valid is not None:
        across[~spins.valid.ravel()[sites].all(axis=0)] = np.nan
    if np.count_nonzero(across > factor * inside) < 6:
        return
    seams = [
        _is_open(spins, axis, across[part], inside[part], factor)
        for axis, part in enumerate((slice(width), slice(width, None)))
    ]
    if any(seams):
        where = "" if all(seams) else f" along {'yx'[seams.index(True)]}"
        cylinder = "" if all(seams) else f"{option('periodic', (seams[1], seams[0]))}, "
        raise InputError(
            f"the field is far rougher across the wrap-around{where} than inside, unlike a torus: "
            f"pass {option('periodic', False)}, {cylinder}or {option('periodic', True)}"
        )


def _ask_units(units: str, sign: str) -> None:
    raise InputError(
        f"{sign} look like {units}: pass {option('units', units)}, or {option('units', 'radians')}"
    )


def _likely_turn(low: float, high: float) -> int | str:
    states = int(high - low) + 1
    if states <= 64:
        return states
    return 256 if 181 < states <= 256 else "degrees" if states <= 361 else states


def _spread(array: np.ndarray, count: int) -> np.ndarray:
    """A view of at most ``count`` entries, and at least one, from all along the first axis."""
    return array[:: -(-len(array) // max(count, 1))]


def _lines(spins: Spins, axis: int) -> np.ndarray:
    """(samples, lines, sites[, 3]): some whole lines along y (0) or x (1), NaN where masked."""
    values = _spread(spins.values, max(8, _SITES // (spins.lattice[0] * spins.lattice[1])))
    count = max(16, _SITES // (len(values) * spins.lattice[axis]))
    lines = _spread(np.moveaxis(values, 2 - axis, 0), count).swapaxes(0, 1)
    if spins.valid is None:
        return lines
    valid = _spread(spins.valid if axis else spins.valid.T, count)
    return np.where(valid if spins.planar else valid[..., None], lines, np.nan)


def _bonds(spins: Spins) -> np.ndarray:
    """Absolute differences between the values of some neighbours, not wrapped."""
    bonds = np.abs(np.concatenate([np.diff(_lines(spins, axis)).ravel() for axis in (0, 1)]))
    return bonds if spins.valid is None else bonds[np.isfinite(bonds)]


def _wraps(spins: Spins, low: float, high: float, period: float) -> bool:
    """Whether the values fill [0, period] or ±period/2, and jump between the ends."""
    reach = 1.00015 * period  # π in text with three decimals
    inside = (low >= 0 and high <= reach) or max(-low, high) <= reach / 2
    if not inside or high - low < _JUMP * period:
        return False
    bonds = _bonds(spins)
    # Very cold fields seldom straddle the ends, but one sample and the next lie anywhere.
    steps = np.concatenate([bonds, np.abs(np.diff(spins.values[:_SITES, 0, 0]))])
    jumps = steps[steps > _JUMP * period]
    if not ((bonds > 0) & (bonds < 0.1 * period)).any():
        jumps = jumps[jumps < 0.999 * period]  # Ising and clock angles have both 0 and π
    return len(jumps) >= 3


def _like_degrees(spins: Spins, low: float, high: float) -> bool:
    bonds = _bonds(spins)
    bonds = bonds[bonds > 0]  # equal neighbours are smooth in any unit
    if bonds.size == 0:
        return False
    noise = 1 / math.sqrt(bonds.size)
    wraps = _wraps(spins, low, high, 360) or _wraps(spins, low, high, 180)
    if np.cos(bonds).mean() > 0.02 + 2.5 * noise:
        return wraps and bool(np.median(bonds) < math.pi)
    if wraps:
        return True
    # Hot radians that were never wrapped are also rough, and small as degrees. But they scatter
    # about zero, and neighbours are no more alike than any two sites of a sample.
    lines = _lines(spins, 1)
    if spins.valid is not None:
        lines = np.ma.masked_invalid(lines)
    means = lines.mean(axis=(1, 2), keepdims=True)
    variance = ((lines - means) ** 2).mean()
    alike = (bonds**2).mean() < 2 * variance * (0.96 - 2 * noise)
    return bool(alike or (means**2).mean() > 2 * variance)


@lru_cache(maxsize=16)
def _rim_sites(height: int, width: int) -> np.ndarray:
    """(4, W + H) flat indices: two sites on each side of the seam, by column, then by row."""
    steps = np.arange(-2, 2)[:, None]
    along_y = steps % height * width + np.arange(width)
    along_x = np.arange(height) * width + steps % width
    return np.concatenate([along_y, along_x], axis=1)


def _distances(spins: Spins, differences: np.ndarray) -> np.ndarray:
    """How far apart spins are, from 0 to 1, given the differences of their values."""
    if not spins.planar:
        return np.linalg.norm(differences, axis=-1) / 2
    turns = differences / (2 * spins.max_distance)
    return 2 * np.abs(turns - np.rint(turns))


def _is_open(
    spins: Spins, axis: int, across: np.ndarray, inside: np.ndarray, factor: float
) -> bool:
    """Whether most bonds across a seam are ``factor`` times those in line with them."""
    present = np.isfinite(across)
    ratios = across[present] / (inside[present] + 1e-4)
    if len(ratios) < 8 or (ratios > factor).mean() < 0.7:
        return False
    lines = _lines(spins, axis)
    distances = np.ma.masked_invalid(_distances(spins, np.roll(lines, -1, axis=2) - lines))
    cuts, bonds = distances.mean(axis=(0, 1)), distances.count(axis=(0, 1))
    if bonds[-1] == 0:
        return False
    # A cut through a hole may have too few bonds left for a mean.
    seam, others = cuts[-1], cuts[:-1][2 * bonds[:-1] >= bonds[-1]].compressed()
    if seam < 1.2 * others.max():
        return False
    # Vortices pinned on the seam stretch its bonds a few times over, and the cuts near them too.
    # They stretch at most half of them in any one sample, so here samples are not averaged.
    usual, in_line = np.median(others), (distances[..., 0] + distances[..., -2]) / 2
    far_rougher = distances[..., -1] > np.maximum(4 * in_line, 4.5 * usual)
    return bool(others.max() < 1.2 * usual or far_rougher.mean() >= 0.7)
