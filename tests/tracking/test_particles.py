from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import xytopo as xt
from tests.physics import naive
from tests.tracking import fields
from xytopo.tracking import particles as module

OPEN = (False, False)
KINDS = [("polar", 1), ("polar", -1), ("nematic", 0.5), ("nematic", -0.5)]
SKYRMION = Path(__file__).parents[3] / "shared" / "data" / "ovf" / "skyrmion.omf"


def off_by(angles, expected, period=2 * np.pi):
    return np.degrees(np.abs((angles - expected + period / 2) % period - period / 2))


def errors(table, places):
    return np.hypot(*(table[["y", "x"]].to_numpy() - places).T)


@pytest.mark.parametrize(("symmetry", "charge"), KINDS)
def test_ideal_defects_are_placed_and_oriented_anywhere_on_the_lattice(symmetry, charge):
    rng = np.random.default_rng(0)
    places, phases = rng.uniform(0, 11, (300, 2)), rng.uniform(-9, 9, 300)
    angles = np.stack([fields.defects((12, 12), (*place, charge)) for place in places])
    table = xt.particles(xt.Spins(angles + phases[:, None, None], symmetry, OPEN))
    assert (table.charge == charge).all() and table["sample"].tolist() == list(range(300))
    assert errors(table, places).max() < 0.05
    if symmetry == "polar":
        assert off_by(table.orientation, phases).max() < 3
    else:  # the director along the axis is the axis
        assert off_by(charge * table.orientation + phases, table.orientation, np.pi).max() < 1.5
        assert table.orientation.abs().max() <= np.pi / 2 / (1 - charge)


@pytest.mark.parametrize(("symmetry", "charge"), KINDS)
def test_noise_and_a_gradient_move_a_defect_little(symmetry, charge):
    rng = np.random.default_rng(1)
    places = rng.uniform(5, 6, (300, 2))
    angles = np.stack([fields.defects((12, 12), (*place, charge)) for place in places])
    angles += 0.1 * charge * np.arange(12) + rng.normal(0, 0.1, angles.shape)
    table = xt.particles(xt.Spins(angles, symmetry, OPEN))
    assert errors(table, places).mean() < 0.075 / abs(charge)


@pytest.mark.parametrize("separation", [2, 4.3, 6])
def test_a_close_antidefect_does_not_bias_the_place_or_the_phase(separation):
    vortex, antivortex = (7.4, 6.3, 1), (7.4, 6.3 + separation, -1)
    table = xt.particles(
        xt.Spins(fields.defects((16, 20), vortex, antivortex)[None], periodic=OPEN)
    )
    assert errors(table, [vortex[:2], antivortex[:2]]).max() < 0.02
    assert off_by(table.orientation, np.array([np.pi, 0])).max() < 1
    assert table.partner.tolist() == [1, 0]
    np.testing.assert_allclose(table.separation, separation, atol=0.03)


def test_masked_sites_play_no_part():
    angles, valid = fields.defects((10, 10), (4.3, 4.8, 1))[None], np.ones((10, 10), bool)
    valid[6:, 3:6], angles[0, 6:, 3:6] = False, 2.0
    assert errors(xt.particles(xt.Spins(angles, "polar", OPEN, valid)), (4.3, 4.8)) < 0.01


@pytest.mark.parametrize("kind", ["polar", "nematic"])
@pytest.mark.parametrize("periodic", [(True, True), (True, False), OPEN])
def test_hot_defects_lie_in_their_plaquettes_and_pair_off(kind, periodic, monkeypatch):
    monkeypatch.setattr(module, "CHUNK_SITES", 500)
    spins = naive.random_spins(kind, periodic, masked=not periodic[1], n=9, shape=(11, 14))
    table = xt.particles(spins)
    rounded = table[["sample", "y", "x", "charge"]].assign(y=table.y // 1, x=table.x // 1)
    np.testing.assert_array_equal(rounded, xt.defect_positions(spins))
    for kept in (table, fewer := xt.particles(spins, min_separation=2)):
        paired = kept[kept.partner >= 0]
        partners = kept.loc[paired.partner]
        assert partners.partner.tolist() == paired.index.tolist()
        assert partners["sample"].tolist() == paired["sample"].tolist()
        assert (partners.charge.to_numpy() == -paired.charge).all()
        assert (kept[kept.partner < 0].groupby("sample").charge.nunique() == 1).all()
    assert len(fewer) == (table.separation >= 2).sum() < len(table) / 2
    net = [np.bincount(each["sample"], each.charge, 9) for each in (table, fewer)]
    np.testing.assert_array_equal(*net)


def test_thermal_pairs_are_dropped_also_on_the_line_between_free_defects():
    free = [(10.5, 4.5, 1), (10.5, 35.5, -1)]
    thermal = [(10.5, 15.4, -1), (10.5, 16.7, 1), (10.5, 24.4, -1), (10.5, 25.7, 1)]
    spins = xt.Spins(fields.defects((20, 40), *free, *thermal)[None], periodic=OPEN)
    assert len(xt.particles(spins)) == 6
    assert errors(xt.particles(spins, min_separation=3), np.array(free)[:, :2]).max() < 0.05


@pytest.mark.parametrize("shape", [(1, 5), (2, 2), (6, 6), (6, 6, 3)])
def test_no_defects_give_an_empty_table(shape):
    table = xt.particles(xt.Spins(np.full((2, *shape), 3**-0.5), periodic=OPEN))
    assert table.empty and {"sample", "y", "x", "charge", "orientation"} <= set(table)


@pytest.mark.parametrize("distance", [-1, np.nan, "2", None, True])
def test_a_bad_separation_is_refused(distance):
    with pytest.raises(xt.InputError, match="min_separation"):
        xt.particles(np.zeros((4, 4)), min_separation=distance)


@pytest.mark.parametrize(("winding", "polarity"), [(1, -1), (1, 1), (-1, -1), (2, 1)])
@pytest.mark.parametrize("centre", [(12.3, 15.6), (0.2, 31.7), (10, 10)])
def test_a_skyrmion_has_its_centre_radius_charge_and_helicity(winding, polarity, centre):
    field = fields.skyrmions((28, 32), centre, helicity=1.2, winding=winding, polarity=polarity)
    spins = xt.Spins(field[None])
    table = xt.particles(spins)
    assert table.charge.tolist() == [winding * polarity] == [round(xt.winding_numbers(spins).sum())]
    assert errors(table, centre) < 0.05
    assert table.radius[0] == pytest.approx(4, abs=0.05)
    assert off_by(table.helicity[0], 1.2) < 1


def test_a_skyrmion_that_fills_most_of_a_disk_is_not_taken_for_the_background():
    disk = np.hypot(*(np.indices((26, 26)) - 12.5)) < 12.5
    field = fields.skyrmions((26, 26), (12.5, 12.5), radius=10)
    table = xt.particles(xt.Spins(field[None], "polar", OPEN, disk))
    assert table.charge.tolist() == [-1] and table.radius[0] == pytest.approx(10, abs=0.1)


@pytest.mark.parametrize("tilt", [0, 0.3, 0.6, 1, np.pi / 2, np.pi])
def test_noisy_skyrmions_are_found_once_whichever_way_the_background_points(tilt):
    centres = [(8.2, 9.1), (28.7, 20.0), (9.0, 30.4)]
    field = fields.skyrmions((40, 44), *centres)
    field += np.random.default_rng(0).normal(0, 0.1, field.shape)
    field = field @ Rotation.from_rotvec([0, tilt, 0]).as_matrix()
    table = xt.particles(xt.as_spins(field, periodic=True))
    assert table.charge.tolist() == [-1] * 3
    assert errors(table.sort_values("x"), centres).max() < 0.3


def test_a_magnetic_vortex_is_no_skyrmion():
    dy, dx = np.indices((24, 24)) - 11.5
    field = np.stack([-dy, dx, 5 * np.exp(-(dy**2 + dx**2) / 4) - 0.05], axis=-1)
    assert xt.particles(xt.as_spins(field, periodic=False)).empty


@pytest.mark.skipif(not SKYRMION.exists(), reason="needs the shared data")
def test_a_simulated_skyrmion_is_found_once():
    table = xt.particles(np.loadtxt(SKYRMION).reshape(20, 20, 3))
    assert table.charge.tolist() == [1]
    assert errors(table, (9.5, 9.5)) < 0.05


def test_noise_makes_no_skyrmions_that_the_skyrmion_number_lacks():
    noise = np.random.default_rng(0).normal(0, 0.35, (12, 30, 40, 3))
    spins = xt.as_spins(fields.skyrmions((30, 40), (15.3, 20.6)) + noise, periodic=True)
    table = xt.particles(spins)
    net = np.bincount(table["sample"], table.charge)
    np.testing.assert_allclose(net, xt.winding_numbers(spins).sum(axis=(1, 2)), atol=1e-6)
    assert len(table) < 16


@pytest.mark.parametrize("wall", [24, 36])
def test_skyrmions_on_both_sides_of_a_wall_are_found(wall):
    left = fields.skyrmions((30, 60), (15.3, 10.6))
    right = fields.skyrmions((30, 60), (12.5, 49.2), polarity=1)
    tilt = 2 * np.arctan(np.exp(np.arange(60) - wall))[:, None]
    field = np.cos(tilt) * np.where(tilt < np.pi / 2, left, -right) + np.sin(tilt) * [0, 1, 0]
    table = xt.particles(field, periodic=False).sort_values("x")
    assert table.charge.tolist() == [-1, 1]
    assert errors(table, [(15.3, 10.6), (12.5, 49.2)]).max() < 0.05


def test_each_dot_of_an_array_has_its_own_background():
    disk = np.hypot(*(np.indices((20, 20)) - 9.5)) < 9
    dots = [fields.skyrmions((20, 20), (9.2, 9.7), polarity=p) for p in (1, 1, -1, 1)]
    field = np.concatenate([np.hstack(dots[:2]), np.hstack(dots[2:])])
    table = xt.particles(field, periodic=False, valid=np.tile(disk, (2, 2)))
    assert sorted(table.charge) == [-1, 1, 1, 1]
