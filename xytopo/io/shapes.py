"""How a shape is read where nothing names its axes, and when it has to be asked about."""

import math
from typing import NoReturn

import numpy as np

from xytopo.core.errors import InputError
from xytopo.io.formats.stored import Stored
from xytopo.io.options import Options, option

#: Entries along each axis that are looked at.
_BLOCK = 48


def guess(stored: Stored, options: Options) -> str:
    """The layout of an array of two to four axes."""
    sides, most = stored.shape, 1 if stored.dtype.kind == "c" else 3
    if len(sides) == 2:
        _check_lattice(stored, options)
        return "yx"
    if len(sides) == 3 and 1 < sides[2] <= most and options.shape is None:
        _check_vector_field(stored, options)
        return "yxc"
    if len(sides) in (3, 4) and 1 < sides[0] <= most and constant_length(middle(stored), 0):
        others = "nyx" if len(sides) == 3 else "ncyx" if sides[1] <= most else "nyxc"
        ask(sides, ("cnyx" if len(sides) == 4 else "cyx", "components first"), (others, "samples"))
    if len(sides) == 3:
        return "nyx" if options.shape else _samples_first_or_last(stored)
    if len(sides) == 4:
        return _four_axes(stored, most)
    if len(sides) == 1:
        raise InputError(f"shape {sides} is not a lattice: for flat spins pass {_shape(sides[0])}")
    raise InputError(
        f"shape {sides} is not a lattice: spins are (H, W), (n, H, W) or (n, H, W, c), "
        "or else name the axes with layout= (--layout)"
    )


def guess_run(stored: Stored, shape: tuple[int, int]) -> str:
    """The layout of one or two axes that hold a whole number of lattices of this shape."""
    (rows, width), sites = (*stored.shape, 1)[:2], shape[0] * shape[1]
    if _interleaved(stored) and rows * width > sites:
        if width in (2, 3):
            return "nyxc"
        ask(stored.shape, ("nyxc", "vectors, site by site"), ("nyx", "angles"))
    if width == sites or (width == shape[1] and rows not in (2 * shape[0], 3 * shape[0])):
        return "nyx"
    if (rows, width) == shape[::-1]:
        ask(stored.shape, ("xy", "a line for each x"), ("nyx", "a flat run of numbers"))
    if rows % sites == 0 and width in (2, 3):
        ask(stored.shape, ("nyxc", "a vector in each line"), ("nyx", "a flat run of angles"))
    if advice := label_advice(stored, sites) or label_advice(stored, shape[1] * (width > 8)):
        raise InputError(
            f"rows of {width} values do not fit {shape}{advice}, "
            f"or {option('layout', 'nyx')} for a flat run of numbers"
        )
    if rows == sites and width > 1:
        ask(stored.shape, ("yxn", "a sample in each column"), ("nyx", "a flat run of numbers"))
    if width > 3 * sites:
        raise InputError(
            f"shape {stored.shape} has more than rows of {sites} values: pass the right shape, "
            f"or {option('layout', 'nyx')} for a flat run of numbers"
        )
    if width > sites:
        ask(stored.shape, ("ncyx", "one component after another"), ("nyx", "a flat run of angles"))
    if rows * width in (2 * sites, 3 * sites) and constant_length(
        stored.read().reshape(-1, sites), 0
    ):
        ask(stored.shape, ("cyx", "one component after another"), ("nyx", "angles"))
    return "nyx"


def components_of_run(stored: Stored, shape: tuple[int, int]) -> int:
    """Whether a flat run of numbers has vectors of two or of three components."""
    sites = shape[0] * shape[1]
    fitting = [c for c in (2, 3) if math.prod(stored.shape) % (c * sites) == 0]
    by_width = [c for c in fitting if stored.shape[-1] in (c, c * shape[1], c * sites)]
    if count := _interleaved(stored) or (
        len(by_width or fitting) == 1 and (by_width or fitting)[0]
    ):
        return count if count in fitting else 1
    raise InputError(
        f"shape {stored.shape} does not show whether its vectors have 2 or 3 components: "
        "write a line for each site"
    )


def label_advice(stored: Stored, length: int) -> str:
    """How to name the few columns that stand beside rows of ``length`` spins, if that may be."""
    if len(stored.shape) != 2 or not length or not 0 < stored.shape[1] - length <= 4:
        return ""
    return f": if the others are labels, pass {_labels_beside(stored, length)}"


def ask(sides: tuple[int, ...], *readings: tuple[str, str]) -> NoReturn:
    """Stop, and name the layout of each reading."""
    choices = ", or ".join(f"{option('layout', layout)} for {what}" for layout, what in readings)
    raise InputError(f"shape {sides} can be read in several ways: pass {choices}")


def middle(stored: Stored) -> np.ndarray:
    """A bounded block from the middle, as floats, with NaN where nothing is known."""
    starts = [max(0, (side - _BLOCK) // 2) for side in stored.shape]
    block = stored.read(tuple(slice(start, start + _BLOCK) for start in starts))
    block = np.angle(block) if block.dtype.kind == "c" else block.astype(np.float64)
    return np.where(np.abs(block) < 1e100, block, np.nan)


def constant_length(block: np.ndarray, axis: int) -> bool | None:
    """Whether vectors along ``axis`` turn but keep their length. None if there are none."""
    vectors = np.moveaxis(block, axis, -1).reshape(-1, block.shape[axis]).astype(float)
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


def _oddness(stored: Stored) -> np.ndarray:
    """How unlike the usual one each column is, in size and in its change from row to row."""
    rows = np.nan_to_num(stored.read((slice(4 * _BLOCK),)).real.astype(float))
    traits = np.stack([np.abs(rows).mean(0), np.abs(np.diff(rows, axis=0)).sum(0) / len(rows)])
    traits += 0.01 * np.median(traits[0]) + 1e-12
    return np.abs(np.log(traits / np.median(traits, axis=1, keepdims=True))).sum(axis=0)


def _labels_beside(stored: Stored, length: int) -> str:
    odd = _oddness(stored)
    start = int(np.convolve(odd, np.ones(length), "valid").argmin())
    others = [*range(start), *range(start + length, stored.shape[1])]
    return f"{option('columns', {'skip': others})}, with temperature for skip where it is one"


def _check_lattice(stored: Stored, options: Options) -> None:
    """Refuse two axes that are not plausibly y and x."""
    (rows, width), lattice = stored.shape, option("layout", "yx")
    if _side(width, rows):
        _ask_rows(stored.shape, "yx")
    if stored.dtype == np.uint8 and not options.units and rows != width and _side(8 * width):
        raise InputError(
            f"rows of {width} bytes could be Ising spins, eight to a byte: unpack them with "
            f"np.unpackbits(rows, axis=1), or pass {lattice} if this is a lattice"
        )
    if (count := _interleaved(stored)) and width > 3:
        shape = _shape(width // count, rows) if rows == width // count else _shape(width // count)
        raise InputError(
            f"these look like vectors of {count} components, site by site: pass {shape} and "
            f"{option('layout', 'nyxc')}, or {lattice} if they are angles"
        )
    for length in (width - 1, width - 2) if abs(rows - width) > 2 else ():
        if _side(length) and (
            _oddness(stored)[[0, -1]].max() > 1.5 or _is_lopsided(middle(stored))
        ):
            raise InputError(
                f"these look like flat rows beside labels: pass {_shape(length)} and "
                f"{_labels_beside(stored, length)}, or {lattice}"
            )
    tall, is_table = width <= 16 and rows > 2 * width, stored.format == "table"
    doubtful = rows != width and (tall or is_table or rows >= 64)
    if doubtful and width > 4 and (height := _height_of_stack(stored)):
        raise InputError(
            f"the field breaks off every {height} rows, like configurations one below the other: "
            f"pass {option('shape', (height, width))}, or {lattice}"
        )
    thin = width <= 4 < rows / 4 or (rows == 1 and (is_table or options.periodic is None))
    if thin or (doubtful and _is_lopsided(middle(stored))):
        count = rows if _interleaved(stored) else rows * width if width <= 8 else width
        raise InputError(
            f"{rows} rows of {width} numbers are not plausibly a lattice: for flat spins pass "
            f"{_shape(count)}; for a list of sites name its columns with columns= (--columns); "
            f"else pass {lattice} for one configuration"
        )


def _height_of_stack(stored: Stored) -> int:
    """The number of rows after which the field always jumps, if there is one; otherwise 0."""
    block = np.nan_to_num(stored.read((slice(2048), slice(_BLOCK))).real.astype(float))
    steps, period = np.diff(block, axis=0), np.ptp(block) or 1
    steps = np.abs(steps - period * np.rint(steps / period)).mean(axis=1)
    scores = {0: 7.0}  # standard errors by which the seams stand out
    for height in range(4, min(stored.shape[0] // 2, len(steps)) + 1):
        if stored.shape[0] % height == 0:
            at_seam = np.arange(len(steps)) % height == height - 1
            seams, rest = steps[at_seam], steps[~at_seam]
            if seams.mean() > 1.6 * rest.mean() and np.median(rest) > 0 < rest.std():
                scores[height] = (seams.mean() - rest.mean()) * len(seams) ** 0.5 / rest.std()
    return max(scores, key=scores.__getitem__)


def _is_lopsided(block: np.ndarray) -> bool:
    """Whether one axis is far rougher than the other, and has no order: samples, or quantities."""
    extent, found = np.ptp(np.nan_to_num(block)), False
    for period in (None, extent) if min(block.shape) > 3 else ():
        steps = [_roughness(block, axis, 1, period) for axis in (0, 1)]
        rough, calm = max(steps), min(steps)
        if rough > (1.8 + 12 / math.sqrt(block.size)) * calm > 0 and rough > 0.1 * extent:
            ordered = rough < 0.6 * _roughness(block, steps.index(rough), 3, period)  # as a spiral
            found = not ordered or block.shape[1] < 8
    return found


def _check_vector_field(stored: Stored, options: Options) -> None:
    """Refuse three axes, with 2 or 3 last, that are not plausibly (H, W, c)."""
    sides, block = stored.shape, middle(stored)
    if constant_length(block, 2) is False:
        if sides[1] <= 3:
            ask(sides, ("nyx", "angles"), ("yxc", "one vector field"))
        like_angles = not (block < 0).any() and np.pi < np.nanmax(block) < 6.3
        if like_angles or options.units or stored.column_major or stored.dtype.kind == "u":
            ask(sides, ("yxn", f"{sides[2]} lattices of angles"), ("yxc", "one vector field"))
    if side := _side(sides[1], sides[0]):
        folded = stored.read((slice(_BLOCK),)).reshape(len(block), side, -1)
        if _roughness(block, 0) > 1.1 * _roughness(folded, 1):
            _ask_rows(sides, "yxc")


def _interleaved(stored: Stored) -> int:
    """2 or 3, if that many numbers in turn make vectors of one length; otherwise 0."""
    if stored.dtype.kind != "f" or math.prod(stored.shape) < 12:
        return 0
    run = stored.read((slice(max(1, 1536 // math.prod(stored.shape[1:]))),)).ravel()[:1536]
    first = run[:6].tolist()
    for c in (2, 3):
        alike = math.isclose(math.hypot(*first[:c]), math.hypot(*first[c : 2 * c]), rel_tol=2e-3)
        if alike and constant_length(run[: len(run) // c * c].reshape(-1, c), 1):
            return c
    return 0


def _samples_first_or_last(stored: Stored) -> str:
    first, second, last = sides = stored.shape
    if last == 1 < min(first, second):
        return "yxn"
    if second == last or first < 3:
        return "nyx"
    block = middle(stored)
    margin = 1.15 + 4 / math.sqrt(block.size)
    # Angles in any unit may wrap at the ends of their range, and radians need not wrap at all.
    for period in (None, np.ptp(np.nan_to_num(block)), 2 * np.pi):
        a, b, c = (_roughness(block, axis, 1, period) for axis in range(3))
        in_front = first == second or all(_is_smooth(block, axis, period) for axis in (0, 1))
        if in_front and margin * max(a, b) < c and max(a, b) < 2.5 * min(a, b):
            if stored.column_major:
                return "yxn"
            break
        if a > margin * max(b, c):
            return "nyx"
    else:
        if not stored.column_major and not (first == second and _is_smooth(block, 0)):
            return "nyx"
    ask(sides, ("yxn", f"{last} configurations"), ("nyx", f"{first} configurations"))


def _four_axes(stored: Stored, most: int) -> str:
    sides = stored.shape
    if max(sides[1], sides[3]) <= most:
        ask(sides, ("ncyx", "components second"), ("nyxc", "components last"))
    if sides[3] <= most and sides[1] != sides[2] and _may_be_film(stored):
        ways = [("xync", "layers, with x first as in micromagnetic programs"), ("yxnc", "y first")]
        ask(sides, *ways[:: -1 if stored.column_major else 1], ("nyxc", "samples"))
    if min(sides[1], sides[3]) <= most:
        return "ncyx" if sides[1] <= most else "nyxc"
    other = "yxcn" if sides[2] <= most else "cyxn" if stored.column_major else "nnyx"
    raise InputError(
        f"shape {sides} has no axis of 1 to 3 components, second or last: "
        f"name the axes, such as {option('layout', other)}"
    )


def _may_be_film(stored: Stored) -> bool:
    """Whether (A, B, C, c) varies along A as along B, and C is short or smooth, as z would be."""
    block, thin = middle(stored), stored.shape[2] < min(stored.shape[:2])
    a, b, c = (_roughness(block, axis) for axis in range(3))
    alike = _is_smooth(block, 0) and b / 3 < a < 3 * b
    return (thin and stored.shape[2] < 3) or (alike and (thin or c < min(a, b) / 2))


def _is_smooth(block: np.ndarray, axis: int, period: float | None = None) -> bool:
    """Whether neighbours along an axis are clearly more alike than entries further apart."""
    near, far = (_roughness(block, axis, lag, period) for lag in (1, 3))
    return near < (0.95 - 2 / math.sqrt(block.size)) * far


def _roughness(block: np.ndarray, axis: int, lag: int = 1, period: float | None = None) -> float:
    """The mean distance of entries ``lag`` apart. NaN, which compares false, if there are none."""
    lines = np.moveaxis(block, axis, 0).astype(float, copy=False)
    steps = lines[lag:] - lines[:-lag]
    steps = steps[np.isfinite(steps)]
    if period:
        steps -= period * np.rint(steps / period)
    return float(np.abs(steps).mean()) if steps.size else math.nan


def _side(length: int, rows: int = 0) -> int:
    """L, if this could be a flat L×L lattice, and not the side of a square; otherwise 0."""
    side = math.isqrt(max(length, 0))
    return side if side >= 8 and side**2 == length != rows else 0


def _shape(length: int, rows: int = 0) -> str:
    side = math.isqrt(length)
    if rows or side**2 == length:
        return option("shape", (rows, length) if rows else (side, side))
    return "shape=(H, W) (--shape H W)"


def _ask_rows(sides: tuple[int, ...], layout: str) -> NoReturn:
    raise InputError(
        f"shape {sides} could be flat rows or one long lattice: pass "
        f"{_shape(sides[1])} for rows, or {option('layout', layout)}"
    )
