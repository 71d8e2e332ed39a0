"""Equilibrium ensembles of the XY model, free or with pinned defects."""

from collections.abc import Iterator
from numbers import Integral, Real
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from xytopo import InputError, Spins, __version__
from xytopo.core.parallel import Workers
from xytopo.core.resources import cores
from xytopo_gan.simulation.arguments import (
    Size,
    checked_temperature,
    chosen_seed,
    simulated_shape,
    whole_number,
)
from xytopo_gan.simulation.bonds import Sector, branch_cuts, continuum_state, least_twisted
from xytopo_gan.simulation.chains import Chains, Method, Moves
from xytopo_gan.simulation.drawing import Drawing
from xytopo_gan.simulation.mixing import Plan, plans
from xytopo_gan.simulation.patterns import checked_pattern, sectors
from xytopo_gan.simulation.storage import Allocator, Drawn, in_memory
from xytopo_gan.simulation.tempering import Ladder


def simulate(
    size: Size,
    temperature: float,
    n: int = 1000,
    defects: ArrayLike | None = None,
    seed: int | None = None,
    *,
    sector: Sector | None = None,
    method: Method = "overrelaxation",
    step: float | None = None,
    burn_in: int | None = None,
    thinning: int | None = None,
    chains: int | None = None,
    rotate: bool = True,
    workers: Workers = None,
    progress: bool = False,
) -> Spins:
    """Draw equilibrated, effectively independent samples of the XY model on a torus.

    A pilot run sets the burn-in and the thinning, and the samples are then checked for
    correlation and for chains that disagree. Cold, crowded patterns are annealed, and tempered
    if that is not enough.

    Parameters
    ----------
    size : int or (H, W)
    temperature : float
        In units of J/k_B.
    n : int
    defects : (H, W) winding numbers, optional
        Every sample has exactly these charges; zeros give the vortex-free ensemble. None is the
        free model, in which vortices come and go.
    seed : int, optional
        One seed gives one result, for any ``workers``. The provenance records it.
    sector : (wy, wx), optional
        See `sectors`. Where several tie, each sample takes one of them at random.
    method : "overrelaxation" or "metropolis"
        The second is the paper's plain constrained Metropolis sampler.
    step : float, optional
        The largest turn that Metropolis proposes, in radians.
    burn_in, thinning : int, optional
        Sweeps to discard, and sweeps that lead to each sample. Samples thinned by hand are not
        checked. With both given, there is no pilot run or annealing either.
    chains : int, optional
        How many Markov chains share the samples. They are returned one after another.
    rotate : bool
        Turn each sample by a uniform angle. Without it, a chain's direction drifts slowly.
    workers : int or dask.distributed.Client, optional
    progress : bool

    Raises
    ------
    InputError
        If the defects have no state, or the chains cannot be brought to agree.

    Examples
    --------
    >>> import xytopo as xt, xytopo_gan as xg
    >>> defects = xg.vortex_pair(16, offset=(0, 3))
    >>> spins = simulate(16, temperature=0.8, n=100, defects=defects, seed=0)
    >>> spins, bool((xt.winding_numbers(spins) == defects).all())
    (Spins(100 × 16×16, polar, torus), True)
    """
    drawn = draw_samples(
        in_memory,
        size,
        temperature,
        n,
        defects,
        seed,
        sector=sector,
        method=method,
        step=step,
        burn_in=burn_in,
        thinning=thinning,
        chains=chains,
        rotate=rotate,
        workers=workers,
        progress=progress,
    )
    return drawn.spins()


def draw_samples(
    allocate: Allocator,
    size: Size,
    temperature: float,
    n: int,
    defects: ArrayLike | None,
    seed: int | None,
    *,
    sector: Sector | None,
    method: Method,
    step: float | None,
    burn_in: int | None,
    thinning: int | None,
    chains: int | None,
    rotate: bool,
    workers: Workers,
    progress: bool,
) -> Drawn:
    """`simulate`, into the room that ``allocate`` gives."""
    shape, temperature = simulated_shape(size), checked_temperature(temperature)
    n, seed = whole_number("n", n), chosen_seed(seed)
    _check_options(method, step, burn_in, thinning, chains)
    if defects is None and sector is not None:
        raise InputError("the free model keeps to no sector: give defects too, or leave it out")
    pattern = np.zeros(shape, np.int8) if defects is None else checked_pattern(defects, shape)
    windings, values = sectors(pattern, sector), allocate((n, *shape), np.float32)

    stream = np.random.SeedSequence(seed)
    # A twist that the defects do not call for may press any bond against the wall.
    strained = not set(windings) <= set(least_twisted(pattern))
    pinned = None if defects is None else pattern
    moves = Moves.suiting(shape, pinned, method, step, everywhere=strained)
    offers = []
    for winding in windings:
        start = continuum_state(branch_cuts(pattern, winding))
        rng = np.random.default_rng(stream.spawn(1)[0])
        pilot = Chains.starting_at(start[None], temperature, moves, rng)
        pilot.threads = _pilot_threads(workers)
        offers.append(_plans(pilot, pattern, burn_in, thinning, progress))

    for chosen in zip(*offers, strict=False):
        drawing = Drawing(list(chosen), pattern, rotate, checked=thinning is None)
        lengths = drawing.chain_lengths(n, chains)
        if drawing.draw(values, lengths, stream, workers, progress):
            break
    else:
        raise InputError(
            f"the chains still disagree at T = {temperature:g}, so they are not in equilibrium: "
            "raise the temperature, or set burn_in and thinning to take them unchecked"
        )
    provenance = {
        "program": "xytopo-gan",
        "version": __version__,
        "method": method,
        "seed": seed,
        "sector": None if defects is None else [list(winding) for winding in windings],
        "step": float(moves.reach(np.array(temperature))),
        "burn_in": max(plan.burn_in for plan in chosen),
        "thinning": max(plan.thinning for plan in chosen),
        "tempered": any(isinstance(plan.chains, Ladder) for plan in chosen),
        "checked": drawing.checked,
    }
    labels = {
        "temperature": np.broadcast_to(temperature, n),
        "chain": np.repeat(np.arange(len(lengths)), lengths),
    }
    if defects is not None:
        labels["defects"] = np.broadcast_to(pattern, values.shape)
    return Drawn(values, labels, provenance)


def _pilot_threads(workers: Workers) -> int:
    """The pilot runs in this process, and has work for two threads."""
    if workers is None:
        return min(2, cores())
    return 2 if isinstance(workers, Integral) and int(workers) > 1 else 1


def _plans(
    pilot: Chains, defects: np.ndarray, burn_in: int | None, thinning: int | None, progress: bool
) -> Iterator[Plan]:
    """The pilot's plans, with whatever was set by hand."""
    if burn_in is not None and thinning is not None:
        yield Plan(pilot, int(burn_in), int(thinning))
        return
    for plan in plans(pilot, defects, progress):
        first = plan.burn_in if burn_in is None else int(burn_in)
        yield Plan(plan.chains, first, int(thinning or plan.thinning))


def _check_options(
    method: str, step: float | None, burn_in: int | None, thinning: int | None, chains: int | None
) -> None:
    if method not in get_args(Method):
        raise InputError(f"method must be 'overrelaxation' or 'metropolis', not {method!r}")
    if step is not None and not (isinstance(step, Real) and 0 < float(step) <= np.pi):
        raise InputError(f"step must be above 0 and at most π radians, not {step!r}")
    counts = ("burn_in", burn_in, 0), ("thinning", thinning, 1), ("chains", chains, 1)
    for name, value, least in counts:
        if value is not None:
            whole_number(name, value, least)
