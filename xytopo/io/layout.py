"""Which axis is which: any array to (n, H, W, c), where c is 1 for angles."""

import math
from typing import Any, NoReturn

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.limits import check_lattice
from xytopo.core.numbers import as_numbers
from xytopo.io.options import Options, option

#: Entries along each axis that a guess looks at.
_BLOCK = 48


def arrange(array: np.ndarray, options: Options) -> tuple[np.ndarray, str]:
    """Return the array as (n, H, W, c), and the layout in which it was read."""
    given = array.shape
    if array.size == 0:
        raise InputError(f"there are no samples: the array has shape {given}")
    layout = options.layout
    if options.shape is not None:
        array, layout = _unflatten(array, layout, options.shape)
    layout = layout or _guess(array, options)
    if len(layout) != array.ndim:
        raise InputError(
            f"layout {layout} has {len(layout)} letters, and an array of shape {given} needs one "
            "for each axis; flat rows also need shape=(H, W) (--shape H W)"
        )
    sides = dict(zip(layout, array.shape, strict=True))
    height, width, components = sides["y"], sides["x"], sides.get("c", 1)
    if components > (1 if array.dtype.kind == "c" else 3):
        raise InputError(
            f"layout {layout} gives shape {given} spins of {components} components: "
            "a spin is one angle, one complex number, or a vector of 2 or 3"
        )
    if options.shape not in (None, (height, width)):
        raise InputError(
            f"layout {layout} makes this lattice {height}×{width}, not {options.shape}"
        )
    n = array.size // (height * width * components)
    check_lattice(n, height, width)
    if layout not in ("yx", "nyx"):
        array = array.transpose(sorted(range(array.ndim), key=lambda i: "nyxc".index(layout[i])))
    return array.reshape(n, height, width, components), layout


def along_samples(
    labels: dict[str, Any], sides: tuple[int, ...], layout: str | None
) -> dict[str, Any]:
    """Where several axes count samples, as in a scan, spread temperature and chain over them."""
    if layout is None or layout.count("n") < 2:
        return labels
    if len(sides) < len(layout):  # flat rows
        layout = layout.replace("x", "")
    counts = tuple(side for side, letter in zip(sides, layout, strict=True) if letter == "n")
    given = [name for name in ("temperature", "chain") if labels.get(name) is not None]
    return labels | {name: _spread(labels[name], counts) for name in given}


def _spread(label: Any, counts: tuple[int, ...]) -> Any:
    """One value a sample, if the label has the shape ``counts``, or the length of just one."""
    values = np.asarray(as_numbers(label, "a label"))
    if values.ndim == 1 and counts.count(len(values)) == 1:
        values = values.reshape([count if count == len(values) else 1 for count in counts])
    fits = values.ndim == len(counts) and all(
        length in (1, count) for length, count in zip(values.shape, counts, strict=True)
    )
    return np.broadcast_to(values, counts).ravel() if fits else label


def _unflatten(
    array: np.ndarray, layout: str | None, shape: tuple[int, int]
) -> tuple[np.ndarray, str | None]:
    """Give the lattice two axes. Also return the layout, if it is stated or follows from them."""
    sides, sites = array.shape, shape[0] * shape[1]
    if layout is not None:
        axis = max(layout.find("yx"), layout.find("xy"))
        if len(layout) == array.ndim + 1 and axis >= 0 and sides[axis] == sites:
            lattice = shape if "yx" in layout else shape[::-1]
            return array.reshape(sides[:axis] + lattice + sides[axis + 1 :]), layout
        return array, layout
    if array.ndim == 2 and sides[1] == shape[1] and sides[0] % shape[0] == 0:
        return array.reshape(-1, *shape), "nyx"  # one configuration below the other
    if sides in ((sites,), (sites, 1)) or (array.ndim == 2 and sides[1] == sites):
        return array.reshape(-1, *shape), "nyx"
    fitting = [
        candidate
        for candidate in ("nyx", "yxc", "yxn", "nyxc", "ncyx")
        if _fits(sides, candidate, shape)
    ]
    if fitting:
        # Three samples and three components look alike, so the data have a say.
        return array, None if fitting == ["nyx"] and sides[0] in (2, 3) else fitting[0]
    for candidate, axis, other in (("nyxc", 1, 2), ("ncyx", 2, 1)):
        if array.ndim == 3 and sides[axis] == sites and sides[other] <= 3:
            return _unflatten(array, candidate, shape)
    raise InputError(
        f"an array of shape {sides} does not hold {shape[0]}×{shape[1]} lattices, which take rows "
        f"of {sites} values; if each is a column, add {option('layout', 'yxn')}"
    )


def _fits(sides: tuple[int, ...], layout: str, shape: tuple[int, int]) -> bool:
    named = dict(zip(layout, sides, strict=False))
    return len(sides) == len(layout) and (named["y"], named["x"]) == shape and named.get("c", 1) < 4


def _guess(array: np.ndarray, options: Options) -> str:
    sides = array.shape
    if array.ndim == 2:
        if side := _side_of_rows(sides):
            _ask_rows(sides, side, "yx")
        return "yx"
    if array.ndim == 3:
        return _guess_three_axes(array, options)
    if array.ndim == 4:
        most = 1 if array.dtype.kind == "c" else 3
        if sides[1] <= most and sides[3] <= most:
            _ask(sides, ("ncyx", "components second"), ("nyxc", "components last"))
        if min(sides[1], sides[3]) <= most:
            return "ncyx" if sides[1] <= most else "nyxc"
        raise InputError(
            f"shape {sides} has no axis of 1 to 3 components, second or last: name the axes, "
            f"such as {option('layout', 'nnyx')} if the first two both count samples"
        )
    if array.ndim == 1:
        side = math.isqrt(sides[0])
        flat = (
            option("shape", (side, side)) if side**2 == sides[0] else "shape=(H, W) (--shape H W)"
        )
        raise InputError(f"shape {sides} is not a lattice: for one flat configuration pass {flat}")
    raise InputError(f"shape {sides} is not a lattice: spins are (H, W), (n, H, W) or (n, H, W, c)")


def _guess_three_axes(array: np.ndarray, options: Options) -> str:
    first, second, last = sides = array.shape
    real = array.dtype.kind != "c"
    if real and last in (2, 3) and options.shape is None:
        may_be_angles = second <= 3 or options.units is not None
        if may_be_angles and _constant_length(_middle(array), axis=2) is False:
            _ask(sides, ("nyx", "angles"), ("yxc", "one vector field"))
        if (side := _side_of_rows(sides)) and _folds_smoothly(array, side):
            _ask_rows(sides, side, "yxc")
        return "yxc"
    if real and first in (2, 3) and _constant_length(_middle(array), axis=0):
        _ask(sides, ("cyx", "one vector field"), ("nyx", f"{first} configurations"))
    if first == second != last and options.shape is None:
        if last == 1:
            return "yxn"
        if first > 2 and _smooth_only_in_front(_middle(array)):
            _ask(sides, ("yxn", f"{last} configurations"), ("nyx", f"{first} configurations"))
    return "nyx"


def _side_of_rows(sides: tuple[int, ...]) -> int:
    """L, if the second axis could be a flat L×L lattice; otherwise 0."""
    side = math.isqrt(sides[1])
    return side if side >= 8 and side**2 == sides[1] != sides[0] else 0


def _folds_smoothly(vectors: np.ndarray, side: int) -> bool:
    """Whether entries ``side`` apart in a row are more alike than those of successive rows."""
    block = np.ma.masked_invalid(vectors[:_BLOCK, : _BLOCK * side].astype(np.float64))
    folded = np.abs(block[:, side:] - block[:, :-side]).mean()
    return len(block) > 1 and bool(1.1 * folded < np.abs(np.diff(block, axis=0)).mean())


def _ask_rows(sides: tuple[int, ...], side: int, layout: str) -> NoReturn:
    raise InputError(
        f"shape {sides} could be flat rows or one long lattice: pass "
        f"{option('shape', (side, side))} for rows, or {option('layout', layout)}"
    )


def _ask(sides: tuple[int, ...], *readings: tuple[str, str]) -> NoReturn:
    choices = ", or ".join(f"{option('layout', layout)} for {what}" for layout, what in readings)
    raise InputError(f"shape {sides} can be read in two ways: pass {choices}")


def _middle(array: np.ndarray) -> np.ndarray:
    """A bounded block from the middle, as floats, with NaN where nothing is known."""
    starts = [max(0, (side - _BLOCK) // 2) for side in array.shape]
    block = array[tuple(slice(start, start + _BLOCK) for start in starts)]
    block = np.angle(block) if block.dtype.kind == "c" else block.astype(np.float64)
    block = np.ma.filled(block, np.nan)
    return np.where(np.abs(block) < 1e100, block, np.nan)


def _constant_length(block: np.ndarray, axis: int) -> bool | None:
    """Whether vectors along ``axis`` turn but keep their length. None if there are none."""
    vectors = np.moveaxis(block, axis, -1).reshape(-1, block.shape[axis])
    lengths = np.linalg.norm(vectors, axis=1)
    vectors, lengths = vectors[lengths > 0], lengths[lengths > 0]
    if len(lengths) == 0:
        return None
    if (np.abs(vectors) == 1).all():  # Ising values
        return False
    # Cold angles hardly vary, and so neither does their "length": it has to vary far less.
    turning = np.ptp(vectors, axis=0).max()
    unit = np.abs(lengths - 1).max() < 1e-6
    return bool(unit or np.ptp(lengths) < min(0.02 * turning, 0.01 * lengths.max()))


def _smooth_only_in_front(block: np.ndarray) -> bool:
    """Whether the first two axes are equally smooth, and the last is clearly rougher."""
    steps = [np.abs(np.diff(block, axis=axis)) for axis in range(3)]
    steps = [step[np.isfinite(step)] for step in steps]
    count = min(step.size for step in steps)
    if count == 0:
        return False
    margin = 1.15 + 4 / math.sqrt(count)
    # The plain difference serves any unit; the chord serves radians that were never wrapped.
    for distances in (steps, [np.abs(np.sin(step / 2)) for step in steps]):
        first, second, last = (distance.mean() for distance in distances)
        if margin * max(first, second) < last and max(first, second) < 2 * min(first, second):
            return True
    return False
