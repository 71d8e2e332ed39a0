import math
import pickle

import numpy as np
import pytest

import xytopo as xt
from tests.physics import naive
from xytopo.hamiltonians import (
    XY,
    Bond,
    Clock,
    Hamiltonian,
    Heisenberg,
    Ising,
    Site,
    attach,
    parse,
    resolve,
)
from xytopo.physics.measures import sample_measures

LATTICES = [((True, True), False), ((True, False), True), ((False, False), True)]


def bond_angles(spins, i, axis):
    return np.array([spins.values[i][b] - spins.values[i][a] for a, b in naive.bonds(spins, axis)])


@pytest.mark.parametrize(("periodic", "masked"), LATTICES)
@pytest.mark.parametrize(("nematic", "field"), [(0, 0), (0.3, -0.2)])
def test_xy_energy_and_helicity_equal_their_sums(periodic, masked, nematic, field):
    spins = naive.random_spins("polar", periodic, masked).replace(temperature=0.7)
    hamiltonian = XY(1.2, 0.7, nematic, field)
    found, sites = sample_measures(spins, hamiltonian), naive.sites(spins)
    for i in range(len(spins)):
        energy, helicity = -field * sum(math.cos(spins.values[i][site]) for site in sites), []
        for axis, j in enumerate((0.7, 1.2)):
            d = bond_angles(spins, i, axis)
            energy -= np.sum(j * np.cos(d) + nematic * np.cos(2 * d))
            current = np.sum(j * np.sin(d) + 2 * nematic * np.sin(2 * d))
            stiffness = np.sum(j * np.cos(d) + 4 * nematic * np.cos(2 * d))
            helicity += [(stiffness - current**2 / 0.7) / len(sites)] * periodic[axis]
        assert hamiltonian.energy(spins)[i] == pytest.approx(energy)
        assert found["energy"][i] == pytest.approx(energy / len(sites))
        if any(periodic):
            assert found["helicity"][i] == pytest.approx(np.mean(helicity), abs=1e-7)


@pytest.mark.parametrize(("periodic", "masked"), LATTICES)
def test_heisenberg_energy_equals_its_sum(periodic, masked):
    spins = naive.random_spins("vector", periodic, masked, n=1)
    s = spins.values[0]
    energy = -sum(0.4 * s[site][2] ** 2 + 0.1 * s[site][2] for site in naive.sites(spins))
    for axis, r in enumerate(np.array([[0, 1, 0], [1, 0, 0]])):
        vector = 0.5 * np.cross([0, 0, 1], r) + 0.2 * r
        for a, b in naive.bonds(spins, axis):
            energy -= 0.9 * s[a] @ s[b] + vector @ np.cross(s[a], s[b])
    assert Heisenberg(0.9, 0.5, 0.4, 0.1, 0.2).energy(spins)[0] == pytest.approx(energy)


def test_ising_spins_of_plus_one_lie_along_the_field():
    signs = np.random.default_rng(0).choice([-1, 1], (5, 4, 6))
    bonds = sum(signs * np.roll(signs, 1, axis) for axis in (1, 2))
    expected = -(0.5 * bonds + 0.3 * signs).sum(axis=(1, 2))
    np.testing.assert_allclose(Ising(0.5, 0.3).energy(xt.as_spins(signs)), expected, atol=1e-12)


def test_own_terms_may_depend_on_the_place():
    spins = naive.random_spins("polar", (True, True), False, n=1)
    disorder = np.random.default_rng(0).normal(size=spins.lattice)
    model = XY(0, 0) + Bond("glass", {"x": lambda a, b: disorder * np.cos(b.angle - a.angle)}, 2)
    expected = 2 * disorder.ravel() @ np.cos(bond_angles(spins, 0, 1))
    assert model.energy(spins)[0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("hamiltonian", "free"),
    [
        (XY(1.2, nematic=0.3), (2,)),
        (XY(field=1e-4), ()),
        (Ising(), (2,)),
        (Ising(field=0.1), ()),
        (Clock(5), (2,)),
        (Clock(6) + Site("sixfold", lambda s: np.cos(6 * s.angle)), (2,)),
        (XY() + Site("sixfold", lambda s: np.cos(6 * s.angle)), ()),
        (Heisenberg(), (0, 1, 2)),
        (Heisenberg(anisotropy=0.1), (2,)),
        (Heisenberg(dmi=0.1), ()),
    ],
    ids=str,
)
def test_the_terms_settle_whether_the_direction_matters(hamiltonian, free):
    grid = xt.Spins(np.zeros((1, 4, 4))).grid
    assert hamiltonian.free_axes(grid) == free
    assert hamiltonian.direction_matters(grid) == (len(free) < len(hamiltonian.axes))


@pytest.mark.parametrize(
    "model", [XY(), XY(1 / 3, -2e-7), Heisenberg(dmi=0.3), Ising(-1), Clock(6)]
)
def test_text_and_pickle_give_the_model_back(model):
    assert parse(str(model)) == model == pickle.loads(pickle.dumps(model))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("potts", "no Hamiltonian 'potts'"),
        ("xy:j=2", "takes jx, jy"),
        ("xy:jx=1,jx=2", "each once"),
        ("xy:jx=1,2", "takes jx"),
        ("xy:jx=big", "must be a number"),
        ("xy:jx=nan", "finite"),
        ("clock", "clock:q=6"),
        ("clock:q=1", "from 2"),
        ("clock:q=2.5", "whole number"),
        ("heisenberg", "three-component"),
        (XY, "must be a Hamiltonian"),
        (Hamiltonian(Site("sum", lambda s: s.x.sum())), "for each site"),
        (Hamiltonian(Site("wall", lambda s: np.full(s.x.shape, np.inf))), "not finite"),
    ],
)
def test_a_bad_hamiltonian_is_refused_with_its_cause(text, message):
    with pytest.raises(xt.InputError, match=message):
        xt.observables(xt.Spins(np.zeros((1, 4, 4))), hamiltonian=text)


def test_a_file_keeps_its_hamiltonian_and_never_swaps_it_for_another(tmp_path):
    spins = xt.Spins(np.zeros((1, 4, 4)))
    attach(spins, XY(jx=2)).save(tmp_path / "xy.npz")
    stored = xt.load(tmp_path / "xy.npz")
    assert xt.observables(stored)["energy"][0] == -3
    assert xt.observables(stored).attrs["hamiltonian"] == "xy:jx=2"
    assert xt.observables(stored, hamiltonian="xy")["energy"][0] == -2

    own = attach(spins, XY() + Site("k", lambda s: s.x))
    assert xt.observables(own)["energy"][0] == -1
    own.save(tmp_path / "own.npz")
    with pytest.raises(xt.InputError, match="terms of its own"):
        resolve(xt.load(tmp_path / "own.npz"))
