"""Convolutions on the torus."""

from functools import cache

import torch
from torch import Tensor, nn

SLOPE = 0.01  #: of every LeakyReLU in the paper's networks


@cache
def _wrapped_sites(height: int, width: int, margin: int, device: torch.device) -> Tensor:
    with torch.inference_mode(False):  # the cached tensor may later be used in training
        y = torch.arange(-margin, height + margin) % height
        x = torch.arange(-margin, width + margin) % width
        return (y[:, None] * width + x).flatten().to(device)


def wrap_pad(features: Tensor, margin: int) -> Tensor:
    """Pad (n, c, H, W) periodically by any margin. The result has its channels last in memory.

    This is one gather. With torch's circular padding, which takes five copies, the gradient
    penalty costs twice as much, and the margin may not exceed the lattice.
    """
    n, channels, height, width = features.shape
    sites = features.permute(0, 2, 3, 1).reshape(n, height * width, channels)
    padded = sites.index_select(1, _wrapped_sites(height, width, margin, features.device))
    return padded.view(n, height + 2 * margin, width + 2 * margin, channels).permute(0, 3, 1, 2)


class TorusConv(nn.Conv2d):
    """A convolution with an odd kernel and circular padding."""

    def __init__(self, inputs: int, outputs: int, kernel: int, stride: int = 1) -> None:
        super().__init__(inputs, outputs, kernel, stride)
        self.margin = kernel // 2
        if self.margin:
            self.weight.data = self.weight.data.contiguous(memory_format=torch.channels_last)

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(wrap_pad(features, self.margin) if self.margin else features)


def three_convolutions(inputs: int, outputs: int, kernel: int) -> nn.Sequential:
    """Three convolutions on the torus, each followed by a LeakyReLU."""
    layers: list[nn.Module] = []
    for width in (inputs, outputs, outputs):
        layers += [TorusConv(width, outputs, kernel), nn.LeakyReLU(SLOPE)]
    return nn.Sequential(*layers)
