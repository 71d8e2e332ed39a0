"""The options that say how to measure. A command gathers them in ``**stated``."""

from collections.abc import Mapping, Sequence
from typing import Any

import click

from xytopo.console import choose_workers, scheduler_option, together, workers_option

hamiltonian_option = click.option(
    "--hamiltonian",
    metavar="NAME[:COUPLINGS]",
    help="Such as xy:jx=1.2,nematic=0.3.  [default: the file's, or plain exchange with J = 1]",
)

measuring_options = together(
    hamiltonian_option,
    click.option(
        "--plaquette",
        type=click.Choice(["corners", "edges"]),
        help="A plaquette enters with the largest angle among its corners, or along its edges.  "
        "[default: corners]",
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


def measuring_keywords(stated: Mapping[str, Any]) -> dict[str, Any]:
    """The library's keywords for `measuring_options`."""
    names = "hamiltonian", "plaquette", "thresholds", "diameter_samples"
    workers = choose_workers(stated["workers"], stated["scheduler"])
    return {name: stated[name] for name in names} | {"workers": workers, "progress": True}


def with_stored(spins: Any, paths: Sequence[str]) -> Any:
    """The spins that were read from ``paths``, with the measurements that a single file holds."""
    from xytopo.io.arrays import as_spins
    from xytopo.measures.measurements import stored_measurements

    measured = stored_measurements(paths[0]) if len(paths) == 1 else None
    return spins if measured is None else measured.restated(as_spins(spins))
