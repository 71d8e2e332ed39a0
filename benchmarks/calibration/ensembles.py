"""Ensembles as recipes. Their samples are seeded, and kept on disk once they are drawn."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import joblib
import numpy as np

import xytopo as xt
import xytopo_gan as xg
from benchmarks.calibration.sampler import Model, planar_state
from xytopo.core.files import replacing

BLOCK = 1000
BURN_IN, SWEEPS = 60, 8

_y, _x = np.indices((16, 16))
DISC = np.hypot(_y - 7.5, _x - 7.5) < 8

#: How each kind differs from planar spins on a 16 × 16 torus at T = 0.8.
KINDS: dict[str, dict[str, Any]] = {
    "xy": {},
    "unlabelled": {"labelled": False},
    "cold": {"temperature": 0.2},
    "hot": {"temperature": 1.2},
    "small": {"shape": (8, 8)},
    "odd": {"shape": (11, 13)},
    "strip": {"shape": (8, 32)},
    "32": {"shape": (32, 32)},
    "64": {"shape": (64, 64)},
    "open": {"periodic": (False, False), "temperature": 0.5},
    "cylinder": {"periodic": (False, True)},
    "disc": {"periodic": (False, False), "valid": DISC, "temperature": 0.5},
    "holes": {"valid": np.random.default_rng(0).random((16, 16)) > 0.08, "temperature": 0.6},
    "field": {"field": 0.1},
    "ising": {"states": 2, "temperature": 2.5},
    "clock": {"states": 6},
    "nematic": {"symmetry": "nematic"},
    "heisenberg": {"components": 3, "temperature": 0.5},
}


@dataclass(frozen=True, eq=False)
class Ensemble:
    """A source of samples, with the keywords that `as_spins` needs for them.

    Labels with a value for each sample repeat in a cycle.
    """

    values: Callable[[int], np.ndarray]  #: the first so many samples
    labels: Mapping[str, Any]

    @property
    def conditions(self) -> int:
        """The length of the cycle of temperatures."""
        return np.asarray(self.labels.get("temperature")).size

    def spins(self, values: np.ndarray, indices: np.ndarray) -> xt.Spins:
        """``values``, with the labels of the samples at ``indices``."""
        labels = dict(self.labels)
        for name, ndim in ("temperature", 1), ("defects", 3):
            if np.ndim(labels.get(name, 0)) == ndim:
                labels[name] = labels[name][indices % len(labels[name])]
        return xt.as_spins(values, units="radians" if values.ndim == 3 else None, **labels)

    def altered(self, alter: Callable[..., np.ndarray], *arguments: Any) -> "Ensemble":
        """The same samples after ``alter(values, *arguments)``."""
        return Ensemble(lambda count: alter(self.values(count), *arguments), self.labels)

    def where(self, keep: Callable[[np.ndarray], np.ndarray]) -> "Ensemble":
        """Each sample that fails ``keep`` gives way to a later one that passes."""

        def values(count: int) -> np.ndarray:
            first, spare = np.split(self.values(2 * count), 2)
            dropped = ~keep(first)
            first[dropped] = spare[keep(spare)][: dropped.sum()]
            return first

        return Ensemble(values, self.labels)

    def labelled(self, **labels: Any) -> "Ensemble":
        """The same samples under other labels."""
        return Ensemble(self.values, {**self.labels, **labels})


@cache
def exact(kind: str = "xy") -> Ensemble:
    """The true ensemble of one of the `KINDS`."""
    return _sampled(**KINDS[kind])


def changed(kind: str = "xy", **changes: Any) -> Ensemble:
    """An ensemble with other couplings, field or temperature, under the labels of ``kind``."""
    return Ensemble(_sampled(**KINDS[kind] | changes).values, exact(kind).labels)


def scan(temperatures: np.ndarray, kind: str = "xy", **changes: Any) -> Ensemble:
    """Samples at these temperatures, in turns."""
    changes["temperature"] = temperatures
    return _sampled(**KINDS[kind] | changes)


def pinned(offset: tuple[int, int] | None, temperature: float, seed: int = 0) -> Ensemble:
    """One pinned pair on 16 × 16, or no vortex at all. These come from the package's simulator."""
    defects = np.zeros((16, 16), np.int8) if offset is None else xg.vortex_pair(16, offset=offset)

    def block(seed: int) -> np.ndarray:
        return xg.simulate(16, temperature, BLOCK, defects, seed=seed).angles

    labels = {"temperature": temperature, "defects": defects}
    return Ensemble(_in_blocks((offset, temperature, seed), block), labels)


def present_bonds(
    shape: tuple[int, int], periodic: tuple[bool, bool], valid: np.ndarray | None
) -> np.ndarray:
    """(2, H, W): 1 for each bond that exists, along y and along x."""
    bonds = np.ones((2, *shape))
    bonds[0, -1], bonds[1, :, -1] = periodic
    return bonds if valid is None else bonds * [valid & np.roll(valid, -1, axis) for axis in (0, 1)]


def stored(key: object, make: Callable[[], np.ndarray]) -> np.ndarray:
    """What ``make`` gave for this key, kept in $XYTOPO_POOLS or else in build/pools."""
    folder = Path(os.environ.get("XYTOPO_POOLS", Path(__file__).parents[2] / "build" / "pools"))
    path = folder / f"{joblib.hash(key)}.npy"
    if not path.exists():
        array = make()
        with replacing(path) as stream:
            np.save(stream, array)
    return np.load(path)


def _in_blocks(key: object, block: Callable[[int], np.ndarray]) -> Callable[[int], np.ndarray]:
    def one(index: int) -> np.ndarray:
        seed = int(joblib.hash((key, index))[:8], 16)
        return stored((key, index), lambda: block(seed))

    return lambda count: np.concatenate([one(i) for i in range(-(-count // BLOCK))])[:count]


def _sampled(
    shape: tuple[int, int] = (16, 16),
    temperature: float | np.ndarray = 0.8,
    couplings: float | np.ndarray = 1.0,
    periodic: tuple[bool, bool] = (True, True),
    valid: np.ndarray | None = None,
    symmetry: str = "polar",
    labelled: bool = True,
    **spin: Any,
) -> Ensemble:
    bonds = present_bonds(shape, periodic, valid) * couplings
    model, temperatures = Model(bonds, **spin), np.atleast_1d(temperature)
    k = len(temperatures)

    def block(seed: int) -> np.ndarray:
        rng, state = np.random.default_rng(seed), planar_state(np.zeros((k, *shape)))
        model.run(rng, state, temperatures, 1, BURN_IN * (1 if k > 20 else 10))
        states = model.run(rng, state, temperatures, BLOCK // k, SWEEPS)
        values = model.values(states.reshape(BLOCK, *shape, 3))
        if symmetry == "nematic":
            return values / 2 + np.pi * rng.integers(2, size=values.shape)
        return values

    labels = {"periodic": periodic, "valid": valid, "symmetry": symmetry}
    return Ensemble(
        _in_blocks((bonds.tobytes(), shape, temperatures.tobytes(), symmetry, spin), block),
        labels | {"temperature": temperature if labelled else None},
    )
