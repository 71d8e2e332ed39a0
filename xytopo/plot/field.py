"""A configuration as colours and arrows, with its defects (Fig. 1)."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator

from xytopo.core.errors import InputError
from xytopo.core.spins import Spins
from xytopo.io.arrays import SpinsLike, as_spins
from xytopo.physics.defects import winding_numbers
from xytopo.plot import style

#: More markers than this would hide the field.
MOST_DEFECTS = 3000

# Outlines in the complex plane, of a spin that points along x.
_DART = np.array([0.42, -0.36 + 0.17j, -0.2, -0.36 - 0.17j])
_ROD = np.array([0.4 + 0.045j, -0.4 + 0.045j, -0.4 - 0.045j, 0.4 - 0.045j])


def spins(
    spins: SpinsLike,
    sample: int = 0,
    *,
    arrows: int = 32,
    pixels: int = 1024,
    defects: bool = True,
    wheel: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """One configuration, coloured by angle, or by the z component if there are three.

    Parameters
    ----------
    spins : Spins, or anything that `as_spins` takes
    sample : int
    arrows : int
        The most arrows along a side; a larger lattice gets one at every second, third, … site.
        0 draws none. Directors are drawn as rods.
    pixels : int
        Likewise for the colours.
    defects : bool
        Mark positive charges with a red ⊕, and negative ones with a blue ⊖, if there are at most
        3000. Three-component spins have no point defects.
    wheel : bool
        Put a `colour_wheel` to the right.
    """
    frame = one_sample(spins, sample)
    ax = lattice_axes(ax, frame.lattice)
    _colour(ax, frame, stride=-(-max(frame.lattice) // max(pixels, 1)))
    if arrows > 0:
        _arrows(ax, frame, stride=-(-max(frame.lattice) // arrows))
    if defects:
        mark_defects(ax, frame)
    if wheel:
        colour_wheel(frame, ax=ax.inset_axes((1.02, 0.68, 0.32, 0.32), anchor="NW"))
    return ax


def colour_wheel(spins: SpinsLike, *, ax: Axes | None = None) -> Axes:
    """The key to the colours that `spins` gives to this kind of spin."""
    frame, ax = as_spins(spins), style.axes(ax)
    y, x = np.mgrid[-1:1:129j, -1:1:129j]
    if frame.planar:
        radius = np.hypot(x, y)
        colours = style.ANGLES(_turns(np.arctan2(y, x), frame))
        colours[..., 3] = np.clip(64 * np.minimum(1 - radius, radius - 0.45), 0, 1)
        labels = {"0": (1.3, 0.0), "π/2": (0, 1.3), "π": (-1.3, 0), "−π/2": (0, -1.35)}
    else:
        colours = style.HEIGHTS((1 + y) / 2)
        colours[..., 3] = abs(x) < 0.3
        labels = {"z = +1": (0, 1.3), "z = −1": (0, -1.35)}
    ax.imshow(colours, origin="lower", extent=(-1, 1, -1, 1), interpolation="none")
    for text, place in labels.items():
        ax.text(*place, text, ha="center", va="center", fontsize="small")
    ax.set(xlim=(-1.7, 1.7), ylim=(-1.7, 1.7))
    ax.set_axis_off()
    return ax


def one_sample(spins: SpinsLike, sample: int) -> Spins:
    """The configuration that is to be drawn."""
    spins = as_spins(spins)
    return spins[checked_sample(sample, len(spins))]


def checked_sample(sample: int, n: int) -> int:
    """``sample``, if it is an index into ``n`` samples."""
    if not isinstance(sample, int | np.integer) or not -n <= sample < n:
        raise InputError(f"there is no sample {sample!r}: choose one from 0 to {n - 1}")
    return sample


def lattice_axes(ax: Axes | None, lattice: tuple[int, int]) -> Axes:
    """An Axes that shows the whole lattice, with sites at whole coordinates and y pointing up."""
    ax = style.axes(ax)
    ax.set_xlim(-0.5, lattice[1] - 0.5)
    ax.set_ylim(-0.5, lattice[0] - 0.5)
    ax.set_aspect("equal")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(4, integer=True, steps=(1, 2, 5, 10), min_n_ticks=1))
    style.label_axes(ax, "x (sites)", "y (sites)")
    return ax


def site_points(ax: Axes) -> float:
    """The distance between two sites on a `lattice_axes`, in typographic points."""
    return float(min(style.size_in_points(ax) / np.abs(ax.viewLim.size)))


def mark_defects(ax: Axes, frame: Spins) -> None:
    """A marker at the centre of each charged plaquette."""
    if not frame.planar:
        return
    charges = winding_numbers(frame, workers=1)[0]
    count = np.count_nonzero(charges)
    if not 0 < count <= MOST_DEFECTS:
        return
    size = np.clip(0.9 * site_points(ax), np.clip(60 / np.sqrt(count), 2.5, 8), 13)
    for sign, colour, symbol in ((1, style.VORTEX, "+"), (-1, style.ANTIVORTEX, "_")):
        y, x = np.argwhere(sign * charges > 0).T + 0.5
        look: dict[str, Any] = {"mec": "white", "ls": "", "clip_on": False, "zorder": 4}
        label = f"{'positive' if sign > 0 else 'negative'} charge"
        ax.plot(x, y, marker="o", ms=size, mfc=colour, mew=size / 12, label=label, **look)
        ax.plot(x, y, marker=symbol, ms=size / 2, mew=size / 8, **look)


def _turns(angles: np.ndarray, frame: Spins) -> np.ndarray:
    return (angles / (2 * frame.max_distance)) % 1


def _colour(ax: Axes, frame: Spins, stride: int) -> None:
    values = frame.values[0, ::stride, ::stride]
    if frame.planar:
        colours = style.ANGLES(_turns(values, frame), bytes=True)
    else:
        colours = style.HEIGHTS((1 + values[..., 2]) / 2, bytes=True)
    if frame.valid is not None:
        colours[~frame.valid[::stride, ::stride]] = 0
    top, right = stride * np.array(colours.shape[:2]) - 0.5
    # Colours, not angles, are handed over: resampling angles would blend 0 and 2π into π.
    ax.imshow(colours, origin="lower", extent=(-0.5, right, -0.5, top), interpolation="none")


def _arrows(ax: Axes, frame: Spins, stride: int) -> None:
    """All arrows are one path, which draws and stores several times faster than a quiver."""
    y, x = np.meshgrid(*(np.arange(n)[(min(stride, n) - 1) // 2 :: stride] for n in frame.lattice))
    shown = np.ones(y.shape, bool) if frame.valid is None else frame.valid[y, x]
    y, x = y[shown], x[shown]
    values = frame.values[0, y, x]
    directions = np.exp(1j * values) if frame.planar else values[:, 0] + 1j * values[:, 1]
    outline = _ROD if frame.symmetry == "nematic" else _DART
    corners = ((x + 1j * y)[:, None] + stride * directions[:, None] * outline).ravel()
    codes = np.tile([Path.MOVETO, Path.LINETO, Path.LINETO, Path.LINETO], len(x))
    path = Path(np.column_stack([corners.real, corners.imag]), codes)
    ax.add_artist(PathPatch(path, facecolor=style.INK, linewidth=0, alpha=0.85, snap=False))
