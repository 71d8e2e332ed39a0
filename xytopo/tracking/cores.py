"""Where in its plaquette a defect lies, and its phase, by a fit to the spins around it.

The model is θ = k·arg(r − core) + phase + gradient·r. The gradient stands for spin waves and for
distant defects. The fields of close ones are subtracted first. In the kernels, angles are in turns,
and lengths are counted from the centre of the defect's plaquette.
"""

from typing import NamedTuple

import numpy as np

from xytopo.core.jit import kernel
from xytopo.core.spins import Spins

#: The 6×6 sites around a plaquette, nearest first, less the corners: 32 fill the vector registers.
_SITES = 32
_WINDOW = np.array(sorted(np.ndindex(6, 6), key=lambda s: np.hypot(*np.subtract(s, 2.5)))) - 2
_Y, _X = np.ascontiguousarray(_WINDOW[:_SITES].T - 0.5, np.float32)

#: The steps to the plaquettes that count as close, nearest first, and the most defects to take.
_REACH, _MOST_CLOSE = 6, 6
_CLOSE = np.argwhere(np.ones((2 * _REACH + 1,) * 2)) - _REACH
_CLOSE = np.array(sorted(_CLOSE[np.hypot(*_CLOSE.T) < _REACH + 0.5], key=lambda s: s @ s)[1:])
#: A spin within 0.2 site of the core says little about where that is. This is the square.
_CORE = np.float32(0.04)
#: A core stays inside its plaquette, so that rounding down gives the winding numbers back.
_HALF = 0.499
#: Passes over close defects, steps of Gauss and Newton, and the move in sites that ends both.
_SWEEPS, _STEPS, _SETTLED = 3, 5, 0.05

_TURN = np.float32(1 / (2 * np.pi))
#: atan(t) / t in turns, as a cubic in t² for t up to 1. It errs by 0.02°.
_T = np.linspace(1e-3, 1, 64)
_ARCTAN = tuple(np.polyfit(_T**2, np.arctan(_T) / _T * _TURN, 3).astype(np.float32))

_step = kernel(_nrt=False, fastmath=True, no_cpython_wrapper=True)


class _Field(NamedTuple):
    angles: np.ndarray  #: (n, H, W)
    turn: float  #: 1 / period
    valid: np.ndarray  #: (H, W)
    rows: np.ndarray  #: entry ``_REACH + y`` is the row at y, or −1 beyond an open edge
    columns: np.ndarray
    defects: np.ndarray  #: (m, 4) sample, y, x and sign
    numbers: np.ndarray  #: (n, H, W) the defect on each plaquette, from 1; 0 in an open last row


def fit_cores(spins: Spins, charges: np.ndarray) -> tuple[np.ndarray, ...]:
    """The sample, y, x, charge and phase of each defect, given the charges of all plaquettes.

    The phase is θ − k·arg(r − core) at the core, in radians, within half a period of 0.
    """
    sample, y, x = where = np.unravel_index(np.flatnonzero(charges != 0), charges.shape)
    charge = charges[where].astype(np.result_type(charges, np.int64))
    defects = np.stack([*where, np.sign(charge).astype(np.int64)], axis=1)
    numbers = np.zeros(spins.values.shape, np.int32)
    numbers[where] = np.arange(1, len(defects) + 1)
    angles, period = spins.values.view(), spins.space.period
    angles.flags.writeable = False  # one compilation serves arrays of both kinds
    rows, columns = map(_sites_along, spins.lattice, spins.periodic)
    field = _Field(angles, 1 / period, spins.grid.sites.copy(), rows, columns, defects, numbers)

    fits = np.zeros((len(defects), 6), np.float32)
    scratch = np.empty((2, _SITES), np.float32), np.empty((6, _SITES), np.float32)
    _fit_all(field, fits, np.ones(len(fits), bool), *scratch, np.empty((5, 6), np.float32))
    dy, dx, phase = fits[:, [0, 1, 5]].astype(float).T
    return sample, y + 0.5 + dy, x + 0.5 + dx, charge, (phase - np.rint(phase)) * period


def _sites_along(side: int, periodic: bool) -> np.ndarray:
    sites = np.arange(-_REACH, side + _REACH)
    return sites % side if periodic else np.where((sites < 0) | (sites >= side), -1, sites)


@kernel(_nrt=False)
def _fit_all(
    field: _Field,
    fits: np.ndarray,
    unsettled: np.ndarray,
    window: np.ndarray,
    terms: np.ndarray,
    system: np.ndarray,
) -> None:
    """A fit is y, x, the phase and the gradient, and then the phase with the close defects'."""
    for i in range(len(fits)):
        _guess(field, i, fits[i])
    for _ in range(_SWEEPS):
        for i in range(len(fits)):
            if not unsettled[i]:
                continue
            fit, sign = fits[i], np.float32(field.defects[i, 3])
            y, x = fit[0], fit[1]
            _gather(field, i, window)
            close, share = _subtract_close(field, i, fits, window[0])
            _start_phase(sign, window[0], fit)
            for _ in range(_STEPS):
                _linearise(sign, window, fit, terms)
                if _improve(terms, system, fit) < _SETTLED:
                    break
            fit[5] = fit[2] + fit[3] * fit[0] + fit[4] * fit[1] + share
            unsettled[i] = close and abs(fit[0] - y) + abs(fit[1] - x) > _SETTLED / 4


@_step
def _guess(field: _Field, i: int, fit: np.ndarray) -> None:
    """The nearer the core is to a side of its plaquette, the more of the turn that side takes."""
    angles, y, x = field.angles[field.defects[i, 0]], field.defects[i, 1], field.defects[i, 2]
    y1, x1 = field.rows[_REACH + y + 1], field.columns[_REACH + x + 1]
    a, b, c, d = angles[y, x], angles[y, x1], angles[y1, x1], angles[y1, x]
    bottom, right = _wrapped((b - a) * field.turn), _wrapped((c - b) * field.turn)
    top, left = _wrapped((d - c) * field.turn), _wrapped((a - d) * field.turn)
    fit[0] = _inside(1.4 * field.defects[i, 3] * (top - bottom))
    fit[1] = _inside(1.4 * field.defects[i, 3] * (right - left))


@_step
def _gather(field: _Field, i: int, window: np.ndarray) -> None:
    """The angles around a defect, and 1 where a site exists."""
    angles, y0, x0 = field.angles[field.defects[i, 0]], field.defects[i, 1], field.defects[i, 2]
    for s in range(_SITES):
        y, x = field.rows[_REACH + y0 + _WINDOW[s, 0]], field.columns[_REACH + x0 + _WINDOW[s, 1]]
        window[0, s] = _wrapped(angles[y, x] * field.turn)
        window[1, s] = (y >= 0) & (x >= 0) & field.valid[y, x]


@_step
def _subtract_close(
    field: _Field, i: int, fits: np.ndarray, angles: np.ndarray
) -> tuple[bool, float]:
    """Whether there are any, and the angle that they add at this core."""
    numbers, y0, x0 = field.numbers[field.defects[i, 0]], field.defects[i, 1], field.defects[i, 2]
    found, share = 0, 0.0
    for k in range(len(_CLOSE)):
        row, column = (
            field.rows[y0 + _REACH + _CLOSE[k, 0]],
            field.columns[x0 + _REACH + _CLOSE[k, 1]],
        )
        if not numbers[row, column]:
            continue
        j = numbers[row, column] - 1
        y, x = np.float32(_CLOSE[k, 0] + fits[j, 0]), np.float32(_CLOSE[k, 1] + fits[j, 1])
        sign = np.float32(field.defects[j, 3])
        for s in range(_SITES):
            angles[s] -= sign * _direction(_Y[s] - y, _X[s] - x)
        share += sign * _direction(fits[i, 0] - y, fits[i, 1] - x)
        found += 1
        if found == _MOST_CLOSE:
            break
    return found > 0, share


@_step
def _start_phase(sign: float, angles: np.ndarray, fit: np.ndarray) -> None:
    """From the corner that lies farthest from the core."""
    s = 2 * (fit[0] < 0) + (fit[1] < 0)
    ideal = sign * _direction(_Y[s] - fit[0], _X[s] - fit[1])
    fit[2] = angles[s] - ideal - fit[3] * _Y[s] - fit[4] * _X[s]


@_step
def _linearise(sign: float, window: np.ndarray, fit: np.ndarray, terms: np.ndarray) -> None:
    """At each site, weighted: the model's derivatives by the five unknowns, and what it misses."""
    y, x, phase, slope_y, slope_x = fit[0], fit[1], fit[2], fit[3], fit[4]
    for s in range(_SITES):
        dy, dx = _Y[s] - y, _X[s] - x
        softened = window[1, s] / (dy * dy + dx * dx + _CORE)
        weight = softened * (dy * dy + dx * dx)
        model = sign * _direction(dy, dx) + phase + slope_y * _Y[s] + slope_x * _X[s]
        missed = window[0, s] - model
        terms[0, s], terms[1, s] = -sign * _TURN * dx * softened, sign * _TURN * dy * softened
        terms[2, s], terms[3, s], terms[4, s] = weight, weight * _Y[s], weight * _X[s]
        terms[5, s] = weight * (missed - np.rint(missed))


@_step
def _improve(terms: np.ndarray, system: np.ndarray, fit: np.ndarray) -> float:
    """Solve the normal equations, slightly damped, and return how far the core has moved."""
    for a in range(5):
        for b in range(a, 6):
            total = np.float32(1e-3 if a == b else 0)
            for s in range(_SITES):
                total += terms[a, s] * terms[b, s]
            system[a, b] = total
    for a in range(4):
        for b in range(a + 1, 5):
            ratio = system[a, b] / system[a, a]
            for c in range(b, 6):
                system[b, c] -= ratio * system[a, c]
    for a in range(4, -1, -1):
        for b in range(a + 1, 5):
            system[a, 5] -= system[a, b] * system[b, 5]
        system[a, 5] /= system[a, a]
    y, x = fit[0], fit[1]
    for a in range(5):
        fit[a] += system[a, 5]
    fit[0], fit[1] = _inside(np.float64(fit[0])), _inside(np.float64(fit[1]))
    return abs(fit[0] - y) + abs(fit[1] - x)


@_step
def _direction(y: np.float32, x: np.float32) -> np.float32:
    """atan2 in turns. Unlike the library's, it runs on many sites at once."""
    t = min(abs(y), abs(x)) / max(abs(y), abs(x), np.float32(1e-9))
    u = t * t
    angle = t * (((_ARCTAN[0] * u + _ARCTAN[1]) * u + _ARCTAN[2]) * u + _ARCTAN[3])
    angle = np.float32(0.25) - angle if abs(y) > abs(x) else angle
    angle = np.float32(0.5) - angle if x < 0 else angle
    return -angle if y < 0 else angle


@_step
def _wrapped(turns: float) -> float:
    return turns - np.rint(turns)


@_step
def _inside(offset: float) -> float:
    return min(max(offset, -_HALF), _HALF)
