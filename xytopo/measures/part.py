"""The values of one stage."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from xytopo.core.frozen import Frozen, lock
from xytopo.core.tables import Table


@dataclass(frozen=True, eq=False)
class Part:
    """What one stage measured: a row of each of the ``values`` for each of the ``samples``.

    Those are all that were ``asked`` for, unless the stage ran out of budget. Both ascend.
    """

    asked: np.ndarray
    samples: np.ndarray
    values: Mapping[str, np.ndarray]

    def __post_init__(self) -> None:
        lock(self.asked, self.samples)
        object.__setattr__(self, "values", Frozen(self.values))

    def has(self, samples: np.ndarray) -> np.ndarray:
        """For each of these samples, whether it was measured."""
        rows = np.searchsorted(self.samples, samples)
        return np.append(self.samples, -1)[rows] == samples

    def rows(self, samples: np.ndarray, *names: str) -> Table:
        """The named values, or all, of those of these samples that were measured, in order."""
        rows = np.searchsorted(self.samples, samples[self.has(samples)])
        if not len(rows):
            return {}
        in_a_row = (np.diff(rows) == 1).all()  # a view, then, since curves take most of the memory
        index = slice(rows[0], rows[-1] + 1) if in_a_row else rows
        return {name: self.values[name][index] for name in names or self.values}
