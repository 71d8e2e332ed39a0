"""Draw samples by a plan, in blocks of chains that run anywhere and give the same result."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from xytopo.core.filling import fill
from xytopo.core.jit import kernel
from xytopo.core.parallel import Workers, chunks
from xytopo.core.progress import progress_bar
from xytopo_gan.simulation.lanes import TICK, WIDTH
from xytopo_gan.simulation.mixing import Plan, Trace, look_independent
from xytopo_gan.simulation.monitor import Monitor
from xytopo_gan.simulation.sweeps import LANES

#: Sites × sweeps for one chain of a block: a hundredth of a second, or at least 16 samples.
_BLOCK_WORK = 2**18
#: Sites whose lanes are read together, from the nearest cache.
_TILE = 256


class Block(NamedTuple):
    """Up to sixteen chains."""

    lengths: np.ndarray
    first: int  #: the pilot's chain that the first continues
    stream: np.random.SeedSequence


@dataclass(frozen=True)
class Drawing:
    """What a worker needs. There is a plan for each sector that samples are drawn from."""

    plans: list[Plan]
    defects: np.ndarray
    rotate: bool
    checked: bool  #: whether the samples must prove independent

    def chain_lengths(self, n: int, chains: int | None) -> np.ndarray:
        """Share ``n`` samples evenly among the chains; by default, a multiple of the pilot's."""
        thinning = max(plan.thinning for plan in self.plans)
        length = max(16, _BLOCK_WORK // (self.defects.size * thinning))
        count = min(n, chains or LANES * -(-n // (LANES * length)))
        return n // count + (np.arange(count) < n % count)

    def draw(
        self,
        values: Any,
        lengths: np.ndarray,
        stream: np.random.SeedSequence,
        workers: Workers,
        progress: bool,
    ) -> bool:
        """Fill (n, H, W) radians, one chain after another, and tell whether they pass the check."""
        parts, starts = chunks(len(lengths), 1, WIDTH), np.append(0, lengths.cumsum())
        seeded = zip(parts, stream.spawn(len(parts)), strict=True)
        blocks = [Block(lengths[part], part.start % LANES, seed) for part, seed in seeded]
        places, traces = [values[starts[part.start] : starts[part.stop]] for part in parts], []
        drawn = fill(partial(_draw_block, self), blocks, places, workers)
        with progress_bar(len(values), "Simulating", progress) as bar:
            for place, block_traces in zip(places, drawn, strict=True):
                traces.append(block_traces)
                bar.update(len(place))
        return all(look_independent(list(sector)) for sector in zip(*traces, strict=True))


def _draw_block(drawing: Drawing, block: Block, values: Any) -> list[Trace]:
    """Fill in a block's samples. If they are checked, return a trace for each sector."""
    lengths, rng = block.lengths, np.random.default_rng(block.stream)
    times = np.arange(lengths.max())[:, np.newaxis]
    rows = np.where(times < lengths, lengths.cumsum() - lengths + times, -1)
    sectors = rng.integers(len(drawing.plans), size=rows.shape)
    turns = rng.integers(-(2**31), 2**31, len(values), np.int32) * np.int32(drawing.rotate)
    monitor, traces = Monitor(drawing.defects), []
    for sector, plan in enumerate(drawing.plans):
        chains = plan.chains.fork(rng, slice(block.first, block.first + len(lengths)))
        chains.advance(plan.burn_in)
        wanted, series = np.where(sectors == sector, rows, -1), []
        for ticks in chains.records(len(rows), plan.thinning):
            _keep(ticks, wanted[: len(ticks)], turns, values)
            wanted = wanted[len(ticks) :]
            if drawing.checked:
                series.append(monitor.series(ticks)[: chains.used])
        if drawing.checked:
            traces.append(Trace.of(np.concatenate(series, axis=1), lags=2))
    return traces


def _keep(ticks: np.ndarray, rows: np.ndarray, turns: np.ndarray, values: Any) -> None:
    """Put (time, H, W, chains) ticks into the rows ``rows[time, chain]``, unless those are -1."""
    chain, time = np.nonzero(rows.T >= 0)
    flat, chosen = ticks.reshape(len(ticks), -1, ticks.shape[3]), rows[time, chain]
    picks = np.stack([time, chain, turns[chosen]], axis=1)
    if isinstance(values, np.ndarray):
        _turned(flat, picks, chosen, values.reshape(len(values), -1))
        return
    angles = np.empty((len(chosen), *ticks.shape[1:3]), np.float32)
    _turned(flat, picks, np.arange(len(chosen)), angles.reshape(len(chosen), flat.shape[1]))
    values[chosen] = angles


@kernel(_nrt=False)
def _turned(ticks: np.ndarray, picks: np.ndarray, rows: np.ndarray, angles: np.ndarray) -> None:
    """Fill a row of radians for each time, chain and turn among the ``picks``.

    They are rounded to float32, so that a file of that precision holds them whole.
    """
    for tile in range(0, angles.shape[1], _TILE):
        for i in range(len(picks)):
            time, chain, turn, row = picks[i, 0], picks[i, 1], picks[i, 2], rows[i]
            for k in range(min(_TILE, angles.shape[1] - tile)):
                site = np.uint64(tile + k)
                angle = np.int32(ticks[time, site, chain] + turn)
                angles[row, site] = np.float32(angle) * np.float32(TICK)
