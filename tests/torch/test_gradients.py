import numpy as np
import pytest
import torch
from torch.autograd import gradcheck, gradgradcheck

import xytopo as xt
import xytopo.torch as xtt
from tests.devices import on_each_device

HOLES = np.arange(20).reshape(4, 5) != 7
LATTICES = [
    {},
    {"periodic": False},
    {"periodic": (True, False), "valid": HOLES},
    {"symmetry": "nematic"},
]


def field(*shape, dtype=torch.float64, device="cpu"):
    noise = 1.5 * np.random.default_rng(0).normal(size=shape)
    return torch.tensor(noise, dtype=dtype, device=device, requires_grad=True)


def finite_values(diagrams):
    return torch.cat([bars.flatten() for bars in diagrams.bars]).nan_to_num(posinf=0)


@on_each_device
@pytest.mark.parametrize("lattice", LATTICES)
@pytest.mark.parametrize("plaquette", ["corners", "edges"])
def test_bars_equal_numpy_s_and_pass_gradcheck(device, lattice, plaquette):
    angles = field(2, 4, 5, device=device)
    diagrams = xtt.persistence(angles, plaquette, **lattice)
    expected = xt.persistence(xt.as_spins(angles, layout="nyx", **lattice), plaquette)
    for ours, theirs in zip(diagrams, expected, strict=True):
        for dim in range(3):
            np.testing.assert_array_equal(ours[dim].numpy(force=True), theirs[dim])
    gradcheck(
        lambda x: finite_values(xtt.persistence(x, plaquette, **lattice)), angles, nondet_tol=1e-9
    )


@on_each_device
@pytest.mark.parametrize(
    "options",
    [{}, {"dim": 0}, {"tau_ref": 0.5}, {"tau_ref": "max"}, {"sigma": 0.3, "pixel": 0.4}],
)
def test_images_equal_numpy_s_and_have_two_derivatives(device, options, monkeypatch):
    monkeypatch.setattr("xytopo.torch.images._ON_CPU", 100)  # several passes
    angles = field(2, 4, 5, device=device)
    images = xtt.persistence_images(angles, **options)
    expected = xt.persistence_images(angles.numpy(force=True), **options).values
    np.testing.assert_allclose(images.numpy(force=True), expected, atol=1e-12)
    weights = field(3, images.numel(), device=device).detach()
    for check in (gradcheck, gradgradcheck):
        check(
            lambda x: weights @ xtt.persistence_images(x, **options).flatten(),
            angles,
            nondet_tol=1e-9,
            fast_mode=check is gradgradcheck,
        )


@pytest.mark.parametrize(("dtype", "error"), [(torch.float32, 1e-4), (torch.bfloat16, 0.1)])
@pytest.mark.parametrize("shape", [(6, 7), (3, 1, 6, 7)])
def test_lower_precisions_and_strided_views(dtype, error, shape):
    gradients = []
    for precision in (dtype, torch.float64):
        angles = field(*shape, dtype=dtype).detach().to(precision).requires_grad_()
        images = xtt.persistence_images(angles.mT, sigma=0.3)
        assert images.dtype == precision
        gradients += torch.autograd.grad(images.square().sum(), angles)
    assert (gradients[0] - gradients[1]).norm() < error * gradients[1].norm()


def test_padded_bars_are_the_finite_ones():
    diagrams = xtt.persistence(field(3, 5, 5))
    for padded, finite in zip(diagrams.padded(1).detach(), diagrams.plain.finite(1), strict=True):
        np.testing.assert_array_equal(padded[: len(finite)], finite)
        assert not padded[len(finite) :].any()


@pytest.mark.parametrize("tau_ref", [None, "max"])
def test_a_constant_field_has_no_image_and_no_gradient(tau_ref):
    angles = torch.ones(2, 4, 4, requires_grad=True)
    images = xtt.persistence_images(angles, tau_ref=tau_ref)
    images.sum().backward()
    assert not images.any() and not angles.grad.any()


def test_what_a_masked_site_holds_reaches_no_gradient():
    angles = field(1, 4, 5)
    diagrams = xtt.persistence(angles + torch.tensor(np.where(HOLES, 0, np.nan)), valid=HOLES)
    xtt.persistence_images(diagrams).sum().backward()
    assert angles.grad.isfinite().all() and angles.grad.any() and angles.grad[0, 1, 2] == 0


def test_descent_on_the_lifetimes_removes_the_loops():
    angles = field(4, 8, 8)
    optimiser, totals = torch.optim.Adam([angles], 0.05), []
    for _ in range(60):
        optimiser.zero_grad()
        totals.append(xtt.persistence(angles).padded(1).diff().sum())
        totals[-1].backward()
        optimiser.step()
    assert totals[-1] < 0.2 * totals[0]


@pytest.mark.parametrize(
    ("angles", "cause"),
    [
        (np.zeros((1, 4, 4)), "tensor of floats"),
        (torch.zeros(1, 4, 4, dtype=int), "tensor of floats"),
        (torch.zeros(3, 2, 4, 4), "atan2"),
        (torch.zeros(0, 4, 4), "no samples"),
        (torch.full((1, 4, 4), torch.nan), "NaN"),
    ],
)
def test_bad_angles_are_refused(angles, cause):
    with pytest.raises(xt.InputError, match=cause):
        xtt.persistence_images(angles)
