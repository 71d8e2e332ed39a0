"""Redo the paper's validation (Figs. 9 to 12) for a trained model of any preset.

python examples/validate_generator.py [--model run/] [-o validation.html]
"""

from pathlib import Path

import click
import numpy as np

import xytopo as xt
import xytopo_gan as xg

OFFSETS = [(0, 1), (1, 1), (2, 2), (0, 3), (0, 5)]  # d = 1, √2, 2√2, 3 and 5
MEASURES = ["energy", "magnetization", "perimeter", "euler_plaquettes", "euler_graph", "diameter"]


@click.command(help=__doc__)
@click.option("--model", type=click.Path(exists=True), help="[default: the shipped model]")
@click.option("-o", "--output", type=click.Path(path_type=Path), default="validation.html")
@click.option("-n", "--samples", type=click.IntRange(min=2), default=1000, help="In a condition.")
@click.option("--refine", type=click.IntRange(min=0), default=0, metavar="SWEEPS")
def main(model: str | None, output: Path, samples: int, refine: int) -> None:
    generator = xg.load_generator(model)
    shape, temperatures = generator.network.shape, generator.network.temperatures
    patterns = [np.zeros(shape, np.int8), *(xg.vortex_pair(shape, offset) for offset in OFFSETS)]
    conditions = [(temperature, pattern) for temperature in temperatures for pattern in patterns]

    real = xt.concatenate(
        [
            xg.simulate(shape, temperature, samples, pattern, seed=seed)
            for seed, (temperature, pattern) in enumerate(conditions)
        ]
    )
    fake = generator.generate_like(real, refine, seed=0, progress=True)
    result = xt.compare(real, fake, progress=True)
    result.to_html(output)

    scores = result.table.groupby("measure")[["score", "exact_score"]].min().loc[MEASURES]
    print(f"{generator} against {len(conditions)} simulated conditions: {result.verdict}")
    print(f"The worst condition's scores:\n{scores.round(3)}\nFigures: {output}")


if __name__ == "__main__":
    main()
