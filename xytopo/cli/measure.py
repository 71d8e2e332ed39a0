"""``xytopo measure``."""

from pathlib import Path
from typing import Any

import click

import xytopo as xt
from xytopo.cli.inputs import files_read, input_options, load_input
from xytopo.cli.measuring import measuring_keywords, measuring_options
from xytopo.console import OUTPUT_FILE, force_option, say
from xytopo.core.errors import InputError
from xytopo.core.files import check_target


@click.command()
@click.argument("inputs", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    type=OUTPUT_FILE,
    required=True,
    help="The .npz file to write.",
)
@force_option
@measuring_options
@input_options
def measure(inputs: tuple[str, ...], output: Path, force: bool, **stated: Any) -> None:
    """Measure INPUTS once, for any number of comparisons.

    The other commands take the output in place of the spins, and give the same results.
    """
    if output.suffix != ".npz":
        raise InputError(f"the output is an .npz file: name it {output.stem}.npz")
    check_target(output, force=force, inputs=files_read(inputs, stated))
    measured = xt.measure(load_input(inputs, stated, in_parts=True), **measuring_keywords(stated))
    measured.save(output, force=force)
    say(f"Wrote {measured!r} to {output}.")
