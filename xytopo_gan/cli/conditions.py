"""The options that say what to draw and where to write it, which the commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from xytopo.console import OUTPUT_FILE, say, together
from xytopo.core.errors import InputError
from xytopo.core.files import check_target

if TYPE_CHECKING:
    import numpy as np

    from xytopo import Spins

DEFAULT_SIZE = 16

output_option = click.option(
    "-o",
    "--output",
    required=True,
    type=OUTPUT_FILE,
    help="The .npz file to write.",
)
seed_option = click.option(
    "--seed", type=click.IntRange(min=0), help="One seed gives one result.  [default: a fresh one]"
)


def _size(text: str) -> tuple[int, int]:
    sides = text.lower().split("x")
    if len(sides) > 2 or not all(side.isdecimal() for side in sides):
        raise ValueError(f"{text!r} is neither a side such as 16 nor a rectangle such as 16x32")
    return int(sides[0]), int(sides[-1])


size_option = click.option(
    "--size",
    type=_size,
    metavar="L|HxW",
    help=f"The lattice's side, or its height and width.  [default: {DEFAULT_SIZE}]",
)

#: Each is None, or False, where it is not given.
condition_options = together(
    size_option,
    click.option("-T", "--temperature", type=float, help="In units of J/k_B."),
    click.option("-n", "--samples", type=click.IntRange(min=1), help="How many.  [default: 1000]"),
    click.option("--vortex-free", is_flag=True, help="Pin every plaquette's charge to zero."),
    click.option(
        "--pair",
        type=(int, int),
        metavar="DY DX",
        help="Pin a vortex, and an antivortex this far from it.",
    ),
    click.option(
        "--defects",
        "defects_file",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="Pin the charges in this file: .npy, a table as text, or an .npz with 'defects'.",
    ),
)


def chosen_pattern(
    size: tuple[int, int] | None,
    vortex_free: bool,
    pair: tuple[int, int] | None,
    defects_file: Path | None,
    alternatives: dict[str, bool],
) -> "np.ndarray | None":
    """The (H, W) charges that the options ask for; None if one of ``alternatives`` was chosen.

    ``alternatives`` are the command's own options that take a pattern's place, such as
    ``{"--free": free}``. Exactly one of all must be given.
    """
    import numpy as np

    from xytopo_gan.simulation.arguments import lattice_shape
    from xytopo_gan.simulation.patterns import checked_pattern, vortex_pair

    choices = {
        **alternatives,
        "--vortex-free": vortex_free,
        "--pair DY DX": pair is not None,
        "--defects FILE": defects_file is not None,
    }
    if sum(choices.values()) != 1:
        raise InputError(f"give exactly one of {', '.join(choices)}")
    if defects_file is not None:
        return checked_pattern(_read_pattern(defects_file), size)
    shape = lattice_shape(size or DEFAULT_SIZE)
    if pair is not None:
        if (np.abs(pair) >= shape).any():
            raise InputError(
                f"a pair at {pair} does not fit on {shape[0]}×{shape[1]}: raise --size"
            )
        return vortex_pair(shape, pair)
    return np.zeros(shape, np.int8) if vortex_free else None


def check_output(
    output: Path, force: bool, n: int, shape: tuple[int, int], inputs: Iterable[Path | None] = ()
) -> None:
    """Refuse an output that cannot take ``n`` samples, which need 4 bytes a site at least."""
    size = 4 * n * shape[0] * shape[1]
    check_target(output, force=force, inputs=[path for path in inputs if path], size=size)


def write_samples(spins: "Spins", output: Path, force: bool) -> None:
    """Save an ensemble, and say which seed gives it again."""
    spins.save(output, force=force)
    announce(output, len(spins), spins.lattice, spins.provenance["seed"])


def announce(output: Path, n: int, shape: tuple[int, int], seed: int) -> None:
    """Say what was written, and which seed gives it again."""
    say(f"Wrote {n:,} samples of {shape[0]}×{shape[1]} to {output} (seed {seed}).")


def _read_pattern(path: Path) -> "np.ndarray":
    from xytopo.io.loading import read_label

    patterns = read_label(str(path), "defects")
    if patterns.ndim != 3 or len(patterns) == 0:
        return patterns
    if (patterns != patterns[0]).any():
        raise InputError(f"{path} holds several patterns of defects: give a file with one")
    return patterns[0]
