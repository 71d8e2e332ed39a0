"""``xytopo rank``."""

from pathlib import Path
from typing import Any

import click

import xytopo as xt
from xytopo.cli.inputs import files_read, load_pair, pair_options
from xytopo.cli.measuring import hamiltonian_option, with_stored
from xytopo.cli.outputs import check_outputs
from xytopo.console import (
    OUTPUT_FILE,
    choose_workers,
    force_option,
    say,
    scheduler_option,
    workers_option,
)
from xytopo.core.errors import InputError


@click.command()
@click.argument("real")
@click.argument("fakes", nargs=-1, required=True)
@click.option("-o", "--figure", type=OUTPUT_FILE, help="Draw the ranking, as .pdf, .svg or .png.")
@click.option("--table", "table_path", type=OUTPUT_FILE, help="Write the table, as .csv or .tex.")
@click.option("--label", "labels", multiple=True, help="A name for each of FAKES, in order.")
@click.option("--color", "colors", multiple=True, help="A colour for each of FAKES, in order.")
@force_option
@hamiltonian_option
@workers_option
@scheduler_option
@pair_options
def rank(
    real: str,
    fakes: tuple[str, ...],
    figure: Path | None,
    table_path: Path | None,
    labels: tuple[str, ...],
    colors: tuple[str, ...],
    force: bool,
    hamiltonian: str | None,
    workers: int | None,
    scheduler: str | None,
    **stated: Any,
) -> None:
    """Order FAKES by their distance from REAL, the closest first.

    Each is a file, a folder or a quoted glob.
    """
    from xytopo.report import ranking

    names = labels or fakes
    for option, given in (("--label", labels), ("--color", colors)):
        if len(given) not in (0, len(fakes)):
            raise InputError(
                f"give {option} once for each of the {len(fakes)} FAKES, or not at all"
            )
    if len(set(names)) < len(names):
        raise InputError("two of FAKES have the same name")
    ranking.check_formats(figure, table_path, colors)
    check_outputs(None, None, force, files_read([real, *fakes], stated), [figure, table_path])
    ensembles = {}
    for name, fake in zip(names, fakes, strict=True):
        reference, spins = load_pair(real, fake, stated | {"hamiltonian": hamiltonian})
        ensembles[name] = with_stored(spins, [fake])
    table = xt.rank(
        with_stored(reference, [real]),
        ensembles,
        hamiltonian=hamiltonian,
        workers=choose_workers(workers, scheduler),
        progress=True,
    )
    click.echo(ranking.summary(table))
    if table_path:
        ranking.write_table(table, table_path)
        say(f"Table: {table_path}")
    if figure:
        ranking.write_figure(table, figure, dict(zip(names, colors, strict=False)))
        say(f"Figure: {figure}")
