"""``xytopo.torch`` against the torch interface of Cubical Ripser, forward and backward.

python -m benchmarks.gradients
"""

import time
from collections.abc import Callable
from functools import partial

import cripser
import numpy as np
import torch
from torch import Tensor

import xytopo.torch as xtt
from benchmarks.ensembles import ensemble
from benchmarks.harness import duration, publish

BATCH = 64
SIGMA, PIXELS = 0.1, 32
PIXEL = np.pi / PIXELS
Loss = Callable[[Tensor], Tensor]


def doubled_grids(angles: Tensor) -> Tensor:
    """The values of the vertices, edges and plaquettes of open lattices, interleaved."""

    def distance(a: Tensor, b: Tensor) -> Tensor:
        return (torch.remainder(a - b + np.pi, 2 * np.pi) - np.pi).abs()

    along_y = distance(angles[:, 1:], angles[:, :-1])
    along_x = distance(angles[:, :, 1:], angles[:, :, :-1])
    pairs = [along_y[:, :, 1:], along_y[:, :, :-1], along_x[:, 1:], along_x[:, :-1]]
    pairs += [distance(angles[:, 1:, 1:], angles[:, :-1, :-1])]
    pairs += [distance(angles[:, 1:, :-1], angles[:, :-1, 1:])]
    grids = angles.new_zeros(len(angles), 2 * angles.shape[1] - 1, 2 * angles.shape[2] - 1)
    grids[:, 1::2, ::2], grids[:, ::2, 1::2] = along_y, along_x
    grids[:, 1::2, 1::2] = torch.stack(pairs).amax(0)
    return grids


def their_bars(grids: Tensor) -> Tensor:
    tables = torch.cat([cripser.compute_ph_torch(grid, maxdim=1) for grid in grids])
    return cripser.finite_lifetimes(tables).square().sum()


def our_bars(angles: Tensor) -> Tensor:
    diagrams = xtt.persistence(angles, periodic=False, workers=1)
    return torch.cat([bars.diff() for bars in diagrams.bars]).nan_to_num(posinf=0).square().sum()


def their_images(grids: Tensor) -> Tensor:
    """cripser samples the Gaussians at the pixels' centres, where xytopo integrates them.

    A pixel's own width is therefore added to theirs.
    """
    sigma = np.sqrt(SIGMA**2 + PIXEL**2 / 12)
    centres = PIXEL / 2, np.pi - PIXEL / 2
    paint = partial(cripser.persistence_image, homology_dims=[1], sigma=sigma, weight_power=1)
    paint = partial(paint, n_birth_bins=PIXELS, birth_range=centres, normalize=False)
    paint = partial(paint, n_life_bins=PIXELS, life_range=centres, dtype=grids.dtype)
    images = torch.cat([paint(cripser.compute_ph_torch(grid, maxdim=1)) for grid in grids])
    return (images * PIXEL**2 / (2 * np.pi**2 * sigma**2)).square().sum()


def our_images(angles: Tensor) -> Tensor:
    diagrams = xtt.persistence(angles, periodic=False, workers=1)
    return xtt.persistence_images(diagrams, 1, SIGMA, PIXEL, workers=1).square().sum()


def gradient(loss: Loss, inputs: Tensor) -> tuple[float, Tensor]:
    """The processor time of a forward and a backward pass, and the gradient."""
    inputs = inputs.detach().requires_grad_()
    start = time.process_time()
    (found,) = torch.autograd.grad(loss(inputs), inputs)
    return time.process_time() - start, found


def race(size: int, job: str, ours: Loss, theirs: Loss, tolerance: float) -> dict[str, object]:
    """cripser is given its grids for free. The gradients by the angles must agree."""
    angles = torch.tensor(
        ensemble("critical", size, BATCH), dtype=torch.float32, requires_grad=True
    )
    grids = doubled_grids(angles)
    rounds = [(gradient(ours, angles), gradient(theirs, grids)) for _ in range(4)]
    (_, our_gradient), (_, by_cell) = rounds[0]
    (their_gradient,) = torch.autograd.grad(grids, angles, by_cell)
    error = float((our_gradient - their_gradient).norm() / our_gradient.norm())
    assert error < tolerance, f"{job}: the gradients differ by {error:.2g}"
    our_time, their_time = (min(each[side][0] for each in rounds) for side in range(2))
    return {
        "Loss on": job,
        "L": size,
        "xytopo": duration(our_time),
        "cripser": duration(their_time),
        "Faster by": f"{their_time / our_time:.0f}×",
        "Gradients differ by": f"{error:.0e}",
    }


def main() -> None:
    torch.set_num_threads(1)
    jobs: list[tuple[str, Loss, Loss, float]] = [
        ("Bars", our_bars, their_bars, 1e-4),
        ("Images", our_images, their_images, 0.01),
    ]
    publish("gradients", [race(size, *job) for job in jobs for size in (16, 64)])


if __name__ == "__main__":
    main()
