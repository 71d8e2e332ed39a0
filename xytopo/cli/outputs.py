"""What ``compare`` and ``analyze`` share: how to measure, and where the results go."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from xytopo.console import force_option, scheduler_option, together, workers_option
from xytopo.core.errors import InputError
from xytopo.core.files import check_target

if TYPE_CHECKING:
    from xytopo import Analysis, Comparison

_FILE = click.Path(dir_okay=False, path_type=Path)

output_options = together(
    click.option(
        "-o",
        "--output",
        type=_FILE,
        default="xytopo-report.html",
        show_default=True,
        help="The HTML report.",
    ),
    click.option("--no-report", is_flag=True, help="Write no HTML report."),
    click.option("--json", "json_path", type=_FILE, help="Write the results as JSON too."),
    force_option,
)

measuring_options = together(
    click.option(
        "--plaquette",
        type=click.Choice(["corners", "edges"]),
        default="corners",
        show_default=True,
        help="A plaquette enters with the largest angle among its corners, or along its edges.",
    ),
    click.option("--thresholds", type=int, metavar="N", help="Points on a curve.  [default: 128]"),
    click.option(
        "--diameter-samples",
        type=int,
        metavar="N",
        help="Samples per condition that get a diameter and radius; 0 leaves both out.  "
        "[default: as many as are quick]",
    ),
    workers_option,
    scheduler_option,
)


def check_outputs(
    html: Path | None, json: Path | None, force: bool, inputs: Iterable[Path]
) -> None:
    """An earlier report may be replaced. Any other file may be data, and needs ``--force``."""
    if html and json and html.resolve() == json.resolve():
        raise InputError(f"the report and the JSON results cannot both be {html}")
    for path, suffix in [(html, ".html"), (json, ".json")]:
        if path:
            check_target(path, force=force or path.suffix.lower() == suffix, inputs=inputs)


def deliver(result: "Comparison | Analysis", html: Path | None, json: Path | None) -> None:
    """Print the summary first, since the report takes a moment more."""
    click.echo(result.summary())
    if json:
        result.to_json(json)
        click.echo(f"Results: {click.format_filename(json)}")
    if html:
        result.to_html(html)
        click.echo(f"Report: {click.format_filename(html)}")
