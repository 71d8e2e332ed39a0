"""``xytopo analyze``."""

from pathlib import Path
from typing import Any, Literal

import click

import xytopo as xt
from xytopo.cli.inputs import files_read, input_options, load_input
from xytopo.cli.outputs import check_outputs, deliver, measuring_options, output_options
from xytopo.console import choose_workers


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
    plaquette: Literal["corners", "edges"],
    thresholds: int | None,
    diameter_samples: int | None,
    workers: int | None,
    scheduler: str | None,
    **stated: Any,
) -> None:
    """Report on one ensemble, or on one frame.

    INPUTS are files (.npz, .npy, HDF5, .pt or text), folders or globs.
    """
    html = None if no_report else output
    check_outputs(html, json_path, force, files_read(inputs, stated))
    spins = load_input(inputs, stated)
    result = xt.analyze(
        spins,
        plaquette=plaquette,
        thresholds=thresholds,
        diameter_samples=diameter_samples,
        workers=choose_workers(workers, scheduler),
        progress=True,
    )
    deliver(result, html, json_path)
