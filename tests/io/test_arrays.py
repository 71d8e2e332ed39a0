"""Each form of array gives the same spins, and bad arrays are refused."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import xytopo as xt
from tests.devices import on_each_device
from tests.io.ensembles import assert_same, cos_sin, refusal, spin_waves

TURN = 2 * np.pi


def uneven(shape):
    return np.random.default_rng(1).uniform(0.2, 5e5, shape)


def read_only(array):
    return np.broadcast_to(array, array.shape)


FORMS = {
    "0 to 2π": lambda a: (a % TURN, {}),
    "-π to π": lambda a: ((a + np.pi) % TURN - np.pi, {}),
    "never wrapped": lambda a: (a + TURN * np.rint(uneven(a.shape) / 1e3), {}),
    "cos, sin last": lambda a: (cos_sin(a), {}),
    "cos, sin second": lambda a: (cos_sin(a, 1), {}),
    "not of unit length": lambda a: (cos_sin(a) * uneven((*a.shape, 1)), {}),
    "one channel": lambda a: (a[:, None], {}),
    "one channel last": lambda a: (a[..., None], {}),
    "complex": lambda a: (np.exp(1j * a) * uneven(a.shape), {}),
    "nested lists": lambda a: (a.tolist(), {}),
    "list of arrays": lambda a: (list(a), {}),
    "flat rows": lambda a: (a.reshape(len(a), -1), {"shape": a.shape[1:]}),
    "flat vectors": lambda a: (cos_sin(a).reshape(len(a), -1, 2), {"shape": a.shape[1:]}),
    "flat columns": lambda a: (a.reshape(len(a), -1).T, {"shape": a.shape[1:], "layout": "yxn"}),
    "stacked": lambda a: (a.reshape(-1, a.shape[2]), {"shape": a.shape[1:]}),
    "turns": lambda a: (a / TURN % 1, {"units": "turns"}),
    "degrees": lambda a: (np.degrees(a), {"units": "degrees"}),
    "gradians": lambda a: (a / TURN * 400, {"units": 400}),
    "samples last": lambda a: (np.moveaxis(a, 0, -1), {"layout": "yxn"}),
    "x first": lambda a: (a.swapaxes(1, 2), {"layout": "nxy"}),
    "two sample axes": lambda a: (a.reshape(2, -1, *a.shape[1:]), {"layout": "nnyx"}),
    "Fortran order": lambda a: (np.asfortranarray(a), {}),
    "strided": lambda a: (a.repeat(2, axis=2)[:, :, ::2], {}),
    "reversed": lambda a: (a[::-1, ::-1].copy()[::-1, ::-1], {}),
    "read-only": lambda a: (read_only(a), {}),
    "big-endian": lambda a: (a.astype(">f8"), {}),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_angles_and_leaves_the_input_alone(angles, form):
    data, options = FORMS[form](angles)
    before = np.array(data)
    spins = xt.as_spins(data, **options)
    assert_same(spins, angles)
    assert np.array_equal(data, before) and not np.shares_memory(spins.values, data)


@given(
    st.sampled_from(sorted(FORMS)),
    st.tuples(st.integers(4, 11), st.integers(4, 11)),
    st.sampled_from([0.01, 0.3, 0.9, 3.0]),
    st.sampled_from([4, 6]),
    st.integers(0, 1000),
)
def test_every_encoding_gives_the_same_results(form, shape, temperature, n, seed):
    angles = spin_waves(n, shape, temperature, seed=seed)
    data, options = FORMS[form](angles)
    encoded, plain = xt.as_spins(data, **options), xt.Spins(angles)
    assert np.array_equal(xt.winding_numbers(encoded), xt.winding_numbers(plain))
    for ours, theirs in zip(xt.persistence(encoded), xt.persistence(plain), strict=True):
        for dim in range(3):
            np.testing.assert_allclose(np.sort(ours[dim], 0), np.sort(theirs[dim], 0), atol=1e-8)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_narrow_floats_equal_their_float64_copy(angles, dtype):
    for data in (angles.astype(dtype), cos_sin(angles).astype(dtype)):
        spins = xt.as_spins(data)
        assert np.array_equal(spins.values, xt.as_spins(data.astype(float)).values)
        assert spins.lengths is None


def test_tensors(angles):
    torch = pytest.importorskip("torch")
    tensor = torch.tensor(cos_sin(angles, 1), requires_grad=True)
    assert_same(xt.as_spins(tensor * 2), angles)
    assert_same(xt.as_spins(list(tensor)), angles)
    assert_same(xt.as_spins(tensor.bfloat16()), angles, 1e-2)
    assert_same(xt.as_spins(torch.tensor(np.exp(-1j * angles)).conj()), angles)
    with refusal("not a dense array"):
        xt.as_spins(torch.tensor(angles).to_sparse())


@on_each_device
def test_tensor_on_a_device(angles, device):
    torch = pytest.importorskip("torch")
    assert_same(xt.as_spins(torch.tensor(angles, device=device, requires_grad=True)), angles)


def test_three_components_of_any_length(rng):
    field = 8e5 * rng.normal(size=(4, 5, 6, 3))
    lengths = np.linalg.norm(field, axis=-1)
    for data, part in ((field, 4), (np.moveaxis(field, -1, 1), 4), (field[0], 1)):
        spins = xt.as_spins(data)
        np.testing.assert_allclose(spins.vectors, (field / lengths[..., None])[:part])
        np.testing.assert_allclose(spins.lengths, lengths[:part])
    with refusal("nematic spins must lie in the plane"):
        xt.as_spins(field, symmetry="nematic")


def test_lengths_are_kept_if_only_a_late_sample_has_any(rng):
    field = cos_sin(rng.uniform(0, TURN, (300, 16, 16)))
    field[-1] *= 2
    np.testing.assert_allclose(xt.as_spins(field).lengths.mean(axis=(1, 2)), [1] * 299 + [2])


@pytest.mark.parametrize("dtype", [np.int8, np.int64, np.float32])
@pytest.mark.parametrize("n", [2, 3, 7])
def test_ising_values_are_the_angles_zero_and_pi(rng, dtype, n):
    values = rng.choice([-1, 1], (n, 6, 6)).astype(dtype)
    assert np.array_equal(xt.as_spins(values).angles, np.where(values > 0, 0, np.pi))
    assert np.array_equal(xt.as_spins(values, units="radians").angles, values)


@pytest.mark.parametrize(("states", "dtype"), [(2, bool), (6, np.int8), (256, np.uint8)])
def test_codes(rng, states, dtype):
    codes = rng.integers(0, states, (5, 8, 8))
    assert_same(xt.as_spins(codes.astype(dtype), units=states), TURN * codes / states)


def test_holes_by_mask_by_masked_array_and_by_rule(angles, rng):
    valid = rng.random((8, 12)) < 0.8
    holes = np.where(valid, angles, np.nan)
    for data, stated in (
        (holes, valid),
        (holes, valid.astype(float).ravel()),
        (holes, "finite"),
        (np.ma.masked_invalid(holes), None),
        (list(np.ma.masked_invalid(holes)), None),
        (cos_sin(angles) * valid[..., None], "finite"),
        (np.where(valid, angles, -1.7e308), valid),
    ):
        spins = xt.as_spins(data, valid=stated, symmetry="nematic", periodic=False)
        assert np.array_equal(spins.valid, valid) and np.isfinite(spins.values).all()
        np.testing.assert_allclose(np.cos(spins.values[:, valid]), np.cos(angles[:, valid]))
        assert (spins.symmetry, spins.periodic) == ("nematic", (False, False))
    assert xt.as_spins(np.ma.array(angles), valid=np.ones((8, 12))).valid is None


def test_a_site_masked_in_one_sample_needs_a_common_mask(angles):
    masked = np.ma.array(angles)
    masked[4, 2, 3] = np.ma.masked
    with refusal("sample 4, site (y=2, x=3)", "masked", 'valid="finite"'):
        xt.as_spins(masked)
    assert xt.as_spins(masked, valid="finite").n_sites == 95


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_site_without_a_spin_is_named(rng, bad):
    angles = rng.uniform(0, TURN, (400, 16, 16))
    vectors = cos_sin(angles)
    angles[333, 2, 5] = vectors[333, 2, 5, 1] = bad
    for data in (angles, vectors):
        with refusal("sample 333, site (y=2, x=5) is not a finite", "--valid finite"):
            xt.as_spins(data)
    vectors[333, 2, 5] = 0
    with refusal("sample 333, site (y=2, x=5) is a zero vector"):
        xt.as_spins(vectors)


@pytest.mark.parametrize(
    ("data", "options", "phrase"),
    [
        (np.zeros(16), {}, "shape=(4, 4)"),
        (np.zeros((0, 8, 8)), {}, "no samples"),
        ([], {}, "no samples"),
        (0.5, {}, "not a lattice"),
        (np.zeros((2,) * 5), {}, "not a lattice"),
        (np.zeros((2, 8)), {}, "periodic=False (--open)"),
        (np.zeros((8, 2)), {"periodic": (False, True)}, "3 sites or more"),
        (np.zeros((3, 8193)), {}, "limit of 8192"),
        (np.broadcast_to(0.0, (10**9, 64, 64)), {}, "GB of memory"),
        ([[0.1, 0.2], [0.3]], {}, "differ in size"),
        (np.zeros((4, 4), dtype=object), {}, "dtype=float"),
        (None, {}, "must be numbers"),
        ({"spins": 1}, {}, "not dict"),
    ],
)
def test_bad_data(data, options, phrase):
    with refusal(phrase):
        xt.as_spins(data, **options)


@pytest.mark.parametrize(
    ("name", "values"),
    {
        "units": ["rad", 0, -4, np.nan, True, [1]],
        "symmetry": ["Polar", 2],
        "layout": ["nyy", "nyz", "nyxcc", "yx", 3],
        "shape": [8, (8,), (8.0, 12.0), (0, 96)],
        "periodic": ["no", (True,), 2, (True, None)],
        "valid": ["all", np.ones((12, 8)), np.full((8, 12), 2), np.zeros((8, 12))],
        "temperature": [0, -1, np.nan, "hot", 1j, [1, 2], np.ones((2, 3))],
        "defects": [np.zeros((7, 11)), np.zeros((5, 8, 12)), np.full((8, 12), 0.5), 0],
        "chain": [[0, 1], np.arange(6) / 2],
    }.items(),
)
def test_bad_options_are_refused_by_name(angles, name, values):
    for value in values:
        with refusal(name):
            xt.as_spins(angles, **{name: value})
