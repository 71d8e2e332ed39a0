"""A block of Markov chains that advance together."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from xytopo.core.parallel import checkpoint, chunks, run
from xytopo.core.simd import aligned_zeros
from xytopo_gan.simulation.bonds import gradient
from xytopo_gan.simulation.groups import Groups, spin_groups, surroundings
from xytopo_gan.simulation.lanes import TICK, WIDTH
from xytopo_gan.simulation.metropolis import metropolis_sweeps
from xytopo_gan.simulation.sweeps import LANES, Sweeper, sweep_steps, twist_steps

Method = Literal["overrelaxation", "metropolis"]

#: Pinned bonds stay this far inside ±π, so that angles rounded to float32 keep their charges.
CLEARANCE = 1e-5
#: Spins times sweeps in one call of a kernel: a few hundredths of a second, so that Ctrl-C works.
_CALL_WORK = 2**23
#: Sweeps between conversions to ticks and back, which take time but restore the spins' length.
_SHORTEST_CALL, _LONGEST_CALL = 6, 256


@dataclass(frozen=True)
class Moves:
    """How chains move."""

    groups: Groups  #: what Metropolis steps turn
    strengths: np.ndarray  #: J for each bond, numbered as in `xytopo_gan.simulation.levels`
    wall: float  #: no bond passes ±wall. Infinite for free chains
    method: Method
    step: float | None  #: the largest proposed turn; None picks it from the temperature

    @classmethod
    def suiting(
        cls,
        shape: tuple[int, ...],
        defects: np.ndarray | None,
        method: Method = "overrelaxation",
        step: float | None = None,
        *,
        everywhere: bool = True,
    ) -> Self:
        """The moves for a lattice that is free (``defects`` is None) or pinned.

        Metropolis steps are needed where bonds lean on the wall, which may be ``everywhere`` or
        only near the defects.
        """
        pattern = np.zeros(shape) if defects is None else defects
        sites = surroundings(pattern) | (everywhere or method == "metropolis" or step is not None)
        wall = np.inf if defects is None else np.pi - CLEARANCE
        strengths = np.ones(2 * pattern.size, np.float32)
        return cls(spin_groups(sites, pattern), strengths, wall, method, step)

    def reach(self, temperature: np.ndarray) -> np.ndarray:
        """The largest proposed turn, at each temperature."""
        if self.step is not None:
            return np.full_like(temperature, self.step)
        if self.method == "metropolis":
            return np.full_like(temperature, np.pi / 2)
        # Three standard deviations of a spin in its local field: half the proposals are accepted.
        return np.minimum(1.6 * np.sqrt(temperature), np.pi)


@dataclass
class Chains:
    """(H, W, chains) angles as int32 ticks, with their temperatures and their random stream."""

    ticks: np.ndarray
    temperature: float | np.ndarray
    moves: Moves
    rng: np.random.Generator
    used: int = LANES  #: plain Metropolis leaves the chains beyond these as they are
    threads: int = 1  #: for the vectors of sixteen chains. They change no result

    @classmethod
    def starting_at(
        cls,
        angles: np.ndarray,
        temperature: float | np.ndarray,
        moves: Moves,
        rng: np.random.Generator,
        count: int = LANES,
    ) -> Self:
        """``count`` chains from (n, H, W) radians, which are repeated if there are fewer."""
        ticks = np.rint(angles % (2 * np.pi) / TICK).astype(np.int64).astype(np.int32)
        lanes = np.moveaxis(ticks[np.arange(count) % len(angles)], 0, -1)
        return cls(np.ascontiguousarray(lanes), temperature, moves, rng)

    def fork(self, rng: np.random.Generator, which: slice = slice(None)) -> Self:
        """A copy of some chains, filled up to whole vectors, with its own stream."""
        start, stop, _ = which.indices(self.ticks.shape[2])
        ticks = self.ticks[..., start : stop + (start - stop) % WIDTH].copy()
        used = stop - start if self.moves.method == "metropolis" else ticks.shape[2]
        return replace(self, ticks=ticks, rng=rng, used=used, threads=1)

    def advance(self, sweeps: int) -> None:
        """Make sweeps, in place."""
        plain, twists = self.moves.method == "metropolis", self._steps(twist_steps)
        longest = (
            1 if plain and len(twists) else min(max(self._batch, _SHORTEST_CALL), _LONGEST_CALL)
        )
        for part in chunks(sweeps, 1, longest):
            checkpoint()
            if plain:
                self._walk_plainly(part.stop - part.start)
            if len(steps := twists if plain else self._steps(sweep_steps)):
                self._sweep(self.ticks[np.newaxis], part.stop - part.start, steps)

    def records(self, count: int, spacing: int) -> Iterator[np.ndarray]:
        """Advance ``count`` times by ``spacing`` sweeps, and yield (time, H, W, chains) ticks.

        Each array is overwritten by the next.
        """
        batch = min(count, self._batch // spacing * (spacing <= _LONGEST_CALL))
        if batch < 2 or self.moves.method == "metropolis":
            for _ in range(count):
                self.advance(spacing)
                yield self.ticks[np.newaxis]
            return
        memory = aligned_zeros((batch, *self.ticks.shape), np.int32)
        for part in chunks(count, 1, batch):
            checkpoint()
            records = memory[: part.stop - part.start]
            self._sweep(records, spacing, self._steps(sweep_steps))
            self.ticks[...] = records[-1]
            yield records

    @property
    def _batch(self) -> int:
        """Sweeps in one call."""
        return max(1, _CALL_WORK // self.ticks.size)

    @cached_property
    def _sweepers(self) -> list[Sweeper]:
        (height, width, count), moves = self.ticks.shape, self.moves
        settings = (height, width), moves.groups, moves.strengths, moves.wall
        return [Sweeper(*settings) for _ in range(count // WIDTH)]

    def _steps(self, plan: Callable[[tuple[int, int], bool, float], np.ndarray]) -> np.ndarray:
        height, width, _ = self.ticks.shape
        return plan((height, width), self.moves.wall == np.inf, float(np.max(self.temperature)))

    def _sweep(self, records: np.ndarray, spacing: int, steps: np.ndarray) -> None:
        sweepers, count = self._sweepers, self.ticks.shape[2]
        temperature = np.full(count, self.temperature, np.float32).reshape(-1, WIDTH)
        reach = self.moves.reach(temperature)
        seeds = self.rng.integers(-(2**31), 2**31, (len(sweepers), 4, WIDTH), np.int32)
        ticks = self.ticks.reshape(-1, count), records.reshape(len(records), -1, count)

        def sweep(i: int) -> None:
            own = temperature[i], reach[i], seeds[i]
            sweepers[i].record(*ticks, i * WIDTH, spacing, steps, *own)

        worthwhile = records.size * spacing > _CALL_WORK // 32
        list(run(sweep, list(range(len(sweepers))), self.threads if worthwhile else 1))

    def _walk_plainly(self, sweeps: int) -> None:
        moves, count = self.moves, self.ticks.shape[2]
        temperature = np.full(count, self.temperature, np.float32)[: self.used]
        rules = moves.groups.boundary, moves.wall, 1 / temperature, moves.reach(temperature)
        metropolis_sweeps(self.ticks.reshape(-1, count), *rules, sweeps, self.rng)


def to_radians(ticks: np.ndarray) -> np.ndarray:
    """Ticks as float32 radians in [−π, π]."""
    return np.multiply(ticks, TICK, dtype=np.float32)


def bond_energies(ticks: np.ndarray) -> np.ndarray:
    """(2, H, W, chains) 1 − cos(bond), in a form that stays precise for small angles."""
    return 2 * np.sin(to_radians(gradient(ticks)) / 2) ** 2
