"""Where in its plaquette a defect lies, and its phase, by a fit to the spins around it.

The model is θ = k·arg(r − core) + phase + gradient·r. The gradient stands for spin waves and for
distant defects. The fields of close ones are subtracted first. In the kernels, angles are in turns,
and lengths are counted from the centre of the defect's plaquette.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from xytopo.core.jit import kernel
from xytopo.core.spins import Spins
from xytopo.physics.defects import periods_of

#: The 6×6 sites around a plaquette, nearest first, less the corners: 32 fill the vector registers.
_SITES = 32
_WINDOW = np.array(sorted(np.ndindex(6, 6), key=lambda s: np.hypot(*np.subtract(s, 2.5)))) - 2
_Y, _X = np.ascontiguousarray(_WINDOW[:_SITES].T - 0.5, np.float32)

#: The fields of defects up to so many plaquettes away are subtracted.
_REACH = 6
#: Defects within 3 sites are fitted in turn, so many times at most.
_CROWDED, _SWEEPS = 3, 3
#: Steps of Gauss and Newton, and the move in sites after which the next would be negligible.
_STEPS, _SETTLED = 5, 0.15
#: A spin within 0.2 site of the core says little about where that is. This is the square.
_CORE = np.float32(0.04)
#: A core stays inside its plaquette, so that rounding down gives the winding numbers back.
_HALF = np.float32(0.499)

_TURN = np.float32(1 / (2 * np.pi))
#: atan(t) / t in turns, as a cubic in t² for t up to 1. It errs by 0.02°.
_T = np.linspace(1e-3, 1, 64)
_ARCTAN = tuple(np.polyfit(_T**2, np.arctan(_T) / _T * _TURN, 3).astype(np.float32))

#: Room for one fit. A record's shapes are known to the compiler, which then unrolls the loops.
_WORK = np.dtype(
    [
        ("spins", "f8", _SITES),
        ("angles", "f4", _SITES),
        ("present", "f4", _SITES),
        ("close", "f4", (3, (2 * _REACH + 1) ** 2)),
        ("terms", "f4", (6, _SITES)),
        ("system", "f4", (5, 6)),
    ],
    align=True,
)
#: A fit is five unknowns: y, x, the phase and the gradient. ``phase`` has the close defects' share.
_DEFECT = np.dtype(
    [(name, "u4") for name in ("sample", "y", "x")]
    + [("sign", "f4"), ("fit", "f4", 5), ("phase", "f4"), ("settled", "?")],
    align=True,
)

_step = kernel(_nrt=False, fastmath=True, no_cpython_wrapper=True, forceinline=True)


class _Field(NamedTuple):
    angles: np.ndarray  #: (n, H, W)
    turn: float  #: 1 / period
    rows: np.ndarray  #: entry ``_REACH + y`` is the row at y, or H beyond an open edge
    columns: np.ndarray
    valid: np.ndarray  #: (H + 1, W + 1), and False in the last row and column
    whole: bool  #: whether every site has its neighbours
    beside: np.ndarray  #: (H + 1, W + 1): bit ``_REACH + k`` marks a defect k to the right
    numbers: np.ndarray  #: (H + 1, W + 1): which defect, where there is one


def fit_cores(spins: Spins) -> tuple[np.ndarray, ...]:
    """The sample, y, x, charge and phase of each defect of planar spins.

    The phase is θ − k·arg(r − core) at the core, in radians, within half a period of 0.
    """
    signs, fold = periods_of(spins), spins.space.fold
    sample, y, x = where = np.unravel_index(np.flatnonzero(signs != 0), signs.shape)
    charge = signs[where].astype(np.int64) if fold == 1 else signs[where] / fold
    defects = np.zeros(len(charge), _DEFECT)
    for name, column in zip(("sample", "y", "x", "sign"), (*where, np.sign(charge)), strict=True):
        defects[name] = column
    _fit_all(_field(spins), defects, np.empty(1, _WORK))
    y, x = y + 0.5 + defects["fit"][:, 0], x + 0.5 + defects["fit"][:, 1]
    return sample, y, x, charge, np.multiply(defects["phase"], spins.space.period, dtype=float)


def _field(spins: Spins) -> _Field:
    (height, width), angles = spins.lattice, spins.values.view()
    angles.flags.writeable = False  # one compilation serves arrays of both kinds
    valid = np.zeros((height + 1, width + 1), bool)
    valid[:-1, :-1] = spins.grid.sites
    rows, columns = map(_sites_along, spins.lattice, spins.periodic)
    whole = all(spins.periodic) and spins.valid is None
    beside, numbers = np.zeros(valid.shape, np.uint16), np.empty(valid.shape, np.uint32)
    return _Field(angles, 1 / spins.space.period, rows, columns, valid, whole, beside, numbers)


@lru_cache(maxsize=4)
def _sites_along(side: int, periodic: bool) -> np.ndarray:
    """Unsigned, since numba spends time on allowing for negative indices."""
    sites = np.arange(-_REACH, side + _REACH)
    inside = (sites >= 0) & (sites < side)
    return np.where(inside | periodic, sites % side, side).astype(np.uint32)


@kernel(_nrt=False, fastmath=True)
def _fit_all(field: _Field, defects: np.ndarray, room: np.ndarray) -> None:
    stop = 0
    while stop < len(defects):
        start = stop
        while stop < len(defects) and defects[stop].sample == defects[start].sample:
            _mark(field, defects[stop], stop)
            _guess(field, defects[stop])
            stop += 1
        for _ in range(_SWEEPS):
            for i in range(start, stop):
                if not defects[i].settled:
                    _fit(field, defects, defects[i], room[0])
        for i in range(start, stop):
            _mark(field, defects[i], i)


@_step
def _fit(field: _Field, defects: np.ndarray, defect: Any, work: Any) -> None:
    _gather(field, defect, work)
    close = _subtract_close(field, defects, defect, work)
    _start_phase(defect, work)
    moved = 0.0
    for _ in range(_STEPS):
        _linearise(defect, work)
        move = _improve(defect, work)
        moved += move
        if move < _SETTLED:
            break
    _finish(defect, work, close, moved)


@_step
def _mark(field: _Field, defect: Any, number: int) -> None:
    """A second call takes the marks away again."""
    field.numbers[defect.y, defect.x] = number
    beside = field.beside[defect.y]
    for k in range(2 * _REACH + 1):
        beside[field.columns[defect.x + np.uint32(2 * _REACH - k)]] ^= 1 << k


@_step
def _guess(field: _Field, defect: Any) -> None:
    """The nearer the core is to a side of its plaquette, the more of the turn that side takes."""
    angles, y0, x0 = field.angles[defect.sample], defect.y, defect.x
    y1, x1 = field.rows[y0 + _REACH + 1], field.columns[x0 + _REACH + 1]
    a, b, c, d = angles[y0, x0], angles[y0, x1], angles[y1, x1], angles[y1, x0]
    bottom, right = _wrapped((b - a) * field.turn), _wrapped((c - b) * field.turn)
    top, left = _wrapped((d - c) * field.turn), _wrapped((a - d) * field.turn)
    y, x = defect.sign * (top - bottom), defect.sign * (right - left)
    defect.fit[0] = _inside(np.float32(y * (1.39 + 13.2 * x * x)))  # within 0.1 for an ideal core
    defect.fit[1] = _inside(np.float32(x * (1.39 + 13.2 * y * y)))


@_step
def _gather(field: _Field, defect: Any, work: Any) -> None:
    """The angles around a defect, and 1 where a site exists."""
    angles, y0, x0 = field.angles[defect.sample], defect.y, defect.x
    for s in range(_SITES):
        y = field.rows[y0 + np.uint32(_REACH + _WINDOW[s, 0])]
        x = field.columns[x0 + np.uint32(_REACH + _WINDOW[s, 1])]
        present = field.whole or field.valid[y, x]
        work.present[s], work.spins[s] = (
            present,
            angles[y, x] if present else 0,
        )
    for s in range(_SITES):
        work.angles[s] = _wrapped(work.spins[s] * field.turn)


@_step
def _subtract_close(field: _Field, defects: np.ndarray, defect: Any, work: Any) -> int:
    """List the close defects, and take their fields from the angles. Return how many there are."""
    count = 0
    for dy in range(-_REACH, _REACH + 1):
        row = field.rows[np.uint32(defect.y + _REACH + dy)]
        bits = field.beside[row, defect.x] & ~((dy == 0) << _REACH)
        while bits:
            k: int = trailing_zeros(bits)  # type: ignore[call-arg]
            bits &= bits - 1
            other = defects[field.numbers[row, field.columns[defect.x + k]]]
            y, x = np.float32(dy) + other.fit[0], np.float32(k - _REACH) + other.fit[1]
            sign = other.sign
            for s in range(_SITES):
                work.angles[s] -= sign * _direction(_Y[s] - y, _X[s] - x)
            work.close[0, count], work.close[1, count], work.close[2, count] = y, x, sign
            count += 1
    return count


@_step
def _finish(defect: Any, work: Any, close: int, moved: float) -> None:
    """Add the close defects' fields to the phase again, and say whether the fit is final."""
    y, x, phase, slope_y, slope_x = defect.fit
    crowded = False
    for k in range(close):
        dy, dx = y - work.close[0, k], x - work.close[1, k]
        phase += work.close[2, k] * _direction(dy, dx)
        crowded |= dy * dy + dx * dx < _CROWDED**2
    defect.phase = _wrapped(phase + slope_y * y + slope_x * x)
    defect.settled = not crowded or moved < _SETTLED / 4


@_step
def _start_phase(defect: Any, work: Any) -> None:
    """From the corner that lies farthest from the core."""
    y, x, _, slope_y, slope_x = defect.fit
    s = 2 * (y < 0) + (x < 0)
    ideal = defect.sign * _direction(_Y[s] - y, _X[s] - x)
    defect.fit[2] = work.angles[s] - ideal - slope_y * _Y[s] - slope_x * _X[s]


@_step
def _linearise(defect: Any, work: Any) -> None:
    """At each site, weighted: the model's derivatives by the five unknowns, and what it misses."""
    y, x, phase, slope_y, slope_x = defect.fit
    sign, terms = defect.sign, work.terms
    for s in range(_SITES):
        dy, dx = _Y[s] - y, _X[s] - x
        softened = work.present[s] / (dy * dy + dx * dx + _CORE)
        weight = softened * (dy * dy + dx * dx)
        model = sign * _direction(dy, dx) + phase + slope_y * _Y[s] + slope_x * _X[s]
        terms[0, s], terms[1, s] = -sign * _TURN * dx * softened, sign * _TURN * dy * softened
        terms[2, s], terms[3, s], terms[4, s] = weight, weight * _Y[s], weight * _X[s]
        terms[5, s] = weight * _wrapped(work.angles[s] - model)


@_step
def _improve(defect: Any, work: Any) -> float:
    """Solve the normal equations, slightly damped, and return how far the core has moved."""
    terms, system, fit = work.terms, work.system, defect.fit
    for a in range(5):
        t0 = t1 = t2 = t3 = t4 = t5 = np.float32(0)  # a loop over these would be ten times slower
        for s in range(_SITES):
            term = terms[a, s]
            t0, t1, t2 = t0 + term * terms[0, s], t1 + term * terms[1, s], t2 + term * terms[2, s]
            t3, t4, t5 = t3 + term * terms[3, s], t4 + term * terms[4, s], t5 + term * terms[5, s]
        row = system[a]
        row[0], row[1], row[2], row[3], row[4], row[5] = t0, t1, t2, t3, t4, t5
        row[a] += np.float32(1e-3)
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
    fit[0], fit[1] = _inside(fit[0]), _inside(fit[1])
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
def _inside(offset: Any) -> Any:
    return min(max(offset, -_HALF), _HALF)
