"""The user's own measures."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from xytopo.core.errors import InputError
from xytopo.core.numbers import as_numbers
from xytopo.core.spins import Spins
from xytopo.core.tables import Table
from xytopo.measures.catalogue import catalogue

#: The user's own measures: for each name, a function from `Spins` to (n,) or (n, k) values.
Features = Mapping[str, Callable[[Spins], ArrayLike]]

MAX_FEATURE_COLUMNS = 4096
#: The error of a variance needs fourth powers, which must fit a float.
_EXTREME = 1e50
#: A summary holds these beside the means of the features.
_OBSERVABLES = ("binder", "specific_heat", "susceptibility", "connected_susceptibility")


def checked_features(features: Any) -> Features:
    """The ``features`` argument as a mapping."""
    if features is None:
        return {}
    if not isinstance(features, Mapping) or not all(
        isinstance(name, str) and name and callable(function) for name, function in features.items()
    ):
        raise InputError("features must map names to functions of Spins, like {'name': function}")
    taken = {*catalogue(), *(each.source for each in catalogue().values()), *_OBSERVABLES}
    for name in features:
        if name in taken or f"{name}_variance" in features:
            raise InputError(f"the name of feature {name!r} is taken: choose another")
    return features


def evaluate(features: Features, spins: Spins) -> Table:
    """The values of the features, (n,) or (n, k)."""
    return {name: _checked_values(name, each(spins), len(spins)) for name, each in features.items()}


def _checked_values(name: str, result: Any, n: int) -> np.ndarray:
    values = as_numbers(result, f"feature {name!r}")
    if values.shape[:1] != (n,) or not 1 <= values.size / n <= MAX_FEATURE_COLUMNS:
        raise InputError(
            f"feature {name!r} must give 1 to {MAX_FEATURE_COLUMNS} values for each of the {n} "
            f"samples, not an array of shape {values.shape}"
        )
    if values.dtype.kind == "c" or not np.isfinite(values).all():
        raise InputError(f"feature {name!r} must give finite real numbers")
    values = values.astype(float).reshape(n if values.size == n else (n, -1))
    largest = np.abs(values).max(axis=0)
    if np.any((largest > _EXTREME) | ((largest > 0) & (largest < 1 / _EXTREME))):
        raise InputError(
            f"feature {name!r} must be of a size from {1 / _EXTREME:g} to {_EXTREME:g}: "
            "rescale it, or take its logarithm"
        )
    return values
