"""The pilot run, and cold, crowded patterns."""

import numpy as np
import pytest
from scipy.signal import lfilter

import xytopo as xt
import xytopo_gan as xg
from tests.gan.simulation import naive
from xytopo_gan.simulation import mixing, sampling, tempering
from xytopo_gan.simulation.chains import Chains, Moves, to_radians

#: Its chains stay in different valleys at T = 0.02 unless they are tempered.
CROWDED = xg.random_pairs(8, 4, seed=11)


def records(correlation, length=48):
    """(chains, time, 1) of a stationary AR(1) process."""
    noise = np.random.default_rng(0).normal(size=(32, 500 + length, 1))
    return lfilter([1], [1, -correlation], noise, axis=1)[:, 500:]


def test_autocorrelation_of_a_known_process():
    blocks = np.split(records(0.6, 2000), 2)
    found = mixing._correlations([mixing.Trace.of(block, 4) for block in blocks])[1:]
    assert found.ravel() == pytest.approx([0.6, 0.36, 0.216], abs=0.02)


def test_the_decay_time_is_found_or_left_open():
    assert mixing._decay_time(records(np.exp(-1 / 2))) == pytest.approx(2, rel=0.25)
    assert mixing._decay_time(records(0.97)) is None


@pytest.mark.parametrize("blocks", [1, 32])
def test_one_chain_that_disagrees_is_noticed(blocks):
    def look_independent():
        return mixing.look_independent([mixing.Trace.of(x, 2) for x in np.split(white, blocks)])

    white = records(0)
    assert look_independent()
    white[0] += 4
    assert not look_independent()
    assert mixing._decay_time(white) is None


def test_the_monitor_measures_energy_and_magnetization():
    angles = np.random.default_rng(0).normal(size=(32, 5, 7))
    chains = Chains.starting_at(angles, 1.0, Moves.suiting((5, 7), None), None)
    energy, moment = mixing.Monitor(np.zeros((5, 7)))(chains.ticks)[:2] / 35
    assert energy - 2 == pytest.approx(naive.energy(angles), abs=1e-5)
    assert moment == pytest.approx(naive.magnetization(angles), abs=1e-5)


def test_samples_that_fail_their_check_are_drawn_again(monkeypatch):
    def too_hasty_at_first(chains, defects, progress):
        yield mixing.Plan(chains, 100, 1)
        yield mixing.Plan(chains, 100, 20)

    monkeypatch.setattr(sampling, "plans", too_hasty_at_first)
    assert xg.simulate(8, 1.1, 1000, seed=0).provenance["thinning"] == 20


def test_tempering_leaves_the_true_model_as_it_is():
    defects, temperature = xg.vortex_pair(12, (0, 2)), 0.2
    plain = xg.simulate(12, temperature, 3200, defects, seed=0).angles
    moves, heated = Moves.suiting((12, 12), defects), tempering.heated_bonds(defects)
    chains = Chains.starting_at(plain[::100], temperature, moves, np.random.default_rng(0))
    ladder = tempering.Ladder.above(chains, heated, tempering.ladder_couplings(heated, temperature))
    tempered = []
    for _ in range(100):
        ladder.advance(5)
        tempered.extend(np.moveaxis(to_radians(ladder.ticks), -1, 0))
    assert len(ladder.rungs) > 2 and not heated.all()
    assert abs(naive.deviation(naive.energy(np.array(tempered)), naive.energy(plain))) < 3.5


def chains_agree(spins):
    """Whether each bond varies far less between the chains' means than within a chain."""
    bonds = naive.bonds(spins.angles).reshape(2, 32, -1, *spins.lattice)
    return (bonds.mean(axis=2).var(axis=1) < 0.3 * bonds.var(axis=2).mean(axis=1)).all()


def test_a_crowded_cold_pattern_is_tempered_until_its_chains_agree():
    spins = xg.simulate(8, 0.02, 640, CROWDED, seed=0, chains=32)
    assert spins.provenance["tempered"] and spins.provenance["checked"]
    assert (naive.charges(spins.angles) == CROWDED).all()
    assert chains_agree(spins)
    assert not chains_agree(xg.simulate(8, 0.02, 640, CROWDED, 0, burn_in=200, thinning=20))


def test_chains_that_cannot_be_brought_to_agree_are_refused(monkeypatch):
    monkeypatch.setattr(mixing, "_TEMPERING_EFFORT", 0)
    with pytest.raises(xt.InputError, match="still disagree"):
        xg.simulate(8, 0.02, 10, CROWDED, seed=0)
