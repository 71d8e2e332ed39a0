"""What a measure is."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from xytopo.core.spaces import NEMATIC, POLAR, VECTOR, SpinSpace
from xytopo.measures.axes import SCALAR, Axis
from xytopo.measures.chunk import Chunk

PLANAR = (POLAR, NEMATIC)


class Stage(StrEnum):
    """A pass over the samples. The costly ones may leave some out: see `budget`."""

    FEATURES = "features"
    THERMODYNAMICS = "thermodynamics"
    TOPOLOGY = "topology"
    DIAMETERS = "diameters"


@dataclass(frozen=True)
class Measure:
    """One thing that is measured of each sample, or tested, or both.

    Attributes
    ----------
    name, title, unit, meaning : str
        For tables and JSON; and the other three for a reader.
    compute : function of a Chunk, optional
        Gives (n, ...) values, or None if they have no meaning there.
    of : str
        In place of ``compute``: the measure whose values this one tests in another way.
    axis : Axis
    weight : float
        Its share of alpha. With 0 it is measured, and not tested.
    spaces : tuple of SpinSpace
        The kinds of spin that it applies to.
    stage : Stage
    slow : bool
        Whether a Markov chain may be slow to change it, so that it has a say in the thinning.
    fault : str
        What a difference in it is a sign of: see `Diagnosis`.
    unless : str
        A measure that is tested in its place, where both sides have that.
    """

    name: str
    title: str = ""
    compute: Callable[[Chunk], np.ndarray | None] | None = None
    of: str = ""
    axis: Axis = SCALAR
    weight: float = 1
    unit: str = ""
    meaning: str = ""
    spaces: tuple[SpinSpace, ...] = (POLAR, NEMATIC, VECTOR)
    stage: Stage = Stage.THERMODYNAMICS
    slow: bool = False
    fault: str = ""
    unless: str = ""

    @property
    def source(self) -> str:
        """The name of the values that it tests."""
        return self.of or self.name
