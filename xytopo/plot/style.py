"""The colours that all plots share. They stay apart under red-green colour blindness."""

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

INK = "#1c2330"
MUTED = "#8a93a3"
ABSENT = "#e9ebef"

REAL = "#d55e00"
GENERATED = "#0072b2"
VORTEX = "#c2183c"
ANTIVORTEX = "#123f9a"

#: For cells and bars of dimension 0, 1 and 2.
DIMENSIONS = ("#00897b", "#e69f00", "#7b52ab")

#: Once around the circle, light enough everywhere for dark arrows to show.
ANGLES = LinearSegmentedColormap.from_list(
    "xytopo_angles",
    [
        "#e8a93f",
        "#f6d596",
        "#f0efe9",
        "#b0d0f2",
        "#6aa3e6",
        "#6580b8",
        "#7a7283",
        "#b5834f",
        "#e8a93f",
    ],
).with_extremes(bad="white")

#: The z component, from down to up.
HEIGHTS = LinearSegmentedColormap.from_list(
    "xytopo_heights", ["#5590dc", "#f0efe9", "#e39a26"]
).with_extremes(bad="white")

#: From nothing to much.
DENSITIES = LinearSegmentedColormap.from_list(
    "xytopo_densities", ["white", "#fbe3a8", "#f09a4a", "#bf3a58", "#5b1a70", "#170c3a"]
)

#: From too little through zero to too much.
DIFFERENCES = colormaps["PuOr_r"].with_extremes(bad=ABSENT)

#: Poor agreement is dark.
SCORES = DENSITIES.reversed().with_extremes(bad=ABSENT)


def axes(ax: Axes | None) -> Axes:
    """``ax``, or the Axes of a new pyplot figure."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots()[1]
