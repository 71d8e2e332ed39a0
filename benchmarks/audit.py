"""How often `audit` errs, what it finds, how long it takes, and how weights fare in `compare`.

python -m benchmarks.audit [alarms] [power] [faults] [weights] [time] [--trials N]
"""

import argparse
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count, islice
from typing import Any

import numpy as np

import xytopo as xt
import xytopo_gan as xg
from benchmarks.calibration.ensembles import Ensemble, exact
from benchmarks.calibration.faults import KNOWN
from benchmarks.calibration.honest import CHAINS
from benchmarks.calibration.trials import Case
from benchmarks.harness import publish
from tests.physics.balance import samplers
from xytopo.hamiltonians import XY, Hamiltonian, parse
from xytopo.statistics.weights import effective_share

#: Right samples: a title, the Hamiltonian, and independent ensembles without end.
Source = tuple[str, Hamiltonian | str, Iterable[xt.Spins]]


def simulated(temperature: float, n: int, offset: tuple[int, int] | None) -> Iterator[xt.Spins]:
    """Ensembles of the package's simulator on 16 × 16, free or with a pinned pair."""
    defects = None if offset is None else xg.vortex_pair(16, offset=offset)
    for seed in count():
        spins = xg.simulate(16, temperature, 20 * n, defects, seed=seed, workers=1)
        yield from (spins[start : start + n] for start in range(0, len(spins), n))


def _sources() -> Iterator[Source]:
    def apart(model: Any, temperature: float, **options: Any) -> Iterator[xt.Spins]:
        return samplers.ensembles(model, temperature, 200, (4, 6), sweeps=300, **options)

    def remade(name: str) -> Iterator[xt.Spins]:
        draws = replace(CHAINS[name], either_side=False).draws(
            np.random.default_rng(0), 1000, 10**6
        )
        return (fake for _, fake in draws)

    xy, holes = samplers.xy, np.arange(24).reshape(4, 6) % 11 != 3
    general, chiral = (1.2, 0.7, 0.3, 0.1), samplers.heisenberg(1, 0.4, 0.3, 0.2)
    yield "XY with anisotropy, nematic term and field", XY(*general), apart(xy(*general), 0.9)
    yield "XY, masked and open", "xy", apart(xy(), 0.6, periodic=(True, False), valid=holes)
    text = "heisenberg:dmi=0.4,anisotropy=0.3,field=0.2"
    yield "Heisenberg with DMI, anisotropy and field", text, apart(chiral, 0.6, vectors=True)
    yield "Ising in a field, T = 2.3", "ising:field=0.1", apart(xy(field=0.1), 2.3, states=2)
    yield "Ising, T = 1.3", "ising", apart(xy(), 1.3, states=2)
    yield "Six-state clock", "clock:q=6", apart(xy(), 0.7, states=6)
    yield "An adjacent pair, T = 0.1", "xy", apart(xy(), 0.1, pinned=samplers.pair((4, 6), 1))
    yield "16×16, free, T = 0.8", "xy", simulated(0.8, 300, None)
    yield "16×16, an adjacent pair, T = 0.1", "xy", simulated(0.1, 300, (0, 1))
    yield "16×16, a pair 5 apart, T = 0.1", "xy", simulated(0.1, 300, (0, 5))
    yield "8×8, every 10th sweep of one chain", "xy", remade("chain")
    yield "8×8, parallel tempering", "xy", remade("tempering")


def alarms(trials: int) -> None:
    """False alarms, and how often the fitted values cover the true ones."""
    rows = []
    for title, hamiltonian, ensembles in _sources():
        verdicts, misses = [], []
        for seed, spins in enumerate(islice(ensembles, trials)):
            found = xt.audit(spins, hamiltonian=hamiltonian, seed=seed, workers=1)
            verdicts.append(found.verdict)
            true = {"temperature_ratio": 1} | parse(hamiltonian).couplings
            misses += [abs(found.fit[k].value - v) / found.fit[k].error for k, v in true.items()]
        known = np.array(misses)[np.isfinite(misses)]
        rows.append(
            {"Right samples": title, "Trials": trials}
            | {name.title(): _share(verdicts, name) for name in ("different", "inconclusive")}
            | {f"Fit within {z:.3g} σ": f"{np.mean(known < z):.0%}" for z in (1, 1.96)}
        )
    publish("audit_alarms", rows)


def power(trials: int) -> None:
    """A temperature that is off by 2%, from 300 samples."""
    rows = []
    for labelled, factor, offset in [
        (0.8, 1.02, None),
        (0.8, 0.98, None),
        (0.8, 1.02, (0, 3)),
        (0.1, 1.02, (0, 1)),
    ]:
        found = [
            xt.audit(spins.replace(temperature=labelled), seed=seed, workers=1)
            for seed, spins in enumerate(islice(simulated(labelled * factor, 300, offset), trials))
        ]
        pattern = "free" if offset is None else f"pair {offset}"
        title = f"T = {labelled * factor:.3g} labelled {labelled}, {pattern}"
        rows.append({"Fault": title} | _rates(found, "temperature"))
    publish("audit_power", rows)


#: The titles of those cases that are named after both sides of a comparison.
_ALONE = {
    "anisotropy_swapped": "Jx / Jy = 1/5",
    "stripes": "Stripes",
    "spirals": "Spirals of one handedness",
    "antivortex": "An antivortex on an open lattice",
    "wrong_axis": "Heisenberg spins across their field",
}


def _weaker_waves(angles: np.ndarray) -> np.ndarray:
    """The four longest waves lose a tenth of their amplitude."""
    direction = np.angle(np.exp(1j * angles).sum(axis=(1, 2), keepdims=True))
    modes, numbers = np.fft.fft2(samplers.wrapped(angles - direction)), np.fft.fftfreq(32, 1 / 32)
    return angles - 0.1 * np.fft.ifft2(modes * (np.hypot(numbers[:, None], numbers) == 1)).real


def faults(trials: int) -> None:
    """The known faults of generators, from 1000 samples and no reference."""
    large = Ensemble(lambda n: xg.simulate(32, 0.5, n, seed=0).angles, {"temperature": 0.5})
    title = "The longest waves 10% too weak, 32×32, T = 0.5"
    cases = KNOWN | {"waves": Case(title, large, large.altered(_weaker_waves), "long_waves")}
    fields = {"reversed": "xy:field=0.1", "wrong_axis": "heisenberg:field=0.1"}
    rows = []
    for name, case in cases.items():
        if case.fault != "copies":  # a copy of a right sample is a right sample
            draws = replace(case, real=case.fake).draws(
                np.random.default_rng(0), 1000, trials // 10
            )
            found = [
                xt.audit(fake, hamiltonian=fields.get(name), seed=seed, workers=1)
                for seed, (_, fake) in enumerate(draws)
            ]
            rows.append({"Fault": _ALONE.get(name, case.title)} | _rates(found, case.fault))
    publish("audit_faults", rows)


def weights(trials: int) -> None:
    """Samples of 8×8 drawn too hot, and weighted to T = 0.7: rightly, or by half as much."""
    reference, rows = xt.measure(xg.simulate(8, 0.7, 20000, seed=0), diameter_samples=0), []
    for drawn_at, strength in (0.8, 1), (0.9, 1), (0.9, 0.5):
        rng, shares = np.random.default_rng(0), []
        verdicts: dict[str, list[str]] = {"audit": [], "compare": []}
        for seed in range(trials if strength == 1 else trials // 4):
            spins = xg.simulate(8, drawn_at, 1000, seed=1 + seed, workers=1)
            log_w = strength * (1 / drawn_at - 1 / 0.7) * XY().energy(spins)
            fake = spins.replace(temperature=0.7, log_weights=log_w)
            real = reference[rng.choice(len(reference), 1000, replace=False)]
            shares.append(effective_share(log_w))
            verdicts["audit"].append(xt.audit(fake, seed=seed, workers=1).verdict)
            result = xt.compare(real, fake, seed=seed, diameter_samples=0, workers=1)
            verdicts["compare"].append(result.verdict)
        row = {"Weights": "right" if strength == 1 else "wrong", "Trials": len(shares)}
        row |= {"Effective share": f"{np.median(shares):.2f}"}
        for name, found in verdicts.items():
            row |= {f"`{name}`: {v}": _share(found, v) for v in ("different", "inconclusive")}
        rows.append(row)
    publish("audit_weights", rows)


def timing(trials: int) -> None:
    """Processor time on one thread, against `compare` without diameters."""
    rows = []
    for title, kind, n, factor in [
        ("XY, 16×16", "xy", 1000, 1),
        ("XY, 16×16, labelled twice as hot", "xy", 1000, 2),
        ("XY, 64×64", "64", 200, 1),
        ("Ising, 16×16", "ising", 1000, 1),
        ("Heisenberg, 16×16", "heisenberg", 1000, 1),
    ]:
        both = exact(kind).spins(exact(kind).values(2 * n), np.arange(2 * n))
        assert both.temperature is not None
        both = both.replace(temperature=factor * both.temperature)
        times = np.full(2, np.inf)
        for _ in range(4):
            start = time.process_time()
            xt.audit(both[n:], workers=1)
            middle = time.process_time()
            xt.compare(both[:n], both[n:], diameter_samples=0, workers=1)
            times = np.minimum(times, [middle - start, time.process_time() - middle])
        row = {"Ensemble": title, "Samples": n, "`audit`": f"{times[0]:.2f} s"}
        rows.append(row | {"`compare`": f"{times[1]:.2f} s", "Ratio": f"{times[0] / times[1]:.2f}"})
    publish("audit_time", rows)


def _rates(found: list[xt.Audit], fault: str | None) -> dict[str, Any]:
    first = [each.diagnoses[0].fault if each.diagnoses else None for each in found]
    verdicts = [each.verdict for each in found]
    rates = {"Trials": len(found), "Different": _share(verdicts, "different")}
    return rates | {"Named first": _share(first, fault)}


def _share(values: list, wanted: str | None) -> str:
    return f"{values.count(wanted) / len(values):.1%}"


PARTS = {"alarms": alarms, "power": power, "faults": faults, "weights": weights, "time": timing}


def main(parts: Iterable[str] = PARTS, trials: int = 200) -> None:
    """Rewrite the tables of these parts."""
    for name in parts:
        PARTS[name](trials)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--trials", type=int, default=200)
    given = parser.parse_args()
    main(given.parts or PARTS, given.trials)
