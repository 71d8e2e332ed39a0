"""``xytopo-gan simulate``."""

from functools import partial
from pathlib import Path
from typing import Literal

import click

from xytopo.console import choose_workers, force_option, scheduler_option, workers_option
from xytopo.core.errors import InputError
from xytopo_gan.cli.conditions import (
    DEFAULT_SIZE,
    announce,
    check_output,
    chosen_pattern,
    condition_options,
    output_option,
    seed_option,
)

_MEASURED = "  [default: from a pilot run]"


@click.command()
@output_option
@condition_options
@click.option(
    "--sector",
    type=(int, int),
    metavar="WY WX",
    help="The turns of the spins around the torus.  [default: the least twist]",
)
@click.option("--free", is_flag=True, help="Pin nothing: vortices come and go.")
@click.option(
    "--method",
    type=click.Choice(["overrelaxation", "metropolis"]),
    default="overrelaxation",
    show_default=True,
    help="The second is the paper's plain sampler.",
)
@click.option("--step", type=float, help="The largest turn that Metropolis proposes, in radians.")
@click.option("--burn-in", type=click.IntRange(min=0), help="Sweeps to discard." + _MEASURED)
@click.option("--thinning", type=click.IntRange(min=1), help="Sweeps to a sample." + _MEASURED)
@click.option("--chains", type=click.IntRange(min=1), help="Markov chains that share the samples.")
@click.option(
    "--rotate/--no-rotate",
    default=True,
    show_default=True,
    help="Turn each sample by a uniform angle.",
)
@seed_option
@workers_option
@scheduler_option
@force_option
def simulate(
    output: Path,
    size: tuple[int, int] | None,
    temperature: float | None,
    samples: int | None,
    vortex_free: bool,
    pair: tuple[int, int] | None,
    defects_file: Path | None,
    sector: tuple[int, int] | None,
    free: bool,
    method: Literal["overrelaxation", "metropolis"],
    step: float | None,
    burn_in: int | None,
    thinning: int | None,
    chains: int | None,
    rotate: bool,
    seed: int | None,
    workers: int | None,
    scheduler: str | None,
    force: bool,
) -> None:
    """Draw independent equilibrium samples of the XY model, free or with pinned defects."""
    from xytopo_gan.simulation.sampling import draw_samples
    from xytopo_gan.simulation.storage import draw_to_file

    pattern = chosen_pattern(size, vortex_free, pair, defects_file, {"--free": free})
    if temperature is None:
        raise InputError("give the temperature, as in --temperature 0.8")
    height, width = (size or (DEFAULT_SIZE, DEFAULT_SIZE)) if pattern is None else pattern.shape
    n = samples or 1000
    check_output(output, force, n, (height, width), [defects_file])
    draw = partial(
        draw_samples,
        size=(height, width),
        temperature=temperature,
        n=n,
        defects=pattern,
        seed=seed,
        sector=sector,
        method=method,
        step=step,
        burn_in=burn_in,
        thinning=thinning,
        chains=chains,
        rotate=rotate,
        workers=choose_workers(workers, scheduler),
        progress=True,
    )
    announce(output, n, (height, width), draw_to_file(draw, output, force)["seed"])
