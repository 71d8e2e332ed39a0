import numpy as np
import pytest

import xytopo as xt
import xytopo_gan as xg
from tests.gan.simulation import naive


@pytest.fixture(scope="module")
def data():
    return xg.make_dataset(12, 5400, seed=0, temperatures=[0.3, 0.8], max_distance=3)


def test_the_default_composition_is_the_papers():
    data = xg.make_dataset(samples=27, seed=0)
    pinned = data.defects.any(axis=(1, 2))
    assert data.lattice == (16, 16)
    assert np.sort(data.temperature[~pinned]) == pytest.approx(np.arange(1, 10) / 10)
    assert np.sort(data.temperature[pinned]) == pytest.approx(np.arange(1, 10).repeat(2) / 10)
    assert xt.pair_distance(data).max() <= 5


def test_pairs_take_every_place_and_direction(data):
    patterns = data.defects[data.defects.any(axis=(1, 2))]
    vortices, antivortices = (np.argwhere(patterns == charge)[:, 1:] for charge in (1, -1))
    offsets = {tuple(offset) for offset in (antivortices - vortices + 6) % 12 - 6}
    steps = range(-3, 4)
    assert offsets == {(y, x) for y in steps for x in steps if 0 < np.hypot(y, x) <= 3}
    assert len(np.unique(vortices, axis=0)) == 144
    assert len(patterns) == 3600


def test_the_order_is_random_and_no_sample_repeats(data):
    assert np.mean(np.diff(data.temperature) == 0) == pytest.approx(0.5, abs=0.03)
    assert len(np.unique(naive.energy(data.angles))) == len(data)


def test_each_label_belongs_to_its_sample(data):
    assert np.array_equal(naive.charges(data.angles), data.defects)
    for temperature in 0.3, 0.8:
        own = data.angles[(data.temperature == temperature) & (xt.pair_distance(data) == 3)]
        exact = xg.simulate(12, temperature, 1000, xg.vortex_pair(12, (0, 3)), seed=0).angles
        for measure in naive.energy, naive.magnetization:
            assert abs(naive.deviation(measure(own), measure(exact))) < 3.5


def test_several_pairs_on_a_rectangle_for_any_workers():
    options = {"seed": 0, "temperatures": [0.6], "pairs": 3, "patterns": 6}
    data, twin = (xg.make_dataset((7, 10), 90, workers=w, **options) for w in (1, 2))
    assert np.array_equal(data.angles, twin.angles)
    assert np.array_equal(naive.charges(data.angles), data.defects)
    assert np.bincount((data.defects == 1).sum(axis=(1, 2))).tolist() == [30, 20, 20, 20]
    for angles, defects in zip(data.angles, data.defects, strict=True):
        assert tuple(naive.sector(angles)) in xg.sectors(defects)


@pytest.mark.parametrize("samples", [1, 5])
def test_any_number_of_samples_is_met(samples):
    data = xg.make_dataset(4, samples, seed=0, temperatures=[0.5, 0.6])
    assert np.array_equal(naive.charges(data.angles), data.defects)
    assert len(data) == samples


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"temperatures": []}, "at least one"),
        ({"temperatures": [0.5, 0]}, "positive"),
        ({"pairs": 0}, "pairs"),
        ({"max_distance": 0}, "1 or more"),
        ({"samples": 10**12}, "GB"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(xt.InputError, match=message):
        xg.make_dataset(**options)
