"""Run with ``python -m benchmarks.calibration``. All of it is seeded; none of it is a timing."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from threadpoolctl import threadpool_limits

import xytopo_gan as xg
from benchmarks.calibration import faults, peers
from benchmarks.calibration.faults import SIZE
from benchmarks.calibration.trials import ALPHA, Draw, Outcome, Pool, trial
from benchmarks.harness import publish
from xytopo.comparison.catalogue import MEASURES

TEMPERATURE = 0.8
TRIALS = 200
POOL = 20_000
SWEEPS = 20_000

#: A name, and for each condition a real and a generated draw.
Case = tuple[str, Sequence[Sequence[Draw]]]
Row = dict[str, object]


def main() -> None:
    exact = _simulated(TEMPERATURE, POOL, seed=1)
    warm = _simulated(1.02 * TEMPERATURE, POOL, seed=2)
    with threadpool_limits(1):
        publish("calibration", false_alarms(exact))
        publish("calibration_power", power(exact, warm))
        publish("calibration_peers", samples_needed(exact, warm))


def false_alarms(exact: Pool) -> list[Row]:
    """Both sides are the same physics."""
    fixed = Pool(faults.with_fixed_angle(xg.simulate(SIZE, TEMPERATURE, POOL, seed=3).angles))
    temperatures = np.linspace(0.3, 1.2, 10)
    scan = [xg.simulate(SIZE, t, 1000, seed=10 + i).angles for i, t in enumerate(temperatures)]
    mixed = Pool(np.concatenate(scan))

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        yield "1000 against 1000 independent samples", [exact.draw(rng, 1000, 1000)]
        yield "1000 against 100", [exact.draw(rng, 1000, 100)]
        yield "1000 against 1000 with a fixed global angle", [_sides(rng, exact, fixed, 1000)]
        yield from _chain_cases(rng, exact)
        by_temperature = rng.permuted(np.arange(len(mixed)).reshape(len(scan), -1), axis=1)
        few = by_temperature[:, :21].reshape(-1, 7)
        yield (
            "30 conditions of 4 against 3",
            [[Draw(mixed, row[:4]), Draw(mixed, row[4:])] for row in few],
        )
        real, fake = by_temperature[:, :50], by_temperature[:, 50:100]
        for name, orders in {"sorted": "CC", "interleaved": "FF", "one of each": "CF"}.items():
            sides = zip((real, fake), orders, strict=True)
            yield (
                f"10 temperatures × 50 without labels: {name}",
                [[Draw(mixed, side.ravel() if o == "C" else side.T.ravel()) for side, o in sides]],
            )

    return [
        {"Equal ensembles": name, "Trials": len(outcomes)}
        | {
            verdict.capitalize(): _share([each.verdict == verdict for each in outcomes])
            for verdict in ("different", "inconclusive")
        }
        for name, outcomes in _run(cases).items()
    ]


def _chain_cases(rng: np.random.Generator, exact: Pool) -> Iterator[Case]:
    """Parts of one new Metropolis chain, without labels, against independent samples."""
    seed = int(rng.integers(2**32))
    raw = xg.simulate(
        SIZE,
        TEMPERATURE,
        SWEEPS,
        seed=seed,
        method="metropolis",
        chains=1,
        thinning=1,
        rotate=False,
    )
    chain = Pool(raw.angles)
    sweeps = np.arange(SWEEPS)
    pieces = sweeps.reshape(10, -1)[:, :1000]
    order = slice(None, None, rng.choice([1, -1]))  # the chain is the real side or the other
    for name, indices in {
        "a chain of 20,000 sweeps": sweeps,
        "a chain of 1000 sweeps": sweeps[-1000:],
        "a chain saved every 20th sweep": sweeps[::20],
        "a chain saved every 100th sweep": sweeps[::100],
        "10 chains of 1000 sweeps, saved in turns": pieces.T.ravel(),
    }.items():
        yield f"1000 against {name}", [[*exact.draw(rng, 1000), Draw(chain, indices)][order]]
    yield (
        "10 conditions of 20 against 20 successive sweeps",
        [
            [independent, Draw(chain, piece[:20])][order]
            for independent, piece in zip(exact.draw(rng, *[20] * 10), pieces, strict=True)
        ],
    )


def power(exact: Pool, warm: Pool) -> list[Row]:
    """The generated side has a fault, and each side 1000 samples."""
    rng, angles = np.random.default_rng(4), exact.spins.angles
    broad = Pool(faults.too_broad(angles, TEMPERATURE, POOL // 2, seed=5))
    excess = broad.values["energy"].var() / exact.values["energy"].var() - 1
    harmonic = Pool(faults.spin_waves(angles, POOL // 2, rng))
    no_defects = np.zeros((SIZE, SIZE), np.int8)
    cold = xg.simulate(SIZE, 0.3, POOL, defects=no_defects, seed=7).angles
    reference, twin = Pool(cold[::2].copy()), Pool(faults.thermodynamic_twin(cold[1::2], rng))

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        yield "T = 0.816 for 0.8", [_sides(rng, exact, warm, 1000)]
        yield f"Right mean energy, specific heat {excess:+.0%}", [_sides(rng, exact, broad, 1000)]
        real, few = exact.draw(rng, 1000, 50)
        yield "50 samples, repeated at random", [[real, Draw(exact, rng.choice(few.indices, 1000))]]
        yield "Gaussian field with the right mean energy", [_sides(rng, exact, harmonic, 1000)]
        yield "Gaussian twin of T = 0.3, vortex-free", [_sides(rng, reference, twin, 1000)]

    curves = {name for name, measure in MEASURES.items() if measure.kind == "curve"}
    groups = {
        "Names thermodynamics": MEASURES.keys() - curves - {"image", "repeats"},
        "Names a curve": curves,
        "Names the image": {"image"},
    }
    return [
        {"Fault": name, "Trials": len(outcomes)}
        | {"Different": _share([each.verdict == "different" for each in outcomes])}
        | {
            title: _share([bool(o.named & names) for o in outcomes])
            for title, names in groups.items()
        }
        for name, outcomes in _run(cases, TRIALS // 2).items()
    ]


def samples_needed(exact: Pool, warm: Pool) -> list[Row]:
    """How often each test finds a temperature that is off by 2%, against the samples a side."""

    def ours(real: Draw, fake: Draw, seed: int) -> float:
        return float(trial([[real, fake]], seed).verdict != "different")

    sizes = [160, 200, 240, 280, 315, 630, 2000]
    tests = {
        "`compare`": (ours, 2 * TRIALS, sizes[:5]),
        "t-test on the energy": (peers.energy_t_test, 10 * TRIALS, sizes[:5]),
        "PQMass": (peers.pqmass, TRIALS // 2, sizes[4:]),
        "Classifier": (peers.classifier, TRIALS // 10, sizes[4:]),
    }
    rng = np.random.default_rng(8)
    rows: list[Row] = []
    for name, (test, trials, tried) in tests.items():
        row: Row = {"Test": name, "Trials": trials} | dict.fromkeys(map(str, sizes), "")
        for n in tried:
            draws = (_sides(rng, exact, warm, n) for _ in range(trials))
            row[str(n)] = _share([test(*sides, seed) <= ALPHA for seed, sides in enumerate(draws)])
        rows.append(row)
    return rows


def _simulated(temperature: float, n: int, seed: int) -> Pool:
    return Pool(xg.simulate(SIZE, temperature, n, seed=seed).angles)


def _sides(rng: np.random.Generator, real: Pool, fake: Pool, n: int) -> tuple[Draw, Draw]:
    return real.draw(rng, n)[0], fake.draw(rng, n)[0]


def _run(
    cases: Callable[[np.random.Generator], Iterator[Case]], trials: int = TRIALS
) -> dict[str, list[Outcome]]:
    outcomes = defaultdict(list)
    for seed in range(trials):
        for name, conditions in cases(np.random.default_rng([0, seed])):
            outcomes[name].append(trial(conditions, seed))
    return outcomes


def _share(events: list[bool]) -> str:
    return f"{np.mean(events):.1%}"


if __name__ == "__main__":
    main()
