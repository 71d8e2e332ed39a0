"""What is wrong with an ensemble, where, and the usual cause."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from xytopo.core.lattice import Lattice
from xytopo.core.spins import Spins
from xytopo.measures.filters import Place
from xytopo.statistics.outliers import runs
from xytopo.validation.direction import Preference
from xytopo.validation.summaries import Check

Fault = Literal[
    "seam",
    "local",
    "periodic_pattern",
    "anisotropy",
    "current",
    "direction",
    "outliers",
    "copies",
    "repeats",
    "sectors",
    "temperature",
    "long_waves",
    "core",
    "condition",
    "coupling",
    "short_waves",
]

CAUSES = {
    "seam": "Is the padding circular?",
    "local": "Does the network know positions, as through padding, a dense layer or a bias map?",
    "periodic_pattern": "Transposed convolutions, strides and checkerboard masks leave this.",
    "long_waves": "Does the network see far enough, or was the chain too short?",
    "core": "Is the network too coarse, or too smooth, at the defects?",
}

#: Any fault leaves traces in the statistics of others. One under this share of the clearest may be
#: such a trace, and is not named.
_TRACE = 0.6
_NAMED_RUNS = 5


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """One fault.

    Attributes
    ----------
    fault : str
        "seam", "local", "periodic_pattern", "anisotropy", "current", "direction", "outliers",
        "copies", "repeats", "sectors", "temperature", "long_waves", "core" or "condition".
        An audit may also name a "coupling", or "short_waves".
    text : str
        What is wrong, where, and its usual cause.
    place : Place or None
        Its ``text``, and its ``sites`` as (H, W) bools.
    samples : tuple of int
        The indices of the samples at fault, on the ``side`` that is named.
    side : "generated" or "real", or "" in an audit
    map : (H, W) or None
        Generated minus real, or an audit's excess, in the mean of what ``map_title`` says.
    example : Spins or None
        One of the samples at fault.
    """

    fault: Fault
    text: str
    place: Place | None = None
    samples: tuple[int, ...] = field(default=(), repr=False)
    side: str = "generated"
    map: np.ndarray | None = field(default=None, repr=False)
    map_title: str = field(default="", repr=False)
    example: Spins | None = field(default=None, repr=False)

    @property
    def title(self) -> str:
        """The fault, as a heading."""
        return self.fault.replace("_", " ").capitalize()

    def record(self) -> dict[str, Any]:
        """For JSON. A place is its text, and its sites as pairs of y and x."""
        place = self.place and {"text": self.place.text, "sites": np.argwhere(self.place.sites)}
        named = "fault", "text", "samples", "side"
        return {name: getattr(self, name) for name in named} | {"place": place}


#: A diagnosis, and how many standard errors its best statistic shows.
Clue = tuple[float, Diagnosis]


def clearest(clues: Iterable[Clue]) -> list[Diagnosis]:
    """The best diagnosis of each kind, in order, without those that may be traces of the first.

    The statistic that matches a fault best shows it most clearly, so the order tells them apart.
    A seam and a core are local faults too.
    """
    ranked = sorted(clues, key=lambda clue: -clue[0])
    found: dict[str, Diagnosis] = {}
    for strength, diagnosis in ranked:
        if strength >= _TRACE * ranked[0][0]:
            kind = "local" if diagnosis.fault in ("seam", "core") else diagnosis.fault
            found.setdefault(kind, diagnosis)
    if ranked and ranked[0][1].fault == "core":  # a few sites have every period
        found.pop("periodic_pattern", None)
    return list(found.values())


def unexplained(diagnoses: Sequence[Diagnosis], by: Sequence[Diagnosis]) -> list[Diagnosis]:
    """Those that outliers, which shift means, and repeats, which shrink errors, do not explain."""
    faults = {each.fault for each in by}
    if "repeats" in faults:
        return []
    shifted = ("temperature", "condition", "long_waves", "core", "sectors", "direction")
    return [each for each in diagnoses if "outliers" not in faults or each.fault not in shifted]


def of_samples(check: Check, example: Spins | None) -> Diagnosis:
    """From a failed check of copies, outliers or repeats, and a sample at fault."""
    fault: Any = check.name
    text = {
        "copies": "They are no independent evidence. Has the generator memorised its data?",
        "outliers": f"Look {_listed(check.samples)}. Did a batch fail, or is a part of the "
        "file unwritten?",
        "repeats": "Has the generator collapsed, or is its noise reused? Resampling by weights "
        "does this too (give the samples once, with log_weights), and so does a shuffled chain "
        "(give it in order).",
    }[fault]
    example = example if fault == "outliers" else None
    return Diagnosis(
        fault, f"{check.text} {text}", None, check.samples, check.side, example=example
    )


def of_direction(real: Preference, fake: Preference, direction: str | None) -> Iterator[Clue]:
    """A preference of the real side that the other lacks, or one that no convention explains."""
    if direction != "ignore" and (z := real.disagreement(fake)):
        text = (
            f"The real samples prefer {'a direction' if real.order == 1 else 'an axis'} that the "
            "generated ones do not share. Is a field missing, or are the components in another "
            "order or sign?"
        )
        if direction is None:
            text += (
                ' If the global direction matters, pass direction="test" (--direction test), and '
                'if it does not, direction="ignore".'
            )
        yield z, Diagnosis("direction", text)
    elif fake.exists and not real.exists and (direction == "test" or not fake.is_convention):
        directions = "one direction" if fake.order == 1 else f"{fake.order} directions"
        cause = "a bias in the output" if fake.order == 1 else "a tanh or a clip on each component"
        text = f"The generated spins prefer {directions}, and the real ones none. Is there {cause}?"
        yield float(fake.z.max()), Diagnosis("direction", text)


def around_defects(pattern: np.ndarray, grid: Lattice, margin: int) -> Place:
    """The corners of a pattern's defects, and the sites within ``margin`` of them."""
    sites, defects = np.zeros(grid.shape, bool), np.argwhere(pattern)
    steps = np.arange(-margin, margin + 2)
    for y, x in defects:
        sites[np.ix_((y + steps) % grid.shape[0], (x + steps) % grid.shape[1])] = True
    centres = " and ".join(f"(y = {y + 0.5}, x = {x + 0.5})" for y, x in defects[:2])
    return Place(f"the defects at {centres}{' and others' * (len(defects) > 2)}", sites)


def _listed(samples: Sequence[int]) -> str:
    """Such as "samples 3, 17 and 20–39"."""
    flags = np.zeros(samples[-1] + 1, bool)
    flags[list(samples)] = True
    spans = [
        f"{start}" if stop == start + 1 else f"{start}–{stop - 1}" for start, stop in runs(flags)
    ]
    if len(spans) > _NAMED_RUNS:
        spans[_NAMED_RUNS:] = ["more"]
    listed = f"{', '.join(spans[:-1])} and {spans[-1]}" if len(spans) > 1 else spans[0]
    return f"at index {listed}" if len(samples) == 1 else f"at the indices {listed}"
