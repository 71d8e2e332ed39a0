"""``xytopo audit``."""

from pathlib import Path
from typing import Any

import click

import xytopo as xt
from xytopo.cli.compare import EXIT_STATUS, verdict_options
from xytopo.cli.inputs import files_read, input_options, load_input
from xytopo.cli.measuring import hamiltonian_option
from xytopo.cli.outputs import check_outputs, deliver, output_options
from xytopo.console import choose_workers, scheduler_option, workers_option


@click.command()
@click.argument("inputs", nargs=-1, required=True)
@hamiltonian_option
@output_options
@verdict_options
@workers_option
@scheduler_option
@input_options
def audit(
    inputs: tuple[str, ...],
    hamiltonian: str | None,
    output: Path,
    no_report: bool,
    json_path: Path | None,
    force: bool,
    check: bool,
    alpha: float,
    tolerance: float,
    seed: int,
    workers: int | None,
    scheduler: str | None,
    **stated: Any,
) -> None:
    """Test samples against their Hamiltonian and temperature, with no reference.

    INPUTS are files, folders or globs of one ensemble.
    """
    html = None if no_report else output
    check_outputs(html, json_path, force, files_read(inputs, stated))
    result = xt.audit(
        load_input(inputs, stated, hamiltonian=hamiltonian),
        alpha=alpha,
        tolerance=tolerance,
        seed=seed,
        workers=choose_workers(workers, scheduler),
        progress=True,
    )
    deliver(result, html, json_path)
    if check:
        raise SystemExit(EXIT_STATUS[result.verdict])
