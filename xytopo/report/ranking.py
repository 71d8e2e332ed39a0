"""A ranking as text, as a table for a paper or a spreadsheet, and as a figure."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd
from matplotlib.colors import is_color_like
from matplotlib.figure import Figure

from xytopo import plot
from xytopo.core.errors import InputError
from xytopo.core.files import replacing
from xytopo.core.text import printable
from xytopo.report.wording import number, with_error

#: A column of a journal, in inches.
_WIDTH = 3.4


def check_formats(figure: Path | None, table: Path | None, colors: Sequence[str]) -> None:
    """Refuse, before the work, what could not be written."""
    for path, known in ((figure, (".pdf", ".svg", ".png")), (table, (".csv", ".tex"))):
        if path and path.suffix.lower() not in known:
            raise InputError(f"{path} must end in one of {', '.join(known)}")
    for color in colors:
        if not is_color_like(color):
            raise InputError(f"{color!r} is no colour: give a name such as teal, or #0072b2")


def summary(table: pd.DataFrame) -> str:
    """Aligned columns for the terminal."""
    shown = _shown(table)
    rows = [list(shown.columns), *shown.to_numpy().tolist()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return "\n".join([*lines, "", f"Hamiltonian: {table.attrs['hamiltonian']}"])


def write_table(table: pd.DataFrame, path: Path) -> None:
    """As CSV with all digits, or as a LaTeX table with booktabs' rules."""
    if path.suffix.lower() == ".csv":
        # A spreadsheet would run a name that begins like a formula.
        text = table.rename(lambda n: "'" * n.startswith(tuple("=+-@\t\r")) + n).to_csv()
    else:
        shown = _shown(table).replace({"−": "-"}, regex=True)
        style = shown.style.hide().format(escape="latex")
        style = style.format(lambda cell: f"${cell}$".replace("±", r"\pm"), subset="Distance")
        text = style.to_latex(hrules=True)
    with replacing(path) as stream:
        stream.write(text.encode())


def write_figure(table: pd.DataFrame, path: Path, colors: Mapping[str, str]) -> None:
    """`plot.ranking`, whose axes are as wide as a column."""
    figure = Figure((_WIDTH, 0.4 + 0.3 * len(table)))
    plot.ranking(table, colors=colors, ax=figure.add_axes((0, 0, 1, 1)))
    with replacing(path) as stream:
        figure.savefig(stream, format=path.suffix[1:].lower(), dpi=300, bbox_inches="tight")


def _shown(table: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Name": map(printable, table.index),
            "Samples": [f"{n:,}" for n in table["n"]],
            "Distance": map(with_error, table["distance"], table["error"]),
            "Verdict": table["verdict"].tolist(),
            "p": [number(p, ".2g") for p in table["p_value"]],
            "Diagnosis": [fault.replace("_", " ") for fault in table["diagnosis"]],
        }
    )
