"""A block of Markov chains that advance together."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from xytopo_gan.simulation.metropolis import metropolis_sweeps
from xytopo_gan.simulation.sweeps import TICK, mixed_sweeps

Method = Literal["overrelaxation", "metropolis"]

#: Chains in a block. The vector kernel wants a multiple of 16.
LANES = 32

#: Pinned bonds stay this far inside ±π, so that angles rounded to float32 keep their charges.
CLEARANCE = 1e-5


@dataclass(frozen=True)
class Moves:
    """How chains move. A *sweep* is a Metropolis pass and the reflections that follow it."""

    pinned: bool
    method: Method = "overrelaxation"
    step: float | None = None  #: the largest proposed turn; None picks it from the temperature

    def steps(self, temperature: np.ndarray) -> np.ndarray:
        if self.step is not None:
            return np.full_like(temperature, self.step)
        if self.method == "metropolis":
            return np.full_like(temperature, np.pi / 2)
        return np.minimum(1.6 * np.sqrt(temperature), np.pi)

    def reflections(self, shape: tuple[int, ...]) -> int:
        """Passes of over-relaxation in a sweep, on average.

        Under reflections a spin wave oscillates, and the longest one needs 0.18 L passes for a
        quarter of its period.
        """
        return max(1, round(0.18 * max(shape)))


class Chains:
    """(H, W, chains) angles as int32 ticks, with their temperatures and their random stream."""

    def __init__(
        self,
        ticks: np.ndarray,
        temperature: float | np.ndarray,
        moves: Moves,
        rng: np.random.Generator,
    ) -> None:
        self.ticks = np.array(ticks, np.int32, order="C")
        self.temperature, self.moves, self.rng = temperature, moves, rng

    def advance(self, sweeps: int) -> None:
        """Make sweeps in place."""
        shape, count = self.ticks.shape[:2], self.ticks.shape[2]
        temperature = np.full(count, self.temperature, np.float32)
        wall = np.float32(np.pi - CLEARANCE if self.moves.pinned else np.inf)
        state = self.ticks.reshape(-1, count), _visits(shape), wall
        heat = 1 / temperature, self.moves.steps(temperature)
        if self.moves.method == "metropolis":
            metropolis_sweeps(*state, *heat, sweeps, self.rng)
            return
        # A fixed number would bring some spin waves back to where they began.
        reflections = self.rng.integers(2 * self.moves.reflections(shape) + 1, size=sweeps)
        mixed_sweeps(*state, *heat, reflections, self.rng.integers(2**64, dtype=np.uint64))

    def angles(self, rotate: bool = False) -> np.ndarray:
        """(chains, H, W) float32 radians; with ``rotate``, each turned by a uniform angle."""
        ticks = self.ticks
        if rotate:
            ticks = ticks + self.rng.integers(-(2**31), 2**31, ticks.shape[2], np.int32)
        return np.moveaxis(to_radians(ticks), -1, 0)


def to_ticks(angles: np.ndarray) -> np.ndarray:
    """Any finite radians as int32, 2³² to a turn."""
    return np.rint(angles % (2 * np.pi) / TICK).astype(np.int64).astype(np.int32)


def to_radians(ticks: np.ndarray) -> np.ndarray:
    """Ticks as float32 radians in [−π, π]."""
    return np.multiply(ticks, TICK, dtype=np.float32)


@lru_cache(maxsize=8)
def _visits(shape: tuple[int, int]) -> np.ndarray:
    """(N, 5) each site and its four neighbours, in the order of a chessboard's two colours."""
    sites = np.arange(shape[0] * shape[1], dtype=np.uint32).reshape(shape)
    neighbours = [np.roll(sites, shift, axis) for axis in (0, 1) for shift in (-1, 1)]
    colour = np.indices(shape).sum(axis=0) % 2
    table = np.stack([sites, *neighbours], axis=-1)
    return np.concatenate([table[colour == 0], table[colour == 1]])
