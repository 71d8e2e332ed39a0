"""No mean without its error."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Estimate:
    """A value and its standard error, which is NaN for a single sample."""

    value: float
    error: float
