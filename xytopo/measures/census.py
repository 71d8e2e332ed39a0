"""An ensemble that is too large to keep, measured in one pass.

What remains of it is a subsample, a few numbers for every sample, and the means of all measures
over a fixed number of batches.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from xytopo.core.cluster import Cluster
from xytopo.core.errors import InputError
from xytopo.core.frozen import Frozen, lock
from xytopo.core.parallel import Workers, chunks, run
from xytopo.core.progress import progress_bar
from xytopo.core.spins import Spins
from xytopo.core.tables import Table, stacked
from xytopo.io.arrays import as_spins, concatenate
from xytopo.measures.catalogue import MEASURES, measure_chunk
from xytopo.measures.chunk import Setup
from xytopo.measures.maps import sample_maps
from xytopo.measures.measure import Stage
from xytopo.physics.conditions import split_conditions

#: `Spins`, or `SpinsInParts`.
Whole = Any

#: An ensemble is kept whole up to twice this, with its measures. Beyond, this much of it is.
SUBSAMPLE_BYTES = 200e6
#: The batches of a condition: the most, and the fewest that are worth a test.
MOST_BATCHES, FEWEST_BATCHES = 256, 32
_BATCH_BYTES = 150e6
#: Sites that are read from a file at a time.
_READ_SITES = 2**19


@dataclass(frozen=True, eq=False)
class Census:
    """What is known of all ``n`` samples.

    Attributes
    ----------
    chosen : (k,)
        The indices of the subsample, ascending.
    condition : (n,)
        The number of each sample's condition.
    starts : (conditions + 1,)
        Where each condition's batches begin. It has a power of two of them, or none.
    samples : mapping of str to (n, ...) arrays
        The single numbers, the winding, the anisotropy, the fingerprint, any chain and weight.
    batches : mapping of str to (batches, ...) arrays
        Means over consecutive samples of a condition: of the measures, and of `sample_maps`.
    """

    chosen: np.ndarray
    condition: np.ndarray
    starts: np.ndarray
    samples: Mapping[str, np.ndarray]
    batches: Mapping[str, np.ndarray]

    def __post_init__(self) -> None:
        lock(self.chosen, self.condition, self.starts)
        vars(self).update(samples=Frozen(self.samples), batches=Frozen(self.batches))

    def __len__(self) -> int:
        return len(self.condition)

    def number(self, members: np.ndarray) -> int | None:
        """The condition that these samples of the subsample, and no others, belong to."""
        numbers = self.condition[self.chosen]
        same = np.array_equal(np.flatnonzero(numbers == numbers[members[0]]), members)
        return int(numbers[members[0]]) if same else None

    def rows(self, number: int) -> tuple[np.ndarray, Table]:
        """The indices and the values of all samples of a condition."""
        members = np.flatnonzero(self.condition == number)
        index = slice(None) if len(members) == len(self) else members
        return members, {name: values[index] for name, values in self.samples.items()}

    def means(self, number: int, count: int) -> Table:
        """The means of a condition over so many batches, which is a power of two."""
        own = slice(*self.starts[number : number + 2])
        merged = {k: v[own].reshape(count, -1, *v.shape[1:]) for k, v in self.batches.items()}
        return {name: v[:, 0] if v.shape[1] == 1 else v.mean(axis=1) for name, v in merged.items()}


def is_large(whole: Whole, setup: Setup) -> bool:
    """Whether it takes a census."""
    return len(whole) > 2 * _affordable(setup)


def take_census(
    whole: Whole, setup: Setup, workers: Workers, progress: bool
) -> tuple[Spins, Census]:
    """The subsample, and what is known of all samples."""
    n, sites = len(whole), setup.grid.sites.size
    conditions = [group.members[0] for group in split_conditions(whole)]
    condition, batch, starts = _batches(conditions, 4 * (_floats_in_maps(setup) + _floats(setup)))
    # A fixed stride could fall in step with a cycle in the data.
    count = _affordable(setup)
    places = (np.arange(count) + np.random.default_rng(0).random(count)) * n / count
    firsts = [members[0] for members in conditions] if len(conditions) <= count else []
    chosen = np.unique([*np.concatenate(conditions)[places.astype(int)], *firsts])
    is_chosen = np.isin(np.arange(n), chosen)

    parts, read = chunks(n, sites, _READ_SITES), _reader(whole, workers)
    tasks = ((read(whole[part]), batch[part], is_chosen[part]) for part in parts)
    subsample, totals = [], Table()

    def gathered() -> Iterator[Table]:
        with progress_bar(n, "all samples", progress) as bar:
            for spins, rows, numbers, sums in run(partial(_count, setup), tasks, workers):
                subsample.extend(spins)
                for name, each in sums.items():
                    if name not in totals:
                        totals[name] = np.zeros((starts[-1], *each.shape[1:]), each.dtype)
                    totals[name][numbers] += each
                bar.update(len(rows["energy"]))
                yield rows

    samples = stacked(gathered(), n)
    samples |= {
        name: whole.labels[name].copy() for name in ("chain", "log_weights") if name in whole.labels
    }
    sizes = np.bincount(batch[batch >= 0])
    for total in totals.values():
        total.T[:] /= sizes
    labels = {"chain": None if whole.chain is None else whole.chain[chosen]}
    notes = {name: getattr(whole, name) for name in ("provenance", "source", "reading")}
    spins = concatenate(subsample).replace(**labels, **notes)
    return spins, Census(chosen, condition, starts, samples, totals)


def _floats(setup: Setup) -> int:
    """About how many numbers the measures of one sample are."""
    return 10 * len(setup.thresholds) + 2 * len(setup.shells.distances) + 300


def _floats_in_maps(setup: Setup) -> int:
    return (12 if setup.space.shape else 7) * setup.grid.sites.size


def _affordable(setup: Setup) -> int:
    """Samples in the subsample: the spins, their loops, and the other measures."""
    per_site = 8 * (3 if setup.space.shape else 1) + 5
    return max(
        FEWEST_BATCHES,
        int(SUBSAMPLE_BYTES / (per_site * setup.grid.sites.size + 4 * _floats(setup))),
    )


def _batches(
    conditions: list[np.ndarray], batch_bytes: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each sample's condition and its batch or −1, and where each condition's batches begin."""
    n, most = sum(map(len, conditions)), _BATCH_BYTES / batch_bytes / len(conditions)
    condition, batch, starts = np.empty(n, np.int32), np.full(n, -1, np.int32), [0]
    for number, members in enumerate(conditions):
        count = 2 ** int(np.log2(max(1, min(most, MOST_BATCHES, len(members)))))
        count *= count >= FEWEST_BATCHES
        condition[members] = number
        if count:
            batch[members] = starts[-1] + np.arange(len(members)) * count // len(members)
        starts.append(starts[-1] + count)
    return condition, batch, np.array(starts)


def _reader(whole: Whole, workers: Workers) -> Any:
    """What to do to a part before it is sent: nothing, unless the workers cannot see its file."""
    if isinstance(workers, Cluster) and not isinstance(whole, Spins):
        tries = [whole[0]] * 2 * max(1, sum(workers.nthreads().values()))
        if not all(run(_can_read, tries, workers)):
            return as_spins
    return lambda part: part


def _can_read(part: Whole) -> bool:
    try:
        as_spins(part)
    except InputError:
        return False
    return True


def _count(
    setup: Setup, task: tuple[Whole, np.ndarray, np.ndarray]
) -> tuple[list[Spins], Table, np.ndarray, Table]:
    """Of one part: its chosen spins, its samples' values, its batches, and their sums."""
    spins, batch, is_chosen = as_spins(task[0]), task[1], task[2]
    numbers = np.unique(batch[batch >= 0])
    summed = {each.source for each in MEASURES if each.weight and each.axis.linear}
    rows, sums = [], Table()
    for part in chunks(len(spins), max(setup.grid.sites.size, len(setup.thresholds))):
        values = measure_chunk(Stage.THERMODYNAMICS, setup, spins[part])
        kept = {
            name: each for name, each in values.items() if each.ndim == 1 or name == "torus_winding"
        }
        kept["bond_anisotropy"] = values["bond_anisotropy"][:, :1]
        rows.append(kept | {"fingerprint": values["fingerprint"].astype(np.float16)})
        if not len(numbers):
            continue
        values |= measure_chunk(Stage.TOPOLOGY, setup, spins[part])
        values = {name: values[name] for name in values.keys() & summed}
        values |= {k: v.swapaxes(0, 1) for k, v in sample_maps(spins[part], True).items()}
        in_batch = (batch[part] == numbers[:, None]).astype(np.float32)
        for name, each in values.items():
            sums[name] = sums.get(name, 0) + np.tensordot(in_batch, each, 1)
    chosen = [spins[is_chosen]] if is_chosen.any() else []
    return chosen, stacked(rows, len(spins)), numbers, sums
