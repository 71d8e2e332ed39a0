"""``xytopo track``."""

from pathlib import Path
from typing import Any

import click

import xytopo as xt
from xytopo.cli.inputs import files_read, input_options, reading_keywords
from xytopo.cli.outputs import check_outputs
from xytopo.console import (
    OUTPUT_FILE,
    choose_workers,
    force_option,
    say,
    scheduler_option,
    workers_option,
)
from xytopo.core.files import replacing


@click.command()
@click.argument("frames", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    type=OUTPUT_FILE,
    default="xytopo-tracks.html",
    show_default=True,
    help="The HTML report.",
)
@click.option("--no-report", is_flag=True, help="Write no HTML report.")
@click.option("--csv", type=OUTPUT_FILE, help="Write a row for each particle in each frame.")
@click.option("--events", type=OUTPUT_FILE, help="Write where tracks begin and end, as CSV.")
@force_option
@click.option(
    "--min-separation",
    type=float,
    default=0.0,
    metavar="SITES",
    help="Leave out the pairs that are closer than this, as thermal or noisy.",
)
@workers_option
@scheduler_option
@input_options
def track(
    frames: tuple[str, ...],
    output: Path,
    no_report: bool,
    csv: Path | None,
    events: Path | None,
    force: bool,
    min_separation: float,
    workers: int | None,
    scheduler: str | None,
    **stated: Any,
) -> None:
    """Follow vortices, nematic defects or skyrmions through a film.

    FRAMES are files, folders or globs, in order of time.
    """
    html = None if no_report else output
    check_outputs(html, None, force, files_read(frames, stated), data=[csv, events])
    tracks = xt.track(
        frames,
        min_separation=min_separation,
        workers=choose_workers(workers, scheduler),
        progress=True,
        **reading_keywords(stated),
    )
    click.echo(tracks.summary())
    for name, table, path in [("Tracks", tracks.table, csv), ("Events", tracks.events, events)]:
        if path:
            with replacing(path) as stream:
                table.to_csv(stream, index=False)
            say(f"{name}: {path}")
    if html:
        tracks.to_html(html)
        say(f"Report: {html}")
