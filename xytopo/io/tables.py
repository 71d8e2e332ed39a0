"""What the columns of a table are: by ``columns=``, else by its header, else by their numbers."""

import math
import re
from dataclasses import replace

import numpy as np

from xytopo.core.errors import InputError
from xytopo.io import sites
from xytopo.io.formats.stored import Arrays, Stored, Table
from xytopo.io.names import (
    SPIN_ROLES,
    as_label,
    combine,
    is_label,
    role_of,
    settings_of,
    spin_form,
    unit_in,
    units_of,
)
from xytopo.io.options import Options, option
from xytopo.io.paths import natural_order


def from_table(stored: Stored, options: Options) -> Arrays:
    """The "spins" of a table, whose lines are sites, rows or samples, and their labels."""
    table, numbers = stored.table or Table(), stored.read()
    if table.ragged:
        if options.shape is None or numbers.size % math.prod(options.shape):
            raise InputError(
                f"{table.ragged}: the file is cut short, or the line needs a # in front, or it is "
                "a flat run of whole lattices and needs shape=(H, W) (--shape H W)"
            )
        return {"spins": stored}
    if len(table.names) != numbers.shape[1] or table.names[:4] == tuple("ABCD"):
        table = replace(table, names=("",) * numbers.shape[1])
    stated, title = _stated_roles(table.names, options.columns or ()), table.names
    if not table.sure:
        table = replace(table, names=("",) * len(title))
    roles = _named_roles(table.names, numbers, table.words, stated)
    if options.layout is None or "x" in stated:
        if not {"x", "y"} <= roles.keys():
            roles |= sites.find_coordinates(numbers, table, roles)
        if {"x", "y"} <= roles.keys():
            return sites.from_sites(replace(stored, table=table), roles, options)
    if _is_of_quantities(numbers, title, table.sure) and not (
        options.layout or options.shape or stated
    ):
        raise InputError(
            f"this is a table of {', '.join(filter(None, title[:6]))}, not a lattice: if it lists "
            "sites, name x, y and the spin with columns= (--columns)"
            + (", or if they are in order pass shape=(H, W) (--shape H W)" * bool(spin_form(roles)))
        )
    return _from_rows(numbers, roles, table, options)


def _stated_roles(names: tuple[str, ...], columns: tuple) -> dict[str, list[int]]:
    roles: dict[str, list[int]] = {}
    for given, column in columns:
        if not (role := role_of(str(given))):
            raise InputError(
                f"columns has no role {given!r}: there are x, y, z, frame, angle, theta, phi, "
                "mx, my, mz, qxx, qxy, site, skip, and labels such as temperature"
            )
        if isinstance(column, str):
            found = [i for i, name in enumerate(names) if name == column]
            found = found or [i for i, name in enumerate(names) if name.lower() == column.lower()]
        else:
            found = [column % len(names)] if -len(names) <= column < len(names) else []
        if not found:
            listed = f": {', '.join(names[:12])}" if any(names) else ""
            raise InputError(
                f"there is no column {column!r} among the {len(names)}, counted from 0{listed}"
            )
        roles.setdefault(role, []).append(found[0])
    if SPIN_ROLES & roles.keys() != set(spin_form(roles)):
        raise InputError(
            "columns takes as the spin: angle; theta, phi; mx, my, any mz; or qxx, qxy"
        )
    return roles


def _named_roles(
    names: tuple[str, ...],
    numbers: np.ndarray,
    words: tuple[int, ...],
    stated: dict[str, list[int]],
) -> dict[str, list[int]]:
    """The stated roles, and those that the header gives to the other columns."""
    taken = {column for columns in stated.values() for column in columns}
    closed = stated.keys() - {"frame"} | (SPIN_ROLES if SPIN_ROLES & stated.keys() else set())
    roles = {role: list(columns) for role, columns in stated.items()}
    for column, name in enumerate(names):
        if name and column not in taken and not re.fullmatch(r"(?i)[^q]+\d", name):
            role = role_of(name)
            if name in ("t", "T"):
                other = any(role_of(each) == "temperature" for each in names if each != name)
                role = "frame" if other else _time_or_temperature(numbers[:, column], name)
            if role and role not in closed and (column not in words or role in ("frame", "chain")):
                roles.setdefault(role, []).append(column)
    return roles


def _time_or_temperature(values: np.ndarray, name: str) -> str:
    """T is a temperature and t a time, but a header may have lost its letter case."""
    distinct = np.unique(values)
    if not distinct[0] > 0:
        return "frame"
    if name == "T":
        return "temperature"
    if distinct[0] < 1e-4 or not (distinct % 1).any():
        return "frame"
    if len(distinct) > 2 and np.allclose(np.diff(distinct), distinct[0]):
        raise InputError(
            f"the column {name} could be a time or a temperature: pass "
            f"{option('columns', {'frame': name})}, or {option('columns', {'temperature': name})}"
        )
    return "temperature"


def _is_of_quantities(numbers: np.ndarray, names: tuple[str, ...], sure: bool) -> bool:
    """Whether each named column is a thing of its own, not a site in a row."""
    if not any(names) or 2 * len(_series(names)) > len(names):
        return False
    (rows, width), block = numbers.shape, numbers[:256]
    unlike = np.abs(np.diff(block, axis=1)).sum() > 2 * np.abs(np.diff(block, axis=0)).sum()
    return bool(unlike or (sure and (rows > 2 * width or width >= 12)))


def _series(names: tuple[str, ...]) -> list[int]:
    """The most columns whose names differ only in numbers, such as s0, s1, s2, in that order."""
    stems: dict[str, list[int]] = {}
    for column, name in enumerate(names):
        if name and (stem := re.sub(r"\d+", "#", name)) != name:
            stems.setdefault(stem, []).append(column)
    stem = max(stems, key=lambda each: len(stems[each]), default="")
    series = stems.get(stem, [])
    return sorted(series, key=lambda i: natural_order(names[i])) if stem.count("#") == 1 else series


def _from_rows(
    numbers: np.ndarray, roles: dict[str, list[int]], table: Table, options: Options
) -> Arrays:
    """A table whose lines are rows of a lattice, flat samples, or sites without coordinates."""
    names, form = table.names, spin_form(roles)
    labels = {role: columns[0] for role, columns in roles.items() if is_label(role)}
    if 2 * len(kept := _series(names)) > len(names) and len(kept) > 3:
        form = ()
    else:
        kept = [column for role in form for column in roles[role]] or list(range(len(names)))
    others = {*table.words, *(column for role in roles.keys() - form for column in roles[role])}
    if not (kept := [column for column in kept if column not in others]):
        raise InputError("no column is left for the spins: name it with columns= (--columns)")
    if form and "site" in roles:
        numbers = _in_order_of_sites(numbers, numbers[:, roles["site"][0]])
    units = unit_in(names[kept[0]])
    spins = numbers if kept == list(range(len(names))) else numbers[:, kept]
    spins = combine(form, spins, [names[i] or i for i in kept], options.units or units_of(units))
    while options.valid is None and spins.shape[1] > 1 and np.isnan(spins[:, 0]).all():
        spins = spins[:, 1:]  # an indent
    spins, first, notes = _without_margins(spins, rows_too=not any(names))
    notes += filter(None, [sites.left_out(names, {*kept, *labels.values()})])
    if options.layout is None and options.shape is None:
        _check_one_lattice(spins.shape, table.block, bool(labels))
    facts = settings_of(form, units)
    arrays = {"spins": Stored.of(spins, format="table", notes=tuple(notes), **facts)}
    count = math.prod(options.shape or (1, 1))
    lines = count if form else max(1, count // spins.shape[1])  # of one sample
    for role, column in labels.items():
        values = numbers[first:, column]
        if len(values) % lines == 0 and not np.ptp(values.reshape(-1, lines), axis=1).any():
            values = values[::lines]
        name, values = as_label(role, values)
        arrays[name] = Stored.of(values)
    return arrays


def _in_order_of_sites(numbers: np.ndarray, site: np.ndarray) -> np.ndarray:
    count = len(np.unique(site))
    if len(site) % count == 0:
        order = (
            np.argsort(site.reshape(-1, count), axis=1) + np.arange(0, len(site), count)[:, None]
        )
        if (np.diff(site[order], axis=1) > 0).all():
            return numbers[order.ravel()]
    raise InputError("the sites do not come once each, frame after frame: sort the lines by frame")


def _check_one_lattice(shape: tuple[int, ...], block: int, labelled: bool) -> None:
    """Refuse rows that come in equal blocks, or with labels, as those of one lattice do not."""
    rows, width = shape
    halved = 2 * block == rows and block != width  # by one stray blank line
    if 3 <= block < rows != width and not halved:
        raise InputError(
            f"{rows // block} blocks of {block} rows could be as many configurations, or one "
            f"lattice: pass {option('shape', (block, width))}, or {option('layout', 'yx')}"
        )
    if labelled and not math.isqrt(width) ** 2 == width >= 64:
        raise InputError(
            f"beside its labels each line has {width} numbers: pass shape=(H, W) (--shape H W)"
        )


def _without_margins(numbers: np.ndarray, rows_too: bool) -> tuple[np.ndarray, int, list[str]]:
    """Leave out the coordinates that pandas, R, gnuplot and spreadsheets write around a table.

    Also give the number of rows that are lost, and notes.
    """
    if min(numbers.shape) > 3 and (x := _way(numbers[0, 1:])) and (y := _way(numbers[1:, 0])):
        corner, inside = numbers[0, 0], numbers[1, 1:]
        unlike = (inside % 1 > 0).any() and not _way(inside)
        if np.isnan(corner) or (corner in (0, numbers.shape[1] - 1) and unlike):
            note = "The first row and column count the others, and are left out."
            return numbers[1:, 1:][::y, ::x], 1, [note]
    x = _margin(numbers.T) if rows_too else 0
    y = _margin(numbers[abs(x) :])
    notes = ["The first row counts the columns, and is left out."] * abs(x)
    notes += ["The first column counts the rows, and is left out."] * abs(y)
    return numbers[abs(x) :, abs(y) :][:: y or 1, :: x or 1], abs(x), notes


def _way(values: np.ndarray) -> int:
    """1 or −1 if these go up or down in equal steps, and otherwise 0."""
    if len(values) < 3 or not abs(values[2] - 2 * values[1] + values[0]) < 0.02 * abs(
        values[1] - values[0]
    ):
        return 0
    steps = np.diff(values)
    return int(np.sign(steps[0])) if np.allclose(steps, steps[0], 0.02, 0) else 0


def _margin(numbers: np.ndarray) -> int:
    """The `_way` of the first column, if it is a coordinate and not just a slope in the field."""
    first, body = numbers[:, 0], numbers[:64, 1:]
    if not body.size or not (way := _way(first)):
        return 0
    if first[0] in (0, 1) and first[1] - first[0] == 1:
        codes = not (body % 1 > 0).any() and not (np.abs(body) == 1).all()
        return int(
            not codes or (len(first) >= 8 and np.median(np.abs(numbers[:, 1] - first)) > 1.5)
        )
    steps = np.median(np.abs(np.diff(numbers[:, :3], axis=1)), axis=0)
    apart = len(first) > 3 and len(steps) == 2 and steps[0] > 2 * steps[1] and not _way(body[:, 0])
    return way * bool(apart and len(first) <= 4 * body.shape[1] and body.shape[1] <= 4 * len(first))
