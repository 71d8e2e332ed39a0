"""Go on training a spinwave model on the XY model's free energy, which needs no data.

python examples/train_by_free_energy.py -o better.safetensors [--model run/] [--steps 8000]

This made the shipped weights. It needs the package pytorch-optimizer.
"""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import click
import numpy as np
import torch
from pytorch_optimizer import SOAP
from torch import Tensor
from tqdm import trange

import xytopo_gan as xg
from xytopo_gan.networks.base import Conditions
from xytopo_gan.networks.bonds import outward
from xytopo_gan.networks.saved import write_generator
from xytopo_gan.networks.spinwave.generator import SpinWaveGenerator

SHAPES = [(16, 16), (12, 12), (16, 16), (15, 15), (16, 16), (8, 8), (16, 16), (32, 32), (12, 19)]
COLDEST, HOTTEST = 0.05, 1.2
SITES = 16 * 16 * 16  #: in the conditions of one step
COPIES = 4  #: samples of each condition


def random_conditions(shape: tuple[int, int], rng: np.random.Generator) -> Conditions:
    """Half have one pair, and the others up to a defect on every 16th plaquette."""
    area = shape[0] * shape[1]
    patterns, sectors, temperature = [], [], []
    for _ in range(min(SITES // area, 32)):
        pairs = 1 if rng.random() < 0.5 else int((area / 32 + 1.9) * rng.random() ** 1.5)
        if pairs == 1 and rng.random() < 0.6:  # along an axis, a cold pair is joined by a string
            offset = rng.permutation([0, rng.choice([-1, 1]) * rng.integers(1, min(shape) // 2)])
            patterns.append(xg.vortex_pair(shape, tuple(offset), tuple(rng.integers(shape))))
            temperature.append(COLDEST * (HOTTEST / COLDEST) ** rng.random())
        else:
            patterns.append(xg.random_pairs(shape, pairs, rng.choice([1.5, 3, 5, 5, 32]), rng))
            temperature.append(rng.uniform(COLDEST**0.5, HOTTEST**0.5) ** 2)
        sectors.append(rng.choice(xg.sectors(patterns[-1])))
        if min(shape) >= 16 and pairs < 2 and rng.random() < 0.1:
            sectors[-1][rng.integers(2)] += rng.choice([-1, 1])
    labels = patterns, temperature, sectors
    return Conditions(*(torch.tensor(np.array(label)).float() for label in labels))


def white_loss(network: SpinWaveGenerator, conditions: Conditions) -> Tensor:
    """The free energy, tilted towards the samples that the network draws too rarely.

    A condition whose samples scatter widely counts less, or its noise would drown the others.
    """
    free_energy = network.draw(conditions, COPIES)[1].view(-1, COPIES)
    excess = (free_energy - free_energy.amin(1, keepdim=True)).detach()
    weights = torch.softmax(-excess / 2, dim=1) / (0.3 + excess.median(1, keepdim=True).values)
    return (weights * free_energy).sum(1).mean()


def black_loss(network: SpinWaveGenerator, around: Tensor, temperature: Tensor) -> Tensor:
    """The placement's divergence from the law of a spin among (4, 1, n) neighbours.

    It is a quadrature over the noise, so it sees the tails that samples seldom reach.
    """
    noise = torch.linspace(-5, 5, 32)[:, None] + (torch.rand_like(temperature) - 0.5) / 3
    placed, log_slopes = network.placement(noise, around, temperature)
    log_ratio = (around - placed).cos().sum(0) / temperature + log_slopes + noise**2 / 2
    log_nodes = torch.log_softmax(-(noise**2) / 2, dim=0)
    # The gap between two Rényi means of p/q, which is zero only where the ratio is constant.
    high, low = ((log_nodes + power * log_ratio).logsumexp(0) / power for power in (1.5, 0.1))
    return (high - low + 1e-3).sqrt().mean()


def surroundings(network: SpinWaveGenerator, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """The (4, 1, n) angles around sites of samples, with their (n,) temperatures."""
    conditions = [random_conditions((12, 12), rng) for _ in range(60)]
    with torch.no_grad():
        around = torch.cat([outward(network(each)) for each in conditions])
    temperature = torch.cat([each.temperature for each in conditions]).repeat_interleave(144)
    around = around.transpose(0, 1).reshape(4, 1, -1)
    possible = around.abs().amax((0, 1)) < np.pi
    return around[..., possible], temperature[possible]


def descend(
    weights: Sequence[Tensor], loss: Callable[[int], Tensor], steps: int, rate: float
) -> Iterator[int]:
    """Take steps of SOAP, at a rate that rises briefly and then falls to zero."""
    optimiser = SOAP(weights, rate, (0.95, 0.99), weight_decay=0)
    for step in trange(1, steps + 1, mininterval=60):
        optimiser.param_groups[0]["lr"] = rate * min(step / 50, 1 - (step - 1) / steps)
        optimiser.zero_grad()
        loss(step).backward(inputs=weights)
        if torch.nn.utils.clip_grad_norm_(weights, 10).isfinite():
            optimiser.step()
        yield step


@click.command(help=__doc__)
@click.option("--model", type=click.Path(exists=True), help="[default: the shipped model]")
@click.option("-o", "--output", type=click.Path(path_type=Path), required=True)
@click.option("--steps", type=click.IntRange(min=1), default=8000, show_default=True)
@click.option("--seed", type=click.IntRange(min=0), default=0)
def main(model: str | None, output: Path, steps: int, seed: int) -> None:
    network = xg.load_generator(model).network.train().requires_grad_(True)
    if not isinstance(network, SpinWaveGenerator):
        raise click.BadParameter("only a spinwave model knows its density", param_hint="--model")
    network.temperatures, steps_before = (COLDEST, HOTTEST), network.provenance["steps"]
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)

    # Given its neighbours, a black spin's law is known, so its layer learns on its own.
    around, temperature = surroundings(network, rng)

    def on_some_sites(step: int) -> Tensor:
        chosen = torch.randint(len(temperature), (256,))
        return black_loss(network, around[..., chosen], temperature[chosen])

    list(descend(list(network.placement.parameters()), on_some_sites, 14_000, rate=1e-2))

    def on_next_shape(step: int) -> Tensor:
        return white_loss(network, random_conditions(SHAPES[step % len(SHAPES)], rng))

    white = [*network.relaxation.parameters(), *network.couplings.parameters()]
    for step in descend(white, on_next_shape, steps, rate=1.5e-3):
        if step % 100 == 0 or step == steps:
            network.provenance |= {"steps": steps_before + step, "hamiltonian": "xy"}
            write_generator(network, output)


if __name__ == "__main__":
    main()
