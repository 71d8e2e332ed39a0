"""What each sample carries beside its spins. `Labelled` is the table of all labels."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self, overload

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.lattice import Lattice
from xytopo.core.numbers import as_numbers
from xytopo.core.parallel import chunks
from xytopo.core.spaces import SpinSpace

#: Labels this close (relatively, above 1) are the same: 0.8 in float32 is 0.8.
TOLERANCE = 1e-6

#: Every label by its name.
LABELS: dict[str, "Label"] = {}


@dataclass(eq=False)
class Label:
    """A label, and the attribute that gives its (n, ...) array or None.

    Attributes
    ----------
    tidy : function of (rows, space)
        Refuses bad values, and returns good ones in the label's type.
    place : function of a Lattice, optional
        The shape of one sample's map, for a label that lies on the lattice.
    default : float, optional
        The value for an ensemble without the label, when it is joined to one with it.
    distinct : bool
        Whether the values are names, which must differ between ensembles that are joined.
    """

    tidy: Callable[[np.ndarray, SpinSpace], np.ndarray] = lambda rows, _: rows.astype(np.float64)
    place: Callable[[Lattice], tuple[int, int]] | None = None
    default: float | None = None
    distinct: bool = False
    name: str = field(init=False)

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name
        LABELS[name] = self

    @overload
    def __get__(self, holder: None, owner: type) -> Self: ...
    @overload
    def __get__(self, holder: "Labelled", owner: type) -> np.ndarray | None: ...
    def __get__(self, holder: "Labelled | None", owner: type) -> Any:
        return self if holder is None else holder.labels.get(self.name)

    def read(self, given: Any, n: int, grid: Lattice, space: SpinSpace) -> np.ndarray:
        """The checked label of ``n`` samples, from one value for all or one for each."""
        array = np.asarray(as_numbers(given, self.name))
        shape = () if self.place is None else self.place(grid)
        rows = self._rows(array, n, shape)
        rows = rows[:1] if rows.strides[0] == 0 else rows
        if rows.dtype.kind == "c" or (rows.dtype.kind == "f" and not np.isfinite(rows).all()):
            raise InputError(f"{self.name} must hold finite real numbers")
        rows = self.tidy(rows, space)
        if len(rows) == n:
            return rows
        return np.broadcast_to(rows, (n, *shape)) if shape else rows.repeat(n)

    def check_same(self, stored: np.ndarray, given: np.ndarray) -> None:
        """Refuse a given label that contradicts the stored one."""
        for part in chunks(len(given), max(1, given[0].size)):
            limit = TOLERANCE * np.maximum(np.abs(stored[part]), 1)
            if (differs := np.abs(stored[part] - given[part]) > limit).any():
                sample = part.start + int(np.argwhere(differs)[0, 0])
                new, old = (
                    "" if self.place else f" ({each[sample]:g})" for each in (given, stored)
                )
                raise InputError(
                    f"the given {self.name}{new} contradicts the stored one of sample "
                    f"{sample}{old}: leave it out"
                )

    def join(self, parts: Sequence[np.ndarray | None], sizes: Sequence[int]) -> np.ndarray:
        """The label of ensembles of these sizes, one after the other. None takes the `default`."""
        known = next(part for part in parts if part is not None)
        filled = [
            np.full((size, *known.shape[1:]), self.default, known.dtype) if part is None else part
            for part, size in zip(parts, sizes, strict=True)
        ]
        if self.distinct:
            numbers = [np.unique(part, return_inverse=True)[1] for part in filled]
            starts = np.cumsum([0, *(part.max() + 1 for part in numbers[:-1])])
            filled = [part + start for part, start in zip(numbers, starts, strict=True)]
        if self.place and all((part == known[0]).all() for part in filled):
            return np.broadcast_to(known[0], (sum(sizes), *known.shape[1:]))
        return np.concatenate(filled)

    def _rows(self, array: np.ndarray, n: int, shape: tuple[int, ...]) -> np.ndarray:
        """(1 or n, *shape)"""
        if not shape:
            if array.size == 1 or (array.size == n and n in array.shape):
                return array.reshape(-1)
            raise InputError(
                f"{self.name} has shape {array.shape}, and there are {n} samples: "
                "give one value, or one for each sample"
            )
        if array.shape in (shape, (1, *shape)):
            return array.reshape(1, *shape)
        if array.shape in ((n, *shape), (n, 1, *shape), (n, *shape, 1), (n, shape[0] * shape[1])):
            return array.reshape(n, *shape)
        raise InputError(
            f"{self.name} has shape {array.shape}: give it as {shape} for all samples, "
            f"or as {(n, *shape)}"
        )


def select(label: np.ndarray, index: slice | np.ndarray | list[int]) -> np.ndarray:
    """Some samples' label. One map for all stays a view that takes no memory."""
    if label.ndim > 1 and label.strides[0] == 0 and not isinstance(index, slice):
        return np.broadcast_to(label[0], (len(label[:, :0][index]), *label.shape[1:]))
    return label[index]


def _temperatures(rows: np.ndarray, space: SpinSpace) -> np.ndarray:
    if rows.min(initial=1) <= 0:
        raise InputError(f"temperature must be above 0, not {rows.min():g}")
    return rows.astype(np.float64)


def _chains(rows: np.ndarray, space: SpinSpace) -> np.ndarray:
    if (rows % 1).any() or (np.abs(rows) >= 2.0**63).any():
        raise InputError("chain must hold whole numbers, one for each Markov chain")
    return rows.astype(np.int64)


def _lengths(rows: np.ndarray, space: SpinSpace) -> np.ndarray:
    if rows.min(initial=0) < 0:
        raise InputError(f"lengths must not be negative, as {rows.min():g} is")
    return np.asarray(rows, float)


def _charges(rows: np.ndarray, space: SpinSpace) -> np.ndarray:
    charges = np.empty(rows.shape, np.int8 if space.fold == 1 else np.float64)
    for part in chunks(len(rows), max(1, rows[:1].size)):
        given = rows[part]
        rounded = np.rint(given * space.fold) / space.fold if given.dtype.kind == "f" else given
        inexact = rounded is not given and (np.abs(given - rounded) > 1e-3).any()
        if inexact or rounded.min(initial=0) < -2 or rounded.max(initial=0) > 2:
            kind = "whole numbers" if space.fold == 1 else "multiples of ½"
            raise InputError(f"defects must be charges: {kind} from -2 to 2")
        charges[part] = rounded
    return charges


class Labelled:
    """Samples with labels. A line here adds one: reading, saving, slicing and joining follow."""

    labels: Mapping[str, np.ndarray]

    temperature = Label(_temperatures)
    defects = Label(_charges, place=lambda grid: grid.plaquette_shape)
    chain = Label(_chains, default=0, distinct=True)
    lengths = Label(_lengths, lambda grid: grid.shape, default=1)
    log_q = Label()
    log_weights = Label()
