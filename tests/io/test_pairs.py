"""Two ensembles side by side, and several joined."""

from dataclasses import replace

import numpy as np

import xytopo as xt
from tests.io.ensembles import assert_same, refusal, spin_waves
from xytopo.io.pairs import as_pair


def test_the_second_side_takes_what_it_does_not_state(tmp_path):
    directors = spin_waves(100, (16, 16), 0.2, (False, False)) % np.pi
    valid = ~np.eye(16, dtype=bool)
    real = xt.as_spins(directors, symmetry="nematic", periodic=False, valid=valid)
    np.save(tmp_path / "fake.npy", directors)
    for fake in (directors, tmp_path / "fake.npy"):
        first, second = as_pair(real, fake, temperature=0.2)
        assert (second.symmetry, second.periodic) == ("nematic", (False, False))
        assert np.array_equal(second.valid, valid)
        assert first.temperature[0] == second.temperature[0] == 0.2


def test_a_rough_seam_in_the_second_side_is_a_finding_not_a_question():
    real, fake = (spin_waves(200, (16, 16), 0.5, (wraps, wraps)) for wraps in (True, False))
    assert as_pair(real, fake)[1].periodic == (True, True)


def test_unlike_sides_are_refused(angles, rng):
    for fake, phrase in (
        (angles[:, :7], "different sizes"),
        (rng.normal(size=(6, 8, 12, 3)), "different kinds of spin"),
        (xt.as_spins(angles, symmetry="nematic"), "--symmetry polar"),
        (xt.as_spins(angles, periodic=False), "different boundaries"),
        (xt.as_spins(angles, valid=~np.eye(8, 12, dtype=bool)), "different masks"),
    ):
        with refusal(phrase, "real is Spins(6 × 8×12"):
            as_pair(angles, fake)


def test_a_side_of_one_configuration_says_how_it_was_read(angles):
    with refusal("fake: ", "shape (6, 96) as one configuration", "shape=(H, W)"):
        as_pair(angles, angles.reshape(6, 96))
    with refusal("real: ", "no evident unit"):
        as_pair(angles.astype(int), angles)


def test_concatenate_keeps_labels_and_keeps_chains_apart(angles):
    first = xt.as_spins(angles[:4], temperature=1, defects=np.eye(8, 12), chain=[7, 7, 3, 3])
    second = xt.as_spins(2 * np.exp(1j * angles[4:]), temperature=2, defects=np.eye(8, 12), chain=3)
    first, second = (
        replace(part, provenance={"program": "x", "seed": seed})
        for seed, part in enumerate((first, second))
    )
    joined = xt.concatenate([first, second])
    assert_same(joined, angles)
    assert joined.temperature.tolist() == [1, 1, 1, 1, 2, 2]
    assert joined.chain.tolist() == [1, 1, 0, 0, 2, 2]
    assert joined.defects.shape == (6, 8, 12) and joined.defects.strides[0] == 0
    np.testing.assert_allclose(joined.lengths[:, 0, 0], [1, 1, 1, 1, 2, 2])
    assert joined.provenance == {"program": "x"}
    assert_same(xt.as_spins([first, second]), angles)


def test_concatenate_refuses_what_does_not_fit(angles):
    with refusal("part 1 has a temperature label", "part 0 has none"):
        xt.concatenate([angles, xt.as_spins(angles, temperature=1)])
    with refusal("different sizes"):
        xt.concatenate([angles, angles[:, :5]])
    with refusal("no ensembles"):
        xt.concatenate([])
