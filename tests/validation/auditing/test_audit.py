import json
from functools import cache

import numpy as np
import pytest
from scipy.special import logsumexp, softmax

import xytopo as xt
import xytopo_gan as xg
from tests.physics.balance import samplers
from tests.physics.balance.cases import CASES, exact
from xytopo.hamiltonians import Clock

Y, X = np.indices((16, 16))


@cache
def free(temperature=0.8):
    return xg.simulate(16, temperature, 500, seed=1, workers=1).angles


@cache
def clock_states(temperature):
    angles, energy = samplers.all_states(samplers.xy(), 3, (3, 3))
    return angles, -energy / temperature


def first(angles, temperature=0.8, **options):
    found = xt.audit(xt.Spins(angles, temperature=temperature), alpha=0.005, **options)
    return found.verdict, found.diagnoses[0].fault if found.diagnoses else None


@pytest.mark.parametrize("name", CASES)
def test_exact_samples_pass_and_fail_at_another_temperature(name):
    hamiltonian, spins = exact(name)
    assert xt.audit(spins, hamiltonian=hamiltonian, alpha=0.005).verdict == "consistent"
    wrong = xt.audit(spins.replace(temperature=1.2 * spins.temperature), hamiltonian=hamiltonian)
    assert wrong.verdict == "different"
    assert "too cold" in wrong.diagnoses[0].text


@pytest.mark.parametrize("drawn_at", [1.8, 2.6])
def test_false_alarms_keep_their_rate_with_and_without_weights(drawn_at):
    rng, (angles, log_q) = np.random.default_rng(0), clock_states(drawn_at)
    p_values, log_w = [], clock_states(1.8)[1] - log_q
    for seed, drawn in enumerate(rng.choice(len(angles), (50, 200), p=softmax(log_q))):
        spins = xt.Spins(angles[drawn], temperature=1.8, log_weights=log_w[drawn])
        p_values.append(xt.audit(spins, hamiltonian=Clock(3), seed=seed).p_value)
    assert np.sum(np.less_equal(p_values, 0.05)) <= 6
    assert 0.4 < np.mean(p_values) < 0.7


def _saturated(a):
    return np.arctan2(np.tanh(0.7 * np.sin(a)), np.tanh(0.7 * np.cos(a)))


def _one_handed(a):
    return a * np.sign(np.sin(np.roll(a, -1, 2) - a).sum(axis=(1, 2), keepdims=True))


def _weak_waves(a):
    phase = np.angle(np.exp(1j * a).sum(axis=(1, 2), keepdims=True))
    modes = np.fft.fft2(samplers.wrapped(a - phase))
    modes *= np.hypot(np.minimum(Y, 16 - Y), np.minimum(X, 16 - X)) == 1
    return a - 0.15 * np.fft.ifft2(modes).real


def _noise(a, rows):
    a = a.copy()
    a[rows] = np.random.default_rng(0).uniform(0, 7, a[rows].shape)
    return a


@pytest.mark.parametrize(
    ("fault", "alter"),
    [
        ("periodic_pattern", lambda a: a + 0.02 * (-1) ** (Y + X)),
        ("local", lambda a: a + 0.3 * ((Y == 3) & (X == 9))),
        ("direction", _saturated),
        ("current", _one_handed),
        ("current", lambda a: a + 2 * np.pi * X / 16),
        ("long_waves", _weak_waves),
        ("outliers", lambda a: _noise(a, slice(200, 220))),
        ("repeats", lambda a: a[np.random.default_rng(0).integers(100, size=500)]),
        ("temperature", lambda a: _noise(a, slice(None))),
    ],
)
def test_a_fault_is_named_with_no_reference(fault, alter):
    assert first(alter(free())) == ("different", fault)


def test_a_seam_is_found_at_its_place():
    spins = samplers.sample(samplers.xy(), 0.6, 400, (6, 6), periodic=(True, False), sweeps=40)
    diagnosis = xt.audit(spins.replace(periodic=(True, True))).diagnoses[0]
    assert diagnosis.fault == "seam"
    assert diagnosis.place.sites[:, 5].all() and not diagnosis.place.sites[:, 1:4].any()


def test_other_couplings_are_named_and_fitted():
    _, spins = exact("xy")
    found = xt.audit(spins, hamiltonian="xy:jx=0.95,jy=0.95,nematic=0.3,field=0.1")
    assert found.diagnoses[0].fault == "anisotropy"
    assert abs(found.fit["jx"].value - 1.2) < 3 * found.fit["jx"].error < 0.4


def test_the_direction_counts_only_where_the_hamiltonian_has_one():
    assert first(free() - free()[:, :1, :1]) == ("consistent", None)
    for name, alter in [("xy", lambda v: v + np.pi), ("heisenberg", lambda v: -v)]:
        hamiltonian, spins = exact(name)
        found = xt.audit(spins.replace(values=alter(spins.values)), hamiltonian=hamiltonian)
        assert found.diagnoses[0].fault == "direction"


def test_errors_of_opposite_sign_do_not_cancel_over_the_labels():
    labels = np.repeat([0.79, 0.81], 250) + np.linspace(-0.04, 0.04, 500)
    assert first(free(), labels) == ("different", "condition")


def test_rounding_for_storage_is_no_heat_and_a_clock_model_is_no_xy_model():
    angles = xg.simulate(16, 0.02, 300, seed=1, workers=1).angles
    assert first(np.round(angles / 0.045) * 0.045, 0.02) == ("consistent", None)
    assert (
        "clock"
        in xt.audit(xt.Spins(np.round(free() * 2 / np.pi) % 4 * np.pi / 2), 0.8).diagnoses[0].text
    )


def test_a_few_samples_without_their_defects_rule_out_consistent():
    _, spins = exact("pinned")
    values = spins.values.copy()
    values[7] = 0.1 * np.random.default_rng(0).normal(size=spins.lattice)
    found = xt.audit(spins.replace(values=values))
    assert found.verdict != "consistent"
    assert any(each.samples == (7,) for each in found.diagnoses)


def test_densities_reach_every_result():
    rng, (angles, log_q) = np.random.default_rng(0), clock_states(2.2)
    log_p, log_q = clock_states(1.8)[1], log_q - logsumexp(log_q)
    fake, real = (
        xt.Spins(angles[drawn], temperature=1.8, log_q=log_q[drawn])
        for drawn in (rng.choice(len(angles), 1000, p=softmax(logs)) for logs in (log_q, log_p))
    )
    found, share = (
        xt.audit(fake, hamiltonian="clock:q=3"),
        1 / (softmax(log_p) ** 2 @ np.exp(-log_q)),
    )
    assert found.verdict == "different"
    assert found.ess == pytest.approx(share, abs=0.04)
    assert abs(found.log_z.value - logsumexp(log_p)) < 3 * found.log_z.error
    assert json.loads(found.to_json())["ess"] == found.metrics()["ess"]
    assert xt.audit(xt.reweight(fake), hamiltonian="clock:q=3", alpha=0.005).verdict == "consistent"
    result = xt.compare(real, fake, diameter_samples=0)
    assert result.metrics()["forward_ess"] == pytest.approx(share, abs=0.06)
    assert "coverage" in result.summary() and "ln Z" in xt.analyze(fake[:50]).summary()
    assert xt.audit(real.replace(log_q=None), hamiltonian="clock:q=3").ess is None


def test_the_result_does_not_depend_on_the_workers():
    one, three = (xt.audit(free()[:200], 0.8, workers=n).to_json() for n in (1, 3))
    assert one == three


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((slice(None), None, None), "needs a temperature"),
        ((slice(1), 0.8, None), "many configurations"),
        ((slice(None), 0.8, "ising"), "2 states"),
        ((slice(None), 0.8, "heisenberg"), "three-component"),
    ],
)
def test_what_cannot_be_audited_is_refused(arguments, message):
    with pytest.raises(xt.InputError, match=message):
        xt.audit(xt.Spins(free()[arguments[0]]), *arguments[1:])


def test_few_samples_are_inconclusive():
    assert first(free()[:8]) == ("inconclusive", None)


def test_a_sampler_that_makes_no_vortices_is_found_and_so_is_one_that_makes_unwanted_ones():
    none = np.zeros((16, 16), int)
    found = xt.audit(xg.simulate(16, 0.8, 200, none, seed=0, workers=1).replace(defects=None))
    assert found.verdict == "different" and "too few vortices" in found.diagnoses[0].text
    found = xt.audit(xt.Spins(free()[:200], temperature=0.8, defects=none))
    assert found.verdict == "different" and "other defects" in found.diagnoses[0].text


def test_an_antiferromagnet_needs_its_sign():
    angles = free()[:200] + np.pi * (X + Y)
    assert first(angles, hamiltonian="xy:jx=-1,jy=-1") == ("consistent", None)
    assert "opposite sign" in xt.audit(xt.Spins(angles), 0.8).diagnoses[0].text


def _cold(states, shape, temperature, size):
    angles, energy = samplers.all_states(samplers.xy(), states, shape)
    drawn = np.random.default_rng(0).choice(len(angles), size, p=softmax(-energy / temperature))
    return [xt.Spins(angles[each], temperature=temperature) for each in drawn]


def test_the_luck_of_one_seed_is_not_shared_by_all_cold_ensembles():
    def z(spins, seed):
        found = xt.audit(spins, hamiltonian=Clock(3), seed=seed).measures
        return next(each.z for each in found if each.measure == "temperature")

    ensembles = _cold(3, (3, 3), 0.9, (24, 200))
    found = np.array([[z(spins, seed) for spins in ensembles] for seed in range(4)])
    assert np.sum(found.mean(axis=1) ** 2) * len(ensembles) < 20  # about 4, were they independent
    assert z(ensembles[0], 0) == found[0, 0]


def test_a_fit_to_a_few_excitations_is_nan_or_has_an_honest_error():
    true = {"j": 1, "field": 0}
    for temperature, expected in (1.1, 0), (2.0, 20):
        ensembles = _cold(2, (3, 4), temperature, (10, 200))
        fits = [xt.audit(spins, hamiltonian="ising").fit for spins in ensembles]
        z = np.array([(fit[k].value - true[k]) / fit[k].error for fit in fits for k in true])
        assert np.isfinite(z).sum() >= expected
        assert not (np.abs(z) > 3.5).any()


@pytest.mark.parametrize("term", ["nematic", "field"])
def test_a_missing_term_is_named_in_place_of_the_temperature(term):
    spins = samplers.sample(samplers.xy(**{term: 0.15}), 0.7, 500, (6, 6))
    found = xt.audit(spins, 0.7).diagnoses
    assert found[0].text.startswith(f"The coupling {term} fits 0.1")
    assert "temperature" not in [each.fault for each in found]


def test_a_chain_whose_direction_alone_is_slow_is_a_chain_in_a_field():
    rng, weak = np.random.default_rng(0), "xy:field=1e-6"
    moment = np.angle(np.exp(1j * free()).sum(axis=(1, 2), keepdims=True))
    wandering = free() - moment + np.cumsum(rng.normal(0, 0.3, moment.shape), axis=0)
    found = xt.audit(xt.Spins(wandering, temperature=0.8), hamiltonian=weak, alpha=0.005)
    assert found.conditions[0].n_effective < 50
    assert found.verdict != "different"
