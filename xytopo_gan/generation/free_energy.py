"""The free energy of a pattern of defects, with the generator's density as the yardstick."""

from dataclasses import astuple
from functools import cache, partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import expit

from xytopo.core.errors import InputError
from xytopo.core.estimate import Estimate
from xytopo.core.numbers import as_numbers
from xytopo.core.parallel import Workers
from xytopo.core.spins import Spins
from xytopo.hamiltonians import XY
from xytopo_gan.extras import require_torch
from xytopo_gan.generation.generator import load_generator
from xytopo_gan.generation.request import Request
from xytopo_gan.simulation.arguments import (
    checked_temperature,
    chosen_seed,
    simulated_shape,
    whole_number,
)
from xytopo_gan.simulation.bonds import Sector
from xytopo_gan.simulation.patterns import checked_pattern, sectors
from xytopo_gan.simulation.sampling import simulate

#: By default, the samples of each kind hold so many sites, within these bounds on their number.
_SITES, _FEWEST, _MOST = 2**18, 64, 4096
#: Two ensembles must share so many samples, or the error of a bridge between them is unreliable.
_LEAST_OVERLAP = 8
#: At this temperature defects lean on no wall for long, and the network is at its best.
_WARM = 0.6

_shipped = cache(load_generator)


def free_energy(
    defects: ArrayLike,
    temperature: float,
    seed: int | None = None,
    *,
    n: int | None = None,
    sector: Sector | None = None,
    workers: Workers = None,
) -> Any:
    """F(pattern) − F(vortex-free) of the XY model on a torus, in units of J.

    exp(−ΔF/T) is how much more often the free model has exactly these charges than none, both
    with the least twist. Sectors that tie count together.

    Each partition function comes from Bennett's acceptance ratio between raw samples of the
    shipped generator, whose density is normalised, and exact ones from `simulate`. So a valley
    that the network misses is still counted. Where the two overlap too little, the pattern is
    taken at a higher temperature and cooled in steps.

    Parameters
    ----------
    defects : (H, W) or (m, H, W) winding numbers
    temperature : float
    seed : int, optional
    n : int, optional
        Samples of each kind. The error falls as 1/√n. By default 2¹⁸ / N, from 64 to 4096.
    sector : (wy, wx), optional
        The pattern's, instead of the least twist. See `sectors`.
    workers : int or dask.distributed.Client, optional

    Returns
    -------
    Estimate, or a list of them for several patterns
        Those share their vortex-free samples, whose error then drops out of their differences.

    Raises
    ------
    InputError
        If the samples cannot support an estimate with a reliable error.

    Examples
    --------
    >>> import xytopo_gan as xg
    >>> pair = free_energy(xg.vortex_pair(8, (0, 1)), temperature=0.9, seed=0, n=500)
    >>> round(pair.value, 1), pair.error < 0.02
    (6.7, True)
    """
    given, temperature = (
        np.asarray(as_numbers(defects, "defects")),
        checked_temperature(temperature),
    )
    several = given.ndim == 3 and len(given) > 0
    require_torch()
    patterns = [checked_pattern(pattern) for pattern in (given if several else [given])]
    simulated_shape((patterns[0].shape[0], patterns[0].shape[1]))
    windings = [sectors(pattern, sector) for pattern in patterns]
    n = min(max(_SITES // patterns[0].size, _FEWEST), _MOST) if n is None else n
    n, rng = whole_number("n", n, least=_FEWEST), np.random.default_rng(chosen_seed(seed))
    log_partition = partial(_log_partition, temperature=temperature, n=n, rng=rng, workers=workers)
    empty = log_partition(0 * patterns[0], (0, 0))

    def difference(pattern: np.ndarray, tied: list[Sector]) -> Estimate:
        if not pattern.any() and tied == [(0, 0)]:
            return Estimate(0.0, 0.0)
        values, errors = np.array([astuple(log_partition(pattern, each)) for each in tied]).T
        total = np.logaddexp.reduce(values)
        error = np.hypot(empty.error, np.linalg.norm(np.exp(values - total) * errors))
        return Estimate(float(temperature * (empty.value - total)), float(temperature * error))

    differences = list(map(difference, patterns, windings))
    return differences if several else differences[0]


def _log_partition(
    pattern: np.ndarray,
    sector: Sector,
    temperature: float,
    n: int,
    rng: np.random.Generator,
    workers: Workers,
) -> Estimate:
    """ln Z of one sector."""
    from xytopo_gan.generation.network import draw, log_density
    from xytopo_gan.networks.spinwave.generator import SpinWaveGenerator

    def exact(at: float) -> Spins:
        seed = int(rng.integers(2**53))
        return simulate(pattern.shape, at, n, pattern, seed, sector=sector, workers=workers)

    network, energy = _shipped().network, XY().energy
    assert isinstance(network, SpinWaveGenerator)
    nearest = float(np.clip(temperature, network.temperatures[0], network.temperatures[-1]))
    for anchor in dict.fromkeys([nearest, max(nearest, _WARM)]):
        request, true = Request.checked(pattern, anchor, n, sector, rng), exact(anchor)
        raw, log_q = draw(network, request, rng, "with density")
        assert log_q is not None
        at_true = -energy(true) / anchor - log_density(network, request, true.values)
        if (log_z := bridge(-energy(Spins(raw)) / anchor - log_q, at_true)) is not None:
            break
    else:
        raise _too_few(n)

    # The energy's spread is about T·√(N/2), so each step moves it by one standard deviation.
    count = int(np.ceil(abs(np.log(temperature / anchor)) * np.sqrt(pattern.size / 2)))
    ladder, steps, before = np.geomspace(anchor, temperature, count + 1), [log_z], None
    for here, there in pairwise(ladder):
        before, after = energy(exact(here)) if before is None else before, energy(exact(there))
        change, half = 1 / here - 1 / there, n // 2
        # Each half serves one step, so that the steps' errors are independent.
        if (step := bridge(change * before[half : 2 * half], change * after[:half])) is None:
            raise _too_few(n)
        steps, before = [*steps, step], after
    values, errors = np.array([astuple(step) for step in steps]).T
    return Estimate(values.sum(), float(np.linalg.norm(errors)))


def bridge(at_start: np.ndarray, at_end: np.ndarray) -> Estimate | None:
    """ln(Z_end / Z_start) by Bennett's acceptance ratio (J. Comput. Phys. 22, 245, 1976).

    The arguments are ln(p_end / p_start), unnormalised, at equally many independent samples of
    each. The result is None if the two overlap too little.
    """

    def acceptances(log_ratio: float) -> np.ndarray:
        return expit([at_start - log_ratio, log_ratio - at_end])

    both = np.concatenate([at_start, at_end])
    root = brentq(lambda x: np.subtract(*acceptances(x).sum(1)), both.min() - 1, both.max() + 1)
    accepted = acceptances(root)
    overlap = accepted[0].sum()
    if overlap < _LEAST_OVERLAP:
        return None
    return Estimate(root, float(np.sqrt(len(at_start) * accepted.var(1, ddof=1).sum()) / overlap))


def _too_few(n: int) -> InputError:
    return InputError(
        f"{n} samples cannot give this free energy with a reliable error, because the generator "
        "fits the pattern too loosely: raise n, or take a smaller lattice or fewer defects"
    )
