"""Measuring samples chunk by chunk, on threads or on a cluster."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from xytopo.core.limits import check_memory
from xytopo.core.parallel import Workers, chunks, over_samples, run
from xytopo.core.progress import progress_bar
from xytopo.core.spins import Spins
from xytopo.core.tables import Table, stacked
from xytopo.geometry.curves import NAMES
from xytopo.hamiltonians import HamiltonianLike, attach
from xytopo.io.arrays import SpinsLike, as_spins
from xytopo.measures.budget import measure_paths
from xytopo.measures.catalogue import MEASURES, catalogue
from xytopo.measures.chunk import Chunk, Setup
from xytopo.measures.features import Features, checked_features, evaluate
from xytopo.measures.measure import Stage
from xytopo.measures.measurements import Measurements, Part, frozen
from xytopo.measures.settings import Settings
from xytopo.physics.conditions import split_conditions
from xytopo.topology.filtration import PlaquetteRule


def measure(
    spins: SpinsLike,
    temperature: float | np.ndarray | None = None,
    features: Features | None = None,
    plaquette: PlaquetteRule | None = None,
    thresholds: int | ArrayLike | None = None,
    *,
    hamiltonian: HamiltonianLike | None = None,
    diameter_samples: int | None = None,
    workers: Workers = None,
    progress: bool = False,
) -> Measurements:
    """Measure an ensemble once, for any number of calls of `compare` and `analyze`.

    They take the result in place of the spins, and give the same numbers. The arguments are those
    of `compare`, which must be called with the same ones.

    Examples
    --------
    >>> import xytopo as xt
    >>> real, fake = 0.3 * np.random.default_rng(1).normal(size=(2, 100, 8, 8))
    >>> reference = measure(real)
    >>> reference, xt.compare(reference, fake).verdict
    (Measurements of Spins(100 × 8×8, polar, torus), 'consistent')
    """
    features = checked_features(features)
    spins = attach(as_spins(spins, temperature=temperature), hamiltonian)
    settings = Settings.of(spins, plaquette, thresholds, diameter_samples, None, list(features))
    check_memory(spins.values.nbytes)
    labels = {name: copy(each) if each.strides[0] else each for name, each in spins.labels.items()}
    own = spins.replace(values=spins.values.copy(), valid=copy(spins.valid), labels=labels)
    measuring = Measuring(Setup.of(spins, settings), features, workers, progress)
    measured = measuring.survey(Measurements(frozen(own), settings, {}))
    return measuring.topology(measured, [group.members[0] for group in split_conditions(spins)])


@dataclass(frozen=True)
class Measuring:
    """Adds to `Measurements` what they lack, and measures nothing that they have."""

    setup: Setup
    features: Features
    workers: Workers
    progress: bool

    def survey(self, measured: Measurements) -> Measurements:
        """With the features and the thermodynamics of every sample."""
        everything = [np.arange(len(measured))]
        measured = self._with(Stage.FEATURES, measured, everything)
        return self._with(Stage.THERMODYNAMICS, measured, everything)

    def topology(self, measured: Measurements, conditions: Sequence[np.ndarray]) -> Measurements:
        """With the images and curves of these samples of each condition."""
        measured = self._with(Stage.TOPOLOGY, measured, conditions)
        return self._with(Stage.DIAMETERS, measured, conditions)

    def alone(self, name: str, spins: Spins) -> np.ndarray:
        """One measure of all samples."""
        task = partial(_measure_alone, name, self.setup)
        return stacked(over_samples(task, spins, self.workers), len(spins))[name]

    def _with(
        self, stage: Stage, measured: Measurements, conditions: Sequence[np.ndarray]
    ) -> Measurements:
        asked, part = np.sort(np.concatenate(conditions)), measured.parts.get(stage)
        if part and (np.array_equal(part.asked, asked) or part.has(asked).all()):
            return measured
        spins, samples = measured.spins, asked
        if stage == Stage.FEATURES:
            values = evaluate(self.features, spins)
        elif stage == Stage.DIAMETERS:
            samples, values = measure_paths(spins, conditions, self.setup, self.workers)
        else:
            values = stacked(self._chunks(stage, spins, samples), len(samples))
        return replace(measured, parts={**measured.parts, stage: Part(asked, samples, values)})

    def _chunks(self, stage: Stage, spins: Spins, samples: np.ndarray) -> Iterator[Table]:
        # On a small lattice, it is the length of a sample's curves that limits a chunk.
        outputs = 1 if stage == Stage.THERMODYNAMICS else len(self.setup.thresholds)
        check_memory(4 * len(NAMES) * outputs * len(samples))
        parts = chunks(len(samples), max(spins.lattice[0] * spins.lattice[1], outputs))
        tasks = (spins[samples[part]] for part in parts)
        results = run(partial(_measure_chunk, stage, self.setup), tasks, self.workers)
        with progress_bar(len(samples), stage, self.progress) as bar:
            for part, result in zip(parts, results, strict=True):
                bar.update(part.stop - part.start)
                yield result


def _measure_chunk(stage: Stage, setup: Setup, spins: Spins) -> Table:
    chunk = Chunk(spins, setup)
    found = {
        each.name: each.compute(chunk)
        for each in MEASURES
        if each.compute and each.stage == stage and spins.space in each.spaces
    }
    return {name: values for name, values in found.items() if values is not None}


def _measure_alone(name: str, setup: Setup, spins: Spins) -> Table:
    compute: Any = catalogue()[name].compute
    return {name: compute(Chunk(spins, setup))}
