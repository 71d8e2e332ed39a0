"""From defects back to spins, with a trained network."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from xytopo import InputError, Spins, as_spins, winding_numbers
from xytopo.core.files import PathLike
from xytopo.core.parallel import Workers
from xytopo.hamiltonians import attach
from xytopo.io.arrays import SpinsLike
from xytopo.physics.defects import torus_windings
from xytopo.version import __version__
from xytopo_gan.extras import require_torch
from xytopo_gan.generation.correction import Correction
from xytopo_gan.generation.request import Request, sectors_of
from xytopo_gan.simulation import refinement
from xytopo_gan.simulation.arguments import Size, check_xy_torus, chosen_seed, whole_number

if TYPE_CHECKING:
    from xytopo_gan.networks.base import Generator

SHIPPED_WEIGHTS = {
    name: Path(__file__).parents[1] / "data" / f"{name}.safetensors"
    for name in ("spinwave", "paper-small")
}


def load_generator(path: PathLike | None = None, *, device: str = "cpu") -> "SpinGenerator":
    """Load a trained generator of any preset.

    Parameters
    ----------
    path : path, "spinwave" or "paper-small", optional
        A training run's folder, its weights file, or a model that comes with the package: by
        default ``spinwave``. A folder or file of the same name comes before such a model.
    device : "cpu", "cuda" or such as "cuda:1"
        Where the network runs. One seed gives different samples on each.

    Examples
    --------
    >>> import xytopo_gan as xg
    >>> load_generator().generate(xg.vortex_pair(16, (0, 3)), temperature=0.8, n=10, seed=0)
    Spins(10 × 16×16, polar, torus)
    """
    require_torch()
    from xytopo_gan.networks.devices import choose_device
    from xytopo_gan.networks.saved import read_generator

    if path is None:
        path = SHIPPED_WEIGHTS["spinwave"]
    elif isinstance(path, str) and not Path(path).exists():
        path = SHIPPED_WEIGHTS.get(path, path)
    return SpinGenerator(read_generator(path).to(choose_device(device)))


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
        refine: int | None = None,
        seed: int | None = None,
        *,
        sector: ArrayLike | None = None,
        workers: Workers = None,
        progress: bool = False,
    ) -> Spins:
        """Draw independent samples with exactly these defects.

        Parameters
        ----------
        defects : (H, W) or (n, H, W) winding numbers
        temperature : float or (n,)
        n : int, optional
            By default 1000, or one for each of several patterns, temperatures or sectors.
        refine : int, optional
            By default a model of the XY Hamiltonian, such as ``spinwave``, is *corrected*:
            exact sweeps follow the network until they are seen to have forgotten it, and the
            simulator takes over where they are not. A model of data is left as it is.
            0 gives the raw network, and any other number so many sweeps, unchecked.
        seed : int, optional
        sector : (wy, wx) or (n, 2), optional
            The turns around the torus: see `sectors`. By default, the least twist.
        workers : int or Dask client, optional
            For the sweeps. The network runs on torch's own threads.

        Returns
        -------
        Spins
            Labelled with the temperature and the defects. Raw samples of a ``spinwave`` model
            have ``log_q``, the logarithm of their normalised density on [0, 2π)^N. The provenance
            names the model, says whether the samples were ``corrected``, has the most sweeps as
            ``refinement``, and counts those that were ``handed_over`` to the simulator,
            ``repaired``, or left with ``wrong_defects`` (by the paper's networks only).

        Examples
        --------
        >>> import xytopo_gan as xg
        >>> generator, pair = load_generator(), xg.vortex_pair(8, (0, 2))
        >>> generator.generate(pair, 0.8, n=4, seed=0).provenance["corrected"]
        True
        >>> generator.generate(pair, 0.8, n=4, refine=0, seed=0).log_q.shape
        (4,)
        """
        from xytopo_gan.generation.network import Way, draw

        network, seed = self.network, chosen_seed(seed)
        corrected = refine is None and network.provenance.get("hamiltonian") == "xy"
        sweeps = 0 if refine is None else whole_number("refine", refine, least=0)
        rng = np.random.default_rng(stream := np.random.SeedSequence(seed))
        request = Request.checked(defects, temperature, n, sector, rng)
        network.check(request.shape, request.temperature)
        if not network.takes_sectors and request.twisted.any():
            raise InputError(
                "the paper's networks know only the sector of least twist: for another, use a "
                "spinwave model, or simulate"
            )

        repaired_before, handed_over = network.repaired, 0
        if not corrected:
            how: Way = "plain" if sweeps else "with density"
            angles, log_q = draw(network, request, rng, how, progress)
        else:
            correction = Correction(request, stream, workers, progress)
            angles, log_q = np.empty(request.defects.shape), None
            # Reading a lone sample's defects costs the network more than all of its sweeps do.
            starts: dict[Way, np.ndarray] = {"sketch": correction.lone, "plain": ~correction.lone}
            for how, chosen in starts.items():
                if chosen.any():
                    angles[chosen], _ = draw(network, request[chosen], rng, how, progress)
            correction.apply(angles)
            sweeps, handed_over = int(correction.sweeps.max()), int(correction.handed_over.sum())
        spins = Spins(angles, temperature=request.temperature, defects=request.defects, log_q=log_q)
        if refine:
            spins = refinement.refine(spins, refine, seed=seed, workers=workers, progress=progress)
        wrong = (winding_numbers(spins, workers=workers) != spins.defects).any(axis=(1, 2))
        twist = "least twist" if sector is None else np.unique(request.sector, axis=0).tolist()
        provenance = {
            "program": "xytopo-gan",
            "version": __version__,
            "method": "generator",
            "model": network.provenance,
            "seed": seed,
            "sector": twist,
            "corrected": corrected,
            "refinement": sweeps,
            "handed_over": handed_over,
            "repaired": network.repaired - repaired_before,
            "wrong_defects": int(wrong.sum()),
        }
        return attach(spins.replace(provenance=provenance), network.provenance.get("hamiltonian"))

    def generate_like(
        self,
        real: SpinsLike,
        refine: int | None = None,
        seed: int | None = None,
        *,
        workers: Workers = None,
        progress: bool = False,
    ) -> Spins:
        """One sample for each of ``real``'s, with its temperature, defects and twist.

        If ``real`` has no target defects, as in the free model, each sample's own are used, and
        the result has no target and no ``log_q``. The other arguments are those of `generate`.
        """
        real = as_spins(real)
        check_xy_torus(real, "the generator")
        if real.temperature is None:
            raise InputError("these samples have no temperature: give one (--temperature T)")
        own = winding_numbers(real, workers=workers)
        defects = own if real.defects is None else real.defects
        # The sector of a sample that misses its target says nothing about the target's.
        twisted = np.array_equal(own, defects) and torus_windings(real, workers=workers).any()
        copied = twisted and (self.network.takes_sectors or real.defects is not None)
        fake = self.generate(
            defects,
            real.temperature,
            len(real),
            refine,
            seed,
            sector=sectors_of(real.values) if copied else None,
            workers=workers,
            progress=progress,
        )
        # A density that is conditional on what no label records would pass for the whole one.
        log_q = None if copied or real.defects is None else fake.log_q
        return fake.replace(defects=real.defects, log_q=log_q)

    def generate_along(
        self,
        tracks: Any,
        size: Size,
        temperature: ArrayLike,
        refine: int | None = None,
        seed: int | None = None,
        *,
        windings: ArrayLike = (0, 0),
        workers: Workers = None,
        progress: bool = False,
    ) -> Spins:
        """A film with the defects of these tracks.

        The sector is carried along and each frame is turned to match the last, so the field does
        not jump. The spin waves of each frame are drawn afresh.

        Parameters
        ----------
        tracks : Tracks, or a table with "frame", "y", "x", "charge" and, if known, "particle"
            A table gets the frames from its first to its last, and `Tracks` all of theirs.
        size : int or (H, W)
        temperature : float, or one for each frame
        windings : (wy, wx)
            The turns around the torus in the first frame, as `xytopo.torus_windings` counts them.
        refine, seed, workers, progress
            As in `generate`.
        """
        from xytopo_gan.tracks import draw_along

        def draw(patterns: np.ndarray, sectors: np.ndarray) -> Spins:
            return self.generate(
                patterns,
                temperature,
                len(patterns),
                refine,
                seed,
                sector=sectors,
                workers=workers,
                progress=progress,
            )

        return draw_along(draw, tracks, size, windings)
