"""Tables that have a line for each site: its coordinates, and its spin."""

from itertools import permutations

import numpy as np

from xytopo.core.errors import InputError
from xytopo.io.options import option

#: A wider table is a lattice itself.
_MOST_COLUMNS = 12


def from_sites(table: np.ndarray, header: list[str]) -> tuple[np.ndarray, tuple[str, ...]] | None:
    """The (1, H, W, c) field and a note, if two columns of the table list a whole grid.

    The first of the two is x, unless the words of the ``header`` say otherwise.
    """
    rows, width = table.shape
    if not 3 <= width <= _MOST_COLUMNS or rows < 9:
        return None
    names = [word.lower() for word in header[-width:]]
    names = [""] * (width - len(names)) + names  # pandas gives its row numbers no name
    places = [np.unique(column, return_inverse=True)[1] for column in table.T]
    grids = [(x, y) for x, y in permutations(range(width), 2) if _is_grid(places[x], places[y])]
    named = [(x, y) for x, y in grids if (names[x], names[y]) == ("x", "y")]
    # Two columns of a small clock lattice can make a grid by chance, but hardly a sorted one.
    in_order = [pair for pair in grids if any(_is_sorted(places[column]) for column in pair)]
    if not named + in_order:
        if {"x", "y"} <= set(names) or _has_coordinates(table):
            raise InputError(
                "this looks like a list of sites, but not of each site of one grid once: give a "
                "file for each frame, with NaN for a missing spin, "
                f"or pass {option('layout', 'yx')} if this is a lattice"
            )
        return None
    x, y = (named + in_order)[0]
    spin = [
        column
        for column, values in enumerate(table.T)
        if column not in (x, y)
        and not (column < min(x, y) and (np.diff(values) == 1).all())
        and not (names[column] == "z" and np.ptp(values) == 0)
    ]
    if not 1 <= len(spin) <= 3:
        raise InputError(
            f"columns {x + 1} and {y + 1} list sites, and {len(spin)} others are no spin: keep one "
            f"angle or 2 to 3 components, or pass {option('layout', 'yx')} if this is a lattice"
        )
    field = np.empty((1, places[y].max() + 1, places[x].max() + 1, len(spin)))
    field[0, places[y], places[x]] = table[:, spin]
    listed = ", ".join(str(column + 1) for column in spin)
    return field, (f"Each line is a site. Columns: x {x + 1}, y {y + 1}, the spin {listed}.",)


def _is_grid(x: np.ndarray, y: np.ndarray) -> bool:
    width, height = x.max() + 1, y.max() + 1
    return min(width, height) >= 3 and width * height == len(x) == len(np.unique(y * width + x))


def _has_coordinates(table: np.ndarray) -> bool:
    """Whether two columns hold various whole numbers, and another holds fractions."""
    whole = (table == np.rint(table)).all(axis=0)
    return int((np.ptp(table[:, whole], axis=0) >= 2).sum()) >= 2 and not whole.all()


def _is_sorted(places: np.ndarray) -> bool:
    steps = np.diff(places)
    return bool(steps.min() >= 0 or steps.max() <= 0)
