"""Mean maps of the bonds, which show where on the lattice two ensembles differ.

A map for every sample would be several times the size of the spins. So equal batches of samples
are averaged, which stay exchangeable between the two sides.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from xytopo.core.lattice import Lattice
from xytopo.core.parallel import Workers, chunks, run
from xytopo.core.spins import Spins
from xytopo.core.tables import Table
from xytopo.measures.axes import Axis, Regions
from xytopo.measures.chunk import Setup
from xytopo.measures.filters import Filter, Modes, Place
from xytopo.physics.bonds import at_sites, bond_maps, single_precision
from xytopo.physics.spectra import power

#: Batches of both sides together: fewer on a large lattice, down to where z would suffer.
_MOST_BATCHES, _FEWEST_BATCHES, _MAP_ENTRIES = 512, 128, 2**20
#: Entries that are filtered at a time.
_BLOCK_ENTRIES = 2**18


class Channel(NamedTuple):
    """What a map shows. ``quantity`` is "cosine", "sine", "spin" or "power"."""

    quantity: str
    title: str


def channels(setup: Setup) -> list[Channel]:
    """Those of `finished_maps`, in order."""
    axes = "xyz" if setup.space.shape else "xy"
    parts = [f" ({axis} component)" for axis in axes] if setup.space.shape else [""]
    bonds = ["the bonds along y", "the bonds along x"]
    return [
        *(Channel("cosine", f"cosine of {each}") for each in (*bonds, "a site's bonds")),
        *(Channel("sine", f"sine of {each}{part}") for each in bonds for part in parts),
        *(Channel("sine", f"torque on the spins{part}") for part in parts),
        *(Channel("spin", f"{axis} component of the spins") for axis in axes),
    ]


SPECTRA = [Channel("power", f"structure factor of the {each}") for each in ("spins", "torques")]


def batch_size(sizes: Sequence[int], sites: int) -> int:
    """Samples in a batch, which leaves a few batches on the smaller side too."""
    batches = int(np.clip(_MAP_ENTRIES // sites, _FEWEST_BATCHES, _MOST_BATCHES))
    return max(1, min(-(-sum(sizes) // batches), min(sizes) // 8))


def batch_maps(
    spins: Spins, samples: np.ndarray, batch: int, with_spins: bool, workers: Workers
) -> Table:
    """The `finished_maps` of whole batches of these samples."""
    count = len(samples) // batch
    batches = np.arange(count * batch) // batch
    parts = chunks(len(batches), spins.lattice[0] * spins.lattice[1])
    tasks = ((spins[samples[part]], batches[part]) for part in parts)
    results = run(partial(_batch_sums, with_spins), tasks, workers if len(parts) > 1 else 1)
    totals: Table = {}
    for part, sums in zip(parts, results, strict=True):
        for name, each in sums.items():
            if name not in totals:
                totals[name] = np.zeros((len(each), count, *each.shape[2:]), np.float32)
            totals[name][:, batches[part.start] : batches[part.stop - 1] + 1] += each / batch
    return finished_maps(totals, spins.grid)


def sample_maps(spins: Spins, with_spins: bool) -> Table:
    """(channels, n, ...) maps of each sample. The spins have no channel unless ``with_spins``."""
    field = single_precision(spins)
    cos, sin = bond_maps(field, spins.grid)
    spectra = np.stack([power(each, spins.lattice) for each in (field, at_sites(sin, -1))])
    spectra[..., 0, 0] = 0  # the magnetization, which has measures of its own
    maps = {"cos": cos, "sin": sin.reshape(-1, *cos.shape[1:]), "spectra": spectra / spins.n_sites}
    return maps | {"field": field if with_spins else field[:0]}


def finished_maps(means: Table, grid: Lattice) -> Table:
    """From means of `sample_maps`, what the measures test, with the batches last.

    Returns
    -------
    "bond_maps" : (channels, H, W, batches) float32
        Each less its mean over the lattice, which other measures test.
    "power_maps" : (2, H, W // 2 + 1, batches) float32
    """
    cos, sin = means["cos"], means["sin"]
    bonds = as_channels(cos, sin.reshape(2, -1, *sin.shape[1:]), grid)
    maps = np.concatenate([*bonds, _centred(means["field"], grid.sites)])
    return {
        "bond_maps": np.moveaxis(maps, 1, -1),
        "power_maps": np.moveaxis(means["spectra"], 1, -1),
    }


def as_channels(cos: np.ndarray, sin: np.ndarray, grid: Lattice) -> list[np.ndarray]:
    """The bonds' `channels`, centred, from (2, b, H, W) cosines and (2, c, b, H, W) sines."""
    cos, sin = _centred(cos, grid.bonds[:, None]), _centred(sin, grid.bonds[:, None, None])
    return [cos, at_sites(cos, 1)[None] / 4, *sin, at_sites(sin, -1) / 4]


@dataclass(frozen=True)
class Maps(Axis):
    """A ``filter`` on each channel of a map. The columns of one channel follow each other."""

    kind: str = "map"
    sentence: str = "At {at}, generated minus real is {difference:+.2g} ± {error:.1g}."
    filter: type[Filter] = Modes

    def blocks(self, sides: Sequence[np.ndarray], setup: Setup) -> Iterator[np.ndarray]:
        """(columns, batches of all sides), for a few channels at a time."""
        count, height, width, _ = sides[0].shape
        batches = sum(side.shape[3] for side in sides)
        for part in chunks(count, height * width * batches, _BLOCK_ENTRIES):
            maps = np.concatenate([np.moveaxis(side[part], 0, 2) for side in sides], axis=3)
            columns = setup.filter(self.filter)(maps.reshape(height, width, -1))
            yield columns.reshape(-1, maps.shape[2], batches).swapaxes(0, 1).reshape(-1, batches)

    def places_on(self, setup: Setup, maps: np.ndarray | None = None) -> np.ndarray:
        """The filter's value at each of its places, for one map or for zeros."""
        if maps is None:
            height, width = setup.grid.shape
            maps = np.zeros((height, width // 2 + 1 if self.filter is Modes else width), np.float32)
        return setup.filter(self.filter)(maps[..., None])[:, 0]

    def locate(self, column: int, setup: Setup) -> tuple[int, int, Channel, Place]:
        """The numbers of a column's channel and place, and these two."""
        channel, place = divmod(column, len(self.places_on(setup)))
        named = SPECTRA if self.filter is Modes else channels(setup)
        return channel, place, named[channel], setup.filter(self.filter).place(place)

    def places(self, chosen: np.ndarray, setup: Setup) -> tuple[Regions, str]:
        *_, channel, place = self.locate(int(np.argmax(chosen)), setup)
        return (), f"{place} (the {channel.title})"


def _batch_sums(with_spins: bool, task: tuple[Spins, np.ndarray]) -> Table:
    """(channels, batches, ...) sums over the samples of each batch in a chunk."""
    starts = np.flatnonzero(np.diff(task[1], prepend=-1))
    return {name: _sums(each, starts) for name, each in sample_maps(task[0], with_spins).items()}


def _sums(maps: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """As `np.add.reduceat` along the samples, which is slow on any axis but the last."""
    lengths = np.diff(starts, append=maps.shape[1])
    sums = maps[:, starts]
    for offset in range(1, lengths.max()):
        longer = slice(*np.flatnonzero(lengths > offset)[[0, -1]] + [0, 1])
        sums[:, longer] += maps[:, starts[longer] + offset]
    return sums


def _centred(maps: np.ndarray, present: np.ndarray) -> np.ndarray:
    count = np.maximum(present.sum(axis=(-2, -1), keepdims=True, dtype=np.float32), 1)
    return (maps - maps.sum(axis=(-2, -1), keepdims=True) / count) * present
