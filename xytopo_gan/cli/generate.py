"""``xytopo-gan generate``."""

from pathlib import Path

import click

from xytopo.console import force_option
from xytopo.core.errors import InputError
from xytopo.core.files import check_target
from xytopo_gan.cli.conditions import (
    chosen_pattern,
    condition_options,
    output_option,
    seed_option,
    write_samples,
)

#: The share of repaired samples that is usual where the model is accurate.
TOLERATED_REPAIRS = 0.01


@click.command()
@output_option
@click.option(
    "--model",
    type=click.Path(path_type=Path),
    help="A training run's folder, or its weights.  [default: the shipped spinwave model]",
)
@condition_options
@click.option(
    "--like",
    type=click.Path(exists=True, path_type=Path),
    help="Draw one sample for each in this file, with its temperature and defects.",
)
@click.option(
    "--refine",
    type=click.IntRange(min=0),
    default=0,
    metavar="SWEEPS",
    help="Follow the network with this many sweeps of exact pinned Monte Carlo.",
)
@click.option("--device", type=click.Choice(["cpu", "cuda"]), default="cpu", show_default=True)
@seed_option
@force_option
def generate(
    output: Path,
    model: Path | None,
    size: tuple[int, int] | None,
    temperature: float | None,
    samples: int | None,
    vortex_free: bool,
    pair: tuple[int, int] | None,
    defects_file: Path | None,
    like: Path | None,
    refine: int,
    device: str,
    seed: int | None,
    force: bool,
) -> None:
    """Draw spins with given defects from a trained generator."""
    from xytopo import load
    from xytopo_gan.generation import load_generator

    inputs = [like, defects_file, model, *([model / "generator.safetensors"] if model else [])]
    check_target(output, force=force, inputs=[path for path in inputs if path])
    pattern = chosen_pattern(size, vortex_free, pair, defects_file, {"--like FILE": bool(like)})
    if like is not None:
        if size or samples:
            raise InputError(
                "--like sets the size and the number of samples: leave out --size and -n"
            )
        real = load(like, temperature=temperature)
        generator = load_generator(model, device=device)
        spins = generator.generate_like(real, refine, seed, progress=True)
    else:
        if pattern is None or temperature is None:
            raise InputError("give the temperature, as in --temperature 0.8")
        generator = load_generator(model, device=device)
        spins = generator.generate(pattern, temperature, samples, refine, seed, progress=True)

    write_samples(spins, output, force)
    if repaired := spins.provenance["repaired"]:
        click.echo(f"{repaired:,} of them needed a repair to have these defects.")
    if repaired > max(1, TOLERATED_REPAIRS * len(spins)):
        click.echo("So many suggest that the model fits this pattern badly: use simulate instead.")
    if wrong := spins.provenance["wrong_defects"]:
        click.echo(f"This model gave {wrong:,} of them other defects than those asked for.")
