"""Tables of numbers in text files, as programs, people and spreadsheets write them."""

import csv
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.limits import check_memory
from xytopo.io.options import Options, option
from xytopo.io.sites import from_sites

_COMMENT = re.compile(r"(^|\s)(#(?!N/A|NUM!|DIV|VALUE)|//|[%!]).*")
_MISSING = {"", "na", "n/a", "#n/a", "null", "none"}

#: Decimal commas, Fortran's exponents and the typographic minus.
_SPELLINGS = str.maketrans(",dD−", ".ee-")


class Line(NamedTuple):
    """The cells of a line, without empty ones at its end. NaN stands for a word or a gap."""

    number: int
    values: np.ndarray
    words: list[str]
    cells: int  # counting the empty ones at the end
    indent: int = 0  # empty cells at the start


def read_table(path: Path, options: Options) -> tuple[np.ndarray, tuple[str, ...]]:
    """Return the (rows, columns) numbers of a text file, and notes on what was left out."""
    check_memory(3 * path.stat().st_size)
    texts = path.read_text(encoding="utf-8-sig", errors="replace").split("\n")
    lines = [line for number, text in enumerate(texts, 1) if (line := _parse(number, text))]
    width = _width(lines)
    rows = _data_rows(lines, width)
    table = np.full((len(rows), width), np.nan)
    for target, row in zip(table, rows, strict=True):
        target[: len(row.values)] = row.values
    if options.valid is None:
        table = table[:, min(row.indent for row in rows) :]
    if options.layout is None and options.shape is None:
        _check_blocks([row.number for row in rows], table.shape[1])
        above = (re.findall(r'[^\s,;"#%!/]+', text) for text in texts[: rows[0].number - 1][::-1])
        if sites := from_sites(table, header=next(filter(None, above), [])):
            return sites
    return _without_margins(table)


def _parse(number: int, text: str) -> Line | None:
    if "\0" in text:
        raise InputError("this is not UTF-8 text, nor an .npy, .npz, HDF5 or .pt file")
    cells = _cells(text)
    count = len(cells)
    while cells and not cells[-1].strip():
        cells.pop()
    if not cells:
        return None
    try:
        return Line(number, np.array(cells, dtype=float), [], count)
    except ValueError:
        values = [_number(cell) for cell in cells]
    words = [cell.strip() for cell, value in zip(cells, values, strict=True) if value is None]
    indent = next(index for index, cell in enumerate(cells) if cell.strip())
    return Line(number, np.array(values, dtype=float), words, count, indent)


def _cells(text: str) -> list[str]:
    if any(mark in text for mark in "#/%!"):
        text = _COMMENT.sub("", text)
    text = text.strip(" \r\n")
    if ";" in text[:-1]:
        delimiter = ";"
    elif "," in text and not _has_decimal_commas(text):
        text, delimiter = text.removesuffix(";"), ","
    elif " " not in text and re.search(r"\S\t\S", text):  # so two tabs have a hole between them
        text, delimiter = text.removesuffix(";"), "\t"
    else:
        return text.removesuffix(";").replace('"', "").split()
    if '"' not in text:
        return text.split(delimiter)
    try:
        return next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return [text]


def _has_decimal_commas(text: str) -> bool:
    """Whether white space parts the numbers, and commas stand only between digits: 0,5 1,25."""
    cells = text.split()
    return len(cells) > 1 and all(re.fullmatch(r"[^,]*(\d,\d[^,]*)?", cell) for cell in cells)


def _number(cell: str) -> float | None:
    if cell.strip().lower() in _MISSING:
        return np.nan
    try:
        return float(cell.translate(_SPELLINGS))
    except ValueError:
        return None


def _is_title(line: Line) -> bool:
    """Whether a line is mostly words. One slip in a row of numbers does not make it a title."""
    return bool(line.words) and len(line.words) >= np.isfinite(line.values).sum()


def _is_header(line: Line, width: int) -> bool:
    """Whether numbers above the table are parameters ("16 16 0.9"), or count its columns."""
    count = len(line.values)
    if line.cells < width:
        return 2 * count <= width or (count == width - 1 and _counts(line.values))
    return bool(line.words) and 2 * count <= width


def _width(lines: list[Line]) -> int:
    """The number of columns. Rows may end early where a frame has holes."""
    numeric = [line for line in lines if not _is_title(line)]
    if not numeric:
        found = f", and line {lines[0].number} has {lines[0].words[0][:30]!r}" if lines else ""
        raise InputError(f"this is no table of numbers{found}")
    counts = Counter(line.cells for line in numeric)
    usual = max(counts, key=lambda cells: cells * counts[cells])
    return max(len(line.values) for line in numeric if line.cells == usual)


def _data_rows(lines: list[Line], width: int) -> list[Line]:
    """Leave out titles, column names and short lines of parameters. Refuse a damaged row."""
    rows: list[Line] = []
    headers = []
    for line in lines:
        count = len(line.values)
        if _is_title(line) and (not rows or count != width or line.words in headers):
            headers.append(line.words)
        elif not rows and _is_header(line, width):
            continue
        elif line.words:
            raise InputError(f"line {line.number}: {line.words[0][:30]!r} is not a number")
        elif count <= width <= line.cells:
            rows.append(line)
        else:
            raise InputError(
                f"line {line.number} has {count} numbers, and most lines have {width}: "
                "the file is cut short, or the line needs a # in front"
            )
    return rows


def _counts(values: np.ndarray) -> bool:
    """Whether these are 0, 1, 2, … or 1, 2, 3, …"""
    return len(values) >= 3 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def _numbers_the_rows(table: np.ndarray) -> bool:
    """Whether the first column counts the rows, and is not just a slope in whole-number codes."""
    if table.shape[1] < 2 or not _counts(table[:, 0]):
        return False
    body = table[:64, 1:]
    if (body % 1 > 0).any() or (np.abs(body) == 1).all():
        return True
    return len(table) >= 8 and bool(np.median(np.abs(table[:, 1] - table[:, 0])) > 1.5)


def _without_margins(table: np.ndarray) -> tuple[np.ndarray, tuple[str, ...]]:
    """Leave out the row and column numbers that pandas, R and spreadsheets write."""
    if np.isnan(table[0, 0]) and _counts(table[0, 1:]) and _counts(table[1:, 0]):
        return table[1:, 1:], ("The first row and column count the others, and are left out.",)
    notes = []
    if _numbers_the_rows(table.T):
        table = table[1:]
        notes.append("The first row counts the columns, and is left out.")
    if _numbers_the_rows(table):
        table = table[:, 1:]
        notes.append("The first column counts the rows, and is left out.")
    return table, tuple(notes)


def _check_blocks(numbers: list[int], width: int) -> None:
    """Refuse equal blocks of rows with gaps between them, which look like many configurations."""
    heights = {len(block) for block in np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1)}
    height = heights.pop()
    halved = 2 * height == len(numbers) and height != width  # one stray blank line
    if not heights and not halved and 3 <= height < len(numbers) != width:
        raise InputError(
            f"{len(numbers) // height} blocks of {height} rows could be as many configurations, or "
            f"one lattice: pass {option('shape', (height, width))}, or {option('layout', 'yx')}"
        )
