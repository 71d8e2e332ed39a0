"""What the report tells of single configurations."""

from dataclasses import dataclass

import numpy as np

from xytopo.core.spins import Spins
from xytopo.physics.defects import winding_numbers
from xytopo.physics.measures import sample_measures
from xytopo.plot.bars import longest_bars
from xytopo.plot.field import MOST_DEFECTS
from xytopo.report.wording import counted, number
from xytopo.topology.filtration import PlaquetteRule, filtration
from xytopo.topology.persistence import persistence

#: How many loops are drawn on a frame.
LOOPS = 5
#: On a longer side, single edges are too small to see.
_LARGEST_COMPLEX = 64
_MOST_DEFECTS_IF_SMALL = 150


@dataclass(frozen=True)
class Loop:
    """A finite bar of H1, and the centre of the plaquette that fills it."""

    birth: float
    death: float
    y: float
    x: float


class Frame:
    """One configuration with its diagram, its longest-lived loops, and thresholds worth showing."""

    def __init__(self, spins: Spins, plaquette: PlaquetteRule) -> None:
        cells = filtration(spins, plaquette, workers=1)
        self.spins, self.plaquette = spins, plaquette
        self.diagram = persistence(cells, workers=1)[0]
        rows = longest_bars(self.diagram[1], LOOPS)
        table = np.hstack([self.diagram[1][rows], self.diagram.destructors(1)[rows]])
        self.loops = [Loop(*row) for row in table.tolist()]
        self.thresholds: list[float] = []
        if max(spins.lattice) <= _LARGEST_COMPLEX:
            edges = cells.edge_values[np.isfinite(cells.edge_values)]
            if len(edges):
                quantiles = np.quantile(edges, [0.3, 0.6, 0.9], method="lower")
                self.thresholds = np.unique(quantiles).tolist()


def turned(frame: Spins) -> Spins:
    """Turned to a fixed mean direction, so that two samples do not differ by a rotation alone."""
    measures = sample_measures(frame)
    if not frame.planar or measures["magnetization"][0] < 1e-6:
        return frame
    turn = (np.pi - measures["global_angle"][0]) * frame.max_distance / np.pi
    return frame.replace(values=frame.values + turn)


def is_marked(frame: Spins, small: bool) -> bool:
    """Whether the defects are few enough to be marked, in a small picture or in a large one."""
    count = np.count_nonzero(winding_numbers(frame, workers=1))
    return bool(count <= (_MOST_DEFECTS_IF_SMALL if small else MOST_DEFECTS))


def charges_in_words(frame: Spins, small: bool = False) -> str:
    """Such as "2 defects: 1 of +1, 1 of −1"."""
    charges = winding_numbers(frame, workers=1)
    if not frame.planar:
        return f"skyrmion number {number(charges.sum(), '.2f')}"
    values, counts = np.unique(charges[charges != 0], return_counts=True)
    if not len(values):
        return "no defects"
    names = [number(value, "+g").replace("0.5", "½") for value in values.tolist()]
    kinds = [f"{count:,} of {name}" for count, name in zip(counts, names, strict=True)]
    unmarked = "" if is_marked(frame, small) else " (too many to mark)"
    return f"{counted(int(counts.sum()), 'defect')}: {', '.join(kinds[::-1])}{unmarked}"
