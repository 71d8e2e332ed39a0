"""Generic two-sample tests, which see the cosine and sine of every bond. Each gives a p-value."""

import numpy as np
import torch
from scipy import stats
from torch import nn

import xytopo as xt
from benchmarks.calibration.alterations import bonds_of

PERMUTATIONS = 199
#: Of the Gaussian kernels, in units of the median distance.
BANDWIDTHS = (0.125, 0.25, 0.5, 1, 2)
EPOCHS, BATCH, WIDTH = 8, 50, 12


def mmd(real: xt.Spins, fake: xt.Spins, seed: int) -> float:
    """The unbiased maximum mean discrepancy, with the best of several bandwidths.

    The choice of the best is repeated in each permutation, so it costs no more than it must.
    """
    points = _channels(real, fake).flatten(1)
    distances = torch.cdist(points, points).square_().fill_diagonal_(torch.inf)
    median = distances[::7, ::5].median()
    sides = np.repeat([1 / len(real), -1 / len(fake)], [len(real), len(fake)])
    permuted = np.random.default_rng(seed).permuted(np.tile(sides, (PERMUTATIONS, 1)), axis=1)
    signs = torch.tensor(np.vstack([sides, permuted]), dtype=torch.float32)
    scores = []
    for bandwidth in BANDWIDTHS:
        kernel = (distances / (-2 * bandwidth**2 * median)).add_(0.5 / bandwidth**2)
        values = ((signs @ kernel.clamp_(-40, 40).exp_()) * signs).sum(dim=1).double()
        scores.append((values - values.mean()) / values.std())
    best = torch.stack(scores).nan_to_num().amax(dim=0)
    return float((best >= best[0]).double().mean())


def classifier(real: xt.Spins, fake: xt.Spins, seed: int) -> float:
    """Train on half of the samples, and apply a t-test to the logits of the others.

    That is stronger than a test of the accuracy. The network's two outputs share the level.
    """
    torch.manual_seed(seed)
    inputs = _channels(real, fake).contiguous(memory_format=torch.channels_last)
    sides = torch.cat([torch.zeros(len(real)), torch.ones(len(fake))])
    first, second = torch.randperm(len(real)), len(real) + torch.randperm(len(fake))
    train, held_out = (torch.cat([first[half::2], second[half::2]]) for half in (0, 1))
    network = _Network(*inputs.shape[1:])
    optimiser = torch.optim.Adam(network.parameters(), 3e-3, fused=True)
    for _ in range(max(EPOCHS, 40 * BATCH // max(BATCH, len(train)))):
        for batch in train[torch.randperm(len(train))].split(BATCH):
            targets = sides[batch, None].expand(-1, 2)
            optimiser.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(
                network(inputs[batch]), targets
            ).backward()
            optimiser.step()
    with torch.no_grad():
        logits, is_fake = network(inputs[held_out]).double().numpy(), sides[held_out].numpy() == 1
    p_values = stats.ttest_ind(logits[is_fake], logits[~is_fake], alternative="greater").pvalue
    return float(min(1, 2 * np.nan_to_num(p_values, nan=1).min()))


class _Network(nn.Module):
    """Two convolutions. One output pools over the lattice; the other has weights for each site."""

    def __init__(self, channels: int, height: int, width: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv2d(channels, WIDTH, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(WIDTH, WIDTH, 1),
            nn.ReLU(),
        )
        self.norm = nn.BatchNorm1d(channels + WIDTH, affine=False, track_running_stats=False)
        self.pooled = nn.Parameter(torch.zeros(channels + WIDTH))
        self.placed = nn.Parameter(torch.zeros(channels + WIDTH, height, width))

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        maps = torch.cat([inputs, self.body(inputs)], dim=1)
        pooled = 10 * self.norm(maps.mean(dim=(2, 3))) @ self.pooled / len(self.pooled) ** 0.5
        placed = (maps * self.placed).sum(dim=(1, 2, 3)) / self.placed.numel() ** 0.5
        return torch.stack([pooled, placed], dim=1)


def _channels(real: xt.Spins, fake: xt.Spins) -> torch.Tensor:
    """(n, C, H, W) standardised bonds of both sides, and the temperature where it varies."""
    maps = np.concatenate([bonds_of(real), bonds_of(fake)])
    maps = np.moveaxis(maps, -1, 2).reshape(len(maps), -1, *real.lattice)
    if real.temperature is not None and fake.temperature is not None and np.ptp(real.temperature):
        labels = np.concatenate([real.temperature, fake.temperature]).reshape(-1, 1, 1, 1)
        maps = np.concatenate([maps, np.broadcast_to(labels, maps[:, :1].shape)], axis=1)
    maps = (maps - maps.mean(axis=0)) / maps.std(axis=(0, 2, 3), keepdims=True)
    return torch.from_numpy(maps).float()
