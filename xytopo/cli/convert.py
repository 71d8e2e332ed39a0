"""``xytopo convert``."""

from pathlib import Path
from typing import Any

import click

from xytopo.cli.inputs import files_read, input_options, load_input
from xytopo.console import force_option
from xytopo.core.errors import InputError
from xytopo.core.files import check_target


@click.command()
@click.argument("inputs", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The .npz file to write. Without it, only say how the input is read.",
)
@force_option
@input_options
def convert(inputs: tuple[str, ...], output: Path | None, force: bool, **stated: Any) -> None:
    """Say how INPUTS are read, and write them as one .npz file that needs no options.

    INPUTS are files (.npz, .npy, HDF5, .pt or text), folders or globs.
    """
    if output is not None:
        if output.suffix != ".npz":
            raise InputError(f"the output is an .npz file: name it {output.stem}.npz")
        check_target(output, force=force, inputs=files_read(inputs, stated))
    spins = load_input(inputs, stated)
    for sentence in spins.reading:
        click.echo(sentence)
    if output is not None:
        spins.save(output, force=force)
        click.echo(f"Wrote {spins!r} to {output}.")
