"""Starting and resuming a training run."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from pathlib import Path

import pandas as pd

import xytopo as xt
from xytopo.core.files import PathLike
from xytopo.hamiltonians import HamiltonianLike, parse
from xytopo.io.arrays import SpinsLike
from xytopo_gan.simulation.arguments import chosen_seed, whole_number
from xytopo_gan.training.callbacks import Callback
from xytopo_gan.training.data import TrainingSet
from xytopo_gan.training.devices import this_process
from xytopo_gan.training.folder import Record, claim, read_checkpoint
from xytopo_gan.training.hamiltonian import check_data, with_hamiltonian
from xytopo_gan.training.loop import Loop
from xytopo_gan.training.monitor import Monitor
from xytopo_gan.training.presets import Preset, find_preset
from xytopo_gan.training.trainer import Trainer


@dataclass(frozen=True)
class Run:
    """Where a training run stands.

    Attributes
    ----------
    folder : Path
        What `load_generator` takes.
    preset : Preset
        The settings in force, with the number of steps in the whole run.
    steps_done : int
    seconds : float
        Spent in the loop, over all sittings.
    metrics : DataFrame
        As in ``metrics.csv``: a row for each measurement and monitored temperature.
    """

    folder: Path
    preset: Preset = field(repr=False)
    steps_done: int
    seconds: float
    metrics: pd.DataFrame = field(repr=False)


def train(
    data: SpinsLike | PathLike,
    folder: PathLike,
    preset: str | Preset | None = None,
    *,
    steps: int | None = None,
    minutes: float | None = None,
    seed: int | None = None,
    fourier_critic: bool = True,
    hamiltonian: HamiltonianLike | None = None,
    callbacks: Sequence[Callback] = (),
    resume: bool = False,
    force: bool = False,
    device: str | None = None,
    progress: bool = False,
) -> Run:
    """Train a generator, with a checkpoint every minute.

    Parameters
    ----------
    data : Spins, or a file
        XY spins on a torus, with their temperatures.
    folder : path
        Receives the generator, the checkpoint, the metrics and their plots.
    preset : "paper", "paper-small", "spinwave" or a Preset
        A resumed run keeps the settings that it began with, so this may be left out.
    steps : int, optional
        The length of the whole run, instead of the preset's. Schedules stretch to fit it.
    minutes : float, optional
        Stop after so long, with the run ready to be resumed.
    seed : int, optional
        By default a fresh one, which the run records.
    fourier_critic : bool
        False trains the paper's networks against the real-space critic alone (Fig. 16).
    hamiltonian : str or XY, optional
        That of the data, such as ``"xy"``, with no field. ``spinwave`` then learns mainly from its
        free energy, which is more accurate than any data. Data of another one are refused.
    callbacks : sequence of functions of (step, generator)
        Called each time that the run is measured, as `Validation` is. A mapping of numbers that one
        returns joins the metrics, and ``raise StopIteration`` stops the run, ready to be resumed.
    resume, force : bool
        Go on with the run in ``folder``, or overwrite it.
    device : "cpu", "cuda" or such as "cuda:1", optional
        By default a GPU, if torch finds one.

    Raises
    ------
    FloatingPointError
        If a loss is not finite. The last checkpoint stays as it was.

    Examples
    --------
    >>> import tempfile, xytopo_gan as xg
    >>> spins = xg.simulate(8, temperature=0.5, n=64, seed=0)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     train(spins, folder, "paper-small", steps=2).steps_done
    2
    """
    folder = Path(folder)
    _check_arguments(steps, minutes, resume, force)
    if resume:
        record, tensors = read_checkpoint(folder)
        _check_same_settings(record, preset, seed, fourier_critic, steps)
        _check_same_hamiltonian(record, hamiltonian)
    else:
        settings, first_seed = find_preset(preset, fourier_critic), chosen_seed(seed)
        settings = with_hamiltonian(settings, hamiltonian)
        claim(folder, force)

    with this_process(device) as process:
        spins = xt.load(data) if isinstance(data, str | os.PathLike) else xt.as_spins(data)
        samples = TrainingSet.from_spins(spins)
        if not resume and settings.hamiltonian is not None:
            check_data(spins, settings.hamiltonian)
        del spins  # twice the size of the samples
        if not resume:
            settings = settings.suited_to(samples.shape, samples.most_defects)
            record = Record(settings, process.agree(first_seed), samples.checksum())
        elif samples.checksum() != record.data_checksum:
            raise xt.InputError(f"the run in {folder} began on other data: resume it with those")
        if steps is not None:
            record.preset = replace(record.preset, steps=int(steps))

        trainer = Trainer(samples, record.preset, record.seed, process)
        if resume:
            trainer.restore(tensors, record.step)
        loop = Loop(trainer, Monitor(samples, trainer.batches), record, folder, callbacks)
        loop.run(math.inf if minutes is None else 60 * minutes, progress)
    return Run(folder, record.preset, record.step, record.seconds, pd.DataFrame(record.metrics))


def _check_arguments(steps: int | None, minutes: float | None, resume: bool, force: bool) -> None:
    if steps is not None:
        whole_number("steps", steps)
    if minutes is not None and not (isinstance(minutes, Real) and minutes > 0):
        raise xt.InputError(f"minutes must be a positive number, not {minutes!r}")
    if resume and force:
        raise xt.InputError("--resume keeps a run and --force overwrites it: choose one")


def _check_same_settings(
    record: Record,
    preset: str | Preset | None,
    seed: int | None,
    fourier_critic: bool,
    steps: int | None,
) -> None:
    """A resumed run keeps its settings, so refuse arguments that would be ignored."""
    begun = record.preset
    if preset is not None and find_preset(preset).name != begun.name:
        raise xt.InputError(f"this run has the preset {begun.name}: leave it out to resume")
    if seed is not None and seed != record.seed:
        raise xt.InputError(f"this run has the seed {record.seed}: leave it out to resume")
    if not fourier_critic and begun.network.get("fourier_critic", True):
        raise xt.InputError("this run keeps the critics that it began with: start another")
    if steps is not None and steps < record.step:
        raise xt.InputError(f"this run has done {record.step} steps already: ask for more")


def _check_same_hamiltonian(record: Record, hamiltonian: HamiltonianLike | None) -> None:
    if hamiltonian is not None and str(parse(hamiltonian)) != (begun := record.preset.hamiltonian):
        raise xt.InputError(f"this run has the Hamiltonian {begun}: leave it out to resume")
