"""Which of several generators, or checkpoints, is closest to a reference?"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from xytopo.core.errors import InputError
from xytopo.core.parallel import Workers
from xytopo.hamiltonians import HamiltonianLike
from xytopo.io.options import about
from xytopo.measures.measuring import measure
from xytopo.validation.compare import compare
from xytopo.validation.sides import Ensemble, unpacked

if TYPE_CHECKING:
    import pandas as pd

#: The keywords of `compare` that `measure` takes too.
_MEASURING = [
    "features",
    "plaquette",
    "thresholds",
    "hamiltonian",
    "diameter_samples",
    "workers",
    "progress",
]


def rank(
    real: Ensemble,
    fakes: Mapping[Any, Ensemble],
    temperature: float | None = None,
    *,
    hamiltonian: HamiltonianLike | None = None,
    workers: Workers = None,
    progress: bool = False,
    **options: Any,
) -> "pd.DataFrame":
    """`compare` several ensembles with one reference, which is measured once, and order them.

    Parameters
    ----------
    real : Spins, Measurements, or anything that `as_spins` takes
    fakes : mapping of names to the same
    **options
        Any other keywords of `compare`. Diameters have no part in the distance, and are left out
        unless the reference was measured with them.

    Returns
    -------
    DataFrame
        By name, the closest first: ``distance`` and its ``error``, ``verdict``, ``p_value``, the
        fault of the first ``diagnosis``, and ``n``. `plot.ranking` draws it.

    Examples
    --------
    >>> import numpy as np
    >>> real, *noise = np.random.default_rng(1).normal(size=(4, 100, 8, 8))
    >>> fakes = {"hot": 0.5 * noise[0], "right": 0.3 * noise[1], "warm": 0.35 * noise[2]}
    >>> rank(0.3 * real, fakes)["verdict"].to_dict()
    {'right': 'consistent', 'warm': 'different', 'hot': 'different'}
    """
    import pandas as pd

    if not isinstance(fakes, Mapping) or not fakes:
        raise InputError('rank takes one or more ensembles by name, as in {"a": fake_a}')
    options |= {"hamiltonian": hamiltonian, "workers": workers, "progress": progress}
    real, measured = unpacked(real)
    if measured is None:
        options.setdefault("diameter_samples", 0)
        measuring = {name: options[name] for name in options.keys() & _MEASURING}
        measured = measure(real, temperature, **measuring)
    for name in ("plaquette", "thresholds", "diameter_samples", "hamiltonian"):
        if options.get(name) is None:
            options[name] = getattr(measured.settings, name)
    rows = []
    for name, fake in fakes.items():
        with about(str(name)):
            result = compare(measured, fake, temperature, **options)
        row: dict[str, Any] = {"distance": result.distance.value, "error": result.distance.error}
        row |= {"verdict": result.verdict, "p_value": result.p_value}
        fault = result.diagnoses[0].fault if result.diagnoses else ""
        rows.append(row | {"diagnosis": fault, "n": result.fake.n})
    table = pd.DataFrame(rows, pd.Index(list(fakes), name="name", tupleize_cols=False))
    table = table.sort_values("distance", kind="stable")
    # Copies are nearer than any generator can be.
    table = table.sort_values("diagnosis", key=lambda faults: faults == "copies", kind="stable")
    table.attrs["hamiltonian"] = str(options["hamiltonian"])
    return table
