"""``xytopo-gan dataset``."""

from functools import partial
from pathlib import Path

import click

from xytopo.console import choose_workers, force_option, scheduler_option, workers_option
from xytopo_gan.cli.conditions import (
    DEFAULT_SIZE,
    announce,
    check_output,
    output_option,
    seed_option,
    size_option,
)

_COUNT = click.IntRange(min=1)


@click.command(context_settings={"show_default": True})
@output_option
@size_option
@click.option("-n", "--samples", type=_COUNT, default=315_000, help="How many in all.")
@click.option(
    "-T",
    "--temperature",
    "temperatures",
    type=float,
    multiple=True,
    help="Give it once for each temperature.  [default: 0.1, 0.2, ..., 0.9]",
)
@click.option("--pairs", type=_COUNT, default=1, help="The most pairs of defects in a pattern.")
@click.option("--max-distance", default=5.0, help="From an antivortex to its vortex.")
@click.option(
    "--patterns", type=_COUNT, default=128, help="Random patterns to simulate, with several pairs."
)
@seed_option
@workers_option
@scheduler_option
@force_option
def dataset(
    output: Path,
    size: tuple[int, int] | None,
    samples: int,
    temperatures: tuple[float, ...],
    pairs: int,
    max_distance: float,
    patterns: int,
    seed: int | None,
    workers: int | None,
    scheduler: str | None,
    force: bool,
) -> None:
    """Simulate a training set, by default the paper's.

    A third of the samples are vortex-free, and the others have pairs at random places.
    """
    from xytopo_gan.simulation.dataset import PAPER_TEMPERATURES, draw_dataset
    from xytopo_gan.simulation.storage import draw_to_file

    shape = size or (DEFAULT_SIZE, DEFAULT_SIZE)
    check_output(output, force, samples, shape)
    draw = partial(
        draw_dataset,
        size=shape,
        samples=samples,
        seed=seed,
        temperatures=temperatures or PAPER_TEMPERATURES,
        pairs=pairs,
        max_distance=max_distance,
        patterns=patterns,
        workers=choose_workers(workers, scheduler),
        progress=True,
    )
    announce(output, samples, shape, draw_to_file(draw, output, force)["seed"])
