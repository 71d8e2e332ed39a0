"""From defects back to spins, with a trained network."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from xytopo import InputError, Spins, as_spins, winding_numbers
from xytopo.core.files import PathLike
from xytopo.core.numbers import as_numbers
from xytopo.core.parallel import Workers, chunks, over_samples
from xytopo.core.progress import progress_bar
from xytopo.io.arrays import SpinsLike
from xytopo.version import __version__
from xytopo_gan.extras import require_torch
from xytopo_gan.simulation import refinement
from xytopo_gan.simulation.arguments import check_memory, check_xy_torus, chosen_seed, whole_number
from xytopo_gan.simulation.patterns import check_possible, checked_pattern

if TYPE_CHECKING:
    from xytopo_gan.networks.base import Generator

SHIPPED_WEIGHTS = Path(__file__).parent / "data" / "spinwave.safetensors"
DEFAULT_SAMPLES = 1000

#: Lattice sites in one call of the network. A CPU wants them in its cache, a GPU wants many.
_BATCH_SITES = {"cpu": 2**15, "cuda": 2**22}
#: While the network draws one sample, it needs the memory of so many finished ones.
_WORKING_SAMPLES = 100


def load_generator(path: PathLike | None = None, *, device: str = "cpu") -> "SpinGenerator":
    """Load a trained generator of any preset.

    Parameters
    ----------
    path : path, optional
        A training run's folder, or its weights file. By default, the ``spinwave`` weights that
        come with the package.
    device : "cpu" or "cuda"
        Where the network runs. One seed gives different samples on each.

    Examples
    --------
    >>> import xytopo_gan as xg
    >>> load_generator().generate(xg.vortex_pair(16, (0, 3)), temperature=0.8, n=10, seed=0)
    Spins(10 × 16×16, polar, torus)
    """
    require_torch()
    from xytopo_gan.networks.saved import read_generator
    from xytopo_gan.training.devices import choose_device

    network = read_generator(SHIPPED_WEIGHTS if path is None else path)
    return SpinGenerator(network.to(choose_device(device)))


@dataclass(frozen=True, repr=False)
class SpinGenerator:
    """A trained network that draws spins for given defects. Get one from `load_generator`."""

    network: "Generator"

    def __repr__(self) -> str:
        network = self.network
        return (
            f"SpinGenerator({network.provenance.get('preset')}, trained on {network.shape[0]}×"
            f"{network.shape[1]}, T = {network.temperatures[0]:g} to {network.temperatures[-1]:g})"
        )

    def generate(
        self,
        defects: ArrayLike,
        temperature: ArrayLike,
        n: int | None = None,
        refine: int = 0,
        seed: int | None = None,
        *,
        workers: Workers = None,
        progress: bool = False,
    ) -> Spins:
        """Draw independent samples, in the sector of least twist.

        Parameters
        ----------
        defects : (H, W) or (n, H, W) winding numbers
        temperature : float or (n,)
        n : int, optional
            By default 1000, or one for each of several patterns or temperatures.
        refine : int
            Sweeps of exact pinned Monte Carlo after the network.
        seed : int, optional
        workers : int or Dask client, optional
            For the refinement. The network runs on torch's own threads.

        Returns
        -------
        Spins
            Labelled with the temperature and the defects. The provenance names the model, and
            counts the samples that were ``repaired`` and those left with ``wrong_defects``. The
            paper's networks leave some; ``spinwave`` leaves none. If over 1% are
            repaired, the pattern is too hard for the model: `simulate` it instead.
        """
        refine, seed = whole_number("refine", refine, least=0), chosen_seed(seed)
        spins = _labelled_blank(defects, temperature, n)
        assert spins.temperature is not None
        self.network.check(spins.lattice, spins.temperature)

        repaired_before = self.network.repaired
        self._fill(spins, seed, progress)
        if refine:
            spins = refinement.refine(spins, refine, seed=seed, workers=workers, progress=progress)
        wrong = (winding_numbers(spins, workers=workers) != spins.defects).any(axis=(1, 2))
        provenance = {
            "program": "xytopo-gan",
            "version": __version__,
            "method": "generator",
            "model": self.network.provenance,
            "seed": seed,
            "sector": "least twist",
            "refinement": refine,
            "repaired": self.network.repaired - repaired_before,
            "wrong_defects": int(wrong.sum()),
        }
        return spins.replace(provenance=provenance)

    def generate_like(
        self,
        real: SpinsLike,
        refine: int = 0,
        seed: int | None = None,
        *,
        workers: Workers = None,
        progress: bool = False,
    ) -> Spins:
        """One sample for each of ``real``'s, with its temperature and defects, ready to compare.

        If ``real`` has no target defects, as in the free model, each sample's own are used, and
        the result has no target either. The other arguments are those of `generate`.
        """
        real = as_spins(real)
        check_xy_torus(real, "the generator")
        if real.temperature is None:
            raise InputError("these samples have no temperature: give one (--temperature T)")
        if real.defects is not None and any(over_samples(_overtwisted, real, workers)):
            raise InputError(
                "these samples wind around the torus more than their defects need, and a generator "
                "knows only the sector of least twist: use simulate, with --sector"
            )
        defects = winding_numbers(real, workers=workers) if real.defects is None else real.defects
        fake = self.generate(
            defects, real.temperature, len(real), refine, seed, workers=workers, progress=progress
        )
        return fake.replace(defects=real.defects)

    def _fill(self, spins: Spins, seed: int, progress: bool) -> None:
        """Write the network's samples for the labels of ``spins`` into its values."""
        import torch

        from xytopo_gan.networks.base import Conditions
        from xytopo_gan.training.devices import seeded

        assert spins.defects is not None and spins.temperature is not None
        device = next(self.network.parameters()).device
        with (
            torch.inference_mode(),
            seeded(int(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0]), device),
            progress_bar(len(spins), "Generating", progress) as bar,
        ):
            for part in chunks(len(spins), spins.n_sites, _BATCH_SITES[device.type]):
                defects, temperature = (
                    torch.tensor(label[part], device=device).float()
                    for label in (spins.defects, spins.temperature)
                )
                angles = self.network.sample(Conditions(defects, temperature))
                if not angles.isfinite().all():
                    raise InputError("this model draws angles that are not finite: train it again")
                spins.values[part] = angles.cpu().numpy()
                bar.update(len(angles))


def _overtwisted(spins: Spins) -> bool:
    """Whether a sample turns by more than half a turn, on average, along its rows or columns."""
    for axis in (1, 2):
        turns = (np.roll(spins.values, -1, axis) - spins.values) / (2 * np.pi)
        if (np.abs((turns - turns.round()).sum(axis).mean(1)) > 0.5 + 1e-6).any():
            return True
    return False


def _labelled_blank(defects: ArrayLike, temperature: ArrayLike, n: int | None) -> Spins:
    """Room for the samples, with their labels, once these are known to be possible."""
    patterns, temperatures = as_numbers(defects, "defects"), as_numbers(temperature, "temperature")
    stack = patterns if patterns.ndim == 3 and len(patterns) else [patterns]
    shape = checked_pattern(stack[0]).shape
    if n is None:
        several = patterns.ndim == 3 or temperatures.ndim > 0
        n = max(len(stack), temperatures.size) if several else DEFAULT_SAMPLES
    check_memory(whole_number("n", n) + _WORKING_SAMPLES, shape)
    for pattern in {pattern.tobytes(): pattern for pattern in stack}.values():
        check_possible(checked_pattern(pattern))
    return Spins(np.zeros((n, *shape))).with_labels(temperature=temperatures, defects=patterns)
