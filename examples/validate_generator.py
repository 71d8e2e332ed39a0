"""Redo the paper's validation (Figs. 9 to 12) for a trained model of any preset.

python examples/validate_generator.py [--model run/] [-o build/validation]
"""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import click
import numpy as np
from matplotlib.figure import Figure

import xytopo as xt
import xytopo_gan as xg
from xytopo.validation.results import ConditionComparison

#: The conditions at each temperature, in the order of their pair distances.
Grid = list[list[ConditionComparison]]

OFFSETS = [(0, 1), (1, 1), (2, 2), (0, 3), (0, 5)]  # d = 1, √2, 2√2, 3 and 5
OBSERVABLES = [
    "defect_error",
    "magnetization",
    "susceptibility",
    "energy",
    "specific_heat",
    "helicity",
    "binder",
]
CURVES = {
    "area": "Area",
    "perimeter": "Perimeter",
    "euler_plaquettes": "$χ_C$",
    "euler_graph": "$χ_E$",
    "diameter": "Diameter",
}


def panels(rows: int, columns: int) -> tuple[Figure, np.ndarray]:
    figure = Figure(figsize=(3.1 * columns, 2.3 * rows), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False)


def title(condition: ConditionComparison) -> str:
    return f"T = {condition.label.temperature:g}, d = {condition.label.distance:.3g}"


def observables_figure(grid: Grid) -> Figure:
    figure, axes = panels(len(OBSERVABLES), len(grid))
    for conditions, column in zip(grid, axes.T, strict=True):
        for name, ax in zip(OBSERVABLES, column, strict=True):
            xt.plot.observable(conditions, name, against="distance", ax=ax)
        column[0].set_title(f"T = {conditions[0].label.temperature:g}")
    axes[0, 0].legend()
    return figure


def correlation_figure(grid: Grid) -> Figure:
    figure, axes = panels(len(grid), len(grid[0]))
    for condition, ax in zip(chain(*grid), axes.flat, strict=True):
        for side, summary in [("real", condition.real), ("generated", condition.fake)]:
            xt.plot.band(summary.correlation, "correlation", shade="error", label=side, ax=ax)
        ax.set_title(title(condition))
    axes[0, 0].legend()
    return figure


def images_figure(conditions: list[ConditionComparison]) -> Figure:
    figure, axes = panels(len(conditions), 3)
    for condition, (left, middle, right) in zip(conditions, axes, strict=True):
        real, fake = condition.real.image, condition.fake.image
        darkest = max(real.values.max(), fake.values.max())
        xt.plot.image(real, vmax=darkest, ax=left).set_title(f"Real, {title(condition)}")
        xt.plot.image(fake, vmax=darkest, ax=middle).set_title("Generated")
        xt.plot.image_difference(real, fake, ax=right).set_title("Generated − real")
    return figure


def curves_figure(conditions: list[ConditionComparison]) -> Figure:
    figure, axes = panels(len(CURVES), len(conditions))
    for condition, column in zip(conditions, axes.T, strict=True):
        for name, ax in zip(CURVES, column, strict=True):
            for side, summary in [("real", condition.real), ("generated", condition.fake)]:
                xt.plot.band(summary.curves[name], name, label=side, ax=ax)
            ax.set_ylabel(CURVES[name])
        column[0].set_title(title(condition))
    axes[0, 0].legend()
    return figure


def figures(grid: Grid) -> Iterator[tuple[str, Figure]]:
    yield "fig09-observables", observables_figure(grid)
    yield "fig10-correlation", correlation_figure(grid)
    for name, conditions in [("cold", grid[0]), ("hot", grid[-1])]:
        yield f"fig11-images-{name}", images_figure(conditions)
        yield f"fig12-curves-{name}", curves_figure(conditions)


@click.command(help=__doc__)
@click.option("--model", help="A run, or a shipped model's name.  [default: spinwave]")
@click.option("-o", "--output", type=click.Path(path_type=Path), default="build/validation")
@click.option("-n", "--samples", type=click.IntRange(min=2), default=1000, help="In a condition.")
@click.option(
    "--refine", type=click.IntRange(min=0), default=0, help="[default: 0, the raw network]"
)
def main(model: str | None, output: Path, samples: int, refine: int) -> None:
    generator = xg.load_generator(model)
    shape, trained = generator.network.shape, generator.network.temperatures
    # Of the paper's nine temperatures, these are its 0.2, 0.5 and 0.8.
    temperatures = sorted({trained[len(trained) * sixths // 6] for sixths in (1, 3, 5)})
    pairs = [xg.vortex_pair(shape, offset) for offset in OFFSETS if 2 * max(offset) <= min(shape)]
    asked = [(t, pattern) for t in temperatures for pattern in [np.zeros(shape), *pairs]]

    real = xt.concatenate(
        [xg.simulate(shape, t, samples, pattern, seed) for seed, (t, pattern) in enumerate(asked)]
    )
    fake = generator.generate_like(real, refine, seed=0, progress=True)
    result = xt.compare(real, fake, progress=True)

    output.mkdir(parents=True, exist_ok=True)
    grid = [[c for c in result.conditions if c.label.temperature == t] for t in temperatures]
    for name, figure in figures(grid):
        figure.savefig(output / f"{name}.png", dpi=120)
    result.to_html(output / "report.html")

    scores = result.table.groupby("measure")[["score", "exact_score"]].min()
    print(f"{generator} against {len(asked)} simulated conditions: {result.verdict}")
    print(f"The worst condition's scores:\n{scores.loc[['energy', 'magnetization', *CURVES]]}")
    print(f"The figures and the report are in {output}.")


if __name__ == "__main__":
    main()
