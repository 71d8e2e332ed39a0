"""Checks of the arguments of `compare` and `analyze`, before any work is done."""

from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from xytopo.comparison.catalogue import BUILT_IN, Table
from xytopo.core.errors import InputError
from xytopo.core.numbers import as_numbers
from xytopo.core.spins import Spins

#: The user's own measures: for each name, a function from `Spins` to (n,) or (n, k) values.
Features = Mapping[str, Callable[[Spins], ArrayLike]]

#: The permutations, and so the time, grow as 1/alpha.
SMALLEST_ALPHA = 1e-4
MAX_FEATURE_COLUMNS = 4096
#: The error of a variance needs fourth powers, which must fit a float.
_EXTREME = 1e50


def check_test(alpha: Any, tolerance: Any, seed: Any) -> None:
    """Refuse settings with which no test can run."""
    if not isinstance(alpha, Real) or not SMALLEST_ALPHA <= float(alpha) < 1:
        raise InputError(f"alpha must be from {SMALLEST_ALPHA:g} to under 1, not {alpha!r}")
    if not isinstance(tolerance, Real) or not 0 <= float(tolerance) < np.inf:
        raise InputError(f"tolerance must be 0 or more standard deviations, not {tolerance!r}")
    check_count("seed", seed)


def check_count(name: str, value: Any) -> None:
    """Refuse anything but None and whole numbers from 0."""
    if value is not None and (not isinstance(value, Integral) or value < 0):
        raise InputError(f"{name} must be a whole number from 0, not {value!r}")


def checked_features(features: Any) -> Features:
    """The ``features`` argument as a mapping."""
    if features is None:
        return {}
    if not isinstance(features, Mapping) or not all(
        isinstance(name, str) and name and callable(function) for name, function in features.items()
    ):
        raise InputError("features must map names to functions of Spins, like {'name': function}")
    for name in features:
        if name in BUILT_IN or f"{name}_variance" in features:
            raise InputError(f"the name of feature {name!r} is taken: choose another")
    return features


def evaluate(features: Features, ensembles: tuple[Spins, ...]) -> list[Table]:
    """The values of the features for each ensemble, (n,) or (n, k)."""
    tables: list[Table] = [{} for _ in ensembles]
    for name, function in features.items():
        for spins, table in zip(ensembles, tables, strict=True):
            table[name] = _checked_values(name, function(spins), len(spins))
        if len({table[name].shape[1:] for table in tables}) > 1:
            raise InputError(f"feature {name!r} must give as many values for a sample on each side")
    return tables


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
