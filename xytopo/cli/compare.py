"""``xytopo compare``."""

from pathlib import Path
from typing import Any, Literal

import click

import xytopo as xt
from xytopo.cli.inputs import files_read, load_pair, pair_options
from xytopo.cli.measuring import measuring_keywords, measuring_options, with_stored
from xytopo.cli.outputs import check_outputs, deliver, output_options
from xytopo.console import together

EXIT_STATUS = {"consistent": 0, "different": 1, "inconclusive": 3}

verdict_options = together(
    click.option("--check", is_flag=True, help="Exit with 1 if different, and 3 if inconclusive."),
    click.option("--alpha", default=0.05, show_default=True, help="The rate of false alarms."),
    click.option(
        "--tolerance",
        default=0.0,
        show_default=True,
        help="Count only differences beyond this many standard deviations of single samples.",
    ),
    click.option("--seed", default=0, show_default=True, help="For the random draws of the test."),
)


@click.command()
@click.argument("real")
@click.argument("fake")
@output_options
@verdict_options
@click.option(
    "--direction",
    type=click.Choice(["ignore", "test"]),
    help="Whether the global direction of a sample matters.",
)
@click.option(
    "--train", metavar="FILE", help="More samples that FAKE may have memorised, stored like REAL."
)
@measuring_options
@pair_options
def compare(
    real: str,
    fake: str,
    output: Path,
    no_report: bool,
    json_path: Path | None,
    force: bool,
    check: bool,
    alpha: float,
    tolerance: float,
    seed: int,
    direction: Literal["ignore", "test"] | None,
    train: str | None,
    **stated: Any,
) -> None:
    """Test whether FAKE is the same physics as REAL, and show where they differ.

    Each is a file, a folder or a quoted glob.
    """
    html = None if no_report else output
    check_outputs(html, json_path, force, files_read([real, fake, *filter(None, [train])], stated))
    first, second = map(with_stored, load_pair(real, fake, stated, in_parts=True), ([real], [fake]))
    result = xt.compare(
        first,
        second,
        alpha=alpha,
        tolerance=tolerance,
        seed=seed,
        direction=direction,
        train=train and with_stored(load_pair(train, fake, stated, in_parts=True)[0], [train]),
        **measuring_keywords(stated),
    )
    deliver(result, html, json_path)
    if check:
        raise SystemExit(EXIT_STATUS[result.verdict])
