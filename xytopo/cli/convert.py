"""``xytopo convert``."""

from pathlib import Path
from typing import Any

import click

from xytopo.cli.inputs import files_read, input_options, load_input
from xytopo.console import OUTPUT_FILE, force_option, say
from xytopo.core.errors import InputError
from xytopo.core.files import check_target


@click.command()
@click.argument("inputs", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    type=OUTPUT_FILE,
    help="The .npz file to write. Without it, only say how the input is read.",
)
@click.option("--hamiltonian", metavar="MODEL", help="To store with the spins, as xy:jx=1.2.")
@force_option
@input_options
def convert(
    inputs: tuple[str, ...],
    output: Path | None,
    hamiltonian: str | None,
    force: bool,
    **stated: Any,
) -> None:
    """Say how INPUTS are read, and write them as one .npz file that needs no options.

    INPUTS are files (NumPy, HDF5, PyTorch, MATLAB, JLD2, netCDF, TIFF, OVF or text), folders or
    globs.
    """
    from xytopo.io.npz import save

    if output is not None:
        if output.suffix != ".npz":
            raise InputError(f"the output is an .npz file: name it {output.stem}.npz")
        check_target(output, force=force, inputs=files_read(inputs, stated))
    large = sum(file.stat().st_size for file in files_read(inputs, stated)) > 2**28
    spins = load_input(inputs, stated, in_parts=large, hamiltonian=hamiltonian)
    for sentence in spins.reading:
        say(sentence)
    if output is not None:
        save(spins, output, force=force)
        say(f"Wrote {spins!r} to {output}.")
