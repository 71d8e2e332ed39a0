"""Draw samples by a plan, in blocks of chains that run anywhere and give the same result."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from xytopo.core.parallel import Workers, chunks, run
from xytopo.core.progress import progress_bar
from xytopo_gan.simulation.chains import to_radians
from xytopo_gan.simulation.mixing import Monitor, Plan, look_independent
from xytopo_gan.simulation.sweeps import LANES

#: Sites × sweeps for one chain of a block: a tenth of a second, or at least 16 samples.
_BLOCK_WORK = 2**18

#: The lengths of a block's chains, and its random stream.
Block = tuple[np.ndarray, np.random.SeedSequence]


@dataclass(frozen=True)
class Drawing:
    """What a worker needs. There is a plan for each sector that samples are drawn from."""

    plans: list[Plan]
    defects: np.ndarray
    rotate: bool
    checked: bool  #: whether the samples must prove independent

    def chain_lengths(self, n: int, chains: int | None) -> np.ndarray:
        """Share ``n`` samples evenly among the chains; by default, whole blocks of them."""
        thinning = max(plan.thinning for plan in self.plans)
        length = max(16, _BLOCK_WORK // (self.defects.size * thinning))
        count = min(n, chains or LANES * -(-n // (LANES * length)))
        return n // count + (np.arange(count) < n % count)

    def draw(
        self, lengths: np.ndarray, stream: np.random.SeedSequence, workers: Workers, progress: bool
    ) -> np.ndarray | None:
        """(n, H, W) radians, one chain after another; None if they fail the check."""
        parts = chunks(len(lengths), 1, chunk_sites=LANES)
        blocks = list(zip([lengths[part] for part in parts], stream.spawn(len(parts)), strict=True))
        values, done, records = np.empty((lengths.sum(), *self.defects.shape)), 0, []
        with progress_bar(len(values), "Simulating", progress) as bar:
            for angles, block_records in run(partial(_draw_block, self), blocks, workers):
                values[done : done + len(angles)] = angles
                done += len(angles)
                records.append(block_records)
                bar.update(len(angles))
        if self.checked and not all(map(look_independent, map(list, zip(*records, strict=True)))):
            return None
        return values


def _draw_block(drawing: Drawing, block: Block) -> tuple[np.ndarray, list[np.ndarray]]:
    """float32 samples, and (time, k, chains) records of each sector's slow quantities."""
    lengths, rng = block[0], np.random.default_rng(block[1])
    count, longest = len(lengths), lengths.max()
    sector = rng.integers(len(drawing.plans), size=(count, longest))
    ticks = np.empty((count, longest, *drawing.defects.shape), np.int32)
    monitor, records = Monitor(drawing.defects), []
    for index, plan in enumerate(drawing.plans):
        chains, series = plan.chains.fork(rng, count), []
        chains.advance(plan.burn_in)
        for time in range(longest):
            chains.advance(plan.thinning)
            chosen = np.flatnonzero(sector[:, time] == index)
            ticks[chosen, time] = np.moveaxis(chains.ticks, -1, 0)[chosen]
            if drawing.checked:
                series.append(monitor(chains.ticks))
        records.append(np.array(series))
    if drawing.rotate:
        ticks += rng.integers(-(2**31), 2**31, (count, longest, 1, 1), np.int32)
    return to_radians(ticks[np.arange(longest) < lengths[:, None]]), records
