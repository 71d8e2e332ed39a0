"""Exact sweeps on a block of samples, which record whether each has forgotten where it began."""

from dataclasses import dataclass

import numpy as np

from xytopo_gan.generation.request import sectors_of, twist_in_sector_zero
from xytopo_gan.simulation.chains import Chains, Moves, to_radians
from xytopo_gan.simulation.monitor import Monitor
from xytopo_gan.simulation.sweeps import LANES
from xytopo_gan.simulation.tempering import THAWED, anneal

#: Records of a lone chain. Fewer cannot tell a slow bond from chance.
LONE_RECORDS = 24
#: Above this correlation between successive records, a bond counts as slow.
_SLOW = 0.8
#: Lone chains that are colder pass through these temperatures, to settle in no shallow valley.
_COOLING = np.geomspace(2.5 * THAWED, 1.1 * THAWED, 7)
#: Scouts make so many runs in a row, so that a condition with few samples is judged well too.
_SCOUT_RUNS = 8
#: The share of a variance that may outlast half of a run, beyond the noise.
_TOLERATED_MEMORY = 0.03

#: The two ends of a plaquette's four bonds, as steps (dy, dx) from its first corner.
_ENDS = np.array([[(0, 0), (0, 0), (0, 1), (1, 0)], [(1, 0), (0, 1), (1, 1), (1, 1)]])


@dataclass(frozen=True)
class Block:
    """Up to `LANES` chains that make the same number of sweeps.

    Attributes
    ----------
    angles, defects : (m, H, W)
    temperature : (m,)
    scouts : bool
        Whether these are copies of one state, to be scattered over its valleys first.
    """

    angles: np.ndarray
    defects: np.ndarray
    temperature: np.ndarray
    sweeps: int
    stream: np.random.SeedSequence
    scouts: bool = False

    def start(self) -> Chains:
        """Chains that all make the moves which any of their defects call for."""
        cores = np.abs(self.defects).max(axis=0)
        twist = sectors_of(self.angles) + twist_in_sector_zero(self.defects)
        moves = Moves.suiting(cores.shape, cores, everywhere=bool(np.abs(twist).max() > 0.501))
        temperature, rng = np.resize(self.temperature, LANES), np.random.default_rng(self.stream)
        return Chains.starting_at(self.angles, temperature, moves, rng)

    def finish(self, chains: Chains) -> np.ndarray:
        return np.moveaxis(to_radians(chains.ticks), -1, 0)[: len(self.angles)]


def sweep_apart(block: Block) -> tuple[np.ndarray, np.ndarray]:
    """Sweep chains that each have their own condition.

    Returns their (m, H, W) angles, and (m,) bools: whether a bond around a defect moved slowly.
    """
    chains, (height, width) = block.start(), block.angles.shape[1:]
    lane, y, x = np.nonzero(block.defects)
    dy, dx = _ENDS[..., 0, None], _ENDS[..., 1, None]
    ends = ((y + dy) % height * width + (x + dx) % width) * LANES + lane
    wanted = chains.temperature
    for hotter in _COOLING[np.min(wanted) < _COOLING]:
        chains.temperature = np.maximum(wanted, hotter)
        chains.advance(3)
    chains.temperature = wanted
    records = chains.records(block.sweeps, 1)
    ticks = np.concatenate([each.reshape(len(each), -1).take(ends, axis=1) for each in records])
    bonds = to_radians(ticks[:, 1] - ticks[:, 0])
    # Von Neumann's ratio: half the mean square step is the variance times 1 − correlation.
    slow = (np.diff(bonds, axis=0) ** 2).mean(0) / 2 <= (1 - _SLOW) * bonds.var(0)
    return block.finish(chains), np.isin(np.arange(len(block.angles)), lane[slow.any(0)])


def sweep_together(block: Block) -> tuple[np.ndarray, np.ndarray]:
    """Sweep chains of one condition.

    Returns their (m, H, W) angles, and (6, k, runs) records of the simulator's slow quantities.
    """
    pattern, temperature = block.defects[0], float(block.temperature[0])
    chains = block.start()
    if block.scouts and temperature < THAWED:
        anneal(chains, temperature)
    runs, count = (_SCOUT_RUNS, LANES) if block.scouts else (1, len(block.angles))
    monitor, records = Monitor(pattern), chains.records(6 * runs, block.sweeps // 6)
    series = np.hstack([monitor.series(ticks) for ticks in records])[:count]
    return block.finish(chains), series.reshape(count * runs, 6, -1).transpose(1, 2, 0)


def have_forgotten(scouts: np.ndarray, samples: np.ndarray) -> bool:
    """Whether a chain's late records are uncorrelated with its early ones, in both groups.

    Deviations are from the mean of all chains. So this fails if chains drift, if some stay in a
    valley of their own, or if the samples are not where the scouts are.
    """
    both = np.concatenate([scouts, samples], axis=2)
    mean, variance = both[3:].mean((0, 2))[:, None], both[3:].var((0, 2))
    scatter = (both[:2].mean(0) - both[4:].mean(0)).var(1) / 2
    for records in (scouts, samples):
        memory = ((records[:2].mean(0) - mean) * (records[4:].mean(0) - mean)).mean(1)
        count = records.shape[2]
        noise = scatter * (4 / count**0.5 + 10 / count)  # a product of two has long tails
        if (memory > _TOLERATED_MEMORY * variance + noise).any():
            return False
    return True
