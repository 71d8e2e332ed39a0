"""A block of Markov chains that advance together."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from xytopo.core.parallel import checkpoint, chunks
from xytopo_gan.simulation.bonds import gradient
from xytopo_gan.simulation.groups import Groups, spin_groups
from xytopo_gan.simulation.metropolis import metropolis_sweeps
from xytopo_gan.simulation.sweeps import LANES, TICK, mixed_sweeps

Method = Literal["overrelaxation", "metropolis"]

#: Pinned bonds stay this far inside ±π, so that angles rounded to float32 keep their charges.
CLEARANCE = 1e-5


@dataclass(frozen=True)
class Moves:
    """How chains move. A *sweep* is one Metropolis pass and the reflections that follow it."""

    groups: Groups
    couplings: np.ndarray  #: J for each row of the groups' rim
    pinned: bool
    method: Method
    step: float | None  #: the largest proposed turn; None picks it from the temperature
    reflections: int  #: passes of over-relaxation in a sweep, on average

    @classmethod
    def suiting(
        cls,
        shape: tuple[int, ...],
        defects: np.ndarray | None,
        method: Method = "overrelaxation",
        step: float | None = None,
    ) -> Self:
        """The moves for a lattice that is free (``defects`` is None) or pinned."""
        groups = spin_groups(np.zeros(shape) if defects is None else defects)
        couplings = np.ones(len(groups.rim), np.float32)
        # Reflections make a spin wave oscillate; a quarter period of the longest is 0.18 L passes.
        reflections = max(1, round(0.18 * max(shape)))
        return cls(groups, couplings, defects is not None, method, step, reflections)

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

    @classmethod
    def starting_at(
        cls,
        angles: np.ndarray,
        temperature: float | np.ndarray,
        moves: Moves,
        rng: np.random.Generator,
    ) -> Self:
        """A full block from (n, H, W) radians, which are repeated if there are fewer."""
        ticks = np.rint(angles % (2 * np.pi) / TICK).astype(np.int64).astype(np.int32)
        lanes = np.moveaxis(ticks[np.arange(LANES) % len(angles)], 0, -1)
        return cls(np.ascontiguousarray(lanes), temperature, moves, rng)

    def fork(self, rng: np.random.Generator, count: int = LANES) -> Self:
        """A copy with its own stream, of at least the first ``count`` chains."""
        kept = self.ticks[..., :count] if self.moves.method == "metropolis" else self.ticks
        return replace(self, ticks=kept.copy(), rng=rng)

    def advance(self, sweeps: int) -> None:
        """Make sweeps in place, in calls that are short enough for Ctrl-C."""
        twisting = self._twists_matter()
        work = self.ticks.size * (self.moves.reflections + 6)
        for part in chunks(sweeps, work, chunk_sites=work if twisting else 2**24):
            checkpoint()
            self._sweep(part.stop - part.start)
            if twisting:
                self._twist()

    def _sweep(self, sweeps: int) -> None:
        moves, count = self.moves, self.ticks.shape[2]
        ticks = self.ticks.reshape(-1, count)
        temperature = np.full(count, self.temperature, np.float32)
        wall = np.float32(np.pi - CLEARANCE if moves.pinned else np.inf)
        rules = wall, 1 / temperature, moves.reach(temperature)
        if moves.method == "metropolis":
            metropolis_sweeps(ticks, moves.groups.rim, *rules, sweeps, self.rng)
            return
        # A fixed number would bring some spin waves back to where they began.
        reflections = self.rng.integers(2 * moves.reflections + 1, size=sweeps)
        counter = self.rng.integers(2**64, dtype=np.uint64)
        members, member_starts, rim, rim_starts = moves.groups
        tables = members, member_starts, rim, rim_starts
        mixed_sweeps(ticks, tables, moves.couplings, *rules, reflections, counter)

    def _twists_matter(self) -> bool:
        """Whether a turn along a free rectangle, which costs 2π²·short/long, has any weight."""
        short, long = sorted(self.ticks.shape[:2])
        if self.moves.pinned or short == long:
            return False
        return bool(2 * np.pi**2 * short / long < 20 * np.max(self.temperature))

    def _twist(self) -> None:
        """Propose a whole turn along the long side. In the cold, local moves never make one."""
        axis = int(np.argmax(self.ticks.shape[:2]))
        length, count = self.ticks.shape[axis], self.ticks.shape[2]
        ramp = np.expand_dims(np.arange(length) * 2**32 // length, (1 - axis, 2))
        signs = self.rng.choice(np.array([-1, 1], np.int32), count)
        twisted = self.ticks + ramp.astype(np.int32) * signs
        cost = (bond_energies(twisted) - bond_energies(self.ticks)).sum(axis=(0, 1, 2))
        accept = cost < self.temperature * self.rng.exponential(size=count)
        self.ticks[..., accept] = twisted[..., accept]


def to_radians(ticks: np.ndarray) -> np.ndarray:
    """Ticks as float32 radians in [−π, π]."""
    return np.multiply(ticks, TICK, dtype=np.float32)


def bond_energies(ticks: np.ndarray) -> np.ndarray:
    """(2, H, W, chains) 1 − cos(bond), in a form that stays precise for small angles."""
    return 2 * np.sin(to_radians(gradient(ticks)) / 2) ** 2
