"""Turning plots into small SVG pictures, quickly.

Making an Axes and its ticks costs as much as drawing it. So like plots share their Axes, margins
are fixed instead of measured, and text stays text, for the browser to set.
"""

import base64
import io
import re
import textwrap
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from xytopo.core.text import printable
from xytopo.plot import style

_SETTINGS: dict[Any, Any] = {
    "figure.dpi": 144,
    "font.size": 11,
    "font.sans-serif": ["Helvetica Neue", "Arial", "Liberation Sans", "DejaVu Sans"],
    "text.color": style.INK,
    "text.parse_math": False,
    "axes.edgecolor": style.MUTED,
    "axes.labelcolor": style.INK,
    "axes.formatter.limits": (-4, 5),
    "axes.titley": 1.0,  # a title that may move measures every tick
    "axes.xmargin": 0.03,
    "xtick.color": style.MUTED,
    "ytick.color": style.MUTED,
    "xtick.labelcolor": style.INK,
    "ytick.labelcolor": style.INK,
    "svg.fonttype": "none",
    "svg.hashsalt": "xytopo",  # the same result gives the same file
}
_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])
_OUTLINE = re.compile(r'<path d="[^"]*"')
_SPARE_DIGITS = re.compile(r"(?<=\.\d)\d+ ?\n?")
_FILLER = re.compile(r'(?<=>)\n *(?=<)|(?<=<g) id="[^"]*"')
#: matplotlib's settings are global, and its text caches are not safe for threads.
_LOCK = threading.RLock()

#: Sizes are in points, which the page shows as about one pixel each.
_WIDTH, _HEIGHT = 340, 280
_LEFT, _BOTTOM, _RIGHT, _TOP = 68, 38, 10, 16
_POINTS_PER_LETTER = 5.5


@dataclass(frozen=True)
class Picture:
    """An SVG as a data address, which keeps its identifiers and styles apart from the page's."""

    address: str
    width: int
    height: int


@contextmanager
def report_style() -> Iterator[None]:
    """The report's look, whatever the caller's matplotlib settings are."""
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    with _LOCK, matplotlib.rc_context(defaults | _SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser has more fonts
        warnings.filterwarnings("ignore", "Matplotlib currently does not support")
        yield


def new_axes(width: float, height: float, margins: tuple[float, float, float, float]) -> Axes:
    """The Axes of a new figure. The margins are left, bottom, right and top."""
    left, bottom, right, top = margins
    figure = Figure((width / 72, height / 72), frameon=False)
    box = left / width, bottom / height, 1 - (left + right) / width, 1 - (bottom + top) / height
    return figure.add_axes(box)


def picture(ax: Axes) -> Picture:
    """The figure that ``ax`` is on."""
    figure, stream = ax.get_figure(), io.StringIO()
    assert isinstance(figure, Figure)
    FigureCanvasSVG(figure).print_svg(stream, metadata=_NO_METADATA)
    svg = stream.getvalue()
    svg = _OUTLINE.sub(lambda path: _SPARE_DIGITS.sub(" ", path[0]), svg[svg.index("<svg") :])
    svg = _FILLER.sub("", svg)
    address = "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
    width, height = figure.get_size_inches() * 72
    return Picture(address, round(width), round(height))


def take(*axes: Axes) -> Picture:
    """The `picture` of these Axes of one figure, which are then emptied for the next plot."""
    taken = picture(axes[0])
    for ax in axes:
        for artist in (*ax.lines, *ax.collections, *ax.patches, *ax.images):
            artist.remove()
        ax.relim()
    return taken


class Charts:
    """The Axes that all line charts of a report are drawn on."""

    @cached_property
    def single(self) -> Axes:
        """One Axes."""
        return _chart(new_axes(_WIDTH, _HEIGHT, (_LEFT, _BOTTOM, _RIGHT, _TOP)), ticks=4)

    @cached_property
    def stacked(self) -> tuple[Axes, Axes]:
        """An Axes for two curves, and a low one under it for their difference."""
        low = 68
        above = new_axes(_WIDTH, _HEIGHT, (_LEFT, _BOTTOM + low + 16, _RIGHT, _TOP))
        box = above.get_position()
        below = above.figure.add_axes((box.x0, _BOTTOM / _HEIGHT, box.width, low / _HEIGHT))
        below.sharex(above)
        above.xaxis.set_visible(False)
        return _chart(above, ticks=4), _chart(below, ticks=3)


def take_chart(*axes: Axes) -> Picture:
    """`take`, with labels that are wrapped to fit the margins of `Charts`."""
    for ax in axes:
        width, height = style.size_in_points(ax)
        ax.xaxis.label.set_text(_wrapped(ax.get_xlabel(), width, lines=1))
        ax.yaxis.label.set_text(_wrapped(ax.get_ylabel(), height, lines=2))
    return take(*axes)


def _chart(ax: Axes, ticks: int) -> Axes:
    width, height = style.size_in_points(ax)
    ax.spines[["top", "right"]].set_visible(False)
    ax.locator_params("x", nbins=4)
    ax.locator_params("y", nbins=ticks)
    ax.xaxis.set_label_coords(0.5, -22 / height)
    ax.yaxis.set_label_coords(-42 / width, 0.5)
    return ax


def _wrapped(label: str, points: float, lines: int) -> str:
    letters = round(points / _POINTS_PER_LETTER)
    return textwrap.fill(printable(label), letters, max_lines=lines, placeholder="…")
