"""Tables that have a line for each site: its coordinates, its spin, and which frame it is of."""

import re

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.limits import check_lattice, check_memory
from xytopo.io.formats.stored import Arrays, Stored, Table
from xytopo.io.names import (
    SPIN_ROLES,
    as_label,
    combine,
    in_axis_order,
    is_label,
    settings_of,
    spin_form,
    unit_in,
    units_of,
)
from xytopo.io.options import Options, option
from xytopo.io.shapes import constant_length

#: Without names, a wider table is a lattice itself.
_MOST_COLUMNS = 12


def find_coordinates(
    numbers: np.ndarray, table: Table, roles: dict[str, list[int]]
) -> dict[str, list[int]]:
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
                first, second = in_axis_order([x, x + 1], table.names) or (x, x + 1)
                if first in roles.get("y", ()) or second in roles.get("x", ()):
                    first, second = second, first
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
    if frame is None:
        counts = {
            called[i]: len(np.unique(c)) for i, c in enumerate(numbers.T) if i not in used.values()
        }
        likely = [name for name in counts if counts[name] == np.bincount(y * len(xs) + x).max()]
        raise InputError(
            "this lists a site twice, but not frame after frame: name the column of the frames"
            + "".join(f", such as {option('columns', {'frame': name})}" for name in likely[:1])
        )
    shape = (int(frame.max()) + 1, len(ys), len(xs))
    check_lattice(*shape)
    if np.prod(shape, dtype=float) > len(numbers):
        _check_missing(frame, y, x, ys, xs, stored.holes or options.valid is not None)
    columns = [used[role] for role in form]
    units = unit_in(table.names[columns[0]])
    names = [called[column] for column in columns]
    values = combine(form, numbers[:, columns], names, options.units or units_of(units))
    check_memory(8 * values.shape[1] * int(np.prod(shape, dtype=float)))
    field = np.full((*shape, values.shape[1]), np.nan)
    field[frame, y, x] = values
    found = ", ".join(f"{role} in {called[i]!r}" for role, i in (used | labels).items())
    notes = [f"Each line is a site, with {found}.", left_out(table.names, {*used.values(), *keys})]
    dims = ("z" if "z" in roles else "frame", "y", "x", "component")
    spins = Stored.of(
        field,
        dims=dims,
        holes=stored.holes,
        notes=tuple(filter(None, notes)),
        **settings_of(form, units),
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
    """The column of each role of the spin, if only one reading is plausible."""
    rows = numbers[:: -(-len(numbers) // 4096)]
    ways, settled = _named_spins(rows, roles)
    if not ways:
        ways, settled = _unnamed_spins(numbers, rows, table, roles)
    if settled:
        return ways[0]
    ways = [{"x": roles["x"][0], "y": roles["y"][0]} | way for way in ways]
    named = [{role: table.names[i] or i for role, i in way.items()} for way in ways]
    raise InputError(
        "this lists sites, and which columns hold the spin is not evident: name them, such as "
        + " or ".join(option("columns", way) for way in named)
    )


def _named_spins(rows: np.ndarray, roles: dict[str, list[int]]) -> tuple[list[dict], bool]:
    """The spins that the names give, the likeliest first, and whether that one is certain."""
    form = spin_form(roles)
    way, once = {role: roles[role][0] for role in form}, all(len(roles[r]) == 1 for r in form)
    pair = {role: roles[role][0] for role in ("mx", "my") if role in roles}
    plane = rows[:, list(pair.values())]
    if (
        len(form) == 3
        and constant_length(plane, 1)
        and not constant_length(rows[:, list(way.values())], 1)
    ):
        return [pair, way], False
    if len(form) != 1:
        return [way] * bool(form), once
    angles = [{"angle": i} for role in ("angle", "theta", "phi") for i in roles.get(role, [])]
    if len(pair) < 2:
        return angles[::-1], len(angles) == 1
    direction, angle = np.arctan2(plane[:, 1], plane[:, 0]), rows[:, way[form[0]]]
    agree = any(
        not (abs(np.sin(angle * unit - direction)) > 0.05).any() for unit in (1, np.pi / 180)
    )
    return [pair, *angles], agree


def _unnamed_spins(
    numbers: np.ndarray, rows: np.ndarray, table: Table, roles: dict[str, list[int]]
) -> tuple[list[dict], bool]:
    """The same among columns whose names say nothing: one angle, or a vector of one length."""
    taken = {*table.words, *(i for role in roles.keys() - SPIN_ROLES for i in roles[role])}
    before = min(roles["x"][0], roles["y"][0])
    rest = [
        i
        for i, column in enumerate(numbers.T)
        if i not in taken
        and (i > before or np.ptp(column[:8]) > 0)  # in front stand the frame's parameters
        and (np.diff(column) != 1).any()  # and numbers of lines or sites
    ]
    if len(rest) == 1 and (abs(rows[:, rest]) == 1).all():
        return [{"angle": rest[0]}], True
    if (parts := SPIN_ROLES & roles.keys()) or not rest:
        found = f"only {' and '.join(sorted(parts))} of their spins" if parts else "no spins"
        raise InputError(
            f"this lists sites, with {found}: add the missing columns, "
            "or name the right ones with columns= (--columns)"
        )
    vectors = [rest[i : i + c] for c in (3, 2) for i in reversed(range(len(rest) - c + 1))]
    vectors = [each for each in vectors if constant_length(rows[:, each], 1)]
    # A density or a temperature beside a vector has a constant length with it, too.
    level = np.ptp(rows, axis=0) < 0.01 * abs(rows[0])
    vectors = [v for v in vectors if not level[v].any() or not np.ptp(rows[:, v], axis=0).any()]
    if vectors:
        ordered = in_axis_order(vectors[0], table.names)
        way = dict(zip(("mx", "my", "mz"), ordered or vectors[0], strict=False))
        return [way], ordered is not None and len(way) == len(rest)
    ways = [{"angle": rest[-1]}] + [dict(zip(("theta", "phi"), rest, strict=False))] * (
        len(rest) == 2
    )
    name, is_order = table.names[rest[0]].lower(), not (abs(rows[:, rest[0]]) > 1).any()
    plain = re.fullmatch(r"a?|value|state|.*\d", name) or (name == "s" and not is_order)
    return ways, len(rest) == 1 and bool(plain)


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


def _frames(keys: np.ndarray, site: np.ndarray) -> np.ndarray | None:
    """The frame of each line. A new one starts with new keys, or where all sites come again.

    None if nothing tells the frames apart.
    """
    group = np.zeros(len(site), int)
    group[1:] = np.cumsum((keys[1:] != keys[:-1]).any(axis=1))
    if len(site) < (group[-1] + 1) * np.count_nonzero(np.bincount(site)) / 2:  # they are mixed
        group = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
    slot = group * (site.max() + 1) + site
    if (np.diff(slot) > 0).all():
        return group
    order, repeats = np.argsort(slot, kind="stable"), np.empty_like(slot)
    repeats[order] = np.arange(len(slot)) - np.searchsorted(slot[order], slot[order])
    if (np.diff(repeats) < 0)[np.diff(group) == 0].any():
        return None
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
