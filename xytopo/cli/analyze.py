"""``xytopo analyze``."""

from pathlib import Path
from typing import Any

import click

import xytopo as xt
from xytopo.cli.inputs import files_read, input_options, load_input
from xytopo.cli.measuring import measuring_keywords, measuring_options, with_stored
from xytopo.cli.outputs import check_outputs, deliver, output_options


@click.command()
@click.argument("inputs", nargs=-1, required=True)
@output_options
@measuring_options
@input_options
def analyze(
    inputs: tuple[str, ...],
    output: Path,
    no_report: bool,
    json_path: Path | None,
    force: bool,
    **stated: Any,
) -> None:
    """Report on one ensemble, or on one frame.

    INPUTS are files, folders or globs.
    """
    html = None if no_report else output
    check_outputs(html, json_path, force, files_read(inputs, stated))
    spins = with_stored(load_input(inputs, stated, in_parts=True), inputs)
    result = xt.analyze(spins, **measuring_keywords(stated))
    deliver(result, html, json_path)
