"""The report's figures. A template asks for each one where it stands."""

import numpy as np
from matplotlib.axes import Axes

from xytopo import plot
from xytopo.core.spins import Spins
from xytopo.core.text import printable
from xytopo.plot.averages import Condition, sides
from xytopo.report.drawing import Charts, Picture, new_axes, picture, take, take_chart
from xytopo.report.frame import LOOPS, Frame, is_marked
from xytopo.report.selection import Headline, Series
from xytopo.validation.diagnoses import Diagnosis
from xytopo.validation.results import Comparison, ConditionComparison
from xytopo.validation.summaries import Band, Summary

#: Left, bottom, right and top, around a plot without and with a colour bar.
_PLAIN = (44, 40, 12, 16)
_WITH_BAR = (40, 40, 74, 18)


class Figures:
    """Pictures of `xytopo.plot`, at the sizes that the page shows them."""

    def __init__(self) -> None:
        self._charts = Charts()
        self._lattice: Axes | None = None
        self._drawn: dict[tuple[str, str], Picture] = {}

    def measure(self, condition: Condition, name: str) -> Picture:
        """A histogram, a curve, the correlation function, or the difference of the images."""
        key = condition.label.name, name
        if key not in self._drawn:  # the biggest differences are shown twice
            self._drawn[key] = self._measure(condition, name)
        return self._drawn[key]

    def headline(self, headline: Headline) -> Picture:
        """The figure that shows a finding."""
        if headline.series:
            return self.trend(headline.series, headline.figure)
        return self.measure(headline.condition, headline.figure)

    def images(self, condition: Condition) -> dict[str, Picture]:
        """Each side's mean image. They share the Axes, and so the colour bar."""
        largest = max(each.image.values.max() for each in sides(condition).values())
        ax, pictures = _image_axes(), dict[str, Picture]()
        for side, summary in sides(condition).items():
            plot.image(summary.image, vmax=largest, colorbar=not pictures, ax=ax)
            pictures[side] = take(ax)
        return pictures

    def trend(self, series: Series, name: str) -> Picture:
        """An observable across the conditions."""
        ax = plot.observable(series.conditions, name, series.against, ax=self._charts.single)
        return take_chart(ax)

    def sample(self, frame: Spins) -> Picture:
        """A small picture of one configuration."""
        if self._lattice is None:  # all samples of a result have one lattice
            self._lattice = _lattice_axes(frame, 250, (6, 6, 6, 6))
            self._lattice.set_axis_off()
        arrows = 32 if max(frame.lattice) <= 32 else 16
        defects = is_marked(frame, small=True)
        ax = plot.spins(
            frame, arrows=arrows, pixels=96, defects=defects, wheel=False, ax=self._lattice
        )
        return take(ax)

    def diagnosis(self, found: Diagnosis) -> Picture:
        """The map of a diagnosis."""
        return picture(plot.diagnosis(found, ax=new_axes(340, 270, (40, 36, 82, 12))))

    def wheel(self, frame: Spins) -> Picture:
        """The key to the colours of `sample`."""
        return picture(plot.colour_wheel(frame, ax=new_axes(96, 96, (2, 2, 2, 2))))

    def loops(self, frame: Frame) -> Picture:
        """A large picture of a frame, with its longest-lived loops."""
        ax = _lattice_axes(frame.spins, 600, (50, 40, 28, 28))
        plot.loops(frame.spins, count=LOOPS, plaquette=frame.plaquette, wheel=False, ax=ax)
        return picture(ax)

    def cells(self, frame: Frame, threshold: float) -> Picture:
        """The complex of a frame."""
        ax = _lattice_axes(frame.spins, 340, (44, 40, 12, 22))
        plot.cubical_complex(frame.spins, threshold, plaquette=frame.plaquette, ax=ax)
        return picture(ax)

    def diagram(self, frame: Frame) -> Picture:
        """The diagram of a frame."""
        return picture(plot.diagram(frame.diagram, ax=new_axes(340, 284, _PLAIN)))

    def barcode(self, frame: Frame) -> Picture:
        """The barcode of a frame."""
        return picture(plot.barcode(frame.diagram, count=20, ax=new_axes(340, 284, _PLAIN)))

    def distance_scores(self, result: Comparison, observable: str, exact: bool) -> Picture:
        """The cells of Eq. 24."""
        ax = new_axes(420, 230, (54, 40, 70, 10))
        return picture(plot.score_map(result, observable, exact=exact, ax=ax))

    def scores(self, result: Comparison, exact: bool) -> Picture:
        """Eq. 25 by measure and condition."""
        return _table_picture(plot.score_map(result, exact=exact, ax=_table_axes(result)))

    def differences(self, result: Comparison) -> Picture:
        """The significant differences by measure and condition."""
        return _table_picture(plot.difference_map(result, ax=_table_axes(result)))

    def _measure(self, condition: Condition, name: str) -> Picture:
        summaries, charts = list(sides(condition).values()), self._charts
        if name in summaries[0].histograms:
            for summary in summaries:
                plot.histogram(summary.histograms[name], name, ax=charts.single)
            return take_chart(charts.single)
        if not isinstance(condition, ConditionComparison):
            return take_chart(_band(summaries[0], name, charts.single))

        real, fake = summaries
        regions = row.regions if (row := condition.differences.get(name)) else ()
        if name == "image":
            return picture(plot.image_difference(real.image, fake.image, regions, ax=_image_axes()))
        above, below = charts.stacked
        for summary in summaries:
            _band(summary, name, above)
        plot.band_difference(_means(real, name), _means(fake, name), name, regions, ax=below)
        return take_chart(above, below)


def _means(summary: Summary, name: str) -> Band:
    return summary.correlation if name == "correlation" else summary.curves[name]


def _band(summary: Summary, name: str, ax: Axes) -> Axes:
    return plot.band(_means(summary, name), name, ax=ax)


def _image_axes() -> Axes:
    return new_axes(340, 284, _WITH_BAR)


def _lattice_axes(frame: Spins, width: float, margins: tuple[int, int, int, int]) -> Axes:
    left, bottom, right, top = margins
    shape = np.clip(frame.lattice[0] / frame.lattice[1], 0.2, 1.4)
    return new_axes(width, shape * (width - left - right) + bottom + top, margins)


def _table_axes(result: Comparison) -> Axes:
    return new_axes(960, 60 + 15 * len(result.measures), (220, 40, 76, 10))


def _table_picture(ax: Axes) -> Picture:
    """A row's name may be the user's, and of any length."""
    names = [printable(label.get_text()) for label in ax.get_yticklabels()]
    ax.set_yticklabels([name if len(name) <= 40 else name[:39] + "…" for name in names])
    return picture(ax)
