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
from xytopo.hamiltonians import Hamiltonian, HamiltonianLike, attach, parse
from xytopo.io.arrays import SpinsLike, as_spins, load_in_parts
from xytopo.io.parts import SpinsInParts
from xytopo.io.paths import is_paths
from xytopo.measures.budget import measure_paths
from xytopo.measures.catalogue import catalogue, measure_chunk
from xytopo.measures.census import Whole, is_large, take_census
from xytopo.measures.chunk import Chunk, Setup
from xytopo.measures.features import Features, checked_features, evaluate
from xytopo.measures.measure import Stage
from xytopo.measures.measurements import Measurements
from xytopo.measures.part import Part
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
    whole = opened(spins, temperature, hamiltonian)
    settings = Settings.of(whole, plaquette, thresholds, diameter_samples, None, list(features))
    measuring = Measuring(Setup.of(whole, settings), features, workers, progress)
    measured = measuring.hold(whole)
    if (spins := measured.spins) is whole:
        check_memory(spins.values.nbytes)
        labels = {k: copy(each) if each.strides[0] else each for k, each in spins.labels.items()}
        spins = spins.replace(values=spins.values.copy(), valid=copy(spins.valid), labels=labels)
    measured = measuring.survey(replace(measured, spins=spins).frozen())
    return measuring.topology(measured, [group.members[0] for group in split_conditions(spins)])


def opened(
    given: SpinsLike,
    temperature: float | np.ndarray | None = None,
    hamiltonian: HamiltonianLike | None = None,
) -> Whole:
    """Spins, or files that have been checked but not yet read."""
    if is_paths(given):
        return load_in_parts(given, temperature=temperature, hamiltonian=hamiltonian)
    if isinstance(given, SpinsInParts):
        labelled: Whole = given.with_labels(temperature=temperature)
        return attach(labelled, hamiltonian)
    return as_spins(given, temperature=temperature, hamiltonian=hamiltonian)


@dataclass(frozen=True)
class Measuring:
    """Adds to `Measurements` what they lack, and measures nothing that they have."""

    setup: Setup
    features: Features
    workers: Workers
    progress: bool

    def hold(self, whole: Whole) -> Measurements:
        """The spins in memory, or if they are too many, a subsample and a census."""
        if not is_large(whole, self.setup):
            return Measurements(as_spins(whole), self.setup.settings, {})
        spins, census = take_census(whole, self.setup, self.workers, self.progress)
        return Measurements(spins, self.setup.settings, {}, census)

    def current(self, measured: Measurements) -> Measurements:
        """Without what the user's functions gave, if they may have changed under their names."""
        parts, hamiltonian = dict(measured.parts), parse(self.setup.settings.hamiltonian)
        if self.features:
            parts.pop(Stage.FEATURES, None)
        if hamiltonian.family == Hamiltonian.family and Stage.THERMODYNAMICS in parts:
            some = measured.spins[:4]
            stored = parts[Stage.THERMODYNAMICS].values["energy"][:4]
            if not np.allclose(hamiltonian.energy(some) / some.n_sites, stored):
                del parts[Stage.THERMODYNAMICS]
        return replace(measured, parts=parts)

    def survey(self, measured: Measurements) -> Measurements:
        """With the features and the thermodynamics of every sample."""
        everything = [np.arange(len(measured.spins))]
        measured = self._with(Stage.FEATURES, measured, everything)
        return self._with(Stage.THERMODYNAMICS, measured, everything)

    def topology(self, measured: Measurements, conditions: Sequence[np.ndarray]) -> Measurements:
        """With the images and curves of these samples of each condition."""
        measured = self._with(Stage.TOPOLOGY, measured, conditions)
        return self._with(Stage.DIAMETERS, measured, conditions)

    def alone(self, name: str, spins: Whole) -> np.ndarray:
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
        results = run(partial(measure_chunk, stage, self.setup), tasks, self.workers)
        with progress_bar(len(samples), stage, self.progress) as bar:
            for part, result in zip(parts, results, strict=True):
                bar.update(part.stop - part.start)
                yield result


def _measure_alone(name: str, setup: Setup, spins: Whole) -> Table:
    compute: Any = catalogue()[name].compute
    return {name: compute(Chunk(as_spins(spins), setup))}
