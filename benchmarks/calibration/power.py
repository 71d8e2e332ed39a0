"""Power: the generated side has a fault."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.stats import norm

import xytopo_gan as xg
from benchmarks.calibration import faults, peers, pools
from benchmarks.calibration.pools import POOL, SIZE, TEMPERATURE, Draw, Pool, one_of_each
from benchmarks.calibration.trials import ALPHA, TRIALS, Case, Row, repeat, share, trial
from xytopo.comparison.catalogue import MEASURES

CURVES = {name for name, measure in MEASURES.items() if measure.kind == "curve"}
GROUPS = {
    "Names thermodynamics": MEASURES.keys() - CURVES - {"image", "repeats"},
    "Names a curve": CURVES,
    "Names the image": {"image"},
}


def faults_found() -> list[Row]:
    """How often each fault is found, and by which measures, with 1000 samples a side."""
    exact, rng = pools.exact(), np.random.default_rng(4)
    broad = Pool(faults.too_broad(exact.spins.angles, TEMPERATURE, POOL // 2, seed=5))
    excess = broad.values["energy"].var() / exact.values["energy"].var() - 1
    harmonic = Pool(faults.spin_waves(exact.spins.angles, POOL // 2, rng))
    cold = xg.simulate(SIZE, 0.3, POOL // 2, np.zeros((SIZE, SIZE), np.int8), seed=7).angles
    twin = faults.thermodynamic_twin(cold, rng)
    pairs = {
        "T = 0.816 for 0.8": (exact, pools.warm()),
        f"Right mean energy, specific heat {excess:+.0%}": (exact, broad),
        "Gaussian field with the right mean energy": (exact, harmonic),
        "Gaussian twin of T = 0.3, vortex-free": (Pool(cold, 0.3), Pool(twin, 0.3)),
        "The same twin, without temperature labels": (Pool(cold), Pool(twin)),
    }

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for name, (real, fake) in pairs.items():
            yield name, [one_of_each(rng, real, fake, 1000)]
        many, few = exact.draw(rng, 1000, 50)
        yield "50 samples, repeated at random", [[many, Draw(exact, rng.choice(few.indices, 1000))]]

    return [
        {"Fault": name, "Trials": len(trials)}
        | {"Different": share(each.verdict == "different" for each in trials)}
        | {title: share(bool(t.named & names) for t in trials) for title, names in GROUPS.items()}
        for name, trials in repeat(cases, TRIALS // 2).items()
    ]


def samples_needed() -> list[Row]:
    """How often each test finds a temperature that is off by 2%, against the samples a side."""
    few, many = [250, 315, 400, 500], [1000, 2000]
    tests: dict[str, tuple[Callable[[Draw, Draw, int], float], int, list[int]]] = {
        "t-test on the energy": (peers.energy_t_test, 10 * TRIALS, few),
        "`compare`": (lambda real, fake, seed: trial([[real, fake]], seed).p_value, TRIALS, few),
        "PQMass": (peers.pqmass, TRIALS // 2, many),
        "Classifier": (peers.classifier, TRIALS // 10, many),
    }
    rng = np.random.default_rng(8)
    rows: list[Row] = []
    for name, (test, trials, sizes) in tests.items():
        row: Row = {"Test": name, "Trials": trials} | dict.fromkeys(map(str, few + many), "")
        powers = []
        for n in sizes:
            draws = (one_of_each(rng, pools.exact(), pools.warm(), n) for _ in range(trials))
            found = [test(real, fake, seed) <= ALPHA for seed, (real, fake) in enumerate(draws)]
            row[str(n)] = share(found)
            powers.append((sum(found) + 0.5) / (trials + 1))
        rows.append(row | {"Needs": _for_nine_in_ten(sizes, powers)})
    return rows


def _for_nine_in_ten(sizes: list[int], powers: list[float]) -> str:
    """The samples that give 90% power. The normal quantile of a power is about linear in √n."""
    if max(powers) < 0.9:
        return f"> {sizes[-1]}"
    slope, intercept = np.polyfit(np.sqrt(sizes), norm.ppf(powers), 1)
    return f"{round(((norm.ppf(0.9) - intercept) / slope) ** 2, -1):.0f}"
