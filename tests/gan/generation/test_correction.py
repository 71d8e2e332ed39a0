import numpy as np
import pytest

import xytopo as xt
import xytopo_gan as xg
from xytopo.hamiltonians import XY
from xytopo_gan.generation.correction import Correction
from xytopo_gan.generation.evidence import have_forgotten
from xytopo_gan.generation.request import Request

#: At T = 0.1 both have several valleys, and sweeps take hundreds of steps to leave the second's.
CROWDED, GLASSY = (xg.random_pairs(16, 8, 5, seed) for seed in (4, 11))


def distance(real, fake):
    """The largest difference, in standard errors, of the energy and of the mean of each bond."""

    def columns(spins):
        bonds = [np.sin(np.roll(spins.angles, -1, axis) - spins.angles) for axis in (1, 2)]
        return np.column_stack([XY().energy(spins), *(b.reshape(len(b), -1) for b in bonds)])

    a, b = columns(real), columns(fake)
    return np.abs((a.mean(0) - b.mean(0)) / np.sqrt(a.var(0) / len(a) + b.var(0) / len(b))).max()


def corrected(angles, defects, temperature):
    request = Request.checked(defects, temperature, len(angles), None, np.random.default_rng(0))
    correction = Correction(request, np.random.SeedSequence(0), 1, False)
    correction.apply(angles)
    return correction


def test_the_default_is_right_where_the_raw_network_is_not(generator):
    real = xg.simulate(16, 0.1, 400, CROWDED, seed=0)
    assert distance(real, generator.generate(CROWDED, 0.1, 400, refine=0, seed=1)) > 6
    assert distance(real, generator.generate(CROWDED, 0.1, 400, seed=1)) < 4.2


@pytest.mark.parametrize("temperatures", [0.4, 0.4 + 1e-9 * np.arange(600)], ids=["one", "rare"])
def test_sweeps_alone_mend_a_poor_start_at_any_place(temperatures):
    pattern = xg.vortex_pair(8, (1, 2))
    shifts = np.random.default_rng(0).integers(8, size=(600, 2))

    def moved(fields, sign=1):
        return np.stack([np.roll(f, sign * s, (0, 1)) for f, s in zip(fields, shifts, strict=True)])

    angles, defects = moved([xg.ground_state(pattern)] * 600), moved([pattern] * 600)
    assert not corrected(angles, defects, temperatures).handed_over.any()
    assert np.array_equal(xt.winding_numbers(angles), defects)
    assert distance(xg.simulate(8, 0.4, 600, pattern, seed=0), xt.Spins(moved(angles, -1))) < 4.2


def test_only_the_condition_that_sweeps_cannot_mend_is_handed_over(generator):
    patterns = np.stack([GLASSY, xg.vortex_pair(16, (0, 3)), GLASSY])
    spins = generator.generate(patterns, 0.1, seed=0)
    assert spins.provenance["handed_over"] == 2
    assert np.array_equal(xt.winding_numbers(spins), patterns)
    assert spins.log_q is None


def test_the_result_is_the_same_for_any_workers(generator):
    patterns = np.stack([xg.random_pairs(8, 2, seed=max(seed, 40)) for seed in range(80)])
    one, two = (generator.generate(patterns, 0.5, seed=0, workers=count) for count in (1, 2))
    assert np.array_equal(one.angles, two.angles)


@pytest.mark.parametrize("fault", [None, "slow", "stuck scout", "stuck samples", "elsewhere"])
def test_the_evidence_fails_for_each_way_of_not_forgetting(fault):
    rng = np.random.default_rng(0)
    scouts, samples = rng.normal(size=(6, 40, 32)), rng.normal(size=(6, 40, 1000))
    if fault == "slow":
        samples[:, 7] += 0.5 * rng.normal(size=1000)
    scouts[:, 7, 0] += 7 * (fault == "stuck scout")
    samples[:, 7, :5] += 7 * (fault == "stuck samples")
    samples[:, 7] += 1.2 * (fault == "elsewhere")
    assert have_forgotten(scouts, samples) == (fault is None)
