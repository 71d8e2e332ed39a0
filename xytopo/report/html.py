"""A result as one self-contained HTML page, and as a notebook's view."""

from jinja2 import Environment

from xytopo.comparison.results import Analysis, Comparison
from xytopo.files import PathLike, replacing
from xytopo.report.terminal import summary


def notebook_html(result: Comparison | Analysis) -> str:
    """The summary."""
    return (
        Environment(autoescape=True)
        .from_string("<pre>{{ text }}</pre>")
        .render(text=summary(result))
    )


def write_html(result: Comparison | Analysis, path: PathLike) -> None:
    """Write the report."""
    with replacing(path) as stream:
        stream.write(f'<!doctype html><meta charset="utf-8">{notebook_html(result)}'.encode())
