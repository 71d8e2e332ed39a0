"""The sizes that research uses: against release 0.1.0, Wolff's algorithm and GUDHI."""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

import xytopo as xt
import xytopo_gan as xg
from benchmarks import topology, wolff
from benchmarks.ensembles import TEMPERATURES, ensemble
from benchmarks.harness import duration, factor, publish, seconds_per_sample
from benchmarks.release import ROOT, process_with, race, released_source
from xytopo.statistics.autocorrelation import integrated_time, standard_error

CRITICAL, RELEASE = TEMPERATURES["critical"], "xytopo 0.1.0"


class Row(NamedTuple):
    """A job, the seconds that it takes us and a peer, and the least ratio that is wanted."""

    job: str
    peer: str
    ours: float
    theirs: float
    target: float


def comparisons(both: list[Executor]) -> Iterator[Row]:
    """The second ensemble is 3% too hot, which both versions must find."""
    race(both, 1, "compare", *np.split(ensemble("critical", 16, 200), 2), CRITICAL)  # compiles
    for side, n, saved, target in (32, 1000, False, 4), (64, 1000, False, 4), (64, 256, True, 15):
        fake = xg.simulate(side, 1.03 * CRITICAL, n, seed=1).angles
        arguments = "compare", ensemble("critical", side, n), fake, CRITICAL, saved
        ours, theirs = *race(both[:1], 2, *arguments), *race(both[1:], 1, *arguments)
        np.testing.assert_array_less([ours[1], theirs[1]], 0.01)
        what = f"{n} with a saved reference" if saved else f"{n} + {n}"
        yield Row(f"`compare`, {what}, L = {side}", RELEASE, ours[0], theirs[0], target)


def images(both: list[Executor]) -> Iterator[Row]:
    """For each sample. The release's images equal persim's to 1e-12, and ours are checked too."""
    first = ensemble("critical", 64, 128)[:1]
    topology.check_images(topology.our_images(first), topology.persim_images(first))
    jobs = [
        ("Mean image of diagrams", "mean_image", True, 10),
        ("Mean image of spins", "mean_image", False, 10),
        ("An image for each sample, of spins", "persistence_images", False, 3),
    ]
    for title, name, from_diagrams, target in jobs:
        for side, n in (64, 128), (256, 8), (512, 2):
            angles = ensemble("critical", side, n)
            ours, theirs = race(both, 4, "images", name, angles, from_diagrams)
            np.testing.assert_allclose(ours[1], theirs[1], 0, 1e-6 * theirs[1].max())
            yield Row(f"{title}, L = {side}", RELEASE, ours[0] / n, theirs[0] / n, target)


class Run(NamedTuple):
    """(n, 2) energies and magnetizations, their chains, and the seconds that they took."""

    series: np.ndarray
    chain: np.ndarray | None
    seconds: float

    @property
    def cost(self) -> float:
        """Seconds for an independent sample, by the slower of the two quantities."""
        return self.seconds * integrated_time(self.series, self.chain).max() / len(self.series)

    def check(self, other: "Run") -> None:
        """Raise unless the means agree within four standard errors."""
        errors = np.hypot(*(standard_error(run.series, run.chain) for run in (self, other)))
        np.testing.assert_array_less(abs(self.series.mean(0) - other.series.mean(0)), 4 * errors)


def simulations(processes: list[Executor], rounds: int, *arguments: object) -> list[Run]:
    race(processes, 1, "simulate", 8, CRITICAL, 1, None)  # compiles
    timings = race(processes, rounds, "simulate", *arguments)
    return [Run(series, chain, seconds) for seconds, (chain, series) in timings]


def samples(both: list[Executor]) -> Iterator[Row]:
    """spinmc gives no series, but makes the same flips, and so gets the τ of the numba code."""
    for side, n, records, target in (
        (32, 8192, 20_000, 5),
        (128, 2048, 5000, 10),
        (512, 1000, 1200, 10),
    ):
        [ours] = simulations(both[:1], 1 if side == 512 else 3, side, CRITICAL, n, None)
        series, seconds = wolff.run(side, CRITICAL, records)
        theirs, job = Run(series, None, seconds * records), f"A free sample, L = {side}"
        ours.check(theirs)
        yield Row(job, "Wolff, tuned numba", ours.cost, theirs.cost, target)

        clusters = max(500, 2**24 // side**2)
        [(seconds, energy)] = race(both[:1], 1, "spinmc", side, CRITICAL, clusters)
        np.testing.assert_allclose(energy, series[:, 0].mean(), 0, 4.5 * series[:, 0].std())
        rust = theirs._replace(seconds=seconds / clusters * wolff.CLUSTERS * records)
        yield Row(job, "Wolff, spinmc", ours.cost, rust.cost, target)
    ours, theirs = simulations(both, 2, 128, CRITICAL, 512, (0, 5))
    ours.check(theirs)
    yield Row("A sample with a pinned pair, L = 128", RELEASE, ours.cost, theirs.cost, 4)


def one_call() -> Iterator[Row]:
    [from_array] = [race for race in topology.races() if race.job == "One call, open"]
    angles = ensemble("critical", 16, 1)
    call = partial(xt.persistence, xt.as_spins(angles, periodic=False))
    for source, contest in (
        ("an array", from_array),
        ("`Spins`", replace(from_array, ours=lambda _: call())),
    ):
        job = f"One call on one open 16×16, from {source}"
        yield Row(job, contest.peer, *seconds_per_sample(contest, angles), 3)


def main() -> None:
    with process_with(ROOT) as present, process_with(released_source()) as released:
        both = [present, released]
        rows = [*comparisons(both), *images(both), *samples(both), *one_call()]
    table = [
        {"Job": job, "Against": peer, "Ours": duration(ours), "Theirs": duration(theirs)}
        | {"Ratio": f"**{factor(theirs / ours)}**"}
        for job, peer, ours, theirs, _ in rows
    ]
    publish("headline", table)
    for row in rows:
        if row.theirs < row.target * row.ours:
            print(f"Below its target of {row.target}×: {row.job}, against {row.peer}")
