"""False alarms: both sides are the same physics."""

from collections.abc import Iterator

import numpy as np

import xytopo_gan as xg
from benchmarks.calibration import pools
from benchmarks.calibration.faults import with_fixed_angle
from benchmarks.calibration.pools import POOL, SIZE, SWEEPS, TEMPERATURE, Draw, Pool, one_of_each
from benchmarks.calibration.trials import Case, Outcome, Row, repeat, share


def independent_alarms() -> list[Row]:
    """Independent samples, in the numbers and orders in which files hold them."""
    exact = pools.exact()
    fixed = Pool(with_fixed_angle(xg.simulate(SIZE, TEMPERATURE, POOL, seed=3).angles))
    temperatures = np.linspace(0.3, 1.2, 10)
    scan = [xg.simulate(SIZE, t, 1000, seed=10 + i).angles for i, t in enumerate(temperatures)]
    mixed = Pool(np.concatenate(scan))

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        yield "1000 against 1000", [exact.draw(rng, 1000, 1000)]
        yield "1000 against 100", [exact.draw(rng, 1000, 100)]
        yield "1000 against 1000 with a fixed global angle", [one_of_each(rng, exact, fixed, 1000)]
        by_temperature = rng.permuted(np.arange(len(mixed)).reshape(len(scan), -1), axis=1)
        few = by_temperature[:, :14].reshape(-1, 7)
        yield (
            "20 conditions of 4 against 3",
            [[Draw(mixed, r[:4]), Draw(mixed, r[4:])] for r in few],
        )
        sides = by_temperature[:, :50], by_temperature[:, 50:100]
        unlabelled = "50 a side at each of 10 temperatures, unlabelled"
        yield f"{unlabelled}, sorted", [[Draw(mixed, side.ravel()) for side in sides]]
        yield f"{unlabelled}, in turns", [[Draw(mixed, side.T.ravel()) for side in sides]]

    return _rows("Independent samples", repeat(cases))


def chain_alarms() -> list[Row]:
    """Parts of a new Metropolis chain, without labels, as the real side or as the other."""
    exact, chains, sweeps = pools.exact(), pools.metropolis_chains(), np.arange(SWEEPS)
    pieces = sweeps.reshape(10, -1)[:, :1000]
    parts = {
        "20,000 sweeps": sweeps,
        "1000 sweeps": sweeps[-1000:],
        "every 100th of 20,000 sweeps": sweeps[::100],
        "10 runs of 1000 sweeps, saved in turns": pieces.T.ravel(),
    }

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        chain, order = next(chains), slice(None, None, rng.choice([1, -1]))
        for name, indices in parts.items():
            sides = [*exact.draw(rng, 1000), Draw(chain, indices)]
            yield f"1000 independent against {name}", [sides[order]]
        yield (
            "10,000 sweeps against the next 10,000",
            [[Draw(chain, h) for h in np.split(sweeps, 2)]],
        )
        short = zip(exact.draw(rng, *[20] * len(pieces)), pieces[:, :20], strict=True)
        yield (
            "10 conditions of 20 independent against 20 sweeps",
            [[independent, Draw(chain, piece)][order] for independent, piece in short],
        )

    return _rows("Markov chains", repeat(cases))


def _rows(title: str, outcomes: dict[str, list[Outcome]]) -> list[Row]:
    return [
        {title: name, "Trials": len(trials)}
        | {
            verdict.capitalize(): share(each.verdict == verdict for each in trials)
            for verdict in ("different", "inconclusive")
        }
        for name, trials in outcomes.items()
    ]
