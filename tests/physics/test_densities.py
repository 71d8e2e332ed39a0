import numpy as np
import pytest
from scipy.special import logsumexp, softmax

import xytopo as xt
from tests.physics.balance import samplers
from xytopo.hamiltonians import Clock, Ising
from xytopo.physics.densities import Densities, reweight


@pytest.mark.parametrize(
    ("hamiltonian", "field", "shape", "temperature"),
    [(Ising(field=0.1), 0.1, (4, 4), 2.5), (Clock(3), 0, (3, 3), 1.5)],
    ids=str,
)
def test_ln_z_and_reweighted_energies_match_exact_sums(hamiltonian, field, shape, temperature):
    angles, energy = samplers.all_states(samplers.xy(field=field), hamiltonian.states, shape)
    q = softmax(-energy / (1.2 * temperature))
    drawn = np.random.default_rng(0).choice(len(q), 4000, p=q)
    spins = xt.Spins(angles[drawn], log_q=np.log(q[drawn]))
    weighted = reweight(spins, temperature, hamiltonian)
    found = Densities.of(weighted.log_weights)
    assert abs(found.log_z.value - logsumexp(-energy / temperature)) < 3 * found.log_z.error < 0.05
    assert not found.heavy_tailed
    row, exact = xt.observables(weighted).iloc[0], softmax(-energy / temperature) @ energy
    assert abs(row["energy"] - exact / spins.n_sites) < 3 * row["energy_error"] < 0.05


def test_only_the_forward_measures_see_a_missing_valley():
    angles, energy = samplers.all_states(samplers.xy(), 2, (3, 3))
    p = softmax(-energy / 2)
    q = np.where(np.cos(angles).sum(axis=(1, 2)) > 0, 2 * (1 - 1e-6), 2e-6) * p
    rng, log_w = np.random.default_rng(0), -energy / 2 - np.log(q)
    fake, real = (log_w[rng.choice(len(p), 2000, p=each)] for each in (q, p))
    found = Densities.of(fake, real_log_w=real)
    assert found.ess > 0.99 and found.forward_ess < 1e-4
    assert abs(found.coverage.value - 0.5) < 3 * found.coverage.error < 0.05
    assert abs(found.forward_kl.value - p @ np.log(p / q)) < 3 * found.forward_kl.error < 0.5


def test_heavy_tails_are_flagged():
    assert Densities.of(np.random.default_rng(0).normal(0, 4, 2000)).heavy_tailed


def test_samples_without_their_target_defects_get_no_weight():
    angles = np.stack([np.zeros((6, 6)), samplers.pair((6, 6), 2)])
    spins = xt.Spins(angles, defects=np.zeros((6, 6)), log_q=0.0, temperature=1.0)
    assert reweight(spins).log_weights.tolist() == [72]
    with pytest.raises(xt.InputError, match="target defects"):
        reweight(spins[1])
