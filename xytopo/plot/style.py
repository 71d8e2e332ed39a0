"""The colours and the trimmings that all plots share.

The colours stay apart under red-green colour blindness.
"""

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator

INK = "#1c2330"
MUTED = "#8a93a3"
ABSENT = "#e9ebef"

REAL = "#d55e00"
GENERATED = "#0072b2"
VORTEX = "#c2183c"
ANTIVORTEX = "#123f9a"

#: Behind the places where two ensembles differ.
HIGHLIGHT = "#fdefc8"

#: Curves and histograms take these in turn, so the first two on an Axes are real and generated.
SERIES = (
    (REAL, "solid"),
    (GENERATED, "dashed"),
    ("#00897b", "dashdot"),
    ("#7b52ab", "dotted"),
    (INK, "solid"),
    ("#e69f00", "dashed"),
)

#: For cells and bars of dimension 0, 1 and 2.
DIMENSIONS = ("#00897b", "#e69f00", "#7b52ab")

#: For the longest loops in turn, all darker than any angle.
LOOPS = ("#4a1260", "#005c4b", "#8f1d14", INK, "#0b3c8c")

#: Once around the circle, light enough everywhere for dark arrows to show. The cosine runs from
#: blue to yellow and the sine from dark to light, so red against green carries nothing alone.
ANGLES = LinearSegmentedColormap.from_list(
    "xytopo_angles",
    [
        "#f2bb55",
        "#ece69b",
        "#e2f5e6",
        "#a3dbee",
        "#74aeee",
        "#8587cc",
        "#ad7393",
        "#d98a6a",
        "#f2bb55",
    ],
).with_extremes(bad="white")

#: The z component, from down to up.
HEIGHTS = LinearSegmentedColormap.from_list(
    "xytopo_heights", ["#5590dc", "#f0efe9", "#f2bb55"]
).with_extremes(bad="white")

#: From nothing to much.
DENSITIES = LinearSegmentedColormap.from_list(
    "xytopo_densities", ["white", "#fbe3a8", "#f09a4a", "#bf3a58", "#5b1a70", "#170c3a"]
)

#: From too little through zero to too much.
DIFFERENCES = colormaps["PuOr_r"].with_extremes(bad=ABSENT)

#: Poor agreement is dark.
SCORES = DENSITIES.reversed().with_extremes(bad=ABSENT)

#: More points or edges than this are stored as pixels in a vector file.
MOST_SHAPES = 2000


def axes(ax: Axes | None) -> Axes:
    """``ax``, or the Axes of a new pyplot figure."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots()[1]


def size_in_points(ax: Axes) -> tuple[float, float]:
    """The width and the height of ``ax``."""
    return 72 * ax.bbox.width / ax.figure.dpi, 72 * ax.bbox.height / ax.figure.dpi


def label_axes(ax: Axes, x: str, y: str) -> None:
    """Label both axes. A user's name may hold dollar signs, which must not start a formula."""
    ax.set_xlabel(x, parse_math=False)
    ax.set_ylabel(y, parse_math=False)


def colour_bar(ax: Axes, picture: ScalarMappable, label: str) -> None:
    """Put a key to the right of ``ax``, as high as ``ax`` is drawn."""
    point = 1 / size_in_points(ax)[0]
    side = ax.inset_axes((1 + 7 * point, 0, 9 * point, 1))
    bar = ax.figure.colorbar(picture, cax=side, ticks=MaxNLocator(4), label=label)
    bar.formatter.set_powerlimits((-3, 4))  # type: ignore[attr-defined]
