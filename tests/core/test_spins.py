import numpy as np
import pytest

import xytopo as xt
from xytopo.core.labels import LABELS, Label, Labelled
from xytopo.core.lattice import Lattice

ANGLES = np.random.default_rng(0).normal(0, 0.3, (4, 5, 6))


@pytest.mark.parametrize(
    ("values", "options", "cause"),
    [
        (ANGLES * np.nan, {}, "finite"),
        (ANGLES[0], {}, "as_spins"),
        (np.ones((4, 5, 6, 3)), {}, "unit vector"),
        (np.ones((4, 5, 6, 2)), {}, "three components"),
        (ANGLES[:, :2], {}, "periodic side"),
        (ANGLES, {"symmetry": "Nematic"}, "polar or nematic"),
        (ANGLES, {"periodic": True}, "pair"),
        (ANGLES, {"valid": np.ones((6, 5), bool)}, "valid"),
        (ANGLES, {"temperature": [1, 2]}, "4 samples"),
        (ANGLES, {"temperature": 0}, "above 0"),
        (ANGLES, {"defects": np.full((5, 6), 0.5)}, "whole numbers"),
        (ANGLES, {"temprature": 1}, "no label"),
    ],
)
def test_spins_check_themselves(values, options, cause):
    with pytest.raises(xt.InputError, match=cause):
        xt.Spins(values, **options)


@pytest.mark.parametrize("index", [np.s_[:, :2], (0, 1), None, [[0, 1]]])
def test_an_index_selects_samples_alone(index):
    with pytest.raises(xt.InputError, match="selects samples"):
        xt.Spins(ANGLES)[index]


def test_one_definition_adds_a_label(monkeypatch, tmp_path):
    label = Label()
    label.name = "epoch"
    monkeypatch.setitem(LABELS, "epoch", label)
    monkeypatch.setattr(Labelled, "epoch", label, raising=False)
    spins = xt.as_spins(ANGLES, epoch=[1, 2, 3, 4])
    xt.concatenate([spins[2:], spins[0]]).save(tmp_path / "spins.npz")
    assert xt.load(tmp_path / "spins.npz").epoch.tolist() == [3, 4, 1]


@pytest.mark.parametrize(
    ("shape", "periodic", "order"),
    [((5, 5), (True, True), 8), ((5, 5), (True, False), 4), ((5, 6), (False, False), 4)],
)
def test_the_point_group_keeps_the_energy_and_mirrors_reverse_charges(shape, periodic, order):
    spins = xt.Spins(np.random.default_rng(1).uniform(0, 7, (9, *shape)), periodic=periodic)
    group, charges = Lattice(shape, periodic).point_group, xt.winding_numbers(spins).sum((1, 2))
    assert len({symmetry(spins.angles).tobytes() for symmetry in group}) == order
    for symmetry in group:
        moved = spins.replace(values=symmetry(spins.angles))
        assert xt.observables(moved).energy[0] == pytest.approx(xt.observables(spins).energy[0])
        assert (xt.winding_numbers(moved).sum((1, 2)) == (-1) ** symmetry.mirrors * charges).all()
