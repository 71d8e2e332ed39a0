"""What a sampler's own density q tells: its importance weights w = exp(−H/T) / q.

q is a density by the angles in radians, by solid angles, or a probability for discrete spins.
"""

from dataclasses import dataclass

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.estimate import Estimate
from xytopo.core.parallel import Workers
from xytopo.core.spins import Spins
from xytopo.hamiltonians import HamiltonianLike, resolve
from xytopo.io.arrays import SpinsLike, as_spins
from xytopo.physics.defects import winding_numbers
from xytopo.statistics.weights import (
    effective_share,
    log_mean,
    pareto_k,
    pareto_limit,
    relative_weights,
    weighted_mean,
)


@dataclass(frozen=True)
class Densities:
    """How close a sampler's density is to the Boltzmann distribution p, under one condition.

    The last three need q at real samples, and are else None. Only they can see a valley that the
    sampler leaves out (Hackett et al., arXiv:2107.00734; Nicoli et al., arXiv:2302.14082).

    Attributes
    ----------
    ess : float
        The effective share of the samples, from 0 to 1.
    pareto_k : float
        The shape of the tail of the weights.
    heavy_tailed : bool
        Whether a few weights decide so much that no weighted figure can be trusted.
    log_z : Estimate
        ln Z = −F/T of the whole lattice.
    forward_ess : float or None
        The effective share as real samples give it, 1 / ⟨w⟩⟨1/w⟩.
    forward_kl : Estimate or None
        KL(p ‖ q), in nats.
    coverage : Estimate or None
        The share of p that the sampler's own samples reach.
    """

    ess: float
    pareto_k: float
    heavy_tailed: bool
    log_z: Estimate
    forward_ess: float | None = None
    forward_kl: Estimate | None = None
    coverage: Estimate | None = None

    @classmethod
    def of(
        cls,
        log_w: np.ndarray,
        chain: np.ndarray | None = None,
        real_log_w: np.ndarray | None = None,
        real_chain: np.ndarray | None = None,
    ) -> "Densities":
        """From the `log_importance` of the sampler's samples, and of any real ones.

        >>> found = Densities.of(np.log([2, 2, 2, 2]), real_log_w=np.log([2, 2, 2e9, 2e9]))
        >>> found.ess, round(found.coverage.value, 3)
        (1.0, 0.5)
        """
        share, shape, log_z = effective_share(log_w), pareto_k(log_w), log_mean(log_w, chain)
        # Weights that are nearly equal have a tail of no consequence, whatever its shape.
        matters = relative_weights(log_w).max() > 2
        heavy = bool(matters and shape > pareto_limit(len(log_w))) or share * len(log_w) < min(
            5, len(log_w) / 2
        )
        inside = np.mean(np.isfinite(log_w))
        if real_log_w is None or not inside or not np.isfinite(real_log_w).all():
            return cls(share, shape, heavy, log_z)
        # Over p, the mean of 1/w is 1/Z times the part of q that lies inside the ensemble.
        inverse = log_mean(-real_log_w, real_chain)
        true_log_z = np.log(inside) - inverse.value
        excess, error = weighted_mean(real_log_w + relative_weights(-real_log_w), None, real_chain)
        coverage = np.exp(min(log_z.value - true_log_z, 700))
        return cls(
            share,
            shape,
            heavy,
            log_z,
            float(np.exp(true_log_z - log_mean(real_log_w).value)),
            Estimate(float(excess - 1 - true_log_z), float(error)),
            Estimate(float(coverage), float(coverage * np.hypot(log_z.error, inverse.error))),
        )


def log_importance(
    energy: np.ndarray, temperature: np.ndarray, log_q: np.ndarray, ruled_out: np.ndarray | bool
) -> np.ndarray:
    """(n,) ln w from the whole energies; −∞ for samples that lack their target defects."""
    return np.where(ruled_out, -np.inf, -energy / temperature - log_q)


def reweight(
    spins: SpinsLike,
    temperature: float | np.ndarray | None = None,
    hamiltonian: HamiltonianLike | None = None,
    *,
    workers: Workers = None,
) -> Spins:
    """Give samples with ``log_q`` the ``log_weights`` that make them a Boltzmann ensemble.

    Samples that lack their target defects have no weight, and are left out.

    Examples
    --------
    >>> uniform = Spins(np.zeros((1, 4, 4)), log_q=-16 * np.log(2 * np.pi))
    >>> reweight(uniform, temperature=2.0).log_weights.round(2)
    array([45.41])
    """
    spins = as_spins(spins, temperature=temperature, hamiltonian=hamiltonian)
    if spins.log_q is None:
        raise InputError("reweighting needs each sample's density: give log_q")
    if spins.temperature is None:
        raise InputError("reweighting needs a temperature: pass temperature= (--temperature)")
    ruled_out = np.zeros(len(spins), bool)
    if spins.defects is not None and spins.planar:
        wrong = winding_numbers(spins, workers=workers) != spins.defects
        ruled_out = np.any(wrong & spins.grid.plaquettes, axis=(1, 2))
    if ruled_out.all():
        raise InputError("no sample has its target defects, so none has any weight")
    energy = resolve(spins).energy(spins, workers=workers)
    log_w = log_importance(energy, spins.temperature, spins.log_q, ruled_out)
    kept = np.flatnonzero(~ruled_out) if ruled_out.any() else slice(None)
    return spins[kept].replace(log_weights=log_w[kept])
