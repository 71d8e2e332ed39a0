"""What the networks learn from, and the callbacks that watch them."""

from dataclasses import replace

import numpy as np
import pytest
import torch

import xytopo as xt
import xytopo_gan as xg
from xytopo.hamiltonians import XY
from xytopo_gan.networks.base import Conditions
from xytopo_gan.networks.spinwave.generator import SpinWaveGenerator

pytestmark = pytest.mark.usefixtures("blank_plots")

NARROW = {"channels": 4, "rounds": 1, "stages": 1, "width": 8, "couplings": 2, "isotropic": False}
SMALL = replace(xg.PRESETS["spinwave"], network=NARROW, warm_up=5, generator_rate=0.04)


def bond_variances(spins):
    bonds = (np.angle(np.exp(1j * np.diff(spins.angles, axis=axis))) for axis in (1, 2))
    return [each.var() for each in bonds]


def test_it_learns_anisotropic_data_and_is_not_corrected_towards_another_model(tmp_path):
    ky, kx = np.meshgrid(*[4 * np.sin(np.pi * np.fft.fftfreq(6)) ** 2] * 2, indexing="ij")
    stiffness = np.where(ky + kx > 0, 0.4 * ky + 1.6 * kx, np.inf)
    noise = np.fft.fft2(np.random.default_rng(0).normal(size=(2000, 6, 6)))
    data = xt.Spins(np.fft.ifft2(noise * np.sqrt(0.1 / stiffness)).real, temperature=0.2)
    xg.train(data, tmp_path, SMALL, steps=150, seed=0, device="cpu")
    fake = xg.load_generator(tmp_path).generate_like(data, seed=0)
    assert (fake.provenance["corrected"], fake.provenance["refinement"]) == (False, 0)
    assert bond_variances(fake) == pytest.approx(bond_variances(data), rel=0.1)


def test_the_free_energy_is_that_of_the_hamiltonian():
    network = SpinWaveGenerator((6, 6), (0.5,), **NARROW)
    conditions, found = Conditions(torch.zeros(4, 6, 6), torch.full((4,), 0.5)), []
    for couplings in ({}, {"jx": 1.5, "jy": 0.5, "nematic": 0.3}):
        torch.manual_seed(0)
        bonds, free_energy = network.draw(conditions, **couplings)
        spins = xt.Spins(network.to_angles(bonds.detach(), conditions).double().numpy())
        found.append(free_energy.detach().numpy() - XY(**couplings).energy(spins) / 0.5)
    assert np.ptp(found[1] - found[0]) < 1e-3


def test_a_model_of_the_xy_hamiltonian_is_corrected(spins, tmp_path):
    run = xg.train(spins, tmp_path, SMALL, steps=1, hamiltonian=XY(), device="cpu")
    assert {"generator_likelihood", "generator_free_energy"} <= set(run.metrics)
    assert xg.load_generator(tmp_path).generate_like(spins[:2]).provenance["corrected"]
    with pytest.raises(xt.InputError, match="has the Hamiltonian xy"):
        xg.train(spins, tmp_path, resume=True, hamiltonian="xy:jx=2")


@pytest.mark.parametrize(
    ("preset", "hamiltonian", "message"),
    [
        ("paper-small", "xy", "data alone"),
        (replace(SMALL, crps=1), None, "only a U-Net"),
        ("spinwave", "xy:field=0.1", "no field"),
        ("spinwave", "ising", "XY model"),
        ("spinwave", "xy:jx=1.5", "not in equilibrium"),
        (replace(SMALL, likelihood=0), None, "no loss"),
    ],
)
def test_a_hamiltonian_that_cannot_be_used_is_refused(
    spins, tmp_path, preset, hamiltonian, message
):
    with pytest.raises(xt.InputError, match=message):
        xg.train(spins, tmp_path, preset, steps=1, hamiltonian=hamiltonian)


def test_callbacks_add_metrics_and_can_stop_a_run(spins, tmp_path):
    def until_25(step, generator):
        if step >= 25:
            raise StopIteration
        return {"sides": torch.tensor(generator.network.shape).sum()}

    xt.measure(spins[:24], diameter_samples=0).save(tmp_path / "reference.npz")
    validation = xg.Validation(tmp_path / "reference.npz")
    run = xg.train(spins, tmp_path, SMALL, steps=99, callbacks=[until_25, validation], device="cpu")
    assert run.steps_done == xg.load_generator(tmp_path).network.provenance["steps"] == 25
    assert run.metrics["sides"].iloc[0] == 16
    assert run.metrics["validation/p_value"].iloc[-1] == validation.result.p_value


def test_the_ranked_probability_score_teaches_a_unet_the_size_of_the_datas_waves(tmp_path):
    cold = xg.simulate(8, 0.1, 500, np.zeros((8, 8), int), seed=0)
    data, preset = xt.Spins(cold.angles, temperature=0.2), xg.PRESETS["paper-small"]
    network = {**preset.network, "widths": [4]}
    preset = replace(preset, network=network, adversarial=0, generator_rate=0.02, warm_up=0)
    xg.train(data, tmp_path, preset, steps=100, seed=0, device="cpu")
    fake = xg.load_generator(tmp_path).generate_like(data, seed=0)
    assert bond_variances(fake) == pytest.approx(bond_variances(data), rel=0.1)
