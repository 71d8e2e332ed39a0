"""What a caller can state about an input, and how a refusal asks for it."""

import math
import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.labels import LABELS
from xytopo.core.spaces import Symmetry

FULL_TURNS = {"radians": 2 * math.pi, "degrees": 360.0, "turns": 1.0}

_BOUNDARY_FLAGS = {
    True: "--periodic",
    False: "--open",
    (True, False): "--cylinder y",
    (False, True): "--cylinder x",
}


@dataclass
class Options:
    """The keywords of `as_spins` and `load`, checked. None is "not stated".

    ``like`` is the first side of a comparison. It supplies the symmetry and the boundary where
    neither the caller nor the file does.
    """

    key: str | None = None
    units: str | float | None = None
    symmetry: Symmetry | None = None
    layout: str | None = None
    shape: tuple[int, int] | None = None
    periodic: Any = None
    valid: Any = None
    columns: Any = None
    hamiltonian: Any = None
    labels: dict[str, Any] = field(default_factory=dict)
    like: Any = None

    @classmethod
    def of(cls, **keywords: Any) -> "Options":
        """Options from keywords, among which the labels stand by their names."""
        names = keywords.keys() & cls.__dataclass_fields__.keys()
        return cls(**{name: keywords.pop(name) for name in names}, labels=keywords)

    def __post_init__(self) -> None:
        for name in self.labels.keys() - LABELS.keys():
            raise TypeError(f"there is no option or label {name!r}")
        self.labels = {name: value for name, value in self.labels.items() if value is not None}
        if self.key is not None:
            self.key = str(self.key).lstrip("/")
        if self.columns is not None:
            self.columns = _columns(self.columns)
        if isinstance(self.valid, str) and self.valid != "finite":
            raise InputError(f'valid must be an (H, W) mask or "finite", not {self.valid!r}')
        if self.units is not None and not _is_unit(self.units):
            raise InputError(
                "units must be radians, degrees, turns or the positive value of one full turn, "
                f"not {self.units!r}"
            )
        if self.symmetry is not None and str(self.symmetry) not in ("polar", "nematic"):
            raise InputError(f"symmetry must be polar or nematic, not {self.symmetry!r}")
        if self.layout is not None and not _is_layout(self.layout):
            raise InputError(
                "layout has a letter for each axis: y, x, and if present n (sample) and "
                f"c (component), such as ncyx; not {self.layout!r}"
            )
        if self.shape is not None:
            self.shape = _shape(self.shape)
        if self.periodic is not None:
            self.periodic = _periodic(self.periodic)

    @property
    def full_turn(self) -> float:
        """The value of one full turn."""
        units = self.units or "radians"
        return FULL_TURNS[units] if isinstance(units, str) else float(units)


def option(name: str, value: Any) -> str:
    """Spell an option for Python and for the command line.

    >>> print(option("units", "turns"), "or", option("shape", (16, 16)))
    units="turns" (--units turns) or shape=(16, 16) (--shape 16 16)
    """
    if name == "periodic":
        return f"periodic={value} ({_BOUNDARY_FLAGS[value]})"
    if isinstance(value, dict):
        pairs = [(role, each) for role, given in value.items() for each in _listed(given)]
        text = ",".join(f"{role}={column}" for role, column in pairs)
        return f"{name}={value} (--{name} {shlex.quote(text)})"
    if isinstance(value, str):
        return f'{name}="{value}" (--{name} {shlex.quote(value)})'
    words = " ".join(map(str, value)) if isinstance(value, tuple) else value
    return f"{name}={value} (--{name} {words})"


@contextmanager
def about(subject: object) -> Iterator[None]:
    """Start each refusal with the file, or the side of a comparison, that it is about."""
    try:
        yield
    except InputError as error:
        if subject and not hasattr(error, "subject"):
            error.args, vars(error)["subject"] = (f"{subject}: {error}",), subject
        raise


def _is_unit(units: Any) -> bool:
    if isinstance(units, str):
        return units in FULL_TURNS
    return isinstance(units, Real) and not isinstance(units, bool) and 0 < float(units) < math.inf


def _is_layout(layout: Any) -> bool:
    return isinstance(layout, str) and sorted(layout.replace("n", "")) in (list("xy"), list("cxy"))


def _shape(shape: Any) -> tuple[int, int]:
    sides = tuple(shape) if np.iterable(shape) else ()
    if len(sides) != 2 or not all(
        isinstance(side, int | np.integer) and side >= 1 for side in sides
    ):
        raise InputError(f"shape must be a height and a width, such as (16, 16), not {shape!r}")
    return int(sides[0]), int(sides[1])


def _periodic(periodic: Any) -> tuple[bool, bool]:
    if isinstance(periodic, bool):
        return periodic, periodic
    axes = tuple(periodic) if np.iterable(periodic) else (periodic, periodic)
    if len(axes) != 2 or not all(np.ndim(axis) == 0 and axis in (0, 1) for axis in axes):
        raise InputError(f"periodic must be True, False or a pair (y, x) of them, not {periodic!r}")
    return bool(axes[0]), bool(axes[1])


def _columns(columns: Any) -> tuple[tuple[str, str | int], ...]:
    """Pairs of a role and a column, from a mapping or from text such as "x=0,y=1,angle=phase"."""
    if isinstance(columns, str):
        cut = (pair.partition("=") for pair in columns.split(","))
        named = [(role.strip(), name.strip()) for role, _, name in cut]
        columns = tuple((r, int(n) if n.removeprefix("-").isdecimal() else n) for r, n in named)
    elif isinstance(columns, Mapping):
        columns = tuple((role, each) for role in columns for each in _listed(columns[role]))
    if not isinstance(columns, tuple) or not all(
        isinstance(pair, tuple) and isinstance(pair[1], str | Integral) and pair[1] != ""
        for pair in columns
    ):
        example = option("columns", {"x": 0, "y": 1, "angle": "phase"})
        raise InputError(f"columns gives each role a name or a position, as in {example}")
    return columns


def _listed(given: Any) -> Any:
    return given if isinstance(given, list | tuple | range) else [given]
