import numpy as np

from xytopo import plot
from xytopo.report.drawing import Charts, report_style, take_chart
from xytopo.validation.summaries import Band


def chart(charts, scale, name, regions):
    x = scale * np.linspace(1, 2, 20)
    real, fake = Band(x, x, x / 9, x / 5), Band(x, x**2, x / 9, x / 5)
    above, below = charts.stacked
    plot.band(real, name, ax=above)
    plot.band_difference(real, fake, name, regions, ax=below)
    return take_chart(above, below).address, above.get_xlim(), above.get_ylim(), below.get_ylim()


def test_a_chart_leaves_nothing_behind_for_the_next():
    with report_style():
        used = Charts()
        chart(used, 1e6, "correlation", [(1e6, 1.5e6)])
        assert chart(used, 1, "area", []) == chart(Charts(), 1, "area", [])
