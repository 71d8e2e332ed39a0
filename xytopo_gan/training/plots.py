"""The pictures in a run's folder."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from xytopo.plot import style
from xytopo_gan.networks.unet import UNet

PANELS = {
    "magnetization": "magnetization ⟨|M|⟩/N",
    "helicity": "helicity modulus Υ",
    "energy": "energy per site",
    "defect_error": "defect error Δν",
}


def monitoring_figure(metrics: pd.DataFrame) -> Figure:
    """Fig. 7, with the energy and the defect error too, from the rows of ``metrics.csv``."""
    figure = Figure(figsize=(10, 6.5), layout="constrained")
    panels = dict(zip(PANELS, figure.subplots(2, 2).flat, strict=True))
    by_temperature = list(metrics.groupby("temperature"))
    for shade, (temperature, rows) in zip((1, 0.6, 0.3), by_temperature[::-1], strict=False):
        for name, ax in panels.items():
            for side, colour in (("generated", style.GENERATED), ("data", style.REAL)):
                label = f"{side}, T = {temperature:g}"
                ax.plot(rows["step"], rows[f"{side}_{name}"], c=colour, alpha=shade, label=label)
    for name, ax in panels.items():
        ax.set(xlabel="step", ylabel=PANELS[name])
    # An untrained generator's helicity and defects would flatten all that follows.
    panels["helicity"].set_ylim(min(metrics["data_helicity"].min(), 0) - 1, 1.05)
    panels["defect_error"].set_yscale("symlog", linthresh=1e-4)
    panels["defect_error"].set_ylim(-2e-5, 1)
    figure.legend(handles=panels["energy"].lines, loc="outside upper center", ncols=3)
    return figure


def embedding_figure(generator: UNet) -> Figure:
    """Fig. 14: how the last AdaIN's means and variances correlate between temperatures."""
    figure = Figure(figsize=(9, 4), layout="constrained")
    panels = figure.subplots(1, 2)
    ticks = range(0, len(generator.temperatures), 1 + len(generator.temperatures) // 12)
    labels = [f"{generator.temperatures[tick]:g}" for tick in ticks]
    styles = generator.temperature_styles()
    for ax, name, values in zip(panels, ("means", "variances"), styles, strict=True):
        correlation = np.atleast_2d(np.corrcoef(values))
        image = ax.imshow(correlation, cmap=style.DIFFERENCES, vmin=-1, vmax=1, origin="lower")
        ax.set(title=f"AdaIN {name}", xlabel="temperature", ylabel="temperature")
        ax.set_xticks(ticks, labels)
        ax.set_yticks(ticks, labels)
    figure.colorbar(image, ax=panels, label="Pearson correlation over channels")
    return figure
