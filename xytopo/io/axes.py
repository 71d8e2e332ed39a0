"""Which axis is which: any stored array as samples of shape (H, W, c), where c is 1 for angles."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.labels import LABELS
from xytopo.core.limits import check_lattice
from xytopo.core.numbers import as_numbers
from xytopo.io import shapes
from xytopo.io.formats.stored import Stored
from xytopo.io.names import role_of
from xytopo.io.options import Options, option

_LETTERS = {"x": "x", "y": "y", "component": "c", "frame": "n", "z": "n", "temperature": "n"}


class Samples(NamedTuple):
    """A stored array, with a letter and a side for each axis. Flat rows count as two axes."""

    stored: Stored
    layout: str
    sides: tuple[int, ...]
    n: int
    site: tuple[int, int, int]  #: H, W and c
    flips: tuple[int, ...] = ()  #: of y (1) and x (2), where the file's coordinates run backwards
    source: str = ""

    def read(self, start: int = 0, stop: int | None = None) -> np.ndarray:
        """(k, H, W, c) samples as stored, without reading the others."""
        stop = self.n if stop is None else stop
        if stop - start == self.n:
            return self._ordered(self.stored.read(), self.sides)
        flat = len(self.sides) - len(self.stored.shape)  # y, x and c may share a stored axis
        *outer, inner = (i for i, letter in enumerate(self.layout) if letter == "n")
        count, blocks = self.sides[inner], []
        for row in range(start // count, -(-stop // count)):
            at = np.unravel_index(row, [self.sides[axis] for axis in outer]) if outer else ()
            parts = {axis: slice(int(i), int(i) + 1) for axis, i in zip(outer, at, strict=True)}
            parts[inner] = slice(max(start - row * count, 0), min(stop - row * count, count))
            block, sides = [slice(None)] * len(self.stored.shape), list(self.sides)
            for axis, part in parts.items():
                block[axis - flat * (axis > self.layout.index("x"))] = part
                sides[axis] = part.stop - part.start
            blocks.append(self._ordered(self.stored.read(tuple(block)), tuple(sides)))
        return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)

    def in_memory(self) -> "Samples":
        """The same, read once and for all."""
        return self._replace(stored=replace(self.stored, data=self.stored.read()))

    def spread(self, label: Any, dims: tuple[str, ...] = ()) -> Any:
        """Where several axes count samples, as in a scan, give each sample its value of a label."""
        axes = [i for i, letter in enumerate(self.layout) if letter == "n"]
        if len(axes) < 2:
            return label
        values, counts = np.asarray(as_numbers(label, "a label")), [self.sides[i] for i in axes]
        if values.size in values.shape:
            along = [self.stored.dims[i : i + 1] == dims != () for i in axes]
            along = along if any(along) else [count == values.size for count in counts]
            if sum(along) == 1:
                values = values.reshape([-1 if is_along else 1 for is_along in along])
        fits = values.ndim == len(counts) and all(
            length in (1, count) for length, count in zip(values.shape, counts, strict=True)
        )
        return np.broadcast_to(values, counts).ravel() if fits else label

    def spread_all(self, labels: dict[str, Any]) -> dict[str, Any]:
        """`spread` each of these labels that has one number for a sample."""
        return {
            name: each if LABELS[name].place else self.spread(each) for name, each in labels.items()
        }

    def _ordered(self, array: np.ndarray, sides: tuple[int, ...]) -> np.ndarray:
        if self.layout not in ("yx", "nyx", "nyxc"):
            order = sorted(range(len(sides)), key=lambda i: "nyxc".index(self.layout[i]))
            array = array.reshape(sides).transpose(order)
        array = array.reshape(-1, *self.site)
        return np.flip(array, self.flips) if self.flips else array


def arrange(stored: Stored, options: Options) -> Samples:
    """Settle the axes: by the options, else by their names, else by their lengths."""
    given = sides = stored.shape
    if 0 in given:
        raise InputError(f"there are no samples: the array has shape {given}")
    layout, shape = options.layout or _from_names(stored), options.shape
    if len(stored.dims) > len(given):  # the format says that these are flat squares
        shape = shape or (math.isqrt(given[-1]),) * 2
    if shape is not None:
        stored, sides, layout = _unflatten(stored, layout, shape)
    layout = layout or shapes.guess(stored, options)
    if len(layout) != len(sides):
        raise InputError(
            f"layout {layout} has {len(layout)} letters, and an array of shape {given} needs one "
            "for each axis; flat rows also need shape=(H, W) (--shape H W)"
        )
    named = dict(zip(layout, sides, strict=True))
    height, width, components = site = named["y"], named["x"], named.get("c", 1)
    if components > (1 if stored.dtype.kind == "c" else 3):
        raise InputError(
            f"layout {layout} gives shape {given} spins of {components} components: "
            "a spin is one angle, one complex number, or a vector of 2 or 3"
        )
    if shape not in (None, (height, width)):
        raise InputError(f"layout {layout} makes this lattice {height}×{width}, not {shape}")
    n = math.prod(sides) // math.prod(site)
    check_lattice(n, height, width)
    return Samples(stored, layout, sides, n, site)


def _from_names(stored: Stored) -> str | None:
    """The layout, if the format names y and x."""
    letters = [_LETTERS.get(role_of(name, axis=True), "?") for name in stored.dims]
    if letters.count("x") != 1 or letters.count("y") != 1:
        return None
    for axis, (name, side) in enumerate(zip(stored.dims, stored.shape, strict=False)):
        if letters[axis] == "?" and "c" not in letters and (side in (2, 3) or name == "colour"):
            either = ["".join(letters).replace("?", each, 1).replace("?", "n") for each in "nc"]
            if name == "colour":
                raise InputError(
                    "this is a colour picture, and its colours are no angles: save the angles as "
                    f"one channel, or pass {option('layout', either[1])} if they are components"
                )
            if shapes.constant_length(shapes.middle(stored), axis):
                letters[axis] = "c"
            elif name == "channel" or len(letters) > 3 or axis > 0:
                shapes.ask(stored.shape, (either[1], "components"), (either[0], "samples"))
        letters[axis] = letters[axis].replace("?", "n")
    layout, sides = (
        "".join(letters),
        dict(zip(map(role_of, stored.dims), stored.shape, strict=False)),
    )
    for flat in (axis for axis in "yx" if sides.get(axis) == 1 and sides.get("z", 1) > 2):
        upright = list(layout.replace(flat, "n"))
        upright[list(map(role_of, stored.dims)).index("z")] = flat
        shapes.ask(stored.shape, ("".join(upright), f"z in place of {flat}"), (layout, "layers"))
    return layout


def _unflatten(
    stored: Stored, layout: str | None, shape: tuple[int, int]
) -> tuple[Stored, tuple[int, ...], str | None]:
    """Give the lattice two axes. Also return the layout, if it is stated or follows from them."""
    sides, sites = stored.shape, shape[0] * shape[1]
    candidates = (
        [layout] if layout else ["nyx", "yxc", "yxn", "nyxc", "ncyx"][: 5 * (len(sides) > 2)]
    )
    for each in candidates:
        named = dict(zip(each, sides, strict=False))
        if len(each) == len(sides) and (named["y"], named["x"]) == shape and named.get("c", 1) < 4:
            # Three samples and three components look alike, so the data have a say.
            unsure = not layout and each == "nyx" and sides[0] in (2, 3) and sides[2] > 3
            return stored, sides, None if unsure else each
    for each in candidates:
        axis = max(each.find("yx"), each.find("xy"))
        if len(each) == len(sides) + 1 and axis >= 0 and sides[axis] == sites:
            unflat = sides[:axis] + (shape if "yx" in each else shape[::-1]) + sides[axis + 1 :]
            if layout or unflat[each.index("c")] < 4:
                return stored, unflat, each
    if len(sides) > 2 and layout:
        return stored, sides, layout
    if len(sides) > 2 or math.prod(sides) % sites:
        raise InputError(
            f"an array of shape {sides} does not hold {shape[0]}×{shape[1]} lattices, "
            f"which take {sites} values each{shapes.label_advice(stored, sites)}"
        )
    layout = layout or shapes.guess_run(stored, shape)
    layout = layout if "n" in layout else f"n{layout}"
    named = {"y": shape[0], "x": shape[1]}
    named["c"] = shapes.components_of_run(stored, shape) if "c" in layout else 1
    named["n"] = math.prod(sides) // (sites * named["c"])
    if layout.rfind("n") > 0:
        raise InputError(f"a flat run of numbers has its samples one after another, not {layout}")
    return stored.in_rows(sites * named["c"]), tuple(named[each] for each in layout), layout
