"""``xytopo-gan generate``."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import click

from xytopo.console import force_option
from xytopo.core.errors import InputError
from xytopo_gan.cli.conditions import (
    check_output,
    chosen_pattern,
    condition_options,
    output_option,
    seed_option,
    write_samples,
)


@click.command()
@output_option
@click.option(
    "--model",
    type=click.Path(),
    help="A training run's folder, its weights, or a shipped model: spinwave or paper-small.  "
    "[default: spinwave]",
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
    metavar="SWEEPS",
    help="0 gives the raw network, with its density; more, so many exact sweeps, unchecked.  "
    "[default: a model of the XY Hamiltonian is corrected, and one of data is left raw]",
)
@click.option(
    "--sector",
    type=(int, int),
    metavar="WY WX",
    help="Turns around the torus, along column 0 and row 0.  [default: the least twist]",
)
@click.option("--device", metavar="cpu|cuda|cuda:N", default="cpu", show_default=True)
@seed_option
@force_option
def generate(
    output: Path,
    model: str | None,
    size: tuple[int, int] | None,
    temperature: float | None,
    samples: int | None,
    vortex_free: bool,
    pair: tuple[int, int] | None,
    defects_file: Path | None,
    like: Path | None,
    refine: int | None,
    sector: tuple[int, int] | None,
    device: str,
    seed: int | None,
    force: bool,
) -> None:
    """Draw spins with given defects from a trained generator."""
    from xytopo import load
    from xytopo_gan import load_generator
    from xytopo_gan.generation.request import DEFAULT_SAMPLES

    inputs = [
        like,
        defects_file,
        *([Path(model), Path(model, "generator.safetensors")] if model else []),
    ]
    pattern = chosen_pattern(size, vortex_free, pair, defects_file, {"--like FILE": bool(like)})
    if like is not None:
        if size or samples or sector:
            raise InputError(
                "--like sets the size, the samples and the twist: leave out --size, -n and --sector"
            )
        real = load(like, temperature=temperature)
        check_output(output, force, len(real), real.lattice, inputs)
        generator = load_generator(model, device=device)
        spins = generator.generate_like(real, refine, seed, progress=True)
    else:
        if pattern is None or temperature is None:
            raise InputError("give the temperature, as in --temperature 0.8")
        check_output(output, force, samples or DEFAULT_SAMPLES, pattern.shape, inputs)
        generator = load_generator(model, device=device)
        spins = generator.generate(
            pattern, temperature, samples, refine, seed, sector=sector, progress=True
        )

    write_samples(spins, output, force)
    for sentence in _what_was_done(spins.provenance, len(spins)):
        click.echo(sentence)


def _what_was_done(provenance: Mapping[str, Any], n: int) -> Iterator[str]:
    sweeps, handed_over = provenance["refinement"], provenance["handed_over"]
    if provenance["corrected"]:
        if handed_over < n:
            yield f"Corrected {n - handed_over:,} of them with up to {sweeps} exact sweeps."
        if handed_over:
            yield f"The simulator drew {handed_over:,} of them, since sweeps were not enough."
        return
    if sweeps:
        yield f"They had {sweeps} exact sweeps after the network, with no check that these suffice."
    else:
        yield "They are the raw network's, uncorrected."
    if repaired := provenance["repaired"]:
        yield f"{repaired:,} of them needed a repair to have these defects."
    if wrong := provenance["wrong_defects"]:
        yield f"This model gave {wrong:,} of them other defects than those asked for."
