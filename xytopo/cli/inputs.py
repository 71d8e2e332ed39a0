"""The options that say how to read an input, for the commands that take one or two.

A command gathers them in ``**stated`` and hands that to `load_input` or `load_pair`.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import click

from xytopo.console import together
from xytopo.core.errors import InputError

#: How a file spells its spins. The two sides of a comparison may differ in these.
_ENCODING: dict[str, dict[str, Any]] = {
    "key": {"metavar": "NAME", "help": "The array that holds the spins, where several could."},
    "units": {
        "metavar": "UNITS",
        "help": "radians, degrees, turns, or the value of one full turn (q for a clock model).",
    },
    "layout": {
        "metavar": "AXES",
        "help": "A letter for each axis: n (sample), y, x, c (component), such as yxn.",
    },
    "shape": {"type": (int, int), "metavar": "H W", "help": "The lattice of flat rows."},
    "columns": {
        "metavar": "ROLES",
        "help": "What a table's columns are, by name or position from 0: x=0,y=1,angle=3.",
    },
}

_PHYSICS = [
    click.option(
        "--symmetry",
        type=click.Choice(["polar", "nematic"]),
        help="Nematic spins are directors, without a head.",
    ),
    click.option("--periodic/--open", default=None, help="Whether the lattice wraps around."),
    click.option("--cylinder", type=click.Choice(["y", "x"]), help="Only this axis wraps around."),
    click.option(
        "--valid",
        metavar="FILE",
        help="A mask with 1 where a site exists; or 'finite', to leave out sites that hold NaN.",
    ),
    click.option("--temperature", type=float, metavar="T", help="For samples that have none."),
    click.option("--defects", metavar="FILE", help="Target charges, for samples that have none."),
]

_SHARED = [click.option(f"--{name}", **settings) for name, settings in _ENCODING.items()] + _PHYSICS

_BY_SIDE = [
    click.option(f"--{side}-{name}", **{**settings, "help": f"--{name} for {side.upper()} alone."})
    for side in ("real", "fake")
    for name, settings in _ENCODING.items()
]


#: The options for one input.
input_options = together(*_SHARED)

#: The options for two inputs: those for both, and ``--real-units`` and the like.
pair_options = together(*_SHARED, *_BY_SIDE)


def load_input(
    paths: str | tuple[str, ...], stated: Mapping[str, Any], *, in_parts: bool = False, **more: Any
) -> Any:
    """Read one ensemble as the options of `input_options` say: as `Spins`, or ``in_parts``."""
    from xytopo.io.arrays import load, load_in_parts

    return (load_in_parts if in_parts else load)(paths, **reading_keywords(stated) | more)


def load_pair(
    real: str, fake: str, stated: Mapping[str, Any], *, in_parts: bool = False
) -> tuple[Any, Any]:
    """Read the two sides of a comparison as the options of `pair_options` say."""
    from xytopo.io.pairs import as_pair, read_side

    with _asking_for("real"):
        first = read_side("real", real, in_parts, **_side_keywords("real", real, stated))
    with _asking_for("fake", unless=first.source if real != fake else None):
        return as_pair(first, fake, in_parts=in_parts, **_side_keywords("fake", fake, stated))


def files_read(paths: Iterable[str], stated: Mapping[str, Any]) -> list[Path]:
    """Every file behind these inputs and options, so that no output takes its place."""
    from xytopo.io.paths import list_files

    labels = [stated[name] for name in ("valid", "defects") if _names_a_file(stated, name)]
    return list_files([*paths, *labels])


def _names_a_file(stated: Mapping[str, Any], name: str) -> bool:
    return stated[name] is not None and (name, stated[name]) != ("valid", "finite")


def reading_keywords(stated: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords of `load` that the options of `input_options` stand for."""
    from xytopo.io.loading import read_label

    names = (*_ENCODING, "symmetry", "periodic", "valid", "temperature", "defects")
    keywords = {name: stated[name] for name in (*names, "hamiltonian") if name in stated}
    if (axis := stated["cylinder"]) is not None:
        if stated["periodic"] is not None:
            raise InputError("give only one of --periodic, --open and --cylinder")
        keywords["periodic"] = (axis == "y", axis == "x")
    if stated["units"] is not None:
        with suppress(ValueError):
            keywords["units"] = float(stated["units"])
    for name in ("valid", "defects"):
        if _names_a_file(stated, name):
            keywords[name] = read_label(stated[name], name)
    return keywords


def _side_keywords(side: str, path: str, stated: Mapping[str, Any]) -> dict[str, Any]:
    from xytopo.io.loading import is_own_file

    # Our own files state their encoding, so a shared --units can only mean the other side.
    shared = {} if is_own_file(path) else stated
    encoding = {name: stated[f"{side}_{name}"] or shared.get(name) for name in _ENCODING}
    return reading_keywords({**stated, **encoding})


@contextmanager
def _asking_for(side: str, unless: str | None = None) -> Iterator[None]:
    """Make a refusal name the side's own option, lest the answer be applied to both sides.

    One whose subject is the file ``unless`` is about the first side after all.
    """
    try:
        yield
    except InputError as error:
        side = "real" if getattr(error, "subject", "") == unless else side
        message = re.sub(rf"\(--(?=({'|'.join(_ENCODING)}) )", f"(--{side}-", str(error))
        raise InputError(message) from error
