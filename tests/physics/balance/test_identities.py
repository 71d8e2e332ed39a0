import numpy as np
import pytest
from scipy.special import softmax

import xytopo as xt
from tests.physics.balance import samplers
from tests.physics.balance.cases import CASES, exact
from xytopo.hamiltonians import XY, Clock
from xytopo.physics.balance.excesses import Identities
from xytopo.physics.balance.fit import Fit
from xytopo.physics.balance.moves import Moves


def excesses(hamiltonian, spins):
    return Identities(hamiltonian, spins.grid)(spins, np.random.default_rng(0))


def largest_z(column):
    return np.max(
        np.abs(column.sum(axis=0)) / np.sqrt(np.sum(column**2, axis=0) + 1e-20), initial=0
    )


@pytest.mark.parametrize("name", CASES)
def test_every_excess_has_mean_zero_in_exact_samples(name):
    hamiltonian, spins = exact(name)
    assert spins.defects is None or np.abs(spins.defects[0]).sum() == 2
    found = excesses(hamiltonian, spins)
    columns = [found.terms, found.heat, found.far, found.cosines, *found.sines, found.harmonics]
    columns += [found.power[0] - found.power[1], found.twists, found.turns, found.currents]
    columns += [found.vortices, found.skew]
    assert max(largest_z(column) for column in columns if column is not None) < 4


@pytest.mark.parametrize("name", CASES)
def test_the_fit_finds_the_temperature_and_the_couplings_from_far_off(name):
    hamiltonian, spins = exact(name)
    for factor in (1, 3):
        labelled = spins.replace(temperature=spins.temperature * factor)
        fit = Fit(labelled, hamiltonian, excesses(hamiltonian, labelled).scores)
        ratio = fit.temperature_ratio()
        assert abs(ratio.value - 1 / factor) < 3.5 * ratio.error < 0.12
        for term, found in fit.couplings().items():
            assert abs(found.value - factor * hamiltonian.couplings[term]) < 3.5 * found.error


def test_fitted_values_cover_the_true_ones_at_their_stated_rate():
    angles, energy = samplers.all_states(samplers.xy(), 3, (3, 3))
    drawn = np.random.default_rng(0).choice(len(energy), 20000, p=softmax(-energy / 1.8))
    spins = xt.Spins(angles[drawn], temperature=1.8)
    scores, z = excesses(Clock(3), spins).scores, []
    for part in np.arange(len(spins)).reshape(200, -1):
        ratio = Fit(spins[part], Clock(3), scores[part]).temperature_ratio()
        z.append((ratio.value - 1) / ratio.error)
    assert np.mean(np.abs(z) < 1) == pytest.approx(0.68, abs=0.08)
    assert np.mean(np.abs(z) < 1.96) == pytest.approx(0.95, abs=0.04)


def test_noise_and_ground_states_fit_no_temperature():
    noise = np.random.default_rng(1).uniform(0, 7, (100, 8, 8))
    for angles, hamiltonian in [(noise, XY()), (0 * noise, XY()), (0 * noise, Clock(4))]:
        spins = xt.Spins(angles, temperature=0.5)
        ratio = Fit(spins, hamiltonian, excesses(hamiltonian, spins).scores).temperature_ratio()
        assert not 0.02 < ratio.value < 50


def test_pinned_spins_break_the_identities_of_free_ones():
    hamiltonian, spins = exact("pinned")
    assert largest_z(excesses(hamiltonian, spins.replace(defects=None)).sines[0]) > 6


@pytest.mark.parametrize("states", [None, 4, 6])
def test_a_move_is_allowed_only_if_it_keeps_the_charges(states):
    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, (200, 4, 4))
    if states:
        angles = np.rint(angles * states / (2 * np.pi)) * 2 * np.pi / states
    spins = xt.Spins(angles, temperature=5.0, defects=samplers.charges(angles))
    moves = Moves(spins, Clock(states) if states else XY(), 1.0)
    for move in (*moves.small(), *moves.large()):
        moved = angles.copy()
        moved[:, 1, 2] = move.moved.angle[:, 1, 2]
        kept = (samplers.charges(moved) == spins.defects).all(axis=(1, 2))
        allowed = move.weight[:, 1, 2] > 0
        assert kept[allowed].all()
        assert allowed[kept].mean() > 0.8  # not if all four bonds pass π together
