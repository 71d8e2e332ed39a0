"""Tables of numbers in text files, as programs, people and spreadsheets write them."""

import csv
import re
from collections import Counter
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.limits import check_memory
from xytopo.io.formats.stored import Arrays, Stored, Table
from xytopo.io.names import role_of, units_of

_COMMENT = re.compile(r"(^\s*|(?:(?<=[\d.,;])|(?<=nan))\s+)(#(?!N/A|NUM!|DIV|VALUE)|//|[%!]).*")
_NUMBER = re.compile(r"(?ai)[-+−]?((\d+([.,]\d*)?|[.,]\d+)([ed][-+−]?\d+)?|nan|inf|infinity)")
_MISSING = {"", "na", "n/a", "#n/a", "null", "none"}

#: Decimal commas, Fortran's exponents and the typographic minus.
_SPELLINGS = str.maketrans(",dD−", ".ee-")


class Line(NamedTuple):
    """The cells of a line, and which of them hold words."""

    cells: list[str]
    words: frozenset[int]
    filled: int  #: the length without empty cells at the end
    numbers: int


def read(path: Path) -> Arrays:
    """The one table of a file, without its titles, comments and blank lines."""
    check_memory(6 * path.stat().st_size)
    lines = path.read_text(encoding="utf-8-sig", errors="replace").rstrip("\n").split("\n")
    model, text = _typical_row(lines)
    start = next(i for i, line in enumerate(lines) if not _is_above(_parse(line), model))
    body, table = lines[start:], None
    if model.numbers == len(model.cells):
        with suppress(ValueError):  # most tables need no tidying
            table, rows = _numbers(body, _separator(text)), body
    if table is None:
        parsed = [_parse(line) for line in body]
        model = model._replace(words=model.words | _remarks(parsed))
        rows, ragged = _tidied(parsed, start, model)
        if ragged:
            run = _numbers([" ".join(rows)], None).ravel()
            return {"": Stored.of(run, table=Table(ragged=ragged))}
        table = _numbers(rows, None)
    gaps = len(table) < len(rows)
    heights = {len(list(run)) for filled, run in groupby(rows if gaps else [], bool) if filled}
    names, sure = _names(lines[max(0, start - 20) : start], table.shape[1], len(model.cells))
    facts = Table(names, tuple(model.words), heights.pop() if len(heights) == 1 else 0, sure)
    return {"": Stored.of(table, table=facts)}


def _numbers(rows: list[str], separator: str | None) -> np.ndarray:
    return np.loadtxt(rows, delimiter=separator, comments=None, ndmin=2)


def _separator(text: str) -> str | None:
    """None stands for white space."""
    for mark in ";|":
        if mark in text.rstrip()[:-1] and not re.search(f",[^{mark}]*,", text):
            return mark
    if "," in text:
        cells = text[:400].split()  # with decimal commas, 0,5 1,25, white space parts the numbers
        if len(cells) < 2 or not all(re.fullmatch(r"[^,]*(\d,\d[^,]*)?", c) for c in cells[:-1]):
            return ","
        if cells[-1].count(",") > 1:
            return ","
    # Between two tabs is a hole, unless they serve to align the columns.
    single = "\t" in text and re.search(r"\S\t\S", text)
    return "\t" if single and not re.search(r"\d +[-\d]", text) else None


def _cells(text: str) -> list[str]:
    if text.lstrip()[:1] == "[":  # a printed list
        text = text.replace("[", "").replace("]", "")
    separator, text = _separator(text), text.strip(" ")
    text = text if separator == ";" else text.removesuffix(";")
    if '"' in text:
        with suppress(csv.Error):
            spaced = [text if separator else text.replace("\t", " ").strip()]
            cells = next(csv.reader(spaced, delimiter=separator or " ", skipinitialspace=True))
            return [cell.strip() for cell in cells]
    return [cell.strip() for cell in text.split(separator)] if separator else text.split()


def _parse(text: str) -> Line:
    cells = _cells(_COMMENT.sub("", text) if any(mark in text for mark in "#/%!") else text)
    if text.isascii() and "_" not in text:
        with suppress(ValueError):  # most lines are numbers alone, and this shows it soonest
            return Line(cells, frozenset(), count := len(list(map(float, cells))), count)
    others = [i for i, cell in enumerate(cells) if not _NUMBER.fullmatch(cell)]
    words = frozenset(i for i in others if cells[i].lower() not in _MISSING)
    filled = next((i + 1 for i in reversed(range(len(cells))) if cells[i]), 0)
    return Line(cells, words, filled, len(cells) - len(others))


def _typical_row(lines: list[str]) -> tuple[Line, str]:
    """A row like most others, judging by some from all over the file."""
    spread = lines[:: -max(1, len(lines) // 7)][:9]
    for texts in (spread, lines):
        rows = [(line, text) for text in texts if (line := _parse(text)).numbers]
        weights: Counter[tuple[int, frozenset[int]]] = Counter()
        for line, _ in rows:
            weights[len(line.cells), line.words] += line.numbers
        usual = max(weights, key=weights.__getitem__, default=None)
        alike = [row for row in rows if (len(row[0].cells), row[0].words) == usual]
        if len(alike) > 2 or (alike and texts is lines):
            line, text = max(alike, key=lambda row: row[0].filled)
            if len(line.words) <= line.numbers:
                return line, text
    raise InputError(f"this is no table of numbers: it starts with {lines[0][:30]!r}")


def _is_title(line: Line, model: Line) -> bool:
    """Whether a line is mostly words. One slip in a row of numbers does not make it a title."""
    if line.words <= model.words:
        return not line.numbers and len(line.cells) < model.filled
    return len(line.words) >= line.numbers


def _is_above(line: Line, model: Line) -> bool:
    """Whether a line is blank, a title, a few parameters ("16 16 0.9"), or names the columns."""
    if not line.filled or _is_title(line, model):
        return True
    short, stray = len(line.cells) < model.filled, not line.words <= model.words
    numbers = [cell for cell in line.cells if cell.isdecimal()]
    counts = len(numbers) == line.numbers and numbers == list(map(str, range(len(numbers))))
    return (short or stray) and (counts or 2 * line.filled <= max(model.filled, 4))


def _names(above: list[str], width: int, most: int) -> tuple[tuple[str, ...], bool]:
    """The words over the columns, which may be a comment, and whether they are surely names."""
    found: list[tuple[bool, int, tuple[str, ...]]] = []
    for text in above:
        bare = text if text[:1] == "\t" else re.sub(r"^[\s#%!/]+", "", text)
        parted = bare == text and _separator(text) is not None
        bare = re.sub(r"(?<=\w) +(?=[(\[][^=]*$)", "", bare)  # "x (nm)" is one name
        line = _parse(re.sub(r"\b\d+:", "", bare))  # as in 1:x 2:y
        fits = line.words and width - 1 <= line.filled <= most and "=" not in bare
        if fits:
            names = ("",) * (width - line.filled) + tuple(line.cells[: min(width, line.filled)])
        else:
            names = _among_words(bare, width)
        roles = [role_of(name) for name in names[:64]]
        if found and any(map(units_of, names)) and not any(roles):  # a line of units
            found[-1] = (*found[-1][:2], tuple(map("{} ({})".format, found[-1][2], names)))
        elif len(set(names)) > width / 2:
            known = [name for name in names[:64] if role_of(name) or re.search(r"^.?$|[\d_]", name)]
            sure = parted or 2 * len(known) > len(roles) or {"x", "y"} <= set(roles)
            found.append((sure, len(set(roles) - {""}), names))
    sure, _, names = max(reversed(found), key=lambda each: each[:2], default=(True, 0, ()))
    return names, sure


def _among_words(text: str, width: int) -> tuple[str, ...]:
    """The run of words with x, y and the most other roles, as in VARIABLES = "Y" "X" "theta"."""
    words = re.findall(r'[^\s,;"]+', text)[:40]
    runs = [tuple(words[i : i + width]) for i in reversed(range(len(words) - width + 1))]
    runs = [run for run in runs if {"x", "y"} <= set(map(role_of, run))]
    return max(runs, key=lambda run: len(set(map(role_of, run)) - {""}), default=())


def _remarks(lines: list[Line]) -> set[int]:
    """The columns that have a word in some rows, and a number in none."""
    rows = [line for line in lines if line.numbers > len(line.words)]
    return {
        column
        for column in {column for line in rows for column in line.words}
        if not any(_NUMBER.fullmatch("".join(line.cells[column : column + 1])) for line in rows)
    }


def _tidied(lines: list[Line], start: int, model: Line) -> tuple[list[str], str]:
    """Each line as plain numbers, or empty if it is none of the table's; and what is ragged."""
    width = max(line.filled for line in lines if len(line.cells) == len(model.cells))
    rows, ragged, codes = [], "", dict[str, str]()
    for number, line in enumerate(lines, start + 1):
        names_again = len(set(line.cells)) > 1 and not line.numbers and line.words
        if not line.filled or names_again or (_is_title(line, model) and line.filled != width):
            rows.append("")
            continue
        if stray := line.words - model.words:
            raise InputError(f"line {number}: {line.cells[min(stray)][:30]!r} is not a number")
        if not line.filled <= width <= len(line.cells) and not ragged:
            ragged = f"line {number} has {line.filled} numbers, and most lines have {width}"
        cells = line.cells[: max(width, line.filled)]
        if line.numbers < len(cells) or model.words:
            cells = [
                codes.setdefault(cell, str(len(codes)))
                if i in model.words
                else ("nan" if cell.lower() in _MISSING else cell)
                for i, cell in enumerate(cells)
            ]
        rows.append(" ".join(cells).translate(_SPELLINGS))
    return rows, ragged
