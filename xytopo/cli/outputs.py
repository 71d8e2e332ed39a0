"""What the commands share: how to measure, and where the results go."""

import os
import re
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Protocol

import click

from xytopo.console import OUTPUT_FILE, force_option, say, together
from xytopo.core.errors import InputError
from xytopo.core.files import check_target

#: How the files that xytopo writes begin. The reports of release 0.1.0 name no generator.
_OWN_REPORT = re.compile(
    rb'<meta name="generator" content="xytopo '
    rb"|img-src data:; style-src 'unsafe-inline'\">\s*<title>xytopo: "
)
_OWN_RESULTS = re.compile(rb'\A\{\s*"format_version": \d+,\s*"xytopo": "')

output_options = together(
    click.option(
        "-o",
        "--output",
        type=OUTPUT_FILE,
        default="xytopo-report.html",
        show_default=True,
        help="The HTML report.",
    ),
    click.option("--no-report", is_flag=True, help="Write no HTML report."),
    click.option("--json", "json_path", type=OUTPUT_FILE, help="Write the results as JSON too."),
    force_option,
)


class Result(Protocol):
    """What a command delivers."""

    def summary(self) -> str: ...
    def to_json(self, path: Path, /) -> object: ...
    def to_html(self, path: Path, /) -> object: ...


def check_outputs(
    html: Path | None,
    json: Path | None,
    force: bool,
    inputs: Iterable[Path],
    data: Iterable[Path | None] = (),
) -> None:
    """Refuse, before the work, outputs that must not or cannot be written.

    xytopo's own earlier report and results are replaced. Any other file needs ``force``, and so do
    the command's other outputs, ``data``.
    """
    outputs = [(html, _OWN_REPORT), (json, _OWN_RESULTS), *((path, None) for path in data)]
    inputs, taken = list(inputs), set[Path]()
    for path, mark in outputs:
        if path is None:
            continue
        place = Path(os.path.realpath(path))
        for other in taken:
            if place.is_relative_to(other) or other.is_relative_to(place):
                raise InputError(f"two outputs cannot both use the name {min(place, other)}")
        taken.add(place)
        check_target(path, force=force or (mark is not None and _is_own(path, mark)), inputs=inputs)


def deliver(result: Result, html: Path | None, json: Path | None) -> None:
    """Print the summary first, since the report takes a moment more."""
    click.echo(result.summary())
    if json:
        result.to_json(json)
        say(f"Results: {json}")
    if html:
        result.to_html(html)
        say(f"Report: {html}")


def _is_own(path: Path, mark: re.Pattern[bytes]) -> bool:
    """Whether xytopo wrote the file, and nobody has write-protected it since."""
    with suppress(OSError):
        if path.is_file() and path.stat().st_mode & stat.S_IWUSR:
            with path.open("rb") as stream:
                return bool(mark.search(stream.read(1024)))
    return False
