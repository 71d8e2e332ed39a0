"""Equilibrium ensembles of the XY model, free or with pinned defects."""


import numpy as np

from xytopo import Spins, __version__
from xytopo_gan.simulation import arguments
from xytopo_gan.simulation.bonds import branch_cuts, continuum_state
from xytopo_gan.simulation.chains import LANES, Chains, Moves, to_ticks
from xytopo_gan.simulation.patterns import checked_pattern, sectors


def simulate(
    size,
    temperature,
    n=1000,
    defects=None,
    seed=None,
    *,
    sector=None,
    method="overrelaxation",
    step=None,
    burn_in=None,
    thinning=None,
    chains=None,
    rotate=True,
    workers=None,
    progress=False,
):
    """Draw independent equilibrium samples."""
    shape, seed = arguments.lattice_shape(size), arguments.chosen_seed(seed)
    temperature = arguments.checked_temperature(temperature)
    pattern = None if defects is None else checked_pattern(defects, shape)
    rng = np.random.default_rng(seed)
    starts = [np.zeros(shape)]
    if pattern is not None:
        starts = [continuum_state(branch_cuts(pattern, s)) for s in sectors(pattern, sector)]
    count = min(chains or LANES, n)
    ticks = to_ticks(np.stack(starts, -1)[..., rng.permutation(chains or LANES) % len(starts)])
    block = Chains(ticks, temperature, Moves(pattern is not None, method, step), rng)
    thinning = thinning or max(12, max(shape) // 2) * (1 if method != "metropolis" else 100)
    block.advance(
        max(20 * thinning, 2000 * (method == "metropolis")) if burn_in is None else burn_in
    )
    rounds = -(-n // count)
    values = np.empty((count, rounds, *shape))
    for i in range(rounds):
        block.advance(thinning)
        values[:, i] = block.angles(rotate)[:count]
    return Spins(
        values.reshape(-1, *shape)[:n],
        temperature=np.full(n, temperature),
        defects=None if pattern is None else np.broadcast_to(pattern, (n, *shape)),
        chain=np.repeat(np.arange(count), rounds)[:n],
        provenance={
            "program": "xytopo-gan",
            "version": __version__,
            "method": method,
            "seed": seed,
        },
    )
