"""Tables that have a line for each site: its coordinates, its spin, and which frame it is of."""

import re

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.limits import check_lattice, check_memory
from xytopo.io.formats.stored import Arrays, Stored, Table
from xytopo.io.names import (
    SPIN_ROLES,
    as_label,
    from_sphere,
    in_axis_order,
    is_label,
    spin_form,
    units_of,
)
from xytopo.io.options import Options, option
from xytopo.io.shapes import constant_length

#: Without names, a wider table is a lattice itself.
_MOST_COLUMNS = 12


def find_coordinates(numbers: np.ndarray, table: Table) -> dict[str, list[int]]:
    """x and y, in this order, if two columns side by side run through the sites of a grid."""
    rows, width = numbers.shape
    for x in range(width - 1) if 3 <= width <= _MOST_COLUMNS and rows >= 9 else ():
        pair = numbers[:, x : x + 2]
        again = np.flatnonzero((pair[1:] == pair[0]).all(axis=1))
        frame = pair[: again[0] + 1] if len(again) else pair
        steps = np.diff(frame, axis=0)
        # Two columns of a small clock lattice can make a grid by chance, but hardly a sorted one.
        if len(frame) >= 64 or ((steps >= 0).all(axis=0) | (steps <= 0).all(axis=0)).any():
            (xs, at_x), (ys, at_y) = (np.unique(each, return_inverse=True) for each in frame.T)
            is_grid = min(len(xs), len(ys)) >= 3 and len(xs) * len(ys) <= 2 * len(frame)
            once = is_grid and (np.bincount(at_y * len(xs) + at_x) == 1).sum() > 0.9 * len(frame)
            if once and not {x, x + 1} & set(table.words):
                first, second = in_axis_order([x, x + 1], table.names)
                return {"x": [first], "y": [second]}
    return {}


def from_sites(stored: Stored, roles: dict[str, list[int]], options: Options) -> Arrays:
    """The (frames, H, W, c) "spins" of a list of sites, and the labels of its frames."""
    numbers, table = stored.read(), stored.table or Table()
    called = [name or column for column, name in enumerate(table.names)]
    used = {axis: min(roles[axis], key=lambda i: str(called[i]).lower() != axis) for axis in "xy"}
    used |= _spin_columns(numbers, table, roles)
    form, labels = spin_form(used), {role: roles[role][0] for role in roles if is_label(role)}
    keys = [*labels.values(), *roles.get("frame", []), *roles.get("z", [])]
    for column in (used["x"], used["y"], *keys):
        if not (finite := np.isfinite(numbers[:, column])).all():
            raise InputError(
                f"row {finite.argmin() + 1} has no number in column {called[column]!r}"
            )
    (x, xs), (y, ys) = (_places(numbers[:, used[axis]], called[used[axis]]) for axis in "xy")
    frame = _frames(numbers[:, keys], y * len(xs) + x)
    shape = (int(frame.max()) + 1, len(ys), len(xs))
    check_lattice(*shape)
    if np.prod(shape, dtype=float) > len(numbers):
        _check_missing(frame, y, x, ys, xs, stored.holes or options.valid is not None)
    values = numbers[:, [used[role] for role in form]]
    units = units_of(table.names[used[form[0]]], in_name=True)
    if form == ("theta", "phi"):
        values = from_sphere(values, [called[used[role]] for role in form], options.units or units)
    check_memory(8 * values.shape[1] * int(np.prod(shape, dtype=float)))
    field = np.full((*shape, values.shape[1]), np.nan)
    field[frame, y, x] = values
    found = ", ".join(f"{role} in {called[i]!r}" for role, i in (used | labels).items())
    notes = [f"Each line is a site, with {found}.", left_out(table.names, {*used.values(), *keys})]
    dims = ("z" if "z" in roles else "frame", "y", "x", "component")
    spins = Stored.of(
        field, dims=dims, units=units or "", holes=stored.holes, notes=tuple(filter(None, notes))
    )
    lines = np.empty(shape[0], int)
    lines[frame] = np.arange(len(frame))
    found_labels = (as_label(role, numbers[lines, column]) for role, column in labels.items())
    return {"spins": spins} | {name: Stored.of(label) for name, label in found_labels}


def left_out(names: tuple[str, ...], used: set[int]) -> str:
    """The sentence that lists the other columns, if there are any."""
    others = [repr(name or column) for column, name in enumerate(names) if column not in used]
    more = f" and {len(others) - 12} more" if len(others) > 12 else ""
    return f"Columns left out: {', '.join(others[:12])}{more}." if others else ""


def _spin_columns(numbers: np.ndarray, table: Table, roles: dict[str, list[int]]) -> dict[str, int]:
    form = spin_form(roles)
    rivals = [
        i for role in ("angle", "theta", "phi") for i in roles.get(role, []) if len(form) == 1
    ]
    if form and len(rivals) < 2 and all(len(roles[role]) == 1 for role in form):
        return {role: roles[role][0] for role in form}
    taken = {*table.words, *(i for role in roles.keys() - SPIN_ROLES for i in roles[role])}
    before = min(roles["x"][0], roles["y"][0])
    rest = rivals or [
        i
        for i, column in enumerate(numbers.T)
        if i not in taken
        and (i > before or np.ptp(column[:8]) > 0)  # in front stand the frame's parameters
        and (np.diff(column) != 1).any()  # and numbers of lines or sites
    ]
    if not rest:
        raise InputError(
            "this lists sites, with no column for their spins: name it with columns= (--columns)"
        )
    rows = numbers[:: -(-len(numbers) // 4096)]
    vectors = [rest[i : i + c] for c in (3, 2) for i in reversed(range(len(rest) - c + 1))]
    vectors = [each for each in vectors if constant_length(rows[:, each], 1)]
    # A density or a temperature beside a vector has a constant length with it, too.
    vectors = [
        v for v in vectors if not any(np.ptp(rows[:, i]) < 0.01 * abs(rows[0, i]) for i in v)
    ] or [v for v in vectors if not np.ptp(rows[:, v], axis=0).any()]
    likely = {"angle": rest[-1]}
    if vectors:
        likely = dict(zip(("mx", "my", "mz"), in_axis_order(vectors[0], table.names), strict=False))
    unnamed = re.fullmatch(r"(?i).?|value|state|.*\d", table.names[rest[0]])
    if len(likely) == len(rest) and (vectors or unnamed or (abs(rows[:, rest]) == 1).all()):
        return likely
    called = [table.names[i] or i for i in range(numbers.shape[1])]
    place = {axis: called[roles[axis][0]] for axis in "xy"}
    ways = [likely]
    if len(rest) == 2 and not vectors:
        ways.append({"theta": rest[0], "phi": rest[1]})
    raise InputError(
        f"this lists sites, and which of {', '.join(repr(called[i]) for i in rest[:12])} "
        "hold the spin is not evident: name them, such as "
        + " or ".join(
            option("columns", place | {r: called[i] for r, i in way.items()}) for way in ways
        )
    )


def _places(column: np.ndarray, name: str | int) -> tuple[np.ndarray, np.ndarray]:
    """The index of each line along an axis, and the coordinate of each index."""
    distinct = np.unique(column)
    steps = np.diff(distinct)
    steps = steps[steps > 1e-4 * steps.max(initial=0)]  # the rest is rounding
    if not len(steps):
        return np.zeros(len(column), int), distinct[:1]
    count = np.rint(steps / np.median(steps[steps < 1.5 * steps.min()])).sum()
    places = (column - distinct[0]) * (count / np.ptp(distinct))
    if np.abs(places - np.rint(places)).max() > 0.2 or count > 4 * len(steps):
        raise InputError(f"the coordinate {name!r} has uneven steps, so this is no square lattice")
    return np.rint(places).astype(int), np.linspace(distinct[0], distinct[-1], int(count) + 1)


def _frames(keys: np.ndarray, site: np.ndarray) -> np.ndarray:
    """The frame of each line. A new one starts with new keys, or where a site comes again."""
    group = np.zeros(len(site), int)
    group[1:] = np.cumsum((keys[1:] != keys[:-1]).any(axis=1))
    if len(site) < (group[-1] + 1) * np.count_nonzero(np.bincount(site)) / 2:  # they are mixed
        group = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
    slot = group * (site.max() + 1) + site
    if (np.diff(slot) > 0).all():
        return group
    order, repeats = np.argsort(slot, kind="stable"), np.empty_like(slot)
    repeats[order] = np.arange(len(slot)) - np.searchsorted(slot[order], slot[order])
    return np.unique(group * (repeats.max() + 1) + repeats, return_inverse=True)[1]


def _check_missing(
    frame: np.ndarray, y: np.ndarray, x: np.ndarray, ys: np.ndarray, xs: np.ndarray, allowed: bool
) -> None:
    """Refuse frames that lack sites: the file may be cut short."""
    counts, sites = np.bincount(frame), len(ys) * len(xs)
    worst, listed = int(counts.argmin()), np.zeros((len(ys), len(xs)), bool)
    listed[y[frame == worst], x[frame == worst]] = True
    if (
        2 * counts[worst] < counts.max()
        or counts.max() < 4
        or not (listed[:, 1:] & listed[:, :-1]).any()
    ):
        raise InputError(
            f"frame {worst} has {counts[worst]} of {sites} sites: the file is cut short, lists a "
            "site twice or is no square lattice, or a column that varies within a frame needs "
            "the role skip in columns= (--columns)"
        )
    if not allowed:
        first = "; ".join(f"x={xs[j]:g}, y={ys[i]:g}" for i, j in np.argwhere(~listed)[:3])
        raise InputError(
            f"frame {worst} lacks {sites - counts[worst]} of its {sites} sites, first {first}: "
            f"add them, or pass {option('valid', 'finite')} to leave them out of every sample"
        )
